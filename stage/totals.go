package stage

import "stageload/stage/chunk"

// Totals counts chunks and what they hold.
type Totals struct {
	Chunks int64 `json:"chunks"`
	Rows   int64 `json:"rows"`
	Bytes  int64 `json:"bytes"`
}

// Add adds other to t.
func (t *Totals) Add(other Totals) {
	t.Chunks += other.Chunks
	t.Rows += other.Rows
	t.Bytes += other.Bytes
}

// Minus returns what t counts beyond other.
func (t Totals) Minus(other Totals) Totals {
	return Totals{Chunks: t.Chunks - other.Chunks, Rows: t.Rows - other.Rows, Bytes: t.Bytes - other.Bytes}
}

// Totals counts the chunk alone.
func (c TableChunk) Totals() Totals { return totalsOf(c.Chunk) }

func totalsOf(c chunk.Chunk) Totals { return Totals{Chunks: 1, Rows: c.Rows, Bytes: c.Bytes} }

func sumOf(tables []Totals) (all Totals) {
	for _, table := range tables {
		all.Add(table)
	}
	return all
}
