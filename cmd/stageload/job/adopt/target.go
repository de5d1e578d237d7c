package adopt

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"stageload/cmd/stageload/job/suggest"
	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/setup"
)

func (j Job) tableName(staged specs.Spec) string {
	return cmp.Or(j.Transform.Settings.Table, staged.Layout.Table, setup.DefaultTable)
}

// findTarget describes the first table of the first database. Its Info is nil if it is missing, and may be created.
func (j Job) findTarget(ctx context.Context, was specs.Spec) (target suggest.Target, err error) {
	told, db, layout := j.Transform.Settings, j.Load.Databases[0], j.tablesOf(was)
	shard := max(slices.Index(layout.Routing.Topology.Map, 0), 0)
	target = suggest.Target{Name: layout.TableName(shard), Shards: layout.Routing.Shards, Settings: told, Ignored: j.Load.IgnoreFields}
	err = j.newRetrier().Do(ctx, func() (err error) {
		target.Table, err = catalog.Describe(ctx, db, target.Name)
		return err
	})
	if err == nil && target.Table.Info == nil && j.Load.NoCreate {
		err = catalog.RefuseToCreate(db, "it has no table "+target.Name)
	}
	return target, err
}

// tablesOf returns as much of the job's layout as names its tables and their databases.
func (j Job) tablesOf(was specs.Spec) shards.Layout {
	return shards.Layout{Table: j.tableName(was), Routing: j.Transform.Settings.Routing().Over(was.Layout.Routing)}
}

func (j Job) newRetrier() *conn.Retrier {
	return conn.NewRetrier(j.Load.RetryFor, cmp.Or(j.Load.Log, slog.New(slog.DiscardHandler)), time.Now)
}
