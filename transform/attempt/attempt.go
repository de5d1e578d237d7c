// Package attempt makes one pass over the inputs of a part. It feeds their new lines to the hot loop, and judges
// each input by what its lines have shown: it is taken, waits, or is set aside.
package attempt

import (
	"context"
	"slices"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/encode"
	"stageload/transform/filename"
	"stageload/transform/plan"
	"stageload/transform/shape/funcs"
	"stageload/transform/source"
)

// hopelessRejects is how many rejects it takes to judge an input before its end.
const hopelessRejects = 10_000

// Job is what the attempts of a run have in common.
type Job struct {
	Store store.Store
	// Progress is told of the bytes that are read.
	Progress func(int64)
	// Kept holds an input open from one of its pieces to the next. Only pieces need it.
	Kept *source.KeptInput
	// History and Samples are of what is staged.
	History *plan.History
	Samples *plan.Samples
	// Env may be nil for Read, which computes no value.
	Env        *funcs.Env
	MaxRejects ledger.RejectLimit
	// MustBeWhole keeps out an input whose end may be missing.
	MustBeWhole bool
	Threads     int
	// AheadMemory is for text that is decompressed before it is needed.
	AheadMemory int64
}

// Attempt is one pass over a part's inputs, which gives each of them an outcome.
type Attempt struct {
	job      Job
	reader   *partReader
	pipeline *encode.Pipeline
	// With mayStopWriting, the pass only counts lines once an input looks sure to be set aside.
	mayStopWriting bool
	// mustStopEarlier says that it has read foreign lines, which the next attempt is to stop before.
	mustStopEarlier bool

	tallies   []encode.Tally // by input
	repeats   *plan.RepeatFinder
	hashSpool *hashSpool // takes the place of repeats while it is not the part's turn
}

// First prepares a pass over those inputs of a part whose outcomes have no verdict yet.
func (j Job) First(part ledger.Part, outcomes []ledger.Outcome) *Attempt {
	a := j.newAttempt(part, outcomes)
	// Standard input cannot be read again, and a piece cannot pass the limit on rejects.
	a.mayStopWriting = part.Inputs[0].URL != filename.Stdin && part.Inputs[0].Piece.Number == 0
	return a
}

// Next prepares the pass after one that is spoiled. It leaves out the inputs which that one has not taken.
func (a *Attempt) Next() *Attempt {
	outcomes := slices.Clone(a.Outcomes())
	for i, o := range outcomes {
		if o.Taken() {
			outcomes[i] = ledger.Outcome{Input: a.pipeline.Part.Inputs[i]}
		}
	}
	next := a.job.newAttempt(a.pipeline.Part, outcomes)
	next.reader.stops = a.reader.stops
	return next
}

// Alone prepares a pass over one input that is in no batch of the ledger.
func (j Job) Alone(spec specs.Spec, in ledger.Input, horizon shards.Day) *Attempt {
	const chunkSize = 64 << 20 // It only has to hold a block, since no chunk is stored.
	batch := &ledger.Batch{Spec: spec, ChunkSize: chunkSize, Compression: chunk.None, Parts: [][]ledger.Input{{in}}, Removes: ledger.Removals{Horizon: horizon}}
	return j.newAttempt(batch.Part(1), []ledger.Outcome{{Input: in}})
}

func (j Job) newAttempt(part ledger.Part, outcomes []ledger.Outcome) *Attempt {
	n := len(outcomes)
	a := &Attempt{
		job:     j,
		reader:  &partReader{job: j, part: part, outcomes: slices.Clone(outcomes), fed: make([]bool, n), looseHashes: make([][]uint32, n), stops: make([]int64, n)},
		tallies: make([]encode.Tally, n),
		repeats: plan.NewRepeatFinder(j.Samples, part.Inputs),
	}
	a.pipeline = &encode.Pipeline{Part: part, Env: j.Env, Threads: j.Threads, Read: a.reader.read, Counted: a.count}
	return a
}

// Outcomes returns the inputs' outcomes so far. A caller may give one another verdict before the Next attempt.
func (a *Attempt) Outcomes() []ledger.Outcome { return a.reader.outcomes }

// Causes returns the first rejects of an input.
func (a *Attempt) Causes(input int) []encode.Cause { return a.tallies[input].Causes }

// Finish stores the part's manifest. It returns nil if another run was first.
func (a *Attempt) Finish(ctx context.Context, out *stage.PartWriter) (*ledger.Manifest, error) {
	out.Assumptions, out.Newest = a.pipeline.Assumptions(), a.pipeline.Newest()
	return out.Finish(ctx, a.Outcomes())
}

// Read reads an input to its end, and returns how far that is. It neither stages nor judges its lines.
func (j Job) Read(ctx context.Context, spec specs.Spec, in ledger.Input) (ledger.Outcome, error) {
	a := j.Alone(spec, in, 0)
	err := a.pipeline.Count(ctx)
	return a.Outcomes()[0], err
}

// Write calls add with the part's frames, and judges its inputs. It reports whether the frames
// are spoiled: they hold rows of an input that is not taken, or lack those of one that is.
func (a *Attempt) Write(ctx context.Context, space *encode.SortSpace, add func(*chunk.Frame) error) (spoiled bool, err error) {
	isWanted := func() bool {
		spoiled = a.isSpoiled()
		return !spoiled
	}
	err = a.pipeline.Write(ctx, space, isWanted, add)
	return spoiled, err
}

// WriteEarly is Write for a part whose turn has not come. It stores the chunks, and then waits for
// the turn to judge the inputs.
func (a *Attempt) WriteEarly(ctx context.Context, space *encode.SortSpace, out *stage.PartWriter, awaitTurn func(context.Context) error) (spoiled bool, err error) {
	if a.hashSpool, err = newHashSpool(space.TmpDir); err != nil {
		return false, err
	}
	defer a.hashSpool.close()
	isWanted := func() bool { return !a.pipeline.HasStoppedWriting() }
	if err := a.pipeline.Write(ctx, space, isWanted, out.Add); err != nil {
		return false, err
	}
	out.Seal()
	if err := awaitTurn(ctx); err != nil {
		return false, err
	}
	if err := a.hashSpool.replay(a.repeats.Add); err != nil {
		return false, err
	}
	return a.isSpoiled(), nil
}

func (a *Attempt) isSpoiled() bool { return a.judge() || a.pipeline.HasStoppedWriting() }

// count takes in the next lines of an input.
func (a *Attempt) count(input int, lines encode.Tally, hashes []fingerprint.RecordHash) {
	t := &a.tallies[input]
	t.Append(lines)
	if a.hashSpool != nil {
		a.hashSpool.add(input, hashes)
	} else {
		a.repeats.Add(input, hashes)
	}
	if a.mayStopWriting && t.Rejects >= hopelessRejects && tooManyRejects(a.job.MaxRejects, a.pipeline.Part.Inputs[input].From, t.Counts) != "" {
		a.pipeline.StopWriting()
	}
}
