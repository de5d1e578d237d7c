// Package job does the work of each stageload command as a library call. It is the only place where
// transform and loadinfile meet. [Run] overlaps the two; [Transform], [Load], [Status], [Verify] and
// the others do one step each. All take a [Job] and return a [Result], and none prints anything.
package job

import (
	"os"
	"time"

	"stageload/cmd/stageload/job/lines"
	"stageload/cmd/stageload/job/status"
	"stageload/loadinfile"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform"
	"stageload/transform/shape/funcs"
)

// DefaultStage is the stage's folder, unless a job names another.
const DefaultStage = "staged"

// Job says what to read, where to stage it, and where to load it. A call sets Transform.Stage,
// so two calls must not share a Job at the same time. Meters, the logger and the callbacks are all optional.
type Job struct {
	// StageURL is a folder on disk, or an s3:// or hdfs:// URL.
	StageURL  string
	Transform transform.Job
	Load      loadinfile.Options
	// Worker, if set, keeps Transform and Load to one share of the work.
	Worker *transform.Worker
	// CleanAsItGoes has Run clean the stage now and then, and at its end.
	CleanAsItGoes bool
	// DryRun keeps Clean, Withdraw and Recover from changing anything. The other functions do not look at it.
	DryRun bool
	// Unmasked lets Trace and the lists of rejects show what the stage's columns mask.
	Unmasked bool
	// Now is this host's clock, which dates the batches and tells the age of things. Waits do not go by it.
	Now func() time.Time

	// OnLoader is given the loader of Run or Load before it starts, to watch it or to change its limits.
	OnLoader func(*loadinfile.Loader)
	// OnPause is told why transform waits for space in the stage, and then "" when it goes on.
	OnPause func(reason string)
	// OnOpen is given the stage once a call has opened it, and before that reads it.
	OnOpen func(*stage.Stage)
}

// New returns a job with the command's defaults, and no inputs or databases.
func New() *Job {
	return &Job{
		StageURL:  DefaultStage,
		Now:       time.Now,
		Transform: transform.Job{MaxRejects: ledger.DefaultRejectLimit, Store: store.New(), Stdin: os.Stdin, Resources: new(funcs.Files)},
		Load:      loadinfile.Options{RetryFor: loadinfile.DefaultRetryFor},
	}
}

// Result is what a call did or found. It is valid beside an error too, and has a part for each
// step that got anywhere.
type Result struct {
	// Rows, Rejects and Chunks count the work of this call alone. For Run, Rows and Chunks are those loaded.
	Rows    int64 `json:"rows"`
	Rejects int64 `json:"rejects"`
	Chunks  int64 `json:"chunks"`

	Transform *TransformResult `json:"transform,omitempty"`
	Load      *LoadResult      `json:"load,omitempty"`
	Retention *RetentionResult `json:"retention,omitempty"`
	Repair    *RepairResult    `json:"repair,omitempty"`
	Withdraw  *WithdrawResult  `json:"withdraw,omitempty"`
	Recover   *RecoverResult   `json:"recover,omitempty"`
	Clean     *CleanResult     `json:"clean,omitempty"`
	Status    *status.Result   `json:"status,omitempty"`
	Verify    *VerifyResult    `json:"verify,omitempty"`
	Trace     *lines.Trace     `json:"trace,omitempty"`
	Preview   *PreviewResult   `json:"plan,omitempty"`
	Register  *RegisterResult  `json:"planned,omitempty"`
	// Rebuilt counts the files of the stage that Run or Verify needed, and made again from the inputs.
	Rebuilt *stage.Totals `json:"rebuilt,omitempty"`
	// Misread are the inputs that an earlier release staged without some of the stage's settings.
	Misread []ledger.Misread `json:"misread,omitempty"`
}

// secondsSince is a duration as results keep it.
func secondsSince(start time.Time) float64 {
	return time.Since(start).Round(time.Millisecond).Seconds()
}
