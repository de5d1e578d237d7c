package serve

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/semaphore"

	"stageload/cmd/stageload/job"
	"stageload/loadinfile/conn"
)

// checksAtOnce bounds the connections and the memory that the checks before uploads take.
const checksAtOnce = 4

// The pause before a load that has failed is tried again doubles from the first of these to the second.
const (
	firstRetryPause   = time.Second
	longestRetryPause = time.Minute
)

var errStopping = errors.New("serve is stopping")

// queue has the uploads staged and loaded one at a time, in the order in which they ended. So memory does not grow
// with the clients, and a slow one holds up no other.
type queue struct {
	job    *job.Job
	checks *semaphore.Weighted
	turn   *semaphore.Weighted
	// isBehind says that there was no turn yet, or that the last has failed, so that the tables may lack what is staged.
	isBehind atomic.Bool
	failed   chan struct{}
	limits   liveLimits
}

func newQueue(j *job.Job) *queue {
	q := &queue{
		job: j, checks: semaphore.NewWeighted(checksAtOnce), turn: semaphore.NewWeighted(1), failed: make(chan struct{}, 1),
		limits: liveLimits{limits: j.Load.Limits},
	}
	q.isBehind.Store(true)
	return q
}

// afterWaiting returns the job with less time for retries. Clients that wait behind one outage then share its --retry-for.
func (q *queue) afterWaiting(waited time.Duration) *job.Job {
	j := new(*q.job)
	j.Load.RetryFor = max(j.Load.RetryFor-waited, 0)
	return j
}

// check finds what would stop an upload that is yet to be sent.
func (q *queue) check(ctx context.Context, u job.Upload) error {
	arrived := time.Now()
	if q.checks.Acquire(ctx, 1) != nil {
		return errStopping
	}
	defer q.checks.Release(1)
	err := job.CheckUpload(ctx, q.afterWaiting(time.Since(arrived)), u)
	if ctx.Err() != nil {
		return errStopping
	}
	return err
}

// load waits for an upload's turn while ctx lasts, and then loads it under work.
func (q *queue) load(ctx, work context.Context, u job.Upload) (job.Receipt, error) {
	arrived := time.Now()
	if q.turn.Acquire(ctx, 1) != nil {
		return job.Receipt{}, errStopping
	}
	defer q.turn.Release(1)
	var waited time.Duration
	if q.isBehind.Load() {
		waited = time.Since(arrived)
	}
	j := q.afterWaiting(waited)
	j.OnLoader = q.limits.follow
	mayLackRows := true // also after a panic, which ends only the session
	defer func() {
		if mayLackRows {
			q.fallBehind()
		}
	}()
	receipt, err := job.RunUpload(work, j, u)
	if mayLackRows = errors.Is(err, job.ErrUnloaded); err == nil {
		q.isBehind.Store(false)
	}
	return receipt, err
}

func (q *queue) fallBehind() {
	q.isBehind.Store(true)
	select {
	case q.failed <- struct{}{}:
	default:
	}
}

// keepUp finishes what an earlier serve has left, and then whatever a failure leaves, until ctx ends.
func (q *queue) keepUp(ctx, work context.Context) {
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstRetryPause, Multiplier: 2, MaxInterval: longestRetryPause}
	for {
		pauses.Reset()
		for err := q.finish(ctx, work); err != nil; err = q.finish(ctx, work) {
			if ctx.Err() != nil {
				return
			}
			pause := pauses.NextBackOff()
			q.job.Load.Log.Error("the tables may lack earlier uploads, whose load is tried again", "in", pause, "error", err)
			if conn.Sleep(ctx, pause) != nil {
				return
			}
		}
		select {
		case <-q.failed:
		case <-ctx.Done():
			return
		}
	}
}

// finish takes a turn. It retries nothing, so that no upload waits behind that.
func (q *queue) finish(ctx, work context.Context) error {
	if err := q.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer q.turn.Release(1)
	j := q.afterWaiting(q.job.Load.RetryFor)
	j.OnLoader = q.limits.follow
	err := job.FinishUploads(work, j)
	q.isBehind.Store(err != nil)
	return err
}
