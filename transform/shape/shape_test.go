package shape_test

import (
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/expr-lang/expr/file"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/shape"
)

// format is a log's, with a field of each kind. The last two are always NULL.
var format = logformat.Format{Columns: []shards.Column{
	{Name: "ts", Type: shards.DateTimeOf(3), NotNull: true},
	{Name: "url", Type: shards.MediumText},
	{Name: "method", Type: shards.VarCharOf(32)},
	{Name: "status", Type: shards.SmallIntUnsigned},
	{Name: "bytes", Type: shards.BigIntUnsigned},
	{Name: "seconds", Type: shards.DecimalOf(18, 6)},
	{Name: "x-raw", Type: shards.PlainText},
	{Name: "referer", Type: shards.MediumText},
	{Name: "port", Type: shards.SmallIntUnsigned},
}}

func record() logformat.Record {
	var r logformat.Record
	for _, text := range []string{"2026-03-28 23:30:00.250", "/é/b?q=1", "GET", "404", "18446744073709551615", "0.1", "A\xff\xc3B"} {
		r = append(r, []byte(text))
	}
	return append(r, nil, nil)
}

func compile(name, expression string) (*shape.Evaluator, error) {
	spec := specs.Spec{Sources: []specs.Source{{Value: expression}}, Zones: specs.Zones{Table: "Europe/Berlin"}}
	spec.Layout.Columns = []shards.Column{{Name: name}}
	return shape.New(spec, format, nil)
}

// evaluate returns an expression's value, or NULL, or its error after "wrong: " or "fails: ".
func evaluate(expression string, r logformat.Record) string {
	e, err := compile("c", expression)
	if err != nil {
		return "wrong: " + err.Error()
	}
	shaped, err := e.Shape(r)
	switch {
	case err != nil:
		return "fails: " + errors.Unwrap(err).Error()
	case shaped[len(r)] == nil:
		return "NULL"
	default:
		return string(shaped[len(r)])
	}
}

