package refresh_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/upkeep"
	"stageload/transform"
	"stageload/transform/logformat/parquet/parquettest"
	"stageload/transform/refresh"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
	"stageload/transform/withdraw"
)

// story is a folder of exports and a stage that refreshes from it. Each row has one value.
type story struct {
	*tt.Site
	t     *testing.T
	clock time.Time
}

func newStory(t *testing.T) *story {
	t.Parallel()
	s := &story{Site: tt.NewCSVSite(t), t: t, clock: time.Now().Add(-48 * time.Hour)}
	s.Job.Refresh.IsWanted = true
	return s
}

const (
	header = "v,w\n"
	// bad has more rejects than are allowed.
	bad = "a,b,c,d"
)

// write exports some values. Each file gets a later time than the last.
func (s *story) write(name string, values ...string) {
	text := header
	for _, value := range values {
		text += value + ",x\n"
	}
	s.writeText(name, text)
}

func (s *story) writeText(name, text string) {
	path := filepath.Join(s.Logs, name)
	tt.Check(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	tt.Check(s.t, os.WriteFile(path, []byte(text), 0o600))
	s.clock = s.clock.Add(time.Second)
	tt.Check(s.t, os.Chtimes(path, s.clock, s.clock))
}

// wait lets an hour pass before the next file is written.
func (s *story) wait() { s.clock = s.clock.Add(time.Hour) }

func (s *story) remove(name string) { tt.Check(s.t, os.RemoveAll(filepath.Join(s.Logs, name))) }

// contents returns the current refresh's number and values.
func (s *story) contents() (number int, values string) {
	st, sum := s.Open(s.t)
	current := sum.Refreshes.Current
	if current == nil {
		return 0, ""
	}
	var all []string
	for _, c := range s.Chunks(s.t, 0) {
		if !current.Has(c.Batch) {
			continue
		}
		for row, err := range st.ChunkFolder(c.PartID).Rows(s.t.Context(), c.Chunk) {
			tt.Check(s.t, err)
			all = append(all, string(row[1]))
		}
	}
	if int64(len(all)) != current.Staged().Rows {
		s.t.Errorf("the refresh counts %d rows, and has %q", current.Staged().Rows, all)
	}
	slices.Sort(all)
	return current.First, strings.Join(all, " ")
}

// say gives the next run an answer to a doubt.
func (s *story) say(contents refresh.Contents) *story {
	s.Job.Refresh.Contents = contents
	return s
}

func (s *story) swaps(want string) {
	s.t.Helper()
	before, _ := s.contents()
	result := s.MustRun(s.t)
	if after, got := s.contents(); got != want || after == before || !result.Refresh.IsComplete {
		s.t.Fatalf("refresh %d follows %d with %q, want %q: %+v", after, before, got, want, result.Refresh)
	}
	s.keeps()
	s.say(refresh.Auto).keeps()
}

func (s *story) keeps() refresh.Result {
	s.t.Helper()
	before, _ := s.contents()
	result := s.MustRun(s.t)
	if after, got := s.contents(); after != before || result.Refresh.IsComplete || !result.Refresh.IsSettled || result.Chunks > 0 {
		s.t.Fatalf("refresh %d follows %d with %q: %+v", after, before, got, result)
	}
	return result.Refresh
}

// stops checks that every run fails, and completes no refresh.
func (s *story) stops(kind error, text string) {
	s.t.Helper()
	before, _ := s.contents()
	for range 2 {
		_, err := s.Run(s.t)
		after, got := s.contents()
		if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) || after != before {
			s.t.Fatalf("refresh %d follows %d with %q, and the error is %v; want %q", after, before, got, err, text)
		}
	}
}

func (s *story) withdraw(w withdraw.Request) error {
	job := s.Job
	job.Stage, _ = s.Open(s.t)
	_, err := withdraw.Job{Stage: job.Stage, Store: job.Store, Check: job.CheckWithdrawal}.Run(s.t.Context(), w)
	return err
}

func (s *story) preview() (*transform.Preview, error) {
	job := s.Job
	st, sum := s.Open(s.t)
	job.Stage = st
	return job.Preview(s.t.Context(), sum)
}

