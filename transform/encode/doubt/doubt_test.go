package doubt_test

import (
	"strings"
	"testing"

	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

func TestTwoReadings(t *testing.T) {
	const dayFirst, semicolons, commas, json = "%d/%m/%Y", "k;v\n", "k,v\n", ""
	var silent specs.Source
	for _, c := range []struct {
		header, sqlType string
		source          specs.Source
		values          string
		want            string // the staged values, or ! and a part of the reason to set the file aside
	}{
		{commas, "DATE", specs.Source{Layout: dayFirst, Guessed: true}, "03/04/2025 02/13/2025", "!`layout: '%m/%d/%Y'` if"},
		{commas, "DATE", specs.Source{Layout: dayFirst, Guessed: true}, "03/04/2025 31/02/2025", "2025-04-03"},
		{commas, "DATE", specs.Source{Layout: dayFirst}, "03/04/2025 02/13/2025", "2025-04-03"},

		{semicolons, "DECIMAL(9,3)", specs.Source{DecimalComma: true, Guessed: true}, "1.234 1.5", "!`decimal-comma: false` or"},
		{semicolons, "DECIMAL(9,3)", specs.Source{DecimalComma: true}, "1.234 1.5", "1234.000"},
		{semicolons, "DECIMAL(9,3)", specs.Source{Thousands: ",", Guessed: true}, "1,234 1,5", "!`decimal-comma: true` if"},
		{commas, "DECIMAL(9,3)", specs.Source{Guessed: true}, `1.234 "1,5"`, "!`decimal-comma: true` if"},
		{commas, "DECIMAL(9,2)", specs.Source{Guessed: true}, "1.234 1.5", "1.50"},
		{commas, "DECIMAL(9,3)", silent, "1.234", "1.234"},
		{semicolons, "DECIMAL(9,3)", silent, "1.234 2", "!point may separate thousands"},
		{semicolons, "DECIMAL(9,3)", silent, "1.234 1.5", "1.234 1.500"},
		{semicolons, "DECIMAL(9,3)", silent, "1.5 1.234 1,5", "!point may separate thousands"},
		{semicolons, "DECIMAL(5,3)", silent, "1.234", "1.234"},
		{commas, "INT", silent, "7 25.000", "!point may separate thousands"},
		{commas, "INT", silent, "25.000 0.000", "25 0"},
		{semicolons, "INT", specs.Source{DecimalPoint: true}, "25.000", "25"},

		{commas, "BIGINT", silent, "1 1.23457E+15", "!`round: true`"},
		{semicolons, "DECIMAL(20,0)", specs.Source{DecimalComma: true}, "1,23457E+15", "!`round: true`"},
		{commas, "BIGINT", specs.Source{Round: true}, "1.23457E+15", "1234570000000000"},
		{commas, "BIGINT", silent, "1e+05 1.25E+02", "100000 125"},

		{commas, "TINYINT", silent, "N 4", "!`booleans: true`"},
		{commas, "TINYINT", silent, "N 1 0 y", "0 1 0 1"},
		{commas, "TINYINT", silent, "true 4", "1 4"},
		{commas, "TINYINT", specs.Source{Booleans: true}, "N 4", "0 4"},
		{commas, "TINYINT", specs.Source{Nulls: []string{"N"}, Default: new("9")}, "N 4", "9 4"},

		{commas, "BIT(8)", specs.Source{Bits: specs.BitsDecimal, Guessed: true}, "00000010", "!`bits: binary` if"},
		{commas, "BIT(8)", specs.Source{Bits: specs.BitsBinary, Guessed: true}, "10 5", "!`bits: decimal` if"},
		{commas, "BIT(8)", specs.Source{Bits: specs.BitsDecimal}, "00000010", "10"},
		{json, "BIT(8)", silent, "1 10000000", "!`bits: decimal` for a number"},
		{json, "BIT(8)", silent, `"10000000" "00000101"`, "128 5"},

		{commas, "BLOB", silent, `a \x5CN`, "!`bytes: escaped`"},
		{commas, "BLOB", silent, `\x5CN a\b`, "5c7835434e 615c62"},
		{commas, "BLOB", specs.Source{Bytes: specs.BytesEscaped}, `\x5CN \x00\xFF \x00 \x0`, "5c4e 00ff 00"},
		{commas, "BLOB", silent, "0x00FF", "!`bytes: hex`"},
		{commas, "BLOB", silent, "0012 00FF", "!`bytes: hex`"},
		{commas, "BINARY(2)", silent, "00FF", "!`bytes: hex`"},
		{commas, "BINARY(4)", silent, "00FF", "30304646"},
		{commas, "BLOB", silent, "12 3456", "!`bytes: hex`"},
		{commas, "BLOB", silent, "12 345", "3132 333435"},
		{commas, "BLOB", silent, "0x00 a", "30783030 61"},
		{commas, "BLOB", specs.Source{Bytes: specs.BytesHex}, "0x00FF 0a 0x0", "00ff 0a"},
		{commas, "BLOB", specs.Source{Bytes: specs.BytesRaw}, `0x00 \x00`, "30783030 5c783030"},
	} {
		t.Run(c.sqlType+" "+c.values, func(t *testing.T) {
			text, before, after := c.header, `{"v":`, "}\n"
			if c.header != json {
				before, after = "1"+c.header[1:2], "\n"
			}
			for value := range strings.FieldsSeq(c.values) {
				text += before + value + after
			}
			site := tt.NewSiteWith(t, setup.Settings{Columns: []specs.Column{tt.Column(t, "v", c.sqlType, c.source)}})
			site.Job.MaxRejects = ledger.RejectLimit{Percent: 100}
			site.Write(t, "a", text)
			if reason, isSetAside := strings.CutPrefix(c.want, "!"); isSetAside {
				tt.WantSetAside(t, site, reason)
				return
			}
			site.MustRun(t)
			tt.WantColumn(t, site, "v", strings.Fields(c.want)...)
		})
	}
}
