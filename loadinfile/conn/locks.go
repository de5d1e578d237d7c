package conn

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"stageload/stage/chunk"
)

// Named locks are server-wide and end with their connection, after its rollback. So whoever
// gets a table's lock sees the final outcome of all that the last holder did.

// Locks are the named locks of one session.
type Locks struct{ session *Session }

// Locks returns the means to take and release named locks.
func (s *Session) Locks() Locks { return Locks{session: s} }

// ErrBusy means that another process holds a lock.
var ErrBusy = errors.New("another stageload is at work there")

// lockName fits any names into the 64 characters that a lock's may have.
func (l Locks) lockName(kind, table string) string {
	hasher := chunk.NewHasher()
	hasher.Add([]byte(l.session.Fold(l.session.DB.Qualify(table))))
	return "stageload:" + kind + ":" + hasher.Sum()
}

func (l Locks) lock(ctx context.Context, name string, wait time.Duration) error {
	var got sql.NullBool
	if _, err := l.session.Row(ctx, "SELECT GET_LOCK(?, ?)", []any{name, int(wait.Seconds())}, &got); err != nil {
		return err
	}
	if !got.Bool {
		return ErrBusy
	}
	return nil
}

func (l Locks) unlock(ctx context.Context, name string) error {
	return l.session.Exec(ctx, "DO RELEASE_LOCK(?)", name)
}

// LockTable takes the right to load or index a table.
func (l Locks) LockTable(ctx context.Context, table string, wait time.Duration) error {
	return l.lock(ctx, l.lockName("table", table), wait)
}

// LockClaims takes the right to judge and change the database's claims.
func (l Locks) LockClaims(ctx context.Context) error {
	return l.lock(ctx, l.lockName("claims", ""), 20*time.Second)
}

// LockChunk takes the right to load one chunk. A writer that shares a table may outlive the holder
// of the table's lock.
func (l Locks) LockChunk(ctx context.Context, table string, chunk int64) (release func() error, err error) {
	name := l.lockName(fmt.Sprint(chunk), table)
	return func() error { return l.unlock(ctx, name) }, l.lock(ctx, name, 2*time.Second)
}

// IsTableLocked reports whether a loader is at work on a table.
func (l Locks) IsTableLocked(ctx context.Context, table string) (locked bool, err error) {
	_, err = l.session.Row(ctx, "SELECT IS_USED_LOCK(?) IS NOT NULL", []any{l.lockName("table", table)}, &locked)
	return locked, err
}

// LockVisit takes a lock of a random name. It returns ErrBusy only if the caller has taken that
// lock already, through another address of the same database.
func (l Locks) LockVisit(ctx context.Context, visit string) error {
	return l.lock(ctx, l.lockName("visit", visit), 0)
}

// IsTableLockedBy reports whether this session's server sees another session hold a table's lock.
func (l Locks) IsTableLockedBy(ctx context.Context, table string, holder *Session) (held bool, err error) {
	_, err = l.session.Row(ctx, "SELECT IS_USED_LOCK(?) <=> ?", []any{l.lockName("table", table), holder.ID}, &held)
	return held, err
}
