package transform

import (
	"testing"

	"stageload/shards"
	"stageload/stage/ledger"
	"stageload/stage/store"
)

func sized(url string, size int64) ledger.Input {
	return ledger.Input{URL: url, Version: store.Version{Size: size}}
}

func TestChunkSizeFollowsTheNewText(t *testing.T) {
	grown := sized("a.log", 100<<30)
	grown.From.Bytes = grown.Size - 480<<20
	for name, c := range map[string]struct {
		parts       [][]ledger.Input
		shards      int
		asked, want int64
	}{
		"a line":          {parts: [][]ledger.Input{{sized("a.log", 200)}}, want: 3 << 20},
		"100 MB":          {parts: [][]ledger.Input{{sized("a.log", 100e6)}}, want: 3 << 20},
		"two parts":       {parts: [][]ledger.Input{{sized("a.log", 480<<20)}, {sized("b.log", 480<<20)}}, want: 21 << 20},
		"a terabyte":      {parts: [][]ledger.Input{{sized("a.log", 1e12)}}, shards: 100, want: 64 << 20},
		"many shards":     {parts: [][]ledger.Input{{sized("a.log", 1e12)}}, shards: 1024, want: 8 << 20},
		"a log has grown": {parts: [][]ledger.Input{{grown}}, want: 11 << 20},
		"compressed":      {parts: [][]ledger.Input{{sized("a.log.gz", 60<<20)}}, want: 11 << 20},
		"standard input":  {parts: [][]ledger.Input{{sized("-", 0)}}, want: 8 << 20},
		"asked for":       {parts: [][]ledger.Input{{sized("a.log", 200)}}, asked: 100 << 20, want: 100 << 20},
	} {
		layout := shards.Layout{Routing: shards.Routing{Shards: max(c.shards, 1)}}
		if got := (&Job{ChunkSize: c.asked}).chunkSize(layout, c.parts); got != c.want {
			t.Errorf("%s: got chunks of %d bytes, want %d", name, got, c.want)
		}
	}
}
