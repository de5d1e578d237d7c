package stage_test

import (
	"errors"
	"slices"
	"testing"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/stagetest"
)

func TestChunksResumeAtAnyPosition(t *testing.T) {
	f := stagetest.New(t)
	f.Add("a", "b", "c")
	f.Add("!only a reject")
	f.Add("d", "e", "f")
	f.WantTexts(0, "a", "c", "d", "f")
	f.WantTexts(1, "b", "e")
	var all []stage.Position
	for i, c := range f.Chunks(0) {
		if c.Number != int64(i+1) {
			t.Errorf("chunk %d has the number %d", i+1, c.Number)
		}
		all = append(all, c.Position)
	}
	for i, from := range all {
		var got []stage.Position
		for c, err := range f.Stage.Chunks(t.Context(), 0, from) {
			stagetest.Check(t, err)
			got = append(got, c.Position)
		}
		if !slices.Equal(got, all[i:]) {
			t.Errorf("from %+v: got %+v", from, got)
		}
	}
}

func TestChunksStopAtAnUnfinishedPart(t *testing.T) {
	f := stagetest.New(t)
	f.Add("a")
	slow := f.Plan()
	f.Add("c")
	if got, err := f.Texts(0); !errors.Is(err, ledger.ErrUnfinished) || !slices.Equal(got, []string{"a"}) {
		t.Errorf("got %q, %v", got, err)
	}
	f.Finish(slow, "b")
	f.WantTexts(0, "a", "b", "c")
}

func TestDigestThroughAChunkSumsThoseUpToIt(t *testing.T) {
	f := stagetest.New(t)
	f.Add("a", "b", "c")
	f.Add("d", "e", "f")
	var want stage.Digest
	for _, c := range f.Chunks(0) {
		want += c.Digest()
		if got, err := f.Stage.DigestThrough(t.Context(), f.Summary(), 0, c.Position); got != want || err != nil {
			t.Errorf("through chunk %d: got %d, %v; want %d", c.Number, got, err, want)
		}
	}
}
