package transform_test

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"stageload/stage"
	"stageload/stage/store"
	"stageload/stage/store/disk"
	"stageload/stage/upkeep"
	tt "stageload/transform/transformtest"
)

// dyingDisk makes so many changes, and no more.
type dyingDisk struct {
	disk.Store
	left atomic.Int64
}

func (d *dyingDisk) Create(ctx context.Context, path string, data []byte) error {
	if d.left.Add(-1) < 0 {
		return errKilled
	}
	return d.Store.Create(ctx, path, data)
}

func (d *dyingDisk) Remove(ctx context.Context, path string) error {
	if d.left.Add(-1) < 0 {
		return errKilled
	}
	return d.Store.Remove(ctx, path)
}

// cleanAll cleans a stage as if all its chunks were loaded.
func cleanAll(t *testing.T, site tt.Site, files store.Store) error {
	t.Helper()
	site.Job.Store = files
	st, sum := site.Open(t)
	cleaning, err := upkeep.NewCleaning(t.Context(), st, sum, false)
	tt.Check(t, err)
	tables := map[int]upkeep.LoadedTable{}
	for shard := range sum.Tables {
		tables[shard] = upkeep.LoadedTable{Has: func(stage.TableChunk) bool { return true }, Last: math.MaxInt64}
	}
	return cleaning.DeleteLoaded(t.Context(), tables)
}

func wantNoChunks(t *testing.T, site *tt.Site) {
	t.Helper()
	tt.Check(t, cleanAll(t, *site, disk.Store{}))
	if left := tt.StageFiles(t, site, "parts"); len(left) > 0 {
		t.Fatalf("%d files are left", len(left))
	}
}

func TestAKilledCleanLosesNothingAndLeavesNothing(t *testing.T) {
	for changes, err := int64(0), errKilled; err != nil; changes++ {
		site, disk := tt.NewSite(t), new(dyingDisk)
		site.Job.Settings.Shards, site.Job.PartSize = 2, 1
		site.Write(t, "a", tt.Lines("a", 1, 20))
		site.Write(t, "b", tt.Lines("b", 1, 20))
		site.MustRun(t)
		disk.left.Store(changes)
		err = cleanAll(t, *site, disk)
		if done, err := tt.Repair(t, site); err != nil || done.Rebuilt.Chunks > 0 || done.Sound+done.Cleaned != 4 {
			t.Fatalf("after %d changes, a repair did %+v: %v", changes, done, err)
		}
		wantNoChunks(t, site)
	}
}

// slowDisk does something else before it stores its first chunk.
type slowDisk struct {
	disk.Store
	meanwhile func()
}

func (d slowDisk) Put(ctx context.Context, path string, body *io.SectionReader) error {
	if strings.Contains(path, ".tsv") {
		d.meanwhile()
	}
	return d.Store.Put(ctx, path, body)
}

func TestCleanDeletesWhatAnOutrunTransformWritesAgain(t *testing.T) {
	site := tt.NewSite(t)
	site.Write(t, "a", tt.Lines("a", 1, 20))
	slow := *site
	slow.Job.Store = slowDisk{meanwhile: sync.OnceFunc(func() {
		_, err := site.Run(t)
		if err = errors.Join(err, cleanAll(t, *site, disk.Store{})); err != nil {
			t.Error(err)
		}
	})}
	slow.MustRun(t)
	_, err := os.Stat(site.ChunkPath(site.Chunks(t, 0)[0]))
	tt.Check(t, err)
	wantNoChunks(t, site)
}
