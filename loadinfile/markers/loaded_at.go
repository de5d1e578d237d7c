package markers

import (
	"context"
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
