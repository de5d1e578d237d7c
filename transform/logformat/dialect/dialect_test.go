package dialect_test

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"stageload/stage/specs"
	"stageload/transform/logformat/dialect"
	"stageload/transform/logformat/formattest"
	"stageload/transform/logformat/registry"
)

var (
	postgres     = specs.Dialect{Name: specs.Postgres}
	postgresText = specs.Dialect{Name: specs.PostgresText}
	spark        = specs.Dialect{Name: specs.Spark}
	hive         = specs.Dialect{Name: specs.Hive}
	excel        = specs.Dialect{Name: specs.Excel}
	noHeader     = specs.Dialect{NoHeader: new(true)}
	hasHeader    = specs.Dialect{NoHeader: new(false)}
)

func null(text string) specs.Dialect { return specs.Dialect{Null: &text} }

func TestRows(t *testing.T) {
	formattest.CheckData(t, "csv", []formattest.DataCase{
		{Name: "a row of NULLs is no padding", Dialect: postgres, Input: "a,b\n,\n\"\",\"\"\n\n", Want: "a¦b = ∅¦∅ / ¦"},
		{Name: "a total is a row", Dialect: postgres, Input: "a,b\nx,1\nTotal,1\n", Want: "a¦b = x¦1 / Total¦1"},
		{Name: "CRLF", Dialect: postgres, Input: "a,b\r\n1,\r\n2,\"x\r\"\r\n", Want: "a¦b = 1¦∅ / 2¦x\r"},
		{Name: "another separator", Dialect: postgres, Input: "a|b\n1,5|\n", Want: "a¦b = 1,5¦∅"},
		{Name: "joined parts", Dialect: spark, Input: "a,b\n1,\na,b\n2,\"\"\n", Want: "a¦b = 1¦∅ / 2¦"},
		{Name: "the end of a dump", Dialect: postgresText, Input: "1\n\n\\.\n\n\n", Want: "c1 = 1 / "},
		{Name: "rows after the end", Dialect: postgresText, Input: "1\n\\.\n2\n", Fails: "ends the data"},
		{Name: "bytes by number", Dialect: postgresText, Input: "1\t\\101\\x42\\xg\\\\N\\v\n", Want: "c1¦c2 = 1¦ABxg\\N\v"},
		{Name: "MySQL's newline", Dialect: postgresText, Input: "1\ta\n2\tb\\\nc\n", Fails: "--format mysql"},
		{Name: "a header that is not named", Dialect: postgresText, Input: "id\tname\n1\tx\n", Fails: "--no-header=false"},
		{Name: "a header that is named", Dialect: hasHeader.Over(postgresText), Input: "id\tname\n1\tx\n", Want: "id¦name = 1¦x"},
		{Name: "a header of the job's names", Dialect: noHeader, Chosen: []string{"a", "b"}, Input: "B,a\nx,y\n", Fails: "looks like a header"},
		{Name: "commas in Hive", Dialect: hive, Input: "1,x\n2,y\n", Fails: "--fields-terminated-by ','"},
		{Name: "CR in Hive", Dialect: hive, First: "1\x01x\n", Input: "1\x01x\r\n", Fails: "--lines-terminated-by"},
		{Name: "CR as data", Dialect: specs.Dialect{LinesTerminatedBy: new("\n")}.Over(hive), Input: "1\x01x\r\n", Want: "c1¦c2 = 1¦x\r"},
		{Name: "CR as ending", Dialect: specs.Dialect{LinesTerminatedBy: new("\r\n")}.Over(hive), Input: "1\x01\\N\r\n", Want: "c1¦c2 = 1¦∅"},

		{Name: "no header", Dialect: noHeader, Input: "sep=;\nx;1,5\n;\ny;2,5\nz\n", Want: "c1¦c2 = x¦1,5 / y¦2,5 / reject"},
		{Name: "no header, and two separators", Dialect: noHeader, Input: "x;1,5\ny;2,5\n", Fails: "both"},
		{Name: "no header, and too few names", Dialect: noHeader, Chosen: []string{"a", "b"}, Input: "1,2,3\n", Fails: "the rows have 3 fields"},
		{Name: "a header of numbers", Dialect: hasHeader, Input: "1,2\n3,4\n", Want: "1¦2 = 3¦4"},
		{Name: "null", Dialect: null("NA"), Input: "a,b\nNA,NA\n\"NA\",\n", Want: "a¦b = ∅¦∅ / NA¦"},
		{Name: "null in quotes", Dialect: null(`"NA"`), Input: "a,b\n\"NA\",NA\n", Want: "a¦b = ∅¦NA"},
		{Name: "null is empty", Dialect: null(""), Input: "a,b\n,\n1,\"\"\n", Want: "a¦b = ∅¦∅ / 1¦"},

		{Name: "backslashes that Spark would not write", Input: "a,b\n\"\\\\host\\dir, x\",1\n\"C:\\\",2\n\"\\\"\"\",3\n", Want: `a¦b = \\host\dir, x¦1 / C:\¦2 / \"¦3`},
		{Name: "backslashes that it would", Input: "a,b\n1,\"x\\\\y,\"\n", Fails: "--dialect spark"},
		{Name: "as they stand", Dialect: excel, Input: "a,b\n1,\"x\\\\y,\"\n", Want: `a¦b = 1¦x\\y,`},
	})
	formattest.CheckData(t, "json", []formattest.DataCase{{Name: "null", Dialect: null("-"), Input: `{"a":"-","b":"x"}`, Want: "a¦b¦extra = ∅¦x¦∅"}})
	formattest.CheckData(t, "mysql", []formattest.DataCase{{Name: "null", Dialect: null("-"), Input: "-\t\\N\t\\-\n", Want: "c1¦c2¦c3 = ∅¦∅¦-"}})
}