func TestAChangedFileLoadsWhole(t *testing.T) {
	s := newStory(t)
	for _, values := range []string{"a b", "a b c", "a b", "a c", "d"} {
		s.write("orders.csv", strings.Fields(values)...)
		s.swaps(values)
	}
	s.write("orders.csv", "d")
	if !s.keeps().IsUnchanged {
		t.Error("the run does not say that the bytes are the same")
	}
	s.remove("orders.csv")
	s.Job.Inputs.AllowEmpty = true
	s.keeps()
}

func TestPartsWithTheSameBytesCount(t *testing.T) {
	s := newStory(t)
	s.write("part-1.csv", "a")
	s.write("part-2.csv", "b")
	s.write("part-3.csv")
	s.write("part-4.csv")
	s.swaps("a b")
	s.write("part-1.csv", "a")
	s.keeps()
	s.write("part-2.csv", "c")
	s.stops(refresh.ErrUnclear, "pass --contents all")
	s.write("part-3.csv")
	s.write("part-4.csv")
	s.swaps("a c")
}

func TestParquetRefreshesLikeText(t *testing.T) {
	s := newStory(t)
	s.Job.Settings.Format = "parquet"
	dir := t.TempDir()
	for _, values := range []string{"abz", "acz", "abzz", ""} {
		parquettest.DuckDB(t, dir, "COPY (FROM unnest(string_split('"+values+"', '')) t(v) WHERE v <> '') TO '_"+values+"' (FORMAT parquet, COMPRESSION uncompressed)")
	}
	export := func(first, second string) {
		for name, values := range map[string]string{"part-1.parquet": first, "part-2.parquet": second} {
			file, err := os.ReadFile(filepath.Join(dir, "_"+values))
			tt.Check(t, err)
			s.writeText(name, string(file))
		}
	}
	export("abz", "abzz")
	s.swaps("a a b b z z z")
	export("abz", "abzz")
	s.keeps()
	export("acz", "abzz") // The sizes and the footers stay the same.
	s.swaps("a a b c z z z")
	export("abz", "")
	s.writeText("part-2.parquet", "PAR1 cut short")
	s.stops(transform.ErrSetAside, "nothing is swapped")
	export("", "")
	s.stops(transform.ErrNoRows, "--allow-no-rows")
}

func TestUntouchedSiblingsAreTwoReadings(t *testing.T) {
	s := newStory(t)
	s.write("part-1.csv", "a")
	s.swaps("a")
	s.write("part-2.csv", "b")
	s.stops(refresh.ErrUnclear, "pass --contents all")
	_, err := s.preview()
	tt.WantError(t, err, refresh.ErrUnclear, "pass --contents all")
	if p, err := s.say(refresh.All).preview(); err != nil || p.Inputs != 2 {
		t.Errorf("the preview is %+v, %v", p, err)
	}
	s.swaps("a b")

	s.write("part-2.csv", "c")
	s.Job.Inputs.Patterns = []string{filepath.Join(s.Logs, "part-2.csv")}
	s.stops(refresh.ErrUnclear, "name just those files")
	s.say(refresh.New).swaps("c")
}

func TestEachDatedExportFollowsTheLast(t *testing.T) {
	for i, names := range [][2]string{
		{"orders-2025-03-04.csv", "orders-2025-03-05.csv"},
		{"orders20251231.csv", "orders20260101.csv"},
		{"2025/03/04/a.csv", "2025/03/05/b.csv"},
		{"dt=2025-03-04/part-0.csv", "dt=2025-03-05/part-0.csv"},
		{"year=2025/month=03/day=04/a.csv", "year=2025/month=03/day=05/a.csv"},
		{"2025-03-04/dt=2020-01-02/a.csv", "2025-03-05/dt=2020-01-01/a.csv"},
		{"orders-20250304T020000.csv", "orders-20250304T030000.csv"},
		{"orders-1741050000.csv", "orders-1741136400.csv"},
		{"orders-31.03.2025.csv", "orders-01.04.2025.csv"},
	} {
		t.Run(string(rune('a'+i)), func(t *testing.T) { // A date in its name would get into the paths.
			s, both := newStory(t), tt.NewCSVSite(t)
			s.write(names[0], "a", "b")
			s.swaps("a b")
			s.write(names[1], "a")
			s.swaps("a")

			s.StagePath = both.StagePath
			s.stops(refresh.ErrUnclear, "several exports")
		})
	}
}

