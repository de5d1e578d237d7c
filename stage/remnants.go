package stage

import (
	"io"
	"sync"

	"stageload/stage/chunk"
)

// A Remnant stands in for a chunk that cannot be made again, because an input is gone whose rows have all been
// removed. It has the other rows, and lasts only as long as the process that has made it.
type Remnant struct {
	// Kept describes those rows as a chunk, which the stage opens like any other.
	Kept TableChunk
	// Absent has the rows that it lacks.
	Absent Remains
	spool  *chunk.Spool
}

// remnants are those that wait to be loaded, by the path of their files.
type remnants struct {
	mu     sync.Mutex
	byPath map[string]*Remnant
}

// remnantFile has no suffix of a compressor.
func remnantFile(c TableChunk) string { return c.File + ".remnant" }

func remnantPath(id PartID, file string) string { return id.FolderPath() + "/" + file }

// AddRemnant takes over a spool of uncompressed rows if they are exactly those that the removals leave of a chunk.
func (s *Stage) AddRemnant(c TableChunk, removals Removals, rows *chunk.Spool) (isProven bool) {
	left := removals.Remains(c)
	if left.IsMixed || !left.KeptSum().SameRows(chunk.Sum{Rows: rows.Rows, Checksum: rows.Checksum}) {
		return false
	}
	r := &Remnant{Kept: c, Absent: Remains{Withdrawn: left.Withdrawn, Expired: left.Expired}, spool: rows}
	r.Kept.Chunk = chunk.Chunk{
		Shard: c.Shard, File: remnantFile(c), Rows: rows.Rows, Bytes: rows.Bytes, Hash: rows.Sum(), Checksum: rows.Checksum,
		FirstID: c.FirstID, LastID: c.LastID, Subtotals: left.Kept,
	}
	s.remnants.mu.Lock()
	defer s.remnants.mu.Unlock()
	if s.remnants.byPath == nil {
		s.remnants.byPath = map[string]*Remnant{}
	}
	s.remnants.byPath[remnantPath(c.PartID, r.Kept.File)] = r
	return true
}

// Remnant returns that of a chunk, or nil.
func (s *Stage) Remnant(c TableChunk) *Remnant { return s.remnants.find(c.PartID, remnantFile(c)) }

func (all *remnants) find(id PartID, file string) *Remnant {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byPath[remnantPath(id, file)]
}

func (all *remnants) open(id PartID, file string) *io.SectionReader {
	if r := all.find(id, file); r != nil {
		return r.spool.Body()
	}
	return nil
}
