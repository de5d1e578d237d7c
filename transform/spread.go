package transform

import (
	"stageload/shards"
	"stageload/stage/ledger"
)

// Spread is how many rows a run has staged for each shard.
type Spread struct {
	Layout shards.Layout
	Rows   []int64
}

func (s *Spread) add(layout shards.Layout, m *ledger.Manifest) {
	s.Layout = layout
	if len(s.Rows) != layout.Routing.Shards {
		s.Rows = make([]int64, layout.Routing.Shards)
	}
	for _, chunk := range m.Chunks {
		s.Rows[chunk.Shard] += chunk.Rows
	}
}
