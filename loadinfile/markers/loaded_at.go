package markers

import (
	"context"
	"database/sql"
	"time"

	"stageload/loadinfile/conn"
)

// LoadedAt returns when a chunk got its marker, by the server's clock. It is zero if the chunk has none of its own.
func LoadedAt(ctx context.Context, s *conn.Session, c Claim, chunk int64) (time.Time, error) {
	var seconds int64
	found, err := s.Row(ctx, "SELECT TIMESTAMPDIFF(SECOND, '1970-01-01', loaded_at) FROM "+s.DB.Qualify(ChunksTable)+
		" WHERE claim = ? AND chunk = ?", []any{c.ID, chunk}, &seconds)
	if !found {
		return time.Time{}, err
	}
	return time.Unix(seconds, 0), err
}

// LastLoadOfOthers returns when a stage other than one last committed a chunk, by the server's clock. It is zero if none has.
func LastLoadOfOthers(ctx context.Context, s *conn.Session, stageID string) (time.Time, error) {
	var seconds sql.NullInt64
	chunks := s.DB.Qualify(ChunksTable)
	_, err := s.Row(ctx, "SELECT TIMESTAMPDIFF(SECOND, '1970-01-01', MAX(loaded_at)) FROM (SELECT claim, MAX(chunk) AS chunk FROM "+chunks+
		" GROUP BY claim) AS last JOIN "+chunks+" USING (claim, chunk) JOIN "+s.DB.Qualify(ClaimsTable)+" USING (claim) WHERE stage_id <> ?", []any{stageID}, &seconds)
	if IsUnreadable(err) || err == nil && !seconds.Valid {
		return time.Time{}, nil
	}
	return time.Unix(seconds.Int64, 0), err
}
