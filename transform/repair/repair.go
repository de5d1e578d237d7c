// Package repair makes files of a stage again from their inputs. It finds where each input's lines are now, and runs
// just those through the hot loop as their batch did, so that the rows have the checksums of the manifest.
package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/stage/upkeep"
	"stageload/transform/encode"
	"stageload/transform/filename"
	"stageload/transform/shape/funcs"
	"stageload/transform/source"
	"stageload/transform/source/find"
)

// Job says where a repair finds the inputs, and what it may use.
type Job struct {
	Stage *stage.Stage
	Store store.Store
	// Inputs are where to look for a log that has moved.
	Inputs    find.Query
	Threads   int
	SortSpace encode.SortSpace
	// EnvOf returns what a spec's functions need. With funcs.ErrResources it may return another key or database than they had.
	EnvOf func(specs.Spec) (*funcs.Env, error)
}

// Result is what a repair found and did. It counts chunks and files of rejects alike.
type Result struct {
	Sound   int64        `json:"sound"`
	Rebuilt stage.Totals `json:"rebuilt"`
	// Cleaned are those that clean has deleted, and that were left so.
	Cleaned int64        `json:"cleaned"`
	Expired int64        `json:"expired"`
	Failed  []Unrepaired `json:"-"`
}

// Unrepaired is a loss that could not be made good.
type Unrepaired struct {
	upkeep.Loss
	Cause error
}

var (
	errRestored  = errors.New("all is restored")
	errOtherRows = errors.New("its inputs no longer give the recorded rows; one has changed, or another version of stageload staged them")
)

// Repair checks the files of all finished parts, and makes those again that are missing or
// damaged.
func (j Job) Repair(ctx context.Context, sum *stage.Summary, restoreCleaned bool, checked func(bytes int64)) (Result, error) {
	chunk.SweepSpools(j.SortSpace.TmpDir)
	r := j.newRepair()
	defer r.kept.Close()
	options := upkeep.InspectOptions{WantCleaned: restoreCleaned, Threads: r.job.Threads, Checked: checked}
	for found, err := range upkeep.Inspect(ctx, r.job.Stage, sum, options) {
		r.result.Sound, r.result.Cleaned = r.result.Sound+found.Sound, r.result.Cleaned+found.Cleaned
		r.result.Expired += found.Expired
		if err == nil && len(found.Losses) > 0 {
			err = r.rebuild(ctx, found)
		}
		if err != nil {
			return r.result, err
		}
	}
	if slices.ContainsFunc(r.result.Failed, func(u Unrepaired) bool { return errors.Is(u.Cause, funcs.ErrResources) }) {
		return r.result, fmt.Errorf("%w: %d of its files could not be made again; give what the line of each names, "+
			"or if that is gone, give their rows up with stageload withdraw --lost", stage.ErrDamaged, len(r.result.Failed))
	}
	if n := len(r.result.Failed); n > 0 {
		return r.result, fmt.Errorf("%w: %d of its files could not be made again; put their inputs back, "+
			"or name where they are now: stageload transform --repair INPUT", stage.ErrDamaged, n)
	}
	return r.result, nil
}

// Rebuild makes the files again that some inspections have found missing. It looks for a log that has
// moved among the job's inputs, and under its rotated names. The result lists what it could not make.
func (j Job) Rebuild(ctx context.Context, missing iter.Seq2[upkeep.Inspection, error]) (Result, error) {
	r := j.newRepairWithRotations()
	defer r.kept.Close()
	for found, err := range missing {
		if err == nil {
			err = r.rebuild(ctx, found)
		}
		if err != nil {
			return r.result, err
		}
	}
	return r.result, nil
}

func (j Job) newRepair() *repair {
	return &repair{job: j, locator: locator{files: j.Store, inputs: j.Inputs, stageURL: j.Stage.URL}}
}

// newRepairWithRotations is newRepair for one that also looks for a log under its rotated names.
func (j Job) newRepairWithRotations() *repair {
	r := j.newRepair()
	r.locator.rotated = map[filename.Name][]candidate{}
	return r
}

// repair is a repair under way.
type repair struct {
	job     Job
	locator locator
	kept    source.KeptInput
	result  Result
}

// rebuild runs a part again as its manifest records it, until its losses are made good.
func (r *repair) rebuild(ctx context.Context, found upkeep.Inspection) error {
	// Clean must look at the part again. That is recorded first in case of a kill, and again at the
	// end in case a clean has run meanwhile.
	if err := upkeep.ReopenCleaning(ctx, r.job.Stage, found.Part); err != nil {
		return err
	}
	out, err := upkeep.NewRestorer(ctx, r.job.Stage, found, r.job.SortSpace.TmpDir)
	if err != nil {
		return err
	}
	defer out.Close()
	p := r.newReplay(found.Part, found.Manifest)
	// Another database may well give these rows the same values, and their hashes then show it.
	var changed error
	p.env, changed = r.job.EnvOf(found.Part.Batch.Spec)
	p.cause = cmp.Or(changed, p.cause)
	err = r.encodeAgain(ctx, found.Part, p, func(frame *chunk.Frame) (bool, error) {
		err := out.Add(frame)
		return len(out.Remaining) == 0, err
	})
	remaining := out.Remaining
	if err == nil && len(remaining) > 0 && changed == nil {
		rest := found
		rest.Losses = remaining
		remaining, p.cause, err = r.addRemnants(ctx, rest, p.cause)
	}
	for _, loss := range found.Losses {
		if !slices.ContainsFunc(remaining, func(l upkeep.Loss) bool { return l.File == loss.File }) {
			r.result.Rebuilt.Add(loss.Totals())
		} else if err == nil {
			r.result.Failed = append(r.result.Failed, Unrepaired{Loss: loss, Cause: p.cause})
		}
	}
	return cmp.Or(err, upkeep.ReopenCleaning(ctx, r.job.Stage, found.Part))
}

func (r *repair) newReplay(part ledger.Part, m *ledger.Manifest) *replay {
	r.locator.readIn(part.Batch.Spec.InputFormat)
	return &replay{
		files: r.job.Store, locator: &r.locator, kept: &r.kept,
		inputFormat: part.Batch.Spec.InputFormat, outcomes: m.Inputs, cause: errOtherRows,
	}
}

// encodeAgain gives take the frames of a replay, until it has enough.
func (r *repair) encodeAgain(ctx context.Context, part ledger.Part, p *replay, take func(*chunk.Frame) (hasEnough bool, err error)) error {
	pipeline := &encode.Pipeline{Part: part, Env: p.env, Threads: r.job.Threads, Read: p.readAgain}
	err := pipeline.Write(ctx, &r.job.SortSpace, func() bool { return true }, func(frame *chunk.Frame) error {
		if hasEnough, err := take(frame); err != nil || !hasEnough {
			return err
		}
		return errRestored
	})
	if errors.Is(err, errRestored) {
		return nil
	}
	return err
}
