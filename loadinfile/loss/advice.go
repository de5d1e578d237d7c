package loss

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/target"
	"stageload/stage"
	"stageload/stage/upkeep"
)

// Refuse names both readings, and the setting for each.
func Refuse(ctx context.Context, db *conn.Database, view *View, tables ...*target.Table) error {
	var names []string
	var lost []target.LostChunk
	for _, t := range tables {
		names, lost = append(names, t.Name), append(lost, t.Lost...)
	}
	if at := slices.IndexFunc(lost, isDoubtful); at >= 0 {
		return db.Refuse(fmt.Sprintf("%s: lacking rows that the markers count as loaded, and nothing tells whether they are those of chunk %d (from %s), "+
			"which was loaded without some inputs. If rows were lost, empty the table and use run --reset, which needs all the inputs that are left. "+
			"If they were deleted on purpose, run load --accept-deleted", target.ListSome(names), lost[at].Number, lost[at].Source()))
	}
	cleaned, err := view.LacksAny(ctx, lost)
	if err != nil {
		return err
	}
	return db.Refuse(target.ListSome(names) + ": " + Describe(lost) + ". " + Advise(cleaned))
}

func isDoubtful(c target.LostChunk) bool { return c.IsDoubtful }

// MayRepeat reports whether loading a table's lost chunks again could give it some rows twice.
func MayRepeat(t *target.Table) bool { return slices.ContainsFunc(t.Lost, isDoubtful) }

// Describe counts the rows of some lost chunks, and names the first.
func Describe(lost []target.LostChunk) string {
	var rows int64
	for _, c := range lost {
		rows += c.AbsentRows()
	}
	return fmt.Sprintf("lacking %s that the markers count as loaded, first those of chunk %d (from %s)", english.Plural(int(rows), "row", ""), lost[0].Number, lost[0].Source())
}

// Advise gives the remedies for lost rows, which depend on whether clean has deleted their chunks.
func Advise(cleaned bool) string {
	reload := "run stageload load --reset to load them again"
	if cleaned {
		reload = "run stageload transform --repair --restore-cleaned, then load --reset; " + WithdrawAdvice
	}
	return "If they were lost, as by TRUNCATE or a restore, " + reload + ". If they were deleted or changed on purpose, run load --accept-deleted"
}

// WithdrawAdvice is the last resort for chunks that cannot be staged again.
const WithdrawAdvice = "if their inputs are gone, stageload withdraw --lost --dsn DSN gives them up"

// ExplainDamage adds the ways out to the error of a chunk that cannot be read.
func (v *View) ExplainDamage(ctx context.Context, chunk stage.TableChunk, damage error) error {
	cleaned, err := upkeep.WasCleaned(ctx, v.Stage, v.Summary, chunk)
	switch {
	case err != nil:
		return err
	case cleaned:
		return fmt.Errorf("%w: the table lacks its rows, and clean has deleted it; run stageload transform --repair --restore-cleaned, "+
			"then load; %s", stage.ErrDamaged, WithdrawAdvice)
	default:
		return fmt.Errorf("%w; %s", damage, WithdrawAdvice)
	}
}
