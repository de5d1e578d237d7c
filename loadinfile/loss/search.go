package loss

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage/specs"
)

// A chunk is lost if it has a marker, its table visibly lacks its rows, and retention does not explain
// that. A table from a backup lacks its newest chunks, so a load need look only at those.

// Search is one search for a table's lost chunks. It takes no locks: rows commit with their
// marker, so it is enough to read the markers first.
type Search struct {
	table     *target.Table
	session   *conn.Session
	view      *View
	spec      specs.Spec
	witnesses Witnesses
	expected  expectation

	// Strict has it report the cleaned chunks of an empty table, even if the other tables show that a retention
	// job has emptied it, as happens to a quiet shard.
	Strict bool
	// thorough has it go on past the newest chunk that is there, and report given-up chunks that are staged again.
	thorough bool

	filled       bool                 // the table itself has rows of the task
	partitioning *shards.Partitioning // nil until it is needed
	short        *int64               // likewise
	counted      *countedChunks       // likewise
	explained    int64                // how much of short the chunks that were not found by their values make up
	doubtful     []int64              // the numbers of the chunks that count as absent, and may be there
}

// NewSearch returns a search of a table, through a session in its database.
func NewSearch(s *conn.Session, view *View, spec specs.Spec, t *target.Table) *Search {
	return &Search{
		table: t, session: s, view: view, spec: spec,
		witnesses: Witnesses{Session: s, View: view, Table: t, Layout: spec.Layout},
		expected:  expectation{session: s, view: view, table: t, removals: view.Removals()},
	}
}

// hasMarkers reports whether the table has any that count. Those from before the current refresh do not.
func (x *Search) hasMarkers() bool {
	return x.table.Progress.IsStarted() && !x.table.AwaitsShadow(x.view.Summary.Refreshes.Current)
}

// Newest returns the lost chunks among those that were loaded last.
func (x *Search) Newest(ctx context.Context) ([]target.LostChunk, error) {
	if !x.hasMarkers() {
		return nil, nil
	}
	// No retention job is suspected of emptying a whole export, nor a table whose clients may send their files again.
	x.Strict = x.Strict || x.table.Refresh.Exists() || x.spec.InputFormat.IsServed
	lost, err := x.among(ctx, x.view.markersBackwards(ctx, x.session, x.table))
	if err != nil {
		return nil, err
	}
	return x.addSkippedCleaned(ctx, lost)
}

// All returns every lost chunk.
func (x *Search) All(ctx context.Context) ([]target.LostChunk, error) {
	if !x.hasMarkers() {
		return nil, nil
	}
	recorded, err := x.view.keptMarkers(ctx, x.session, x.table)
	if err != nil {
		return nil, err
	}
	lost, err := x.AllAmong(ctx, recorded)
	if err != nil {
		return nil, err
	}
	return x.addSkippedCleaned(ctx, lost)
}

// AllAmong returns every lost chunk that one of the markers names.
func (x *Search) AllAmong(ctx context.Context, recorded []markers.Marker) ([]target.LostChunk, error) {
	x.Strict, x.thorough = true, true
	return x.among(ctx, newestFirst(recorded))
}

// among returns the lost chunks among some, in the ledger's order. The markers come newest first.
func (x *Search) among(ctx context.Context, recorded iter.Seq2[markers.Marker, error]) ([]target.LostChunk, error) {
	for {
		lost, err := x.amongOnce(ctx, recorded)
		if len(lost) == 0 || err != nil || x.expected.explains(lost) {
			return nil, err
		}
		// Another process may have recorded a removal, and carried it out, since the stage was read.
		if grown, err := x.view.RereadRemovalsOf(ctx, x.session, x.table, x.expected.removals); !grown || err != nil {
			return lost, err
		}
		anew := NewSearch(x.session, x.view, x.spec, x.table)
		anew.Strict, anew.thorough = x.Strict, x.thorough
		*x = *anew
	}
}

