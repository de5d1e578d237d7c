package parquetfile_test

import (
	"encoding/binary"
	"errors"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"stageload/stage/ledger"
	"stageload/transform/logformat/parquet"
	"stageload/transform/source/parquetfile"
	tt "stageload/transform/transformtest"
)

func TestAFaultyFileGivesNoRowsUntilItIsFixed(t *testing.T) {
	files := export(t, orders(1, 10), orders(11, 5010))
	good, late := files[1], strings.Index(files[1], "item 5000")
	for name, c := range map[string]struct{ file, note string }{
		"cut short":            {good[:len(good)/2], "cut short"},
		"only begun":           {"PAR1", "cut short"},
		"of no bytes":          {"", "not a Parquet file"},
		"its last group wrong": {good[:late-4] + "\xff\xff\xff\x7f" + good[late:], "damaged"},
		"in gzip":              {tt.Gzipped(good), "Parquet data within gzip"},
	} {
		t.Run(name, func(t *testing.T) {
			site := newSite(t)
			site.Write(t, "a.parquet", files[0])
			site.Write(t, "b.parquet", c.file)
			tt.WantRun(t, site, 10, 0, ledger.SetAside)
			tt.WantSetAside(t, site, c.note)
			site.Write(t, "b.parquet", good)
			tt.WantRun(t, site, 5000, 0)
			if rows := site.Rows(t); len(rows) != 5010 {
				t.Errorf("the stage has %d rows", len(rows))
			}
		})
	}
}

func TestTheNextExportDoesNotSettleOneThatWasSetAside(t *testing.T) {
	files := export(t, orders(1, 10), "SELECT *, 7 AS tax FROM ("+orders(11, 20)+")", orders(21, 30))
	site := newSite(t)
	site.Write(t, "first.parquet", files[0])
	site.Write(t, "latest.parquet", files[1])
	tt.WantRun(t, site, 10, 0, ledger.SetAside)
	site.Write(t, "latest.parquet", files[2])
	tt.WantRun(t, site, 10, 0, ledger.SetAside)
	tt.WantSetAside(t, site, "it is gone or replaced")
}

func TestParquetIsRefusedWhereItCannotBeRead(t *testing.T) {
	file := export(t, orders(1, 10))[0]
	piped := newSite(t)
	piped.Job.Inputs.Patterns, piped.Job.Stdin = []string{"-"}, strings.NewReader(file)
	tt.WantStop(t, piped, "cannot come from standard input")

	mixed := newSite(t)
	mixed.Write(t, "a.parquet", file)
	mixed.Write(t, "b.csv", tt.Prices(1, 3))
	tt.WantRun(t, mixed, 10, 0, ledger.SetAside)
	tt.WantSetAside(t, mixed, "it is not a Parquet file")

	text := tt.NewCSVSite(t)
	text.Write(t, "a.parquet", file)
	tt.WantStop(t, text, "it is a Parquet file, and not csv")
	text.Write(t, "b.csv", "PAR1,PAR2\n1,2\n")
	tt.WantRun(t, text, 1, 0, ledger.SetAside)
	tt.WantSetAside(t, text, "it is a Parquet file, and the stage reads text")
}

// tailOnly is the end of a file, of which nothing else can be read.
type tailOnly struct {
	start int64
	data  []byte
}

func (f tailOnly) ReadAt(p []byte, offset int64) (int, error) {
	if offset < f.start {
		return 0, errors.New("more than the footer was read")
	}
	return copy(p, f.data[offset-f.start:]), nil
}

func TestARowGroupPastTheLimitIsRefusedByTheFooterAlone(t *testing.T) {
	file := export(t, orders(1, 10))[0]
	small, err := parquet.Open(strings.NewReader(file), int64(len(file)))
	tt.Check(t, err)
	var footer format.FileMetaData
	tt.Check(t, thrift.Unmarshal(new(thrift.CompactProtocol), small.Footer, &footer))
	footer.RowGroups[0].Columns[2].MetaData.TotalCompressedSize = 1<<30 + 1
	stored, err := thrift.Marshal(new(thrift.CompactProtocol), &footer)
	tt.Check(t, err)
	tail := tailOnly{start: 2 << 30, data: append(binary.LittleEndian.AppendUint32(stored, uint32(len(stored))), parquet.Magic...)}

	large, err := parquetfile.Open(tail, tail.start+int64(len(tail.data)))
	tt.Check(t, err)
	_, err = large.Text(t.Context(), parquetfile.Request{Columns: []int{2}, End: large.Rows, Threads: 1})
	if want := "has 1025 MiB in the columns that are read, and the limit is 1024 MiB"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
