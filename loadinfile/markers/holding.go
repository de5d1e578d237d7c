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
