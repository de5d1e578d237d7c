package upkeep

import (
	"bytes"
	"slices"

	"stageload/stage"
	"stageload/stage/chunk"
)

// Salvager takes the frames of a part's inputs that still have kept rows, and gives the stage a
// [stage.Remnant] for each chunk that a [Restorer] could not make. The rows must have ids.
type Salvager struct {
	// Remaining are the losses that have no remnant yet.
	Remaining []Loss

	stage   *stage.Stage
	found   Inspection
	tmpDir  string
	hasher  *chunk.RowHasher
	periods chunk.PeriodCounter
	// ahead has each shard's chunks that have yet to get all their kept rows.
	ahead [][]*salvagedChunk
}

type salvagedChunk struct {
	file    string
	lacking int64        // kept rows
	rows    *chunk.Spool // nil unless the chunk is lost, and has got some
}

// NewSalvager starts on some of a part's losses. The caller must Close it.
func NewSalvager(st *stage.Stage, found Inspection, losses []Loss, tmpDir string) *Salvager {
	spec := found.Part.Batch.Spec
	s := &Salvager{
		Remaining: slices.Clone(losses), stage: st, found: found, tmpDir: tmpDir,
		hasher: stage.NewRowHasher(spec), periods: chunk.NewPeriodCounter(spec.Layout),
		ahead: make([][]*salvagedChunk, spec.Layout.Routing.Shards),
	}
	for _, c := range found.Manifest.Chunks {
		if kept := found.remains(c).KeptSum().Rows; kept > 0 {
			s.ahead[c.Shard] = append(s.ahead[c.Shard], &salvagedChunk{file: c.File, lacking: kept})
		}
	}
	return s
}

func (found Inspection) remains(c chunk.Chunk) stage.Remains {
	return found.Removals.Remains(stage.TableChunk{Chunk: c, Manifest: found.Manifest})
}

// MayKeep reports whether one of the part's inputs may have rows that are not removed.
func (found Inspection) MayKeep(input stage.Outcome) bool {
	isOfInput := func(rows chunk.Subtotal) bool { return rows.File == input.File || rows.File == chunk.AnyFile }
	return !found.Removals.HasFile(input.File) && slices.ContainsFunc(found.Manifest.Chunks, func(c chunk.Chunk) bool {
		return slices.ContainsFunc(found.remains(c).Kept, isOfInput)
	})
}

// Add takes a shard's next rows. The kept ones come in their old order, so counting them finds their chunks.
func (s *Salvager) Add(frame *chunk.Frame) error {
	if frame.Shard == chunk.RejectShard {
		return nil
	}
	var kept chunk.Frame
	for row := range bytes.Lines(frame.Text) {
		if len(s.ahead[frame.Shard]) == 0 || s.found.Removals.IsExpired(s.periods.Period(row)) {
			continue
		}
		kept.Text, kept.Rows = append(kept.Text, row...), kept.Rows+1
		if c := s.ahead[frame.Shard][0]; kept.Rows == c.lacking {
			if err := s.gather(c, &kept); err != nil {
				return err
			}
			s.ahead[frame.Shard], kept = s.ahead[frame.Shard][1:], chunk.Frame{}
		}
	}
	if kept.Rows == 0 {
		return nil
	}
	return s.gather(s.ahead[frame.Shard][0], &kept)
}

// gather adds rows to a chunk, and offers the stage a lost one that has all.
func (s *Salvager) gather(c *salvagedChunk, kept *chunk.Frame) error {
	c.lacking -= kept.Rows
	at := slices.IndexFunc(s.Remaining, func(l Loss) bool { return l.File == c.file && l.OfRows })
	if at < 0 {
		return nil
	}
	hashes, err := s.hasher.AppendAll(nil, kept.Text)
	if err == nil && c.rows == nil {
		c.rows, err = chunk.NewSpool(s.tmpDir, kept)
	}
	if err != nil {
		return err
	}
	kept.Packed, kept.Checksum = kept.Text, chunk.SumRowHashes(hashes)
	if err := c.rows.Add(kept); err != nil || c.lacking > 0 {
		return err
	}
	if s.stage.AddRemnant(s.Remaining[at].TableChunk, s.found.Removals, c.rows) {
		s.Remaining = slices.Delete(s.Remaining, at, at+1)
	} else {
		c.rows.Close()
	}
	return nil
}

// Close abandons the remnants that are not whole.
func (s *Salvager) Close() {
	for _, chunks := range s.ahead {
		if len(chunks) > 0 && chunks[0].rows != nil {
			chunks[0].rows.Close()
		}
	}
}
