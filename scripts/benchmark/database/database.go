// Package database is where the benchmarks load: a throwaway server, and what a run has cost it and left in it.
package database

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"stageload/loadinfile/mysqltest"
)

// Name is the database that runs fill.
const Name = "bench"

// A DB is the database Name on a server of its own.
type DB struct {
	*sql.DB // selects no database, since Reset drops it
	Server  *mysqltest.Server
	TLS     bool

	pid int
}

// Start starts a server, with its durability settings at their defaults. It either demands TLS or offers none, so that
// no client can differ from another.
func Start(ctx context.Context, launcher *mysqltest.Launcher, tls bool, flags ...string) (*DB, error) {
	tlsFlag := "--tls-version="
	if tls {
		tlsFlag = "--require-secure-transport=ON"
	}
	server, err := launcher.Start(append([]string{"--log-bin=binlog", "--loose-innodb-redo-log-capacity=2G", tlsFlag}, flags...)...)
	if err != nil {
		return nil, err
	}
	config := mysql.NewConfig()
	config.User, config.Net, config.Addr, config.TLSConfig = "root", "tcp", server.Addr, "preferred"
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	d := &DB{DB: sql.OpenDB(connector), Server: server, TLS: tls}
	d.SetMaxIdleConns(0) // so that no run inherits the settings of another
	if d.pid, err = d.readPID(ctx); err != nil {
		return nil, err
	}
	return d, d.Reset(ctx)
}

// Stop ends the server and removes its files.
func (d *DB) Stop() {
	d.Close()
	d.Server.Stop()
}

// Describe returns the server's version and the settings that bear on a load.
func (d *DB) Describe(ctx context.Context) (text string, err error) {
	err = d.QueryRowContext(ctx, `SELECT CONCAT(@@version, ', buffer pool of ', @@innodb_buffer_pool_size >> 20, ' MiB',
		', log_bin=', @@log_bin, ', sync_binlog=', @@sync_binlog, ', innodb_doublewrite=', @@innodb_doublewrite,
		', innodb_flush_log_at_trx_commit=', @@innodb_flush_log_at_trx_commit,
		', require_secure_transport=', @@require_secure_transport)`).Scan(&text)
	return text, err
}

// Reset leaves the database and the binary log empty.
func (d *DB) Reset(ctx context.Context) error {
	return d.Run(ctx, "DROP DATABASE IF EXISTS "+Name, "CREATE DATABASE "+Name, "FLUSH BINARY LOGS", "PURGE BINARY LOGS BEFORE NOW() + INTERVAL 1 DAY")
}

// Run runs statements in their order, on a new connection.
func (d *DB) Run(ctx context.Context, statements ...string) error {
	conn, err := d.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

func (d *DB) readPID(ctx context.Context) (int, error) {
	var path string
	if err := d.QueryRowContext(ctx, "SELECT @@pid_file").Scan(&path); err != nil {
		return 0, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

// DSN is what stageload's --dsn takes.
func (d *DB) DSN() string { return d.Server.DSN(Name) }
