package recovery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/stage"
	"stageload/stage/ledgercopy"
	"stageload/stage/specs"
)

// claimant is a stage that holds tables in the databases.
type claimant struct {
	id, url string
	task    int
	table   string // one of those
	// positions has where each database was in its --dsn list, or zero if it holds no table there.
	positions []markers.DSNPosition
	// spec is zero if no database has a copy of its ledger.
	spec specs.Spec
}

func (c *claimant) String() string {
	return fmt.Sprintf("--task %d --table %s (from %s)", c.task, cmp.Or(c.spec.Layout.Table, c.table), c.url)
}

// loads reports whether the stage is for a --table.
func (c *claimant) loads(table string) bool {
	return c.spec.Layout.Table == table || c.spec.ID == "" && strings.HasPrefix(c.table, table)
}

// findClaimants returns the stages whose claims hold, oldest first.
func findClaimants(ctx context.Context, sessions []*conn.Session) ([]*claimant, error) {
	var found []*claimant
	for i, s := range sessions {
		claims, err := markers.ReadHoldingClaims(ctx, s)
		if err != nil && !conn.IsCode(err, conn.CodeNoSuchTable, conn.CodeUnknownDatabase) {
			return nil, explainDenied(s, markers.ClaimsTable, err)
		}
		for _, held := range claims {
			at := slices.IndexFunc(found, func(c *claimant) bool { return c.id == held.StageID })
			if at < 0 {
				at = len(found)
				found = append(found, &claimant{id: held.StageID, task: held.Task, table: held.Table, positions: make([]markers.DSNPosition, len(sessions))})
			}
			found[at].url, found[at].positions[i] = held.StageURL, held.Position
		}
	}
	for _, c := range found {
		if err := c.readSpec(ctx, sessions); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// readSpec takes the spec from the newest batch that any database has.
func (c *claimant) readSpec(ctx context.Context, sessions []*conn.Session) error {
	var newest markers.LedgerCopy
	var last int
	for _, s := range sessions {
		copied := markers.LedgerCopy{Session: s, StageID: c.id}
		batch, err := copied.LastBatch(ctx)
		if err != nil && !conn.IsCode(err, conn.CodeNoSuchTable, conn.CodeUnknownDatabase) {
			return explainDenied(s, markers.LedgerTable.Name, err)
		}
		if batch > last {
			newest, last = copied, batch
		}
	}
	if last == 0 {
		return nil
	}
	d, err := newest.Read(ctx, ledgercopy.EntryKey(last))
	if err == nil && d.Entry().Spec.ID == c.id { // or else the copy stops among void batches
		c.spec = d.Entry().Spec
	}
	return newest.Session.DB.Locate(err)
}

func explainDenied(s *conn.Session, table string, err error) error {
	if conn.IsCode(err, conn.CodeTableDenied, conn.CodeDatabaseDenied) {
		return s.DB.Refuse(s.LacksInDatabase("SELECT").Error() + ", or grant it on " + table)
	}
	return s.DB.Locate(err)
}

// choose returns the one stage that the request can mean. What is left of the stage may have its ID.
func (r Request) choose(all []*claimant, localID string) (*claimant, error) {
	if len(all) == 0 {
		return nil, fmt.Errorf("%w: no stage has loaded any table of %s; check --dsn", stage.ErrRefused, r.Databases[0])
	}
	named := among(all, func(c *claimant) bool {
		return (r.Table == "" || c.loads(r.Table)) && (r.Task == nil || *r.Task == c.task)
	})
	if len(named) == 0 {
		return nil, fmt.Errorf("%w: the databases have no stage with that --task and --table, only: %s", stage.ErrRefused, list(all))
	}
	sameID := among(named, func(c *claimant) bool { return c.id == localID })
	sameURL := among(named, func(c *claimant) bool { return c.url == r.Stage.URL })
	for _, narrowed := range [][]*claimant{named, sameID, sameURL} {
		if len(narrowed) == 1 && (narrowed[0].id == localID || r.implies(narrowed[0])) {
			return narrowed[0], nil
		}
	}
	if len(named) == 1 {
		return nil, fmt.Errorf("%w: the only stage in these databases may be another job's; if it is this one's, name it: %s. If this job has loaded nothing yet, go on with stageload run",
			stage.ErrRefused, named[0])
	}
	return nil, fmt.Errorf("%w: several stages load these databases; name the one to recover: %s", stage.ErrRefused, list(named))
}

// implies reports whether a stage fits what the request leaves unsaid. The same path may stand for the
// table, but not for the task, since the hosts that share a table often have the same paths.
func (r Request) implies(c *claimant) bool {
	return (r.Task != nil || c.task == 0) && (r.Table != "" || c.url == r.Stage.URL || c.loads(r.DefaultTable))
}

func among(all []*claimant, fits func(*claimant) bool) []*claimant {
	return slices.DeleteFunc(slices.Clone(all), func(c *claimant) bool { return !fits(c) })
}

func list(stages []*claimant) string {
	names := make([]string, len(stages))
	for i, c := range stages {
		names[i] = c.String()
	}
	return strings.Join(names, "; ")
}

// checkPositions refuses a --dsn list other than the one that the stage was loaded with.
func (r Request) checkPositions(c *claimant) error {
	for i, was := range c.positions {
		now := markers.DSNPosition{Number: i + 1, Count: len(r.Databases)}
		if was != now && was != (markers.DSNPosition{}) {
			return r.Databases[i].Refuse(fmt.Sprintf("it was --dsn %d of %d when the stage was loaded, and is %d of %d now; give the same list in the same order",
				was.Number, was.Count, now.Number, now.Count))
		}
	}
	if at := slices.Index(c.positions, markers.DSNPosition{}); at >= 0 && !r.Reset {
		return r.Databases[at].Refuse("it was not on the --dsn list with which the stage was loaded; " +
			"give that list again, or pass --reset if this database replaces one that is lost")
	}
	return nil
}
