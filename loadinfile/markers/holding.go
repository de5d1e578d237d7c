package markers

import (
	"context"
	"database/sql"

	"stageload/loadinfile/conn"
)

// HoldingClaim is the latest claim on a table for a task.
type HoldingClaim struct {
	Claim
	Task int
}

// ReadHoldingClaims returns those of all stages and tasks, oldest first.
func ReadHoldingClaims(ctx context.Context, s *conn.Session) ([]HoldingClaim, error) {
	var claims []HoldingClaim
	table := s.DB.Qualify(ClaimsTable)
	err := s.Rows(ctx, "SELECT claim, table_name, task, stage_id, stage_url, dsn_position, dsn_count FROM "+table+
		" JOIN (SELECT MAX(claim) AS claim FROM "+table+" GROUP BY task, table_name) AS latest USING (claim) ORDER BY claim", nil, func(rows *sql.Rows) error {
		var c HoldingClaim
		err := rows.Scan(&c.ID, &c.Table, &c.Task, &c.StageID, &c.StageURL, &c.Position.Number, &c.Position.Count)
		claims = append(claims, c)
		return err
	})
	return claims, err
}

// FindOtherDuplicates returns another task whose rows in a table were skipped as duplicates, or have replaced others.
func FindOtherDuplicates(ctx context.Context, s *conn.Session, table string, ownTask int) (task int, isFound bool, err error) {
	isFound, err = s.Row(ctx, "SELECT task FROM (SELECT task, MAX(claim) AS claim FROM "+s.DB.Qualify(ClaimsTable)+
		" WHERE table_name = ? AND task != ? GROUP BY task) AS holding JOIN "+s.DB.Qualify(ChunksTable)+
		" USING (claim) WHERE skipped + replaced > 0 LIMIT 1", []any{table, ownTask}, &task)
	return task, isFound, err
}
