package upkeep_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/stagetest"
	"stageload/stage/store"
	"stageload/stage/upkeep"
)

// hookedStore calls before ahead of each operation, which fails with its error.
type hookedStore struct {
	store.Store
	before func() error
}

func (h hookedStore) Stat(ctx context.Context, url string) (store.File, error) {
	if err := h.before(); err != nil {
		return store.File{}, err
	}
	return h.Store.Stat(ctx, url)
}

func (h hookedStore) List(ctx context.Context, url string) ([]store.File, error) {
	if err := h.before(); err != nil {
		return nil, err
	}
	return h.Store.List(ctx, url)
}

func (h hookedStore) Open(ctx context.Context, url string) (store.Reader, error) {
	if err := h.before(); err != nil {
		return nil, err
	}
	return h.Store.Open(ctx, url)
}

func (h hookedStore) ReadRange(ctx context.Context, file store.File, offset int64, buf []byte) error {
	if err := h.before(); err != nil {
		return err
	}
	return h.Store.ReadRange(ctx, file, offset, buf)
}

func (h hookedStore) Put(ctx context.Context, url string, body *io.SectionReader) error {
	if err := h.before(); err != nil {
		return err
	}
	return h.Store.Put(ctx, url, body)
}

func (h hookedStore) Remove(ctx context.Context, url string) error {
	if err := h.before(); err != nil {
		return err
	}
	return h.Store.Remove(ctx, url)
}

func hooked(t *testing.T, f *stagetest.Fixture, before func() error) *stagetest.Fixture {
	return stagetest.Open(t, hookedStore{store.New(), before}, f.Stage.URL)
}

// grow adds batches that each have a row for both shards, and a reject.
func grow(f *stagetest.Fixture, batches int) {
	for range batches {
		part := f.Plan()
		f.Finish(part, linesOf(part.ID.Batch)...)
	}
}

func linesOf(batch int) []string { return []string{"a", "b", fmt.Sprint("!", batch)} }

// cleanAll cleans and folds as if all chunks were loaded into tables that need row hashes.
func cleanAll(t *testing.T, st *stage.Stage) error {
	ctx := t.Context()
	sum, err := st.Read(ctx)
	if err != nil {
		return err
	}
	c, err := upkeep.NewCleaning(ctx, st, sum, false)
	if err != nil {
		return err
	}
	tables := map[int]upkeep.LoadedTable{}
	for shard, staged := range sum.Tables {
		tables[shard] = upkeep.LoadedTable{Has: func(stage.TableChunk) bool { return true }, Last: staged.Chunks, NeedsRowHashes: true}
	}
	if err := c.DeleteLoaded(ctx, tables); err != nil {
		return err
	}
	if err := c.DeleteLeftovers(ctx); err != nil {
		return err
	}
	return c.Fold(ctx, os.TempDir())
}

// checkHistory reads all that grow has made, and fails unless that is at least some batches.
func checkHistory(ctx context.Context, st *stage.Stage, least int) error {
	sum, err := st.Read(ctx)
	if err != nil {
		return err
	}
	var rejects, hashes int
	for reject, err := range st.Rejects(ctx, sum) {
		if rejects++; err != nil || string(reject.Raw) != linesOf(rejects)[2] || reject.URL != fmt.Sprintf("/logs/%d.log", rejects) {
			return errors.Join(err, fmt.Errorf("reject %d is %q of %s", rejects, reject.Raw, reject.URL))
		}
	}
	for c, err := range st.Chunks(ctx, 1, stage.Position{}) {
		if errors.Is(err, ledger.ErrUnfinished) {
			break
		} else if err != nil {
			return err
		}
		for _, err := range st.RowHashes(ctx, c) {
			if hashes++; err != nil {
				return err
			}
		}
	}
	if min(sum.Batches, rejects, hashes) < least {
		return fmt.Errorf("%d batches, %d rejects and %d row hashes; want %d", sum.Batches, rejects, hashes, least)
	}
	return nil
}

func countEntries(t *testing.T, files store.Store, folder string) (n int) {
	listed, err := files.List(t.Context(), folder)
	if !errors.Is(err, fs.ErrNotExist) {
		stagetest.Check(t, err)
	}
	for _, file := range listed {
		if n++; file.Folder {
			n += countEntries(t, files, file.URL)
		}
	}
	return n
}

