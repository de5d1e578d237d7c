package markers

import (
	"context"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/stage"
)

// ReadBatches is Read for the chunks of some batches. One statement reads their stored markers and the nearest
// on either side, from which the folded ones are made again.
func ReadBatches(ctx context.Context, s *conn.Session, c Claim, batches stage.BatchRange, st *stage.Stage, shard int) ([]Marker, error) {
	ofClaim := " FROM " + s.DB.Qualify(ChunksTable) + " WHERE claim = ?"
	stored, err := readStored(ctx, s, "AND chunk >= (SELECT COALESCE(MAX(chunk), 0)"+ofClaim+" AND batch < ?)"+
		" AND chunk <= (SELECT COALESCE(MIN(chunk), ~0)"+ofClaim+" AND batch > ?) ORDER BY chunk", c.ID, c.ID, batches.First, c.ID, batches.Last)
	if err != nil || len(stored) == 0 {
		return nil, err
	}
	all, err := withFolded(ctx, s, c, stored, stored[0].Number, st, shard)
	return slices.DeleteFunc(all, func(m Marker) bool { return m.Batch < batches.First || m.Batch > batches.Last }), err
}
