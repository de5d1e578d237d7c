package repair

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/encode"
	"stageload/transform/filename"
	"stageload/transform/logformat"
	"stageload/transform/shape/funcs"
	"stageload/transform/source"
)

// replay reads the lines that a finished part's manifest records, whatever the inputs have become.
type replay struct {
	files       store.Store
	locator     *locator
	kept        *source.KeptInput
	inputFormat specs.InputFormat
	env         *funcs.Env
	outcomes    []ledger.Outcome
	// isWanted, if set, picks the inputs to read.
	isWanted func(ledger.Outcome) bool
	// proven says where those are whose lines have been found already.
	proven map[int]string
	cause  error // of any loss that is left
}

// readAgain feeds the inputs to the splitter, up to the first that is lost.
func (p *replay) readAgain(ctx context.Context, s *encode.Splitter) error {
	for i, o := range p.outcomes {
		if !o.Taken() || o.Lines == 0 || p.isWanted != nil && !p.isWanted(o) {
			continue
		}
		_, err := p.kept.Use(ctx, p.inputFormat, o.Input, func(open *source.OpenInput) (ledger.Outcome, error) { return o, p.feedAgain(ctx, s, i, open) })
		switch {
		case errors.Is(err, fs.ErrNotExist) || o.URL == filename.Stdin && isLost(err):
			p.cause = fmt.Errorf("the input %s is gone", o.URL)
		case isLost(err):
			p.cause = fmt.Errorf("the input %s: %w", o.URL, err)
		case err != nil:
			return fmt.Errorf("read %s: %w", o.URL, err)
		default:
			continue
		}
		break
	}
	return nil
}

// isLost reports whether an error in reading a file would be the same on another try.
func isLost(err error) bool {
	lasting := []error{errOtherLines, fs.ErrNotExist, fs.ErrPermission, store.ErrChanged, store.ErrStillOpen, store.ErrUnsupported}
	return slices.ContainsFunc(lasting, func(kind error) bool { return errors.Is(err, kind) }) ||
		errors.As(err, new(source.UnfitError)) || errors.As(err, new(logformat.InputError))
}

func (p *replay) locate(ctx context.Context, o ledger.Outcome, records *logformat.Reader) (string, error) {
	if url := p.proven[o.File]; url != "" {
		return url, nil
	}
	return p.locator.locate(ctx, o, records)
}

func (p *replay) feedAgain(ctx context.Context, s *encode.Splitter, i int, open *source.OpenInput) error {
	o, isLateLine := p.outcomes[i], false
	if open.Cursor == nil {
		url, err := p.locate(ctx, o, open.Records)
		if err != nil {
			return err
		}
		if open.Cursor, err = source.Open(open.Ctx, p.files, url, open.Records); err != nil {
			return err
		}
		if _, isLateLine, err = open.Cursor.Resume(o.From); err != nil {
			return err
		}
	}
	f := encode.NewFeed(i, open.Cursor, isLateLine)
	f.Text = open.Cursor.UpTo(o)
	// Whether a last line looked cut went by the rows that the log's head had then.
	f.Ending = func(line []byte) (bool, error) {
		if !o.To.Last.IsRow && open.Cursor.JudgeLastLine(line) != source.LastLineBad {
			return true, encode.ErrCutLine
		}
		return true, nil
	}
	return s.Split(ctx, f)
}