func TestDatesThatAreDoubts(t *testing.T) {
	s := newStory(t)
	s.write("2025-03-04/part-1.csv", "a")
	s.write("2025-03-05/part-1.csv", "b")
	s.stops(refresh.ErrUnclear, "pass --contents latest")
	s.say(refresh.Latest).swaps("b")

	s.write("2025-03-05/part-2.csv", "c")
	s.stops(refresh.ErrUnclear, "pass --contents latest")
	s.say(refresh.Latest).swaps("b c")

	s.write("2025-03-04/part-1.csv", "d")
	s.stops(refresh.ErrUnclear, "earlier date")
	s.say(refresh.Latest).keeps()

	s.write("2025-03-06/part-1.csv", "e")
	s.say(refresh.Auto).stops(refresh.ErrUnclear, "only 1 of the 2 parts")
	s.writeText("2025-03-06/_SUCCESS", "")
	s.remove("2025-03-05/part-1.csv")
	s.writeText("2025-03-05/part-1.csv.gz", tt.Gzipped(header+"b,x\n"))
	s.swaps("e")
}

func TestFewerPartsAreTwoReadings(t *testing.T) {
	s := newStory(t)
	large := strings.Repeat("a", 200)
	s.write("part-1.csv", large)
	s.write("part-2.csv", "b")
	s.writeText("_SUCCESS", "")
	s.swaps(large + " b")

	s.remove("part-2.csv")
	s.write("part-1.csv", large, "c")
	s.stops(refresh.ErrUnclear, "only 1 of the 2 parts")
	s.write("part-3.csv", "d")
	s.stops(refresh.ErrUnclear, "only 1 of the 2 parts")
	s.writeText("_SUCCESS", "")
	s.swaps(large + " c d")

	s.remove("part-1.csv")
	s.remove("part-3.csv")
	s.write("all.csv", "e")
	s.stops(refresh.ErrUnclear, "if it is whole, pass --contents new")
	s.say(refresh.New).swaps("e")
}

func TestAPartLeftByABrokenExportIsNoPartOfTheNext(t *testing.T) {
	s := newStory(t)
	s.write("part-1.csv", "left")
	s.wait()
	s.write("part-2.csv", "b")
	s.stops(refresh.ErrUnclear, "part-2.csv was written 1h0m1s after")
	s.write("part-1.csv", "a")
	s.swaps("a b")

	s.write("part-1.csv", "left")
	s.write("part-2.csv", bad)
	s.stops(transform.ErrSetAside, "nothing is swapped")
	s.wait()
	s.write("part-2.csv", "d")
	s.stops(refresh.ErrUnclear, "If the next export is being written")
	s.write("part-1.csv", "c")
	s.swaps("c d")

	s.write("part-1.csv", "e")
	s.write("part-2.csv", bad)
	s.stops(transform.ErrSetAside, "nothing is swapped")
	s.wait()
	s.write("part-2.csv", "f")
	s.stops(refresh.ErrUnclear, "has been fixed, pass --contents all")
	s.say(refresh.All).swaps("e f")

	s.write("part-1.csv", "g")
	s.wait()
	s.write("part-2.csv", "h")
	s.stops(refresh.ErrUnclear, "one slow export, pass --contents new")
	s.say(refresh.New).swaps("g h")
}

func TestSparksPartsNameTheirWrite(t *testing.T) {
	const broken, next = "-aaaaaaaa-aaaa-4aaa-aaaa-aaaaaaaaaaaa-c000.csv", "-bbbbbbbb-bbbb-4bbb-bbbb-bbbbbbbbbbbb-c000.csv"
	s := newStory(t)
	s.write("part-00000"+broken, "a")
	s.write("part-00000"+next, "a")
	s.wait()
	s.write("part-00001"+next, "b")
	s.stops(refresh.ErrUnclear, "not from one write")
	s.remove("part-00000" + broken)
	s.swaps("a b")
}

func TestAPartThatIsBackWithItsOldTimeIsNotLeftOut(t *testing.T) {
	s := newStory(t)
	s.write("part-1.csv", "a")
	s.write("part-2.csv", "b")
	s.swaps("a b")
	part, away := filepath.Join(s.Logs, "part-2.csv"), filepath.Join(s.Logs, "../away")
	tt.Check(t, os.Rename(part, away))
	s.say(refresh.All).swaps("a")
	tt.Check(t, os.Rename(away, part))
	s.write("part-1.csv", "c")
	s.stops(refresh.ErrUnclear, "pass --contents all")
	s.say(refresh.All).swaps("b c")
}

