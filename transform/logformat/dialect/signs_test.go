package dialect_test

import (
	"errors"
	"strings"
	"testing"

	"stageload/stage"
	"stageload/stage/specs"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

// Each file stops, and then gives the column v other values under each of the settings that the message names.
func TestSignsOfADialectStopUntilItIsNamed(t *testing.T) {
	type remedy struct {
		flags   string
		dialect specs.Dialect
		want    string
	}
	asExcel := func(want string) remedy { return remedy{"--dialect excel", excel, want} }
	apart := strings.Repeat("2,x\n", 70_000) // more than a block
	for name, c := range map[string]struct {
		given         specs.Dialect
		sqlType, text string
		remedies      []remedy
	}{
		"escaped quote":               {specs.Dialect{}, "TEXT", "k,v\n1,\"a\\\"\"\n", []remedy{{"--dialect spark", spark, `a"`}}},
		"escaped quotes in most rows": {specs.Dialect{}, "TEXT", "k,v\n1,\"\\\"a\\\",b\"\n2,\"\\\"a\\\",b\"\n", []remedy{{"--dialect spark", spark, `"a",b`}}},
		"escaped backslash":           {specs.Dialect{}, "TEXT", "k,v\n1,\"a\\\\,\"\n", []remedy{{"--dialect spark", spark, `a\,`}, asExcel(`a\\,`)}},
		"backslash N":                 {specs.Dialect{}, "TEXT", "k,v\n1,\\N\n", []remedy{{`--null '\N'`, null(`\N`), "∅"}, asExcel(`\N`)}},
		"in quotes":                   {specs.Dialect{}, "TEXT", "k,v\n\"1\",\"\\N\"\n", []remedy{{`--null '"\N"'`, null(`"\N"`), "∅"}, asExcel(`\N`)}},
		"null in quotes":              {null("NA"), "TEXT", "k,v\n\"1\",\"NA\"\n", []remedy{{"quotes into --null", null(`"NA"`), "∅"}, asExcel("NA")}},
		"escapes in tsv": {specs.Dialect{}, "TEXT", "k\tv\n1\ta\\tb\n",
			[]remedy{{"--dialect postgres-text", hasHeader.Over(postgresText), "a\tb"}, asExcel(`a\tb`)}},
		"bytea":         {specs.Dialect{}, "BLOB", "k,v\n1,\\x41\n", []remedy{{"--dialect postgres", postgres, "41"}, asExcel("5c783431")}},
		"Spark's bytes": {specs.Dialect{}, "BLOB", "k,v\n1,[41]\n", []remedy{{"--dialect spark", spark, "41"}, asExcel("5b34315d")}},
		"two empties": {specs.Dialect{}, "TEXT", "k,v\n1,\n3,\"\"\n",
			[]remedy{{"--dialect postgres", postgres, "∅"}, {"--null ''", null(""), "∅"}, asExcel("")}},
		"two empties far apart": {specs.Dialect{}, "TEXT", "k,v\n1,\n" + apart + "3,\"\"\n", nil},
		"old Spark":             {spark, "TEXT", "k,v\n\"\",\"\"\n", []remedy{{`--null '""'`, null(`""`), "∅"}, {"--null ''", null(""), ""}}},
	} {
		t.Run(name, func(t *testing.T) {
			columns := []specs.Column{tt.Column(t, "k", "INT", specs.Source{}), tt.Column(t, "v", c.sqlType, specs.Source{})}
			newSite := func() *tt.Site {
				site := tt.NewSiteWith(t, setup.Settings{Dialect: c.given, Columns: columns})
				site.Write(t, "a.csv", c.text)
				return site
			}
			if c.remedies == nil {
				tt.WantStop(t, newSite(), "--dialect")
			}
			for _, r := range c.remedies {
				site := newSite()
				tt.WantStop(t, site, r.flags)
				site.Job.Settings.Dialect = r.dialect.Over(c.given)
				site.MustRun(t)
				if got, isSet := site.Rows(t)[0]["v"]; isSet != (r.want != "∅") || isSet && got != r.want {
					t.Errorf("%s gives %q, want %q", r.flags, site.Rows(t), r.want)
				}
			}
		})
	}
}

func TestWhatTheJobSettlesIsNoSign(t *testing.T) {
	site := tt.NewSiteWith(t, setup.Settings{Columns: []specs.Column{
		tt.Column(t, "number", "INT", specs.Source{}), tt.Column(t, "bare", "TEXT", specs.Source{}), tt.Column(t, "quoted", "TEXT", specs.Source{}),
		tt.Column(t, "listed", "TEXT", specs.Source{Nulls: []string{`\N`, ""}}), tt.Column(t, "spelled", "TEXT", specs.Source{}),
	}})
	site.Write(t, "a.csv", "unread,number,bare,quoted,listed,spelled\n\\N,,,\"\",\\N,\\x41\n,\"\",,\"\",,\\x41\n\"\",1,,\"\",\"\",\\x41\n")
	tt.WantRun(t, site, 3, 0)
}

func TestAStageWithRowsTakesOnlyTheDialectThatChangesNoValue(t *testing.T) {
	site := tt.NewSiteWith(t, setup.Settings{})
	site.Write(t, "a.csv", "k,v\n1,a\n")
	site.MustRun(t)
	site.Write(t, "b.csv", "k,v\n2,\\N\n")
	tt.WantSetAside(t, site, "--dialect excel")
	for _, d := range []specs.Dialect{postgres, null(`\N`), noHeader} {
		site.Job.Settings.Dialect = d
		if _, err := site.Run(t); !errors.Is(err, stage.ErrRefused) {
			t.Errorf("%v: got %v, want a refusal", d.Options(), err)
		}
	}
	site.Job.Settings.Dialect = excel
	site.MustRun(t)
	tt.WantColumn(t, site, "v", "a", `\N`)
}
