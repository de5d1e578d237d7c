package upkeep

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// A Salvage finds out what the inputs can still give of a part's lost chunks.
type Salvage func(context.Context, Inspection) (Salvaged, error)

// Salvaged is what a Salvage has found.
type Salvaged struct {
	// Intact are the numbers of the inputs that are as they were staged.
	Intact []int
	// Remnants go by the files of their chunks. The caller must close them, or give them to the stage.
	Remnants map[string]*stage.Remnant
}

// Salvager takes the frames of those inputs of a part that are intact, and makes a [stage.Remnant] of each
// chunk whose rows are lost. The rows come in their old order, so it need only know where each chunk ends.
type Salvager struct {
	found   Inspection
	tmpDir  string
	hasher  *chunk.RowHasher // nil unless the rows have ids, for frames then bring no row hashes
	periods chunk.PeriodCounter
	// unseen counts the rows that each intact input has yet to give.
	unseen map[int]int64
	// all has the chunks whose ends can be found, and ahead those of each shard that have not reached theirs.
	all   []*salvagedChunk
	ahead [][]*salvagedChunk
}

type salvagedChunk struct {
	stage.TableChunk
	isLost bool
	// want is the sum of the rows that it is to get, if isCounted. Its checksum counts if isSummed.
	want                chunk.Sum
	isCounted, isSummed bool

	got       chunk.Sum
	subtotals chunk.Subtotaler
	waiting   chunk.Frame  // the rows that are not spooled yet
	rows      *chunk.Spool // nil unless it is lost, and has got some

	firstRow, lastRow []byte // of those that it has got
}

// NewSalvager starts on a part's losses, given the numbers of its intact inputs. The caller must Close it.
func NewSalvager(ctx context.Context, st *stage.Stage, found Inspection, intact []int, tmpDir string) (*Salvager, error) {
	layout := found.Part.Batch.Spec.Layout
	s := &Salvager{
		found: found, tmpDir: tmpDir, periods: chunk.NewPeriodCounter(layout),
		unseen: map[int]int64{}, ahead: make([][]*salvagedChunk, layout.Routing.Shards),
	}
	if layout.HasID() {
		s.hasher = specs.NewRowHasher(found.Part.Batch.Spec)
	}
	for _, file := range intact {
		s.unseen[file] = found.Manifest.Input(file).Rows
	}
	lost := map[string]stage.TableChunk{}
	for _, l := range found.Losses {
		if l.OfRows {
			lost[l.File] = l.TableChunk
		}
	}
	for shard := range s.ahead {
		chunks := found.Manifest.ShardChunks(shard)
		for i, staged := range chunks {
			c := &salvagedChunk{}
			c.TableChunk, c.isLost = lost[staged.File]
			if !c.isLost {
				c.TableChunk = found.tableChunk(staged)
			}
			if err := s.count(ctx, st, c); err != nil {
				return nil, err
			}
			if !c.isCounted && !layout.InInputOrder() && i < len(chunks)-1 {
				break // Nothing tells where it ends, or where the next begins.
			}
			s.all, s.ahead[shard] = append(s.all, c), append(s.ahead[shard], c)
		}
	}
	return s, nil
}

func (found Inspection) tableChunk(c chunk.Chunk) stage.TableChunk {
	return stage.TableChunk{Chunk: c, Position: stage.Position{PartID: found.Manifest.PartID}, Manifest: found.Manifest}
}

