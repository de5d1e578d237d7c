package upkeep

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
)

// expiredFolder has an empty file, named for the horizon before which all files are deleted. It only saves time.
const expiredFolder = "expired"

// DeleteExpired deletes the chunks that have only expired rows, loaded or not, with their row hashes,
// and the rejects that have expired. It reads only the batches that the horizon has reached since the last time.
func DeleteExpired(ctx context.Context, st *stage.Stage, sum *stage.Summary, tmpDir string) (deleted Files, err error) {
	horizon, records := sum.Removals.Horizon, st.Root.Sub(expiredFolder)
	if horizon == 0 {
		return deleted, nil
	}
	files, err := records.List(ctx)
	var done shards.Day
	for _, file := range files {
		if day, parseErr := strconv.ParseInt(file.Name, 10, 32); parseErr == nil {
			done = max(done, shards.Day(day))
		}
	}
	if err != nil || done >= horizon {
		return deleted, err
	}
	reached := batchesReached(sum, done)
	for _, batch := range reached {
		files, err := deleteExpiredOf(ctx, st, sum, batch)
		deleted.Add(files)
		if err != nil {
			return deleted, err
		}
	}
	if len(reached) > 0 {
		if err := dropBundled(ctx, st, sum, tmpDir, slices.Max(reached)); err != nil {
			return deleted, err
		}
	}
	if slices.ContainsFunc(sum.Pending, func(part ledger.Part) bool { return part.Batch.Removes.Horizon < horizon }) {
		return deleted, nil // it may yet bring expired chunks
	}
	if err := records.PutBytes(ctx, strconv.Itoa(int(horizon)), nil); err != nil {
		return deleted, err
	}
	for _, file := range slices.DeleteFunc(files, isTemporary) {
		err = errors.Join(err, records.Remove(ctx, file.Name))
	}
	return deleted, err
}

// batchesReached returns, in order, the batches with rows or rejects of the expired periods from one on.
func batchesReached(sum *stage.Summary, from shards.Day) []int {
	batches := map[int]bool{}
	add := func(period shards.Day, r stage.BatchRange) {
		for number := r.First; number <= r.Last && period >= from && sum.Removals.IsExpired(period); number++ {
			batches[number] = true
		}
	}
	for period, ranges := range sum.Calendar.Rows {
		for _, r := range ranges {
			add(period, r)
		}
	}
	for _, staging := range sum.Calendar.Staging {
		add(staging.Period, staging.BatchRange)
	}
	return slices.Sorted(maps.Keys(batches))
}

func deleteExpiredOf(ctx context.Context, st *stage.Stage, sum *stage.Summary, number int) (deleted Files, err error) {
	batch, err := st.Ledger.Batch(ctx, number)
	if err != nil {
		return deleted, err
	}
	for _, part := range batch.AllParts() {
		m, err := st.Ledger.Manifest(ctx, part)
		if err != nil {
			return deleted, err
		}
		if m == nil {
			continue
		}
		files, err := deleteFiles(ctx, st, part.ID, expiredFiles(sum, m))
		deleted.Add(files)
		if err != nil {
			return deleted, err
		}
	}
	return deleted, nil
}

// dropBundled starts at the first batch, since a run that bundles beside an earlier expiry may have put files back.
func dropBundled(ctx context.Context, st *stage.Stage, sum *stage.Summary, tmpDir string, lastBatch int) error {
	var last ledger.PartID
	var isKept func(file string) bool // of that part
	return st.DropBundled(ctx, tmpDir, sum.FirstBatch, lastBatch, func(id ledger.PartID, file string) (isDropped bool, err error) {
		if id != last {
			if isKept, err = keptFiles(ctx, st, sum, id); err != nil {
				return false, err
			}
			last = id
		}
		return !isKept(file), nil
	})
}

// keptFiles tells which of a part's bundled files are to stay. A bundle may also have files of batches
// that recover has replaced since, under numbers that now mean another part or none.
func keptFiles(ctx context.Context, st *stage.Stage, sum *stage.Summary, id ledger.PartID) (isKept func(file string) bool, err error) {
	batch, err := st.Ledger.Batch(ctx, id.Batch)
	if err != nil || id.Part < 1 || id.Part > len(batch.Parts) || sum.Refreshes.Supersedes(id.Batch) {
		return func(string) bool { return false }, err
	}
	m, err := st.Ledger.Manifest(ctx, batch.Part(id.Part))
	if m == nil {
		return keepAll, err
	}
	isListed, expired := m.Lists(), expiredFiles(sum, m)
	return func(file string) bool { return isListed(file) && !slices.Contains(expired, file) }, nil
}

// expiredFiles returns the names of a part's files that have expired.
func expiredFiles(sum *stage.Summary, m *ledger.Manifest) (names []string) {
	for _, c := range slices.Concat(m.Chunks, m.Rejects) {
		if isExpired(sum, m.Batch, c) {
			names = append(names, c.File, c.RowHashesFile())
		}
	}
	return names
}

// isExpired reports whether all of a batch's chunk, or file of rejects, has expired.
func isExpired(sum *stage.Summary, batch int, c chunk.Chunk) bool {
	if c.Shard == chunk.RejectShard {
		return sum.RejectsExpired(batch)
	}
	return sum.Removals.ExpiredRows(c) == c.Rows
}

// deleteFiles deletes those of some files that a part's folder has.
func deleteFiles(ctx context.Context, st *stage.Stage, id ledger.PartID, names []string) (deleted Files, err error) {
	if len(names) == 0 {
		return deleted, nil
	}
	folder := st.ChunkFolder(id).Files
	sizes, err := folder.Sizes(ctx)
	if err != nil {
		return deleted, err
	}
	var group errgroup.Group
	group.SetLimit(parallelDeletes)
	for _, name := range names {
		if size, isThere := sizes[name]; isThere {
			deleted.Add(Files{Count: 1, Bytes: size})
			group.Go(func() error { return folder.Remove(ctx, path.Base(name)) })
		}
	}
	if err := group.Wait(); err != nil {
		return Files{}, err
	}
	folder.RemoveIfEmpty(ctx)
	return deleted, nil
}
