package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/loadinfile/verify"
	"stageload/stage"
	"stageload/stage/specs"
	"stageload/stage/upkeep"
)

// verifyTables checks the selected tables. If a recovered stage lacks the row hashes that some need,
// it makes those again from the inputs, and checks once more, by sums where an input is gone.
func (j *Job) verifyTables(ctx context.Context, s openedStage, scope verify.Scope, r *Result) ([]verify.TableResult, error) {
	loader := j.newLoader(s.stage)
	tables, err := loader.Verify(ctx, s.summary, s.spec, scope)
	if !errors.Is(err, stage.ErrDamaged) {
		return tables, err
	}
	if isRecovered, statErr := s.stage.WasRecovered(ctx); !isRecovered {
		return tables, cmp.Or(statErr, err)
	}
	b := j.newRebuilder()
	err = b.rebuild(ctx, upkeep.FindMissingRowHashes(ctx, s.stage, s.summary, scope.FirstBatch, j.uncheckedShards(s.spec, tables)))
	r.Rebuilt = b.result()
	if err != nil {
		return tables, err
	}
	scope.MaySum = len(b.failed) > 0
	tables, err = loader.Verify(ctx, s.summary, s.spec, scope)
	if !errors.Is(err, verify.ErrUndecided) {
		return tables, err
	}
	var last int
	for part := range b.failed {
		last = max(last, part.Batch)
	}
	return tables, fmt.Errorf("%w. The row hashes were lost before recover, and not all their inputs were found; "+
		"name where those are now with stageload transform --repair --restore-cleaned INPUT, or check only later batches with --since %d", err, last+1)
}

// uncheckedShards returns those of the selected tables that have no result.
func (j *Job) uncheckedShards(spec specs.Spec, checked []verify.TableResult) (shards []int) {
	hasResult := map[string]bool{}
	for _, t := range checked {
		hasResult[t.Table] = true
	}
	for shard := range spec.Layout.Routing.Shards {
		only, label := j.Load.Only, spec.Layout.Label(shard)
		if !hasResult[label] && (len(only) == 0 || slices.Contains(only, label) || slices.Contains(only, spec.Layout.TableName(shard))) {
			shards = append(shards, shard)
		}
	}
	return shards
}
