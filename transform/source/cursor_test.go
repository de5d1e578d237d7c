package source

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/logformat/registry"
)

// heldFile is a store of one file.
type heldFile struct {
	store.Store
	data []byte
}

func (h heldFile) ReadRange(_ context.Context, _ store.File, offset int64, buf []byte) error {
	copy(buf, h.data[offset:])
	return nil
}

// newTestCursor opens a file with some bytes, which r reads in order.
func newTestCursor(t *testing.T, r io.Reader, data []byte) (*Cursor, error) {
	t.Helper()
	format, err := registry.New(specs.InputFormat{Format: "combined"})
	if err != nil {
		t.Fatal(err)
	}
	file := store.File{URL: "/a", Version: store.Version{Size: int64(len(data))}}
	c, err := open(newFileBytes(t.Context(), heldFile{data: data}, file, r, func(int64) {}), "")
	if err != nil {
		return nil, err
	}
	return c, c.start(format.NewReader())
}

func TestAFailingStoreIsNotADamagedArchive(t *testing.T) {
	failure := errors.New("connection reset")
	_, err := newTestCursor(t, io.MultiReader(strings.NewReader("\x1f\x8b\x08"), iotest.ErrReader(failure)), make([]byte, 100))
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

// FuzzCursor covers every decompressor and the head.
func FuzzCursor(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x02\x00\x00\x00\x04\x02\x04a\n"))
	f.Add([]byte("\x00\x00# header\n\n192.0.2.1 - - [05/Mar/2024:10:00:00 +0000] \"GET /\" 200 5\r\nhalf"))
	f.Add([]byte("\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x03\x00\x00\x00\x00\x00\x00\x00\x00\x00"))
	f.Add([]byte("\x04\x22\x4d\x18\x60\x40\x82\x02\x00\x00\x80a\n\x00\x00\x00\x00"))
	f.Add([]byte("\xfd7zXZ\x00\x00\x00\xff\x12\xd9\x41\x00\x00\x00\x00\x1c\xdf\x44\x21\x06\x72\x9e\x7a\x01\x00\x00\x00\x00\x00YZ"))
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	if err := errors.Join(archive.AddFS(fstest.MapFS{"a": {Data: []byte("a\n")}}), archive.Close()); err != nil {
		f.Fatal(err)
	}
	f.Add(zipped.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := newTestCursor(t, bytes.NewReader(data), data)
		var text []byte
		if err == nil {
			text, err = io.ReadAll(io.LimitReader(c, 1<<20))
		}
		if err != nil {
			if !errors.As(err, new(UnfitError)) {
				t.Errorf("%q gives %v, which is no verdict", data, err)
			}
			return
		}
		extent := c.Extent()
		if extent.Bytes+extent.Last.Bytes != int64(len(text)) || c.kind == "" && !c.HasByteOrderMark() && len(data) < 1<<20 && !bytes.Equal(text, bytes.TrimLeft(data, "\x00")) {
			t.Errorf("%q gives %q, with extent %+v", data, text, extent)
		}
	})
}
