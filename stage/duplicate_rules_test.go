package stage

import (
	"math/rand/v2"
	"testing"
)

func TestEachChunkKeepsItsDuplicateRule(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var rules DuplicateRules
	want := map[int64]DuplicateRule{}
	skip := DuplicateRule{"skip", "db/live"}
	for range 500 {
		number, rule := 1+random.Int64N(40), []DuplicateRule{skip, {"replace", "db/live"}, {"skip", "db/trial"}}[random.IntN(3)]
		rules, want[number] = rules.With(number, rule, false), rule
		for number := range int64(42) {
			if got := rules.Of(number); got != want[number] {
				t.Fatalf("chunk %d goes by %q, want %q, in %v", number, got, want[number], rules.Ranges)
			}
		}
	}
	if grown := (DuplicateRules{}).With(2, skip, true).With(9, skip, true); len(grown.Ranges) != 1 {
		t.Errorf("one rule takes several ranges: %v", grown.Ranges)
	}
}
