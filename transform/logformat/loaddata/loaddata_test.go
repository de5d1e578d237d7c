package loaddata_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"stageload/loadinfile/mysqltest"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/formattest"
	"stageload/transform/logformat/registry"
)

func TestMain(m *testing.M) { os.Exit(mysqltest.Main(m)) }

// randomLoadFile returns a dialect, and rows of about width fields that are full of its tokens.
func randomLoadFile(random *rand.Rand, width int) (specs.Dialect, string) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	fieldEnd, quote, escape := pick("\t", ",", "|", "||", "<>", "~~~"), pick("", `"`, `"`, "'"), pick(`\`, `\`, "", "!", `"`)
	lineStart, lineEnd := pick("", "", "", ">>", "xxy"), pick("\n", "\n", "\r\n", "|\n", "##", ";")
	var text strings.Builder
	for range 1 + random.IntN(8) {
		fields := make([]string, width+[]int{0, 0, 0, 0, 0, 0, -1, 1}[random.IntN(8)])
		for i := range fields {
			for range random.IntN(4) {
				fields[i] += pick("a", "é", " ", "N", "NULL", "\r", "\n", "\x00", "x", "#", "|", quote+quote, pick(quote, fieldEnd, lineEnd, escape),
					escape+pick("N", "N", "n", "t", "0", "Z", "b", "r", "q", "é", escape, quote, fieldEnd, lineEnd))
			}
			if random.IntN(3) == 0 {
				fields[i] = quote + fields[i] + quote
			}
		}
		text.WriteString(pick(lineStart, lineStart, lineStart, "x"+lineStart, "") + strings.Join(fields, fieldEnd) + lineEnd)
	}
	return specs.Dialect{
		FieldsTerminatedBy: &fieldEnd, FieldsEnclosedBy: &quote, FieldsEscapedBy: &escape,
		LinesStartingBy: &lineStart, LinesTerminatedBy: &lineEnd, IgnoreLines: new(max(0, random.IntN(6)-3)),
	}, strings.TrimSuffix(text.String(), pick("", "", lineEnd))
}

// serverLoads returns the rows that LOAD DATA makes of a file, as formattest.ReadData gives them.
func serverLoads(t *testing.T, db *mysqltest.Database, d specs.Dialect, fields []string, file string) []string {
	t.Helper()
	mysql.RegisterReaderHandler(t.Name(), func() io.Reader { return strings.NewReader(file) })
	defer mysql.DeregisterReaderHandler(t.Name())
	db.Exec(t, "DELETE FROM `t`")
	db.Exec(t, fmt.Sprintf("LOAD DATA LOCAL INFILE 'Reader::%s' INTO TABLE `t` CHARACTER SET utf8mb4 "+
		"FIELDS TERMINATED BY X'%x' ENCLOSED BY X'%x' ESCAPED BY X'%x' LINES STARTING BY X'%x' TERMINATED BY X'%x' IGNORE %d LINES (`%s`)",
		t.Name(), *d.FieldsTerminatedBy, *d.FieldsEnclosedBy, *d.FieldsEscapedBy, *d.LinesStartingBy, *d.LinesTerminatedBy, *d.IgnoreLines,
		strings.Join(fields, "`,`")))
	warnings := db.Rows(t, "SHOW WARNINGS")
	rows := db.Strings(t, "SELECT CONCAT_WS('¦', IFNULL(`"+strings.Join(fields, "`,'∅'), IFNULL(`")+"`,'∅')) FROM `t` ORDER BY `n`")
	for _, warning := range warnings {
		var row int
		if _, err := fmt.Sscanf(warning[2].String, "Row %d", &row); err != nil {
			t.Fatalf("%q gives the warning %v", file, warning)
		}
		rows[row-1] = "reject"
	}
	return rows
}