var values = [][2]string{
	{`port >= 400`, "NULL"}, {`not (port >= 400)`, "1"}, {`port != 80`, "1"}, {`port == port`, "NULL"},
	{`referer == nil`, "1"}, {`url == nil`, "0"}, {`nil != url`, "1"}, {`port ?? 0`, "0"}, {`seconds ?? 0`, "0.1"},
	{`referer startsWith "/"`, "NULL"}, {`referer not startsWith "/"`, "1"}, {`referer not in ["a"]`, "1"}, {`port not in [1]`, "1"},
	{`port > 1 or status > 1`, "1"}, {`port > 1 and status > 1`, "0"}, {`port > 1 ? "a" : "b"`, "b"}, {`is_bot(referer)`, "NULL"},
	{`referer + "a"`, "NULL"}, {`lower(referer)`, "NULL"}, {`len(referer)`, "NULL"}, {`url_path(referer)`, "NULL"}, {`-port`, "NULL"},
	{`any(split(referer, ","), # == "a")`, "0"}, {`join(["a", referer])`, "NULL"}, {`""`, ""}, {`url[0:0]`, ""},

	{`bytes`, "18446744073709551615"}, {`bytes ?? 0`, "18446744073709551615"}, {`bytes > 9223372036854775807`, "1"},
	{`bytes == 18446744073709551614.0`, "0"}, {`bytes + 1`, "18446744073709551616"}, {`bytes % 10`, "5"}, {`bytes < 1`, "0"},
	{`9223372036854775807 + 1`, "9223372036854775808"}, {`2 ** 70`, "1180591620717411303424"}, {`abs(-9223372036854775807 - 1)`, "9223372036854775808"},
	{`seconds + 0.2`, "0.3"}, {`seconds * 3 == 0.3`, "1"}, {`1_000.000000000000000001 * 1e3`, "1000000.000000000000001"},
	{`status / 8`, "50.5"}, {`2 / 3`, "0.666666666666666666666666666667"}, {`round(2.5)`, "3"}, {`round(-1.005, 2)`, "-1.01"}, {`int(-2.7)`, "-2"},
	{`status in 400..499`, "1"}, {`status in [200, 404.0]`, "1"}, {`400 <= status < 404`, "0"}, {`max(status, seconds)`, "404"},
	{`int(" 12 ") + float("0.5")`, "12.5"}, {`int("")`, "NULL"}, {`string(status) + "!"`, "404!"},

	{`ts`, "2026-03-28 23:30:00.250"}, {`ts + duration("2h")`, "2026-03-29 01:30:00.25"}, {`string(ts + duration("2h"))`, "2026-03-29 03:30:00.25"},
	{`ts.Day()`, "29"}, {`ts.Unix()`, "1774740600"}, {`ts.Format("2006-01-02 -0700")`, "2026-03-29 +0100"},
	{`ts >= "2026-03-29"`, "1"}, {`ts >= "2026-03-29T00:00:00Z"`, "0"}, {`(ts - date("2026-03-29")).Seconds()`, "1800.25"},
	{`date(string(ts)) == ts`, "1"}, {`let s = string(ts); date(s) == ts`, "1"}, {`all([string(ts)], date(#) == "2026-03-29 00:30:00.25")`, "1"},

	{`$env["x-raw"]`, "A\xff\xc3B"}, {`lower($env["x-raw"])`, "a\xff\xc3b"}, {`$env["x-raw"][1:-1]`, "\xff\xc3"}, {`join(split($env["x-raw"], ""))`, "A\xff\xc3B"},
	{`url[1:2]`, "é"}, {`url[:indexOf(url, "?")]`, "/é/b"}, {`url[5:2]`, ""}, {`split(url, "/")[1]`, "é"}, {`get(split(url, "/"), 9)`, "NULL"},
	{`url | url_path() | upper()`, "/É/B"}, {`url_path(lower(url))`, "/é/b"}, {`url matches "^/.+\\?"`, "1"}, {`"/" < url`, "1"},
	{`let url = method; url + url`, "GETGET"}, {`any(["/x", "/é"], url startsWith #)`, "1"}, {`METHOD in ["GET", "HEAD"]`, "1"},
	{`replace(method, "E", "")`, "GT"}, {`if status >= 400 { "bad" } else { nil }`, "bad"},

	{`status / (status - 404)`, "fails: division by zero"}, {`int(method)`, `fails: "GET" is not a number`}, {`int("1.5")`, `fails: "1.5" is not a whole number`},
	{`float("1e9999")`, "fails: a number has more than 400 digits"}, {`bytes ** 30`, "fails: a number has more than 400 digits"},
	{`split(url, "/")[9]`, "fails: the list has no item at that position; get() gives nil for that"},
	{`unhex(method)`, "fails: unhex: the text is not pairs of hexadecimal digits"},
	{`date("9999-12-31") + duration("100h")`, "fails: the time is out of range"},
	{`let a = url;` + strings.Repeat(`let a = a + a;`, 40) + `a`, "fails: the text is longer than 16 MiB"},
}

func TestValues(t *testing.T) {
	for _, c := range values {
		if got := evaluate(c[0], record()); got != c[1] {
			t.Errorf("%s gives %q, want %q", c[0], got, c[1])
		}
	}
}

// Simple filters do without the virtual machine, which computes the same expression for a column.
func TestFiltersAgreeWithValues(t *testing.T) {
	tests := []string{`status == 404`, `method != "GET"`, `port > 1`, `not (referer startsWith "/")`, `url == nil`, `int(method) > 1`}
	broken := record()
	broken[3] = []byte("no number")
	for _, left := range tests {
		for _, right := range tests {
			for _, form := range []string{"%s and %s", "%s or %s", "!(%s && %s)", "not (%s) || %s"} {
				expression := fmt.Sprintf(form, left, right)
				filter, err := shape.New(specs.Spec{Where: expression}, format, nil)
				if err != nil {
					t.Fatal(err)
				}
				for _, r := range []logformat.Record{record(), broken} {
					got := "1"
					if shaped, err := filter.Shape(r); err != nil {
						got = "fails: " + errors.Unwrap(err).Error()
					} else if shaped == nil {
						got = "0"
					}
					if want := evaluate(expression, r); got != want {
						t.Errorf("%s gives %q as a filter, and %q as a value", expression, got, want)
					}
				}
			}
		}
	}
}

