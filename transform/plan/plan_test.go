package plan

import (
	"errors"
	"fmt"
	"testing"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
)

func smallFiles(n int) Findings {
	probes := make([]Probe, n)
	for i := range probes {
		probes[i].URL, probes[i].Size = fmt.Sprint("s3://logs/", i), 1000
	}
	return Findings{Probes: probes}
}

func TestSmallFilesShareParts(t *testing.T) {
	todo, err := Make(NewHistory(new(stage.Summary), false, specs.PathFields{}), smallFiles(20_000), 256<<20)
	if err != nil || len(todo.Parts) != 4 || todo.Parts[3][4999].File != 20_000 {
		t.Errorf("got %d parts, %v", len(todo.Parts), err)
	}
}

func TestFileNumbersDoNotOverflow(t *testing.T) {
	full := NewHistory(&stage.Summary{LastFile: shards.MaxFile - 1}, false, specs.PathFields{})
	if _, err := Make(full, smallFiles(2), 1); !errors.Is(err, stage.ErrRefused) {
		t.Errorf("got %v", err)
	}
}
