package transform

import (
	"context"

	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/source/find"
)

// refuseLakeTables stops a stage of Parquet files from taking some that belong to a table with a log of its own.
func (r *run) refuseLakeTables(ctx context.Context, spec specs.Spec, files []store.File) error {
	if spec.InputFormat.Format != specs.FormatParquet {
		return nil
	}
	return find.RefuseLakeTables(ctx, r.job.Store, files)
}