func TestMistakesHaveTheirPlace(t *testing.T) {
	for _, c := range []struct {
		expression string
		character  int
		message    string
	}{
		{`"é" + uri`, 7, `no field "uri"; choose from ts, url, method, status, bytes, seconds, $env["x-raw"], referer, port`},
		{`url_pat(url)`, 1, "choose from url_path, "},
		{`ts < now()`, 6, `no function "now"`},
		{`ts.Local()`, 4, "no such method"},
		{`url == null`, 8, "NULL is written nil"},
		{`status == "404"`, 8, "cannot take a whole number and text"},
		{`status in ["404"]`, 8, "cannot take a whole number and text"},
		{`url in ["10.0.0.0/8"]`, 5, "write mask_ip("},
		{`port ?? "-"`, 6, "give both one type"},
		{`not url startsWith "/"`, 5, "in parentheses"},
		{`status = 1`, 8, "unexpected"},
		{`ts > "soon"`, 4, `"soon"`},
		{`lower(status)`, 1, "lower takes (text), and is given (a whole number)"},
		{`mask_ip(url, status, 48)`, 1, "mask_ip(address, ipv4_bits, ipv6_bits)"},
		{`mask_ip(url, 33, 48)`, 1, "mask_ip: "},
		{`url matches "("`, 13, "missing closing )"},
		{`bytes > 18446744073709551615`, 28, "write 18446744073709551615.0"},
		{`len(1..status)`, 6, "a range can only follow in"},
		{`any(split(url, ""), url contains #)`, 21, "can read only #"},
		{`split(url, "/")`, 1, "cannot hold a list"},
		{"url == \"\xff\"", 1, "must be UTF-8"},
		{`$env`, 1, "cannot have this"},
		{`{a: 1}`, 1, "cannot have this"},
		{strings.Repeat("(", 60) + "true" + strings.Repeat(" ?: true)", 60), 1, "too large"},
	} {
		_, err := compile("c", c.expression)
		if mistake, ok := errors.AsType[*shape.Error](err); !ok || mistake.Offset+1 != c.character || !strings.Contains(mistake.Message, c.message) {
			t.Errorf("%s gives %v, want %q at character %d", c.expression, err, c.message, c.character)
		}
	}
}

func TestDefaultTypes(t *testing.T) {
	for _, c := range [][3]string{
		{"url", `url_without(url, "token")`, "MEDIUMTEXT"}, {"method", `lower(method)`, "VARCHAR(32)"}, {"method", `url`, "MEDIUMTEXT"},
		{"bytes", `bytes * 8`, "BIGINT UNSIGNED"}, {"status", `status >= 400`, "TINYINT"}, {"status", `bytes`, "BIGINT UNSIGNED"},
		{"ts", `ts + duration("1h")`, "DATETIME(3)"}, {"seconds", `seconds ?? 0`, "DECIMAL(18,6)"}, {"url", `uuid(url)`, "BINARY(16)"},
		{"c", `bytes ?? 0`, "BIGINT UNSIGNED"}, {"c", `status + 1`, "BIGINT"}, {"c", `status / 3`, "DECIMAL(65,30)"},
		{"c", `country(url)`, "CHAR(2)"}, {"c", `country(url) ?? "unknown"`, "VARCHAR(255)"}, {"c", `status > 1 ? "yes" : "no"`, "VARCHAR(255)"},
		{"c", `url + method`, "MEDIUMTEXT"}, {"c", `asn(url)`, "INT UNSIGNED"},
	} {
		e, err := compile(c[0], c[1])
		if err != nil {
			t.Fatal(err)
		}
		if got := e.DefaultColumn(0).Type.String(); got != c[2] {
			t.Errorf("%s as %s is %s, want %s", c[1], c[0], got, c[2])
		}
	}
}

