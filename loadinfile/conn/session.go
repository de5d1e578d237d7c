package conn

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"stageload/shards"
)

// briefTimeout bounds the statements that run even after a signal.
const briefTimeout = 5 * time.Second

// Session is one connection. Named locks and transactions end with it.
type Session struct {
	DB     *Database
	pool   *sql.DB
	Conn   connection
	socket socket

	name        string // of the lock that it holds throughout
	ID          int64
	MariaDB     bool
	LocalInfile bool
	foldsNames  bool
	User        string
	// AccountLimit is the most connections that the user may have. It is not above 0 if there is no limit.
	AccountLimit int

	closed       atomic.Bool
	stopWatching func()
}

// Connect opens a session, which fails any statement on which it falls silent.
func (d *Database) Connect(ctx context.Context) (*Session, error) {
	// The driver's own timeout covers the dial alone.
	ctx, cancel := context.WithTimeout(ctx, 2*d.config.Timeout)
	defer cancel()
	s, err := d.logIn(ctx)
	if err == nil {
		err = s.configure(ctx)
	}
	if err != nil {
		s.HangUp()
		return nil, s.connectError(err)
	}
	d.connected.Store(true)
	s.killLost(ctx)
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stopWatching = stop
	go s.watchForSilence(watching)
	return s, nil
}

// logIn returns a session with the server's own settings. The caller must hang up, even after an error.
func (d *Database) logIn(ctx context.Context) (*Session, error) {
	s := &Session{DB: d}
	connector, err := d.connector(&s.socket)
	if err != nil {
		return s, err
	}
	s.pool = sql.OpenDB(connector)
	conn, err := s.pool.Conn(ctx)
	s.Conn = connection{Conn: conn, explain: s.explain}
	return s, err
}

func (s *Session) configure(ctx context.Context) error {
	p, err := s.readProduct(ctx)
	if err != nil {
		return err
	}
	if problem := p.problem(); problem != "" {
		return s.DB.Refuse(problem)
	}
	s.MariaDB = p.isMariaDB()
	if err := s.setVariables(ctx); err != nil {
		return err
	}
	_, err = s.Row(ctx, "SELECT CONNECTION_ID(), @@local_infile, @@lower_case_table_names > 0, CURRENT_USER(), @@max_user_connections",
		nil, &s.ID, &s.LocalInfile, &s.foldsNames, &s.User, &s.AccountLimit)
	if err != nil {
		return err
	}
	if err := s.takeName(ctx); err != nil {
		return err
	}
	if err := s.allowWideTables(ctx); err != nil {
		return err
	}
	if err := s.applyBinlog(ctx); err != nil || s.DB.Name == "" {
		return err
	}
	// Every name is qualified, but replication filters go by the default database.
	if err := s.Use(ctx); !IsCode(err, CodeUnknownDatabase, CodeDatabaseDenied) {
		return err
	}
	return nil
}

// Use makes the session's database its default one.
func (s *Session) Use(ctx context.Context) error { return s.Exec(ctx, "USE "+shards.Quote(s.DB.Name)) }

// Close ends the session, and with it any transaction. It releases the locks first, so that
// they are free once it returns.
func (s *Session) Close() {
	if s.closed.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), briefTimeout)
	defer cancel()
	if s.Exec(ctx, "ROLLBACK") != nil || s.Exec(ctx, "DO RELEASE_ALL_LOCKS()") != nil {
		s.DB.lost.add(s.name)
	}
	s.HangUp()
}

// HangUp ends the session without waiting for the server.
func (s *Session) HangUp() {
	s.closed.Store(true)
	if s.Conn.Conn != nil {
		s.Conn.Close()
	}
	if s.pool != nil {
		s.pool.Close()
	}
	if s.stopWatching != nil {
		s.stopWatching()
	}
}

// Fold returns the spelling by which the server tells a table or database from others.
func (s *Session) Fold(name string) string {
	if s.foldsNames {
		return strings.ToLower(name)
	}
	return name
}

// Collation compares text byte by byte, trailing spaces included.
func (s *Session) Collation() string {
	if s.MariaDB {
		return "utf8mb4_nopad_bin"
	}
	return "utf8mb4_0900_bin"
}

// Exec runs a statement that returns no rows.
func (s *Session) Exec(ctx context.Context, query string, args ...any) error {
	_, err := s.Conn.ExecContext(ctx, query, args...)
	return err
}

// Commit waits briefly for its answer even after a signal, so that a run's count is exact.
func (s *Session) Commit(ctx context.Context) error {
	waiting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(briefTimeout, giveUp) })
	defer stop()
	return s.Exec(waiting, "COMMIT")
}

// Row scans a query's first row, and reports whether there was one.
func (s *Session) Row(ctx context.Context, query string, args []any, into ...any) (bool, error) {
	err := s.Conn.QueryRowContext(ctx, query, args...).Scan(into...)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, s.explain(err)
}

// Rows calls scan for each row of a query.
func (s *Session) Rows(ctx context.Context, query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := s.Conn.QueryContext(ctx, query, args...)
	if err != nil {
		return s.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return s.explain(rows.Err())
}

// HasMoreThan reports whether a FROM clause gives more than n rows.
func (s *Session) HasMoreThan(ctx context.Context, from string, n int) (bool, error) {
	return s.Row(ctx, fmt.Sprintf("SELECT 1 FROM %s LIMIT %d, 1", from, n), nil, new(int))
}

// WithOwnSession runs one brief step on a connection of its own, even after a signal.
func (d *Database) WithOwnSession(ctx context.Context, step func(context.Context, *Session) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), briefTimeout)
	defer cancel()
	s, err := d.Connect(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	return step(ctx, s)
}

// explain gives a statement's error its cause, where the driver or the server does not say it.
func (s *Session) explain(err error) error {
	if err != nil && s.socket.silent.Load() {
		return errSilent
	}
	if problem := problemOfError(err); problem != "" {
		return s.DB.Refuse(problem)
	}
	return err
}

// connection is the driver's connection, with its errors explained.
type connection struct {
	*sql.Conn
	explain func(error) error
}

func (c connection) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	result, err := c.Conn.ExecContext(ctx, query, args...)
	return result, c.explain(err)
}

func (c connection) Raw(use func(driverConn any) error) error { return c.explain(c.Conn.Raw(use)) }

// IsClosed reports whether the session has ended. Any goroutine may ask.
func (s *Session) IsClosed() bool { return s.closed.Load() }

// Alter runs a statement that needs a table's metadata lock, and kills it if the context ends.
func (s *Session) Alter(ctx context.Context, statement string) error {
	err := s.execKillable(ctx, statement)
	if IsCode(err, codeLockWait) {
		return fmt.Errorf("an open transaction has used the table, and must end for the ALTER to start or finish: %w", err)
	}
	return err
}