func (x *Search) amongOnce(ctx context.Context, recorded iter.Seq2[markers.Marker, error]) (lost []target.LostChunk, err error) {
	if x.table.Sides, err = target.ReadSides(ctx, x.session, x.table, x.spec); err != nil {
		return nil, err
	}
	if x.filled, err = target.HasOwnRows(ctx, x.session, x.table, x.spec); err != nil {
		return nil, err
	}
	var absent []target.LostChunk // since the last chunk that was found
	var inner []target.LostChunk  // absent, between two that were found
	foundAny, wasEmptied := false, false
	for m, err := range recorded {
		if err != nil {
			return nil, err
		}
		if x.filled && x.expected.replaced > 0 {
			break
		}
		c, found, err := x.lookAt(ctx, m, !foundAny)
		if err != nil {
			return nil, err
		}
		switch {
		case c.Rows == 0 || found && x.witnesses.areLacking(m) && m.Index > 1:
			continue
		case m.IsEmpty():
			lost = append(lost, c)
			continue
		case len(lost)+len(inner)+len(absent) == 0:
			if expired, err := x.endsInRetention(ctx, c, found); expired || err != nil {
				return nil, err
			}
		}
		if wasEmptied && !found && len(c.Absent) > 0 {
			if staged, err := x.view.Stage.IsStaged(ctx, c.TableChunk); err != nil {
				return nil, err
			} else if staged {
				lost = append(lost, c)
			}
			continue
		}
		if !found {
			absent = appendIfAbsent(absent, c)
			continue
		}
		if foundAny {
			inner = append(inner, absent...)
		} else {
			lost = append(lost, absent...) // as after a restore, however old their rows are
		}
		inner, absent = appendIfAbsent(inner, c), nil
		foundAny, wasEmptied = true, wasEmptied || m.Notes().Emptied
		mayHaveReplacedOlder := m.Rule.KeepsLast() && x.table.HasNaturalKey(x.spec.Layout)
		if x.filled && (mayHaveReplacedOlder || !x.thorough && len(c.Absent) == 0) {
			break
		}
	}
	if !foundAny || !x.filled || x.expected.keepsPeriods() { // or else a retention job has deleted the oldest rows
		lost = append(lost, absent...)
	}
	if inner, err = x.withoutAged(ctx, inner); err != nil {
		return nil, err
	}
	lost = append(lost, inner...)
	slices.SortFunc(lost, func(a, b target.LostChunk) int { return cmp.Compare(a.Number, b.Number) })
	return lost, nil
}

func appendIfAbsent(chunks []target.LostChunk, c target.LostChunk) []target.LostChunk {
	if len(c.Absent) == 0 {
		return chunks
	}
	return append(chunks, c)
}

// lookAt returns a marker's chunk with the periods that are absent and not dropped, and whether any of
// its rows was found. It returns the zero chunk if none of them need be there. A chunk is last if the table
// has none that was loaded later.
func (x *Search) lookAt(ctx context.Context, m markers.Marker, isLast bool) (c target.LostChunk, found bool, err error) {
	record, isGivenUp := x.view.givenUpRecord(x.table.Shard, m)
	// A row that was skipped found another there, so the table was not empty.
	leftNothing := !m.IsEmpty() && (m.Rows == m.Refused || x.filled && m.Rows == m.Refused+m.Skipped)
	if leftNothing || isGivenUp && (!x.thorough || record.Deleted) {
		return target.LostChunk{}, false, nil
	}
	chunk, isOurs, err := x.view.markedChunk(ctx, x.table.Shard, m)
	if !isOurs {
		return target.LostChunk{}, false, err
	}
	if isGivenUp {
		if staged, err := x.view.Stage.IsStaged(ctx, chunk.TableChunk); !staged {
			return target.LostChunk{}, false, err
		}
	}
	loaded := x.view.asLoaded(chunk)
	c = target.LostChunk{MarkedChunk: loaded, Absent: x.expected.periods(loaded)}
	if kept := len(c.Absent); kept > 0 && !m.IsEmpty() {
		if c.Absent, err = x.absentPeriods(ctx, c); err != nil {
			return c, false, err
		}
		found = len(c.Absent) < kept
	}
	if err := x.expected.forgetWithdrawn(ctx, c, x.spec.Layout); err != nil || !found && len(c.Absent) == 0 {
		return target.LostChunk{}, false, err
	}
	c.MarkedChunk = chunk // which is what has to be made again
	c.IsDoubtful = slices.Contains(x.doubtful, m.Number)
	if m.IsEmpty() {
		return c, false, nil
	}
	return c, found, x.forgetDropped(ctx, c.Absent, isLast && !found)
}

// addSkippedCleaned adds the chunks that were skipped by a marker that SkipsCleaned.
func (x *Search) addSkippedCleaned(ctx context.Context, lost []target.LostChunk) ([]target.LostChunk, error) {
	first, err := markers.First(ctx, x.session, x.table.Claim)
	if err != nil || !first.SkipsCleaned() || x.table.Refresh.Exists() {
		return lost, err
	}
	recorded, err := x.view.expandSkippedCleaned(ctx, x.table.Shard, first)
	if err != nil {
		return nil, err
	}
	var skipped []target.LostChunk
	for _, m := range recorded {
		c, _, err := x.lookAt(ctx, m, false)
		if err != nil {
			return nil, err
		}
		if c.Rows > 0 {
			skipped = append(skipped, c)
		}
	}
	return append(skipped, lost...), nil
}
