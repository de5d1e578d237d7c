package stage

import (
	"io"
	"sync"

	"stageload/stage/chunk"
	"stageload/stage/ledger"
)

// A Remnant stands in for a chunk that cannot be made again, because some of its inputs are gone. It has
// the kept rows of the others, and lasts only as long as the process that has made it.
type Remnant struct {
	// Kept describes those rows as a chunk, which the stage opens like any other. It may have none.
	Kept TableChunk
	// Absent has the removed rows that it lacks, and GivenUp counts the others.
	Absent  Breakdown
	GivenUp int64
	// Gone are the numbers of the inputs that those others are of.
	Gone  []int
	spool *chunk.Spool // nil if it has no rows
}

// NewRemnant takes over a spool of uncompressed rows, which may be nil, and their subtotals.
func NewRemnant(c TableChunk, rows *chunk.Spool, subtotals []chunk.Subtotal) *Remnant {
	r := &Remnant{Kept: c, spool: rows}
	r.Kept.Chunk = chunk.Chunk{Shard: c.Shard, File: remnantFile(c), FirstID: c.FirstID, LastID: c.LastID, Subtotals: subtotals}
	if rows != nil {
		r.Kept.Rows, r.Kept.Bytes, r.Kept.Hash, r.Kept.Checksum = rows.Rows, rows.Bytes, rows.Sum(), rows.Checksum
	}
	return r
}

// Close discards the rows of a remnant that the stage has not taken over.
func (r *Remnant) Close() {
	if r.spool != nil {
		r.spool.Close()
	}
}

// remnants are those that wait to be loaded, by the paths of their rows and of their row hashes.
type remnants struct {
	mu     sync.Mutex
	byPath map[string]*Remnant
}

// remnantFile has no suffix of a compressor.
func remnantFile(c TableChunk) string { return c.File + ".remnant" }

func remnantPath(id ledger.PartID, file string) string { return id.FolderPath() + "/" + file }

// AddRemnant takes over a remnant.
func (s *Stage) AddRemnant(r *Remnant) {
	s.remnants.mu.Lock()
	defer s.remnants.mu.Unlock()
	if s.remnants.byPath == nil {
		s.remnants.byPath = map[string]*Remnant{}
	}
	s.remnants.byPath[remnantPath(r.Kept.PartID, r.Kept.File)] = r
	s.remnants.byPath[remnantPath(r.Kept.PartID, r.Kept.RowHashesFile())] = r
}

// Remnant returns that of a chunk, or nil.
func (s *Stage) Remnant(c TableChunk) *Remnant { return s.remnants.find(c.PartID, remnantFile(c)) }

// OrRemnant returns the rows that a load would send for a chunk: those of its remnant, if it has one.
func (s *Stage) OrRemnant(c TableChunk) TableChunk {
	if r := s.Remnant(c); r != nil {
		return r.Kept
	}
	return c
}

func (all *remnants) find(id ledger.PartID, file string) *Remnant {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byPath[remnantPath(id, file)]
}

func (all *remnants) open(id ledger.PartID, file string) *io.SectionReader {
	switch r := all.find(id, file); {
	case r == nil || r.spool == nil:
		return nil
	case file == r.Kept.File:
		return r.spool.Body()
	default:
		return r.spool.RowHashesBody()
	}
}
