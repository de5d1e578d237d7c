package preflight

import (
	"context"
	"fmt"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage"
)

// sizeLimit is a server's bound on one transaction.
type sizeLimit struct {
	setting string
	value   uint64
	unit    string
	// estimate returns how much of it a chunk's transaction takes.
	estimate func(stage.TableChunk) int64
}

// loggedBytes estimates a chunk's size in row events. Beside its text, a value has a length or is
// widened to its type.
func loggedBytes(c stage.TableChunk) int64 {
	return c.Bytes + c.Rows*int64(len(c.Manifest.Columns)) + 1<<10
}

// certifiedBytes adds what a cluster sends to find conflicts: the hashes of each row's keys.
func certifiedBytes(c stage.TableChunk) int64 { return loggedBytes(c) + 32*c.Rows }

// writtenRows counts the marker too.
func writtenRows(c stage.TableChunk) int64 { return c.Rows + 1 }

// sizeLimits returns those that apply. A value of 0 sets no limit.
func sizeLimits(settings catalog.Settings, skipBinlog bool) (limits []sizeLimit) {
	const unreachable = 1 << 40
	add := func(applies bool, limit sizeLimit) {
		if applies && limit.value > 0 && limit.value < unreachable {
			limits = append(limits, limit)
		}
	}
	add(settings.Binlog.IsOn() && !skipBinlog || settings.Galera.IsOn(), sizeLimit{"max_binlog_cache_size", settings.BinlogCacheSize, "bytes", loggedBytes})
	add(settings.GroupName != "" && !skipBinlog, sizeLimit{"group_replication_transaction_size_limit", settings.GroupTransactionSize, "bytes", certifiedBytes})
	add(settings.Galera.IsOn(), sizeLimit{"wsrep_max_ws_size", settings.WriteSetSize, "bytes", certifiedBytes})
	add(settings.Galera.IsOn(), sizeLimit{"wsrep_max_ws_rows", settings.WriteSetRows, "rows", writtenRows})
	return limits
}

// checkSizes holds the largest of the chunks to load against each of the server's limits.
func (c *Checker) checkSizes(ctx context.Context, schema *target.Schema, limits []sizeLimit) error {
	if len(limits) == 0 {
		return nil
	}
	sum, err := c.readStage(ctx)
	if err != nil {
		return err
	}
	largest := make([]int64, len(limits))
	for _, t := range schema.Tables {
		if !c.Plan.Selected(t) {
			continue
		}
		var loaded markers.Progress
		if t.ClaimState(schema.Spec.ID) == target.Ours && !c.Plan.Reset {
			loaded = t.Progress
		}
		for chunk, err := range c.Plan.Stage.LoadableChunks(ctx, sum, t.Shard, loaded.Through.Position) {
			if err != nil {
				break // The load meets it too, and stops that table alone.
			}
			for i, limit := range limits {
				if chunk.StageID == schema.Spec.ID && !loaded.Has(chunk.Number) && !sum.Refreshes.Supersedes(chunk.Batch) && !chunk.IsAllRemoved(sum.Removals) {
					largest[i] = max(largest[i], limit.estimate(chunk))
				}
			}
		}
	}
	for i, limit := range limits {
		if need := largest[i]; uint64(need) > limit.value {
			return schema.DB.Refuse(fmt.Sprintf("%s is %d, and the largest chunk takes about %d %s in one transaction; "+
				"run SET GLOBAL %[1]s=%[5]d, or transform into a new stage with a smaller --chunk-size",
				limit.setting, limit.value, need, limit.unit, withMargin(need)))
		}
	}
	return nil
}

// withMargin doubles an estimate, and rounds it up to the 4096 that max_binlog_cache_size goes by.
func withMargin(estimate int64) int64 { return (2*estimate/4096 + 1) * 4096 }
