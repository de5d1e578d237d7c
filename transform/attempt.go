package transform

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/encode"
	"stageload/transform/plan"
	"stageload/transform/redact"
)

// hopelessRejects is how many rejects it takes to judge an input before its end.
const hopelessRejects = 10_000

// attempt is one pass over a part's inputs, which gives each of them an outcome.
type attempt struct {
	reader     *partReader
	pipeline   *encode.Pipeline
	maxRejects ledger.RejectLimit
	// mustBeWhole keeps out an input whose end may be missing.
	mustBeWhole bool
	// With mayStopWriting, the pass only counts lines once an input looks sure to be set aside.
	mayStopWriting bool
	// mustStopEarlier says that it has read foreign lines, which the next attempt is to stop before.
	mustStopEarlier bool

	tallies   []encode.Tally // by input
	repeats   *plan.RepeatFinder
	hashSpool *hashSpool // takes the place of repeats while it is not the part's turn
}

// newAttempt prepares a pass over those inputs of a part whose outcomes have no verdict yet.
func (r *run) newAttempt(part ledger.Part, outcomes []ledger.Outcome, s share) *attempt {
	a := &attempt{
		reader: &partReader{
			files: r.job.Store, progress: r.job.Meter.Advance, kept: &r.kept, history: r.history, part: part, share: s, outcomes: slices.Clone(outcomes),
			fed: make([]bool, len(outcomes)), looseHashes: make([][]uint32, len(outcomes)), stops: make([]int64, len(outcomes)),
		},
		maxRejects:  r.job.MaxRejects,
		mustBeWhole: r.job.Refresh.IsWanted,
		tallies:     make([]encode.Tally, len(outcomes)),
		repeats:     plan.NewRepeatFinder(r.samples, part.Inputs),
	}
	if r.isWorker {
		a.maxRejects = part.Batch.MaxRejects
	}
	a.pipeline = &encode.Pipeline{Part: part, Env: r.env, Threads: s.threads, Read: a.reader.read, Counted: a.count}
	return a
}

// newAttemptAt is newAttempt for one input that is in no batch of the ledger.
func (r *run) newAttemptAt(spec specs.Spec, in ledger.Input, horizon shards.Day) *attempt {
	batch := &ledger.Batch{Spec: spec, ChunkSize: DefaultChunkSize, Compression: chunk.None, Parts: [][]ledger.Input{{in}}, Removes: ledger.Removals{Horizon: horizon}}
	return r.newAttempt(batch.Part(1), []ledger.Outcome{{Input: in}}, share{threads: r.job.Threads})
}

// outcomes returns the inputs' outcomes so far.
func (a *attempt) outcomes() []ledger.Outcome { return a.reader.outcomes }

// write calls add with the part's frames, and judges its inputs. It reports whether the frames
// are spoiled: they hold rows of an input that is not taken, or lack those of one that is.
func (a *attempt) write(ctx context.Context, space *encode.SortSpace, add func(*chunk.Frame) error) (spoiled bool, err error) {
	isWanted := func() bool {
		spoiled = a.isSpoiled()
		return !spoiled
	}
	err = a.pipeline.Write(ctx, space, isWanted, add)
	return spoiled, err
}

// writeEarly is write for a part whose turn has not come. It stores the chunks, and then waits for
// the turn to judge the inputs.
func (a *attempt) writeEarly(ctx context.Context, s share, out *stage.PartWriter) (spoiled bool, err error) {
	if a.hashSpool, err = newHashSpool(s.sortSpace.TmpDir); err != nil {
		return false, err
	}
	defer a.hashSpool.close()
	isWanted := func() bool { return !a.pipeline.HasStoppedWriting() }
	if err := a.pipeline.Write(ctx, s.sortSpace, isWanted, out.Add); err != nil {
		return false, err
	}
	out.Seal()
	if err := s.turn.await(ctx); err != nil {
		return false, err
	}
	if err := a.hashSpool.replay(a.repeats.Add); err != nil {
		return false, err
	}
	return a.isSpoiled(), nil
}

func (a *attempt) isSpoiled() bool { return a.judge() || a.pipeline.HasStoppedWriting() }

// count takes in the next lines of an input.
func (a *attempt) count(input int, lines encode.Tally, hashes []fingerprint.RecordHash) {
	t := &a.tallies[input]
	t.Append(lines)
	if a.hashSpool != nil {
		a.hashSpool.add(input, hashes)
	} else {
		a.repeats.Add(input, hashes)
	}
	if a.mayStopWriting && t.Rejects >= hopelessRejects && tooManyRejects(a.maxRejects, a.pipeline.Part.Inputs[input].From, t.Counts) != "" {
		a.pipeline.StopWriting()
	}
}

// judge completes the outcomes, and reports whether an input that is not taken has
// given some lines.
func (a *attempt) judge() (spoiled bool) {
	for i, t := range a.tallies {
		o := &a.outcomes()[i]
		if o.Taken() {
			a.judgeTaken(i, t)
		}
		if o.Verdict == ledger.SetAside && a.reader.looseHashes[i] != nil {
			o.Gist = a.reader.looseHashes[i]
		}
		leaveOutUpload(o)
		spoiled = spoiled || !o.Taken() && a.reader.fed[i]
	}
	redact.Notes(&a.pipeline.Part.Batch.Spec, a.outcomes())
	return spoiled || a.mustStopEarlier
}

// judgeTaken sets an input aside for what its lines have shown, or else adds them to its outcome.
func (a *attempt) judgeTaken(i int, t encode.Tally) {
	o, why := &a.outcomes()[i], cmp.Or(string(t.Unfit), t.Findings.WhySetAside())
	isWhole := o.Piece.Number == 0 // a piece's file was judged before
	if why == "" && isWhole {
		why = whyNotTaken(a.maxRejects, o.From, t)
	}
	switch repeated, repeats := a.repeats.Repeats(i); {
	case repeats && isWhole:
		*o = repeated
	case why != "":
		*o = o.Judged(ledger.SetAside, withForeignHint(why, t))
		o.Causes = explainRejects(t)
	case a.mustBeWhole && judgeWhole(o):
	case isWhole && a.judgeForeign(i, t):
	default:
		sample := a.repeats.Sample(i)
		sample.Head, sample.Shifted = o.Sample.Head, sample.Shifted || o.Sample.Shifted // as the reader has found
		o.Sample = sample
		o.Add(t.Counts)
		o.To.Rows, o.To.Rejects, o.To.Stderr = o.From.Rows+t.Parsed(), o.From.Rejects+t.Rejects, o.From.Stderr+t.Stderr
		if (isWhole || o.Piece.Of == 1) && a.repeats.Supersedes(i) {
			a.judgeReplacement(i)
		}
	}
}

// explainRejects returns a tally's causes as a manifest records them.
func explainRejects(t encode.Tally) (causes []string) {
	for _, c := range t.Causes {
		causes = append(causes, fmt.Sprintf("line %d: %s", c.Line, c.Reason))
	}
	return causes
}
