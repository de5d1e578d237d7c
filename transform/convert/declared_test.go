package convert_test

import (
	"testing"

	"stageload/stage/specs"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

func TestParquetsTypesTellHowABitIsWritten(t *testing.T) {
	site := tt.NewSiteWith(t, setup.Settings{Columns: []specs.Column{
		tt.Column(t, "n", "BIT(8)", specs.Source{}), tt.Column(t, "b", "BIT(8)", specs.Source{}),
	}})
	site.Write(t, "rows", `#parquet {"columns":[{"name":"N","type":"INT"},{"name":"b","type":"BLOB"}]}`+"\n10\t1\n")
	site.MustRun(t)
	tt.WantColumn(t, site, "n", "10")
	tt.WantColumn(t, site, "b", "49")
}

func TestAnExpressionReadsADumpAsAColumnDoes(t *testing.T) {
	site := tt.NewSiteWith(t, setup.Settings{Table: "t", Timezone: "Europe/Berlin", Columns: []specs.Column{
		tt.Column(t, "ts", "DATETIME", specs.Source{}), tt.Column(t, "same", "DATETIME", specs.Source{Value: "ts"}),
		tt.Column(t, "n", "INT", specs.Source{Value: "b + 1"}),
	}})
	site.Write(t, "t.sql", "SET TIME_ZONE='+00:00';\nSET @saved_cs_client\nCREATE TABLE `t` (\n  `ts` timestamp,\n  `b` bit(8)\n);\n")
	site.Write(t, "t.txt", "2025-01-01 23:30:00\t1\n")
	site.MustRun(t)
	tt.WantColumn(t, site, "ts", "2025-01-01 23:30:00")
	tt.WantColumn(t, site, "same", "2025-01-01 23:30:00")
	tt.WantColumn(t, site, "n", "50")
}
