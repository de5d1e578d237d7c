package loadinfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/recovery"
	"stageload/loadinfile/schedule"
	"stageload/loadinfile/target"
	"stageload/loadinfile/withdrawal"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
)

// deletionStep deletes the rows of withdrawn inputs before any later chunk is loaded, since that may bring their keys again.
type deletionStep struct {
	deleter *withdrawal.Deleter
	trouble *tableTrouble
	// mayDropRows says that a row which meets a withdrawn one would be left out for good.
	mayDropRows bool
}

func (l *Loader) newDeleter(schema *target.Schema, t *target.Table, sum *stage.Summary) *withdrawal.Deleter {
	return &withdrawal.Deleter{Scope: l.newScope(schema, t, sum), Gate: l.gate, LoaderID: l.id, OnDelete: l.tally.addTakenBack, AcceptDeleted: l.Options.AcceptDeleted}
}

func (l *Loader) newScope(schema *target.Schema, t *target.Table, sum *stage.Summary) withdrawal.Scope {
	return withdrawal.Scope{
		Stage: l.Options.Stage, Summary: sum, Manifests: &l.manifests, Schema: schema, Table: t,
		Rehash: l.Options.Rehash, AcceptDuplicates: l.Options.AcceptDuplicates,
	}
}

func (l *Loader) newDeletionStep(schema *target.Schema, t *target.Table, sum *stage.Summary) deletionStep {
	o := &l.Options
	mayDropRows := o.OnDuplicate == markers.SkipOnDuplicate || o.SkipBadRows || schema.Spec.InputFormat.IsServed
	return deletionStep{deleter: l.newDeleter(schema, t, sum), trouble: l.troubles[t.Shard], mayDropRows: mayDropRows}
}

// Before lets the table go on after a refusal, such as for want of DELETE, wherever that loses no row. The load still fails.
func (d deletionStep) Before(ctx context.Context, s *conn.Session, _ iter.Seq2[stage.TableChunk, error]) error {
	err := d.deleter.Run(ctx, s)
	d.trouble.undeleted = nil
	if (errors.Is(err, stage.ErrRefused) || errors.Is(err, stage.ErrDamaged)) && (!d.mayDropRows || len(d.deleter.Table.NaturalKeys(d.deleter.Schema.Spec.Layout)) == 0) {
		d.trouble.undeleted = err
		return nil
	}
	return err
}

// After has nothing to do.
func (deletionStep) After(context.Context, *conn.Session, bool) error { return nil }

// checkNoNewWithdrawal returns target.ErrChanged if the ledger withdraws an input before a chunk, and the table's steps have not known of it.
func (t *tableLoad) checkNoNewWithdrawal(ctx context.Context, chunk stage.TableChunk) error {
	withdraws, err := t.options.Stage.WithdrawsSince(ctx, t.view.Summary, chunk.PartID)
	if withdraws {
		return target.ErrChanged
	}
	return err
}

