package withdrawal

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/readback"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// Without their row hashes, the withdrawn rows are those of the table that no other input accounts for,
// provided that they add up to the sum in the manifests.

var errUnknownRows = fmt.Errorf("%w: cannot take rows out", stage.ErrDamaged)

// A Rehasher reads an input of a chunk's part again, and returns the hashes of the values that it gave the chunk's table.
// It returns none if the input is lost.
type Rehasher func(ctx context.Context, sum *stage.Summary, c stage.TableChunk, file int) ([]uint64, error)

// undeleted is what the table should still have of one subtotal of withdrawn rows.
type undeleted struct {
	chunk *target.MarkedChunk
	chunk.Subtotal
}

// inferStaged is readRowHashes for a table without ids whose row hashes are lost.
func (f *Finder) inferStaged(ctx context.Context, s *conn.Session) error {
	f.staged = nil
	removals := f.Summary.Removals
	removals.Files = slices.Sorted(slices.Values(slices.Concat(f.otherRemovals().Files, f.Files)))
	isMixed := func(c target.MarkedChunk) bool { return c.Breakdown(removals).IsMixed }
	isSumUnknown := countDuplicates(f.loaded...)+countDuplicates(f.later...) > 0 || slices.ContainsFunc(f.loaded, isMixed)
	if isSumUnknown && !f.isRepeat { // A repeat expects no row to be left over, which takes no sum.
		return f.explainLostHashes()
	}
	left, err := f.readUndeleted(ctx, s, removals)
	if err != nil {
		return err
	}
	var want, found chunk.Sum
	byPeriod := map[shards.Day][]undeleted{}
	for _, some := range left {
		want = want.Plus(some.Sum)
		if some.Rows > 0 {
			byPeriod[some.Period] = append(byPeriod[some.Period], some)
		}
	}
	all := f.newStagedRows()
	all.isInferred = true
	if want.Rows > 0 || f.isRepeat {
		err = f.eachLeftOver(ctx, s, removals, func(h chunk.RowHash, period shards.Day) {
			found = found.Plus(h.Sum())
			// Which line a row is from is not known, so it counts towards any subtotal that has room.
			if open := byPeriod[period]; len(open) > 0 {
				h.ID = shards.ID(f.Schema.Spec.Task, max(open[0].File, removals.FilesIn(open[0].chunk.Chunk)[0]), 1)
				row, at := stagedRow{chunk: open[0].chunk, hash: h, isInferred: true}, all.versionOf(h)
				all.rows[at], all.identities[at.identity] = row, row
				open[0].Rows--
				if open[0].Rows == 0 {
					byPeriod[period] = open[1:]
				}
			}
		})
	}
	if err != nil {
		return err
	}
	if found.Rows > 0 && !found.SameValues(want) {
		return f.explainLostHashes()
	}
	f.staged = all
	return nil
}

func (f *Finder) explainLostHashes() error {
	remedy := "If all its inputs were overwritten, take them back at once with stageload withdraw --file N --file M. " +
		"Or run once with --on-change add --on-duplicate replace, and delete the rows that the new version lacks yourself"
	if f.Summary.Removals.HasFile(f.Files[0]) {
		remedy = "Or delete the withdrawn input's rows yourself, and then run stageload load --accept-deleted"
	}
	return fmt.Errorf("%w of %s: their row hashes are lost, and sums do not tell them from its other rows. "+
		"If you have the old version, name it to stageload transform --repair --restore-cleaned. %s", errUnknownRows, f.Table.Label, remedy)
}

// readUndeleted returns the withdrawn rows of the kept periods, less those that were refused, left out or deleted.
func (f *Finder) readUndeleted(ctx context.Context, s *conn.Session, removals ledger.Removals) (left []undeleted, err error) {
	refused := map[int64][]chunk.Subtotal{}
	hasher, periods := specs.NewRowHasher(f.Schema.Spec), chunk.NewPeriodCounter(f.layout())
	err = markers.EachRefusedRow(ctx, s, f.Table.Claim, func(r markers.RefusedRow) error {
		refused[r.Chunk] = append(refused[r.Chunk], chunk.SubtotalOf(hasher.HashRow(r.ID, append(r.Text, '\n')), periods.Period(r.Text)))
		return nil
	})
	for i, c := range f.loaded {
		absent := append(f.removed[markers.ChunkAt(c.Position)].Once(), refused[c.Number]...)
		for _, rows := range c.Breakdown(removals).Withdrawn {
			if slices.Contains(f.goneFrom(c), rows.File) {
				continue
			}
			for _, gone := range absent {
				if gone.Period == rows.Period && (gone.File == rows.File || rows.File == chunk.AnyFile) {
					rows.Sum = rows.Minus(gone.Sum)
				}
			}
			left = append(left, undeleted{&f.loaded[i], rows})
		}
	}
	return left, err
}

// eachLeftOver calls use with each row of the kept periods that the row hashes of the kept inputs do not account for.
func (f *Finder) eachLeftOver(ctx context.Context, s *conn.Session, removals ledger.Removals, use func(chunk.RowHash, shards.Day)) error {
	kept, err := f.readKept(ctx, s, removals)
	if err != nil {
		return err
	}
	return f.inUTC(ctx, s, func() error {
		for _, table := range f.tableNames() {
			err := f.reader(nil).Scan(ctx, s, s.DB.Qualify(table), func(row *readback.Row) error {
				if h, period := row.Hash(readback.AllColumns), periodOf(row, f.layout()); !kept[h.Row] && !removals.IsExpired(period) {
					use(h, period)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// readKept returns the hashes of the values of the loaded rows that stay, as far as the stage or their inputs give them.
func (f *Finder) readKept(ctx context.Context, s *conn.Session, removals ledger.Removals) (map[uint64]bool, error) {
	history, err := f.readHistory(ctx, s)
	if err != nil {
		return nil, err
	}
	kept := map[uint64]bool{}
	var rehashed ledger.PartID
	for _, c := range history {
		if c.IsAllRemoved(removals) || c.PartID == rehashed {
			continue
		}
		for h, err := range f.Stage.RowHashes(ctx, c.TableChunk) {
			if errors.Is(err, stage.ErrDamaged) {
				rehashed, err = c.PartID, f.rehashKept(ctx, c, removals, kept)
			} else if err == nil && !removals.IsWithdrawn(h.ID) && !f.wasLeftOut(c, fileOf(h.ID)) {
				kept[h.Row] = true
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return kept, nil
}

// rehashKept adds those of a chunk's whole part, from its inputs.
func (f *Finder) rehashKept(ctx context.Context, c target.MarkedChunk, removals ledger.Removals, kept map[uint64]bool) error {
	for _, input := range c.Manifest.Inputs {
		if f.Rehash == nil || input.Rows == 0 || removals.HasFile(input.File) || f.wasLeftOut(c, input.File) {
			continue
		}
		hashes, err := f.Rehash(ctx, f.Summary, c.TableChunk, input.File)
		if err != nil {
			return err
		}
		for _, h := range hashes {
			kept[h] = true
		}
	}
	return nil
}
