package statement_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"stageload/stage/specs"
	"stageload/transform/statement"
)

const start = "LOAD DATA LOCAL INFILE 'f' INTO TABLE t "

func TestLoadData(t *testing.T) {
	for text, change := range map[string]func(*statement.LoadData){
		start:             func(*statement.LoadData) {},
		start + "();;":    func(*statement.LoadData) {},
		start + "# end":   func(*statement.LoadData) {},
		start + "--":      func(*statement.LoadData) {},
		start + "--\fend": func(*statement.LoadData) {},
		"/* a */load/**/data -- b\n low_priority local # c\n infile\"f\"into table`t`": func(*statement.LoadData) {},
		"LOAD DATA INFILE 'f' INTO TABLE t":                                            func(l *statement.LoadData) { l.IsLocal = false },
		`LOAD DATA LOCAL INFILE 'C:\\it''s\t\0\Z\%\q\'' replace INTO TABLE logs.2025_a`: func(l *statement.LoadData) {
			l.File, l.Modifier, l.Database, l.Table = "C:\\it's\t\x00\x1a\\%q'", statement.Replace, "logs", "2025_a"
		},
		"LOAD DATA LOCAL INFILE 'f' IGNORE INTO TABLE `a``b` . `c\\`": func(l *statement.LoadData) {
			l.Modifier, l.Database, l.Table = statement.Ignore, "a`b", `c\`
		},
		start + "/*!40101 CHARACTER SET Latin1 */":  func(l *statement.LoadData) { l.Charset = "latin1" },
		start + "/*! CHARSET 'binary'*/":            func(l *statement.LoadData) { l.Charset = "binary" },
		start + "/*!080000 CHAR SET utf8*/":         func(l *statement.LoadData) { l.Charset = "utf8" },
		start + "/*!90000 CHARACTER SET latin1 */":  func(*statement.LoadData) {},
		start + "/*!100100 CHARACTER SET latin1 */": func(*statement.LoadData) {},
		start + `COLUMNS ESCAPED BY '' OPTIONALLY ENCLOSED BY '"' TERMINATED BY 0x2c LINES TERMINATED BY '\r\n' STARTING BY b'1111000' IGNORE 2 ROWS`: func(l *statement.LoadData) {
			l.Dialect = specs.Dialect{
				FieldsTerminatedBy: new(","), FieldsEnclosedBy: new(`"`), FieldsEscapedBy: new(""),
				LinesStartingBy: new("x"), LinesTerminatedBy: new("\r\n"), IgnoreLines: new(2),
			}
		},
		start + "(A, `b c`, @V, @'w x', @, 1st, é)": func(l *statement.LoadData) { l.Fields = []string{"A", "b c", "@v", "@w x", "@", "1st", "é"} },
	} {
		want := statement.LoadData{IsLocal: true, File: "f", Table: "t", Dialect: specs.Dialect{
			FieldsTerminatedBy: new("\t"), FieldsEnclosedBy: new(""), FieldsEscapedBy: new(`\`),
			LinesStartingBy: new(""), LinesTerminatedBy: new("\n"), IgnoreLines: new(0),
		}}
		change(&want)
		got, err := statement.ParseLoadData(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", text, err, diff)
		}
	}
}

func checkErrors(t *testing.T, kind error, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if _, err := statement.ParseLoadData(text); !errors.Is(err, kind) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s: got %v, want %q", text, err, want)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	checkErrors(t, statement.ErrSyntax, map[string]string{
		"":                                  "at its end: expected LOAD",
		"LOAD DATA LOCAL\nINFILE f":         `in line 2, near "f"`,
		"LOAD DATA LOCAL INFILE 'f":         "quote is never closed",
		start + "/* a":                      "never closed",
		start + "/*!40101 (a)":              "never closed",
		start + "FIELDS":                    "expected TERMINATED BY",
		start + "FIELDS OPTIONALLY ESCAPED": "expected ENCLOSED",
		start + "IGNORE 1.5 LINES":          "a number of lines",
		start + "IGNORE 1":                  "expected LINES",
		start + "(a,)":                      "expected a name",
		start + "ſet a = 1":                 "the end of the statement",
		start + "; SELECT 1":                "the end of the statement",
		start + "SET @a = 1":                "expected a name",
		start + "SET a = 1 +":               "expected a value",
		start + "SET a = x'1'":              "the end of the statement",
		start + "SET a = IF(1, 2)":          "arguments for IF",
		start + "SET a = TRIM(LEADING 'a')": "expected FROM",
	})
}

func TestRefusals(t *testing.T) {
	checkErrors(t, statement.ErrUnsupported, map[string]string{
		"LOAD XML LOCAL INFILE 'f' INTO TABLE t": "no LOAD XML",
		start + "PARTITION (p0)":                 "leave out PARTITION",
		start + "FIELDS TERMINATED BY x'FE'":     "not UTF-8",
		start + "(`@a`)":                         "starts like a variable's",
		start + "(t.a)":                          "name of a column alone",
		start + "SET a = now()":                  "no function NOW",
		start + "SET a = CONCAT(MD5(@a))":        "no function MD5",
		start + "SET a = `IF`(1, 2, 3)":          "no function IF",
		start + "SET a = current_timestamp":      "no CURRENT_TIMESTAMP",
		start + "SET a = CASE WHEN 1 THEN 2 END": "no CASE",
		start + "SET a = (SELECT 1)":             "no SELECT",
		start + "SET a = 1 IN (SELECT 1)":        "no SELECT",
		start + "SET a = @a NOT LIKE 'b'":        "no LIKE",
		start + "SET a = @a + INTERVAL 1 DAY":    "no INTERVAL",
		start + "SET a = @a COLLATE latin1_bin":  "no COLLATE",
		start + "SET a = (@n := @n + 1)":         "no :=",
		start + "SET a = @a | 1":                 "no |",
		start + "SET a = @a IS NOT TRUE":         "no IS TRUE",
		start + "SET a = @@time_zone":            "no system variables",
		start + "SET a = DEFAULT(b)":             "no DEFAULT()",
		start + "SET a = _latin1'b'":             "start with _LATIN1",
		start + "SET a = DATE '2024-03-05'":      "start with DATE",
		start + "SET a = '\xff'":                 "not UTF-8",

		start + strings.Repeat(" ", statement.MaxBytes): "longer than 1 MiB",

		start + "(a" + strings.Repeat(", @a", 4096) + ")":     "more than 4096 fields",
		start + "SET a = 1" + strings.Repeat(", a = 1", 4096): "more than 4096 assignments",
	})
	for _, opening := range []string{"(", "-", "+", "!", "NOT ", "1+", "1 OR ", "TRIM(", "CONCAT(", "1 IN ("} {
		checkErrors(t, statement.ErrUnsupported, map[string]string{start + "SET a = " + strings.Repeat(opening, 1000) + "1": "more than 200 deep"})
	}
}

// Work that grew with the square of the length would take minutes.
func TestLongStatementsTakeLinearTime(t *testing.T) {
	for _, c := range []struct{ head, unit, tail string }{
		{"SET a = CONCAT(", "'abcdefghijklmnopqrst', ", "1)"}, {"SET ", "a = " + strings.Repeat(" ", 300) + "1, ", "a = 1"}, {"SET a = '", `\n`, "'"},
		{"", "/* a */ ", ""}, {"", "/*!40101 */", ""}, {"", "-- a\n", ""}, {"(", "1", "a)"},
	} {
		text := start + c.head + strings.Repeat(c.unit, (statement.MaxBytes-100)/len(c.unit)) + c.tail
		began := time.Now()
		if _, err := statement.ParseLoadData(text); err != nil || time.Since(began) > 30*time.Second {
			t.Errorf("%q takes %s: %v", c.unit, time.Since(began), err)
		}
	}
}
