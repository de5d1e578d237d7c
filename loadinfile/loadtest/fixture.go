package loadtest

import (
	"context"
	"errors"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"

	"stageload/loadinfile"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/inspect"
	"stageload/loadinfile/mysqltest"
	"stageload/loadinfile/throttle"
	"stageload/stage"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

// Fixture is a stage and the databases that it loads into.
type Fixture struct {
	*tt.Site
	Server  *mysqltest.Server
	DB      *mysqltest.Database // the first
	Dbs     []*mysqltest.Database
	Dsns    []string
	Options loadinfile.Options
}

// New stages 300 lines into some tables, several chunks for each.
func New(t *testing.T, server *mysqltest.Server, tables int) *Fixture {
	t.Helper()
	f := Empty(t, server, tables)
	f.Write(t, "a.log", tt.Lines("a", 1, 300))
	f.MustRun(t)
	return f
}

// Empty returns a fixture with one database and nothing staged.
func Empty(t *testing.T, server *mysqltest.Server, tables int) *Fixture {
	t.Helper()
	f := &Fixture{Site: tt.NewSite(t), Server: server}
	f.Job.Settings, f.Job.ChunkSize = setup.Settings{Shards: tables}, 4<<10
	f.Options = loadinfile.Options{Limits: throttle.Limits{Connections: 2}, RetryFor: time.Minute}
	f.DB = f.AddDatabase(t)
	return f
}

// AddDatabase adds one to the end of the DSNs.
func (f *Fixture) AddDatabase(t *testing.T) *mysqltest.Database {
	t.Helper()
	db := f.Server.Database(t)
	f.Dbs, f.Dsns = append(f.Dbs, db), append(f.Dsns, db.DSN)
	return db
}

// Rival returns a fixture for another stage of the same shape, on the same databases.
func (f *Fixture) Rival(t *testing.T, task int) *Fixture {
	t.Helper()
	other := *f
	other.Site = tt.NewSite(t)
	other.Job.Settings = f.Job.Settings
	other.Job.Settings.Task = &task
	other.Write(t, "b.log", tt.Lines("b", 1, 50))
	other.MustRun(t)
	return &other
}

// Databases parses the DSNs.
func (f *Fixture) Databases(t *testing.T) (databases []*conn.Database) {
	t.Helper()
	for _, dsn := range f.Dsns {
		db, err := conn.ParseDSN(dsn)
		tt.Check(t, err)
		databases = append(databases, db)
	}
	return databases
}

// NewLoader returns a loader with the fixture's options, which logs to the test.
func (f *Fixture) NewLoader(t *testing.T, st *stage.Stage) *loadinfile.Loader {
	t.Helper()
	options := f.Options
	options.Stage, options.Databases, options.Log = st, f.Databases(t), slog.New(slog.NewTextHandler(t.Output(), nil))
	return loadinfile.New(options)
}

// LoadUntil is Load with a context of the caller's.
func (f *Fixture) LoadUntil(ctx context.Context, t *testing.T) (loadinfile.Result, error) {
	t.Helper()
	st, sum := f.Open(t)
	loader := f.NewLoader(t, st)
	err := loader.Load(ctx, sum.Spec)
	return loader.Result(), err
}

// Load loads the stage with a new loader.
func (f *Fixture) Load(t *testing.T) (loadinfile.Result, error) {
	t.Helper()
	return f.LoadUntil(t.Context(), t)
}

// MustLoad loads, and expects so many rows.
func (f *Fixture) MustLoad(t *testing.T, wantRows int64) loadinfile.Result {
	t.Helper()
	result, err := f.Load(t)
	if err != nil || result.Rows != wantRows {
		t.Fatalf("loaded %d rows, want %d: %v", result.Rows, wantRows, err)
	}
	return result
}

// MustFail loads, and expects an error of a kind whose message has each of the texts.
func (f *Fixture) MustFail(t *testing.T, kind error, texts ...string) {
	t.Helper()
	_, err := f.Load(t)
	if !errors.Is(err, kind) {
		t.Fatalf("got %v, want %v", err, kind)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("%q lacks %q", err, text)
		}
	}
}

// Status returns that of each table.
func (f *Fixture) Status(t *testing.T) []inspect.TableStatus {
	t.Helper()
	st, sum := f.Open(t)
	status, err := inspect.Status(t.Context(), st, sum.Spec, f.Databases(t))
	tt.Check(t, err)
	return status
}

// CreateTable makes the fixture's one table by hand, and then alters it.
func (f *Fixture) CreateTable(t *testing.T, table, alteration string) {
	t.Helper()
	_, sum := f.Open(t)
	f.DB.Exec(t, sum.Spec.Layout.CreateTable(table, "utf8mb4_general_ci"))
	f.DB.Exec(t, "ALTER TABLE "+table+" "+alteration)
}

// WithUserTable stages 300 lines for a table of the user's: the staged columns, without the id,
// and then altered. Line n has n bytes.
func WithUserTable(t *testing.T, server *mysqltest.Server, alteration string) *Fixture {
	t.Helper()
	f := Empty(t, server, 1)
	f.Job.ChunkSize = 16 << 10
	f.Add(t, "a", 1, 300)
	_, sum := f.Open(t)
	create := sum.Spec.Layout.CreateTable("access_log", "utf8mb4_general_ci")
	f.DB.Exec(t, regexp.MustCompile("  `id` .*\n|,\n  PRIMARY KEY .*| COMMENT .*").ReplaceAllString(create, ""))
	f.DB.Exec(t, "ALTER TABLE access_log "+alteration)
	return f
}

// Add stages one more log.
func (f *Fixture) Add(t *testing.T, name string, first, last int) {
	t.Helper()
	f.Write(t, name+".log", tt.Lines(name, first, last))
	f.MustRun(t)
}

// ShowCreate returns the table's definition, less its counter.
func (f *Fixture) ShowCreate(t *testing.T) string {
	t.Helper()
	return regexp.MustCompile(` AUTO_INCREMENT=\d+`).ReplaceAllString(f.DB.Rows(t, "SHOW CREATE TABLE access_log")[0][1].String, "")
}
