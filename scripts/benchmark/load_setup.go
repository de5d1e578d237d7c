package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"stageload/scripts/benchmark/baseline"
	"stageload/scripts/benchmark/database"
)

// A loadSetup is a loadComparison made ready on one log.
type loadSetup struct {
	*trial
	job job
	log logFile
	db  *database.DB
	// want is what the first side left, and every other must.
	want []database.Table
}

func (lc loadComparison) newSetup(ctx context.Context, t *trial) (*loadSetup, error) {
	size := int(defaultLogBytes)
	if lc.pool == smallPool {
		size = smallPoolLogBytes[t.shape.Name]
	}
	log, err := t.logOf(size)
	if err != nil {
		return nil, err
	}
	if _, err := t.transform(ctx, log, lc.job.flags()...); err != nil {
		return nil, err
	}
	db, err := t.database(ctx, cmp.Or(lc.pool, largePool))
	return &loadSetup{trial: t, job: lc.job, log: log, db: db}, err
}

// contender readies a side just before its first run, and so while the database holds what the side before it left.
func (setup *loadSetup) contender(s side) contender {
	var ready attempt
	return contender{name: s.name, isSlow: s.isSlow, run: func(ctx context.Context) (_ sample, err error) {
		if ready == nil {
			if ready, err = s.prepare(ctx, setup); err != nil {
				return sample{}, err
			}
		}
		return setup.measure(ctx, ready)
	}}
}

// measure starts from an empty database, and checks what is left in it.
func (setup *loadSetup) measure(ctx context.Context, fill attempt) (s sample, err error) {
	if err := setup.db.Reset(ctx); err != nil {
		return s, err
	}
	syscall.Sync() // so that no run pays for the files of the one before
	before, err := setup.db.Work(ctx)
	if err != nil {
		return s, err
	}
	if s.Usage, err = fill(ctx); err != nil {
		return s, err
	}
	after, err := setup.db.Work(ctx)
	if err != nil {
		return s, err
	}
	s.server = after.Minus(before)
	if err := setup.check(ctx); err != nil {
		return s, err
	}
	s.tableBytes, err = setup.db.Size(ctx, setup.want...)
	return s, err
}

func (setup *loadSetup) check(ctx context.Context) error {
	got, err := setup.db.Tables(ctx)
	if err != nil {
		return err
	}
	if setup.want == nil {
		setup.want = got
	}
	if !slices.Equal(got, setup.want) {
		return fmt.Errorf("the tables are\n%+v\nbut the first side left\n%+v", got, setup.want)
	}
	return setup.job.checkWhole(got, setup.log.lines)
}

// sources returns the staged rows of each table as one plain file, which is written once.
func (setup *loadSetup) sources() ([]baseline.Source, error) {
	sources := make([]baseline.Source, len(setup.want))
	for shard, table := range setup.want {
		sources[shard] = baseline.Source{Table: table, Path: filepath.Join(setup.dir, table.Name+".tsv")}
		if _, err := os.Stat(sources[shard].Path); err == nil {
			continue
		}
		file, err := os.Create(sources[shard].Path)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(setup.copyStagedRows(file, shard), file.Close()); err != nil {
			return nil, err
		}
	}
	return sources, nil
}
