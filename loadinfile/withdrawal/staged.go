package withdrawal

import (
	"context"
	"fmt"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage/chunk"
)

// stagedRows are the withdrawn rows of a table, by their hashes. A row's identity is the hash of its
// key if the table enforces that, and otherwise that of all its values.
type stagedRows struct {
	byKey bool
	// rows has each version of a row that the table may hold.
	rows map[version]stagedRow
	// identities has one row of each, and shared a row that is kept and has the same.
	identities, shared map[uint64]stagedRow
	// repeats counts the rows of the withdrawn rows' chunks whose identity an earlier one of them has.
	repeats int64
}

type version struct{ identity, values uint64 }

type stagedRow struct {
	chunk *target.MarkedChunk
	hash  chunk.RowHash
}

func (r stagedRow) String() string {
	url, line := r.chunk.Manifest.Line(r.hash.ID)
	return fmt.Sprintf("%s line %d", url, line)
}

func (all *stagedRows) versionOf(h chunk.RowHash) version {
	if all.byKey {
		return version{identity: h.Key, values: h.Row}
	}
	return version{identity: h.Row, values: h.Row}
}

// readStaged reads the row hashes of the withdrawn rows, and finds the kept rows that share their identities.
func (v *Survey) readStaged(ctx context.Context, s *conn.Session) error {
	if v.staged != nil {
		return nil
	}
	refused, err := v.readRefused(ctx, s)
	if err != nil {
		return err
	}
	all := &stagedRows{byKey: v.Table.EnforcesKey(v.layout()), rows: map[version]stagedRow{}, identities: map[uint64]stagedRow{}, shared: map[uint64]stagedRow{}}
	kept := map[uint64]stagedRow{}
	err = v.eachStaged(ctx, v.loaded, refused, func(row stagedRow) {
		at, group := all.versionOf(row.hash), kept
		if v.removals().IsWithdrawn(row.hash.ID) {
			group = all.identities
			if _, isKnown := all.rows[at]; !isKnown || row.chunk.Marker.Rule == markers.ReplaceOnDuplicate {
				all.rows[at] = row
			}
		}
		if _, isRepeat := group[at.identity]; isRepeat {
			all.repeats++
		}
		group[at.identity] = row
	})
	if err != nil {
		return err
	}
	noteIfShared := func(row stagedRow) {
		identity := all.versionOf(row.hash).identity
		if _, isShared := all.identities[identity]; isShared {
			all.shared[identity] = row
		}
	}
	for _, row := range kept {
		noteIfShared(row)
	}
	v.staged = all
	return v.eachStaged(ctx, v.later, refused, noteIfShared)
}

// eachStaged calls use with each row that some chunks have sent to the table, less those that other withdrawals take.
func (v *Survey) eachStaged(ctx context.Context, chunks []target.MarkedChunk, refused map[uint64]bool, use func(stagedRow)) error {
	others := v.Summary.Removals
	others.Files = slices.DeleteFunc(slices.Clone(others.Files), v.removals().HasFile)
	for i, c := range chunks {
		if others.RemovesAll(c.TableChunk) {
			continue // The stage may no longer have its row hashes.
		}
		for h, err := range v.Stage.RowHashes(ctx, c.TableChunk) {
			if err != nil {
				return err
			}
			file := fileOf(h.ID)
			if !refused[h.ID] && !others.HasFile(file) && !v.wasLeftOut(c.TableChunk, file) {
				use(stagedRow{chunk: &chunks[i], hash: h})
			}
		}
	}
	return nil
}

// readRefused returns the ids of the rows that the server would not take. Their keys may be those of other rows.
func (v *Survey) readRefused(ctx context.Context, s *conn.Session) (map[uint64]bool, error) {
	refused := map[uint64]bool{}
	return refused, markers.EachRefusedRow(ctx, s, v.Table.Claim, func(r markers.RefusedRow) error {
		refused[r.ID] = true
		return nil
	})
}

func countDuplicates(chunks []target.MarkedChunk) (rows int64) {
	for _, c := range chunks {
		rows += c.Marker.Skipped + c.Marker.Replaced
	}
	return rows
}

const loadCorrection = "Deleting would not bring back the row that gave way; load the right rows with --on-duplicate replace instead"

// checkDuplicates refuses if a row that stays has given way to a withdrawn one, or a withdrawn one to it.
func (v *Survey) checkDuplicates(ctx context.Context, s *conn.Session) error {
	own, later := countDuplicates(v.loaded), countDuplicates(v.later)
	if own+later == 0 {
		return nil
	}
	if err := v.readStaged(ctx, s); err != nil {
		return err
	}
	for identity, kept := range v.staged.shared {
		return v.refuse("%s and %s have the same key, and one was skipped or replaced. %s, or withdraw both", v.staged.identities[identity], kept, loadCorrection)
	}
	if later > 0 && !v.Table.HasExactKey(v.layout()) {
		return v.refuse("%d later rows were skipped or replaced others, and the table's keys do not show which. %s", later, loadCorrection)
	}
	return v.checkOwnDuplicates()
}

// checkOwnDuplicates refuses if withdrawn rows may have met rows that the table had before.
func (v *Survey) checkOwnDuplicates() error {
	if unexplained := countDuplicates(v.loaded) - v.staged.repeats; unexplained > 0 {
		return v.refuse("%d rows from %s on were skipped for rows that it already had, or replaced them. %s", unexplained, v.loaded[0].Source(), loadCorrection)
	}
	return nil
}
