package transform

import (
	"context"
	"fmt"
	"slices"

	"stageload/stage"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/encode"
	"stageload/transform/setup"
)

// surveyMasks stops a job whose first or last inputs seem to repeat a masked value in another column. It looks only
// while the stage is new or the job's columns or a client's statement have changed, which is when a person is there to answer.
func (r *run) surveyMasks(ctx context.Context, sum *stage.Summary, spec specs.Spec, files []store.File) error {
	readsAlike := func(a, b specs.Source) bool { return a.Field == b.Field && a.Value == b.Value }
	was, now := sum.Spec.InputFormat, spec.InputFormat
	isOtherStatement := now.IsServed && (!slices.Equal(was.Fields, now.Fields) || was.Statement != now.Statement)
	if !spec.Masking.IsOn() || sum.HasTakenLines() && slices.EqualFunc(sum.Spec.Sources, spec.Sources, readsAlike) && !isOtherStatement {
		return nil
	}
	check, err := encode.NewSampleCheck(spec, r.env)
	if check == nil {
		return err
	}
	const atEachEnd = 2
	if len(files) > 2*atEachEnd {
		files = slices.Concat(files[:atEachEnd], files[len(files)-atEachEnd:])
	}
	for _, file := range files {
		sample, _, err := r.sample(ctx, file, spec.InputFormat, setup.SampleBytes)
		if err != nil {
			return err
		}
		if err := check(sample); err != nil {
			return fmt.Errorf("%w: %s: %w", setup.ErrSettings, file.URL, err)
		}
	}
	return nil
}
