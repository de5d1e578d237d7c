package chunk

import (
	"reflect"
	"testing"

	"stageload/shards"
)

func TestAChunkKeepsOnlyTheSubtotalsThatSayMore(t *testing.T) {
	const day, nextDay shards.Day = 2024_03_05, 2024_03_06
	many := make([]Subtotal, mostFileSubtotals+3)
	for i := range many {
		many[i] = Subtotal{File: i + 1, Period: day + shards.Day(i%2), Sum: Sum{1, 10, 1}}
	}
	two := []Subtotal{{1, day, Sum{2, 20, 2}}, {2, day, Sum{1, 5, 1}}}
	for name, c := range map[string]struct {
		all, want []Subtotal
		periods   Periods
	}{
		"one input":   {all: []Subtotal{{1, 0, Sum{2, 20, 2}}}},
		"two inputs":  {two, two, Periods{day: 3}},
		"many inputs": {many, []Subtotal{{AnyFile, day, Sum{10, 100, 10}}, {AnyFile, nextDay, Sum{9, 90, 9}}}, Periods{day: 10, nextDay: 9}},
	} {
		var got Chunk
		got.setSubtotals(c.all)
		if !reflect.DeepEqual(got.Subtotals, c.want) || !reflect.DeepEqual(got.Periods, c.periods) || got.Values != uint64(max(c.periods[day]+c.periods[nextDay], 2)) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
