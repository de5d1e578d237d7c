package loss

import (
	"context"
	"errors"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
)

const (
	// keysAtOnce is how many keys one statement looks up.
	keysAtOnce = 200
	// sampledKeys is about how many keys are looked up to find any one row of a chunk.
	sampledKeys = 2000
	// quickKeys is the most keys that a load looks up in a chunk whose first and last are there.
	quickKeys = 20_000
)

// strideFor returns how far apart to take a sample of about some size.
func strideFor(rows, size int64) int64 { return rows/size + 1 }

// hasKeys looks a chunk's rows up by their keys. The keys of its duplicates were there before it, and prove
// nothing unless the table stores ids.
func (x *Search) hasKeys(ctx context.Context, lost target.LostChunk) (bool, error) {
	c, m := lost.MarkedChunk, lost.Marker
	var older int64
	if duplicates := m.AllDuplicates(); !x.table.StoresID(x.spec.Layout) && len(x.table.NaturalKeys(x.spec.Layout)) == 1 && duplicates < lost.AbsentRows()-m.Refused {
		older = duplicates
	}
	if len(x.expected.removals.Files) > 0 && (m.Skipped > 0 || c.Breakdown(x.expected.removals).IsMixed) {
		older = 0 // those keys may have gone with a withdrawn input
	}
	if x.table.Info.HasUniquePrefix() {
		older = 0 // the table need not have a duplicate's whole key
	}
	ends, err := x.countEnds(ctx, c)
	if err != nil || ends > 0 && older == 0 || ends == 2 && older > quickKeys && !x.thorough {
		return true, err
	}
	found, err := x.countChunkKeys(ctx, lost, older)
	switch {
	case !errors.Is(err, stage.ErrDamaged):
		return found > older, err
	case ends > 0 && !isRemnant(c):
		return true, nil
	case x.table.StoresID(x.spec.Layout):
		return x.hasRowWhere(ctx, x.table.Sides.Names(), x.idCondition(c.TableChunk))
	case isRemnant(c):
		return x.hasRemnant(ctx, c, ends < 2 && x.mustHaveEnds(c))
	case len(c.FirstKey) == 0 || x.table.KeyColumns(x.spec.Layout)[0].Type.HasMembers(): // BETWEEN takes those as text, and not in key order
		return x.isCounted(ctx, c)
	default:
		first := x.table.KeyColumns(x.spec.Layout)[0]
		between := shards.Quote(first.Name) + " BETWEEN " + target.Placeholder(first) + " AND " + target.Placeholder(first)
		// Either key may be the lower one, under a collation or in a chunk that is not sorted.
		return x.hasRowWhere(ctx, x.table.Sides.Names(), "("+between+" OR "+between+")", c.FirstKey[0], c.LastKey[0], c.LastKey[0], c.FirstKey[0])
	}
}

// mustHaveEnds reports whether a chunk's first and last key are known, and neither can have been refused or removed.
func (x *Search) mustHaveEnds(c target.MarkedChunk) bool {
	mayHaveGoneWithOthers := len(x.expected.removals.Files) > 0 && c.Marker.Skipped > 0
	return len(c.FirstKey) > 0 && c.Marker.Refused == 0 && !mayHaveGoneWithOthers && c.Breakdown(x.expected.removals).IsWhole()
}

// countEnds returns how many of a chunk's first and last key are in the table. A recovered manifest has neither.
func (x *Search) countEnds(ctx context.Context, c target.MarkedChunk) (int64, error) {
	if len(c.FirstKey) == 0 {
		return 0, nil
	}
	return x.countKeys(ctx, c, [][]string{c.FirstKey, c.LastKey})
}

// countChunkKeys counts the rows of a chunk whose keys are in the table, until they are more than enough.
func (x *Search) countChunkKeys(ctx context.Context, c target.LostChunk, enough int64) (found int64, err error) {
	layout, stride := x.spec.Layout, int64(1)
	if c.Marker.Outcome == (markers.Outcome{}) {
		stride = strideFor(c.AbsentRows(), sampledKeys)
	}
	var keys [][]string
	lookUp := func() error {
		n, err := x.countKeys(ctx, c.MarkedChunk, keys)
		found, keys = found+n, nil
		return err
	}
	var read int64
	err = x.view.eachLoadedRow(ctx, c.MarkedChunk, func(_ int64, row []byte) (bool, error) {
		read++
		if (read-1)%stride != 0 {
			return true, nil
		}
		keys = append(keys, chunk.KeyOf(layout, row))
		if len(keys) < keysAtOnce {
			return true, nil
		}
		err := lookUp()
		return found <= enough, err
	})
	if err == nil && len(keys) > 0 {
		err = lookUp()
	}
	return found, err
}

// countKeys returns how many of a chunk's keys are in the table, or wait in its side tables.
func (x *Search) countKeys(ctx context.Context, c target.MarkedChunk, keys [][]string) (found int64, err error) {
	columns := x.table.KeyColumns(x.spec.Layout)
	var conditions []string
	for _, column := range columns {
		conditions = append(conditions, shards.Quote(column.Name)+" = "+target.Placeholder(column))
	}
	if x.table.StoresID(x.spec.Layout) {
		conditions = append(conditions, x.idCondition(c.TableChunk))
	}
	var values []any
	for _, key := range keys {
		for _, value := range key[:len(columns)] {
			values = append(values, value)
		}
	}
	// A row that is swapped in meanwhile is counted twice, and not missed.
	for _, name := range append(x.table.Sides.Names(), x.table.Name) {
		exists := "EXISTS (SELECT 1 FROM " + x.session.DB.Qualify(name) + " WHERE " + strings.Join(conditions, " AND ") + ")"
		var n int64
		if _, err := x.session.Row(ctx, "SELECT "+exists+strings.Repeat(" + "+exists, len(keys)-1), values, &n); err != nil && !conn.IsCode(err, conn.CodeNoSuchTable) {
			return 0, err
		}
		found += n
	}
	return found, nil
}
