package target

import (
	"fmt"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/stage"
)

// ClaimState says whose a table is, as one stage sees it.
type ClaimState int

// The states of a claim.
const (
	unclaimed ClaimState = iota
	Ours
	Taken     // it has the task's rows from another stage, or from none on record
	Abandoned // another stage's, without rows
)

// ClaimState says whether the table is a stage's.
func (t *Table) ClaimState(stageID string) ClaimState {
	switch {
	case t.Claim.StageID != stageID && t.HasRows:
		return Taken
	case t.Claim.ID == 0:
		return unclaimed
	case t.Claim.StageID != stageID:
		return Abandoned
	default:
		return Ours
	}
}

// RefuseTaken returns the refusal to load a table that is Taken.
func RefuseTaken(db *conn.Database, t *Table, task int) error {
	source, remedy := "another stage, which was at "+t.Claim.StageURL, "use that stage or, if it is lost, "+stage.RecoverAdvice
	if t.Claim.ID == 0 {
		source, remedy = "a stage that "+markers.ClaimsTable+" does not name", "restore the stageload_ tables that go with it and, if that stage is lost, "+stage.RecoverAdvice
	}
	if len(t.Sides) > 0 {
		source += " (some wait in " + ListSome(t.Sides.Names()) + ")"
	}
	if t.LastRefresh.Exists() {
		return db.Refuse(fmt.Sprintf("%s holds rows of task %d from %s; %s. To have this stage replace them from now on, pass --reset once, with --replace-table",
			t.LiveName(), task, source, remedy))
	}
	return db.Refuse(fmt.Sprintf("%s holds rows of task %d from %s; %s. To give those rows up, empty the tables, or pass --reset once with --replace-table. "+
		"To keep them and go on with a new stage, or from a second host, give that a --task of its own, and only other inputs: it would load the same ones twice",
		t.Name, task, source, remedy))
}

// TakeOver makes the rows of other stages count for nothing, since a refresh is to replace them.
func (schema *Schema) TakeOver() {
	schema.takesOver = true
	for _, t := range schema.Tables {
		t.HasRows = t.HasRows && t.Claim.StageID == schema.Spec.ID
	}
}

// Continues reports whether a table has been the stage's before, at the same position of the --dsn list.
func (schema *Schema) Continues(t *Table) bool {
	return t.ClaimState(schema.Spec.ID) == Ours && schema.ClaimedPosition == schema.Position
}
