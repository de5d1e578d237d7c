package loadinfile_test

import (
	"slices"
	"testing"

	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

func TestFoldedMarkersReadAsBefore(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f, ctx := loadtest.Empty(t, server, 1), t.Context()
		f.Job.ChunkSize = 1 << 10
		f.Add(t, "a", 1, 1200)
		st, sum := f.Open(t)
		slow := f.NewLoader(t, st)
		tt.Check(t, slow.Check(ctx, sum.Spec))
		last := f.MustLoad(t, 1200).Chunks
		if last < 100 {
			t.Fatalf("%d chunks are too few for two pages of markers", last)
		}
		f.DB.Exec(t, "UPDATE stageload_chunks SET on_duplicate = 1, skipped = (chunk = 25) WHERE chunk BETWEEN 20 AND 30")
		f.DB.Exec(t, "UPDATE stageload_chunks SET loader = CONCAT(loader, ' serial=7') WHERE chunk = 40")
		f.DB.Exec(t, "UPDATE stageload_chunks SET loader = 'with no digest' WHERE chunk = 50")

		s, err := f.Databases(t)[0].Connect(ctx)
		tt.Check(t, err)
		defer s.Close()
		claims, err := markers.ReadClaims(ctx, s, 0)
		tt.Check(t, err)
		claim := claims[0]
		before, err := markers.Read(ctx, s, claim, 1, st, 0)
		tt.Check(t, err)
		progress, err := markers.ReadProgress(ctx, s, claim)
		tt.Check(t, err)
		_, err = markers.Fold(ctx, s, claim, &progress, last+10, func(m markers.Marker) bool { return m.Number == 60 })
		tt.Check(t, err)
		kept := f.DB.Strings(t, "SELECT chunk FROM stageload_chunks WHERE chunk < ? ORDER BY chunk", last)
		if want := []string{"1", "20", "25", "31", "40", "49", "50", "51", "60"}; !slices.Equal(kept, want) {
			t.Errorf("the markers %v are left, want %v", kept, want)
		}

		isSame := func(a, b markers.Marker) bool {
			digests := a.Notes().Digest == b.Notes().Digest
			a.NotesText, b.NotesText = "", ""
			return a == b && digests
		}
		for i, want := range before {
			if got, found, err := markers.Find(ctx, s, claim, want.Number, st, 0); !found || !isSame(got, want) {
				t.Fatalf("found %+v, %v; want %+v", got, err, want)
			}
			if got, err := markers.Read(ctx, s, claim, want.Number, st, 0); !slices.EqualFunc(got, before[i:], isSame) {
				t.Fatalf("from chunk %d on, read %d markers, %v", want.Number, len(got), err)
			}
		}
		if err := slow.Load(ctx, sum.Spec); err != nil || slow.Result().Rows != 0 {
			t.Errorf("a loader that began before the fold loaded %d rows, %v", slow.Result().Rows, err)
		}

		// A hole, as --keep-going leaves one, is no fold.
		f.DB.Exec(t, "DELETE FROM stageload_chunks WHERE chunk > 60 AND chunk < ?", last)
		f.DB.Exec(t, "UPDATE stageload_chunks SET turn = 61, unbroken_chunks = 60 WHERE chunk = ?", last)
		for _, chunk := range []int64{61, last - 1, last + 1} {
			if _, found, err := markers.Find(ctx, s, claim, chunk, st, 0); found || err != nil {
				t.Errorf("chunk %d is not loaded, and Find gave %v, %v", chunk, found, err)
			}
		}
	})
}
