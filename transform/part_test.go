package transform_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/stage/store/disk"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

// watchedStore is a disk that notes what is opened, and can fail to write.
type watchedStore struct {
	disk.Store
	mu       sync.Mutex
	opened   []string
	failPuts string // of files whose path has this
}

func (w *watchedStore) Open(ctx context.Context, path string) (store.Reader, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.opened = append(w.opened, path)
	return w.Store.Open(ctx, path)
}

func (w *watchedStore) Put(ctx context.Context, path string, body *io.SectionReader) error {
	if w.failPuts != "" && strings.Contains(path, w.failPuts) {
		return errors.New("no space left")
	}
	return w.Store.Put(ctx, path, body)
}

// halfStaged returns a site of two parts, after a run that could not write the failing files.
func halfStaged(t *testing.T, failing string) *tt.Site {
	t.Helper()
	site := tt.NewSite(t)
	site.Job.PartSize, site.Job.Store = 1, &watchedStore{failPuts: failing}
	site.Write(t, "a", tt.Lines("a", 1, 1))
	site.Write(t, "b", tt.Lines("b", 1, 1))
	if _, err := site.Run(t); err == nil {
		t.Fatal("the run did not fail")
	}
	site.Job.Store = disk.Store{}
	return site
}

func TestAnUnfinishedPartIsRedoneAndSwept(t *testing.T) {
	site := halfStaged(t, "00000001-00002")
	leftover := filepath.Join(site.StagePath, "parts", "00000001-00002", ".tmp-x")
	tt.Check(t, os.MkdirAll(filepath.Dir(leftover), 0o700))
	tt.Check(t, os.WriteFile(leftover, nil, 0o600))
	if result := site.MustRun(t); result.Rows != 1 {
		t.Errorf("the rerun did %+v", result)
	}
	tt.WantColumn(t, site, "id", "1000000001", "2000000001")
	if _, err := os.Stat(leftover); err == nil {
		t.Error("the leftover is still there")
	}
}

func TestAnUnfinishedPartWhoseInputIsGoneBlocksNoOther(t *testing.T) {
	site := halfStaged(t, "00000001-00002")
	tt.Check(t, os.Remove(filepath.Join(site.Logs, "b")))
	site.Write(t, "c", tt.Lines("c", 1, 1))
	if result := tt.WantRun(t, site, 1, 0, ledger.SetAside); !result.Noted[0].Lost {
		t.Errorf("got %q", tt.Notes(result))
	}
	tt.WantColumn(t, site, "url", "/a/1", "/c/1")
}

func TestSettingsAreFixedOnceTheStageHoldsRows(t *testing.T) {
	site := halfStaged(t, "parts")
	site.Job.Settings.Shards = 2
	site.MustRun(t)
	if _, sum := site.Open(t); len(sum.Tables) != 2 || sum.Staged().Rows != 2 || sum.LastFile != 2 {
		t.Errorf("an empty stage did not start anew: %+v", sum)
	}

	site.Job.Settings = setup.Settings{Shards: 3, Table: "other"}
	_, err := site.Run(t)
	tt.WantError(t, err, stage.ErrRefused, "--table access_log, not other; --shards 2, not 3")

	site.Job.Settings = setup.Settings{Indexes: []shards.Index{{"client"}}}
	site.MustRun(t)
	if _, sum := site.Open(t); len(sum.Tables) != 2 || sum.Spec.Layout.Indexes[0].String() != "client" {
		t.Errorf("the spec is %+v", sum.Spec)
	}
}

func TestRacingRunsStageEachLineOnce(t *testing.T) {
	site := tt.NewSite(t)
	site.Job.PartSize = 1
	var runs sync.WaitGroup
	var rows [4]int64
	for n := range 8 {
		site.Write(t, fmt.Sprint(n), tt.Lines(fmt.Sprint(n), 1, 100))
	}
	for i := range rows {
		own := *site
		own.Job.Inputs.Patterns = []string{fmt.Sprintf("%s/[%d-%d]", site.Logs, i, i+4)}
		runs.Go(func() {
			result, err := own.Run(t)
			rows[i] = result.Rows
			if err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	urls := site.Column(t, "url")
	slices.Sort(urls)
	if len(urls) != 800 || len(slices.Compact(urls)) != 800 || rows[0]+rows[1]+rows[2]+rows[3] != 800 {
		t.Errorf("%d rows are staged, and the runs count %v", len(urls), rows)
	}
}
