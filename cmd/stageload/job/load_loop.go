package job

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"stageload/loadinfile"
	"stageload/loadinfile/conn"
	"stageload/stage/ledger"
)

// The pause before a run tries a failed load again doubles from the first of these to the second.
const (
	firstRetryPause   = time.Second
	longestRetryPause = 5 * time.Minute
)

// loadLoop is the loading half of Run: it loads again and again while transform goes on.
type loadLoop struct {
	job    *Job
	loader *loadinfile.Loader
	staged chan struct{}
	// catchUp takes a channel, and closes it after a load of all that is staged.
	catchUp chan chan struct{}
}

func newLoadLoop(j *Job, loader *loadinfile.Loader) *loadLoop {
	return &loadLoop{job: j, loader: loader, staged: make(chan struct{}, 1), catchUp: make(chan chan struct{})}
}

// wake says that there are more chunks to load. It never blocks.
func (l *loadLoop) wake() {
	select {
	case l.staged <- struct{}{}:
	default:
	}
}

// stop says that transform has ended.
func (l *loadLoop) stop() { close(l.staged) }

// run loads after each wake, each request to catch up, and each pause after a failure, until stop
// is called. It returns the number of loads.
func (l *loadLoop) run(ctx context.Context) (loads int) {
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstRetryPause, Multiplier: 2, MaxInterval: longestRetryPause}
	pauses.Reset()
	var retry <-chan time.Time // nil unless a failure is worth retrying
	for ; ; loads++ {
		var caughtUp chan struct{}
		select {
		case _, more := <-l.staged:
			if !more {
				return loads
			}
		case caughtUp = <-l.catchUp:
			l.loader.RetryStopped()
		case <-retry:
			l.loader.RetryStopped()
			retry = nil
		}
		err := worthRetrying(l.job.loadStaged(ctx, l.loader))
		switch {
		case err == nil || ctx.Err() != nil:
			pauses.Reset()
			retry = nil
		case retry == nil:
			pause := pauses.NextBackOff()
			l.job.Load.Log.Error("the load has failed, and is tried again while transform goes on", "in", pause, "error", err)
			retry = time.After(pause)
		}
		if caughtUp != nil {
			close(caughtUp)
		}
	}
}

// worthRetrying leaves out the failures that no pause can fix: those of tables that wait for a part, and
// refused rows. The last load of a run tries those tables too, and reports them.
func worthRetrying(err error) error {
	return errors.Join(slices.DeleteFunc(Failures(err), func(failure error) bool {
		return errors.Is(failure, ledger.ErrUnfinished) || errors.Is(failure, conn.ErrBadRows)
	})...)
}
