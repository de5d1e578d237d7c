package loadinfile

import (
	"cmp"
	"context"
	"errors"
	"time"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/schedule"
	"stageload/loadinfile/target"
	"stageload/loadinfile/throttle"
	"stageload/stage/specs"
)

// tableAccess is how any work gets at a table: under its lock, in a writer's slot, and with retries.
type tableAccess struct {
	options *Options
	gate    *throttle.Gate
	server  *schedule.Server
	table   *target.Table
	db      *conn.Database
	spec    specs.Spec

	waits int // how often it has had to wait in the queue
}

func (l *Loader) newTableAccess(schema *target.Schema, t *target.Table) tableAccess {
	return tableAccess{options: &l.Options, gate: l.gate, server: l.server(schema.DB), table: t, db: schema.DB, spec: schema.Spec}
}

// persist runs a step under the table's lock, again and again while it fails for transient reasons.
func (t *tableAccess) persist(ctx context.Context, step func(context.Context, *writer) error) error {
	r, busy, changed := conn.NewRetrier(t.options.RetryFor, t.options.Log, t.gate.Now), false, false
	err := r.Do(ctx, func() error {
		before := t.table.Progress.Loaded
		err := t.locked(ctx, step)
		if t.table.Progress.Loaded != before {
			r.Progressed()
			t.waits = 0
		}
		busy, changed = errors.Is(err, conn.ErrBusy), errors.Is(err, target.ErrChanged)
		if busy || changed {
			return nil
		}
		return t.db.Locate(err)
	})
	if changed {
		return target.ErrChanged
	}
	if busy {
		t.waits++
		if t.waits%30 == 3 {
			t.options.Log.Info("waiting for --connections or --index-builds, for another loader, "+
				"or for the rollback or ALTER that one left", "table", t.table.Label)
		}
		return conn.ErrBusy
	}
	return err
}

// locked takes the table and then a writer's slot, so that whoever has a slot can use it.
func (t *tableAccess) locked(ctx context.Context, step func(context.Context, *writer) error) error {
	s, err := t.db.Connect(ctx)
	if conn.IsFull(err) && t.server.HasSessions() {
		// This load's other tables have the connections, and will be done with them.
		return cmp.Or(conn.Sleep(ctx, time.Second), conn.ErrBusy)
	}
	if err != nil {
		return err
	}
	t.server.SetAccountLimit(s.AccountLimit)
	t.server.AddSessions(+1)
	defer t.server.AddSessions(-1)
	defer s.Close()
	if err := s.Locks().LockTable(ctx, t.table.Name, t.patience()); err != nil {
		return err
	}
	slot, err := s.Locks().LockSlot(ctx, conn.Writing, t.server.Limit(), t.patience())
	if err != nil {
		return err
	}
	return step(ctx, &writer{session: s, slot: slot})
}

// patience is how long to wait for a lock. The first attempt does not, for other tables may be free.
func (t *tableAccess) patience() time.Duration { return time.Duration(min(t.waits, 2)) * time.Second }
