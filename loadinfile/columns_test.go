package loadinfile_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/mysqltest"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
	tt "stageload/transform/transformtest"
)

func column(t *testing.T, name, sqlType string) specs.Column {
	t.Helper()
	parsed, err := shards.ParseType(sqlType)
	tt.Check(t, err)
	return specs.Column{Column: shards.Column{Name: name, Type: parsed}, Source: specs.Source{Nulls: []string{"none"}}}
}

// pairFixture stages lines of a key and a value, which has a type.
func pairFixture(t *testing.T, server *mysqltest.Server, valueType, lines string) *loadtest.Fixture {
	t.Helper()
	f := loadtest.Empty(t, server, 1)
	f.Job.Settings.Pattern, f.Job.Settings.PrimaryKey = `^(?P<k>\d+) (?P<v>.*)$`, []string{"k"}
	f.Job.Settings.Columns = []specs.Column{column(t, "k", "INT"), column(t, "v", valueType)}
	f.Write(t, "a.log", lines)
	f.MustRun(t)
	return f
}

func wantPairs(f *loadtest.Fixture, t *testing.T, value string, want ...string) {
	t.Helper()
	got := f.DB.Strings(t, "SELECT CONCAT_WS(' ', k, "+value+") FROM access_log ORDER BY k")
	if !slices.Equal(got, want) {
		t.Errorf("the rows are %q, want %q", got, want)
	}
}

func TestEqualNaturalKeysMeetInInputOrder(t *testing.T) {
	for on, want := range map[markers.OnDuplicate][]string{
		markers.SkipOnDuplicate:    {"1 y", "2 z"},
		markers.ReplaceOnDuplicate: {"1 b", "2 a"},
	} {
		f := pairFixture(t, mysqltest.One(t), "CHAR(1)", "2 z\n1 y\n2 a\n1 b\n")
		f.MustFail(t, conn.ErrBadRows, "Duplicate entry '1'", "--on-duplicate")
		f.Options.OnDuplicate = on
		f.MustLoad(t, 4)
		wantPairs(f, t, "v", want...)
	}
}

func TestBytesComeBackUnchanged(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := pairFixture(t, server, "VARBINARY(9)", "1 a\tb \n2 none\n3 é\n")
		f.DB.Exec(t, "CREATE TABLE access_log (k INT, v BLOB NOT NULL)")
		f.MustFail(t, conn.ErrBadRows, "'v'")
		f.DB.Exec(t, "DROP TABLE access_log")
		f.MustLoad(t, 3)
		wantPairs(f, t, "HEX(v)", "1 61096220", "2", "3 C3A9")
	})
}

func TestTheServerMakesUpNoValue(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := pairFixture(t, server, "INT", "0 none\n5 1\n")
		f.DB.Exec(t, "CREATE TABLE access_log (k INT, v INT AUTO_INCREMENT PRIMARY KEY)")
		f.MustFail(t, stage.ErrRefused, "v is AUTO_INCREMENT", "stageload init --dsn ... --table access_log")
		f.DB.Exec(t, "DROP TABLE access_log")
		f.DB.Exec(t, "CREATE TABLE access_log (k INT AUTO_INCREMENT PRIMARY KEY, v INT)")
		f.MustLoad(t, 2)
		wantPairs(f, t, "v", "0", "5 1")

		f = pairFixture(t, server, "TIMESTAMP", "1 none\n2 2024-03-05 10:00:00\n")
		f.DB.Exec(t, "CREATE TABLE access_log (k INT, v TIMESTAMP NOT NULL)")
		f.MustFail(t, stage.ErrRefused, "v is TIMESTAMP NOT NULL")
		loadtest.Follow(t, f)
		f.MustLoad(t, 2)
		wantPairs(f, t, "v", "1", "2 2024-03-05 10:00:00")
	})
}

func TestOurTimestampsDoNotUpdateThemselves(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	mysqltest.EachOwn(t, []string{"--explicit-defaults-for-timestamp=OFF"}, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.Empty(t, server, 1)
		f.Job.Settings.Columns = []specs.Column{column(t, "ts", "TIMESTAMP")}
		f.Job.Settings.Columns[0].NotNull = true
		f.Add(t, "a", 1, 5)
		f.Dsns[0] = loadtest.Grant(t, f, "CREATE, INSERT, SELECT, ALTER")
		f.MustLoad(t, 5)
		if create := f.ShowCreate(t); strings.Contains(strings.ToLower(create), "current_timestamp") {
			t.Error(create)
		}
	})
}

func TestAJSONTableOfOursIsTakenAgain(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := pairFixture(t, server, "JSON", "1 {\"a\": \"é\"}\n")
		f.MustLoad(t, 1)
		f.MustLoad(t, 0)
		wantPairs(f, t, "v", `1 {"a": "é"}`)
	})
}

func TestAnAppendedColumnIsRefusedWithItsAlters(t *testing.T) {
	f := loadtest.Empty(t, mysqltest.One(t), 2)
	f.Job.Settings.Columns = []specs.Column{column(t, "bytes", "INT")}
	f.Add(t, "a", 1, 20)
	f.MustLoad(t, 20)
	f.Add(t, "b", 1, 20)
	st, before := f.Open(t)
	f.Job.Settings.Columns = append(f.Job.Settings.Columns, column(t, "url", "TEXT"))
	f.Add(t, "c", 1, 20)

	// A load that checked the tables before the stage gained the column stops at its first chunk.
	loader := f.NewLoader(t, st)
	if err := loader.Load(t.Context(), before.Spec); !errors.Is(err, stage.ErrRefused) || loader.Result().Rows != 20 {
		t.Fatalf("loaded %d rows: %v", loader.Result().Rows, err)
	}
	f.MustFail(t, stage.ErrRefused, "no column url", "`access_log_1` ADD `url` TEXT")
	loadtest.Follow(t, f)
	f.MustLoad(t, 20)
	f.WantComplete(t)

	f.DB.Exec(t, "DROP TABLE access_log_0, access_log_1")
	f.Options.Reset = true
	f.MustLoad(t, 60)
	f.WantComplete(t)
}
