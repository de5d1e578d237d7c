package encode

import (
	"bytes"
	"testing"

	"stageload/scripts/loggen"
	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/logformat/registry"
)

// testBlock returns an encoder, and a function that fills a block with generated lines.
func testBlock(tb testing.TB, shape loggen.Shape, shardCount int) (*encoder, func() *block) {
	tb.Helper()
	format, err := registry.New(specs.InputFormat{Format: "combined"})
	if err != nil {
		tb.Fatal(err)
	}
	spec := specs.Spec{InputFormat: specs.InputFormat{Format: "combined"}, Sources: []specs.Source{{}}}
	spec.Layout = shards.Layout{
		Columns: append([]shards.Column{shards.IDColumn}, format.Columns...), PrimaryKey: []string{shards.IDColumn.Name},
		Routing: shards.Routing{Shards: shardCount, By: "client"}.Over(shards.Routing{}),
	}
	for _, c := range format.Columns {
		spec.Sources = append(spec.Sources, specs.Source{Field: c.Name})
	}
	batch := &ledger.Batch{Spec: spec, ChunkSize: 64 << 20, Compression: chunk.ZstdFast, Parts: [][]ledger.Input{{{File: 1}}}}
	e, err := newEncoder(batch.Part(1), nil)
	if err != nil {
		tb.Fatal(err)
	}
	var text []byte
	for log, n := loggen.New(shape, 1), 0; len(text) < testBlockSize-2*shape.LineBytes; n++ {
		text = log.AppendLine(text)
		if n%100 == 0 {
			text = append(text, `v 192.0.2.1, ::1 - a b [05/Mar/2024:10:00:00 +0000] "GET /\xE9\t" 200 007 "-" "\"" x`+"\r\n\n"...)
		}
	}
	text = bytes.ReplaceAll(text, []byte(" +0000]"), []byte(" +0530]")) // a zone that package time has to make
	b := new(block)
	return e, func() *block {
		b.data, b.packed, b.frames = append(b.data[:0], text...), b.packed[:0], b.frames[:0]
		b.segments = append(b.segments[:0], segment{firstLine: 1, end: len(text)})
		return b
	}
}

// measureEncoding returns what a block held, and how often encoding it allocates.
func measureEncoding(e *encoder, fill func() *block) (ledger.Counts, float64) {
	var b *block
	allocations := testing.AllocsPerRun(2, func() {
		b = fill()
		e.encode(b)
	})
	return b.segments[0].Counts, allocations
}

func TestEncodingAllocatesNothing(t *testing.T) {
	e, fill := testBlock(t, loggen.Narrow, 100)
	if counts, allocations := measureEncoding(e, fill); allocations > 0 || counts.Rows < 4000 || counts.Rejects > 0 {
		t.Errorf("%v allocations for %+v", allocations, counts)
	}
}

func TestLeavingOutExpiredLinesAllocatesNothing(t *testing.T) {
	e, fill := testBlock(t, loggen.Narrow, 100)
	layout := e.part.Batch.Spec.Layout
	layout.PartitionBy = shards.Daily
	e.periods, e.horizon = chunk.NewPeriodCounter(layout), 3000_01_01
	if counts, allocations := measureEncoding(e, fill); allocations > 0 || counts.Expired < 4000 || len(e.rows) > 0 {
		t.Errorf("%v allocations and %d rows for %+v", allocations, len(e.rows), counts)
	}
}

func BenchmarkBlock(b *testing.B) {
	for _, shape := range []loggen.Shape{loggen.Wide, loggen.Narrow} {
		for _, step := range []string{"encode", "encode+pack"} {
			b.Run(shape.Name+"/"+step, func(b *testing.B) {
				e, fill := testBlock(b, shape, 4)
				b.SetBytes(testBlockSize)
				for b.Loop() {
					block := fill()
					e.encode(block)
					if step != "encode" {
						e.pack(block)
					}
				}
			})
		}
	}
}
