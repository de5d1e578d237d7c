package transform

import (
	"context"
	"errors"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/setup"
	"stageload/transform/source"
)

// Spec returns the spec under which the job would stage rows now. It changes nothing, and may be
// called before Run.
func (j *Job) Spec(ctx context.Context, sum *stage.Summary) (specs.Spec, error) {
	r := j.newRun()
	if err := r.checkKind(sum); err != nil {
		return specs.Spec{}, err
	}
	if sum.HasTakenLines() {
		// A name that is wrong so far may be one that the inputs' paths have.
		if spec, err := j.Settings.Agree(j.Stage, sum); err == nil {
			return r.withResources(spec, sum)
		} else if !errors.Is(err, setup.ErrSettings) {
			return spec, err
		}
	}
	files, err := r.findInputs(ctx)
	if err != nil {
		return specs.Spec{}, err
	}
	return r.decide(ctx, sum, files)
}

// UnreadFields returns the fields that would fill no column of a spec, judged by the start of
// the first input and of the last. It changes nothing, and may be called before Run.
func (j *Job) UnreadFields(ctx context.Context, spec specs.Spec) ([]string, error) {
	r := j.newRun()
	files, err := r.findInputs(ctx)
	if err != nil {
		return nil, err
	}
	return r.unreadFields(ctx, spec, firstAndLast(r.withoutOlderExports(files)))
}

// decide returns the spec for a run over some files.
func (r *run) decide(ctx context.Context, sum *stage.Summary, files []store.File) (specs.Spec, error) {
	if err := r.checkKind(sum); err != nil {
		return specs.Spec{}, err
	}
	sample := func(ctx context.Context, file store.File, encoding string, size int) ([]byte, error) {
		text, _, err := r.sample(ctx, file, specs.InputFormat{Encoding: encoding}, size)
		return text, err
	}
	spec, err := setup.Decider{Settings: r.job.Settings, Stage: r.job.Stage, Files: r.job.Store, Sample: sample, Note: r.note}.Decide(ctx, sum, r.withoutOlderExports(files))
	if err != nil {
		return spec, err
	}
	if spec, err = r.withResources(spec, sum); err != nil {
		return spec, err
	}
	return spec, r.surveyMasks(ctx, sum, spec, files)
}

// sample returns the start of an input's text, and how many bytes of the file that took. An
// input that cannot be read gives none, and is noted.
func (r *run) sample(ctx context.Context, file store.File, inputFormat specs.InputFormat, size int) (text []byte, read int64, err error) {
	in := ledger.Input{URL: file.URL, Version: file.Version}
	f, err := r.job.Store.Open(ctx, file.URL)
	if err == nil {
		defer f.Close()
		in.Version = f.Version()
		text, err = source.Sample(ctx, r.job.Store, file.URL, f, inputFormat, size, func(n int64) { read += n })
	}
	if err == nil {
		return text, read, nil
	}
	outcome, err := source.Diagnose(ctx, r.job.Store, in, err)
	if err == nil {
		r.note(outcome)
	}
	return nil, 0, err
}
