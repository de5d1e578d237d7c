package assign_test

import (
	"errors"
	"strings"
	"testing"

	"stageload/stage/specs"
	"stageload/transform/statement"
	"stageload/transform/statement/assign"
)

func newEvaluator(t testing.TB, s specs.Statement, list []string, types map[string]string) (*assign.Evaluator, assign.Options) {
	t.Helper()
	o := optionsFor(t, s, list, types)
	e, err := assign.New(o)
	if err != nil {
		t.Fatalf("%s: %v", s.Set, err)
	}
	return e, o
}

// example is SET v = value, for a line with the one field @a.
type example struct{ column, value, field, want string }

func (x example) prepare(t testing.TB) (*assign.Evaluator, [][]byte) {
	t.Helper()
	s := specs.Statement{Charset: "utf8mb4", Collation: "utf8mb4_0900_ai_ci", Set: "V = " + x.value}
	e, o := newEvaluator(t, s, []string{"@A"}, map[string]string{"v": x.column})
	return e, recordOf(o, []string{x.field})
}

// commonExamples must not allocate.
var commonExamples = []example{
	{"TEXT", "NULLIF(@a, '')", "", `\N`},
	{"TEXT", "NULLIF(@a, 'NULL')", "null", `\N`},
	{"TEXT", "NULLIF(@a, 'NULL')", "Émile", "Émile"},
	{"TEXT", "CONCAT(TRIM(@a), '-', 5)", " 東京 ", "東京-5"},
	{"TEXT", "TRIM(@a)", " ", ""},
	{"INT", "NULLIF(@a, '')", "1.5", "1.5"},
	{"BOOL", "IF(@a = 'Y', 1, 0)", "y", "1"},
	{"BLOB", "UNHEX(@a)", "100ff", "\x01\x00\xff"},
	{"INT", "@a * 1", "2.5", "2"},
	{"INT", "IF(@a = 0, NULL, 10 / @a)", "0", `\N`},
	{"DECIMAL(10,2)", "@a / 100", "1999.5", "20.00"},
	{"DECIMAL(10,2)", "IF(@a = '', '0', @a * 1.1)", "1.11", "1.22"},
	{"FLOAT", "@a * 1.1", "3", "3.3"},
	{"FLOAT", "@a / 3", "1", "0.3333333432674408"},
	{"VARCHAR(30)", "@a * 1000", "1e12", "1e15"},
	{"VARCHAR(5)", "@a / 3", "1", "0.333"},
	{"ENUM('a','b')", "@a + 1", "1", "b"},
	{"BIT(12)", "@a + 1", "4", "\x00\x05"},
	{"DATE", "STR_TO_DATE(@a, '%d %M %Y %T')", "5 March 2024 10:00:00", "2024-03-05"},
	{"DATETIME", "FROM_UNIXTIME(@a)", "1735689600.5", "2025-01-01 05:30:01"},
	{"DATETIME(3)", "FROM_UNIXTIME(@a / 1000)", "1735689600123", "2025-01-01 05:30:00.123"},
	{"TEXT", "FROM_UNIXTIME(@a, '%D %b %Y')", "0", "1st Jan 1970"},
	{"DATETIME", "FROM_UNIXTIME(@a)", "-1", `\N`},

	{"DECIMAL(6,2)", "'12.50'", "", "12.50"},
	{"INT", "-5", "", "-5"},
	{"INT", "2.5", "", "3"},
	{"INT", "NULL", "", `\N`},
	{"TEXT", "1 / 3", "", "0.333333333"},
	{"BIT(12)", "b'101'", "", "\x00\x05"},
	{"BINARY(3)", "0x00FF", "", "\x00\xff\x00"},
	{"BLOB", "x''", "", ""},
	{"TIMESTAMP(3)", "FROM_UNIXTIME(1735689600.123)", "", "2025-01-01 05:30:00.123"},
}

