package job

import (
	"strings"

	"stageload/loadinfile/markers"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/refresh"
)

// checkRefresh refuses the settings that cannot work in a stage that refreshes, or that mean nothing in any other.
func (j *Job) checkRefresh(sum *stage.Summary) error {
	t := j.Transform
	switch refreshes := t.Refresh.IsWanted || sum.Refreshes.Since > 0; {
	case !refreshes && (t.Refresh.Contents != refresh.Auto || t.Refresh.AllowsNoRows):
		return Usagef("--contents and --allow-no-rows are for a refresh; add --replace-table, or leave them out to append")
	case !refreshes:
		return nil
	case !j.Load.Keep.IsZero():
		return Usagef("--keep cannot be used with --replace-table, whose tables hold just the last export; leave old rows out with --where")
	case t.MaxStageSize > 0:
		return Usagef("--max-stage-size cannot be used with --replace-table, which stages all of an export before it loads any; use --clean, and a --stage with room for one export")
	case t.OnChange != ledger.FailOnChange:
		return Usagef("--on-change cannot be used with --replace-table, which always loads a changed file whole; leave it out")
	default:
		return nil
	}
}

// checkUpdateKey refuses to update by a key to which partitioning would add the time unasked.
func (j *Job) checkUpdateKey() error {
	told := j.Transform.Settings
	if j.Load.OnDuplicate != markers.UpdateOnDuplicate || told.PartitionBy == "" || len(told.PrimaryKey) == 0 {
		return nil
	}
	if (shards.Layout{PrimaryKey: told.PrimaryKey}).IsInKey(shards.PartitionColumn) {
		return nil
	}
	return Usagef("--partition-by puts %s into the primary key, so --on-duplicate update would add a second row where %[1]s changes. "+
		"If it never changes, or such rows are both to stay, pass --primary-key %s,%[1]s; or else leave out --partition-by",
		shards.PartitionColumn, strings.Join(told.PrimaryKey, ","))
}

// checkKeep refuses an age for tables that have no partitions to drop.
func (j *Job) checkKeep(spec specs.Spec) error {
	if !j.Load.Keep.IsZero() && spec.Layout.PartitionBy == "" {
		return Usagef("--keep drops partitions, so it needs a stage that was made with --partition-by day or month")
	}
	return nil
}

// checkTargets checks --dsn and --only against the stage's tables.
func (j *Job) checkTargets(spec specs.Spec) error {
	if j.Load.ExchangePartitions && spec.Layout.PartitionBy == "" {
		return Usagef("--exchange-partitions needs a stage that was made with --partition-by")
	}
	if j.Load.ExchangePartitions && j.Load.RebuildIndexes {
		return Usagef("--exchange-partitions already builds the indexes after the rows; leave out --rebuild-indexes")
	}
	if err := j.checkKeep(spec); err != nil {
		return err
	}
	if n := len(j.Load.Databases); n > 0 {
		if err := spec.Layout.CheckDatabases(n); err != nil {
			return usageError{err}
		}
	}
	for _, table := range j.Load.Only {
		if err := spec.Layout.CheckTable(table); err != nil {
			return Usagef("--only: %w", err)
		}
	}
	return nil
}
