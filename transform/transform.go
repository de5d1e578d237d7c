// Package transform turns the lines of inputs into the chunks of a stage, each line once.
//
// A run works in rounds. Each lists and probes the inputs (package source), decides the stage's
// spec (setup), works out what is new (plan), and appends that to the ledger as a batch of parts.
// An attempt at each part (attempt) then takes its lines through the hot loop (encode) into chunks and a
// manifest. Preview uses the same steps.
package transform

import (
	"cmp"
	"context"
	"errors"
	"io"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform/encode"
	"stageload/transform/refresh"
	"stageload/transform/repair"
	"stageload/transform/setup"
	"stageload/transform/shape/funcs"
	"stageload/transform/source/find"
)

// ErrSetAside marks a run that staged all its inputs but some.
var ErrSetAside = errors.New("set aside")

// DefaultMemory is for sorts, and for text that is decompressed ahead.
const DefaultMemory = 256 << 20

// Meter follows the bytes of input that a run works through. It must be safe for concurrent use.
type Meter interface {
	Remaining(n int64)
	Advance(n int64)
}

type noMeter struct{}

func (noMeter) Remaining(int64) {}
func (noMeter) Advance(int64)   {}

// Job is a run of transform. Zero sizes and counts stand for their defaults.
type Job struct {
	Stage  *stage.Stage
	Store  store.Store
	Stdin  io.Reader
	Inputs find.Query
	// Upload, if set, takes the place of Inputs.
	Upload      *Upload
	Identity    ledger.Identity
	OnChange    ledger.OnChange
	Settings    setup.Settings
	MaxRejects  ledger.RejectLimit
	ChunkSize   int64
	PartSize    int64
	Compression chunk.Compression
	RowOrder    ledger.RowOrder
	Threads     int
	Memory      int64
	TmpDir      string
	Refresh     refresh.Options
	DateOrder   DateOrder
	// Resources are the key and the databases for functions.
	Resources *funcs.Files
	// ReplacedKey is the fingerprint of the stage's key, if that is to give way to the job's.
	ReplacedKey string
	// Horizon, if set, is the one that --keep asks for. New batches leave out the lines before it.
	Horizon shards.Day
	// MaxStageSize, if set, keeps each part's chunks to about half of it.
	MaxStageSize int64
	// WaitForSpace, if set, is called before each part with the most bytes that it and the
	// parts under way are expected to need.
	WaitForSpace func(ctx context.Context, need int64) error
	// CheckWithdrawal, if set, is asked before staged files are replaced. It returns
	// stage.ErrRefused if their rows could not be taken back.
	CheckWithdrawal func(ctx context.Context, files []int) error

	// Meter, if set, follows the progress.
	Meter Meter
	// PartDone, if set, is called whenever there are more chunks to load.
	PartDone func()

	withStdin store.Store // Store, and Stdin as one more file
}

// withDefaults returns a copy of the job with its defaults filled in, whose store has standard input too.
func (j *Job) withDefaults() Job {
	if j.withStdin == nil {
		j.withStdin = j.Inputs.WithStdin(j.Store, j.Stdin)
	}
	job := *j
	job.Store = j.withStdin
	if j.Upload != nil && j.Upload.File != nil {
		job.Store = j.Upload.File.AddTo(job.Store)
	}
	job.Threads = cmp.Or(j.Threads, encode.DefaultThreads())
	job.Compression = cmp.Or(j.Compression, j.autoCompression())
	if j.Refresh.IsWanted {
		job.MaxRejects = j.MaxRejects.InRefresh()
	}
	job.Meter = cmp.Or[Meter](j.Meter, noMeter{})
	return job
}

// autoCompression saves bytes where they cross a network or are limited, and otherwise CPU.
func (j *Job) autoCompression() chunk.Compression {
	if j.MaxStageSize == 0 && j.Stage != nil && store.OnDisk(j.Stage.URL) {
		return chunk.ZstdFast
	}
	return chunk.Zstd
}

func (j *Job) sortSpace() encode.SortSpace {
	return encode.SortSpace{Memory: cmp.Or(j.Memory, DefaultMemory), TmpDir: j.TmpDir}
}

// Run finishes the stage's unfinished parts, and stages what is new in the inputs.
func (j *Job) Run(ctx context.Context) (Result, error) {
	chunk.SweepSpools(j.TmpDir)
	r := j.newRun()
	defer r.kept.Close()
	if j.Upload != nil {
		err := r.stageUpload(ctx)
		return r.result, err
	}
	if j.Refresh.IsWanted {
		return r.concludeRefresh(ctx, r.rounds(ctx))
	}
	return r.conclude(r.rounds(ctx), "settle each as its line says, or give it up with stageload withdraw, and run again")
}

// Repair checks the files of all finished parts, and makes those again that are missing or damaged.
func (j *Job) Repair(ctx context.Context, sum *stage.Summary, restoreCleaned bool) (repair.Result, error) {
	meter := j.withDefaults().Meter
	meter.Remaining(sum.Staged().Bytes)
	return j.Repairer().Repair(ctx, sum, restoreCleaned, meter.Advance)
}

// Repairer returns a job that makes files of the stage again, and looks among the inputs for a log that has moved.
func (j *Job) Repairer() repair.Job {
	job := j.withDefaults()
	return repair.Job{Stage: job.Stage, Store: job.Store, Inputs: job.Inputs, Threads: job.Threads, SortSpace: job.sortSpace(), EnvOf: job.EnvOf}
}
