package archive

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"stageload/stage/internal/stagefs"
	"stageload/stage/store/disk"
)

// FuzzArchive changes one byte of an archive and cuts it short. It must then give the same files, or ErrCorrupt.
func FuzzArchive(f *testing.F) {
	f.Add([]byte("text"), uint(0), byte(0), uint(0))
	f.Add([]byte{}, uint(60), byte(1), uint(0))
	f.Add([]byte("text"), uint(0), byte(0), uint(9))
	f.Fuzz(func(t *testing.T, data []byte, at uint, flip byte, cut uint) {
		check := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		ctx, folder, want := t.Context(), stagefs.Folder{Store: disk.Store{}, URL: t.TempDir()}, Files{"a/b": data, "c": []byte("c")}
		spool, err := os.Create(filepath.Join(folder.URL, "spool"))
		check(err)
		defer spool.Close()
		w, path := NewWriter(spool), folder.FileURL("a.zip")
		check(errors.Join(w.Add("m", want), w.Put(ctx, folder, "a.zip")))
		stored, err := os.ReadFile(path)
		check(err)
		stored[at%uint(len(stored))] ^= flip
		check(os.WriteFile(path, stored[:uint(len(stored))-cut%uint(len(stored))], 0o600))

		file, err := folder.Store.Stat(ctx, path)
		check(err)
		var got Files
		r, err := Open(ctx, folder.Store, file)
		if err == nil {
			got, err = r.Read(ctx, "m")
		}
		if errors.Is(err, ErrCorrupt) && (flip != 0 || cut != 0) {
			return
		}
		if err != nil || !maps.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("read %q, %v; want %q", got, err, want)
		}
	})
}