func TestCommonValuesAllocateNothing(t *testing.T) {
	for _, x := range commonExamples {
		e, record := x.prepare(t)
		if err := e.Apply(record); err != nil || shown(record[1]) != x.want {
			t.Errorf("%q gives %q, %v", x, shown(record[1]), err)
		}
		if n := testing.AllocsPerRun(20, func() { _ = e.Apply(record) }); n > 0 {
			t.Errorf("%q allocates %v times", x, n)
		}
	}
}

func BenchmarkApply(b *testing.B) {
	for _, x := range commonExamples {
		b.Run(x.value, func(b *testing.B) {
			e, record := x.prepare(b)
			for b.Loop() {
				_ = e.Apply(record)
			}
		})
	}
}

func TestRejects(t *testing.T) {
	for _, x := range []example{
		{"INT", "@a + 1", "abc", `"abc" is not a number`},
		{"INT", "1 / @a", "0", "divides by zero"},
		{"DOUBLE", "@a * @a", "1e200", "out of range"},
		{"BIGINT", "(@a DIV 1) + 1", "9223372036854775807", "out of range"},
		{"BLOB", "UNHEX(@a)", "4G", `"4G", which is not hexadecimal`},
		{"DATE", "STR_TO_DATE(@a, '%Y-%m-%d')", "2023-02-29", `"2023-02-29", which is no real time`},
		{"TEXT", "NULLIF(@a, 'ss')", "ß", "details of a collation"},
		{"ENUM('a')", "@a + 1", "1", `"2" stands for no value`},
		{"LONGTEXT", "CONCAT(" + strings.Repeat("@a, ", 64) + "@a)", strings.Repeat("a", 1<<20), "64 MiB"},
	} {
		e, record := x.prepare(t)
		if err := e.Apply(record); err == nil || !strings.Contains(err.Error(), x.want) || !strings.Contains(err.Error(), `"V"`) {
			t.Errorf("%.40s: got %v, want %q", x.value, err, x.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for set, want := range map[string]string{
		"v = @z":                          `variable "@z" is not in the column list`,
		"v = w, w = 1":                    `column "w" is read before`,
		"v = v + 1":                       `column "v" is read before`,
		"v = DEFAULT":                     "DEFAULT",
		"v = NOW()":                       "NOW",
		"v = 1 / 0":                       "divides by zero",
		"v = 1e999":                       "out of range",
		"v = dt + 1":                      "a date or a time cannot be used as a number",
		"v = CONCAT(f)":                   "a FLOAT column cannot be used as text",
		"v = @a IN (1, 'a')":              "mixes numbers",
		"v = STR_TO_DATE(@a, @b)":         "must be a text in quotes",
		"v = STR_TO_DATE(@a, '%Y-%m')":    "neither a whole date",
		"v = FROM_UNIXTIME(@a, '%x-%v')":  "has %x",
		"dt = STR_TO_DATE(@a, '%H:%i')":   "a time of day cannot be stored",
		"i = STR_TO_DATE(@a, '%Y-%m-%d')": "cannot be stored in INT",
	} {
		_, err := assign.New(optionsFor(t, specs.Statement{Set: set}, columnList, listTypes))
		if !errors.Is(err, statement.ErrUnsupported) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", set, err, want)
		}
	}
}

func TestAssignmentsRunInOrderOnStoredValues(t *testing.T) {
	s := specs.Statement{Set: "a = a * @x, b = a / 4, a = a + 1"}
	e, o := newEvaluator(t, s, []string{"@x", "a", "@x"}, map[string]string{"a": "INT", "b": "DECIMAL(5,2)"})
	record := recordOf(o, []string{"9", "+03", "1.1"})
	if err := e.Apply(record); err != nil || string(record[1]) != "4" || string(record[3]) != "0.75" {
		t.Errorf("got %q, %v", record, err)
	}
	if e.IsIdle() || e.Assigns(0) || !e.Assigns(1) || !e.Assigns(3) || e.MetInstant() {
		t.Error("the evaluator describes itself wrongly")
	}
}

func TestMetInstant(t *testing.T) {
	for value, want := range map[string]bool{"FROM_UNIXTIME(1)": true, "FROM_UNIXTIME(@a)": true, "IF(@a, NULL, FROM_UNIXTIME(@a))": false} {
		e, record := example{"DATETIME", value, "1", ""}.prepare(t)
		if before, err := e.MetInstant(), e.Apply(record); before || err != nil || e.MetInstant() != want {
			t.Errorf("%s: %t before the first row, and %t after it, %v", value, before, e.MetInstant(), err)
		}
	}
}

func TestCharsetIsForTextAlone(t *testing.T) {
	types := map[string]string{"t": "TEXT", "bin": "BLOB", "flags": "BIT(8)", "t2": "TEXT", "bin2": "BLOB"}
	s := specs.Statement{Charset: "cp1251", Set: "t2 = @v, bin2 = @v"}
	e, o := newEvaluator(t, s, []string{"t", "untyped", "bin", "flags", "@v"}, types)
	record := recordOf(o, []string{"\xe4", "\xe4", "\x98", "\x98", "\xe4"})
	err := e.Apply(record)
	for i, want := range []string{"д", "д", "\x98", "\x98", "\xe4", "д", "\xe4"} {
		if err != nil || string(record[i]) != want {
			t.Errorf("%s is %q, want %q: %v", o.Fields[i], record[i], want, err)
		}
	}
	if err := e.Apply(recordOf(o, []string{"\x98"})); err == nil || !strings.Contains(err.Error(), "not in cp1251") {
		t.Errorf("a byte with no character gives %v", err)
	}
	e, o = newEvaluator(t, specs.Statement{Charset: "latin1", Set: "t2 = CONCAT(t, CONCAT(@v, ''))"}, []string{"t", "@v"}, types)
	if err := e.Apply(recordOf(o, []string{"a", "\xe9"})); err == nil || !strings.Contains(err.Error(), "may garble") {
		t.Errorf("a function of a variable beside a column gives %v", err)
	}
	if e, _ := newEvaluator(t, specs.Statement{Charset: "utf8mb4"}, []string{"t"}, types); !e.IsIdle() {
		t.Error("UTF-8 with no SET is not idle")
	}
}

func TestNames(t *testing.T) {
	if err := assign.CheckCharset("sjis"); !errors.Is(err, statement.ErrUnsupported) || !strings.Contains(err.Error(), "latin1") {
		t.Errorf("sjis gives %v", err)
	}
	for name, isValid := range map[string]bool{"": true, "binary": true, "utf8mb4_de_pb_0900_ai_ci": true, "latin1": false, "a_b c": false} {
		if err := assign.CheckCollation(name); (err == nil) != isValid {
			t.Errorf("%q gives %v", name, err)
		}
	}
}

func TestLongFieldsAreComparedWithinTheLimit(t *testing.T) {
	for _, x := range []example{
		{"INT", "@a = 1", "1." + strings.Repeat("0", 4<<20), "1"},
		{"INT", "@a IN (" + strings.Repeat("'x', ", 100) + "'y')", strings.Repeat("\xe9", 1<<20), "0"},
	} {
		s := specs.Statement{Charset: "latin1", Collation: "latin1_swedish_ci", Set: "v = " + x.value}
		e, o := newEvaluator(t, s, []string{"@a"}, map[string]string{"v": x.column})
		record := recordOf(o, []string{x.field})
		if err := e.Apply(record); err != nil || string(record[1]) != x.want {
			t.Errorf("%.20s gives %q, %v; want %s", x.value, record[1], err, x.want)
		}
	}
}

func TestVariablesThatDifferOnlyInAccentsAreRefused(t *testing.T) {
	for other, isRefused := range map[string]bool{"@é": true, "@ü": false, "@e2": false} {
		if _, err := assign.New(optionsFor(t, specs.Statement{Set: "v = @e"}, []string{"@e", other}, nil)); (err != nil) != isRefused {
			t.Errorf("beside %s: got %v", other, err)
		}
	}
}
