package schedule

import (
	"context"
	"errors"
	"sync"
	"time"

	"stageload/loadinfile/conn"
)

// Scheduler works through queues of jobs, each of which needs a connection to its queue's server.
type Scheduler[Job any] struct {
	// Limit returns how many jobs of one queue may run at a time. It may change meanwhile.
	Limit func() int
	// Work does a job. One that returns conn.ErrBusy goes to the back of its queue, so that
	// processes share the jobs out among themselves.
	Work func(context.Context, Job) error
	// Done gets the outcome of each job. Only calls for different queues overlap.
	Done func(Job, error)
}

// Run works through all queues at once. Once the context ends it starts no job, and reports none
// of those that are left.
func (s Scheduler[Job]) Run(ctx context.Context, queues [][]Job) {
	var drains sync.WaitGroup
	for _, queue := range queues {
		drains.Go(func() { s.Drain(ctx, queue) })
	}
	drains.Wait()
}

// Drain is Run for one queue.
func (s Scheduler[Job]) Drain(ctx context.Context, queue []Job) {
	type attempt struct {
		job Job
		err error
	}
	ended, limitMayHaveRisen := make(chan attempt), time.Tick(50*time.Millisecond)
	for running := 0; ; {
		for ; len(queue) > 0 && running < s.Limit() && ctx.Err() == nil; running++ {
			go func(job Job) { ended <- attempt{job, s.Work(ctx, job)} }(queue[0])
			queue = queue[1:]
		}
		if running == 0 {
			return
		}
		select {
		case <-limitMayHaveRisen:
		case a := <-ended:
			running--
			if errors.Is(a.err, conn.ErrBusy) {
				queue = append(queue, a.job)
				continue
			}
			s.Done(a.job, a.err)
			if conn.IsUnreachable(a.err) && ctx.Err() == nil {
				// The jobs behind it need not each wait for as long.
				for _, job := range queue {
					s.Done(job, a.err)
				}
				queue = nil
			}
		}
	}
}
