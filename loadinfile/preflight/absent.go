package preflight

import (
	"context"
	"fmt"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// inputsByColumn divides the inputs that give a part rows into those that have one of its columns, and those that lack it.
func (cc *ChunkChecker) inputsByColumn(m *ledger.Manifest, column int) (having, lacking []string) {
	lacks := map[int]bool{}
	for _, absent := range m.Assumptions.Absent {
		lacks[absent.File] = slices.Contains(absent.Columns, column)
	}
	for _, in := range m.Inputs {
		switch {
		case in.Rows == 0 || cc.View.Summary.Removals.HasFile(in.File):
		case lacks[in.File] || column >= len(m.Columns):
			lacking = append(lacking, in.URL)
		default:
			having = append(having, in.URL)
		}
	}
	return having, lacking
}

func (cc *ChunkChecker) anyInputHas(m *ledger.Manifest, column int) bool {
	having, _ := cc.inputsByColumn(m, column)
	return len(having) > 0
}

// checkDropped refuses a part whose inputs still have the field of a column that the table has lost.
func (cc *ChunkChecker) checkDropped(m *ledger.Manifest, ignored []string) error {
	for i, c := range m.Columns {
		if c.LineID || !cc.Table.Info.Discards(c) || specs.IsAmongFields(ignored, c.Name) {
			continue
		}
		if having, _ := cc.inputsByColumn(m, i); len(having) > 0 {
			table := cc.Table.LiveName()
			return cc.DB.Refuse(fmt.Sprintf("%s no longer has the column %s, and %s still has its field; "+
				"leave that out with --ignore-fields %[2]s, or run ALTER TABLE %[4]s ADD %[5]s %[6]s",
				table, c.Name, having[0], cc.DB.Qualify(table), shards.Quote(c.Name), c.Type))
		}
	}
	return nil
}

// checkAbsent refuses a part with an input that lacks a column, if its NULLs would take the place of the column's default or of
// values that the table has. A job that names its columns and appends stores those NULLs, and an update guards each row itself.
func (cc *ChunkChecker) checkAbsent(ctx context.Context, s *conn.Session, chunk stage.TableChunk) error {
	m, isRefresh := chunk.Manifest, cc.Table.IsShadow()
	cc.forgetFilled(m)
	if cc.OverwriteAbsent || len(m.Assumptions.Absent) == 0 || !isRefresh && cc.Spec.FromTable == nil {
		return nil
	}
	for i, c := range m.Columns {
		have := cc.Table.Info.Column(c.Name)
		_, lacking := cc.inputsByColumn(m, i)
		if have == nil || len(lacking) == 0 {
			continue
		}
		lost := ""
		if have.HasDefault && cc.Spec.FromTable != nil {
			lost = "the column's default"
		} else if isRefresh || cc.RuleFor(chunk) == markers.ReplaceOnDuplicate {
			if losesValues, err := cc.losesValues(ctx, s, i, c.Name); err != nil {
				return err
			} else if losesValues {
				lost = "the values that the table has there"
			}
		}
		if lost != "" {
			return cc.DB.Refuse(fmt.Sprintf("%s lacks the column %s of %s, so its rows would have NULL in place of %s. If that is meant, add --overwrite-absent. If not, %s",
				lacking[0], c.Name, cc.Table.LiveName(), lost, cc.absenceAdvice()))
		}
	}
	return nil
}

func (cc *ChunkChecker) absenceAdvice() string {
	switch {
	case !cc.Table.IsShadow():
		return "withdraw the input with stageload withdraw, and either export it again with the column, " +
			"or load only the columns that it has, with a --stage and a --task of its own"
	case cc.Spec.FromTable == nil:
		return "export it again with the column"
	default:
		return "export it again with the column. If no export will have it again, drop it from the table, " +
			"or leave it to its default with a new --stage and, once, --reset"
	}
}

// forgetFilled has losesValues look again at the columns to which the part before the next may have given values.
func (cc *ChunkChecker) forgetFilled(next *ledger.Manifest) {
	before := cc.admitted.Swap(next)
	if before == nil || before.PartID == next.PartID || cc.Table.IsShadow() {
		return
	}
	for i, c := range before.Columns {
		if _, isKnown := cc.mayBeAbsent.Load(c.Name); isKnown && cc.anyInputHas(before, i) {
			cc.mayBeAbsent.Delete(c.Name)
		}
	}
}

// losesValues reports whether the table that readers see has values in a column, which an input lacks.
func (cc *ChunkChecker) losesValues(ctx context.Context, s *conn.Session, column int, name string) (bool, error) {
	if _, isKnown := cc.mayBeAbsent.Load(name); isKnown {
		return false, nil
	}
	loses, err := s.HasMoreThan(ctx, cc.DB.Qualify(cc.Table.LiveName())+" WHERE "+shards.Quote(name)+" IS NOT NULL", 0)
	if loses && cc.Table.IsShadow() && cc.Spec.InputFormat.Format == "json" { // Its writers leave out the keys that are NULL.
		var hasKey bool
		hasKey, err = cc.refreshHas(ctx, column)
		loses = !hasKey
	}
	if err == nil && !loses {
		cc.mayBeAbsent.Store(name, true)
	}
	return loses, err
}

// refreshHas reports whether any input of the current refresh has a column.
func (cc *ChunkChecker) refreshHas(ctx context.Context, column int) (bool, error) {
	sum := cc.View.Summary
	for m, err := range cc.View.Stage.FinishedManifests(ctx, sum.Refreshes.Current.First, sum) {
		if err != nil || !sum.Refreshes.Current.Has(m.Batch) {
			return false, err
		}
		if cc.anyInputHas(m, column) {
			return true, nil
		}
	}
	return false, nil
}
