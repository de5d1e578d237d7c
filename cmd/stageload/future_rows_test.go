package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/store"
	tt "stageload/transform/transformtest"
)

func TestARowDatedFarAheadKeepsOnlyItsOwnBatch(t *testing.T) {
	skipIfShort(t)
	onEachServer(t, map[string]func(scenario){"with its marker folded": func(p scenario) {
		for n := range 30 {
			p.write(fmt.Sprint("old", n, ".log"), ofDays(fmt.Sprint("o", n), 5))
		}
		p.write("ahead.log", ofDays("ahead", 5, 4000))
		p.write("new.log", ofDays("new", 8))
		for _, inputs := range []string{"old1*.log", "ahead.log", "old*.log"} {
			p.at(march(9, 0), "run --partition-by day --part-size 1 "+inputs, 0)
		}
		p.at(march(9, 0), "clean", 0)
		p.wantRows(0, "stageload_chunks WHERE batch = 2")
		addEmptyBatches(p.T, 1030)
		p.at(march(9, 0), "run new.log --keep 3d", 0)

		want := []stage.BatchRange{{First: 2, Last: 2}, {First: 1034, Last: 1035}}
		if got := readStage(p.T).KeptBatches(); !slices.Equal(got, want) {
			p.Errorf("the kept batches are %v, want %v", got, want)
		}
		p.at(march(9, 0), "verify", 0, "6 rows")
		p.at(march(9, 0), "verify --since 3", 0, "3 rows")
		p.sql("DELETE FROM access_log WHERE ts > '2030-01-01' LIMIT 1")
		p.at(march(9, 0), "verify", 4, "1 row missing", "ahead.log")
	}})
}

// addEmptyBatches ages the stage's ledger, at the time of its last batch.
func addEmptyBatches(t *testing.T, count int) {
	st, err := stage.Open(store.New(), "staged")
	tt.Check(t, err)
	sum := readStage(t)
	st.Ledger.Now = func() time.Time { return sum.Clock.Last }
	for n := range count {
		_, err := st.Ledger.Append(t.Context(), &ledger.Batch{Number: sum.Batches + 1 + n, Spec: sum.Spec, PartsBefore: sum.Parts})
		tt.Check(t, err)
	}
}
