package job

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"stageload/loadinfile/recovery"
	"stageload/stage"
	"stageload/transform/filename"
	"stageload/transform/setup"
)

// RecoverResult is what a stage got back from the databases.
type RecoverResult struct {
	Stage   string `json:"stage"`
	Task    int    `json:"task"`
	Table   string `json:"table"`
	Batches int    `json:"batches"`
	// Restored counts the ledger entries, manifests and records of withdrawn chunks that were written.
	Restored int `json:"restored"`
	// Changed says that the stage lacked something, or had something that it must not have.
	Changed bool `json:"changed"`
	// MovedTo is the folder that has the files which were damaged, or were of replaced batches.
	MovedTo  string           `json:"moved_to,omitempty"`
	Replaced *ReplacedBatches `json:"replaced,omitempty"`
	DryRun   bool             `json:"dry_run"`
	Seconds  float64          `json:"seconds"`
}

// ReplacedBatches are those that an old copy of the stage had added, and that were never loaded.
type ReplacedBatches struct {
	Batches int `json:"batches"`
	// Inputs are still there for the next run to take, and Gone are not, at least under those names.
	Inputs []string `json:"inputs"`
	Gone   []string `json:"gone"`
	// Withdrawals says that the batches had withdrawn inputs, which is undone.
	Withdrawals bool `json:"withdrawals"`
}

// Recover rebuilds a stage that is missing, old or damaged from the databases' copies of its ledger.
// Of the job's settings it uses only the task and the table, to tell the stage from others.
func Recover(ctx context.Context, j *Job) (r Result, err error) {
	if len(j.Load.Databases) == 0 {
		return r, ErrNoDatabase
	}
	st, err := stage.Open(j.Transform.Store, j.StageURL)
	if err != nil {
		return r, usageError{err}
	}
	started := time.Now()
	plan, err := recovery.Recover(ctx, recovery.Request{
		Stage: st, Databases: j.Load.Databases, Task: j.Transform.Settings.Task, Table: j.Transform.Settings.Table,
		DefaultTable: setup.DefaultTable, Reset: j.Load.Reset, DryRun: j.DryRun, TmpDir: j.Transform.TmpDir,
	})
	if err != nil {
		return r, err
	}
	r.Recover = &RecoverResult{
		Stage: st.URL, Task: plan.Spec.Task, Table: plan.Spec.Layout.Table, Batches: plan.Batches, Restored: plan.Restored,
		Changed: plan.ChangesStage(), MovedTo: plan.Replaced.Folder, DryRun: j.DryRun, Seconds: secondsSince(started),
	}
	if plan.Replaced.Batches == 0 {
		return r, nil
	}
	replaced := &ReplacedBatches{Batches: plan.Replaced.Batches, Inputs: []string{}, Gone: []string{}, Withdrawals: plan.Replaced.Withdraws}
	for _, url := range plan.Replaced.Inputs {
		if j.isGone(ctx, url) {
			replaced.Gone = append(replaced.Gone, url)
		} else {
			replaced.Inputs = append(replaced.Inputs, url)
		}
	}
	r.Recover.Replaced = replaced
	return r, nil
}

func (j *Job) isGone(ctx context.Context, url string) bool {
	if url == filename.Stdin {
		return true
	}
	_, err := j.Transform.Store.Stat(ctx, url)
	return errors.Is(err, fs.ErrNotExist)
}
