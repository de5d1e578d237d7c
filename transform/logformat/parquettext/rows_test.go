package parquettext

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"stageload/stage/chunk"
	"stageload/stage/specs"
	"stageload/transform/logformat"
)

func newReader(t testing.TB, fields ...string) *logformat.Reader {
	t.Helper()
	format, err := Format(specs.InputFormat{Fields: fields}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return format.NewReader()
}

func FuzzARowComesBackAsItWas(f *testing.F) {
	f.Add([]byte("a"), []byte(""), false)
	f.Add([]byte(`\N`), []byte("\x00\t\r\n\\\xff"), true)
	f.Add(bytes.Repeat([]byte("long "), 20), bytes.Repeat([]byte("long\t"), 9), true)
	header, _ := Header{Columns: []Column{{Name: "a"}, {Name: "b"}, {Name: "c"}}}.Line()
	f.Fuzz(func(t *testing.T, a, b []byte, hasNull bool) {
		values := logformat.Record{append([]byte{}, a...), append([]byte{}, b...), []byte("c")}
		if hasNull {
			values[2] = nil
		}
		records := newReader(t, "a", "b", "c")
		records.SetState(string(header))
		last := map[bool]string{false: "c", true: chunk.Null}[hasNull]
		line := fmt.Appendf(nil, "%s\t%s\t%s\n", chunk.AppendField(nil, a), chunk.AppendField(nil, b), last)
		record, ended := records.Next(line)
		got, err := records.Parse(record)
		isSame := func(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }
		if err != nil || !ended || !slices.EqualFunc(got, values, isSame) {
			t.Errorf("%q came back from %q as %q, %v", values, line, got, err)
		}
	})
}

func FuzzText(f *testing.F) {
	f.Add([]byte("#parquet {\"columns\":[{\"name\":\"b\"},{\"name\":\"a\"}]}\n1\t\\N\n2\n3\t\\"))
	f.Add([]byte("#parquet {\"columns\":[],\"unread\":[\"a\"]}\n\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		for records := newReader(t, "a", "b"); len(text) > 0; {
			record, _ := records.Next(text)
			text = text[len(record):]
			if values, err := records.Parse(record); err == nil && (len(values) != 2 || records.LacksHeader()) {
				t.Fatalf("%q gave %q", record, values)
			} else if errors.As(err, new(logformat.InputError)) {
				return
			}
		}
	})
}

func TestARowAllocatesNothing(t *testing.T) {
	header, _ := Header{Columns: []Column{{Name: "a"}, {Name: "b"}}}.Line()
	records, line := newReader(t, "b", "a"), []byte("x\\ty\t\\N\n")
	records.SetState(string(header))
	if n := testing.AllocsPerRun(10, func() {
		if _, err := records.Parse(line); err != nil {
			t.Fatal(err)
		}
	}); n > 0 {
		t.Errorf("a row took %v allocations", n)
	}
}
