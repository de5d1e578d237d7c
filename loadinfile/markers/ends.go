package markers

import (
	"context"
	"database/sql"

	"stageload/loadinfile/conn"
	"stageload/stage"
)

// End is what the last marker under a claim says of all of them. It is zero if there are none.
type End struct {
	Chunk    int64        // the highest number that is loaded
	Unbroken int64        // how many chunks from the first on were loaded by then
	Digest   stage.Digest // of the chunks up to Chunk, or 0 if unknown
}

// ReadEnds returns the End of each claim that has markers. The server skips from claim to claim in the
// primary key, so the time does not grow with the history.
func ReadEnds(ctx context.Context, s *conn.Session) (map[int64]End, error) {
	ends, chunks := map[int64]End{}, s.DB.Qualify(ChunksTable)
	return ends, s.Rows(ctx, "SELECT claim, chunk, unbroken_chunks, loader FROM (SELECT claim, MAX(chunk) AS chunk FROM "+chunks+
		" GROUP BY claim) AS last JOIN "+chunks+" USING (claim, chunk)", nil, func(rows *sql.Rows) error {
		var claim int64
		var m Marker
		err := rows.Scan(&claim, &m.Number, &m.unbroken.Chunks, &m.NotesText)
		ends[claim] = End{Chunk: m.Number, Unbroken: m.unbroken.Chunks, Digest: m.Notes().Digest}
		return err
	})
}

// Covers reports whether the markers are those of all the chunks that a stage has for a shard, and of no others.
func (e End) Covers(sum *stage.Summary, shard int) bool {
	staged := sum.Tables[shard].Chunks
	return e == End{Chunk: staged, Unbroken: staged, Digest: sum.Digests[shard]}
}
