// Package transformtest makes and reads stages for tests.
package transformtest

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/store/disk"
	"stageload/transform"
	"stageload/transform/repair"
	"stageload/transform/setup"
	"stageload/transform/withdraw"
)

// Line returns a combined line, with its newline, that has the given URL and a client that
// depends on n.
func Line(n int, url string) string {
	return fmt.Sprintf("10.0.%d.%d - - [05/Mar/2024:10:%02d:%02d +0000] \"GET %s HTTP/1.1\" 200 %d \"-\" \"t/1\"\n",
		n/251%251, n%251, n/60%60, n%60, url, n)
}

// Lines returns the lines first to last, whose URLs are /name/first to /name/last.
func Lines(name string, first, last int) string {
	var b strings.Builder
	for n := first; n <= last; n++ {
		b.WriteString(Line(n, fmt.Sprintf("/%s/%d", name, n)))
	}
	return b.String()
}

// NoMeter ignores progress.
type NoMeter struct{}

// Remaining does nothing.
func (NoMeter) Remaining(int64) {}

// Advance does nothing.
func (NoMeter) Advance(int64) {}

// Site is a folder of logs with a stage beside it.
type Site struct {
	Logs, StagePath string
	// Job is what Run runs. It reads all the logs, as combined.
	Job transform.Job
}

// NewSite returns a site with no logs yet.
func NewSite(t testing.TB) *Site {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Check(t, err)
	s := &Site{Logs: filepath.Join(dir, "logs"), StagePath: filepath.Join(dir, "stage")}
	Check(t, os.Mkdir(s.Logs, 0o700))
	s.Job = transform.Job{Store: disk.Store{}, MaxRejects: ledger.DefaultRejectLimit, TmpDir: t.TempDir()}
	s.Job.Settings.Format = "combined"
	s.Job.Inputs.Patterns = []string{s.Logs}
	return s
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Write writes a log, and returns its path.
func (s *Site) Write(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(s.Logs, name)
	Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	Check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Open opens the stage as a new process would.
func (s *Site) Open(t testing.TB) (*stage.Stage, *stage.Summary) {
	t.Helper()
	st, err := stage.Open(s.Job.Store, s.StagePath)
	Check(t, err)
	sum, err := st.Read(t.Context())
	Check(t, err)
	return st, sum
}

// Run runs transform as a new process would.
func (s *Site) Run(t testing.TB) (transform.Result, error) {
	t.Helper()
	job := s.Job
	var err error
	if job.Stage, err = stage.Open(job.Store, s.StagePath); err != nil {
		return transform.Result{}, err
	}
	return job.Run(t.Context())
}

// MustRun is Run for a run that has to succeed.
func (s *Site) MustRun(t testing.TB) transform.Result {
	t.Helper()
	result, err := s.Run(t)
	Check(t, err)
	return result
}

// Chunks returns a shard's chunks in order.
func (s *Site) Chunks(t testing.TB, shard int) []stage.TableChunk {
	t.Helper()
	st, _ := s.Open(t)
	var chunks []stage.TableChunk
	for c, err := range st.Chunks(t.Context(), shard, stage.Position{}) {
		Check(t, err)
		chunks = append(chunks, c)
	}
	return chunks
}

// ChunkPath returns where a chunk's file is.
func (s *Site) ChunkPath(c stage.TableChunk) string {
	return filepath.Join(s.StagePath, "parts", c.String(), c.File)
}

// Row is a staged row. A column that is NULL is absent.
type Row map[string]string

var unescape = strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\r`, "\r", `\0`, "\x00")

// Rows returns all staged rows, shard after shard.
func (s *Site) Rows(t testing.TB) []Row {
	t.Helper()
	st, sum := s.Open(t)
	var rows []Row
	for shard := range sum.Tables {
		for c, err := range st.Chunks(t.Context(), shard, stage.Position{}) {
			Check(t, err)
			rows = append(rows, readRows(t, st, c)...)
		}
	}
	return rows
}

func readRows(t testing.TB, st *stage.Stage, c stage.TableChunk) (rows []Row) {
	t.Helper()
	r, err := st.OpenChunk(t.Context(), c.PartID, c.Chunk)
	Check(t, err)
	defer r.Close()
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 1<<30)
	for lines.Scan() {
		row := Row{}
		for i, field := range strings.Split(lines.Text(), "\t") {
			if field != chunk.Null {
				row[c.Manifest.Columns[i].Name] = unescape.Replace(field)
			}
		}
		rows = append(rows, row)
	}
	Check(t, lines.Err())
	return rows
}

// Column returns one column of all staged rows.
func (s *Site) Column(t testing.TB, name string) []string {
	t.Helper()
	var values []string
	for _, row := range s.Rows(t) {
		values = append(values, row[name])
	}
	return values
}

// Rejects returns all staged rejects.
func (s *Site) Rejects(t testing.TB) []stage.Reject {
	t.Helper()
	st, sum := s.Open(t)
	var rejects []stage.Reject
	for reject, err := range st.Rejects(t.Context(), sum) {
		Check(t, err)
		rejects = append(rejects, reject)
	}
	return rejects
}

// NewSiteWith returns a site with some settings, and no others.
func NewSiteWith(t testing.TB, settings setup.Settings) *Site {
	t.Helper()
	site := NewSite(t)
	site.Job.Settings = settings
	return site
}

// NewCSVSite returns a site that reads its inputs as CSV.
func NewCSVSite(t *testing.T) *Site {
	site := NewSite(t)
	site.Job.Settings.Format = "csv"
	return site
}

// Withdraw withdraws inputs as a new process would.
func Withdraw(t *testing.T, site *Site, w withdraw.Request) []ledger.Outcome {
	t.Helper()
	job := site.Job
	job.Stage, _ = site.Open(t)
	withdrawn, err := withdraw.Job{Stage: job.Stage, Store: job.Store, Check: job.CheckWithdrawal}.Run(t.Context(), w)
	Check(t, err)
	return withdrawn.GivenUp
}

// StageFiles returns the content of each file below a folder of the stage, by path.
func StageFiles(t *testing.T, site *Site, folder string) map[string]string {
	t.Helper()
	files := map[string]string{}
	Check(t, filepath.WalkDir(filepath.Join(site.StagePath, folder), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

// Repair repairs the stage as a new process would.
func Repair(t *testing.T, site *Site) (repair.Result, error) {
	t.Helper()
	job := site.Job
	var sum *stage.Summary
	job.Stage, sum = site.Open(t)
	return job.Repair(t.Context(), sum, false)
}

// WantAllBack deletes all chunks, prints and rejects, and has a repair bring the same bytes back.
func WantAllBack(t *testing.T, site *Site) {
	t.Helper()
	before := StageFiles(t, site, "")
	Check(t, os.RemoveAll(filepath.Join(site.StagePath, "parts")))
	done, err := Repair(t, site)
	if err != nil {
		t.Fatalf("%v: %+v", err, done.Failed[0].Cause)
	}
	if diff := cmp.Diff(before, StageFiles(t, site, "")); diff != "" {
		t.Errorf("the stage differs (-before +after):\n%.2000s", diff)
	}
}

// WantWithdrawn checks which file numbers the stage has withdrawn.
func WantWithdrawn(t *testing.T, site *Site, files ...int) {
	t.Helper()
	if _, sum := site.Open(t); !slices.Equal(sum.Removals.Files, files) {
		t.Fatalf("files %v are withdrawn, want %v", sum.Removals.Files, files)
	}
}
