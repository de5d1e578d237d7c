package mysqldump_test

import (
	"testing"

	"stageload/stage/specs"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

// newDump returns a site with the dump of a table that has a number and one more column.
func newDump(t *testing.T, top, column, rows string) *tt.Site {
	t.Helper()
	site := tt.NewSiteWith(t, setup.Settings{Table: "t"})
	site.Write(t, "t.sql", top+"SET @saved_cs_client\nCREATE TABLE `t` (\n  `k` int,\n  `v` "+column+"\n);\n")
	site.Write(t, "t.txt", rows)
	return site
}

const oldServer = "-- Server version\t8.4.2\n"

func TestBitsThatSpellNull(t *testing.T) {
	for name, c := range map[string]struct {
		top, column, rows, stop string
		dialect                 specs.Dialect
		want                    []string
	}{
		"not null":       {top: oldServer, column: "bit(16) NOT NULL", rows: "1\t\\N\n", want: []string{"23630"}},
		"too narrow":     {top: oldServer, column: "bit(14)", rows: "1\t\\N\n", want: []string{""}},
		"escaped":        {top: "-- Server version\t9.6.0\n", column: "bit(16)", rows: "1\t\\N\n2\t\\\\N\n", want: []string{"", "23630"}},
		"in quotes":      {top: oldServer, column: "bit(16)", rows: "1\t\\N\n2\t\"\\N\"\n", dialect: specs.Dialect{FieldsEnclosedBy: new(`"`)}, want: []string{"", "23630"}},
		"either":         {top: oldServer, column: "bit(15)", rows: "1\t\\N\n", stop: `--null '\N'`, want: []string{""}},
		"unknown server": {column: "bit(16)", rows: "1\t\\N\n", stop: `--null '\N'`, want: []string{""}},
		"optional quotes": {
			top: oldServer, column: "bit(16)", rows: "1\t\\N\n2\t\x01\x01\n", dialect: specs.Dialect{FieldsEnclosedBy: new(`"`)},
			stop: `--null '\N'`, want: []string{"", "257"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			site := newDump(t, c.top, c.column, c.rows)
			if site.Job.Settings.Dialect = c.dialect; c.stop != "" {
				tt.WantStop(t, site, c.stop)
				site.Job.Settings.Dialect.Null = new(`\N`)
			}
			site.MustRun(t)
			tt.WantColumn(t, site, "v", c.want...)
		})
	}
}

func TestCompactDumpNeedsItsZone(t *testing.T) {
	for inUTC, want := range map[bool]string{true: "2025-01-01 12:00:00", false: "2025-01-01 04:00:00"} {
		site := newDump(t, "", "timestamp NULL", "1\t2025-01-01 12:00:00\n")
		site.Job.Settings.Timezone = "+08:00"
		tt.WantStop(t, site, "--tz-utc=false")
		site.Job.Settings.DumpInUTC = &inUTC
		site.MustRun(t)
		tt.WantColumn(t, site, "v", want)
	}
}

func TestForgottenOptionsOfADump(t *testing.T) {
	for _, c := range []struct {
		rows, stop string
		dialect    specs.Dialect
		want       string
	}{
		{"1\t\"a\"\n", `--fields-enclosed-by '"'`, specs.Dialect{FieldsEnclosedBy: new(`"`)}, "a"},
		{"1\t\"a\"\n", "--fields-enclosed-by ''", specs.Dialect{FieldsEnclosedBy: new("")}, `"a"`},
		{"1\ta\r\n", `--lines-terminated-by '\r\n'`, specs.Dialect{LinesTerminatedBy: new("\r\n")}, "a"},
	} {
		site := newDump(t, oldServer, "text", c.rows)
		tt.WantStop(t, site, c.stop)
		site.Job.Settings.Dialect = c.dialect
		site.MustRun(t)
		tt.WantColumn(t, site, "v", c.want)
	}
}

func TestLaterDumpInQuotes(t *testing.T) {
	site := newDump(t, oldServer, "text", "1\t\"a\"\n2\tb\n")
	site.MustRun(t)
	site.Write(t, "u.sql", oldServer+"SET @saved_cs_client\nCREATE TABLE `t` (\n  `k` int,\n  `v` text\n);\n")
	site.Write(t, "u.txt", "3\t\"c\"\n")
	tt.WantStop(t, site, "--fields-enclosed-by ''")
	site.Job.Settings.Dialect.FieldsEnclosedBy = new("")
	site.MustRun(t)
	tt.WantColumn(t, site, "v", `"a"`, "b", `"c"`)
}

func TestDumpIsNotReadAsTSV(t *testing.T) {
	site := newDump(t, oldServer, "text", "1\ta\n")
	site.Job.Settings.Dialect.NoHeader = new(true)
	tt.WantStop(t, site, "mysqldump wrote it")
}

func TestBitsFillANumber(t *testing.T) {
	site := newDump(t, oldServer, "bit(8)", "1\t5\n2\t\x01\n3\t\\N\n")
	site.Job.Settings.Columns = []specs.Column{tt.Column(t, "v", "INT", specs.Source{})}
	site.MustRun(t)
	tt.WantColumn(t, site, "v", "53", "1", "")
}
