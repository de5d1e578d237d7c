package markers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/stage"
)

// To fold a marker is to delete one that says nothing which the stage and its neighbours do not. The
// next marker counts it among its unbroken chunks, which tells the gap from a chunk that is not
// loaded. Read and Find make such markers again.

const (
	// keepEvery chunks, and batches, a marker stays, so that making one again never takes a long walk of the ledger.
	keepEvery = 1024
	// foldAfter is how many markers make a DELETE worth its commit.
	foldAfter = 16
	// Fold reads firstPage markers, and then laterPage at a time for as long as it finds work.
	firstPage, laterPage = 64, 1024
)

// ErrMayNotFold says that the account lacks DELETE on the markers, or that the server is read-only.
var ErrMayNotFold = errors.New("the markers cannot be deleted")

// isInOrder reports whether all earlier chunks, and no later one, had been loaded before the marker's.
func (m Marker) isInOrder() bool { return m.CommitOrder == m.Number && m.unbroken.Chunks == m.Number }

// mayBorderFold reports whether the marker has what it takes to make a neighbour again, and to check that.
func (m Marker) mayBorderFold() bool { return m.isInOrder() && m.Notes().Digest != 0 }

// isPlain reports whether the marker says only that all of its chunk's rows were stored.
func (m Marker) isPlain() bool {
	notes := m.Notes()
	return m.mayBorderFold() && !m.IsEmpty() && m.Outcome == Outcome{} && m.NotesText == Notes{Loader: notes.Loader, Digest: notes.Digest}.String()
}

// endsInterval reports whether the marker is the last of keepEvery chunks, or of so many batches.
func (m Marker) endsInterval(next Marker) bool {
	return m.Number%keepEvery == 0 || m.Batch/keepEvery != next.Batch/keepEvery
}

// Fold deletes a table's plain markers before a chunk, other than those that isNeeded, and returns how many.
// It takes no locks, since any reader finds each marker or the proof that it was there.
func Fold(ctx context.Context, s *conn.Session, c Claim, p *Progress, before int64, isNeeded func(Marker) bool) (folded int64, err error) {
	before = min(before, p.Last().unbroken.Chunks) // ReadProgress starts there
	for size := firstPage; before > foldAfter; size = laterPage {
		page, err := readStored(ctx, s, "AND chunk <= ? ORDER BY chunk DESC LIMIT "+strconv.Itoa(size), c.ID, before)
		if err != nil {
			return folded, err
		}
		var chunks []string
		for i := 1; i < len(page)-1; i++ {
			next, m, previous := page[i-1], page[i], page[i+1]
			if m.isPlain() && next.mayBorderFold() && previous.mayBorderFold() && m.Rule == previous.Rule && !m.endsInterval(next) && !isNeeded(m) {
				chunks = append(chunks, strconv.FormatInt(m.Number, 10))
			} else {
				before = m.Number // The next page overlaps this one, so that its last marker gets both neighbours.
			}
		}
		if len(chunks) == 0 || len(chunks) < foldAfter && folded == 0 {
			break
		}
		result, err := s.Conn.ExecContext(ctx, "DELETE FROM "+s.DB.Qualify(ChunksTable)+" WHERE claim = ? AND chunk IN ("+strings.Join(chunks, ", ")+")", c.ID)
		if conn.IsCode(err, conn.CodeDatabaseDenied, conn.CodeTableDenied, conn.CodeReadOnly) {
			return folded, ErrMayNotFold
		} else if err != nil {
			return folded, fmt.Errorf("fold the markers of %s: %w", c.Table, err)
		}
		deleted, _ := result.RowsAffected()
		folded += deleted
		if len(page) < size {
			break
		}
	}
	return folded, nil
}

// followsFold reports whether the marker shows that a chunk before it, which has no marker, is loaded.
func (m Marker) followsFold(chunk int64) bool { return chunk < m.Number && m.isInOrder() }

// withFolded returns stored markers from a chunk number on, with those that are folded among them.
func withFolded(ctx context.Context, s *conn.Session, c Claim, stored []Marker, from int64, st *stage.Stage, shard int) (all []Marker, err error) {
	if len(stored) > 0 && stored[0].followsFold(max(from, 1)) {
		previous, err := readStored(ctx, s, "AND chunk < ? ORDER BY chunk DESC LIMIT 1", c.ID, stored[0].Number)
		if err != nil {
			return nil, err
		}
		stored = append(previous, stored...)
	}
	for i, m := range stored {
		if i > 0 && m.followsFold(stored[i-1].Number+1) {
			between, err := unfold(ctx, c, stored[i-1], m, st, shard)
			if err != nil {
				return nil, err
			}
			all = append(all, between...)
		}
		all = append(all, m)
	}
	return slices.DeleteFunc(all, func(m Marker) bool { return m.Number < from }), nil
}

// unfold makes the markers between two again. If the stage's chunks do not add up to what those two say,
// others were loaded, and the markers then name no chunk.
func unfold(ctx context.Context, c Claim, previous, next Marker, st *stage.Stage, shard int) (between []Marker, err error) {
	// A withdrawal holds only for the loader that it names, and not once the chunk is loaded under another claim.
	notes := Notes{Loader: fmt.Sprint("folded-", c.ID), Digest: previous.Notes().Digest}
	unbroken := previous.unbroken
	for chunk, err := range st.Chunks(ctx, shard, previous.Position) {
		if err != nil {
			return nil, err
		}
		if chunk.Number == previous.Number {
			continue
		}
		notes.Digest += chunk.Digest()
		if chunk.Number == next.Number {
			if notes.Digest == next.Notes().Digest {
				return between, nil
			}
			break
		}
		unbroken.Add(chunk.Totals())
		between = append(between, Marker{
			Position: chunk.Position, Hash: chunk.Hash, Rows: chunk.Rows, Bytes: chunk.Bytes,
			Rule: previous.Rule, CommitOrder: chunk.Number, unbroken: unbroken, NotesText: notes.String(),
		})
	}
	between = nil
	for number := previous.Number + 1; number < next.Number; number++ {
		between = append(between, Marker{Position: stage.Position{Number: number, PartID: previous.PartID, Index: previous.Index}, CommitOrder: number})
	}
	return between, nil
}
