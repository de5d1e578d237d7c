package setup

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/tabular"
	"stageload/transform/mask"
	"stageload/transform/redact"
	"stageload/transform/shape"
)

// keepsRejectText returns what the settings say, or else what the stage records.
func (s Settings) keepsRejectText(was specs.Spec) bool {
	return *cmp.Or(s.KeepRejectText, &was.Masking.KeepsRejectText)
}

// setMasks records in a spec which fields its columns mask, and what the user has said of other columns.
func (s Settings) setMasks(spec *specs.Spec, was specs.Masking, format logformat.Format) error {
	rules, err := mask.Find(*spec, format)
	if err != nil {
		return err
	}
	m := &spec.Masking
	m.Masks, m.Exposed = rules.Masks, rules.Exposed
	for _, name := range slices.Concat(s.MaskIn, s.LookAlike) {
		if spec.Layout.ColumnIndex(name) < 0 {
			return fmt.Errorf("--mask-in or --look-alike names %q, which is no column; correct it", name)
		}
	}
	for i, c := range spec.Layout.Columns {
		switch isSame, isAlike := hasName(s.MaskIn, c.Name), hasName(s.LookAlike, c.Name); {
		case isSame && isAlike:
			return fmt.Errorf("both --mask-in and --look-alike name %s; leave out one of them", c.Name)
		case isSame && !rules.CanRewrite(i):
			return fmt.Errorf("--mask-in cannot change %s, which holds no text of a field, or keys or routes the rows; give it a mask of its own", c.Name)
		case !m.IsOn():
		case isSame || !isAlike && hasName(was.MaskIn, c.Name):
			m.MaskIn = append(m.MaskIn, c.Name)
		case isAlike || hasName(was.LookAlike, c.Name):
			m.LookAlike = append(m.LookAlike, c.Name)
		}
	}
	return checkSetKeepsMasks(*spec)
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(own string) bool { return strings.EqualFold(own, name) })
}

// CheckMasksKept refuses a spec that would stage what a live stage has masked, unless the settings allow that.
func (s Settings) CheckMasksKept(st *stage.Stage, sum *stage.Summary, spec specs.Spec) error {
	for _, field := range sum.Spec.Masking.Beyond(spec.Masking) {
		if sum.HasTakenLines() && !hasName(s.StopMasking, field) {
			return fmt.Errorf("%w: the stage %s masks %s, and the job would stage some of what that hides; put the mask back among the job's columns, "+
				"or drop it on purpose with --stop-masking %q", stage.ErrRefused, st.URL, field, field)
		}
	}
	return nil
}

// mayHideText reports whether the job may mask, which cannot be known for sure until the format is.
func (s Settings) mayHideText(was specs.Spec) bool {
	return !s.keepsRejectText(was) && mask.MayMask(s.columns(was))
}

// withoutValues takes the text of lines out of an error about a sample, if the job may mask.
func (d Decider) withoutValues(err error, reading specs.InputFormat) error {
	if !d.hidesText {
		return err
	}
	if message := redact.Message(err.Error(), redact.KnownTo(reading, shards.Layout{})); message != err.Error() {
		return redactedError{message: message + redact.HowToSee, cause: err}
	}
	return err
}

// withoutHeader replaces an error that lists a header's names, if the job may mask and that header may be a row.
func (d Decider) withoutHeader(err error, was specs.Spec, reading specs.InputFormat) error {
	if !d.hidesText || reading.Chosen || reading.Format != "csv" && reading.Format != "tsv" {
		return err
	}
	names, _ := shape.FieldNames(d.Settings.expressions(was)...) // reading has checked them
	isInHeader := func(name string) bool { return hasField(reading.Fields, name) }
	isNamesake := func(c specs.Column) bool { return isInHeader(cmp.Or(c.Source.Field, c.Name)) }
	if slices.ContainsFunc(names, isInHeader) || slices.ContainsFunc(d.Settings.columns(was), isNamesake) {
		return err
	}
	return fmt.Errorf("%w: the first row has none of the job's fields, such as %s; add a header, or correct those names%s",
		ErrSettings, tabular.QuoteNames(names), redact.HowToSee)
}

// redactedError has no Unwrap, so that nothing prints its cause.
type redactedError struct {
	message string
	cause   error
}

func (e redactedError) Error() string        { return e.message }
func (e redactedError) Is(target error) bool { return errors.Is(e.cause, target) }
