package delimited_test

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"stageload/stage/specs"
	"stageload/transform/logformat/formattest"
	"stageload/transform/logformat/tabular"
)

func TestCSVAsPeopleSaveIt(t *testing.T) {
	var cases []formattest.DataCase
	for name, input := range map[string]string{
		"clean":            "id,full name\n1,Ann\n2,Bo\n",
		"Excel":            "\uFEFF\"id\",\"full name\"\r\n1,Ann\r\n2,\"Bo\"",
		"semicolons":       "id;full name\n1;Ann\n;\n\n2;Bo\n;;;\n",
		"tabs":             "id\tfull name\n1\tAnn\n2\tBo\n",
		"hint":             "sep=;\r\nid;full name\r\n1;Ann\r\n2;Bo\r\n",
		"title":            "Staff\n\nid,full name\n1,Ann\n2,Bo\n",
		"padded title":     "Staff, March;\n;\nid;full name\n1;Ann\n2;Bo\n",
		"case and spaces":  " ID , \"Full Name\" \n1,Ann\n2, \"Bo\"\n",
		"trailing columns": "id,full name,,\n1,Ann,,\n2,Bo\n",
		"joined":           "sep=,\nid,full name\n1,Ann\n\uFEFFsep=,\nID,Full Name\n2,Bo\n",
	} {
		cases = append(cases, formattest.DataCase{Name: name, Input: input, Want: "id¦full_name = 1¦Ann / 2¦Bo"})
	}
	formattest.CheckData(t, "csv", cases)
}

func TestCSVRows(t *testing.T) {
	long := strings.Repeat("é", 70)
	formattest.CheckData(t, "csv", []formattest.DataCase{
		{Name: "quotes", Input: "a,b\n\"x\"\"\r\n,y\",5\" disk\n,\"\"\nz,\n", Want: "a¦b = x\"\r\n,y¦5\" disk / ¦ / z¦"},
		{Name: "wrong width", Input: "a,b\n1,2\n1\n1,2,\n\"1\"x,2\n", Want: "a¦b = 1¦2 / reject / reject / reject"},
		{Name: "endless row", Input: "a,b\n1,2\n" + strings.Repeat(",", tabular.MaxCells), Want: "a¦b = 1¦2 / reject"},
		{Name: "names", Input: ",A,a,€," + long + "," + long + "\n1,2,3,4,5,6\n", Want: "c1¦a¦a_2¦c4¦" + long[:128] + "¦" + long[:124] + "_2 = 1¦2¦3¦4¦5¦6"},
		{Name: "one column", Input: "word\nx\n\"\"\nword\ny;z\nw\n", Want: "word = x /  / reject / y;z / w"},
		{Name: "other separator in values", Input: "a,b\nx,p;q\ny,r;s\n", Want: "a¦b = x¦p;q / y¦r;s"},
		{Name: "trailing separators", Input: "a,b\n1,2,\n3,,\n", Want: "a¦b = 1¦2 / 3¦"},
		{Name: "a short row among those", First: "a,b\n1,2,\n", Input: "a,b\n1,2,\n3,\n", Want: "a¦b = 1¦2 / reject"},
		{Name: "later without them", First: "a,b\n1,2,\n", Input: "a,b\n1,2\n3,4,\n", Want: "a¦b = 1¦2 / reject"},
		{Name: "CR", Input: "T\r\ra,b\r1,\"x\ny\rz\"\r2,3", Want: "a¦b = 1¦x\ny\rz / 2¦3"},
		{Name: "lines that are no rows", Input: "a,b,c\n1,\"x,y\nz\",2\n", Want: "a¦b¦c = 1¦x,y\nz¦2"},
		{Name: "no totals", Input: "a,b\nTotal,oil\nx,total\nTotals up,1\n", Want: "a¦b = Total¦oil / x¦total / Totals up¦1"},
		{Name: "a missing number", Input: "a,b\nx,n/a\ny,1\nz,2\n", Want: "a¦b = x¦n/a / y¦1 / z¦2"},
		{Name: "years", Input: "land,2023,2024\nx,1,2\n", Want: "land¦2023¦2024 = x¦1¦2"},
		{Name: "another order", First: "a,b\n", Input: "B,a\n2,1\n", Want: "a¦b = 1¦2"},
		{Name: "appended", First: "a,b,c\n", Input: "a,b\n1,2\n", Want: "a¦b¦c = 1¦2¦∅"},
		{Name: "chosen", Chosen: []string{"c", "first_name"}, Input: "First Name,b,C\n1,2,3\n", Want: "c¦first_name = 3¦1"},
		{
			Name: "dialect", Dialect: specs.Dialect{FieldsTerminatedBy: new("||"), FieldsEnclosedBy: new("'"), IgnoreLines: new(1)},
			Input: "'x||y\na||b\n'1||\n'|||'\n\"||2\n", Want: "a¦b = 1||\n¦|' / \"¦2",
		},
	})
	formattest.CheckData(t, "tsv", []formattest.DataCase{
		{Name: "tsv", Input: "a,x\tb\n1,5\t\\N\n", Want: "a_x¦b = 1,5¦\\N"},
		{Name: "not tsv", Input: "a,b\n1,2\n", Fails: "--format csv"},
	})
}

