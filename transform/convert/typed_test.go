package convert

import (
	"strings"
	"testing"

	"stageload/shards"
	"stageload/stage/specs"
)

func TestTypedValues(t *testing.T) {
	for _, c := range []struct{ sqlType, value, want string }{
		{"FLOAT", "0.1", "0.1"},
		{"FLOAT", "0.10000000149011612", "0.1"},
		{"FLOAT", "1.2345678", "1.2345677614212036"},
		{"FLOAT", "3.4028235e+38", "3.4028234663852886e+38"},
		{"FLOAT", "1e-45", "1.4013e-45"},
		{"FLOAT", "1.23456789", "!`round`"},
		{"FLOAT", "1e39", "!range"},
		{"FLOAT UNSIGNED", "-1.5", "!range"},
		{"FLOAT(10,6)", "122.41942", "122.419418"},
		{"FLOAT(6,2)", "1.234", "!`round`"},
		{"FLOAT(6,2)", "1e39", "!range"},
		{"DOUBLE", "1.2345678", "1.2345678"},
		{"TEXT", "caf\xE9", "!binary type"},
		{"JSON", "[\"caf\xE9\"]", "!binary type"},
	} {
		columnType, err := shards.ParseType(c.sqlType)
		if err != nil {
			t.Fatal(err)
		}
		converter, err := New(shards.Column{Type: columnType}, specs.Source{}, shards.PlainText, Options{Tabular: true, Typed: true})
		if err != nil {
			t.Fatal(err)
		}
		got, altered, err := converter.Convert([]byte(c.value))
		if reason, fails := strings.CutPrefix(c.want, "!"); fails && (err == nil || !strings.Contains(err.Error(), reason)) || !fails && string(got) != c.want || altered {
			t.Errorf("%q in %s: got %q, %t, %v; want %s", c.value, c.sqlType, got, altered, err, c.want)
		}
	}
}
