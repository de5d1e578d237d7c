package transform_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/transform"
	tt "stageload/transform/transformtest"
)

// smallStage makes pieces of 10,000 bytes.
const smallStage = 15_000

// byteMeter adds up the bytes of input that are read.
type byteMeter struct {
	tt.NoMeter
	read atomic.Int64
}

func (m *byteMeter) Advance(n int64) { m.read.Add(n) }

func TestPiecesGiveTheRowsAndRejectsOfTheWhole(t *testing.T) {
	log := strings.Repeat("junk\n", 8) + tt.Lines("a", 1, 400) + tt.Line(1, "/"+strings.Repeat("x", 25_000)) + "\r\n" + tt.Lines("a", 401, 900)
	table := "n,text\r\n"
	for n := range 3000 {
		table += fmt.Sprintf("%d,\"two\r\nlines, \"\"%s\"\"\"\r\n", n, strings.Repeat("y", n/1500*(n%1500/1499)*25_000))
	}
	for name, text := range map[string]string{"a.log": strings.TrimSuffix(log, "\n"), "a.log.gz": tt.Gzipped(log), "a.csv": table} {
		t.Run(name, func(t *testing.T) {
			whole, cut, meter := tt.NewSite(t), tt.NewSite(t), new(byteMeter)
			cut.Job.MaxStageSize, cut.Job.Meter = smallStage, meter
			for _, site := range []*tt.Site{whole, cut} {
				if name == "a.csv" {
					site.Job.Settings.Format = "csv"
				}
				tt.Age(t, site.Write(t, name, text))
			}
			if want, got := whole.MustRun(t), cut.MustRun(t); !cmp.Equal(want.Counts, got.Counts) || got.Inputs != 1 || len(got.Noted) > 0 {
				t.Errorf("the result is %+v, want %+v", got, want)
			}
			if diff := cmp.Diff(whole.Rows(t), cut.Rows(t)); diff != "" || len(cut.Chunks(t, 0)) < 7 {
				t.Errorf("%d chunks, whose rows differ by:\n%.2000s", len(cut.Chunks(t, 0)), diff)
			}
			if read := meter.read.Load(); read != 2*int64(len(text)) {
				t.Errorf("%d bytes were read of %d, want a survey and one more pass", read, len(text))
			}
			if again := cut.MustRun(t); again.Known != 1 || again.Lines != 0 {
				t.Errorf("a second run did %+v", again)
			}
			tt.WantAllBack(t, cut)
		})
	}
}

func TestALargeInputIsSetAsideAsAWhole(t *testing.T) {
	site, packed := tt.NewSite(t), tt.Gzipped(tt.Lines("b", 1, 900))
	site.Job.MaxStageSize = smallStage
	site.Write(t, "a", tt.Lines("a", 1, 900)+strings.Repeat("junk\n", 11))
	site.Write(t, "b.gz", packed[:len(packed)-8]+"\x00\x00\x00\x00"+packed[len(packed)-4:])
	site.Write(t, "c", tt.Lines("c", 1, 300))
	result, err := site.Run(t)
	tt.WantError(t, err, transform.ErrSetAside, "2 of the inputs")
	_, sum := site.Open(t)
	if ids := site.Column(t, "id"); len(ids) != 300 || ids[0] != "1000000001" || len(sum.SetAside()) != 2 || len(result.Noted[0].Causes) == 0 {
		t.Errorf("%d rows are staged from id %s on, and %+v", len(ids), ids[0], result.Noted)
	}
}

func TestPiecesGoOnAfterAnInterruption(t *testing.T) {
	log, errStop := tt.Lines("a", 1, 900), errors.New("stop")
	for _, c := range []struct {
		name      string
		identity  ledger.Identity
		meanwhile func(t *testing.T, site *tt.Site, path string)
		lastFile  string
	}{
		{"plain", ledger.ByPath, func(*testing.T, *tt.Site, string) {}, "1"},
		{"rotated", ledger.ByContent, func(t *testing.T, site *tt.Site, path string) {
			tt.Check(t, os.Remove(path))
			site.Write(t, "a.1.gz", tt.Gzipped(log))
		}, "2"},
		{"excluded", ledger.ByPath, func(t *testing.T, site *tt.Site, _ string) {
			without := *site
			tt.Check(t, without.Job.Inputs.Exclude.Add("a"))
			without.MustRun(t)
		}, "2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			site, parts := tt.NewSite(t), 0
			site.Job.MaxStageSize, site.Job.Identity = smallStage, c.identity
			site.Job.WaitForSpace = func(context.Context, int64) error {
				parts++
				if parts == 4 {
					return errStop
				}
				return nil
			}
			path := site.Write(t, "a", log)
			_, err := site.Run(t)
			tt.WantError(t, err, errStop, "stop")
			c.meanwhile(t, site, path)
			site.MustRun(t)
			rows := site.Rows(t)
			for i, row := range rows {
				if row["url"] != fmt.Sprintf("/a/%d", i+1) || row["id"][1:] != fmt.Sprintf("%09d", i+1) {
					t.Fatalf("row %d is %v", i+1, row)
				}
			}
			if len(rows) != 900 || rows[899]["id"][:1] != c.lastFile {
				t.Errorf("there are %d rows, up to %v", len(rows), rows[len(rows)-1])
			}
		})
	}
}

func TestSmallInputsArePackedWithinTheLimit(t *testing.T) {
	site := tt.NewSite(t)
	site.Job.MaxStageSize, site.Job.Compression = 30_000, chunk.None
	var needs []int64
	site.Job.WaitForSpace = func(_ context.Context, need int64) error {
		needs = append(needs, need)
		return nil
	}
	for file := range 12 {
		site.Write(t, fmt.Sprint(file), tt.Lines(fmt.Sprint(file), 1, 40))
	}
	site.MustRun(t)
	chunks := site.Chunks(t, 0)
	for i, chunk := range chunks {
		if chunk.Bytes > needs[i] {
			t.Errorf("part %d takes %d bytes, and asked for %d", i+1, chunk.Bytes, needs[i])
		}
	}
	if len(chunks) != 4 || slices.Max(needs) > 15_000 {
		t.Errorf("%d parts asked for %v", len(chunks), needs)
	}
}