func copyOf(t *testing.T, f *stagetest.Fixture) *stagetest.Fixture {
	dir := t.TempDir()
	stagetest.Check(t, os.CopyFS(dir, os.DirFS(f.Stage.URL)))
	return stagetest.Open(t, store.New(), dir)
}

func TestAFoldedStageIsSmallAndWhole(t *testing.T) {
	t.Parallel()
	f, ctx := stagetest.New(t), t.Context()
	early := f.Reopen()
	for i := range 23 {
		grow(f, 12)
		stagetest.Check(t, cleanAll(t, f.Stage))
		if i == 4 { // It goes on with packs and bundles that are merged away.
			stagetest.Check(t, checkHistory(ctx, early.Stage, 30))
		}
	}
	if n := countEntries(t, store.New(), f.Stage.URL); n > 70 {
		t.Errorf("276 batches take %d files and folders", n)
	}
	if packs, _ := f.Stage.Ledger.Packs(ctx); !slices.Equal(packs, []ledger.Pack{{First: 1, Last: 256}, {First: 257, Last: 272}}) {
		t.Errorf("the packs are %v", packs)
	}
	stagetest.Check(t, checkHistory(ctx, early.Stage, 276))
	stagetest.Check(t, checkHistory(ctx, f.Reopen().Stage, 276))
	for found, err := range upkeep.Inspect(ctx, f.Stage, f.Summary(), upkeep.InspectOptions{Threads: 1, Checked: func(int64) {}}) {
		if err != nil || len(found.Losses) > 0 || found.Sound != 1 {
			t.Fatalf("inspection: %+v, %v", found, err)
		}
	}

	isDropped := func(id ledger.PartID, file string) (bool, error) {
		return id.Batch < 50 || strings.HasPrefix(file, "rejects"), nil
	}
	stagetest.Check(t, f.Stage.DropBundled(ctx, t.TempDir(), 1, 100, isDropped))
	f = f.Reopen()
	for _, c := range f.Chunks(0) {
		folder := f.Stage.ChunkFolder(c.PartID)
		_, rejectsErr := folder.Bundled(ctx, c.Manifest.Rejects[0].File)
		hasHashes, err := folder.CheckRowHashes(ctx, c.Chunk)
		if err != nil || hasHashes != (c.Batch >= 50) || (rejectsErr == nil) != (c.Batch > 100) {
			t.Fatalf("after the drop, batch %d has row hashes: %v, %v; its rejects: %v", c.Batch, hasHashes, err, rejectsErr)
		}
	}
}

func TestASlowRunCannotWinAFoldedBatch(t *testing.T) {
	t.Parallel()
	f, ctx := stagetest.New(t), t.Context()
	grow(f, 1)
	part := f.Plan()
	slow, reader := f.Reopen(), f.Reopen()
	stale := slow.NextBatch()
	stale.Parts[0][0].URL = "/logs/stale.log"
	reader.Summary()
	f.Finish(part, linesOf(2)...)
	grow(f, 16)
	stagetest.Check(t, cleanAll(t, f.Stage))

	if won, err := slow.Stage.Ledger.Append(ctx, stale); won || err != nil {
		t.Errorf("appending a folded batch gave %v, %v", won, err)
	}
	if m := slow.Finish(part, "other", "lines"); m != nil {
		t.Error("a folded part was finished again")
	}
	for _, path := range []string{"ledger/00000003.json", "manifests/00000002/00001.json"} {
		if _, err := os.Stat(filepath.Join(f.Stage.URL, path)); err != nil {
			t.Errorf("the slow run left no false file for the readers to meet: %v", err)
		}
	}
	for _, r := range []*stagetest.Fixture{reader, slow, f.Reopen()} {
		stagetest.Check(t, checkHistory(ctx, r.Stage, 18))
	}
	stagetest.Check(t, cleanAll(t, f.Stage))
	if left, _ := filepath.Glob(filepath.Join(f.Stage.URL, "*/0000000[23]*")); len(left) > 0 {
		t.Errorf("the next clean left %v", left)
	}
}

