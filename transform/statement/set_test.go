package statement_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"stageload/transform/statement"
)

// tree spells an expression with each call in brackets.
func tree(e statement.Expression) string {
	switch e.Kind {
	case statement.NullLiteral:
		return "NULL"
	case statement.DefaultValue:
		return "DEFAULT"
	case statement.StringLiteral:
		return "'" + e.Text + "'"
	case statement.BytesLiteral:
		return fmt.Sprintf("x'%x'", e.Text)
	case statement.Call:
		parts := []string{e.Text}
		for _, arg := range e.Args {
			parts = append(parts, tree(arg))
		}
		return "[" + strings.Join(parts, " ") + "]"
	default:
		return e.Text
	}
}

var trees = map[string]string{
	"1 + 2 * 3 - 4":                   "[- [+ 1 [* 2 3]] 4]",
	"-@A mod +2 div .5e+3":            "[DIV [% [- @a] 2] .5e+3]",
	"1--1":                            "[- 1 [- 1]]",
	"1--/**/1":                        "[- 1 [- 1]]",
	"1 /*!40101 + 2 */ # c":           "[+ 1 2]",
	"not a = 1 || !b && c != 2":       "[OR [NOT [= a 1]] [AND [NOT b] [<> c 2]]]",
	"a <=> b is not null":             "[NOT [IS NULL [<=> a b]]]",
	"a = b + 1 not in (true, false)":  "[= a [NOT [IN [+ b 1] 1 0]]]",
	`'a' "b" 'c''d'`:                  "'abc'd'",
	"concat(0xABC, x'', b'101', 0b1)": "[CONCAT x'0abc' x'' x'05' x'01']",
	"0xZ + 1e + `null`":               "[+ [+ 0xZ 1e] null]",
	"trim(a)":                         "[TRIM a ' ']",
	"trim(leading from a)":            "[LTRIM a ' ']",
	"trim(trailing 'x' from a)":       "[RTRIM a 'x']",
	"trim('x' from a)":                "[TRIM a 'x']",
	"if (a, null, (b))":               "[IF a NULL b]",
	"default":                         "DEFAULT",
}

func TestExpressions(t *testing.T) {
	for text, want := range trees {
		if set, err := statement.ParseSet("v := " + text); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := tree(set[0].Value); got != want {
			t.Errorf("%s is read as %s, want %s", text, got, want)
		}
	}
}

func TestWithAssigned(t *testing.T) {
	set, err := statement.ParseSet("B = 1, c = 2, C = 3")
	if got := statement.WithAssigned([]string{"@a", "b"}, set); err != nil || !slices.Equal(got, []string{"@a", "b", "c"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzStatement(f *testing.F) {
	f.Add(start + "CHARSET latin1 FIELDS TERMINATED BY ',' IGNORE 1 LINES (a, @b) SET `c``` = 1, d = @b")
	for text := range trees {
		f.Add(start + "SET v = " + text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if r := statement.NewReader(statement.QuoteString(text)); r.Take().Value != text || r.Finish() != nil {
			t.Errorf("%q does not come back from its quotes", text)
		}
		load, err := statement.ParseLoadData(text)
		if err != nil {
			if errors.Is(err, statement.ErrSyntax) == errors.Is(err, statement.ErrUnsupported) {
				t.Errorf("the error is not of one kind: %v", err)
			}
			return
		}
		formatted := statement.FormatSet(load.Set)
		if again, err := statement.ParseSet(formatted); err != nil || !reflect.DeepEqual(again, load.Set) {
			t.Errorf("%q is read as %+v (%v), want %+v", formatted, again, err, load.Set)
		}
	})
}
