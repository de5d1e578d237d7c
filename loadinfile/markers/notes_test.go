package markers

import (
	"reflect"
	"strings"
	"testing"

	"stageload/stage"
)

func FuzzMarkerNotes(f *testing.F) {
	f.Add("host:12:ABCDEFGH", uint64(1<<63), uint64(0))
	f.Add("my host:12:ABCDEFGH", uint64(0), uint64(7))
	f.Fuzz(func(t *testing.T, loader string, digest, serial uint64) {
		older := Marker{NotesText: loader}.Notes()
		if strings.Contains(loader, " digest=") {
			return
		}
		if !reflect.DeepEqual(older, Notes{Loader: loader}) {
			t.Errorf("%q alone reads as %+v", loader, older)
		}
		want := Notes{Loader: loader, Digest: stage.Digest(digest), Serial: serial, Others: 3, Emptied: serial == 0, Witnesses: []int64{1, 20},
			LeftOut: LeftOut{Expired: 4, Withdrawn: 5, NotReloaded: 6}}
		if got := (Marker{NotesText: want.String()}).Notes(); !reflect.DeepEqual(got, want) {
			t.Errorf("%+v reads as %+v", want, got)
		}
	})
}