func TestAKeptExportIsNoPartOfTheNext(t *testing.T) {
	s := newStory(t)
	s.write("orders.csv", "a")
	s.swaps("a")
	tt.Check(t, os.Rename(filepath.Join(s.Logs, "orders.csv"), filepath.Join(s.Logs, "yesterday.csv")))
	s.write("orders.csv", "b")
	s.stops(refresh.ErrUnclear, "yesterday.csv, which may be kept")
	s.remove("yesterday.csv")
	s.write("orders.csv.bak", "a")
	s.stops(refresh.ErrUnclear, "orders.csv.bak, which may be kept")
	tt.Check(t, s.Job.Inputs.Exclude.Add("*.bak"))
	s.swaps("b")
}

func TestADamagedOlderExportStopsNothing(t *testing.T) {
	s := newStory(t)
	s.writeText("2025-03-04.csv.gz", tt.Gzipped(header)[:12])
	s.write("2025-03-05.csv", "a")
	s.say(refresh.Latest).swaps("a")
}

func TestPartitionsByDateAreAskedAboutOnce(t *testing.T) {
	s := newStory(t)
	s.write("dt=2025-03-04/part-0.csv", "a")
	s.write("dt=2025-03-05/part-0.csv", "b")
	s.say(refresh.New).swaps("a b")
	s.write("dt=2025-03-06/part-0.csv", "c")
	s.stops(refresh.ErrUnclear, "untouched")
	s.write("dt=2025-03-04/part-0.csv", "a")
	s.write("dt=2025-03-05/part-0.csv", "b")
	s.swaps("a b c")
}

func TestAFixedInputJoinsTheOpenRefresh(t *testing.T) {
	s := newStory(t)
	s.write("part-1.csv", "a")
	s.write("part-2.csv", bad)
	s.stops(transform.ErrSetAside, "nothing is swapped")
	s.writeText("part-2.csv", header+"b,x\nc")
	s.stops(transform.ErrSetAside, "nothing is swapped")
	s.write("part-2.csv", "b", "c")
	s.say(refresh.New).swaps("a b c")
	if _, sum := s.Open(t); sum.Staged().Rows != 3 || len(sum.Unsettled) > 0 {
		t.Errorf("%d rows are staged, and %v are unsettled", sum.Staged().Rows, sum.Unsettled)
	}
}

func TestOtherInputsWhileARefreshIsOpen(t *testing.T) {
	open := func(t *testing.T) *story {
		s := newStory(t)
		s.write("old.csv", "old")
		s.swaps("old")
		s.remove("old.csv")
		s.write("part-1.csv", "a")
		s.write("part-2.csv", bad)
		s.stops(transform.ErrSetAside, "--open-refresh")
		return s
	}
	t.Run("alone", func(t *testing.T) {
		s := open(t)
		s.write("other.csv", "b")
		s.stops(refresh.ErrUnclear, "still open")
		s.say(refresh.New).swaps("b")
	})
	t.Run("together", func(t *testing.T) {
		s := open(t)
		s.remove("part-2.csv")
		s.write("part-2-fixed.csv", "b")
		s.stops(refresh.ErrUnclear, "still open")
		s.say(refresh.All).swaps("a b")
	})
	t.Run("exported again", func(t *testing.T) {
		s := open(t)
		s.write("part-1.csv", "c")
		s.stops(refresh.ErrUnclear, "still open")
		s.write("part-2.csv", "d")
		s.swaps("c d")
	})
	t.Run("excluded or gone", func(t *testing.T) {
		s := open(t)
		tt.Check(t, s.Job.Inputs.Exclude.Add("part-2.csv"))
		s.stops(transform.ErrSetAside, "--contents all")
		s.Job.Inputs.Exclude = nil
		s.remove("part-2.csv")
		s.stops(transform.ErrSetAside, "nothing is swapped")
		s.say(refresh.All).swaps("a")
	})
	t.Run("given up", func(t *testing.T) {
		s := open(t)
		tt.Check(t, s.withdraw(withdraw.Request{Names: []string{filepath.Join(s.Logs, "part-2.csv")}}))
		s.keeps()
		tt.WantError(t, s.withdraw(withdraw.Request{OpenRefresh: true}), stage.ErrRefused, "no refresh is open")
		tt.WantError(t, s.withdraw(withdraw.Request{Files: []int{1}}), stage.ErrRefused, "no single input")
		s.write("part-2.csv", "b")
		s.stops(refresh.ErrUnclear, "untouched")
		s.say(refresh.All).swaps("a b")
	})
}

