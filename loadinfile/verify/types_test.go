package verify_test

import (
	"fmt"
	rand "math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/mysqltest"
	"stageload/loadinfile/target"
	"stageload/loadinfile/verify"
	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/specs"
	"stageload/stage/upkeep"
	"stageload/transform/convert"
	"stageload/transform/convert/converttest"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

const typedRows = 400

// typedColumns returns a number n, and a column c0, c1... of every type that the server has.
func typedColumns(f *loadtest.Fixture, t *testing.T, sourceOf func(shards.Type) specs.Source) []specs.Column {
	t.Helper()
	columns := []specs.Column{tt.Column(t, "n", "BIGINT", specs.Source{})}
	for i, sqlType := range typesOf(f, t) {
		c := tt.Column(t, fmt.Sprint("c", i), sqlType, specs.Source{})
		c.Source = sourceOf(c.Type)
		columns = append(columns, c)
	}
	return columns
}

func typesOf(f *loadtest.Fixture, t *testing.T) []string {
	t.Helper()
	return converttest.TypesOf(f.DB.Strings(t, "SELECT VERSION()")[0])
}

// stageTyped stages rows that are numbered from 1, and have a drawn text in each other column.
func stageTyped(f *loadtest.Fixture, t *testing.T, columns []specs.Column, key []string, draw func(row int, c specs.Column) string) {
	t.Helper()
	lines := make([][]byte, typedRows)
	for _, c := range columns[1:] {
		for row := range lines {
			lines[row] = chunk.AppendField(append(lines[row], '\t'), []byte(draw(row, c)))
		}
	}
	var text strings.Builder
	for row, line := range lines {
		fmt.Fprintf(&text, "%d%s\n", row+1, line)
	}
	f.Job.ChunkSize, f.Job.Settings = 32<<10, setup.Settings{Format: "mysql", Columns: columns, PrimaryKey: key}
	f.Write(t, "rows.txt", text.String())
	f.MustRun(t)
}

// typedFixture stages values of every type, many of which are rounded or cut.
func typedFixture(t *testing.T, server *mysqltest.Server, key ...string) *loadtest.Fixture {
	t.Helper()
	f := loadtest.Empty(t, server, 1)
	columns := typedColumns(f, t, func(typ shards.Type) specs.Source { return specs.Source{Round: typ.Kind != shards.JSON, Cut: true} })
	d := converttest.Drawer{Rand: rand.New(rand.NewPCG(3, 4))}
	stageTyped(f, t, columns, key, func(_ int, c specs.Column) string {
		converter, err := convert.New(c.Column, c.Source, shards.PlainText, convert.Options{Tabular: true, RawBits: true})
		tt.Check(t, err)
		for {
			value := d.Value(c.Type)
			if out, _, _ := converter.Convert([]byte(value)); out != nil {
				return value
			}
		}
	})
	return f
}

// sampledFixture stages values of every type as exports spell them. It also binds the values
// themselves in a plain INSERT, into a table named source.
func sampledFixture(t *testing.T, server *mysqltest.Server) *loadtest.Fixture {
	t.Helper()
	f := loadtest.Empty(t, server, 1)
	columns := typedColumns(f, t, func(typ shards.Type) specs.Source {
		if typ.IsNumber() {
			return specs.Source{Thousands: ",", Booleans: typ == shards.Bool}
		}
		return specs.Source{}
	})
	d := converttest.Drawer{Rand: rand.New(rand.NewPCG(5, 6))}
	bound := make([][]any, typedRows)
	for row := range bound {
		bound[row] = []any{row + 1}
	}
	stageTyped(f, t, columns, nil, func(row int, c specs.Column) string {
		sample := d.Sample(c.Type)
		bound[row] = append(bound[row], sample.Bound)
		return sample.Text
	})

	definitions := "n BIGINT PRIMARY KEY"
	for i, sqlType := range typesOf(f, t) {
		definitions += fmt.Sprintf(", c%d %s NULL", i, sqlType)
	}
	f.DB.DB.SetMaxOpenConns(1) // the zone belongs to a connection
	f.DB.Exec(t, "SET time_zone = '+00:00'")
	f.DB.Exec(t, "CREATE TABLE source ("+definitions+") CHARACTER SET utf8mb4 COLLATE utf8mb4_bin")
	tuple := "(?" + strings.Repeat(", ?", len(columns)-1) + ")"
	f.DB.Exec(t, "INSERT INTO source VALUES "+tuple+strings.Repeat(", "+tuple, typedRows-1), slices.Concat(bound...)...)
	return f
}

// wantSourceValues compares each loaded value with the source's, in all its bits.
func wantSourceValues(f *loadtest.Fixture, t *testing.T) {
	t.Helper()
	for i, sqlType := range typesOf(f, t) {
		value := fmt.Sprintf("HEX(CONCAT(c%d))", i)
		if strings.HasPrefix(sqlType, "FLOAT") || strings.HasPrefix(sqlType, "DOUBLE") {
			value = fmt.Sprintf("CONCAT(c%d, ' ', c%[1]d + 0e0)", i)
		}
		want, got := f.DB.Strings(t, "SELECT "+value+" FROM source ORDER BY n"), f.DB.Strings(t, "SELECT "+value+" FROM access_log ORDER BY n")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-bound +loaded):\n%s", sqlType, diff)
		}
	}
}

