package loss

import (
	"context"
	"math"

	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
)

// isCounted judges a chunk of which neither a row nor a key is known, as in a recovered stage. It is
// absent if the table lacks exactly as many rows as it and all later chunks added, as after a restore.
func (x *Search) isCounted(ctx context.Context, c target.MarkedChunk) (bool, error) {
	if x.lastCounted == nil {
		last, err := x.findLastCounted(ctx)
		if err != nil {
			return true, err
		}
		x.lastCounted = &last
	}
	return c.Marker.CommitOrder <= *x.lastCounted, nil
}

// findLastCounted returns the commit order up to which the table's count of rows leaves no doubt.
func (x *Search) findLastCounted(ctx context.Context) (int64, error) {
	short, err := x.shortfall(ctx)
	if short <= 0 || err != nil {
		return math.MaxInt64, err
	}
	outcome, err := markers.TotalOutcome(ctx, x.session, x.table.Claim)
	short -= notAdded(outcome)
	if short <= 0 || err != nil {
		return math.MaxInt64, err
	}
	recorded, err := markers.Read(ctx, x.session, x.table.Claim, 1, x.view.Stage, x.table.Shard)
	for m := range newestFirst(recorded) {
		short -= m.Rows - notAdded(m.Outcome)
		if short == 0 {
			return m.CommitOrder - 1, err
		}
	}
	return math.MaxInt64, err
}

// notAdded counts the rows that did not make their table longer.
func notAdded(o markers.Outcome) int64 { return o.Skipped + o.Replaced + o.Refused }
