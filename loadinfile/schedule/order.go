package schedule

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// errBehindFailure ends the work on a chunk that may no longer commit.
var errBehindFailure = errors.New("an earlier chunk has failed")

// Order lets chunks load at once, but start and commit in the order in which they joined. Any
// goroutine may use it, and its zero value is ready.
type Order struct {
	mu   sync.Mutex
	line []*Turn // those that may still commit, earliest first
	err  error
}

// Turn is one chunk's place in an Order.
type Turn struct {
	order     *Order
	cancel    context.CancelCauseFunc
	started   bool
	mayStart  signal
	mayCommit signal
}

// signal is a channel that may be closed more than once.
type signal struct {
	closed chan struct{}
	close  func()
}

func newSignal() signal {
	closed := make(chan struct{})
	return signal{closed: closed, close: sync.OnceFunc(func() { close(closed) })}
}

// Join returns the next turn, which the caller must end, and a context that is cancelled if an
// earlier turn fails.
func (o *Order) Join(ctx context.Context) (context.Context, *Turn) {
	ctx, cancel := context.WithCancelCause(ctx)
	t := &Turn{order: o, cancel: cancel, mayStart: newSignal(), mayCommit: newSignal()}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err != nil {
		cancel(errBehindFailure)
		return ctx, t
	}
	o.line = append(o.line, t)
	o.release()
	return ctx, t
}

// Err returns the failure of the earliest turn that has failed.
func (o *Order) Err() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.err
}

// release lets those go on that have nothing left to wait for.
func (o *Order) release() {
	if len(o.line) > 0 {
		o.line[0].mayCommit.close()
	}
	if next := slices.IndexFunc(o.line, func(t *Turn) bool { return !t.started }); next >= 0 {
		o.line[next].mayStart.close()
	}
}

// MayStart is closed once all earlier turns have started.
func (t *Turn) MayStart() <-chan struct{} { return t.mayStart.closed }

// MayCommit is closed once all earlier turns have ended well.
func (t *Turn) MayCommit() <-chan struct{} { return t.mayCommit.closed }

// Start lets the next turn start.
func (t *Turn) Start() {
	t.order.mu.Lock()
	defer t.order.mu.Unlock()
	t.started = true
	t.order.release()
}

// End gives up the turn. A failure cancels all later turns, and lets the earlier ones go on.
func (t *Turn) End(failure error) {
	defer t.cancel(nil)
	o := t.order
	o.mu.Lock()
	defer o.mu.Unlock()
	at := slices.Index(o.line, t)
	if at < 0 {
		return // it was cancelled
	}
	if failure == nil {
		o.line = slices.Delete(o.line, at, at+1)
		o.release()
		return
	}
	for _, later := range o.line[at+1:] {
		later.cancel(errBehindFailure)
	}
	o.line, o.err = o.line[:at], failure
}
