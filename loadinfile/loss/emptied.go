package loss

import (
	"context"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/target"
	"stageload/stage/specs"
)

// EmptyWatch notices when a table loses all its rows during its load. Its writers must take turns to use it.
type EmptyWatch struct {
	View *View
	Spec specs.Spec
	// Snapshot returns the table as it stands.
	Snapshot func() target.Table
	// HasLoaded reports whether this process has loaded any chunk into the table.
	HasLoaded func() bool

	// seenEmpty says that the table itself was found empty for a good reason, and has got no rows since.
	seenEmpty bool
}

// IsEmpty reports whether the table was found empty for a good reason, and has got no rows since.
func (w *EmptyWatch) IsEmpty() bool { return w.seenEmpty }

// Forget makes the next check look anew at a table that is empty.
func (w *EmptyWatch) Forget() { w.seenEmpty = false }

// Check refuses a table that has lost all its rows since the checks.
func (w *EmptyWatch) Check(ctx context.Context, s *conn.Session) error {
	now := w.Snapshot()
	if !now.Progress.IsStarted() {
		return nil
	}
	filled, err := target.HasOwnRows(ctx, s, &now, w.Spec)
	if err != nil {
		return err
	}
	if filled || w.seenEmpty {
		w.seenEmpty = !filled
		return nil
	}
	search := NewSearch(s, w.View, w.Spec, &now)
	search.Strict = w.HasLoaded()
	now.Lost, err = search.Newest(ctx)
	if err == nil && len(now.Lost) > 0 {
		err = Refuse(ctx, s.DB, w.View, &now)
	}
	w.seenEmpty = err == nil
	return err
}
