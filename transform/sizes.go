package transform

import (
	"slices"

	"stageload/shards"
	"stageload/stage/ledger"
	"stageload/transform/filename"
	"stageload/transform/plan"
)

const (
	// DefaultChunkSize is the largest chunk that a batch gets unasked. It keeps a transaction well
	// below Group Replication's 150 MB.
	DefaultChunkSize = 64 << 20
	// leastChunkSize keeps a chunk's commit cheap beside its rows.
	leastChunkSize = 3 << 20
	// chunksPerBatch gives three chunks to each of the 16 writers that a table may have.
	chunksPerBatch = 48
	// stdinText stands in for the size of standard input, and gives chunks of 8 MiB.
	stdinText = chunksPerBatch * 7 << 20
	// maxOpenChunks is the most bytes, before compression, that a part's open chunks spool.
	maxOpenChunks = 8 << 30
)

// How many bytes of text a byte of a compressed log holds.
const (
	usualRatio = 8
	highRatio  = 20
)

// newText estimates the text that an input adds, given the ratio of a compressed one.
func newText(in ledger.Input, ratio int64) int64 {
	switch {
	case in.Piece.Bytes > 0:
		return in.Piece.Bytes
	case filename.IsCompressed(in.URL) || filename.IsParquet(in.URL):
		return max(in.Size*ratio-in.From.Bytes, in.Size)
	default:
		return max(in.Size-in.From.Bytes, 0)
	}
}

// chunkSize returns the size of the chunks of a batch with some parts.
func (j *Job) chunkSize(layout shards.Layout, parts [][]ledger.Input) int64 {
	size := j.ChunkSize
	if size == 0 {
		size = fittingChunkSize(slices.Concat(parts...))
	}
	return min(size, maxOpenChunks/int64(layout.Routing.Shards))
}

// fittingChunkSize cuts the new text of all shards together into about chunksPerBatch chunks, of whole MiB.
// A chunk ends before the block that would overfill it, so it gets one MiB more.
func fittingChunkSize(inputs []ledger.Input) int64 {
	var text int64
	for _, in := range inputs {
		if in.URL == filename.Stdin {
			text += stdinText
		} else {
			text += newText(in, usualRatio)
		}
	}
	mebibytes := (text/chunksPerBatch+1<<20-1)>>20 + 1
	return min(max(mebibytes<<20, leastChunkSize), DefaultChunkSize)
}

// defaultPartSize grows with the shards, so that their chunks do not get small. It is larger
// where rows are sorted, for they are in order only within a part. Elsewhere it is meant as text, so
// that compressed files make as many parts as plain ones: parts are staged side by side, and a load
// starts with the first.
func defaultPartSize(layout shards.Layout, files []plan.Probe) int64 {
	forShards := int64(layout.Routing.Shards) * 8 << 20
	if !layout.InInputOrder() {
		return max(4<<30, forShards)
	}
	size, text := 1.0, 1.0
	for _, file := range files {
		size += float64(file.Size)
		text += float64(newText(ledger.Input{URL: file.URL, Version: file.Version}, usualRatio))
	}
	return int64(float64(max(256<<20, forShards)) * (size / text))
}
