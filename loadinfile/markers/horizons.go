package markers

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"stageload/loadinfile/conn"
	"stageload/shards"
)

// HorizonsTable says from which period on each table keeps rows. A horizon has one row from before
// anything is dropped for it, by which every stage that shares the table goes, and one from afterwards.
var HorizonsTable = OptionalTable{Name: "stageload_horizons", Purpose: "follow --keep", columns: `
	table_name VARCHAR(64) NOT NULL,
	task SMALLINT NOT NULL,
	dropped TINYINT NOT NULL,
	horizon DATE NOT NULL,
	loader VARCHAR(320) NOT NULL,
	recorded_at DATETIME NOT NULL,
	PRIMARY KEY (table_name, task, dropped, horizon)`}

// Horizons is what a database records of one table's retention.
type Horizons struct {
	// Announced is the latest horizon of any task.
	Announced shards.Day
	// Dropped is the latest for which one task has dropped all that had expired.
	Dropped shards.Day
}

// ReadHorizons returns the Horizons of a task by table: of one table, or for "" of all. The server
// skips through the primary key, so the time does not grow with the history.
func ReadHorizons(ctx context.Context, s *conn.Session, task int, table string) (map[string]Horizons, error) {
	where, args := "", []any(nil)
	if table != "" {
		where, args = " WHERE table_name = ?", []any{s.Fold(table)}
	}
	all := map[string]Horizons{}
	return all, s.Rows(ctx, "SELECT table_name, task, dropped, MAX(horizon) FROM "+s.DB.Qualify(HorizonsTable.Name)+where+
		" GROUP BY table_name, task, dropped", args, func(rows *sql.Rows) error {
		var name string
		var ofTask, dropped int
		var date []byte
		err := rows.Scan(&name, &ofTask, &dropped, &date)
		h := all[name]
		h.Announced = max(h.Announced, shards.DayOf(date))
		if dropped != 0 && ofTask == task {
			h.Dropped = shards.DayOf(date)
		}
		all[name] = h
		return err
	})
}

// AnnouncedAt returns when a horizon that a table has was first recorded, by the server's clock.
func AnnouncedAt(ctx context.Context, s *conn.Session, table string, horizon shards.Day) (time.Time, error) {
	var seconds sql.NullInt64
	_, err := s.Row(ctx, "SELECT TIMESTAMPDIFF(SECOND, '1970-01-01', MIN(recorded_at)) FROM "+s.DB.Qualify(HorizonsTable.Name)+
		" WHERE table_name = ? AND horizon = ?", []any{s.Fold(table), horizon.String()}, &seconds)
	return time.Unix(seconds.Int64, 0), err
}

// HorizonRecord is a row of HorizonsTable, less its table.
type HorizonRecord struct {
	Task    int
	Horizon shards.Day
	Dropped bool
	Loader  string
}

// Insert adds the record for some tables, of which none may have it yet.
func (r HorizonRecord) Insert(ctx context.Context, s *conn.Session, tables ...string) error {
	if len(tables) == 0 {
		return nil
	}
	var args []any
	for _, table := range tables {
		args = append(args, s.Fold(table), r.Task, r.Dropped, r.Horizon.String(), r.Loader)
	}
	values := strings.Repeat(", (?, ?, ?, ?, ?, UTC_TIMESTAMP())", len(tables))[len(", "):]
	return s.Exec(ctx, "INSERT INTO "+s.DB.Qualify(HorizonsTable.Name)+" (table_name, task, dropped, horizon, loader, recorded_at) VALUES "+values, args...)
}

// DeleteExpiredRefused deletes up to so many of a claim's refused rows whose date, in some column of
// the layout, is before a horizon. It reports whether there may be more.
func DeleteExpiredRefused(ctx context.Context, s *conn.Session, c Claim, column int, horizon shards.Day, most int) (more bool, err error) {
	from := s.DB.Qualify(RejectsTable) + " WHERE claim IN (SELECT claim FROM " + s.DB.Qualify(ClaimsTable) + " WHERE table_name = ? AND stage_id = ?)" +
		" AND SUBSTRING_INDEX(SUBSTRING_INDEX(row_text, '\t', ?), '\t', -1) < ?"
	args := []any{c.Table, c.StageID, column + 1, horizon.String()}
	if found, err := s.Row(ctx, "SELECT 1 FROM "+from+" LIMIT 1", args, new(int)); !found {
		return false, err
	}
	return true, s.Exec(ctx, "DELETE FROM "+from+" ORDER BY claim, chunk, chunk_row LIMIT ?", append(args, most)...)
}