// CheckReplaceable refuses databases from which the rows of a replaced input could not be deleted. It changes nothing.
func (l *Loader) CheckReplaceable(ctx context.Context, spec specs.Spec) error {
	for i, db := range l.Options.Databases {
		err := l.newRetrier().Do(ctx, func() error {
			s, err := db.Connect(ctx)
			if err != nil {
				return db.ExplainConnect(err)
			}
			defer s.Close()
			schema := target.NewSchema(s, spec, markers.DSNPosition{Number: i + 1, Count: len(l.Options.Databases)})
			if err := schema.ReadCatalog(ctx); err != nil {
				return db.Locate(err)
			}
			if err := schema.CheckOptional(ctx); err != nil {
				return db.Locate(err)
			}
			return db.Locate(withdrawal.CheckDatabase(ctx, schema))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// CheckWithdrawal counts the rows that withdrawing some files would take from each table, or refuses. It changes nothing.
// With wasLoaded it refuses a database in which the stage has no table. It may be called during Load.
func (l *Loader) CheckWithdrawal(ctx context.Context, sum *stage.Summary, files []int, wasLoaded bool) (all []withdrawal.Rows, err error) {
	err = l.newRetrier().Do(ctx, func() error {
		all = nil
		sum, err := target.FollowHorizon(ctx, sum, l.Options.Databases)
		if err != nil {
			return err
		}
		return target.EachTable(ctx, sum.Spec, l.Options.Databases, func(schema *target.Schema, t *target.Table) error {
			if err := l.checkForWithdrawal(ctx, schema, t, wasLoaded); err != nil {
				return err
			}
			finder := withdrawal.Finder{Scope: l.newScope(schema, t, sum), Files: files}
			rows, err := finder.Check(ctx, schema.Session)
			if rows.Loaded+rows.Pending > 0 {
				all = append(all, rows)
			}
			return err
		})
	})
	return all, err
}

// checkForWithdrawal checks a database at its first table.
func (l *Loader) checkForWithdrawal(ctx context.Context, schema *target.Schema, t *target.Table, wasLoaded bool) error {
	if t != schema.Tables[0] || !wasLoaded && len(schema.StageClaims) == 0 {
		return nil
	}
	if err := schema.CheckClaimed(); err != nil {
		return err
	}
	if err := schema.CheckOptional(ctx); err != nil {
		return err
	}
	if err := withdrawal.CheckMarkerTables(schema); err != nil || !schema.Has(markers.LedgerTable.Name) {
		return err
	}
	_, err := recovery.NewRecorder(l.Options.Stage, schema.Spec.ID).Check(ctx, schema.Session, 0) // A stale stage may not know all of a log.
	return err
}

// DeleteWithdrawn does only the deletions of a Load, and loads nothing. It looks for the rows of some files again, even if they were deleted before.
func (l *Loader) DeleteWithdrawn(ctx context.Context, again ...int) error {
	defer l.gate.Close()
	for range mostPasses {
		var queues map[*conn.Database][]*tableDeletion
		err := l.newRetrier().Do(ctx, func() (err error) {
			queues, err = l.deletionQueues(ctx, again)
			return err
		})
		if err != nil || len(queues) == 0 {
			return err
		}
		var drains sync.WaitGroup
		for _, queue := range queues {
			drains.Go(func() {
				work := func(ctx context.Context, t *tableDeletion) error { return t.persist(ctx, t.attempt) }
				done := func(t *tableDeletion, err error) { l.troubles[t.table.Shard].stopped = err }
				schedule.Scheduler[*tableDeletion]{Limit: queue[0].server.Limit, Work: work, Done: done}.Drain(ctx, queue)
			})
		}
		drains.Wait()
		l.resumeTables(target.ErrChanged)
		again = nil
		if err := cmp.Or(context.Cause(ctx), l.failures()); err != nil {
			return err
		}
	}
	return fmt.Errorf("the tables have changed %d times during the deletion; run stageload load to finish it", mostPasses)
}

// deletionQueues returns the stage's tables that have yet to deal with a withdrawal, by database. That includes
// those without rows, since the record keeps a loader that is under way from sending any.
func (l *Loader) deletionQueues(ctx context.Context, again []int) (map[*conn.Database][]*tableDeletion, error) {
	sum, err := l.Options.Stage.Read(ctx)
	if err != nil || len(sum.Removals.Files) == 0 {
		return nil, err
	}
	if sum, err = target.FollowHorizon(ctx, sum, l.Options.Databases); err != nil {
		return nil, err
	}
	queues := map[*conn.Database][]*tableDeletion{}
	return queues, target.EachTable(ctx, sum.Spec, l.Options.Databases, func(schema *target.Schema, t *target.Table) error {
		if t == schema.Tables[0] && len(schema.StageClaims) == 0 {
			l.Options.Log.Warn(schema.DB.String() + ": this stage has no table there. If it was loaded into another database, the rows stay there until its next load")
		}
		if t.Info == nil || t.Claim.StageID != sum.Spec.ID || len(again) == 0 && t.Withdrawal.Covers(t.Claim, sum.Removals.Files) {
			return nil
		}
		if len(queues[schema.DB]) == 0 {
			if err := l.prepareDeletion(ctx, schema, sum); err != nil {
				return err
			}
		}
		l.troubles[t.Shard] = &tableTrouble{name: t.Label}
		deleter := l.newDeleter(schema, t, sum)
		deleter.Again = again
		queues[schema.DB] = append(queues[schema.DB], &tableDeletion{tableAccess: l.newTableAccess(schema, t), deleter: deleter})
		return nil
	})
}

// prepareDeletion makes the marker tables that a withdrawal needs, under the lock that keeps a load from making
// them too. It copies the withdrawal to the database first, so that it outlives the stage.
func (l *Loader) prepareDeletion(ctx context.Context, schema *target.Schema, sum *stage.Summary) error {
	if err := schema.Session.Locks().LockClaims(ctx); err != nil {
		return err
	}
	for _, prepare := range []func(context.Context) error{schema.ReadCatalog, schema.CheckOptional, schema.CreateOptional, schema.ReadCatalog} {
		if err := prepare(ctx); err != nil {
			return err
		}
	}
	if err := withdrawal.CheckMarkerTables(schema); err != nil || !schema.MayWrite(markers.LedgerTable) {
		return err
	}
	return recovery.NewRecorder(l.Options.Stage, sum.Spec.ID).Record(ctx, schema.Session, sum.Batches)
}

// tableDeletion is a table's work under DeleteWithdrawn.
type tableDeletion struct {
	tableAccess

	deleter *withdrawal.Deleter
}

func (t *tableDeletion) attempt(ctx context.Context, w *writer) (err error) {
	if holds, err := markers.IsCurrent(ctx, w.session, t.spec.Task, t.table.Claim); !holds {
		return cmp.Or(err, target.ErrChanged)
	}
	if t.table.Progress, err = markers.ReadProgress(ctx, w.session, t.table.Claim); err != nil {
		return err
	}
	if err := t.table.ReadDefinition(ctx, w.session, t.spec); err != nil {
		return err
	}
	if t.table.Sides, err = target.ReadSides(ctx, w.session, t.table, t.spec); err != nil {
		return err
	}
	return t.deleter.Run(ctx, w.session)
}

// offerWithdrawal says how later files can go on past a chunk that the server refuses.
func (l *Loader) offerWithdrawal(chunk stage.TableChunk) string {
	if l.checker.View().Summary.Refreshes.Since > 0 {
		return "Or fix the export, and run again with --replace-table"
	}
	file, _ := shards.SplitID(chunk.FirstID)
	if last, _ := shards.SplitID(chunk.LastID); last != file {
		return "To go on without the input at fault, take it back with stageload withdraw INPUT"
	}
	return fmt.Sprintf("To go on without that input, take it back with stageload withdraw --file %d", file)
}
