package conn

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
)

// A role is work of which a server takes only so much at a time, over all processes. Each has
// numbered slots, which are named locks.
type role string

// The roles that --connections and --index-builds limit.
const (
	Writing  role = "writer"
	Building role = "builder"
)

func (r role) lockName(slot int) string { return fmt.Sprintf("stageload:%s:%d", r, slot) }

// wantedName is the lock that a session holds while it waits for a slot.
func (r role) wantedName(slot int) string { return r.lockName(slot) + ":wanted" }

// eachSlot joins the SQL for the first n slots. A format has a slot's lock first, its wantedName
// second, and its number third.
func (r role) eachSlot(n int, format, separator string) string {
	terms := make([]string, n)
	for slot := range terms {
		terms[slot] = fmt.Sprintf(format, r.lockName(slot), r.wantedName(slot), slot)
	}
	return strings.Join(terms, separator)
}

// LockSlot takes one of the server's first n slots in a role, and returns its number. It waits for a
// limited time, and meanwhile those that hold a slot as a spare give it up.
func (l Locks) LockSlot(ctx context.Context, r role, n int, wait time.Duration) (slot int, err error) {
	slot, err = l.firstSlot(ctx, r, n, "GET_LOCK('%[1]s', 0)")
	if !errors.Is(err, ErrBusy) || wait == 0 {
		return slot, err
	}
	for deadline := time.Now().Add(wait); errors.Is(err, ErrBusy) && time.Now().Before(deadline); {
		// Another waiter may have had these locks until now. A session that takes one twice must release it twice.
		if err := l.session.Exec(ctx, "DO "+r.eachSlot(n, "IF(IS_FREE_LOCK('%[2]s'), GET_LOCK('%[2]s', 0), 0)", ", ")); err != nil {
			return 0, err
		}
		if err := Sleep(ctx, 100*time.Millisecond); err != nil {
			return 0, err
		}
		slot, err = l.firstSlot(ctx, r, n, "GET_LOCK('%[1]s', 0)")
	}
	if err := l.session.Exec(ctx, "DO "+r.eachSlot(n, "RELEASE_LOCK('%[2]s')", ", ")); err != nil {
		return 0, err
	}
	return slot, err
}

// LockSpareSlot takes one of the first n slots that nobody is waiting for. It does not wait.
func (l Locks) LockSpareSlot(ctx context.Context, r role, n int) (int, error) {
	return l.firstSlot(ctx, r, n, "IF(IS_FREE_LOCK('%[2]s'), GET_LOCK('%[1]s', 0), 0)")
}

// firstSlot returns the first slot for which some SQL is true. CASE evaluates none after that.
func (l Locks) firstSlot(ctx context.Context, r role, n int, take string) (int, error) {
	var slot sql.Null[int]
	if _, err := l.session.Row(ctx, "SELECT CASE "+r.eachSlot(n, "WHEN "+take+" THEN %[3]d", " ")+" END", nil, &slot); err != nil {
		return 0, err
	}
	if !slot.Valid {
		return 0, ErrBusy
	}
	return slot.V, nil
}

// UnlockSlot gives a slot back.
func (l Locks) UnlockSlot(ctx context.Context, r role, slot int) error {
	return l.unlock(ctx, r.lockName(slot))
}

// IsSlotWanted reports whether a session is waiting that could use a slot.
func (l Locks) IsSlotWanted(ctx context.Context, r role, slot int) (wanted bool, err error) {
	_, err = l.session.Row(ctx, "SELECT IS_USED_LOCK(?) IS NOT NULL", []any{r.wantedName(slot)}, &wanted)
	return wanted, err
}

// CountSlots returns how many of the first n slots are taken.
func (l Locks) CountSlots(ctx context.Context, r role, n int) (taken int, err error) {
	_, err = l.session.Row(ctx, "SELECT "+r.eachSlot(n, "(IS_USED_LOCK('%[1]s') IS NOT NULL)", " + "), nil, &taken)
	return taken, err
}
