package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/logformat/registry"
	"stageload/transform/shape"
)

// Origin says where the user has written an expression, for messages.
type Origin struct{ Expression, Place string }

// where returns the filter that the settings or the stage name, or "".
func (s Settings) where(was specs.Spec) string { return *cmp.Or(s.Where, &was.Where) }

// checkFilterIsNamed refuses to guess whether a filter was removed, because no run takes a line that one has left out.
func (s Settings) checkFilterIsNamed(was specs.Spec) error {
	if !s.MustNameFilter || s.Where != nil || was.Where == "" {
		return nil
	}
	return fmt.Errorf("%w: the stage has a filter, and the job file has no `where`. To take all new lines, add where: '' to it. "+
		"To go on filtering, add where: %q", stage.ErrRefused, was.Where)
}

func (s Settings) expressions(was specs.Spec) []string {
	return shape.Expressions(s.columns(was), s.where(was))
}

// wrong marks an error as one in the settings, and gives that of an expression its place.
func (s Settings) wrong(err error) error {
	mistake, ok := errors.AsType[*shape.Error](err)
	if !ok {
		return fmt.Errorf("%w: %w", ErrSettings, err)
	}
	place := "an expression that the stage has recorded"
	if at := slices.IndexFunc(s.Origins, func(o Origin) bool { return o.Expression == mistake.Expression }); at >= 0 {
		place = s.Origins[at].Place
	}
	return fmt.Errorf("%w: %s: %w", ErrSettings, place, mistake)
}

// checkExpressionFields refuses an expression that reads one of a data file's fields which is not among
// the known ones, and which the first of some files lacks.
func (d Decider) checkExpressionFields(ctx context.Context, was specs.Spec, reading specs.InputFormat, known []string, files []store.File) error {
	names, _ := shape.FieldNames(d.Settings.expressions(was)...) // reading has checked them
	names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(reading.Fields, name) || slices.Contains(known, name) })
	if len(names) == 0 || d.Settings.Fields != nil || reading.IsPositional() {
		return nil
	}
	reading.Fields, reading.Chosen, reading.ChoseAll = nil, false, false
	d.Note = func(ledger.Outcome) {}
	reading, decided, err := d.infer(ctx, reading, files)
	if !decided || err != nil {
		return unlessSettings(err)
	}
	format, err := registry.New(reading)
	if err == nil {
		err = shape.CheckFields(format, names, d.Settings.expressions(was))
	}
	if err != nil {
		return d.withoutHeader(d.Settings.wrong(err), was, reading)
	}
	return nil
}