func TestAFoldMayBeKilledOrOvertakenAnywhere(t *testing.T) {
	t.Parallel()
	base, ctx, errKilled := stagetest.New(t), t.Context(), errors.New("killed")
	grow(base, 17)
	const stride = 41 // operations from one case to the next
	for at, isReached := int64(1), true; isReached; at += stride {
		var calls atomic.Int64
		f := copyOf(t, base)
		err := cleanAll(t, hooked(t, f, func() error {
			if calls.Add(1) >= at {
				return errKilled
			}
			return nil
		}).Stage)
		if isReached = calls.Load() >= at; err != nil && !errors.Is(err, errKilled) {
			t.Fatalf("killed at operation %d: %v", at, err)
		}
		// A reader of what the kill has left is overtaken by a whole clean, and then by a false entry.
		var reads atomic.Int64
		reader := hooked(t, f, func() error {
			if reads.Add(1) != at/3+1 {
				return nil
			}
			stale := base.NextBatch()
			stale.Number = int(at/stride%15) + 2
			err := cleanAll(t, f.Reopen().Stage)
			won, appendErr := f.Stage.Ledger.Append(ctx, stale)
			if won {
				t.Errorf("batch %d was appended twice", stale.Number)
			}
			return errors.Join(err, appendErr)
		})
		if err := checkHistory(ctx, reader.Stage, 17); err != nil {
			t.Fatalf("after a kill at operation %d: %v", at, err)
		}
		stagetest.Check(t, cleanAll(t, f.Reopen().Stage))
		stagetest.Check(t, checkHistory(ctx, f.Reopen().Stage, 17))
	}
}

func TestRunsReadersAndCleansSideBySide(t *testing.T) {
	t.Parallel()
	const batches = 40
	f, ctx := stagetest.New(t), t.Context()
	grow(f, 1)
	var wins [2 * batches]atomic.Int64
	var finished atomic.Int64
	var all sync.WaitGroup
	repeat := func(step func(f *stagetest.Fixture) error) {
		all.Go(func() {
			for finished.Load() < batches && !t.Failed() {
				if err := step(f.Reopen()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for seed := range uint64(2) {
		random := rand.New(rand.NewPCG(seed, 0))
		var stale []*ledger.Batch
		repeat(func(f *stagetest.Fixture) error {
			stale = append(stale, f.NextBatch())
			for _, batch := range []*ledger.Batch{stale[len(stale)-1], stale[random.IntN(len(stale))]} {
				won, err := f.Stage.Ledger.Append(ctx, new(*batch))
				if err != nil {
					return err
				}
				if won && wins[batch.Number].Add(1) > 1 {
					return fmt.Errorf("batch %d was won twice", batch.Number)
				}
				if won {
					f.Finish(batch.Part(1), linesOf(batch.Number)...)
					finished.Add(1)
				}
			}
			return nil
		})
		repeat(func(f *stagetest.Fixture) error { return cleanAll(t, f.Stage) })
	}
	repeat(func(f *stagetest.Fixture) error {
		least := int(finished.Load())
		if sum := f.Summary(); sum.Batches < least {
			return fmt.Errorf("a reader found %d of %d batches", sum.Batches, least)
		}
		return nil
	})
	all.Wait()
	stagetest.Check(t, checkHistory(ctx, f.Reopen().Stage, batches))
}

func TestALostOrDamagedPackIsNoShorterLedger(t *testing.T) {
	t.Parallel()
	base := stagetest.New(t)
	grow(base, 33)
	stagetest.Check(t, cleanAll(t, base.Stage))
	const first, last = "packs/00000001-00000016.zip", "packs/00000017-00000032.zip"
	flip := func(path string) error {
		data, _ := os.ReadFile(path)
		data[100]++
		return os.WriteFile(path, data, 0o600)
	}
	for _, c := range []struct {
		path   string
		damage func(path string) error
	}{
		{first, os.Remove}, {last, os.Remove}, {"packs", os.RemoveAll}, {"ledger", os.RemoveAll}, {last, flip},
		{first, func(path string) error { return os.Truncate(path, 200) }},
	} {
		f := copyOf(t, base)
		stagetest.Check(t, c.damage(filepath.Join(f.Stage.URL, c.path)))
		if _, err := f.Stage.Read(t.Context()); !errors.Is(err, stage.ErrDamaged) || !strings.Contains(err.Error(), "stageload recover") {
			t.Errorf("%s: got %v", c.path, err)
		}
	}

	bundles, _ := filepath.Glob(filepath.Join(base.Stage.URL, "bundles/*"))
	stagetest.Check(t, flip(bundles[0]))
	if err := checkHistory(t.Context(), base.Reopen().Stage, 33); !errors.Is(err, stage.ErrDamaged) || !strings.Contains(err.Error(), "--repair") {
		t.Errorf("a damaged bundle gave %v", err)
	}
}
