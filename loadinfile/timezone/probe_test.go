package timezone

import (
	"slices"
	"testing"
	"time"

	"stageload/stage/specs"
)

func TestClocksAreComparedOnBothSidesOfAChange(t *testing.T) {
	berlin, err := specs.LoadZone("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	times, change := probeTimes(berlin), time.Date(2020, time.October, 25, 1, 0, 0, 0, time.UTC)
	for _, want := range []time.Time{change.Add(-time.Second), change} {
		if !slices.ContainsFunc(times, want.Equal) {
			t.Errorf("%s is not probed", want)
		}
	}
}
