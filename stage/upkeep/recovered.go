package upkeep

import (
	"context"
	"errors"
	"slices"

	"stageload/stage"
	"stageload/stage/internal/stagefs"
)

// RecordCleaned has the chunks that a recovered stage's tables hold count as cleaned, so that none is
// taken for lost. They are given by shard, as the one up to which all are loaded.
func RecordCleaned(ctx context.Context, st *stage.Stage, shards int, loaded map[int]stage.Position) error {
	record, err := readCleanRecord(ctx, st, shards)
	if err != nil {
		return err
	}
	parts, err := st.Root.Sub("parts").List(ctx)
	if err != nil {
		return err
	}
	isChanged := false
	for shard, through := range loaded {
		if through.Number == 0 {
			continue
		}
		cleaned := record.Cleaned[shard].with(chunkRun{1, through.Number})
		isChanged = isChanged || !slices.Equal(cleaned, record.Cleaned[shard])
		record.Cleaned[shard] = cleaned
		if len(parts) == 0 && through.Number > record.Gone[shard].Number {
			record.Gone[shard], isChanged = through, true
		}
	}
	if !isChanged {
		return nil
	}
	return record.save(ctx, st)
}

// HasRecords reports whether any chunk of the stage was ever cleaned or withdrawn.
func HasRecords(ctx context.Context, st *stage.Stage) (bool, error) {
	for _, folder := range []string{cleanedFolder, lostFolder} {
		if files, err := st.Root.Sub(folder).List(ctx); len(files) > 0 || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// DamagedRecords returns the paths of the records of cleaned and withdrawn chunks that cannot be read.
func DamagedRecords(ctx context.Context, st *stage.Stage) (paths []string, err error) {
	kinds := map[string]func() stagefs.Document{
		cleanedFolder: func() stagefs.Document { return new(cleanRecord) },
		lostFolder:    func() stagefs.Document { return new(lostRecord) },
	}
	for name, newRecord := range kinds {
		folder := st.Root.Sub(name)
		files, err := folder.List(ctx)
		if err != nil {
			return nil, err
		}
		for _, file := range slices.DeleteFunc(files, isTemporary) {
			if _, err := folder.Read(ctx, file.Name, newRecord()); errors.Is(err, stage.ErrDamaged) {
				paths = append(paths, name+"/"+file.Name)
			} else if err != nil {
				return nil, err
			}
		}
	}
	return paths, nil
}
