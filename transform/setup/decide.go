package setup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/logformat/registry"
	"stageload/transform/logformat/tabular"
)

// Decider decides the spec of a run. It changes nothing in the stage.
type Decider struct {
	Settings Settings
	Stage    *stage.Stage
	Files    store.Store
	// Sample returns up to size bytes from the start of a file's text, or none if the file is set aside.
	Sample func(ctx context.Context, file store.File, encoding string, size int) ([]byte, error)
	// Note is told of a file that must wait, because it has only a header so far.
	Note func(ledger.Outcome)

	hidesText bool // errors must not quote the samples
}

// Decide returns the spec for a run. Until a stage has taken lines its spec is open: other
// settings, or inputs of another kind, start it anew under a new ID.
func (d Decider) Decide(ctx context.Context, sum *stage.Summary, files []store.File) (spec specs.Spec, err error) {
	if err := d.Settings.checkFilterIsNamed(sum.Spec); err != nil {
		return spec, err
	}
	d.hidesText = d.Settings.mayHideText(sum.Spec)
	if d.Settings.IsServed { // A statement leaves nothing to a sample or a path.
		files = nil
	}
	if d.Settings.onlyInPaths, err = d.findOnlyInPaths(ctx, sum, files); err != nil {
		return spec, err
	}
	if spec, err = d.decide(ctx, sum, files); err != nil {
		return spec, err
	}
	return spec, checkStdin(spec.InputFormat.Path, files)
}

func (d Decider) decide(ctx context.Context, sum *stage.Summary, files []store.File) (specs.Spec, error) {
	if sum.HasTakenLines() || len(sum.Pending) > 0 && !sum.Spec.InputFormat.IsServed {
		spec, err := d.Settings.Agree(d.Stage, sum)
		if err == nil {
			return spec, cmp.Or(d.checkDumps(ctx, spec.InputFormat, files), d.checkAddedFields(ctx, sum.Spec, spec.InputFormat, files))
		}
		if sum.HasTakenLines() {
			return spec, err
		}
	}
	was := d.Settings.Zones.forEmptyStage(d.Settings.keptOfEmpty(stillKnown(sum, files)))
	reading, err := d.Settings.reading(was)
	if err != nil {
		return specs.Spec{}, err
	}
	reading.Revision = specs.LatestRevision
	if last := len(files) - 1; d.Settings.FromTable != nil && last > 1 { // it may have fields that the older ones lack
		files = slices.Concat(files[:1], files[last:], files[1:last])
	}
	detected, decided := reading.Format == registry.Auto, true
	if !reading.IsServed && (detected || registry.NamesItsFields(reading.Format) || registry.MayBeWrapped(reading)) {
		asked := reading
		if reading, decided, err = d.infer(ctx, reading, files); errors.Is(err, tabular.ErrWrongSource) {
			err = cmp.Or(d.checkExpressionFields(ctx, was, asked, nil, files), err)
		}
		if err != nil {
			return specs.Spec{}, err
		}
	}
	spec := d.Settings.undecided(was, reading)
	if decided {
		if spec, err = d.Settings.completeSpec(was, reading); err != nil {
			return spec, d.withoutHeader(err, was, reading)
		}
		if err := d.askForTimezone(ctx, reading, files); err != nil {
			return spec, err
		}
	}
	spec.Detected, spec.Masking = detected, sum.NextMasking(spec.Masking)
	if sum.Batches == 0 || len(sum.Spec.Differences(spec))+len(sum.Spec.Amendments(spec)) > 0 || sum.Spec.IsUndecided() && decided {
		spec.ID = rand.Text()
	}
	return spec, nil
}

// withoutInferred forgets what an empty stage has taken from its inputs, and keeps what it was told.
func withoutInferred(spec specs.Spec) specs.Spec {
	if spec.IsUndecided() {
		return spec
	}
	spec.InputFormat.Wrapping = spec.InputFormat.Wrapping.WithoutInferred()
	if was := spec.InputFormat; spec.Detected && !was.Chosen {
		spec.InputFormat = withoutFormat(was)
	}
	if !spec.InputFormat.Chosen {
		if spec.Layout.InInputOrder() && spec.Layout.Routing.By == spec.Layout.PrimaryKey[0] {
			spec.Layout.Routing.By = "" // the id may get another name
		}
		if spec.Layout.InInputOrder() && len(spec.Layout.PrimaryKey) == 1 {
			spec.Layout.PrimaryKey = nil
		}
		spec.InputFormat.Fields, spec.Layout.Columns, spec.Sources = nil, nil, nil
	}
	return spec
}

// undecided returns the spec of a stage that has had nothing to tell its columns by. It keeps
// the settings for the run that does.
func (s Settings) undecided(was specs.Spec, reading specs.InputFormat) specs.Spec {
	spec := s.specWithoutColumns(was, reading)
	spec.Asked, spec.Layout.Routing = s.columns(was), s.Routing().Over(was.Layout.Routing)
	s.setIndexes(&spec.Layout, was.Layout)
	return spec
}
