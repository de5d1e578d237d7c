package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/target"
	"stageload/loadinfile/throttle"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// Builder looks after the secondary indexes of one table. Its sessions must hold the table's lock.
type Builder struct {
	Table    *target.Table
	Spec     specs.Spec
	Gate     *throttle.Gate
	LoaderID string
	// Rebuild drops the plain secondary indexes until the chunks are loaded.
	Rebuild bool
	// Patience says how long to wait for one of the server's --index-builds slots.
	Patience func() time.Duration
	// OnStart and OnBuilt are called around each ALTER that adds indexes; OnBuilt only if it succeeds.
	OnStart, OnBuilt func()
}

// Before drops the indexes for a rebuild, if there is a chunk to load.
func (b *Builder) Before(ctx context.Context, s *conn.Session, chunks iter.Seq2[stage.TableChunk, error]) error {
	if !b.Rebuild {
		return nil
	}
	if found, err := hasChunk(chunks); !found {
		return err
	}
	if err := b.dropIndexes(ctx, s); err != nil {
		return fmt.Errorf("drop indexes: %w", err)
	}
	return nil
}

// hasChunk reports whether there is a first chunk. One that is not staged yet does not count.
func hasChunk(chunks iter.Seq2[stage.TableChunk, error]) (bool, error) {
	for _, err := range chunks {
		if errors.Is(err, ledger.ErrUnfinished) {
			break
		}
		return err == nil, err
	}
	return false, nil
}

// After gives the table its indexes.
func (b *Builder) After(ctx context.Context, s *conn.Session, complete bool) error {
	if err := b.addIndexes(ctx, s, complete); err != nil {
		return fmt.Errorf("add indexes: %w", err)
	}
	return nil
}

// addIndexes puts back the indexes that were dropped. If the table is complete, it then
// builds what the table still lacks.
func (b *Builder) addIndexes(ctx context.Context, s *conn.Session, complete bool) error {
	if err := b.Restore(ctx, s); err != nil {
		return err
	}
	if missing := b.Table.MissingIndexes(b.Spec.Layout); len(missing) > 0 && complete {
		layout := b.Table.Info.WithOwnTypes(b.Spec.Layout)
		statement := layout.AddIndexes(s.DB.Qualify(b.Table.Name), missing, b.Table.Info.IndexNames)
		return b.build(ctx, s, b.Table.Name, len(missing), statement)
	}
	return nil
}

// build runs an ALTER that adds so many indexes to a table, in one of the server's --index-builds slots.
func (b *Builder) build(ctx context.Context, s *conn.Session, table string, indexes int, statement string) error {
	if err := b.Gate.Wait(ctx, s); err != nil {
		return err
	}
	size, err := b.readSize(ctx, s, table, indexes)
	if err != nil {
		return err
	}
	slot, err := s.Locks().LockSlot(ctx, conn.Building, cmp.Or(b.Gate.Limits().IndexBuilds, size.slots), b.Patience())
	if err != nil {
		return err
	}
	b.OnStart()
	size.apply(ctx, s)
	if err := s.Alter(ctx, statement); err != nil {
		return err
	}
	b.OnBuilt()
	return s.Locks().UnlockSlot(ctx, conn.Building, slot)
}

// IndexSide gives a side table the indexes that the table has now.
func (b *Builder) IndexSide(ctx context.Context, s *conn.Session, side string) error {
	want, err := catalog.ReadIndexes(ctx, s, b.Table.Name)
	if err != nil {
		return err
	}
	have, err := catalog.ReadIndexes(ctx, s, side)
	if changes := restoration(want, have); err == nil && len(changes) > 0 {
		return b.build(ctx, s, side, len(changes), "ALTER TABLE "+s.DB.Qualify(side)+" "+strings.Join(changes, ", "))
	}
	return err
}
