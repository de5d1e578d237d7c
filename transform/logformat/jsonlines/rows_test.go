package jsonlines_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"stageload/stage/specs"
	"stageload/transform/logformat/formattest"
	"stageload/transform/logformat/jsonscan"
	"stageload/transform/logformat/registry"
)

func TestJSONRows(t *testing.T) {
	formattest.CheckData(t, "json", []formattest.DataCase{
		{
			Name: "values", Input: "\uFEFF" + `{"id":1.50,"A":{"b":"\u00e9\ud83d\ude00\ud83d\x22","c":[1, "\x22"]},"t":true,"n":null,"e":""}` + "\r\n",
			Want: `id¦a_b¦a_c¦t¦n¦e¦extra = 1.50¦é😀\ud83d"¦[1, "\""]¦true¦∅¦¦∅`,
		},
		{
			Name: "later keys", First: `{"a":{"b":1}}` + "\n" + `{"a":null}`,
			Input: `{"a":{"b":1,"c":{"d":2}},"x\n":"\x09","a.b":3}` + "\n" + `{"a":null}` + "\n" + `{"a":7}`,
			Want:  `a_b¦extra = 1¦{"a.c":{"d":2},"x\u000a":"\u0009","a.b":3} / ∅¦∅ / ∅¦{"a":7}`,
		},
		{Name: "a key named extra", First: `{"extra":1}`, Input: `{"extra":1,"b":2}`, Want: `extra_2¦extra = 1¦{"b":2}`},
		{Name: "chosen", Chosen: []string{"a.b", "extra", "a"}, Input: `{"a":{"b":1,"c":2},"d":3}`, Want: `a_b¦extra¦a = 1¦{"d":3}¦{"b":1,"c":2}`},
		{Name: "rejects", Input: "{\"a\":1}\n{\"a\":\n[1]\n{\"a\":01}\n{} {}\n{", Want: "a¦extra = 1¦∅" + strings.Repeat(" / reject", 5)},
		{Name: "array", Input: `[{"a":1}]`, Fails: "JSON array"},
		{Name: "pretty", Input: "{\n  \"a\": 1\n}\n", Fails: "pretty-printed"},
		{Name: "later array", First: `{"a":1}`, Input: "\n[\n{\"a\":1}\n]\n", Fails: "JSON array"},
		{Name: "not JSON", Input: "a,b\n", Fails: "check --format"},
	})
}

func FuzzJSONLines(f *testing.F) {
	f.Add(`{"a":{"b":[1,-2.5e3,{}],"c":"\u00e9\ud83d\ude00\n"},"a":null,"t":true}`)
	f.Add(`"some text\t\u0041"`)
	f.Fuzz(func(t *testing.T, input string) {
		formattest.CheckAnyData(t, specs.InputFormat{Format: "json"}, input)
		var s jsonscan.Scanner
		s.Reset([]byte(input))
		value := s.Value()
		valid := s.End() == nil
		if valid != json.Valid([]byte(input)) && !strings.Contains(input, `\x`) && len(input) < jsonscan.MaxDepth {
			t.Fatalf("the scanner says %v, unlike encoding/json", s.End())
		}
		var want *string
		if json.Unmarshal([]byte(input), &want) == nil && want != nil && !strings.ContainsRune(*want, utf8.RuneError) && string(value) != *want {
			t.Fatalf("got %q, want %q", value, *want)
		}
		format, _ := registry.New(specs.InputFormat{Format: "json", Fields: []string{"a.b"}})
		if record, err := format.NewParser().Parse([]byte(input)); err == nil && (!valid || record[1] != nil && !json.Valid(record[1])) {
			t.Fatalf("the rest is %q", record[1])
		}
	})
}
