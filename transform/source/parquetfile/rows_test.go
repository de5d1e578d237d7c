package parquetfile_test

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"stageload/stage/specs"
	"stageload/transform/retrace"
	tt "stageload/transform/transformtest"
)

func TestANewStageHasTheFilesTypesAndValues(t *testing.T) {
	site := newSite(t)
	site.Job.Settings.Zones.Table = "Asia/Tokyo"
	site.Write(t, "no-suffix", export(t, `SELECT * FROM (VALUES
		(1.50::DECIMAL(5,2), e'a\tb\n\\N', '\xFF\xEF\xBF\xBD\x00'::BLOB, TIMESTAMPTZ '2024-03-05 10:00:00+00'),
		(NULL, '\N', ''::BLOB, NULL), (NULL, '', NULL, NULL), (NULL, NULL, NULL, NULL)) t(price, "The Note", data, paid)`)[0])
	tt.WantRun(t, site, 4, 0)
	_, sum := site.Open(t)
	var types []string
	for _, c := range sum.Spec.Layout.Columns[1:] {
		types = append(types, c.Name+" "+c.Type.String())
	}
	if want := []string{"price DECIMAL(5,2)", "the_note MEDIUMTEXT", "data MEDIUMBLOB", "paid DATETIME(6)"}; !slices.Equal(types, want) {
		t.Errorf("the columns are %q, want %q", types, want)
	}
	want := []tt.Row{
		{"id": "1000000001", "price": "1.50", "the_note": "a\tb\n\\N", "data": "ffefbfbd00", "paid": "2024-03-05 19:00:00.000000"},
		{"id": "1000000002", "the_note": `\N`, "data": ""},
		{"id": "1000000003", "the_note": ""},
		{"id": "1000000004"},
	}
	if diff := cmp.Diff(want, site.Rows(t)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestExpressionsSeeTheFilesTypes(t *testing.T) {
	site := newSite(t, "item")
	site.Job.Settings.Where = new("n > 9 and price < 14")
	files := export(t, orders(1, 100), "SELECT * EXCLUDE price FROM ("+orders(101, 110)+")")
	site.Write(t, "a.parquet", files[0])
	site.MustRun(t)
	tt.WantColumn(t, site, "item", "item 10", "item 11")

	site.Write(t, "b.parquet", files[1])
	tt.WantSetAside(t, site, `lacks "price", which the filter reads`)
}

func TestChunksAreTheSameOnAnyThreadsAndInARepair(t *testing.T) {
	// It has more row groups than are fetched together, and more text than a block.
	file := export(t, "SELECT *, repeat(md5(item), 8) AS pad FROM ("+orders(1, 20_000)+")")[0]
	for name, maxStageSize := range map[string]int64{"whole": 0, "in pieces": 3 << 20} {
		t.Run(name, func(t *testing.T) {
			site := newSite(t)
			site.Job.Threads, site.Job.MaxStageSize, site.Job.ChunkSize = 4, maxStageSize, 1<<20
			path := site.Write(t, "a.parquet", file)
			tt.WantRun(t, site, 20_000, 0)
			wantNumbered(t, site, 20_000)
			if _, sum := site.Open(t); (sum.Parts > 2) != (maxStageSize > 0) {
				t.Fatalf("it has %d parts", sum.Parts)
			}
			before := tt.StageFiles(t, site, "parts")
			for _, c := range site.Chunks(t, 0) {
				tt.Check(t, os.Remove(site.ChunkPath(c)))
			}
			tt.Check(t, os.Rename(path, path+".done"))
			job := site.Job
			st, sum := site.Open(t)
			job.Stage, job.Threads = st, 1
			_, err := job.Repair(t.Context(), sum, false)
			tt.Check(t, err)
			if !maps.Equal(before, tt.StageFiles(t, site, "parts")) {
				t.Error("the repair made other chunks")
			}
			tt.WantRun(t, site, 0, 0)
		})
	}
}

func TestLaterFilesAreMatchedByName(t *testing.T) {
	files := export(t, orders(1, 1), "SELECT 2.5 AS PRICE, 2::BIGINT AS N", "SELECT *, 7 AS tax FROM ("+orders(3, 3)+")", "SELECT 4 AS other")
	site := newSite(t)
	site.Write(t, "a.parquet", files[0])
	site.Write(t, "b.parquet.gz", files[1]) // as some name a file whose pages are compressed
	tt.WantRun(t, site, 2, 0)
	tt.WantColumn(t, site, "price", "1.25", "2.50")
	tt.WantColumn(t, site, "item", "item 1", "")

	site.Write(t, "c.parquet", files[2])
	tt.WantSetAside(t, site, `the file has "tax", which the table lacks`)
	site.Job.Settings.Columns = newSite(t, "*", "tax").Job.Settings.Columns
	tt.WantRun(t, site, 1, 0)
	tt.WantColumn(t, site, "tax", "", "", "7")

	site.Write(t, "d.parquet", files[3])
	tt.WantSetAside(t, site, "hardly any of the columns")
}

func TestRejectsAreTracedPrintedAndLoadedOnceFixed(t *testing.T) {
	site := newSite(t, "n", "item")
	site.Job.Settings.Columns[1] = tt.Column(t, "item", "VARCHAR(9)", specs.Source{})
	site.Write(t, "a.parquet", export(t, "SELECT * REPLACE (if(n IN (7, 4500), e'far\\ttoo long', item) AS item) FROM ("+orders(1, 5000)+")")[0])
	tt.WantRun(t, site, 4998, 2)
	files := retrace.Files{Store: site.Job.Store}
	files.Stage, files.Summary = site.Open(t)

	for id, want := range map[uint64]string{1_000_004_499: "row 4499\titem 4499", 1_000_004_500: "rejected 4500\tfar\\ttoo long"} {
		trace, err := files.Trace(t.Context(), id)
		if got := string(trace.Fate) + " " + string(trace.Text); err != nil || got != want || trace.FoundIn == "" {
			t.Errorf("the trace of %d is %+v, %v; want %q", id, trace, err, want)
		}
	}
	var raw bytes.Buffer
	_, err := files.WriteRaw(t.Context(), retrace.RawRequest{FirstBatch: 1}, &raw)
	tt.Check(t, err)
	site.Write(t, "fixed.txt", strings.ReplaceAll(raw.String(), "too long", "off"))
	tt.WantRun(t, site, 2, 0)
	if rows := site.Rows(t)[4998:]; rows[0]["n"] != "7" || rows[1]["n"] != "4500" || rows[1]["item"] != "far\toff" {
		t.Errorf("the fixed rows are %v", rows)
	}
}

func TestAPreviewNumbersRowsAndEstimatesAllFiles(t *testing.T) {
	site, files := newSite(t), export(t, orders(1, 0), orders(1, 5000))
	site.Write(t, "a.parquet", files[0])
	site.Write(t, "b.parquet", files[1])
	job := site.Job
	st, sum := site.Open(t)
	job.Stage = st
	p, err := job.Preview(t.Context(), sum)
	tt.Check(t, err)
	if p.Sampled.Lines != 5000 || p.Tables[0].Rows/100 != 50 || string(p.Rows[0][0]) != "1000000001" {
		t.Errorf("the preview has %+v, %+v and first %q", p.Sampled, p.Tables, p.Rows[0])
	}
}
