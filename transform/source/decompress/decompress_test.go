package decompress_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"stageload/stage/ledger"
	"stageload/transform/source/decompress"
	tt "stageload/transform/transformtest"
)

func zstdOf(text string) string {
	return tt.Compress(func(w io.Writer) *zstd.Encoder { e, _ := zstd.NewWriter(w); return e }, text)
}

// xzOf writes several blocks, as xz does on several threads.
func xzOf(text string) string {
	return tt.Compress(func(w io.Writer) *xz.Writer { x, _ := xz.WriterConfig{BlockSize: 2000}.NewWriter(w); return x }, text)
}

// zipOf takes names and contents in turn.
func zipOf(t *testing.T, files ...string) string {
	t.Helper()
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for file := range slices.Chunk(files, 2) {
		w, err := archive.Create(file[0])
		tt.Check(t, err)
		_, _ = io.WriteString(w, file[1])
	}
	tt.Check(t, archive.Close())
	return zipped.String()
}

// hadoopSnappy writes blocks of several pieces, and the empty one with which Hadoop may end.
func hadoopSnappy(text string) string {
	var b []byte
	for block := range slices.Chunk([]byte(text), 10_000) {
		b = binary.BigEndian.AppendUint32(b, uint32(len(block)))
		for piece := range slices.Chunk(block, 4000) {
			packed := snappy.Encode(nil, piece)
			b = append(binary.BigEndian.AppendUint32(b, uint32(len(packed))), packed...)
		}
	}
	return string(b) + "\x00\x00\x00\x00"
}

func TestArchivesLoadWholeOrNotAtAll(t *testing.T) {
	log := tt.Lines("a", 1, 300)
	bzipped, err := os.ReadFile("../../../testdata/lines-1-to-300.bz2")
	tt.Check(t, err)
	for name, archive := range map[string]string{
		"gzip":           tt.Gzipped(log),
		"gzip, members":  tt.Gzipped(log[:1000]) + tt.Gzipped("") + tt.Gzipped(log[1000:]),
		"gzip, twice":    tt.Gzipped(tt.Gzipped(log)),
		"zstd":           "\x50\x2a\x4d\x18\x00\x00\x00\x00" + zstdOf(log[:1000]) + zstdOf(log[1000:]),
		"bzip2":          string(bzipped),
		"xz":             xzOf(log[:1000]) + "\x00\x00\x00\x00" + xzOf(log[1000:]),
		"lz4":            tt.Compress(lz4.NewWriter, log[:1000]) + tt.Compress(lz4.NewWriter, log[1000:]),
		"zip":            zipOf(t, "a.log", log),
		"zip of gzip":    zipOf(t, "a.log.gz", tt.Gzipped(log)),
		"snappy, framed": tt.Compress(snappy.NewBufferedWriter, log),
		"snappy, Hadoop": hadoopSnappy(log),
	} {
		t.Run(name, func(t *testing.T) {
			damaged := []byte(archive)
			damaged[len(damaged)*3/4] ^= 4
			faulty := []string{archive[:len(archive)-6], string(damaged)}
			if strings.Contains(name, "Hadoop") { // which has no checksum
				faulty = faulty[:1]
			}
			for _, data := range faulty {
				site := tt.NewSite(t)
				site.Write(t, "good", tt.Lines("good", 1, 1))
				tt.WantRun(t, site, 1, 0)
				site.Write(t, "no-suffix", data)
				if result := tt.WantRun(t, site, 0, 0, ledger.SetAside); !strings.Contains(result.Noted[0].Note, "cut short or damaged") {
					t.Errorf("the note is %s", result.Noted[0].Note)
				}
				site.Write(t, "no-suffix", archive)
				tt.WantRun(t, site, 300, 0)
				site.Write(t, "plain", log)
				tt.WantRun(t, site, 0, 0, ledger.Copy)
			}
		})
	}
}

func TestNoCutOfAnArchiveReadsAsWhole(t *testing.T) {
	log := tt.Lines("a", 1, 30)
	for name, archive := range map[string]string{"xz": xzOf(log), "lz4": tt.Compress(lz4.NewWriter, log), "zip": zipOf(t, "a.log", log)} {
		for end := 6; end < len(archive); end++ {
			file := io.NewSectionReader(strings.NewReader(archive), 0, int64(end))
			text, _, err := decompress.Open(file, file)
			if err == nil {
				_, err = io.Copy(io.Discard, struct{ io.Reader }{text})
			}
			if err == nil || errors.Is(err, io.EOF) {
				t.Fatalf("%s, cut after %d of %d bytes, gives %v", name, end, len(archive), err)
			}
		}
	}
}

func TestAZipFromTheFinderIsOneFile(t *testing.T) {
	site := tt.NewSite(t)
	site.Write(t, "logs.zip", zipOf(t, "logs/", "", "logs/.DS_Store", "x", "logs/a.log", tt.Lines("a", 1, 3), "__MACOSX/logs/._a.log", "x"))
	tt.WantRun(t, site, 3, 0)
}

func TestEmptyArchivesAreEmptyInputs(t *testing.T) {
	site := tt.NewSite(t)
	for name, archive := range map[string]string{
		"a.gz": "", "b.gz": tt.Gzipped(""), "c.zst": zstdOf(""), "d.snappy": hadoopSnappy(""), "e.bz2": "BZh9\x17rE8P\x90\x00\x00\x00\x00",
		"f.xz": xzOf(""), "g.lz4": tt.Compress(lz4.NewWriter, ""), "h.zip": zipOf(t),
	} {
		site.Write(t, name, archive)
	}
	if result := tt.WantRun(t, site, 0, 0); result.Inputs != 8 {
		t.Errorf("got %+v", result)
	}
	site.Write(t, "crashed.gz", strings.Repeat("\x00", 4096))
	tt.WantRun(t, site, 0, 0, ledger.SetAside)
}

func TestOtherKindsAreNamed(t *testing.T) {
	log := tt.Lines("a", 1, 300)
	var tarred bytes.Buffer
	archive := tar.NewWriter(&tarred)
	tt.Check(t, archive.WriteHeader(&tar.Header{Name: "a.log", Size: int64(len(log))}))
	for kind, data := range map[string]string{
		"a zip of 2 files": zipOf(t, "a.log", log, "b.log", log),
		"a spreadsheet":    zipOf(t, "[Content_Types].xml", "", "xl/workbook.xml", ""),
		"holds zip":        tt.Gzipped(zipOf(t, "a.log", log)),
		"holds tar":        tt.Gzipped(tarred.String() + log),
		"holds Parquet":    tt.Gzipped("PAR1\x15\x04" + log),
	} {
		site := tt.NewSite(t)
		site.Write(t, "a", data)
		if result := tt.WantRun(t, site, 0, 0, ledger.SetAside); !strings.Contains(result.Noted[0].Note, kind) {
			t.Errorf("the note on %s is %s", kind, result.Noted[0].Note)
		}
	}
}

func TestAnArchiveInTheMakingWaits(t *testing.T) {
	site, log := tt.NewSite(t), tt.Lines("a", 1, 300)
	original := site.Write(t, "a.log.1", log)
	site.Write(t, "a.log.1.gz", tt.Gzipped(log)[:500])
	tt.WantRun(t, site, 300, 0, ledger.Waiting)
	tt.Check(t, os.Remove(original))
	tt.WantRun(t, site, 0, 0, ledger.SetAside)
}
