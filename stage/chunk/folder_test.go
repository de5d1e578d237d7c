package chunk

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"stageload/stage/internal/stagefs"
	"stageload/stage/store/disk"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var testRows = []string{"1\ta\\tb\t\\N\n", "2\tc\t{}\n"}

// stored returns a chunk of testRows, with a frame for each.
func stored(t *testing.T, compression Compression) (Folder, Chunk) {
	packer, err := compression.NewPacker()
	check(t, err)
	spool, err := NewSpool(t.TempDir(), new(Frame))
	check(t, err)
	defer spool.Close()
	for i, row := range testRows {
		frame := &Frame{Rows: 1, Text: []byte(row), Packed: packer.Append(nil, []byte(row))}
		newTestHasher(true).Add(frame, uint64(i+1), frame.Text)
		check(t, spool.Add(frame))
	}
	spool.Hash = spool.Sum()
	spool.File = "shard-0." + spool.Hash + ".tsv" + compression.Suffix()
	folder := Folder{Files: stagefs.Folder{Store: disk.Store{}, URL: t.TempDir()}}
	check(t, folder.Put(t.Context(), spool.Chunk, spool.Body()))
	return folder, spool.Chunk
}

func readAll(t *testing.T, folder Folder, c Chunk) (string, error) {
	r, err := folder.Open(t.Context(), c)
	if err != nil {
		return "", err
	}
	defer r.Close()
	text, err := io.ReadAll(r)
	return string(text), err
}

func TestFramesAreReadAsOneText(t *testing.T) {
	for _, compression := range []Compression{Zstd, ZstdFast, None} {
		folder, c := stored(t, compression)
		if got, err := readAll(t, folder, c); got != strings.Join(testRows, "") || err != nil {
			t.Errorf("%s: got %q, %v", compression, got, err)
		}
	}
}

func TestReadersShareNoMemory(t *testing.T) {
	folder, c := stored(t, ZstdFast)
	open := func() *Reader {
		r, err := folder.Open(t.Context(), c)
		check(t, err)
		_, err = r.Read(make([]byte, 1))
		check(t, err)
		return r
	}
	closed := open()
	check(t, closed.Close())
	closed.Close()
	readers := []*Reader{open(), open()}
	if n, err := closed.Read(make([]byte, 1)); n != 0 || !errors.Is(err, os.ErrClosed) {
		t.Errorf("a closed reader gave %d bytes and %v", n, err)
	}
	for _, r := range readers {
		check(t, errors.Join(r.Verify(), r.Close()))
	}
}

func TestChangedFileIsDamaged(t *testing.T) {
	for name, change := range map[string]func([]byte) []byte{
		"emptied":  func([]byte) []byte { return nil },
		"cut":      func(data []byte) []byte { return data[:len(data)-1] },
		"doubled":  func(data []byte) []byte { return slices.Concat(data, data) },
		"one byte": func(data []byte) []byte { return bytes.Replace(data, []byte("{}"), []byte("{]"), 1) },
	} {
		for _, compression := range []Compression{Zstd, ZstdFast, None} {
			folder, c := stored(t, compression)
			data, err := os.ReadFile(folder.URL(c))
			check(t, err)
			check(t, os.WriteFile(folder.URL(c), change(data), 0o600))
			if _, err := readAll(t, folder, c); !errors.Is(err, stagefs.ErrDamaged) || !strings.Contains(err.Error(), "--repair") {
				t.Errorf("%s, %s: got %v", name, compression, err)
			}
		}
	}
}

func TestRowHashesOutliveTheirChunk(t *testing.T) {
	folder, c := stored(t, Zstd)
	hasher := newTestHasher(true)
	body, err := folder.RowHashesBody(t.Context(), c, hasher)
	check(t, err)
	check(t, folder.Remove(t.Context(), c))
	if _, err := folder.RowHashesBody(t.Context(), c, hasher); !errors.Is(err, stagefs.ErrDamaged) {
		t.Errorf("with neither file: got %v", err)
	}
	for size, want := range map[int64]bool{body.Size(): true, body.Size() - 1: false, RowHashSize: false} {
		check(t, folder.Files.Put(t.Context(), c.RowHashesFile(), io.NewSectionReader(body, 0, size)))
		isSound, err := folder.CheckRowHashes(t.Context(), c)
		check(t, err)
		if _, err := folder.RowHashesBody(t.Context(), c, hasher); isSound != want || (err == nil) != want {
			t.Errorf("with %d bytes of row hashes: sound %v, read %v", size, isSound, err)
		}
	}
}
