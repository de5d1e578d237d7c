package conn

import (
	"context"
	"time"
)

// pingInterval is below the shortest wait_timeout that a DSN can set.
const pingInterval = 500 * time.Millisecond

// Await waits until a channel is closed, and meanwhile keeps the server from ending the session as idle.
func (s *Session) Await(ctx context.Context, done <-chan struct{}) error {
	for {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pingInterval):
		}
		if err := s.Exec(ctx, "DO 0"); err != nil {
			return err
		}
	}
}

// ShortenLockWaits makes a statement fail after it has waited a second for a row or a table.
func (s *Session) ShortenLockWaits(ctx context.Context) error {
	return s.Exec(ctx, "SET @row_wait = @@innodb_lock_wait_timeout, @table_wait = @@lock_wait_timeout,"+
		" innodb_lock_wait_timeout = 1, lock_wait_timeout = 1")
}

// RestoreLockWaits undoes ShortenLockWaits.
func (s *Session) RestoreLockWaits(ctx context.Context) error {
	return s.Exec(ctx, "SET innodb_lock_wait_timeout = @row_wait, lock_wait_timeout = @table_wait")
}