func verifyTable(f *loadtest.Fixture, t *testing.T) verify.TableResult {
	t.Helper()
	st, sum := f.Open(t)
	verdicts, err := f.NewLoader(t, st).Verify(t.Context(), sum, sum.Spec, verify.Scope{FirstBatch: 1})
	tt.Check(t, err)
	return verdicts[0]
}

func wantSound(f *loadtest.Fixture, t *testing.T) {
	t.Helper()
	if v := verifyTable(f, t); v.Matched != typedRows || len(v.Findings)+len(v.Notes) > 0 {
		t.Fatalf("%+v", v)
	}
}

// changeEachColumn gives each column another of its values, in a row of its own. Verify must name
// just those lines.
func changeEachColumn(f *loadtest.Fixture, t *testing.T, kind verify.FindingKind) {
	t.Helper()
	types := typesOf(f, t)
	for i := range types {
		f.DB.Exec(t, fmt.Sprintf("UPDATE access_log a JOIN access_log b ON NOT a.c%d <=> b.c%[1]d SET a.c%[1]d = b.c%[1]d WHERE a.n = ?", i), 101+i)
	}
	n := int64(len(types))
	got := verifyTable(f, t).Findings
	for i := range got {
		got[i].Detail = ""
	}
	want := []verify.Finding{{Kind: kind, Rows: n, Places: []target.Location{{Input: f.Logs + "/rows.txt", First: 101, Last: 100 + n}}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// wider has the types that hold the staged ones and print them otherwise.
var wider = map[string]string{
	"DECIMAL(10,0)": "DECIMAL(14,2)", "DECIMAL(3,3)": "DECIMAL(9,5)", "FLOAT": "DOUBLE", "TIME": "TIME(2)", "TIME(1)": "TIME(6)",
	"DATETIME": "DATETIME(6)", "TIMESTAMP": "DATETIME(1)", "CHAR(4)": "TEXT", "BINARY(3)": "BLOB", "JSON": "LONGTEXT",
	"SMALLINT UNSIGNED": "INT(7) ZEROFILL", "DECIMAL(6,2) UNSIGNED": "DECIMAL(9,3) ZEROFILL", "BIT(3)": "BIT(20)", "FLOAT(6,2)": "FLOAT(12,2)",
}

func TestVerifyKnowsEveryType(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		t.Run("by id, and equal to the source's own values", func(t *testing.T) {
			f := sampledFixture(t, server)
			f.MustLoad(t, typedRows)
			wantSourceValues(f, t)
			wantSound(f, t)
			changeEachColumn(f, t, verify.Changed)
		})
		t.Run("by a key of every type, without chunks", func(t *testing.T) {
			f := typedFixture(t, server, "c4", "c9", "c10", "c11", "c12", "c13", "c16", "c18", "c20", "c21", "c22", "c24", "c25", "c27", "n")
			f.MustLoad(t, typedRows)
			for _, chunk := range f.Chunks(t, 0) {
				tt.Check(t, os.Remove(f.ChunkPath(chunk)))
			}
			wantSound(f, t)
		})
		t.Run("in wider columns, with no key", func(t *testing.T) {
			f := typedFixture(t, server)
			st, sum := f.Open(t)
			var definitions []string
			for _, c := range sum.Spec.Layout.Columns[1:] {
				if sqlType, found := wider[c.Type.String()]; found {
					definitions = append(definitions, c.Name+" "+sqlType)
				} else {
					definitions = append(definitions, c.Definition())
				}
			}
			f.DB.Exec(t, "CREATE TABLE access_log ("+strings.Join(definitions, ", ")+") CHARACTER SET utf8mb4 COLLATE utf8mb4_bin")
			f.MustLoad(t, typedRows)
			wantSound(f, t)
			for _, chunk := range f.Chunks(t, 0) {
				tt.Check(t, upkeep.KeepRowHashes(t.Context(), st, chunk))
				tt.Check(t, os.Remove(f.ChunkPath(chunk)))
			}
			wantSound(f, t)
			changeEachColumn(f, t, verify.Missing)
		})
	})
}
