package verify

import (
	"context"
	"slices"

	"stageload/loadinfile/loss"
	"stageload/loadinfile/target"
	"stageload/stage"
	"stageload/stage/chunk"
)

// accountForGivenUp reports whether a chunk is given up, and if so accounts for it in the result.
func (a *audit) accountForGivenUp(ctx context.Context, c *target.MarkedChunk) (bool, error) {
	if c.Marker.Notes().GivenUp > 0 {
		return a.accountForGone(c), nil
	}
	rows, err := a.view.GivenUpRows(ctx, *c)
	if rows == 0 || err != nil {
		return false, err
	}
	a.givenUp = append(a.givenUp, *c)
	a.result.GivenUp = append(a.result.GivenUp, loss.DescribeGivenUp(a.table, a.numbered(*c), rows))
	if rows < c.Rows {
		a.result.note(givenUpInPart)
	}
	return true, nil
}

const givenUpInPart = "not checked: the other rows of chunks that are withdrawn in part"

// numbered returns a chunk under its own number. Counted from a later batch, it has another.
func (a *audit) numbered(c target.MarkedChunk) stage.TableChunk {
	if a.scope.Partial {
		c.Number = c.Marker.Number
	}
	return c.TableChunk
}

// accountForGone takes the inputs that a chunk was loaded without out of its subtotals. Where those do not
// tell its inputs apart, it reports that the chunk cannot be checked.
func (a *audit) accountForGone(c *target.MarkedChunk) (isUnchecked bool) {
	gone, notes := a.view.GivenUp.GoneFiles(c.TableChunk), c.Marker.Notes()
	a.result.GivenUp = append(a.result.GivenUp, loss.DescribeGone(a.table, a.numbered(*c), notes.GivenUp, gone))
	var others []chunk.Subtotal
	var goneRows int64
	for _, rows := range c.AllSubtotals() {
		if slices.Contains(gone, rows.File) {
			goneRows += rows.Rows
		} else {
			others = append(others, rows)
		}
	}
	if goneRows == notes.GivenUp {
		c.Subtotals = others
		return false
	}
	a.givenUp, a.sole = append(a.givenUp, *c), a.sole && a.table.StoresID(a.spec.Layout)
	a.result.note(givenUpInPart)
	return true
}

// goneFrom returns the inputs that a chunk was loaded without.
func (a *audit) goneFrom(c target.MarkedChunk) []int {
	if c.Marker.Notes().GivenUp == 0 {
		return nil
	}
	return a.view.GivenUp.GoneFiles(c.TableChunk)
}

// isGivenUpID reports whether a row that no group has is from a chunk that is given up, and so no stray.
func (a *audit) isGivenUpID(id uint64) bool {
	return slices.ContainsFunc(a.givenUp, func(c target.MarkedChunk) bool { return c.FirstID <= id && id <= c.LastID })
}
