package transform_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/stage/store/disk"
	tt "stageload/transform/transformtest"
)

// writeMixedLogs writes logs of all fates, most of them compressed.
func writeMixedLogs(t *testing.T, site *tt.Site, random *rand.Rand) {
	t.Helper()
	earlier := ""
	for i, kind := range random.Perm(12) {
		name := string(rune('a' + i))
		text := tt.Lines(name, 1, 100+random.IntN(400))
		if kind == 0 {
			text = tt.Lines(name, 1, 4000) // more than a page
		}
		data, suffix := tt.Gzipped(text), ".log.gz"
		switch kind {
		case 1:
			data, suffix = text, ".log"
		case 2:
			data = data[:len(data)*3/4]
		case 3:
			data = data[:len(data)-8] + "checksum"
		case 4:
			data = tt.Gzipped(text + strings.Repeat("junk\n", 50))
		case 5:
			data = tt.Gzipped(text + "junk\n" + strings.TrimSuffix(tt.Lines(name, 900, 901), "\n"))
		case 6, 7:
			data = tt.Gzipped(text + earlier)
		case 8:
			data = tt.Gzipped("\xef\xbb\xbf" + text)
		}
		tt.Age(t, site.Write(t, name+suffix, data))
		earlier = text
	}
}

// staged is all that a run has made and said, but for what names its stage.
type staged struct {
	Files  map[string]string
	Parts  [][]ledger.Input
	Notes  []string
	Counts ledger.Counts
}

func stageWith(t *testing.T, site tt.Site, threads int) staged {
	t.Helper()
	site.StagePath, site.Job.Threads = filepath.Join(t.TempDir(), "stage"), threads
	result, err := site.Run(t)
	if len(result.Having(ledger.SetAside)) < 3 || result.Inputs < 7 {
		t.Fatalf("the run staged %d inputs, noted %q and ended with %v", result.Inputs, tt.Notes(result), err)
	}
	s := staged{Files: map[string]string{}, Notes: tt.Notes(result), Counts: result.Counts}
	for _, folder := range []string{"parts", "manifests"} {
		for path, content := range tt.StageFiles(t, &site, folder) {
			s.Files[strings.TrimPrefix(path, site.StagePath)] = content
		}
	}
	st, sum := site.Open(t)
	for number := range sum.Batches {
		batch, err := st.Ledger.Batch(t.Context(), number+1)
		tt.Check(t, err)
		s.Parts = append(s.Parts, batch.Parts...)
	}
	return s
}

