package job

import (
	"stageload/stage"
	"stageload/stage/ledger"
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
