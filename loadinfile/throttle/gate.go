package throttle

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"stageload/loadinfile/conn"
)

const (
	// pollInterval is how often whoever waits looks at the limits and the readings again.
	pollInterval = 200 * time.Millisecond
	// watchInterval is how often a server is asked how it is.
	watchInterval = time.Second
	// askTimeout is how long the throttlers together may take to answer.
	askTimeout = 5 * time.Minute
)

// A Throttler is one kind of reason to hold a load back. Several writers call it at once.
type Throttler interface {
	// ReasonToPause says why the session may not start new work, or returns "". The session is in
	// no transaction, and may be used to ask its server.
	ReasonToPause(ctx context.Context, s *conn.Session, limits Limits) (string, error)
}

// Gate keeps all the writers of a load to its limits. Any goroutine may use it.
type Gate struct {
	current    atomic.Pointer[Limits]
	log        *slog.Logger
	throttlers []Throttler // in the order in which they are asked
	bucket     *bucket
	replicas   *replicaWatches
	pauses     pauses
}

// NewGate returns a gate for a load into some databases. The caller must close it.
func NewGate(limits Limits, databases []*conn.Database, log *slog.Logger) *Gate {
	g := &Gate{log: log, bucket: newBucket(databases), replicas: new(replicaWatches)}
	g.throttlers = []Throttler{new(readOnlyWatch), g.replicas, g.bucket, new(threadGauges)}
	g.SetLimits(limits)
	return g
}

// SetLimits replaces the limits, also for the writers that are waiting.
func (g *Gate) SetLimits(limits Limits) { g.current.Store(&limits) }

// Limits returns those in force.
func (g *Gate) Limits() Limits { return g.current.Load().WithDefaults() }

// Close ends the connections to the replicas. The next Wait opens them again.
func (g *Gate) Close() { g.replicas.close() }

// Now reads a clock that stands still during a pause.
func (g *Gate) Now() time.Time { return g.pauses.now() }

// PausedFor returns how long all pauses have taken so far.
func (g *Gate) PausedFor() time.Duration { return g.pauses.total() }

// Wait returns once the limits allow a transaction or an index build to start. Meanwhile it
// keeps the session, and so its locks, alive.
func (g *Gate) Wait(ctx context.Context, s *conn.Session) (err error) {
	defer func() {
		if ended := g.pauses.leave(s); ended != nil && err == nil {
			g.log.Info("resumed", "server", s.DB.Server(), "after", time.Since(ended.since).Round(100*time.Millisecond), "was", ended.reason)
		}
	}()
	for {
		reason, err := g.firstReason(ctx, s)
		if err != nil || reason == "" {
			return err
		}
		if g.pauses.join(s, reason) {
			g.log.Info("paused", "server", s.DB.Server(), "reason", reason)
		}
		if err := conn.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// firstReason returns the first reason that a throttler gives, or "".
func (g *Gate) firstReason(ctx context.Context, s *conn.Session) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	limits := g.Limits()
	for _, t := range g.throttlers {
		if reason, err := t.ReasonToPause(ctx, s, limits); reason != "" || err != nil {
			return reason, err
		}
	}
	return "", nil
}