func TestCompressedInputsMakeTheSameStageOnAnyNumberOfThreads(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			site := tt.NewSite(t)
			writeMixedLogs(t, site, random)
			site.Job.PartSize = []int64{0, 1, 10_000}[seed%3]
			site.Job.Settings.Shards, site.Job.ChunkSize = 1+random.IntN(2), 200_000
			site.Job.Memory = 1 << (19 + random.IntN(6))
			if seed >= 3 {
				site.Job.Settings.PrimaryKey = []string{"client", "id"}
			}
			if diff := cmp.Diff(stageWith(t, *site, 1), stageWith(t, *site, 3+random.IntN(6))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// lateStore is a disk on which, once staging has begun, a.gz gives nothing until all other inputs are read.
type lateStore struct {
	disk.Store
	isStaging atomic.Bool
	unread    atomic.Int64 // bytes of the others
	allRead   chan struct{}
	failing   string // the input that cannot be read then
}

var errOutage = errors.New("the store is away")

func (s *lateStore) Open(ctx context.Context, path string) (store.Reader, error) {
	r, err := s.Store.Open(ctx, path)
	if err != nil || !s.isStaging.Load() || filepath.Ext(path) != ".gz" {
		return r, err
	}
	return lateReader{Reader: r, store: s, name: filepath.Base(path)}, nil
}

type lateReader struct {
	store.Reader
	store *lateStore
	name  string
}

func (r lateReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if r.name == "a.gz" {
		select {
		case <-r.store.allRead:
		case <-time.After(time.Minute):
			return 0, errors.New("the other inputs wait for the first")
		}
	} else if n > 0 && r.store.unread.Add(-int64(n)) == 0 {
		close(r.store.allRead)
	}
	if r.name == r.store.failing {
		return 0, errOutage
	}
	return n, err
}

// newLateSite has a.gz, b.gz and so on, each a part, on a lateStore. The slice gets what space is asked for.
func newLateSite(t *testing.T, texts ...string) (*tt.Site, *lateStore, *[]int64) {
	t.Helper()
	site, late := tt.NewSite(t), &lateStore{allRead: make(chan struct{})}
	for i, text := range texts {
		data := tt.Gzipped(text)
		site.Write(t, string(rune('a'+i))+".gz", data)
		if i > 0 {
			late.unread.Add(int64(len(data)))
		}
	}
	var needs []int64
	site.Job.Store, site.Job.PartSize, site.Job.Threads = late, 1, 2*len(texts)
	site.Job.WaitForSpace = func(_ context.Context, need int64) error {
		late.isStaging.Store(true)
		needs = append(needs, need)
		return nil
	}
	return site, late, &needs
}

func TestInputsAreDecompressedSideBySide(t *testing.T) {
	for name, partSize := range map[string]int64{"in one part": 0, "in a part each": 1} {
		t.Run(name, func(t *testing.T) {
			const lines = 8000 // more than a decompressor takes in at once
			site, _, _ := newLateSite(t, tt.Lines("a", 1, lines), tt.Lines("b", 1, lines), tt.Lines("c", 1, lines))
			site.Job.PartSize = partSize
			tt.WantRun(t, site, 3*lines, 0)
		})
	}
}

func TestAPartThatIsReadEarlyMustNotRepeatOneBeforeIt(t *testing.T) {
	site, _, _ := newLateSite(t, tt.Lines("a", 1, 200), tt.Lines("b", 1, 100)+tt.Lines("a", 1, 200), tt.Lines("c", 1, 200))
	if result := tt.WantRun(t, site, 400, 0, ledger.SetAside); !strings.Contains(result.Noted[0].Note, "it has lines of") {
		t.Errorf("got %q", tt.Notes(result))
	}
}

func TestAFailedPartLeavesThoseBeforeItFinishedAndThoseBehindItNot(t *testing.T) {
	for finished, failing := range []string{"a.gz", "b.gz", "c.gz"} {
		site, late, _ := newLateSite(t, tt.Lines("w", 1, 100), tt.Lines("w", 101, 200), tt.Lines("w", 201, 300))
		late.failing = failing
		_, err := site.Run(t)
		tt.WantError(t, err, errOutage, failing)
		if _, sum := site.Open(t); len(sum.Pending) != 3-finished || sum.Pending[0].ID.Part != finished+1 {
			t.Errorf("after %s failed, these are pending: %v", failing, sum.Pending)
		}
		late.failing = ""
		site.MustRun(t)
		tt.WantEachLineOnce(t, site, 300)
	}
}

func TestPartsUnderWayShareHalfOfALimitedStage(t *testing.T) {
	texts := []string{tt.Lines("a", 1, 100), tt.Lines("b", 1, 100), tt.Lines("c", 1, 100)}
	site, _, needs := newLateSite(t, texts...)
	site.Job.MaxStageSize = 1 << 30
	site.MustRun(t)
	one, all := (*needs)[0], (*needs)[2]
	if all < 2*one {
		t.Errorf("three parts under way asked for %v", *needs)
	}

	site, _, needs = newLateSite(t, texts...)
	site.Job.Store, site.Job.MaxStageSize = disk.Store{}, 3*one
	site.MustRun(t)
	if slices.Max(*needs) > site.Job.MaxStageSize/2 {
		t.Errorf("the parts asked for %v of %d bytes", *needs, site.Job.MaxStageSize)
	}
}
