package target

import (
	"testing"

	"stageload/loadinfile/markers"
)

func TestClaimState(t *testing.T) {
	mine, other := markers.Claim{ID: 1, StageID: "mine"}, markers.Claim{ID: 1, StageID: "other"}
	for name, c := range map[string]struct {
		table Table
		want  ClaimState
	}{
		"empty, with no claim": {Table{}, unclaimed},
		"rows with no claim":   {Table{HasRows: true}, Taken},
		"ours and empty":       {Table{Claim: mine}, Ours},
		"ours with rows":       {Table{Claim: mine, HasRows: true}, Ours},
		"another's and empty":  {Table{Claim: other}, Abandoned},
		"another's with rows":  {Table{Claim: other, HasRows: true}, Taken},
	} {
		if got := c.table.ClaimState("mine"); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
