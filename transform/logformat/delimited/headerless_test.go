package delimited_test

import (
	"testing"

	"stageload/stage/specs"
	"stageload/transform/logformat/formattest"
)

func TestTitleAboveRowsWithoutAHeader(t *testing.T) {
	ignoring := func(lines *int) specs.Dialect { return specs.Dialect{NoHeader: new(true), IgnoreLines: lines} }
	const padded = "Orders,\n,\na,1\nb,2\n"
	formattest.CheckData(t, "csv", []formattest.DataCase{
		{Name: "padded", Dialect: ignoring(nil), Input: padded, Fails: "--ignore-lines 2 for a title, or --ignore-lines 0 for data"},
		{Name: "title", Dialect: ignoring(new(2)), Input: padded, Want: "c1¦c2 = a¦1 / b¦2"},
		{Name: "data", Dialect: ignoring(new(0)), Input: padded, Want: "c1¦c2 = Orders¦ / a¦1 / b¦2"},
		{Name: "like later rows", Dialect: ignoring(nil), Input: "a,\nb,2\nc,\n", Want: "c1¦c2 = a¦ / b¦2 / c¦"},
		{Name: "one column", Dialect: ignoring(nil), Input: "Names\n\nAnn\nBo\n", Fails: "--ignore-lines 2 for a title"},
		{Name: "one column of numbers", Dialect: ignoring(nil), Input: "Counts\n1\n2\n", Fails: "--ignore-lines 1 for a title"},
	})
}
