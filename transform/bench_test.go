package transform_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stageload/scripts/loggen"
	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

// BenchmarkRun is for profiles. scripts/bench has the figures to compare.
func BenchmarkRun(b *testing.B) { benchmarkRun(b, setup.Settings{}) }

// BenchmarkShapedRun is BenchmarkRun with a filter, masks, a computed column and a field of the path.
func BenchmarkShapedRun(b *testing.B) {
	column := func(name string, t shards.Type, value string) specs.Column {
		return specs.Column{Column: shards.Column{Name: name, Type: t}, Source: specs.Source{Value: value}}
	}
	benchmarkRun(b, setup.Settings{Where: new(`not (url startsWith "/healthz")`), FromPath: `(?P<host>web\d+)`, Columns: []specs.Column{
		column(specs.AllFields, shards.Type{}, ""),
		column("client", shards.Type{}, "mask_ip(client, 24, 48)"),
		column("url", shards.Type{}, `url_without(url, "token")`),
		column("path", shards.VarCharOf(255), "url_path(url)"),
		column("host", shards.VarCharOf(20), ""),
	}})
}

func benchmarkRun(b *testing.B, settings setup.Settings) {
	const size = 200 << 20
	settings.Shards, settings.ShardBy = 4, "client"
	for _, shape := range []loggen.Shape{loggen.Wide, loggen.Narrow} {
		b.Run(shape.Name, func(b *testing.B) {
			site := tt.NewSiteWith(b, settings)
			tt.Check(b, loggen.New(shape, 1).WriteFile(filepath.Join(site.Logs, "web1.log"), size/shape.LineBytes))
			b.SetBytes(size)
			for b.Loop() {
				if result := site.MustRun(b); result.Rows == 0 || result.Rejects > 0 {
					b.Fatalf("%+v", result)
				}
				tt.Check(b, os.RemoveAll(site.StagePath))
			}
		})
	}
}

// BenchmarkDataFormats stages the same requests as a log, and in each data format.
func BenchmarkDataFormats(b *testing.B) {
	names := []string{"client", "remote_user", "ts", "method", "url", "protocol", "status", "bytes", "referer", "user_agent"}
	for _, shape := range []loggen.Shape{loggen.Wide, loggen.Narrow} {
		site := tt.NewSite(b)
		var log []byte
		for lines := loggen.New(shape, 1); len(log) < 2<<20; {
			log = lines.AppendLine(log)
		}
		site.Write(b, "a", string(log))
		site.MustRun(b)
		var csvRows, jsonRows, mysqlRows bytes.Buffer
		csvWriter := csv.NewWriter(&csvRows)
		for _, row := range site.Rows(b) {
			values := make([]string, len(names))
			for i, name := range names {
				values[i] = row[name]
			}
			delete(row, "id")
			tt.Check(b, errors.Join(csvWriter.Write(values), json.NewEncoder(&jsonRows).Encode(row)))
			mysqlRows.WriteString(strings.Join(values, "\t") + "\n")
		}
		csvWriter.Flush()
		for _, input := range []struct{ format, header, rows string }{
			{"combined", "", string(log)}, {"csv", strings.Join(names, ",") + "\n", csvRows.String()},
			{"json", "", jsonRows.String()}, {"mysql", "", mysqlRows.String()},
		} {
			b.Run(shape.Name+"/"+input.format, func(b *testing.B) {
				site, text := tt.NewSiteWith(b, setup.Settings{Format: input.format, Shards: 4, ShardBy: "id"}), input.header+strings.Repeat(input.rows, 40)
				site.Write(b, "a", text)
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					site.MustRun(b)
					tt.Check(b, os.RemoveAll(site.StagePath))
				}
			})
		}
	}
}
