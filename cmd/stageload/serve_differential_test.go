package main

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"

	"stageload/loadinfile/mysqltest"
	"stageload/transform/statement"
	tt "stageload/transform/transformtest"
)

const (
	differentialTable = "(id INT PRIMARY KEY, name VARCHAR(60) NOT NULL DEFAULT 'none', old VARCHAR(60) CHARSET latin1, price DECIMAL(12,2) DEFAULT 1.5, n BIGINT," +
		" ratio DOUBLE, rough FLOAT, flags BIT(9), day DATE, at DATETIME, stamp TIMESTAMP NULL, raw VARBINARY(60), kind ENUM('a', 'b') NOT NULL DEFAULT 'b', doc JSON) CHARSET utf8mb4"
	differentialColumns = "id, HEX(name), HEX(old), price, n, ratio, rough + 0e0, flags + 0, day, at, stamp, HEX(raw), kind, doc"
)

// way is one in which a statement fills a column. A value is nil for NULL.
type way struct {
	column string
	set    string // in which @v is the field; "" if the field goes straight into the column
	value  func(*drawer) *string
}

// drawer draws values, with text in one character set.
type drawer struct {
	*rand.Rand
	charset string
}

func pick[T any](d *drawer, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *drawer) text(letters ...string) *string {
	var text string
	for range d.IntN(6) {
		text += pick(d, append(letters, "a", "N", "NULL", "null", " ", ",", ";", "|", "\t", "\n", "\r", `\`, `"`, "'", "^", "%", "\x00", ">")...)
	}
	switch d.charset {
	case "latin1":
		text, _ = charmap.Windows1252.NewEncoder().String(text)
	case "gbk":
		text, _ = simplifiedchinese.GBK.NewEncoder().String(text)
	}
	return &text
}

func anyText(d *drawer) *string {
	return d.text(map[string][]string{"latin1": {"é", "€"}, "gbk": {"東", "臺"}, "": {"é", "東"}, "utf8mb4": {"é", "😀"}}[d.charset]...)
}

func oldText(d *drawer) *string { return d.text("é") }

func whole(d *drawer) *string { return new(strconv.Itoa(d.IntN(2e6) - 1e6)) }

func moment(layout string) func(*drawer) *string {
	return func(d *drawer) *string { return new(time.Unix(1e6+d.Int64N(2e9), 0).UTC().Format(layout)) }
}

func orNull(value func(*drawer) *string) func(*drawer) *string { return orElse(nil, value) }

func orElse(other *string, value func(*drawer) *string) func(*drawer) *string {
	return func(d *drawer) *string { return pick(d, other, value(d), value(d)) }
}

func oneOf(texts ...string) func(*drawer) *string {
	return func(d *drawer) *string { return new(pick(d, texts...)) }
}

func someBytes(d *drawer) *string {
	return new(string([]byte{byte(d.Uint32()), byte(d.Uint32()), 0xE9}))
}

func unixTime(d *drawer) *string { return new(strconv.Itoa(1e6 + d.IntN(2e9))) }

var ways = []way{
	{"name", "", anyText}, {"name", "TRIM(@v)", anyText}, {"name", "CONCAT('<', @v, '>', id)", anyText}, {"name", "IF(@v = 'y', 'yes', 'no')", oneOf("y", "Y", "n", "")},
	{"old", "", orNull(oldText)}, {"old", "NULLIF(@v, 'null')", oneOf("NULL", "Null", "nul", "")},
	{"price", "", orNull(whole)}, {"price", "@v / 100", whole}, {"price", "@v * 1.07 + 0.5", orNull(whole)},
	{"n", "", orNull(whole)}, {"n", "NULLIF(@v, '')", orElse(new(""), whole)}, {"n", "id * 2 - @v", whole},
	{"ratio", "", oneOf("0.1", "-1e300", "2.5e-7")}, {"ratio", "@v / 7", whole},
	{"rough", "", oneOf("0.1", "-2.5e7")}, {"rough", "@v / 3", whole}, {"flags", "", oneOf("\x01A", "\x00\x00")}, {"flags", "@v + 1", oneOf("0", "300")},
	{"day", "", orNull(moment(time.DateOnly))}, {"day", "STR_TO_DATE(@v, '%d/%m/%Y')", orNull(moment("02/01/2006"))},
	{"at", "", moment(time.DateTime)}, {"at", "STR_TO_DATE(@v, '%b %e %Y %h:%i:%s %p')", moment("Jan 2 2006 03:04:05 PM")}, {"at", "FROM_UNIXTIME(@v)", unixTime},
	{"stamp", "", orNull(moment(time.DateTime))}, {"stamp", "FROM_UNIXTIME(@v)", orNull(unixTime)},
	{"raw", "", orNull(someBytes)}, {"raw", "UNHEX(@v)", func(d *drawer) *string { return new(hex.EncodeToString([]byte(*someBytes(d)))) }},
	{"kind", "", oneOf("a", "b")}, {"doc", "", orNull(oneOf(`{"a": [1, "x\\y"]}`, `"text"`, "3"))},
}

// drawnLoad is a statement from after its file's name, and a file that the server takes without a warning other than for duplicates.
type drawnLoad struct {
	*drawer
	fieldEnd, quote, escape, lineStart, lineEnd string
}

func drawLoad(random *rand.Rand) (text, file string) {
	d := &drawer{Rand: random}
	d.charset = pick(d, "", "utf8mb4", "latin1", "gbk")
	l := drawnLoad{d, pick(d, "\t", ",", ";", "|%"), pick(d, "", `"`, "'"), pick(d, `\`, `\`, "^"), pick(d, "", "", ">>"), pick(d, "\n", "\r\n", "|\n")}
	chosen := []way{{"id", "", func(d *drawer) *string { return new(strconv.Itoa(1 + d.IntN(300))) }}}
	for _, i := range d.Perm(len(ways))[:1+d.IntN(10)] {
		w := ways[i]
		isUnfit := w.set == "" && (w.column == "raw" && d.charset != "latin1" || w.column == "flags" && d.charset == "gbk")
		if !slices.ContainsFunc(chosen, func(c way) bool { return c.column == w.column }) && !isUnfit {
			chosen = slices.Insert(chosen, d.IntN(len(chosen)+1), w)
		}
	}
	var fields, set []string
	for _, w := range chosen {
		fields = append(fields, w.column)
		if w.set != "" {
			variable := "@" + w.column
			fields[len(fields)-1], set = variable, append(set, w.column+" = "+strings.ReplaceAll(w.set, "@v", variable))
		}
	}
	ignored, q := d.IntN(3), statement.QuoteString
	text = pick(d, "", "IGNORE", "REPLACE") + " INTO TABLE t"
	if d.charset != "" {
		text += " CHARACTER SET " + d.charset
	}
	text += fmt.Sprintf(" FIELDS TERMINATED BY %s OPTIONALLY ENCLOSED BY %s ESCAPED BY %s LINES STARTING BY %s TERMINATED BY %s IGNORE %d LINES (%s)",
		q(l.fieldEnd), q(l.quote), q(l.escape), q(l.lineStart), q(l.lineEnd), ignored, strings.Join(fields, ", "))
	if set != nil {
		text += " SET " + strings.Join(set, ", ")
	}
	file = strings.Repeat("a title"+l.lineEnd, ignored)
	for range 40 {
		var values []string
		for _, w := range chosen {
			values = append(values, l.field(w.value(d)))
		}
		file += l.lineStart + strings.Join(values, l.fieldEnd) + l.lineEnd
	}
	return text, file
}

// field writes a value, with or without quotes. The word NULL needs them, if there are any.
func (l drawnLoad) field(value *string) string {
	if value == nil {
		return l.escape + "N"
	}
	var text strings.Builder
	quote := pick(l.drawer, "", l.quote)
	if *value == "NULL" {
		quote = l.quote
	}
	for rest := *value; rest != ""; rest = rest[1:] {
		special := l.escape + l.quote
		if quote == "" {
			special += l.fieldEnd[:1] + l.lineEnd[:1]
		}
		if l.charset == "gbk" && rest[0] >= 0x80 { // the second byte may look like an escape
			text.WriteByte(rest[0])
			rest = rest[1:]
		} else if strings.IndexByte(special, rest[0]) >= 0 {
			text.WriteString(l.escape)
		}
		text.WriteByte(rest[0])
	}
	return quote + text.String() + quote
}

// TestServeAgreesWithTheServer takes more statements, and a seed, from STAGELOAD_TEST_STATEMENTS and STAGELOAD_TEST_SEED.
func TestServeAgreesWithTheServer(t *testing.T) {
	t.Parallel()
	count, _ := strconv.Atoi(cmp.Or(os.Getenv("STAGELOAD_TEST_STATEMENTS"), "30"))
	seed, _ := strconv.ParseUint(cmp.Or(os.Getenv("STAGELOAD_TEST_SEED"), "1"), 10, 64)
	f := startFront(t, differentialTable)
	f.db.Exec(t, "CREATE TABLE t "+differentialTable)
	f.db.DB.SetMaxIdleConns(0) // A session keeps a variable's character set from one statement to the next.
	ours, random := f.connect(), rand.New(rand.NewPCG(seed, 0))
	for n := range count {
		text, file := drawLoad(random)
		direct, err := f.db.DB.Conn(t.Context())
		tt.Check(t, err)
		theirs := uploader{t, direct}
		want, err := theirs.send(t.Context(), "theirs", text, strings.NewReader(file))
		isExpected := func(warning string) bool {
			return strings.HasPrefix(warning, "Note") || strings.Contains(warning, " 1062 ")
		}
		if err != nil {
			t.Fatalf("the server fails with %v:\n%s\n%q", err, text, file)
		}
		if warnings := slices.DeleteFunc(theirs.query("SHOW WARNINGS"), isExpected); len(warnings) > 0 {
			t.Fatalf("the server warns of %q:\n%s\n%q", warnings, text, file)
		}
		tt.Check(t, direct.Close())
		got, err := ours.send(t.Context(), fmt.Sprint(n), text, strings.NewReader(file))
		if err != nil {
			t.Fatalf("serve fails with %v:\n%s\n%q", err, text, file)
		}
		if warnings := slices.DeleteFunc(ours.query("SHOW WARNINGS"), isExpected); len(warnings) > 0 {
			t.Fatalf("serve warns of %q:\n%s\n%q", warnings, text, file)
		}
		// The server does not count a row that gives way to its exact copy.
		if got < want || got > want && !strings.HasPrefix(text, "REPLACE") {
			t.Errorf("%d rows are affected, and %d on the server:\n%s", got, want, text)
		}
		if diff := gocmp.Diff(rowsAsText(f.db.Rows(t, "SELECT "+differentialColumns+" FROM t")), f.rows(differentialColumns)); diff != "" {
			t.Fatalf("the rows differ (-server +serve):\n%s\n%s\n%q", diff, text, file)
		}
	}
	f.command("verify").want(t, 0)
}

func TestServeReadsGBKAsTheServerDoes(t *testing.T) {
	t.Parallel()
	const definition, text = "(id INT PRIMARY KEY, c VARCHAR(2)) CHARSET utf8mb4", "INTO TABLE t CHARACTER SET gbk"
	f := newFront(t, mysqltest.One(t), definition)
	f.start("--max-rejects", "100%")
	f.db.Exec(t, "CREATE TABLE t "+definition)
	var file []byte
	for code := 0x8140; code <= 0xFEFE; code++ {
		if trail := byte(code); trail >= 0x40 && trail != 0x7F && trail != 0xFF {
			file = append(fmt.Appendf(file, "%d\t", code), byte(code>>8), trail, '\n')
		}
	}
	direct, err := f.db.DB.Conn(t.Context())
	tt.Check(t, err)
	defer direct.Close()
	for _, c := range []uploader{f.connect(), {t, direct}} {
		_, err := c.send(t.Context(), "all", text, strings.NewReader(string(file)))
		tt.Check(t, err)
	}
	ours, theirs := f.rows("*"), rowsAsText(f.db.Rows(t, "SELECT * FROM t WHERE c NOT IN ('?', '')"))
	differing := slices.DeleteFunc(slices.Clone(theirs), func(row string) bool { _, isOurs := slices.BinarySearch(ours, row); return isOurs })
	if len(theirs) < 21_000 || len(differing) > 0 {
		t.Errorf("of the server's %d characters, serve reads these otherwise: %q", len(theirs), differing)
	}
}