func TestArithmeticIsExact(t *testing.T) {
	random, r := rand.New(rand.NewPCG(1, 2)), record()
	for range 500 {
		a, b := new(big.Int).SetUint64(random.Uint64()>>random.IntN(64)), big.NewInt((random.Int64()>>random.IntN(63)|1)*int64(1-2*random.IntN(2)))
		r[4] = []byte(a.String())
		for operator, want := range map[string]*big.Int{
			"+": new(big.Int).Add(a, b), "-": new(big.Int).Sub(a, b), "*": new(big.Int).Mul(a, b), "%": new(big.Int).Rem(a, b),
		} {
			if got := evaluate(fmt.Sprintf("bytes %s %d", operator, b), r); got != want.String() {
				t.Fatalf("%d %s %d gives %s, want %d", a, operator, b, got, want)
			}
		}
	}
}

func TestFieldNamesLeaveOutFunctionsAndVariables(t *testing.T) {
	got, err := shape.FieldNames(`let a = a + b; url_path(a) + $env["c d"]`, `ts.Hour() > b`)
	if want := []string{"a", "b", "c d", "ts"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

// checkNoCrash fails if an expression that passes the check meets a value of another type than was checked.
func checkNoCrash(t *testing.T, expression string) (hasCompiled bool) {
	t.Helper()
	e, err := compile("c", expression)
	if _, isMistake := errors.AsType[*shape.Error](err); isMistake {
		return false
	} else if err != nil {
		t.Fatal(expression, err)
	}
	e.DefaultColumn(0)
	for _, r := range []logformat.Record{record(), make(logformat.Record, len(format.Columns))} {
		_, err := e.Shape(r)
		_, isCrash := errors.AsType[runtime.Error](err)
		if _, isOfMachine := errors.AsType[*file.Error](err); isCrash || isOfMachine {
			t.Fatal(expression, err)
		}
	}
	return true
}

func TestCheckedExpressionsDoNotCrash(t *testing.T) {
	parts := strings.Fields(`nil true 0 -3 1.5 "" "2026-01-01" ts url status bytes seconds referer port [] [nil] [1,2.5] ["a",referer] duration("1h") split(url,"/")`)
	shapes := strings.Fields(`@+@ @-@ @*@ @/@ @%@ @**@ -@ !@ @==@ @!=@ @<@ @??@ @?@:@ @&&@ @[@] @[@:@] [@,@] len(@) first(@) get(@,@) join(@) join(@,@) split(@,@,@)
		string(@) int(@) float(@) round(@,@) abs(@) max(@,@) lower(@) trim(@,@) replace(@,@,@) date(@) duration(@) any(@,#==@) url_path(@) is_bot(@)
		@.Unix() @.Format(@) @.Seconds()`)
	shapes = append(shapes, "@ in @", "@ in @..@", "@ contains @", `@ matches "a"`, "let v = @; v ?? @")
	random, compiled := rand.New(rand.NewPCG(3, 4)), 0
	for range 8000 {
		expression := shapes[random.IntN(len(shapes))]
		for strings.Contains(expression, "@") {
			expression = strings.Replace(expression, "@", "("+parts[random.IntN(1+random.IntN(len(parts)))]+")", 1)
		}
		if checkNoCrash(t, expression) {
			if compiled++; compiled%20 == 0 && len(expression) < 80 {
				parts = append(parts, expression)
			}
		}
	}
	if compiled < 500 {
		t.Errorf("only %d expressions have compiled", compiled)
	}
}

func FuzzExpression(f *testing.F) {
	for _, c := range values {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, expression string) {
		if expression != "" {
			checkNoCrash(t, expression)
		}
	})
}
