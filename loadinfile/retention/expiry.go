package retention

import (
	"context"
	"fmt"
	"iter"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/loadinfile/throttle"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
)

// deletedAtOnce is how many refused rows one statement deletes.
const deletedAtOnce = 1000

// Expiry is the step that takes from one table all that is before the horizon. Its sessions must hold
// the table's lock, and the database must have announced the horizon.
type Expiry struct {
	Table *target.Table
	Spec  specs.Spec
	// Horizon is the one that the load goes by, or 0.
	Horizon shards.Day
	// IsRecorded says that the load may use the database's record of horizons. Without that it drops nothing.
	IsRecorded bool
	Gate       *throttle.Gate
	LoaderID   string
	// Warn logs a problem, which it need do only once for all tables.
	Warn func(message string, args ...any)
	// OnDrop is told how many partitions were dropped.
	OnDrop func(partitions int)
	// OnDenied is called if the user may not drop them.
	OnDenied func()
}

// Resume returns target.ErrChanged if another run has moved the horizon on, so that no older row follows its drop.
func (e *Expiry) Resume(ctx context.Context, s *conn.Session) error {
	unit := e.Spec.Layout.PartitionBy
	if unit == "" || !e.IsRecorded {
		return nil
	}
	all, err := markers.ReadHorizons(ctx, s, e.Spec.Task, e.Table.Name)
	if err != nil {
		return err
	}
	e.Table.Horizons = all[s.Fold(e.Table.Name)]
	// After a failover, the announcement may be gone as well.
	if announced := e.Table.Horizons.Announced; announced < e.Horizon || announced > 0 && unit.Period(announced) > e.Horizon {
		return target.ErrChanged
	}
	return nil
}

// Before drops the expired side tables, partitions and refused rows, and then records that.
func (e *Expiry) Before(ctx context.Context, s *conn.Session, _ iter.Seq2[stage.TableChunk, error]) error {
	if !e.IsRecorded || !e.Table.AwaitsExpiry(e.Horizon) {
		return nil
	}
	err := e.dropSides(ctx, s)
	if err == nil {
		err = e.dropPartitions(ctx, s)
	}
	if conn.IsCode(err, conn.CodeTableDenied, conn.CodeDatabaseDenied) { // --keep has checked, so this load only follows another's horizon
		e.Warn("expired partitions are left to a user who may drop them", "database", s.DB, "reason", s.LacksInDatabase("DROP"))
		e.OnDenied()
		return nil
	}
	if err == nil {
		err = e.deleteRefused(ctx, s)
	}
	if err == nil && e.Table.Horizons.Dropped < e.Horizon {
		err = markers.HorizonRecord{Task: e.Spec.Task, Horizon: e.Horizon, Dropped: true, Loader: e.LoaderID}.Insert(ctx, s, e.Table.Name)
	}
	if err != nil {
		return fmt.Errorf("drop what is before %s: %w", e.Horizon, err)
	}
	e.Table.Horizons.Dropped, e.Table.Partitioning = e.Horizon, shards.Partitioning{}
	return nil
}

// After has nothing to do.
func (*Expiry) After(context.Context, *conn.Session, bool) error { return nil }

func (e *Expiry) dropSides(ctx context.Context, s *conn.Session) error {
	for period, side := range e.Table.Sides {
		if period >= e.Horizon {
			continue
		}
		if err := e.alter(ctx, s, "DROP TABLE "+s.DB.Qualify(side)); err != nil {
			return err
		}
		delete(e.Table.Sides, period)
	}
	return nil
}

func (e *Expiry) dropPartitions(ctx context.Context, s *conn.Session) error {
	p, err := catalog.ReadPartitioning(ctx, s, e.Table.Name)
	if err != nil {
		return err
	}
	changed, err := e.separate(ctx, s, p)
	if changed {
		p, err = catalog.ReadPartitioning(ctx, s, e.Table.Name)
	}
	expired := p.Expired(e.Horizon)
	if err != nil || len(expired) == 0 {
		return err
	}
	if err := e.alter(ctx, s, shards.DropPartitions(s.DB.Qualify(e.Table.Name), expired)); err != nil {
		return err
	}
	e.OnDrop(len(expired))
	return nil
}

// separate sees to it that the expired rows have partitions of their own, and that another one
// follows, since a table cannot lose its last. It reports whether it has changed any.
func (e *Expiry) separate(ctx context.Context, s *conn.Session, p shards.Partitioning) (changed bool, err error) {
	table, unit := s.DB.Qualify(e.Table.Name), e.Spec.Layout.PartitionBy
	if len(p.Expired(e.Horizon)) == len(p.Partitions) {
		err = e.alter(ctx, s, p.Alter(table, p.Splits(unit, []shards.Day{e.Horizon})[0]))
		return err == nil, err
	}
	straddling := p.Straddling(e.Horizon)
	if straddling == "" {
		return false, nil
	}
	rows := table + " PARTITION (" + shards.Quote(straddling) + ")"
	if mixed, err := s.HasMoreThan(ctx, fmt.Sprintf("%s WHERE %s < '%s'", rows, shards.Quote(shards.PartitionColumn), e.Horizon), 0); !mixed {
		return false, err
	}
	statement := p.Alter(table, p.SplitAt(unit, e.Horizon))
	if large, err := s.HasMoreThan(ctx, rows, shards.MostMoved); err != nil {
		return false, err
	} else if large {
		e.Warn("a partition is too large to split during a load, so its expired rows stay until all of it has expired", "table", e.Table.Label, "run", statement)
		return false, nil
	}
	err = e.alter(ctx, s, statement)
	return err == nil, err
}

func (e *Expiry) alter(ctx context.Context, s *conn.Session, statement string) error {
	if err := e.Gate.Wait(ctx, s); err != nil {
		return err
	}
	return s.Alter(ctx, statement)
}

func (e *Expiry) deleteRefused(ctx context.Context, s *conn.Session) (err error) {
	column := e.Spec.Layout.ColumnIndex(shards.PartitionColumn)
	for more := true; more && err == nil; {
		if err = e.Gate.Wait(ctx, s); err == nil {
			more, err = markers.DeleteExpiredRefused(ctx, s, e.Table.Claim, column, e.Horizon, deletedAtOnce)
		}
	}
	if conn.IsCode(err, conn.CodeTableDenied) {
		e.Warn("expired rows stay in "+markers.RejectsTable, "database", s.DB, "reason", s.LacksInDatabase("DELETE"))
		return nil
	}
	return err
}
