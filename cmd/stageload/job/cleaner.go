package job

import (
	"context"
	"fmt"
	"sync"
	"time"

	"stageload/loadinfile"
	"stageload/stage"
)

// cleanInterval is how often a long run with --clean cleans. A short one does only at its end.
const cleanInterval = 30 * time.Second

// cleaner cleans the stage during a run, and adds up what that has freed. It is safe for concurrent use.
type cleaner struct {
	job   *Job
	stage *stage.Stage

	mu      sync.Mutex
	cleaned *CleanResult // nil until the first clean
}

// clean cleans once. It asks the databases only about tables that have chunks in the stage.
func (c *cleaner) clean(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	sum, err := c.stage.Read(ctx)
	if err == nil && sum.Batches > 0 {
		c.cleaned, err = c.job.clean(ctx, c.stage, sum, c.cleaned, loadinfile.TablesWithChunks)
	}
	if err != nil {
		return fmt.Errorf("clean the stage: %w", err)
	}
	return nil
}

// repeat cleans at intervals until stop is called. It ignores errors, which the last clean meets again if they last.
func (c *cleaner) repeat(ctx context.Context) (stop func()) {
	stopped := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-time.After(cleanInterval):
				_ = c.clean(ctx)
			case <-stopped:
				return
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stopped)
		running.Wait()
	})
}

func (c *cleaner) result() *CleanResult {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cleaned
}
