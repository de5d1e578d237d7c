package stage

import (
	"context"

	"stageload/stage/internal/stagefs"
	"stageload/stage/ledger"
)

// RecoverAdvice is the remedy for a stage that is lost, old or damaged.
const RecoverAdvice = stagefs.RecoverAdvice

const (
	recoveredFile = "recovered.txt"
	recoveredText = "stageload recover has rebuilt this stage from MySQL, which has no chunks, rejects or row hashes.\n"
)

// Reopen returns the same stage, with nothing remembered of its files.
func (s *Stage) Reopen() *Stage {
	fresh := open(s.Root)
	fresh.Ledger.Now = s.Ledger.Now
	return fresh
}

// BeginRecovery comes before any file is restored or taken away.
func (s *Stage) BeginRecovery(ctx context.Context) error {
	if err := s.Root.CheckCreate(ctx); err != nil {
		return err
	}
	if err := s.Root.PutBytes(ctx, recoveredFile, []byte(recoveredText)); err != nil {
		return err
	}
	return s.Root.Remove(ctx, stagefs.CheckpointFile)
}

// WasRecovered reports whether the stage may lack files because it was rebuilt from MySQL.
func (s *Stage) WasRecovered(ctx context.Context) (bool, error) {
	return s.Root.Has(ctx, recoveredFile)
}

// ChunkFilesFrom returns the paths of all that is in the folders of the parts from one on.
func (s *Stage) ChunkFilesFrom(ctx context.Context, from ledger.PartID) (paths []string, err error) {
	folders, err := s.Root.Sub("parts").List(ctx)
	for _, folder := range folders {
		id, ok := ledger.ParsePartID(folder.Name)
		if !ok || id.Compare(from) < 0 {
			continue
		}
		files, err := s.ChunkFolder(id).Files.List(ctx)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			paths = append(paths, id.FolderPath()+"/"+file.Name)
		}
	}
	return paths, err
}
