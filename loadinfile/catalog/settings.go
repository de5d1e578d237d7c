package catalog

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"

	"stageload/loadinfile/conn"
)

// Settings are the global variables that the checks go by. One that a server lacks is zero.
type Settings struct {
	ReadOnly, SuperReadOnly, InnoDBReadOnly Toggle
	Binlog                                  Toggle
	Galera, SplitsLoads                     Toggle
	GroupName                               string

	BinlogCacheSize, GroupTransactionSize, WriteSetSize, WriteSetRows uint64
}

// Toggle is a variable that is OFF, or else ON in one way or another.
type Toggle string

// IsOn is false for a variable that the server lacks.
func (t Toggle) IsOn() bool { return t != "" && t != "OFF" && t != "0" }

// ReadSettings reads them from the session's server.
func ReadSettings(ctx context.Context, s *conn.Session) (settings Settings, err error) {
	fields := map[string]any{
		"read_only": &settings.ReadOnly, "super_read_only": &settings.SuperReadOnly, "innodb_read_only": &settings.InnoDBReadOnly,
		"log_bin": &settings.Binlog, "max_binlog_cache_size": &settings.BinlogCacheSize,
		"group_replication_group_name": &settings.GroupName, "group_replication_transaction_size_limit": &settings.GroupTransactionSize,
		"wsrep_on": &settings.Galera, "wsrep_load_data_splitting": &settings.SplitsLoads,
		"wsrep_max_ws_size": &settings.WriteSetSize, "wsrep_max_ws_rows": &settings.WriteSetRows,
	}
	query := "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('" + strings.Join(slices.Sorted(maps.Keys(fields)), "', '") + "')"
	err = s.Rows(ctx, query, nil, func(rows *sql.Rows) error {
		var name string
		if err := rows.Scan(&name, new(sql.NullString)); err != nil {
			return err
		}
		return rows.Scan(&name, fields[name])
	})
	return settings, err
}
