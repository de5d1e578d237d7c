package withdrawal

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage"
	"stageload/stage/chunk"
)

// stagedRows are the withdrawn rows of a table, by their hashes. A row's identity is the hash of its
// key if the table enforces that, and otherwise that of all its values.
type stagedRows struct {
	byKey bool
	// isInferred says that they were found by their sum.
	isInferred bool
	// rows has each version of a row that the table may hold.
	rows map[version]stagedRow
	// identities has one row of each, and shared the rows that are kept and have the same.
	identities map[uint64]stagedRow
	shared     map[uint64][]stagedRow
}

type version struct{ identity, values uint64 }

type stagedRow struct {
	chunk *target.MarkedChunk
	hash  chunk.RowHash
	// isInferred says that its line is not known.
	isInferred bool
}

func (r stagedRow) String() string {
	if r.isInferred {
		return "a withdrawn line"
	}
	url, line := r.chunk.Manifest.Line(r.hash.ID)
	return fmt.Sprintf("%s line %d", url, line)
}

func (all *stagedRows) versionOf(h chunk.RowHash) version {
	if all.byKey {
		return version{identity: h.Key, values: h.Row}
	}
	return version{identity: h.Row, values: h.Row}
}

func (f *Finder) newStagedRows() *stagedRows {
	return &stagedRows{byKey: f.Table.EnforcesKey(f.layout()), rows: map[version]stagedRow{}, identities: map[uint64]stagedRow{}, shared: map[uint64][]stagedRow{}}
}

// readStaged finds out which rows are the withdrawn ones: from their row hashes or, if those are lost, by their sum.
func (f *Finder) readStaged(ctx context.Context, s *conn.Session) error {
	if f.staged != nil {
		return nil
	}
	err := f.readRowHashes(ctx, s)
	if errors.Is(err, stage.ErrDamaged) && !f.Table.StoresID(f.layout()) {
		return f.inferStaged(ctx, s)
	}
	return err
}

// readRowHashes reads those of the withdrawn rows, and finds the kept rows that share their identities.
func (f *Finder) readRowHashes(ctx context.Context, s *conn.Session) error {
	refused, err := f.readRefused(ctx, s)
	if err != nil {
		return err
	}
	all := f.newStagedRows()
	var kept []stagedRow
	err = f.eachStaged(ctx, f.loaded, refused, func(row stagedRow) {
		if !f.removals().IsWithdrawn(row.hash.ID) {
			kept = append(kept, row)
			return
		}
		at := all.versionOf(row.hash)
		if _, isKnown := all.rows[at]; !isKnown || row.chunk.Marker.Rule.KeepsLast() {
			all.rows[at] = row
		}
		all.identities[at.identity] = row
	})
	if err != nil {
		return err
	}
	noteIfShared := func(row stagedRow) {
		identity := all.versionOf(row.hash).identity
		if _, isShared := all.identities[identity]; isShared {
			all.shared[identity] = append(all.shared[identity], row)
		}
	}
	for _, row := range kept {
		noteIfShared(row)
	}
	earlier, err := f.readEarlierRivals(ctx, s)
	if err != nil {
		return err
	}
	f.staged = all
	return f.eachStaged(ctx, slices.Concat(earlier, f.later), refused, noteIfShared)
}

// readEarlierRivals returns the chunks before the withdrawn rows, if one of their rows could pass for a withdrawn
// one that met it. Unless duplicates are accepted, checkOwnDuplicates refuses that case.
func (f *Finder) readEarlierRivals(ctx context.Context, s *conn.Session) ([]target.MarkedChunk, error) {
	if !f.AcceptDuplicates || f.Table.StoresID(f.layout()) || countDuplicates(f.loaded...) == 0 {
		return nil, nil
	}
	history, err := f.readHistory(ctx, s)
	return slices.DeleteFunc(history, func(c target.MarkedChunk) bool { return c.Number >= f.loaded[0].Number || f.hasExpired(c.TableChunk) }), err
}

// eachStaged calls use with each row that some chunks have sent to the table, less those that other withdrawals take.
func (f *Finder) eachStaged(ctx context.Context, chunks []target.MarkedChunk, refused map[uint64]bool, use func(stagedRow)) error {
	others := f.otherRemovals()
	for i, c := range chunks {
		if c.IsAllRemoved(others) {
			continue // The stage may no longer have its row hashes.
		}
		for h, err := range f.Stage.RowHashes(ctx, c.TableChunk) {
			if err != nil {
				return err
			}
			file := fileOf(h.ID)
			if !refused[h.ID] && !others.HasFile(file) && !f.wasLeftOut(c, file) {
				use(stagedRow{chunk: &chunks[i], hash: h})
			}
		}
	}
	return nil
}

// readRefused returns the ids of the rows that the server would not take. Their keys may be those of other rows.
func (f *Finder) readRefused(ctx context.Context, s *conn.Session) (map[uint64]bool, error) {
	refused := map[uint64]bool{}
	return refused, markers.EachRefusedRow(ctx, s, f.Table.Claim, func(r markers.RefusedRow) error {
		refused[r.ID] = true
		return nil
	})
}
