package shadow_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"stageload/loadinfile"
	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/mysqltest"
	"stageload/loadinfile/verify"
	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/refresh"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

// shop is a stage that refreshes orders. Each row has the night of its export.
type shop struct {
	*loadtest.Fixture
}

const ordersTable = "CREATE TABLE orders (id INT PRIMARY KEY, night INT, note VARCHAR(40), KEY by_night (night))"

// newShop runs some statements in a new database.
func newShop(t *testing.T, server *mysqltest.Server, statements ...string) shop {
	t.Helper()
	s := shop{loadtest.Empty(t, server, 1)}
	column := func(name, sqlType string) specs.Column { return tt.Column(t, name, sqlType, specs.Source{Field: name}) }
	s.Job.Settings = setup.Settings{
		Format: "csv", Table: "orders", PrimaryKey: []string{"id"}, Indexes: []shards.Index{},
		Columns: []specs.Column{column("id", "INT"), column("night", "INT"), column("note", "VARCHAR(40)")},
	}
	s.Job.Refresh = refresh.Options{IsWanted: true, Contents: refresh.All}
	s.Options.RetryFor = 0
	s.exec(t, statements...)
	return s
}

// newShardedShop has four tables that stageload makes, in two databases.
func newShardedShop(t *testing.T, server *mysqltest.Server) shop {
	t.Helper()
	s := newShop(t, server)
	s.AddDatabase(t)
	s.Job.Settings.Shards, s.Job.Settings.ShardBy, s.Job.Settings.ShardRule = 4, "id", "mod"
	s.Job.Settings.Indexes = []shards.Index{{"night"}}
	return s
}

func (s shop) exec(t *testing.T, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		s.DB.Exec(t, statement)
	}
}

// exportText has the ids from 1 to rows. A chunk takes about 100.
func exportText(night, rows int) string {
	var text strings.Builder
	text.WriteString("id,night,note\n")
	for id := 1; id <= rows; id++ {
		fmt.Fprintf(&text, "%d,%d,a note that fills up its chunk\n", id, night)
	}
	return text.String()
}

// export stages a night's export.
func (s shop) export(t *testing.T, night, rows int) {
	t.Helper()
	tt.Age(t, s.Write(t, "orders.csv", exportText(night, rows)))
	s.MustRun(t)
}

// refresh stages and loads one.
func (s shop) refresh(t *testing.T, night, rows int) loadinfile.Result {
	t.Helper()
	s.export(t, night, rows)
	return s.MustLoad(t, int64(rows))
}

// wantNight checks what readers see in all the tables.
func (s shop) wantNight(t *testing.T, night, rows int) {
	t.Helper()
	var all, ofNight int64
	for _, db := range s.Dbs {
		for _, table := range db.Strings(t, "SHOW TABLES LIKE 'orders%'") {
			all += db.Int(t, "SELECT COUNT(*) FROM "+table)
			ofNight += db.Int(t, "SELECT COUNT(*) FROM "+table+" WHERE night = ?", night)
		}
	}
	if all != int64(rows) || ofNight != all {
		t.Fatalf("the tables have %d rows, %d of them of night %d; want %d of that night", all, ofNight, night, rows)
	}
}

// wantDone is wantNight for a refresh that has left nothing behind, and that status and verify find so.
func (s shop) wantDone(t *testing.T, night, rows int) {
	t.Helper()
	s.wantNight(t, night, rows)
	for _, db := range s.Dbs {
		if left := slices.Concat(db.Strings(t, `SHOW TABLES LIKE 'stageload\_new%'`), db.Strings(t, `SHOW TABLES LIKE 'stageload\_old%'`)); len(left) > 0 {
			t.Errorf("%v are left", left)
		}
	}
	var loaded int64
	for _, status := range s.Status(t) {
		loaded += status.Loaded.Rows - status.Refused
		if status.AwaitsSwap || status.AwaitsFinish || status.Unloaded != 0 || status.Refusal != "" || len(status.MissingIndexes) > 0 {
			t.Errorf("the status is %+v", status)
		}
	}
	if findings := s.findings(t); loaded != int64(rows) || len(findings) > 0 {
		t.Errorf("status counts %d rows, want %d; verify finds %v", loaded, rows, findings)
	}
}

func (s shop) findings(t *testing.T) (kinds []verify.FindingKind) {
	t.Helper()
	st, sum := s.Open(t)
	results, err := s.NewLoader(t, st).Verify(t.Context(), sum, sum.Spec, verify.Scope{FirstBatch: 1, TmpDir: t.TempDir()})
	tt.Check(t, err)
	for _, result := range results {
		for _, f := range result.Findings {
			kinds = append(kinds, f.Kind)
		}
	}
	return kinds
}

// check is what a run does before it stages a refresh.
func (s shop) check(t *testing.T) error {
	t.Helper()
	st, sum := s.Open(t)
	job := s.Job
	job.Stage = st
	spec, err := job.Spec(t.Context(), sum)
	tt.Check(t, err)
	loader := s.NewLoader(t, st)
	loader.Options.ReplaceTable = true
	return loader.Check(t.Context(), spec)
}

// follow runs the statements that a refusal ends in.
func (s shop) follow(t *testing.T, refusal error) {
	t.Helper()
	statements := regexp.MustCompile(`run ((?:GRANT|DELETE|DROP) .*)`).FindStringSubmatch(fmt.Sprint(refusal))
	if statements == nil {
		t.Fatalf("%v names no statement", refusal)
	}
	s.exec(t, strings.Split(statements[1], "; ")...)
}

func (s shop) definition(t *testing.T) string {
	t.Helper()
	return s.DB.Rows(t, "SHOW CREATE TABLE orders")[0][1].String
}

// loadUpTo starts a load, and returns once its first database's traffic has come to a point. wait returns the load's error.
func (s shop) loadUpTo(t *testing.T, point mysqltest.Point) (trap *mysqltest.Trap, wait func() error) {
	t.Helper()
	proxy := mysqltest.NewProxy(t, s.Server.Addr)
	trap = proxy.Trap(point)
	through := *s.Fixture
	through.Dsns = slices.Clone(s.Dsns)
	through.Dsns[0] = strings.Replace(s.Dsns[0], s.Server.Addr, proxy.Addr, 1) + "?tls=false"
	st, sum := s.Open(t)
	loader, ended := through.NewLoader(t, st), make(chan error, 1)
	go func() { ended <- loader.Load(t.Context(), sum.Spec) }()
	for !trap.Sprung() {
		select {
		case err := <-ended:
			t.Fatalf("the load ended before %v: %v", point.Statements, err)
		case <-time.After(time.Millisecond):
		}
	}
	return trap, func() error { return <-ended }
}

// dieAt has a load lose its connection for good at a point.
func (s shop) dieAt(t *testing.T, point mysqltest.Point) {
	t.Helper()
	trap, wait := s.loadUpTo(t, point)
	trap.Cut()
	if wait() == nil {
		t.Fatalf("the load outlived the cut at %v", point.Statements)
	}
}

func before(statements ...string) mysqltest.Point { return mysqltest.Point{Statements: statements} }

func after(statements ...string) mysqltest.Point {
	return mysqltest.Point{Statements: statements, Answered: true}
}
