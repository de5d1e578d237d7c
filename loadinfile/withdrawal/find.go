package withdrawal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/readback"
	"stageload/loadinfile/target"
	"stageload/shards"
)

// A transaction deletes at most so many rows, or about so many bytes of them.
const (
	mostRows  = 1000
	mostBytes = 4 << 20
	// mostTuples is for a key of several columns. MariaDB takes time by the square of their number to plan the statement.
	mostTuples = 100
)

// selection is the rows that one transaction deletes.
type selection struct {
	table     string
	condition string
	rows      int64
}

// findings are the withdrawn rows that a table has.
type findings struct {
	selections []selection
	rows       int64
	// files has the inputs of the rows that were found by a key.
	files map[int]bool
}

func (f *findings) add(one selection) {
	if one.rows > 0 {
		f.selections, f.rows = append(f.selections, one), f.rows+one.rows
	}
}

func fileOf(id uint64) int {
	file, _ := shards.SplitID(id)
	return file
}

// find looks for the rows in one pass, and takes no locks.
func (f *Finder) find(ctx context.Context, s *conn.Session) (found findings, err error) {
	if err := checkIdentifiable(f.Schema, f.Table); err != nil {
		return found, err
	}
	if !f.Table.StoresID(f.layout()) {
		if err := f.readStaged(ctx, s); err != nil {
			return found, err
		}
	}
	found.files = map[int]bool{}
	err = f.inUTC(ctx, s, func() error {
		for _, table := range f.tableNames() {
			findIn := f.findByKey
			if hasIndexedID(f.Table, f.layout(), table != f.Table.Name) {
				findIn = f.findByRange
			}
			if err := findIn(ctx, s, table, &found); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil || found.rows == 0 || f.Table.StoresID(f.layout()) || f.AcceptDuplicates || f.isRepeat {
		return found, err
	}
	if err := f.checkOwnDuplicates(ctx, s); err != nil {
		return found, err
	}
	return found, f.checkAllFound(found)
}

// hasIndexedID reports whether a range of ids can be read without the other rows. A side table has only the primary key.
func hasIndexedID(t *target.Table, layout shards.Layout, isSide bool) bool {
	if !t.StoresID(layout) {
		return false
	}
	startsWithID := func(index shards.Index) bool {
		return len(index) > 0 && strings.EqualFold(index[0], layout.Columns[0].Name)
	}
	return startsWithID(t.Info.PrimaryKey) || !isSide && slices.ContainsFunc(t.Info.Indexes, startsWithID)
}

// rowsAtOnce is how many rows a transaction deletes.
func (f *Finder) rowsAtOnce() int64 { return min(max(mostBytes/f.rowBytes(), 1), mostRows) }

// rowBytes is the average size of the staged rows.
func (f *Finder) rowBytes() int64 {
	var rows, bytes int64
	for _, c := range f.loaded {
		rows, bytes = rows+c.Rows, bytes+c.Bytes
	}
	if all := f.Summary.Tables[f.Table.Shard]; rows == 0 {
		rows, bytes = max(all.Rows, 1), all.Bytes
	}
	return max(bytes/rows, 1)
}

// idRanges returns the ids of each run of withdrawn files.
func (f *Finder) idRanges() (ranges []target.IDRange) {
	for i, file := range f.Files {
		if i == 0 || f.Files[i-1] != file-1 {
			ranges = append(ranges, target.IDRange{First: shards.ID(f.Schema.Spec.Task, file, 1)})
		}
		ranges[len(ranges)-1].Last = shards.ID(f.Schema.Spec.Task, file, shards.MaxLine)
	}
	return ranges
}

// findByRange cuts the ranges of ids into selections.
func (f *Finder) findByRange(ctx context.Context, s *conn.Session, table string, found *findings) error {
	id, limit := shards.Quote(f.layout().Columns[0].Name), f.rowsAtOnce()
	for _, rest := range f.idRanges() {
		for rows := limit; rows == limit; {
			some := rest
			query := fmt.Sprintf("SELECT COUNT(*), COALESCE(MAX(%s), 0) FROM (SELECT %[1]s FROM %s WHERE %s ORDER BY %[1]s LIMIT %[4]d) AS next_rows",
				id, s.DB.Qualify(table), rest.Condition(f.layout()), limit)
			if _, err := s.Row(ctx, query, nil, &rows, &some.Last); err != nil {
				return err
			}
			found.add(selection{table: table, condition: some.Condition(f.layout()), rows: rows})
			rest.First = some.Last + 1
		}
	}
	return nil
}

// findByKey reads the table once, and selects the withdrawn rows by a unique key.
func (f *Finder) findByKey(ctx context.Context, s *conn.Session, table string, found *findings) error {
	from := s.DB.Qualify(table)
	if f.Table.StoresID(f.layout()) {
		ranges := f.idRanges()
		from += " WHERE " + target.IDRange{First: ranges[0].First, Last: ranges[len(ranges)-1].Last}.Condition(f.layout())
	}
	keys, limit, identify := newKeyList(f.Table, locatingKey(f.Table, f.layout())), f.rowsAtOnce(), f.identifier()
	if len(keys.columns) > 1 {
		limit = min(limit, mostTuples)
	}
	err := f.reader(keys.selected()).Scan(ctx, s, from, func(row *readback.Row) error {
		staged, isWithdrawn, err := identify(row)
		if !isWithdrawn || err != nil {
			return err
		}
		if !keys.add(row.Extra) {
			return f.refuse("the row of %s has no exact value in the key (%s), so others may look the same; delete the rows yourself, and run this again",
				staged, strings.Join(keys.columns, ", "))
		}
		found.files[fileOf(staged.hash.ID)] = true
		if keys.rows == limit {
			found.add(keys.drain(table))
		}
		return nil
	})
	found.add(keys.drain(table))
	return err
}

// identifyFunc tells whether a row of the table is a withdrawn one, and which.
type identifyFunc func(*readback.Row) (staged stagedRow, isWithdrawn bool, err error)

func (f *Finder) identifier() identifyFunc {
	if f.Table.StoresID(f.layout()) {
		return f.identifyByID()
	}
	var widths []int // a row is hashed without the columns that were added after it was staged
	for _, c := range f.loaded {
		if width := len(c.Manifest.Columns); !slices.Contains(widths, width) {
			widths = append(widths, width)
		}
	}
	return func(row *readback.Row) (stagedRow, bool, error) {
		var changed stagedRow
		for _, width := range widths {
			at := f.staged.versionOf(row.Hash(width))
			staged, isFound := f.staged.rows[at]
			isKept := func(kept stagedRow) bool {
				return !isFound || row.Hash(len(kept.chunk.Manifest.Columns)).Row == kept.hash.Row
			}
			if slices.ContainsFunc(f.staged.shared[at.identity], isKept) {
				return stagedRow{}, false, nil // A row that stays has brought its key again.
			}
			if isFound {
				return staged, true, f.checkNotInPlaceOf(staged, f.staged.shared[at.identity])
			}
			changed = f.staged.identities[at.identity]
		}
		if changed.chunk != nil && !f.AcceptDuplicates && !f.isRepeat {
			return changed, false, f.refuse("the row of %s has been changed since it was loaded; change it back or delete it, and run this again", changed)
		}
		return stagedRow{}, false, nil
	}
}

// identifyByID gives a row to the last chunk that starts at or before its id. That is in the same group of ids as its own.
// A row that is in the range of no loaded chunk gets none.
func (f *Finder) identifyByID() identifyFunc {
	chunks := slices.SortedFunc(slices.Values(f.loaded), func(a, b target.MarkedChunk) int { return cmp.Compare(a.FirstID, b.FirstID) })
	lastIDs := make([]uint64, len(chunks)+1) // the highest among so many chunks
	for i, c := range chunks {
		lastIDs[i+1] = max(lastIDs[i], c.LastID)
	}
	return func(row *readback.Row) (stagedRow, bool, error) {
		after, _ := slices.BinarySearchFunc(chunks, row.ID+1, func(c target.MarkedChunk, id uint64) int { return cmp.Compare(c.FirstID, id) })
		if after == 0 || row.ID > lastIDs[after] {
			return stagedRow{isInferred: true}, f.removals().IsWithdrawn(row.ID), nil
		}
		c := &chunks[after-1]
		return stagedRow{chunk: c, hash: row.Hash(len(c.Manifest.Columns))}, f.removals().IsWithdrawn(row.ID), nil
	}
}

// checkAllFound refuses if rows are missing that only their values identify, since they may be there with others.
func (f *Finder) checkAllFound(found findings) error {
	if f.staged.byKey {
		return nil
	}
	missing := int64(len(f.staged.identities)-len(f.staged.shared)) - found.rows
	for _, c := range f.loaded {
		missing -= f.Summary.Removals.ExpiredRows(c.Chunk)
		for _, deleted := range f.removed[markers.ChunkAt(c.Position)].Deleted {
			if f.removals().HasFile(deleted.File) {
				missing -= deleted.Rows
			}
		}
	}
	if missing > 0 {
		return f.refuse("%d of the rows have been changed or deleted since they were loaded, and stageload verify names them; "+
			"put them back as they were, or delete all of the input's rows yourself, and run this again", missing)
	}
	return nil
}
