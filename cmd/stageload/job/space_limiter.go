package job

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"stageload/stage"
	"stageload/stage/upkeep"
)

// cleanInterval is how often a paused transform looks for more chunks that are loaded.
const cleanInterval = 2 * time.Second

// spaceLimiter keeps a run's stage within --max-stage-size.
type spaceLimiter struct {
	job   *Job
	stage *stage.Stage
	limit int64
	held  upkeep.Files // when last measured
	// catchUp asks for a load of all that is staged, and takes the channel that is closed after it.
	catchUp chan<- chan struct{}
	cleaner *cleaner
}

// wait returns once the stage has space for more bytes, or is empty. It fails if a whole load has
// freed nothing, for another would not either.
func (l *spaceLimiter) wait(ctx context.Context, need int64) error {
	if need > l.limit {
		l.job.Load.Log.Warn("the next part may pass --max-stage-size: it was planned without that limit, and is staged whole",
			"limit", size(l.limit), "expected", size(need))
	}
	fits := func() bool { return l.held.Count == 0 || l.held.Bytes+need <= l.limit }
	if err := l.measure(ctx); err != nil || fits() {
		return err
	}
	_ = l.free(ctx) // If this fails, the loop below cleans again.
	if fits() {
		return nil
	}
	reason := fmt.Sprintf("the stage holds %s, and the next part might pass --max-stage-size %s", size(l.held.Bytes), size(l.limit))
	l.job.Load.Log.Info("transform is paused", "reason", reason)
	if l.job.OnPause != nil {
		l.job.OnPause(reason)
		defer l.job.OnPause("")
	}
	for !fits() {
		before := l.held
		err := l.loadAndFree(ctx, fits)
		switch {
		case l.held != before:
		case err != nil:
			return err
		default:
			return fmt.Errorf("%w: %s (%s) could not be loaded, and --max-stage-size is %s; fix the tables "+
				"that have stopped, or raise the limit, then run again", ErrStageFull, english.Plural(int(l.held.Count), "chunk", ""), size(l.held.Bytes), size(l.limit))
		}
	}
	return nil
}

// loadAndFree asks for a load of all that is staged, and cleans meanwhile, until enough is free. It
// ignores the errors of cleans during the load, since a server may be away and the loader waits for it.
func (l *spaceLimiter) loadAndFree(ctx context.Context, isEnough func() bool) error {
	ask, caughtUp := l.catchUp, make(chan struct{})
	for !isEnough() {
		select {
		case ask <- caughtUp:
			ask = nil
		case <-time.After(cleanInterval):
			_ = l.free(ctx)
		case <-caughtUp:
			return l.free(ctx)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// free cleans the stage, and sees what it still holds.
func (l *spaceLimiter) free(ctx context.Context) error {
	err := l.cleaner.clean(ctx)
	return errors.Join(err, l.measure(ctx))
}

// finish cleans after the last load.
func (l *spaceLimiter) finish(ctx context.Context) error {
	if err := l.measure(ctx); err != nil || l.held.Count == 0 {
		return err
	}
	return l.free(ctx)
}

func (l *spaceLimiter) measure(ctx context.Context) error {
	held, err := upkeep.Usage(ctx, l.stage)
	if err != nil {
		return err
	}
	if held.Bytes > max(l.limit, l.held.Bytes) {
		l.job.Load.Log.Warn("the stage is over --max-stage-size: it was filled without that limit, from standard input, "+
			"or with rows much longer than their lines", "limit", size(l.limit), "holds", size(held.Bytes))
	}
	l.held = held
	return nil
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }
