package attempt_test

import (
	"strings"
	"testing"

	"stageload/stage/ledger"
	"stageload/transform"
	tt "stageload/transform/transformtest"
)

func TestRejectLimits(t *testing.T) {
	for _, c := range []struct {
		limit         string
		rows, rejects int
		passes        bool
	}{
		{"", 1, 10, true}, {"", 1, 11, false}, {"", 1980, 20, true}, {"", 1979, 21, false}, {"", 0, 1, false}, {"", 0, 0, true},
		{"0", 50, 1, false}, {"50%", 3, 3, true}, {"99%", 0, 3, false}, {"100%", 0, 3, true},
		{"50%", 70_000, 70_000, true}, // hopeless for a whole block, and then good
	} {
		site := tt.NewSite(t)
		if c.limit != "" {
			var err error
			site.Job.MaxRejects, err = ledger.ParseRejectLimit(c.limit)
			tt.Check(t, err)
		}
		site.Write(t, "a", strings.Repeat("junk\n", c.rejects)+tt.Lines("a", 1, c.rows))
		_, err := site.Run(t)
		_, sum := site.Open(t)
		if passed := err == nil && sum.Staged().Rows == int64(c.rows) && len(site.Rejects(t)) == c.rejects; passed != c.passes {
			t.Errorf("%+v: got %v and %+v", c, err, sum.Staged())
		}
	}
}

func TestASetAsideInputGivesNoRowsUntilItPasses(t *testing.T) {
	site := tt.NewSite(t)
	site.Write(t, "a", tt.Lines("a", 1, 1))
	site.Write(t, "b", tt.Lines("b", 1, 1)+strings.Repeat("junk\n", 11))
	site.Write(t, "c", tt.Lines("c", 1, 1))
	for range 2 {
		result, err := site.Run(t)
		tt.WantError(t, err, transform.ErrSetAside, "stageload withdraw")
		if len(result.Noted) != 1 || len(result.Noted[0].Causes) != 3 || len(site.Rejects(t)) > 0 {
			t.Errorf("got %+v", result)
		}
		tt.WantColumn(t, site, "url", "/a/1", "/c/1")
	}

	tt.Check(t, site.Job.Inputs.Exclude.Add("b"))
	site.MustRun(t)

	site.Job.Inputs.Exclude, site.Job.MaxRejects = nil, ledger.RejectLimit{Count: 11}
	site.MustRun(t)
	tt.WantColumn(t, site, "url", "/a/1", "/c/1", "/b/1")
	tt.WantColumn(t, site, "id", "1000000001", "3000000001", "4000000001")
	if _, sum := site.Open(t); len(sum.SetAside()) > 0 {
		t.Errorf("still set aside: %+v", sum.SetAside())
	}
}
