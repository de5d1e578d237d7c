package config

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"stageload/cmd/stageload/config/draft"
	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/job/suggest"
	"stageload/shards"
	"stageload/stage/specs"
	tt "stageload/transform/transformtest"
)

// rewritten returns a job file as it reads before init, and after.
func rewritten(t *testing.T, job string, args ...string) (before, after *jobFile) {
	t.Helper()
	tt.Check(t, os.WriteFile("job.yaml", []byte(job), 0o600))
	text, err := configured(t, t.Output(), Init, append([]string{"--config", "job.yaml"}, args...)...).WriteJobFile(t.Context())
	tt.Check(t, err)
	before, err = parseJobFile("job.yaml", []byte(job))
	tt.Check(t, err)
	after, err = parseJobFile("new.yaml", []byte(text))
	tt.Check(t, err)
	return before, after
}

func TestInitKeepsEveryKeyOfAColumn(t *testing.T) {
	inFolder(t, "a.csv", "When,Total,Note\n05/03/2024,\"1,555\",x\n")
	before, after := rewritten(t, `inputs: a.csv
columns:
  - {name: day, type: DATE NOT NULL, source: When, layout: "%d/%m/%Y", cut: true}
  - {name: total, type: "DECIMAL(8,2)", source: total, decimal-comma: true, round: true, nulls: ["", "n/a"], default: 0.5}
  - {name: count, type: INT, source: total, thousands: ","}
  - {name: flags, type: BIT(8), source: total, bits: bytes}
  - {name: ref, type: BINARY(16), source: total, swap-uuid: true}
  - {name: price, type: DOUBLE, source: total, decimal-comma: false}
  - {name: photo, type: BLOB, source: note, bytes: raw}
  - {name: paid, type: TINYINT, source: note, booleans: true}
  - {name: note, type: VARCHAR(9), source: note, default: ""}
  - {name: shop, type: VARCHAR(9), constant: "007"}
  - {name: label, type: VARCHAR(9), value: 'note + ", \"#" + $env["Note"]'}
`)
	for i := range after.columns {
		after.columns[i].Source.Field = after.columns[i].Field()
	}
	if !reflect.DeepEqual(before.columns, after.columns) {
		t.Errorf("init wrote\n%s", after.text)
	}
	// A new part of a source must be in the job above, and so be written. Nothing in a job file is a guess.
	for _, field := range reflect.VisibleFields(reflect.TypeFor[specs.Source]()) {
		isSet := func(c specs.Column) bool { return !reflect.ValueOf(c.Source).FieldByIndex(field.Index).IsZero() }
		if field.Name != "Guessed" && !slices.ContainsFunc(before.columns, isSet) {
			t.Errorf("no column of this test has a %s", field.Name)
		}
	}
}

func TestInitKeepsAllFields(t *testing.T) {
	inFolder(t, "a.csv", "Qty,Note\n1,x\n")
	before, after := rewritten(t, "inputs: a.csv\ncolumns: ['*', {name: note, value: upper(note)}]\n")
	if !reflect.DeepEqual(before.columns, after.columns) {
		t.Errorf("init wrote\n%s", after.text)
	}
}