func TestCSVNamesTheCause(t *testing.T) {
	formattest.CheckData(t, "csv", []formattest.DataCase{
		{Name: "empty", Input: "\n", Fails: "no header"},
		{Name: "no header", Input: "1,Ann\n2,Bo\n", Fails: "looks like data"},
		{Name: "two separators", Input: "a;b,c\n1;2,5\n", Fails: "both"},
		{Name: "title of two cells", Input: "Staff,March\na,b,c\n1,2,3\n", Fails: "--ignore-lines"},
		{Name: "padded title of two cells", Input: "Staff,March,\na,b,c\n1,2,3\n", Fails: "--ignore-lines"},
		{Name: "later with CR", First: "a,b\n", Input: "\"a\",\"b\"\r1,2\r", Fails: "CR alone"},
		{Name: "later with CRLF", First: "a,b\r1,2\r", Input: "a,b\r\n1,2\r\n", Fails: "LF or CRLF"},
		{Name: "later with LF", First: "a,b\r1,2\r", Input: "a,b\n1,2\n", Fails: "LF or CRLF"},
		{Name: "units", Input: "a,b,c\n,$,\nx,1,2\ny,3,4\n", Fails: "holds units"},
		{Name: "UTF-16", Input: "a\x00,\x00b\x00\n\x00", Fails: "utf-16le"},
		{Name: "Latin-1", Input: "caf\xe9,b\n1,2\n", Fails: "--encoding"},
		{Name: "open quote", Input: "a,b\n1,2\n3,\"x\n4,y\n", Fails: "never closed"},
		{Name: "stray quote", Input: "a,b\n1,\"x\n2,y\n3,\"z\"\n", Fails: "runs over later lines"},
		{Name: "second header", Input: "a,b\n1,2\nb,a\n2,1\n", Fails: "second header"},
		{Name: "joined with titles", Input: "May,\na,b\n1,2\nJune,\na,b\n", First: "a,b\n", Fails: "joined"},
		{Name: "not in the header", Chosen: []string{"a", "z"}, Input: "a,b\n", Fails: `lacks "z"; it has "a", "b"`},
		{Name: "new column", First: "a,b\n", Input: "a,b,c\n", Fails: "under columns:"},
		{Name: "renamed column", Chosen: []string{"a", "b"}, First: "a,b\n", Input: "x,b\n", Fails: "renamed"},
		{Name: "later without header", First: "a,b\n", Input: "1,2\n", Fails: "hardly any"},
		{Name: "later with only titles", First: "a,b\n", Input: "1,\n2,\n", Fails: "no header"},
		{Name: "later with semicolons", First: "a,b\n", Input: "a;b\n1;2\n", Fails: `separated by ";"`},
		{Name: "option of mysql", Dialect: specs.Dialect{LinesStartingBy: new("x")}, Input: "a,b\n", Fails: "--format mysql"},
	})
}

func FuzzCSV(f *testing.F) {
	f.Add("T;\na;b\n\"x\"\"\n\";2\r\n")
	f.Add("a,b\n \"1,\" ,2\n")
	f.Add("#a,b\rc,d\r1,\"x\r2,y\",\rtotal,3\r")
	f.Fuzz(func(t *testing.T, input string) {
		formattest.CheckAnyData(t, specs.InputFormat{Format: "csv"}, input)
		// What encoding/csv writes comes back unchanged.
		var text strings.Builder
		if err := csv.NewWriter(&text).WriteAll([][]string{{"a", "b", "c"}, {"1", input, input}}); err != nil {
			t.Fatal(err)
		}
		reading := specs.InputFormat{Format: "csv", Dialect: specs.Dialect{FieldsTerminatedBy: new(","), FieldsEnclosedBy: new(`"`)}, Fields: []string{"a", "b", "c"}}
		if rows := formattest.CheckAnyData(t, reading, text.String()); !slices.Equal(rows, []string{"1¦" + input + "¦" + input}) {
			t.Errorf("got %q", rows)
		}
	})
}