func TestBinaryDecoders(t *testing.T) {
	for _, c := range []struct {
		name               specs.DialectName
		value, want, fails string
	}{
		{specs.Postgres, `\x`, "", ""}, {specs.Postgres, "text", "text", ""}, {specs.Postgres, `a\000`, "", "bytea_output"}, {specs.Postgres, `\x1`, "", "bytea_output"},
		{specs.Spark, "[]", "", ""}, {specs.Spark, "[00 FF]", "\x00\xff", ""}, {specs.Spark, "[1, 2]", "[1, 2]", ""}, {specs.Spark, "[B@1b6d3586", "", "Java"},
		{specs.Hive, "not-base64", "not-base64", ""},
	} {
		got, err := dialect.NewBinaryDecoder(c.name)([]byte{}, []byte(c.value))
		if string(got) != c.want || (got == nil) != (c.fails != "") || !strings.Contains(fmt.Sprint(err), c.fails) {
			t.Errorf("%s reads %s as %q, with %v", c.name, c.value, got, err)
		}
	}
}

func TestRowsAllocateNothing(t *testing.T) {
	for _, d := range []specs.Dialect{postgres, postgresText, spark, hive, excel, null("NA"), {}} {
		line := []byte(writers[cmp.Or(d.Name, specs.Excel)].row("1", "a \"b\", c", "") + "\n")
		format, err := registry.New(specs.InputFormat{Format: "csv", Revision: 1, Dialect: noHeader.Over(d), Fields: []string{"a", "b", "c"}})
		if err != nil {
			t.Fatal(err)
		}
		r := format.NewReader()
		allocations := testing.AllocsPerRun(10, func() {
			record, _ := r.Next(line)
			_, err = r.Parse(record)
			err = r.Review(record, err)
		})
		if allocations > 0 || err != nil {
			t.Errorf("%q takes %v allocations, and gives %v", line, allocations, err)
		}
	}
}

// A writer spells text as a program does.
type writer struct {
	separator, quote string
	escapes          *strings.Replacer
}

var writers = map[specs.DialectName]writer{
	specs.Excel:        {",", `"`, strings.NewReplacer(`"`, `""`)},
	specs.Postgres:     {",", `"`, strings.NewReplacer(`"`, `""`)},
	specs.Spark:        {",", `"`, strings.NewReplacer(`"`, `\"`, `\`, `\\`)},
	specs.PostgresText: {"\t", "", strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`, "\f", `\f`)},
	specs.Hive:         {"\x01", "", strings.NewReplacer()},
}

func (w writer) row(values ...string) string {
	for i, value := range values {
		if w.quote == "" || value == "" || strings.ContainsAny(value, ",\"\r\n") {
			values[i] = w.quote + w.escapes.Replace(value) + w.quote
		}
	}
	return strings.Join(values, w.separator)
}

func FuzzValuesComeBack(f *testing.F) {
	f.Add("a\\\",\n", "\\N")
	f.Add("", "\t\\")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, d := range []specs.Dialect{postgres, postgresText, spark} {
			syntax, line := dialect.New(d), []byte(writers[d.Name].row(a, b)+"\n")
			var row dialect.Row
			err := syntax.Split(syntax.Trim(line), &row)
			isNull := slices.ContainsFunc(row.Marks, func(m dialect.Mark) bool { return m.IsNull })
			if err != nil || isNull || syntax.Cut(slices.Concat(line, line)) != len(line) || !slices.EqualFunc(row.Cells, [][]byte{[]byte(a), []byte(b)}, bytes.Equal) {
				t.Errorf("%s reads %q as %q, with %v", d.Name, line, row.Cells, err)
			}
		}
		for name, spelled := range map[specs.DialectName]string{
			specs.Postgres: fmt.Sprintf(`\x%x`, a), specs.Spark: fmt.Sprintf("[% X]", a), specs.Hive: base64.StdEncoding.EncodeToString([]byte(a)),
		} {
			decode := dialect.NewBinaryDecoder(name)
			if got, err := decode(nil, []byte(spelled)); string(got) != a || err != nil {
				t.Errorf("%s reads %s as %q, with %v", name, spelled, got, err)
			}
			_, _ = decode(nil, []byte(b)) // which must not panic
		}
	})
}

func FuzzAnyExport(f *testing.F) {
	f.Add("a,b\n1,\"x\\\"\n\"\n,\"\"\n", uint8(2), "")
	f.Add("1\t\\x4\\\t\n\\.\n", uint8(1), "")
	f.Add("1::a\\::\\N\r\n", uint8(3+16), "::")
	f.Fuzz(func(t *testing.T, input string, choice uint8, separator string) {
		d := []specs.Dialect{postgres, postgresText, spark, hive, excel, null(""), null(`"a"`), {}}[choice%8]
		if choice&8 != 0 {
			d.NoHeader = new(!d.LacksHeader())
		}
		if choice&16 != 0 {
			d.FieldsEscapedBy = new(`\`)
		}
		if separator != "" {
			d.FieldsTerminatedBy = &separator
		}
		formattest.CheckAnyData(t, specs.InputFormat{Format: "csv", Dialect: d}, input)
	})
}
