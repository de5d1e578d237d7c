package transform

import (
	"cmp"
	"errors"
	"fmt"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/setup"
	"stageload/transform/shape"
	"stageload/transform/shape/funcs"
)

// newEnv returns the key and databases for a spec's functions, and prefers those that are wanted.
func (j *Job) newEnv(spec specs.Spec, wanted specs.Resources) (*funcs.Env, error) {
	calls, err := shape.Calls(spec)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", setup.ErrSettings, err)
	}
	env, err := cmp.Or(j.Resources, new(funcs.Files)).Env(calls, spec.ID, wanted)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", setup.ErrSettings, err)
	}
	return env, nil
}

// EnvOf returns the env of a batch's spec. If the job has another key or database than the batch had,
// it returns the job's together with funcs.ErrResources, and if it has none, only the error.
func (j *Job) EnvOf(spec specs.Spec) (*funcs.Env, error) {
	env, err := j.newEnv(spec, spec.Resources)
	if err == nil {
		err = env.ChangedSince(spec.Resources)
	}
	if err != nil {
		err = fmt.Errorf("%w: %w", funcs.ErrResources, err)
	}
	return env, err
}

// withResources opens what a run's functions need, and records that in its spec. A database may change
// from batch to batch, but a key may change and a mask may go only on purpose.
func (r *run) withResources(spec specs.Spec, sum *stage.Summary) (_ specs.Spec, err error) {
	if err := r.job.Settings.CheckMasksKept(r.job.Stage, sum, spec); err != nil {
		return spec, err
	}
	if r.env, err = r.job.newEnv(spec, specs.Resources{}); err != nil {
		return spec, err
	}
	spec.Resources = r.env.Resources
	if spec.ID != sum.Spec.ID || !sum.HasTakenLines() && len(sum.Pending) == 0 {
		return spec, nil
	}
	was := sum.Spec.Resources.Key
	spec.Resources.Key = cmp.Or(spec.Resources.Key, was)
	if was != "" && was != spec.Resources.Key && was != r.job.ReplacedKey {
		return spec, fmt.Errorf("%w: the stage %s has the pseudonyms of another key than that of --hmac-key-file, and new ones would not match them; "+
			"give the stage's key, or change it on purpose with --replace-hmac-key %s", stage.ErrRefused, r.job.Stage.URL, was)
	}
	return spec, nil
}

// errMasks marks a batch that would stage what the run masks.
var errMasks = errors.New("it was planned without one of the job's masks")

// plannedEnv returns a part's env, unless the run has other resources or more masks than the part was planned with.
func (r *run) plannedEnv(part ledger.Part) (*funcs.Env, error) {
	if r.result.Masking.MayHideMore(part.Batch.Spec.Masking) {
		return nil, errMasks
	}
	return r.job.EnvOf(part.Batch.Spec)
}

// isAsPlanned reports whether the run may stage a part as it was planned.
func (r *run) isAsPlanned(part ledger.Part) bool {
	_, err := r.plannedEnv(part)
	return err == nil
}

// findEnv gives a part that has inputs to stage its env. If it cannot be staged as it was planned,
// its inputs count as moved, so that a later batch takes them or reports them as lost.
func (w *partWork) findEnv() (err error) {
	if w.env, err = w.run.plannedEnv(w.part); err == nil {
		return nil
	}
	if w.run.isWorker {
		return fmt.Errorf("%w: part %s: %w; or run plan again", stage.ErrRefused, w.part.ID, err)
	}
	for i, o := range w.outcomes {
		if o.Verdict == "" {
			w.outcomes[i] = o.Judged(ledger.Moved, "the key, a database or the masks changed before it was staged")
		}
	}
	return nil
}
