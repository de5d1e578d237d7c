package convert

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"stageload/shards"
	"stageload/stage/specs"
)

const short = "VARCHAR(255)"

var suggestions = []struct {
	values, sqlType string
	source          specs.Source
}{
	{"1|-20| 3|", "BIGINT", plain},
	{`1|NA|\N|NA`, "BIGINT", specs.Source{Nulls: []string{"NA", `\N`}}},
	{"True|false", "TINYINT", plain},
	{"t|f|t", "TINYINT", plain},
	{"Yes|no", "TINYINT", plain},
	{"1,234.50|20.00", "DECIMAL(20,2)", grouped(",")},
	{"NO|NO", short, plain},
	{"t|f|x", short, plain},
	{"1.50|20.00", "DECIMAL(20,2)", plain},
	{"1.5|2", "DECIMAL(21,3)", plain},
	{"1.234,50|0,25", "DECIMAL(20,2)", comma},
	{"0.30000000000000004|1", "DOUBLE", plain},
	{"1.5e-9|2", "DOUBLE", plain},
	{"2024-03-05|5 Mar 2024", "DATE", plain},
	{"2024-03-05T00:00:00Z", "DATETIME", plain},
	{"2024-03-05 10:00:00.5", "DATETIME(6)", plain},
	{"10:00:00", "TIME", plain},
	{"01/02/2024|13/02/2024", "DATE", laidOut("%d/%m/%Y")},
	{"2/13/2024 1:00 PM", "DATETIME", laidOut("%m/%d/%Y %I:%M %p")},
	{"01/02/2024|03/04/2024", short, plain},
	{"01234|12345", short, plain},
	{"+4930123456", short, plain},
	{"555-1234|555.123.4567", short, plain},
	{"12345678901234567890", short, plain},
	{"1,234|5,678", short, plain},
	{"12E3|1e5", short, plain},
	{"NA|DE", short, plain},
	{"|", short, plain},
	{strings.Repeat("x", 200), "TEXT", plain},
	{strings.Repeat("x", 40000), "MEDIUMTEXT", plain},
}

func TestSuggest(t *testing.T) {
	for _, c := range suggestions {
		got, source := Suggest(bytes.Split([]byte(c.values), []byte("|")))
		if got.String() != c.sqlType || !cmp.Equal(source, c.source) {
			t.Errorf("%.40q: got %s %+v, want %s %+v", c.values, got, source, c.sqlType, c.source)
		}
	}
}

func TestSuggestBits(t *testing.T) {
	for values, want := range map[string]specs.BitSpelling{
		"10|25|": specs.BitsDecimal, "10|1101": specs.BitsBinary, "5|\x05": specs.BitsBytes, "10|11": "", "5|7": "", "0x05": "",
		"00000010|00001101": "", "5|00000010|25": "",
	} {
		if got := SuggestBits(mustType(t, "BIT(8)"), bytes.Split([]byte(values), []byte("|")), Options{RawBits: true}); got != want {
			t.Errorf("%q: got %q, want %q", values, got, want)
		}
	}
}

func FuzzSuggest(f *testing.F) {
	for _, c := range suggestions {
		f.Add([]byte(c.values[:min(len(c.values), 200)]))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		values := bytes.Split(text, []byte("|"))
		suggested, source := Suggest(values)
		c, err := New(shards.Column{Type: suggested}, source, shards.PlainText, Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, value := range values {
			if _, altered, err := c.Convert(value); altered || err != nil {
				t.Errorf("%q does not suit %s: %v", value, suggested, err)
			}
		}
	})
}
