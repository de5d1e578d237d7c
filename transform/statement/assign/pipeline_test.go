package assign_test

import (
	"cmp"
	"os"
	"strings"
	"testing"
	"time"

	"stageload/loadinfile/mysqltest"
	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/convert"
	"stageload/transform/statement"
	"stageload/transform/statement/assign"
)

func TestMain(m *testing.M) { os.Exit(mysqltest.Main(m)) }

const zoneName = "+05:30"

var zone = time.FixedZone(zoneName, (5*60+30)*60)

// optionsFor takes the column list, and the types of the columns by name.
func optionsFor(t testing.TB, s specs.Statement, list []string, types map[string]string) assign.Options {
	t.Helper()
	set, _ := statement.ParseSet(s.Set) // New reports the error
	o := assign.Options{Statement: s, Fields: statement.WithAssigned(list, set), Read: len(list), Zone: zone}
	for _, name := range o.Fields {
		column := shards.Column{Name: name}
		if sql := types[strings.ToLower(name)]; sql != "" {
			var err error
			if column.Type, err = shards.ParseType(sql); err != nil {
				t.Fatal(err)
			}
		}
		o.Columns = append(o.Columns, column)
	}
	return o
}

// recordOf takes \N for NULL.
func recordOf(o assign.Options, line []string) [][]byte {
	record := make([][]byte, len(o.Fields))
	for i, text := range line {
		if text != `\N` {
			record[i] = []byte(text)
		}
	}
	return record
}

// staged returns what convert makes of a field after Apply.
func staged(column shards.Column, field []byte) ([]byte, error) {
	var source specs.Source
	if column.Type.Kind == shards.Bit {
		source.Bits = specs.BitsBytes
	}
	column.Type = cmp.Or(column.Type, shards.MediumText)
	options := convert.Options{Zone: zone, TableZone: zone, AsWritten: true, Tabular: true, Typed: column.Type.Kind == shards.Float}
	converter, err := convert.New(column, source, shards.PlainText, options)
	if err != nil {
		return nil, err
	}
	out, _, err := converter.Convert(field)
	return out, err
}

func shown(field []byte) string {
	if field == nil {
		return `\N`
	}
	return string(field)
}
