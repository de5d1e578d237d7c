package attempt

import (
	"cmp"
	"context"
	"errors"

	"stageload/stage/ledger"
	"stageload/transform/encode"
	"stageload/transform/logformat"
	"stageload/transform/logformat/foreign"
	"stageload/transform/logformat/registry"
	"stageload/transform/plan"
	"stageload/transform/source"
)

// partReader reads the inputs of a part, from where each was left.
type partReader struct {
	job  Job
	part ledger.Part

	// These are by input.
	outcomes    []ledger.Outcome
	fed         []bool // whether the splitter got any of it
	looseHashes [][]uint32
	stops       []int64 // the line before which to stop, or 0
}

// read feeds the part's inputs to the splitter, and gives each a verdict.
func (p *partReader) read(ctx context.Context, s *encode.Splitter) error {
	if p.part.Inputs[0].Piece.Number > 0 && p.outcomes[0].Verdict == "" {
		outcome, err := p.readPiece(ctx, s)
		return p.settle(ctx, 0, outcome, err)
	}
	format, err := registry.New(p.part.Batch.Spec.InputFormat)
	if err != nil {
		return err
	}
	inputs := source.Prefetcher{
		Store: p.job.Store, Records: format.NewReader(), Progress: p.job.Progress, Threads: p.job.Threads, Memory: p.job.AheadMemory,
	}
	return inputs.ForEach(ctx, p.outcomes, func(i int, cursor *source.Cursor, err error) error {
		var outcome ledger.Outcome
		if err == nil {
			outcome, err = p.resume(ctx, s, i, cursor)
		}
		return p.settle(ctx, i, outcome, err)
	})
}

// settle gives an input the outcome of reading it, or that which an error calls for.
func (p *partReader) settle(ctx context.Context, i int, outcome ledger.Outcome, err error) error {
	p.outcomes[i] = outcome
	if err != nil {
		if errors.As(err, new(source.DamageError)) {
			p.looseHashes[i] = nil // the error has what can be trusted
		}
		p.outcomes[i], err = source.Diagnose(ctx, p.job.Store, p.part.Inputs[i], err)
	}
	return err
}

// resume skips what is staged of an input, and feeds what follows.
func (p *partReader) resume(ctx context.Context, s *encode.Splitter, i int, cursor *source.Cursor) (ledger.Outcome, error) {
	in := p.part.Inputs[i]
	p.looseHashes[i] = cursor.LooseHashes()
	match, isLateLine, err := cursor.Resume(in.From)
	if err == nil && match == plan.Longer {
		return p.feed(ctx, s, i, cursor, isLateLine)
	}
	return plan.Unlike(in, match), cmp.Or(err, source.Confirm(ctx, p.job.Store, in, cursor.Records))
}

// feed splits the rest of an input's text, or of that the next piece.
func (p *partReader) feed(ctx context.Context, s *encode.Splitter, i int, cursor *source.Cursor, isLateLine bool) (ledger.Outcome, error) {
	outcome, start := p.part.Inputs[i].Judged(ledger.Staged, ""), cursor.Extent()
	cursor.Threads = p.job.Threads
	piece, err := cursor.NextPiece(outcome.Piece.Bytes)
	if err != nil {
		return outcome, err
	}
	if p.stops[i] > 0 {
		piece = cursor.PieceBefore(p.stops[i])
	}
	f := encode.NewFeed(i, cursor, isLateLine)
	f.Text, p.fed[i] = piece, true
	if !f.Example.IsShifted {
		outcome.Outline = f.Example.Outline
	}
	if f.Example.IsShifted || f.Example.HasExtra() { // the file may have started in another format
		if last := p.job.History.LastOutline(outcome.URL); last != "" {
			f.Example = foreign.Example{Outline: last}
		}
	}
	var tookLast, lastIsRow bool
	f.Ending = func(line []byte) (bool, error) {
		if piece.IsCut {
			cursor.Unread(line)
			return false, nil
		}
		cursor.Left(line)
		if cursor.Records.Joins() {
			outcome.OpenStreams = cursor.Records.OpenStreams(line)
		}
		last := cursor.JudgeLastLine(line)
		if last != source.LastLineBlank && !source.HasStopped(ctx, p.job.Store, outcome.Input, last) {
			outcome.Verdict, outcome.Note = ledger.Partial, "its last line has no newline yet; a later run takes it"
			if cursor.Records.Joins() {
				outcome.Note = "its last line is not whole yet; a later run takes it"
				outcome.UnsureStreams = cursor.Records.UnsureStreams(line)
			}
		}
		tookLast = last != source.LastLineBlank && outcome.Verdict == ledger.Staged
		lastIsRow = last == source.LastLineWhole || last == source.LastLineUnsure || last == source.LastLineSplit
		if last == source.LastLineCut {
			return tookLast, encode.ErrCutLine
		}
		return tookLast, nil
	}
	err = s.Split(ctx, f)
	if piece.IsCut {
		outcome.Verdict, outcome.Cut, outcome.Note = ledger.Partial, true, "only its start is staged; a later run takes the rest"
	}
	if early := cursor.Records.Finish(); err == nil && early != nil && outcome.Verdict == ledger.Staged {
		err = source.UnfitError(early.Error())
	}

	to := cursor.Extent()
	to.Origin, outcome.Bytes = cmp.Or(outcome.From.Origin, outcome.File), to.Bytes-start.Bytes
	sameLine := to.Bytes == outcome.From.Bytes // the line that was last before still is
	switch {
	case tookLast && to.Last.Bytes <= 2*logformat.MaxLine: // Resume holds it in memory
		outcome.Bytes += to.Last.Bytes
		to.Last.IsRow = lastIsRow || sameLine && isLateLine
	case sameLine:
		to.Last = outcome.From.Last
	default:
		to.Last = ledger.OpenLine{}
	}
	outcome.To = to
	outcome.Sample.Shifted = outcome.From.Last.Bytes > 0 && start.Bytes == outcome.From.Bytes
	if outcome.Head == "" {
		outcome.Sample.Head = cursor.Head()
	}
	return outcome, cmp.Or(source.Confirm(ctx, p.job.Store, outcome.Input, cursor.Records), err)
}

// readPiece feeds a part that is one piece of a file.
func (p *partReader) readPiece(ctx context.Context, s *encode.Splitter) (ledger.Outcome, error) {
	in := p.part.Inputs[0]
	return p.job.Kept.Use(ctx, p.part.Batch.Spec.InputFormat, in, func(open *source.OpenInput) (ledger.Outcome, error) {
		if open.Cursor != nil {
			return p.feed(ctx, s, 0, open.Cursor, false)
		}
		cursor, err := source.Reopen(open.Ctx, p.job.Store, in, open.Records, p.job.Progress)
		if err != nil {
			return ledger.Outcome{}, err
		}
		open.Cursor = cursor
		return p.resume(ctx, s, 0, cursor)
	})
}
