package verify

import (
	"context"
	"errors"
	"slices"

	"stageload/loadinfile/markers"
	"stageload/loadinfile/readback"
	"stageload/loadinfile/target"
	"stageload/loadinfile/verify/match"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
)

// checkRows compares the table's rows with the staged ones.
func (a *audit) checkRows(ctx context.Context) error {
	m := match.New(a.terms())
	defer m.Close()
	if a.scope.MaySum && m.Identity != match.ByID {
		if err := a.checkRowHashes(ctx, a.allChunks()); errors.Is(err, stage.ErrDamaged) {
			return a.checkTotal(ctx)
		} else if err != nil {
			return err
		}
	}
	var open []int // the chunks that have to be compared row by row
	var err error
	switch {
	case m.Identity == match.ByID:
		open, err = a.findByID(ctx, m)
	case m.HasIDs:
		open, err = a.allChunks(), a.findByKeyAndID(ctx, m)
	default:
		open, err = a.allChunks(), a.findWithoutIDs(ctx, m)
	}
	if err != nil {
		return err
	}
	// A snapshot holds up the server's purge, and the stage may take long to read.
	if err := a.session.Exec(ctx, "ROLLBACK"); err != nil {
		return err
	}
	if err := a.addAllStaged(ctx, m, open); err != nil {
		return err
	}
	tally, err := m.Finish(ctx, a.addFault)
	if err != nil {
		return err
	}
	return a.conclude(ctx, m.Terms, tally)
}

// terms says how the table's rows can be compared, and how far its markers may be believed.
func (a *audit) terms() match.Terms {
	layout := a.spec.Layout
	keys := a.table.NaturalKeys(layout)
	terms := match.Terms{HasIDs: a.table.StoresID(layout), OtherKeys: len(keys) > 1, Refused: map[uint64]bool{}, TmpDir: a.scope.TmpDir}
	for id := range a.refused {
		terms.Refused[id] = true
	}
	mayCollide, exact := len(keys) > 0, a.table.HasExactKey(layout)
	var duplicates int64
	for _, c := range a.chunks {
		chunk := match.Chunk{Marked: c.Marker.CommitOrder > 0, Rule: matchRules[c.Marker.Rule], AllSkipped: c.Marker.Skipped}
		duplicates += c.Marker.AllDuplicates()
		// Under an exact key the replay meets every row of ours that is replaced, and in a table that
		// is ours alone also every one that is skipped.
		if mayCollide && (!exact || !a.sole) {
			chunk.Skipped = c.Marker.Skipped
		}
		if mayCollide && (!exact || c.Rows == 0) {
			chunk.Replaced = c.Marker.Overwritten()
			if c.Rows > 0 && a.table.EnforcesKey(layout) {
				chunk.KeptKey = c.Marker.Updated - c.Marker.Rekeyed
			}
		}
		terms.Chunks = append(terms.Chunks, chunk)
	}
	switch {
	case a.table.EnforcesKey(layout) && (duplicates > 0 || !terms.HasIDs):
		terms.Identity = match.ByKey
	case !terms.HasIDs:
		terms.Identity = match.ByRow
	}
	return terms
}

var matchRules = [...]match.Rule{
	markers.FailOnDuplicate: match.KeepBoth, markers.SkipOnDuplicate: match.KeepFirst,
	markers.ReplaceOnDuplicate: match.KeepLast, markers.UpdateOnDuplicate: match.KeepLast,
}

// allChunks returns the indexes of the chunks whose rows are checked.
func (a *audit) allChunks() (all []int) {
	for i, c := range a.chunks {
		if c.Rows > 0 {
			all = append(all, i)
		}
	}
	return all
}

// ourIDs returns the ids that no other writer may use.
func (a *audit) ourIDs() (ids target.IDRange) {
	ids.First, ids.Last = shards.TaskIDs(a.spec.Task)
	if a.table.Info.IsOurs() {
		ids.First = shards.ID(a.spec.Task, 0, 0)
	}
	if a.scope.Partial { // Each batch numbers its files on from the last.
		ids.First = ids.Last
		for _, i := range a.allChunks() {
			ids.First = min(ids.First, shards.ID(a.spec.Task, a.chunks[i].Manifest.Inputs[0].File, 1))
		}
	}
	return ids
}

func (a *audit) findByKeyAndID(ctx context.Context, m *match.Matcher) error {
	groups := a.groupByID()
	return a.scan(ctx, a.session, a.ourIDs().Condition(a.spec.Layout), func(r *readback.Row) error {
		g := groups.find(r.ID)
		if a.addIfWithdrawn(r, g) || g == nil && a.isGivenUpID(r.ID) {
			return nil
		}
		return m.Found(ctx, r.Hash(g.columns()))
	})
}

// findWithoutIDs cannot tell how many columns a row was staged with, so it offers each that it
// may have been.
func (a *audit) findWithoutIDs(ctx context.Context, m *match.Matcher) error {
	var widths []int
	for _, i := range a.allChunks() {
		if width := a.width(a.chunks[i].Manifest); width < len(a.spec.Layout.Columns) && !slices.Contains(widths, width) {
			widths = append(widths, width)
		}
	}
	var hashes []chunk.RowHash
	return a.scan(ctx, a.session, "TRUE", func(r *readback.Row) error {
		hashes = append(hashes[:0], r.Hash(readback.AllColumns))
		for _, width := range widths {
			if h := r.Hash(width); !slices.Contains(hashes, h) {
				hashes = append(hashes, h)
				if err := m.Alias(ctx, h); err != nil {
					return err
				}
			}
		}
		return m.Found(ctx, hashes[0])
	})
}

// width returns how many columns a part's rows are compared in. Those that were added later must
// be NULL, up to the first that the table has a default for. An update leaves them as they were.
func (a *audit) width(part *ledger.Manifest) int {
	columns := a.spec.Layout.Columns
	hasUpdated := func(c target.MarkedChunk) bool { return c.Marker.Updated > 0 && c.PartID == part.PartID }
	if len(part.Columns) < len(columns) && slices.ContainsFunc(a.chunks, hasUpdated) {
		return len(part.Columns)
	}
	for i := len(part.Columns); i < len(columns); i++ {
		if c := a.table.Info.Column(columns[i].Name); c != nil && (c.HasDefault || !c.Nullable) {
			a.result.note("rows that were staged before the column %s was added were not checked from there on: it has a default", c.Name)
			return i
		}
	}
	return len(columns)
}