// Settings that init itself has no use for pass through unread, so any text will do for them.
func TestInitKeepsEverySetting(t *testing.T) {
	read := map[string]string{
		"stage": "elsewhere", "json": "false", "exclude": "*.bak", "allow-empty": "true", "format": "mysql", "encoding": "windows-1252",
		"fields": "k,ts", "total-rows": "keep", "where": "k > 0", "from-path": `(?P<host>a)\.txt`, "unwrap": "none", "stderr": "skip", "timezone": "Asia/Tokyo", "table-timezone": "+08:00", "ignore-fields": "x,y", "ignore-lines": "0",
		"null":                 `\N`,
		"fields-terminated-by": `\x01`, "fields-enclosed-by": "", "fields-escaped-by": `\\`, "lines-starting-by": "> ", "lines-terminated-by": `\r\n`,
		"set": "k = k + 1", "character-set": "utf8mb4", "collation": "utf8mb4_bin",
		"hmac-key-file": "hmac.key", "geoip": "city.mmdb", "mask-in": "note", "look-alike": "k",
		"s3-public": "open-data", "s3-requester-pays": "paid-data", "s3-addressing": "virtual",
		"primary-key": "k", "index": "k,ts", "task": "0", "partition-by": "day", "shards": "4", "shard-by": "k", "shard-rule": "mod",
		"default-shard": "0", "table-template": "{table}{shard}", "databases": "2", "database-by": "k", "database-rule": "mod",
		"dsn": "mysql://me@db1/shop", "replica": "mysql://me@db2", "defaults-file": "my.cnf", "no-defaults": "true", "password-file": "secret.txt",
		"ask-password": "false", "socket": "/run/my.sock", "ssl-mode": "REQUIRED", "ssl-ca": "ca.pem", "ssl-cert": "c.pem", "ssl-key": "k.pem", "compress": "true",
	}
	// These exclude some of those, or would change what init does; the second job has them.
	apart := []string{"config", "output", "log-format", "pattern", "database-map", "table", "dialect"}
	var job strings.Builder
	var flags []string
	written := map[string]bool{}
	for _, cmd := range commands {
		for _, s := range cmd.settings {
			value, isListed := read[s.name]
			if !isListed && s.arity == none {
				value, isListed = "false", true
			}
			switch isRead := slices.Contains(Init.settings, s); {
			case written[s.name] || s.flagOnly || slices.Contains(apart, s.name):
				continue
			case isRead && !isListed:
				t.Fatalf("give --%s a value in this test", s.name)
			case !isListed:
				value = "0 #: " + s.name
			case isRead && s != dsnSetting && s != jsonSetting:
				flags = append(flags, "--"+s.name+"="+value)
			}
			written[s.name] = true
			fmt.Fprintf(&job, "%s: %q\n", s.name, value)
		}
	}
	const columns = "inputs: [a.txt]\ncolumns: [{name: k, type: INT}, {name: ts, type: DATE}, {name: note, type: TEXT, value: string(k)}]\n"
	inFolder(t, "a.txt", "> 1\x012024-03-05\r\n")
	all, after := rewritten(t, job.String()+columns)
	wantSettings(t, all, after, func(*setting) bool { return true })
	_, after = rewritten(t, columns, flags...)
	wantSettings(t, all, after, func(s *setting) bool { return slices.Contains(Init.settings, s) && s != dsnSetting && s != jsonSetting })

	inFolder(t, "a.txt", "1 2024-03-05\n")
	for _, job := range []string{
		"pattern: '(?P<k>\\d+) (?P<ts>.*)'\ntable: t\nshards: 2\ndatabase-map: ['1,0']\nshard-by: k\nshard-rule: range\nshard-params: {ranges: {0-5: 0, 6-9: 1}}\n",
		"log-format: '$k $ts'\nformat: auto\n",
	} {
		before, after := rewritten(t, job+"inputs: [a.txt]\ncolumns: [{name: k, type: INT}]\n")
		wantSettings(t, before, after, func(s *setting) bool { return s.name != "format" })
		if !reflect.DeepEqual(before.shardParams, after.shardParams) {
			t.Errorf("init wrote\n%s", after.text)
		}
	}
}

func wantSettings(t *testing.T, before, after *jobFile, counts func(*setting) bool) {
	t.Helper()
	for s, g := range before.settings {
		if got := after.settings[s].values; counts(s) && !slices.Equal(got, g.values) {
			t.Errorf("%s was %q, and is %q", s.name, g.values, got)
		}
	}
}

func TestInitWritesNoPassword(t *testing.T) {
	inFolder(t, "a.csv", "a,b\n1,2\n")
	for dsn, want := range map[string][]string{
		"mysql://me:hunter2@db2:3307/shop?compress=true": {"mysql://me@db2:3307/shop?compress=true"},
		"me:hun:ter2@x://@tcp(db2)/":                     {"me@tcp(db2)/"},
		"mysql://me@db2/shop?password=hunter2":           nil,
	} {
		tt.Check(t, os.WriteFile("job.yaml", fmt.Appendf(nil, "replica: %q\n", dsn), 0o600))
		var stderr strings.Builder
		text, err := configured(t, &stderr, Init, "a.csv", "--config", "job.yaml").WriteJobFile(t.Context())
		tt.Check(t, err)
		if !strings.Contains(stderr.String(), "warning: replica") {
			t.Errorf("%s gives no warning, but %q", dsn, &stderr)
		}
		after, err := parseJobFile("new.yaml", []byte(text))
		tt.Check(t, err)
		if got := after.settings[replicaSetting].values; !slices.Equal(got, want) || strings.Contains(text+stderr.String(), "ter2") {
			t.Errorf("%s became %q, with %s", dsn, got, &stderr)
		}
	}
}

func FuzzInitWritesWhatReadsBack(f *testing.F) {
	for _, text := range []string{"", "\t", "\x01", "\x00" + "1", `\t`, `\\`, "¦", "null", "~", "yes", "010", " a ", "a: b #c", "\"'", "\r\n", "\u2028\x7f", "🌱"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip("no job file or separator is such text")
		}
		d := draft.New(jobFileOutline())
		d.SetDialect(specs.Dialect{FieldsTerminatedBy: &text})
		column := specs.Column{Column: shards.Column{Name: "a"}, Source: specs.Source{Default: &text, Nulls: []string{text}}}
		d.Take(&suggest.Result{Columns: []suggest.Column{{Column: column}}})
		file, err := parseJobFile("job.yaml", []byte(d.String()))
		tt.Check(t, err)
		c := Config{Job: job.New()}
		separator := findSetting("fields-terminated-by")
		tt.Check(t, separator.set(&c, file.settings[separator].values[0]))
		if got := *c.Job.Transform.Settings.Dialect.FieldsTerminatedBy; got != text {
			t.Errorf("the separator %q reads back as %q", text, got)
		}
		if diff := cmp.Diff(column.Source, file.columns[0].Source); diff != "" {
			t.Error(diff)
		}
	})
}