// KeptInputs returns those of the part's inputs that may have rows that are not removed.
func (found Inspection) KeptInputs() []ledger.Outcome {
	named := map[int]bool{}
	for _, c := range found.Manifest.Chunks {
		for _, rows := range found.tableChunk(c).Breakdown(found.Removals).Kept {
			named[rows.File] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(found.Manifest.Inputs), func(o ledger.Outcome) bool {
		return o.Rows == 0 || found.Removals.HasFile(o.File) || !named[o.File] && !named[chunk.AnyFile]
	})
}

func (s *Salvager) isIntact(file int) bool {
	_, isIntact := s.unseen[file]
	return isIntact
}

// unread returns the inputs that a chunk may have rows of and that are not intact: the withdrawn ones, and the others.
func (s *Salvager) unread(c stage.TableChunk) (withdrawn, gone []int) {
	first, _ := shards.SplitID(c.FirstID)
	last, _ := shards.SplitID(c.LastID)
	for _, o := range c.Manifest.Inputs {
		switch {
		case o.File < first || o.File > last || o.Rows == 0 || s.isIntact(o.File):
		case s.found.Removals.HasFile(o.File):
			withdrawn = append(withdrawn, o.File)
		default:
			gone = append(gone, o.File)
		}
	}
	return withdrawn, gone
}

// count adds up the rows that a chunk is to get, if its manifest or its row hashes tell them from the others.
func (s *Salvager) count(ctx context.Context, st *stage.Stage, c *salvagedChunk) error {
	left := c.Breakdown(s.found.Removals)
	withdrawn, gone := s.unread(c.TableChunk)
	c.isCounted = true
	for _, rows := range left.Kept {
		if s.isIntact(rows.File) || rows.File == chunk.AnyFile && len(withdrawn)+len(gone) == 0 {
			c.want = c.want.Plus(rows.Sum)
		} else if rows.File == chunk.AnyFile {
			c.isCounted = false
		}
	}
	c.isSummed = c.isCounted && (c.HasPeriodChecksums() || left.Expired == 0)
	if c.isCounted || left.Expired > 0 { // A row hash has no period.
		return nil
	}
	for h, err := range st.RowHashes(ctx, c.TableChunk) {
		if errors.Is(err, stage.ErrDamaged) {
			return nil
		} else if err != nil {
			return err
		}
		if file, _ := shards.SplitID(h.ID); s.isIntact(file) {
			c.want = c.want.Plus(h.Sum())
		}
	}
	c.isCounted, c.isSummed = true, true
	return nil
}

// Add takes a shard's next rows.
func (s *Salvager) Add(frame *chunk.Frame) (err error) {
	if frame.Shard == chunk.RejectShard {
		return nil
	}
	hashes, chunks := frame.RowHashes, s.ahead[frame.Shard]
	if s.hasher != nil {
		if hashes, err = s.hasher.AppendAll(nil, frame.Text); err != nil {
			return err
		}
	}
	for row := range bytes.Lines(frame.Text) {
		hash := hashes[:chunk.RowHashSize]
		hashes = hashes[chunk.RowHashSize:]
		h := chunk.ParseRowHash(hash)
		one := chunk.SubtotalOf(h, s.periods.Period(row))
		s.unseen[one.File]--
		if s.found.Removals.IsExpired(one.Period) {
			continue
		}
		if c := s.chunkFor(frame.Shard, h.ID); c != nil {
			c.take(row, hash, one)
		}
	}
	for _, c := range chunks[:min(len(chunks), len(chunks)-len(s.ahead[frame.Shard])+1)] {
		if err := c.spool(s.tmpDir); err != nil {
			return err
		}
	}
	return nil
}

// chunkFor returns the chunk of a shard's next kept row, or nil if that cannot be told.
func (s *Salvager) chunkFor(shard int, id uint64) *salvagedChunk {
	for ; len(s.ahead[shard]) > 0; s.ahead[shard] = s.ahead[shard][1:] {
		if c := s.ahead[shard][0]; id <= c.LastID && (!c.isCounted || c.got.Rows < c.want.Rows) {
			return c
		}
	}
	return nil
}

func (c *salvagedChunk) take(row, hash []byte, one chunk.Subtotal) {
	c.got = c.got.Plus(one.Sum)
	if c.isLost {
		c.subtotals.Add(one)
		if c.firstRow == nil {
			c.firstRow = slices.Clone(row)
		}
		c.lastRow = append(c.lastRow[:0], row...)
		w := &c.waiting
		w.Text, w.RowHashes = append(w.Text, row...), append(w.RowHashes, hash...)
		w.Rows++
		w.Checksum += one.Checksum
	}
}

func (c *salvagedChunk) spool(tmpDir string) (err error) {
	frame := c.waiting
	if frame.Rows == 0 {
		return nil
	}
	frame.Packed, c.waiting = frame.Text, chunk.Frame{}
	if c.rows == nil {
		if c.rows, err = chunk.NewSpool(tmpDir, &frame); err != nil {
			return err
		}
	}
	return c.rows.Add(&frame)
}

// Finish hands over the remnants that agree with the manifest, by the files of their chunks. It returns none
// unless each intact input has given as many rows as before.
func (s *Salvager) Finish() map[string]*stage.Remnant {
	remnants := map[string]*stage.Remnant{}
	for _, rows := range s.unseen {
		if rows != 0 {
			return remnants
		}
	}
	for _, c := range s.all {
		if !c.isLost || c.isCounted && c.got.Rows != c.want.Rows || c.isSummed && !c.got.SameRows(c.want) {
			continue
		}
		if r := stage.NewRemnant(c.TableChunk, c.rows, c.subtotals.Drain(nil)); s.account(r, c.TableChunk) {
			if layout := s.found.Part.Batch.Spec.Layout; c.firstRow != nil {
				r.Kept.FirstKey, r.Kept.LastKey = chunk.KeyOf(layout, c.firstRow), chunk.KeyOf(layout, c.lastRow)
			}
			remnants[c.File], c.rows = r, nil
		}
	}
	return remnants
}

// account sets what a remnant lacks of its chunk, and reports whether that adds up.
func (s *Salvager) account(r *stage.Remnant, c stage.TableChunk) bool {
	left := c.Breakdown(s.found.Removals)
	withdrawn, gone := s.unread(c)
	r.Absent = stage.Breakdown{Withdrawn: left.Withdrawn, Expired: left.Expired}
	byPeriod := map[shards.Day]chunk.Sum{}
	for _, rows := range r.Kept.Subtotals {
		byPeriod[rows.Period] = byPeriod[rows.Period].Plus(rows.Sum)
	}
	for _, rows := range left.Kept {
		rest := rows.Minus(byPeriod[rows.Period])
		switch {
		case s.isIntact(rows.File) || rows.File == chunk.AnyFile && rest.Rows == 0:
		case rows.File != chunk.AnyFile:
			r.GivenUp, r.Gone = r.GivenUp+rows.Rows, append(r.Gone, rows.File)
		case rest.Rows < 0 || len(withdrawn)+len(gone) == 0:
			return false
		case len(gone) > 0:
			r.GivenUp, r.Gone = r.GivenUp+rest.Rows, append(r.Gone, gone...)
		default: // Where the manifest does not tell the withdrawn inputs apart, only their total counts.
			r.Absent.Withdrawn = append(r.Absent.Withdrawn, chunk.Subtotal{File: withdrawn[0], Period: rows.Period, Sum: rest})
		}
	}
	if left.IsMixed { // Each must be on record as left out.
		for _, file := range withdrawn {
			r.Absent.Withdrawn = append(r.Absent.Withdrawn, chunk.Subtotal{File: file})
		}
	}
	r.Gone = slices.Compact(slices.Sorted(slices.Values(r.Gone)))
	return true
}

// Close abandons the remnants that were not handed over.
func (s *Salvager) Close() {
	for _, c := range s.all {
		if c.rows != nil {
			c.rows.Close()
		}
	}
}