func TestAnExportWithAWriterSwapsNothing(t *testing.T) {
	s := newStory(t)
	s.writeText("_SUCCESS", "") // of the last export
	s.write("part-1.csv", "a")
	s.writeText("_temporary/0/part-2.csv", header)
	s.stops(nil, "still being written")
	s.remove("_temporary")
	s.write("part-2.csv", "b")
	s.swaps("a b")
}

func TestNoRowsEmptyTheTableOnlyIfAsked(t *testing.T) {
	s := newStory(t)
	s.write("orders.csv", "a")
	s.swaps("a")
	s.write("orders.csv")
	s.stops(transform.ErrNoRows, "--allow-no-rows")
	s.writeText("orders.csv", "")
	s.stops(transform.ErrNoRows, "--allow-no-rows")
	s.Job.MaxRejects = ledger.RejectLimit{Percent: 100}
	s.write("orders.csv", bad)
	s.stops(transform.ErrNoRows, "--allow-no-rows")
	s.Job.Refresh.AllowsNoRows = true
	s.swaps("")
}

func TestAStageThatHasAppendedMayRefreshButNotAppendAgain(t *testing.T) {
	s := newStory(t)
	s.Job.Refresh.IsWanted = false
	s.write("orders-2025-03-04.csv", "a")
	s.MustRun(t)
	s.Job.Refresh.IsWanted = true
	s.write("orders-2025-03-05.csv", "b")
	s.stops(refresh.ErrUnclear, "untouched")
	s.say(refresh.New).swaps("b")

	s.write("orders-2025-03-06.csv", "c")
	s.Job.Refresh.IsWanted = false
	s.stops(stage.ErrRefused, "cannot append")
}

func TestLogsAndStandardInputAreRefused(t *testing.T) {
	s := newStory(t)
	s.Job.Inputs.Patterns, s.Job.Stdin = []string{"-"}, strings.NewReader(header+"a,x\n")
	s.stops(setup.ErrSettings, "standard input")
	s.Site = tt.NewSite(t)
	s.Job.Refresh.IsWanted = true
	s.writeText("access.log", tt.Lines("a", 1, 3))
	s.stops(setup.ErrSettings, "logs")
}

// A kill leaves some start of the ledger, so the test cuts it short at each batch.
func TestARefreshGoesOnAfterAKill(t *testing.T) {
	s := newStory(t)
	s.write("part-1.csv", "a")
	s.write("part-2.csv", "b")
	s.Job.PartSize = 1
	s.swaps("a b")
	for _, undone := range [][]string{
		{"ledger/00000003.json"},
		{"ledger/00000003.json", "manifests/00000002/00002.json"},
		{"ledger/00000003.json", "manifests/00000002", "ledger/00000002.json"},
	} {
		for _, path := range undone {
			tt.Check(t, os.RemoveAll(filepath.Join(s.StagePath, path)))
		}
		s.swaps("a b")
	}
}

func TestCleanFreesEarlierRefreshesAndFoldsTheirRecord(t *testing.T) {
	s := newStory(t)
	s.Job.MaxRejects = ledger.RejectLimit{Count: 1}
	for _, value := range strings.Fields("a b c d e f g h") {
		s.write("orders.csv", value, bad)
		s.MustRun(t)
		st, sum := s.Open(t)
		cleaning, err := upkeep.NewCleaning(t.Context(), st, sum, false)
		tt.Check(t, err)
		tt.Check(t, cleaning.DeleteLeftovers(t.Context()))
		tt.Check(t, cleaning.Fold(t.Context(), t.TempDir()))
	}
	parts, err := os.ReadDir(filepath.Join(s.StagePath, "parts"))
	_, sum := s.Open(t)
	if rejects := s.Rejects(t); err != nil || len(parts) != 1 || len(rejects) != 1 || sum.Rejects != 1 {
		t.Errorf("the stage has the parts %v (%v), and counts %d of the rejects %v", parts, err, sum.Rejects, rejects)
	}
	for _, file := range []string{"packs", "checkpoint-2"} {
		_, err := os.Stat(filepath.Join(s.StagePath, file))
		tt.Check(t, err)
	}
	s.write("orders.csv", "h", bad)
	s.keeps()
	s.remove("../stage/checkpoint-2")
	s.write("orders.csv", "h", bad)
	s.keeps()
}
