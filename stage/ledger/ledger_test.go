package ledger_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stageload/stage"
	"stageload/stage/stagetest"
)

func TestOnlyOneRunGetsABatchNumber(t *testing.T) {
	f := stagetest.New(t)
	rival := f.NextBatch()
	rival.Parts[0][0].URL = "/logs/rival.log"
	f.Plan()
	if won, err := f.Reopen().Stage.Ledger.Append(t.Context(), rival); won || err != nil {
		t.Errorf("the second append gave %v, %v", won, err)
	}
	if pending := f.Reopen().Summary().Pending; len(pending) != 1 || pending[0].Inputs[0].URL != "/logs/1.log" {
		t.Errorf("pending: %+v", pending)
	}
}

func TestLostEntryIsNotTakenForTheLedgersEnd(t *testing.T) {
	for _, name := range []string{"00000001.json", "00000002.json", "00000003.json"} {
		f := stagetest.New(t)
		for range 3 {
			f.Add("a")
		}
		stagetest.Check(t, os.Remove(filepath.Join(f.Stage.URL, "ledger", name)))
		if _, err := f.Reopen().Stage.Read(t.Context()); !errors.Is(err, stage.ErrDamaged) || !strings.Contains(err.Error(), name) {
			t.Errorf("without %s: got %v", name, err)
		}
	}
}

func TestChangedDocumentIsNotRead(t *testing.T) {
	const entry, manifest = "ledger/00000001.json", "manifests/00000001/00001.json"
	for _, test := range []struct {
		file, old, new string
		kind           error
		text           string
	}{
		{entry, `"version": 2`, `"version": 3`, stage.ErrRefused, "upgrade it"},
		{entry, `"version": 2,`, ``, stage.ErrDamaged, "no format version"},
		{entry, `"number": 1`, `"number": 7`, stage.ErrDamaged, "it holds batch 7"},
		{manifest, `{`, `[`, stage.ErrDamaged, manifest},
		{manifest, `1.log`, `2.log`, stage.ErrDamaged, "not those in the ledger"},
		{manifest, `"shard": 0`, `"shard": 2`, stage.ErrDamaged, "names shard 2"},
		{manifest, `"rows": 1`, `"rows": 2`, stage.ErrDamaged, "do not add up"},
	} {
		f := stagetest.New(t)
		f.Add("a")
		path := filepath.Join(f.Stage.URL, test.file)
		data, err := os.ReadFile(path)
		stagetest.Check(t, err)
		stagetest.Check(t, os.WriteFile(path, []byte(strings.Replace(string(data), test.old, test.new, 1)), 0o600))
		if _, err := f.Reopen().Stage.Read(t.Context()); !errors.Is(err, test.kind) || !strings.Contains(err.Error(), test.text) {
			t.Errorf("with %s for %s: got %v, want %q", test.new, test.old, err, test.text)
		}
	}
}

func TestFirstSince(t *testing.T) {
	f := stagetest.New(t)
	f.Add("a")
	f.Add("b")
	for offset, want := range map[time.Duration]int{-time.Hour: 1, time.Hour: 3} {
		if got, err := f.Stage.FirstSince(t.Context(), f.Summary(), time.Now().Add(offset)); got != want || err != nil {
			t.Errorf("since %v from now: got %d, %v; want %d", offset, got, err, want)
		}
	}
}