func TestLoadDataAgreesWithTheServer(t *testing.T) {
	if testing.Short() {
		t.Skip("it loads many files into a server")
	}
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		db := server.Database(t)
		db.DB.SetMaxOpenConns(1) // warnings belong to a connection
		db.Exec(t, "CREATE TABLE `t` (`n` SERIAL, `c1` VARCHAR(500), `c2` VARCHAR(500), `c3` VARCHAR(500)) ENGINE=MEMORY CHARSET=utf8mb4")
		random, compared := rand.New(rand.NewPCG(4, 7)), 0
		for range 400 {
			fields := []string{"c1", "c2", "c3"}[:1+random.IntN(3)]
			dialect, file := randomLoadFile(random, len(fields))
			format, err := registry.New(specs.InputFormat{Format: "mysql", Dialect: dialect, Fields: fields})
			if err != nil {
				t.Fatal(err)
			}
			got, refused := formattest.ReadData(format, file)
			want := serverLoads(t, db, dialect, fields, file)
			// The server takes an open quote for text, and drops a last line's surplus fields
			// without a warning if that line has no ending.
			if refused != nil {
				want = want[:min(len(want), len(got))]
			} else if last := len(got) - 1; last >= 0 && len(want) == len(got) && got[last] == "reject" && endsOpen(format, file) {
				want[last] = "reject"
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%q with %q, ignoring %d:\n got %q\nwant %q", file, []string{
					*dialect.FieldsTerminatedBy, *dialect.FieldsEnclosedBy, *dialect.FieldsEscapedBy, *dialect.LinesStartingBy, *dialect.LinesTerminatedBy,
				}, *dialect.IgnoreLines, got, want)
			}
			compared += len(slices.DeleteFunc(got, func(row string) bool { return row == "reject" }))
		}
		if compared < 600 {
			t.Errorf("only %d rows were compared", compared)
		}
	})
}

// endsOpen reports whether a file's last record has no ending, and too many fields.
func endsOpen(format logformat.Format, file string) bool {
	r := format.NewReader()
	for text := []byte(file); len(text) > 0; {
		record, ended := r.Next(text)
		_, err := r.Parse(record)
		if !ended {
			return err != nil && strings.Contains(err.Error(), "more than")
		}
		text = text[len(record):]
	}
	return false
}

func TestLoadDataRows(t *testing.T) {
	formattest.CheckData(t, "mysql", []formattest.DataCase{
		{Name: "defaults", Input: "a\\\tb\t\\N\r\n\\N\tNULL\n\n", Want: "c1¦c2 = a\tb¦N\r / ∅¦NULL / reject"},
		{Name: "open quote", Dialect: specs.Dialect{FieldsEnclosedBy: new(`"`)}, Input: "a\n\"b\nc\n", Fails: "never closed"},
		{Name: "fixed width", Dialect: specs.Dialect{FieldsTerminatedBy: new("")}, Input: "a\n", Fails: "fixed width"},
		{
			Name: "wrong terminator", Chosen: []string{"a"}, Dialect: specs.Dialect{LinesTerminatedBy: new("\r\n"), IgnoreLines: new(1)},
			Input: "a\n1\n", Fails: "--lines-terminated-by",
		},
	})
}

func FuzzLoadData(f *testing.F) {
	f.Add("x\"a\"\"\",\\N\r\nb\r\n", ",", `"`, `\`, "x", "\r\n", 0)
	f.Add("h\n1|2|\n", "|", "", "", "", "|\n", 1)
	f.Fuzz(func(t *testing.T, input, fieldEnd, quote, escape, lineStart, lineEnd string, ignore int) {
		formattest.CheckAnyData(t, specs.InputFormat{Format: "mysql", Dialect: specs.Dialect{
			FieldsTerminatedBy: &fieldEnd, FieldsEnclosedBy: &quote, FieldsEscapedBy: &escape,
			LinesStartingBy: &lineStart, LinesTerminatedBy: &lineEnd, IgnoreLines: &ignore,
		}}, input)
	})
}
