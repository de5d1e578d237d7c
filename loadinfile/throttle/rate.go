package throttle

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"stageload/loadinfile/conn"
)

const (
	// burst is how much unused time is made up for, so that a sleep that runs over costs no rate.
	burst = 50 * time.Millisecond
	// longestPace is far below the time after which a chunk counts as stalled, and below the
	// net_read_timeout that a session sets.
	longestPace = 30 * time.Second
)

// bucket counts bytes against a rate that may change at any time.
type bucket struct {
	// paceLimit is the most that one read is held up, so that no server takes the wait for a lost client.
	paceLimit time.Duration

	mu sync.Mutex
	// tokens is nil while there is no rate. It goes below zero by what is taken and not yet allowed.
	tokens *rate.Limiter
	taken  int64
}

func newBucket(databases []*conn.Database) *bucket {
	b := &bucket{paceLimit: longestPace}
	for _, db := range databases {
		if timeout, isSet := db.NetReadTimeout(); isSet {
			b.paceLimit = min(b.paceLimit, timeout/2)
		}
	}
	return b
}

// take adds n bytes. It returns the count of all that were taken, and the count of those that are
// allowed by now. A reservation's own delay would not follow a change of rate.
func (b *bucket) take(n int, perSecond int64) (taken int64, allowed float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.taken += int64(n)
	if perSecond == 0 {
		b.tokens = nil
		return b.taken, float64(b.taken)
	}
	if b.tokens == nil {
		b.tokens = rate.NewLimiter(rate.Limit(perSecond), 0)
	}
	now, size := time.Now(), int(float64(perSecond)*burst.Seconds())
	b.tokens.SetLimitAt(now, rate.Limit(perSecond))
	b.tokens.SetBurstAt(now, max(n, size)) // a limiter refuses any request above its burst
	b.tokens.ReserveN(now, n)
	b.tokens.SetBurstAt(now, size)
	return b.taken, float64(b.taken) + b.tokens.TokensAt(now)
}

// isBehind reports whether more was taken than the rate allows within paceLimit from now.
func (b *bucket) isBehind(perSecond int64) bool {
	taken, allowed := b.take(0, perSecond)
	return float64(taken)-allowed > float64(perSecond)*b.paceLimit.Seconds()
}

// ReasonToPause makes up between transactions for what Pace could not wait for.
func (b *bucket) ReasonToPause(_ context.Context, _ *conn.Session, limits Limits) (string, error) {
	if b.isBehind(limits.MaxRate) {
		return "more was sent than --max-rate allows", nil
	}
	return "", nil
}

// Pace waits until n more bytes of rows may be sent, but not so long that a server would hang up.
func (g *Gate) Pace(ctx context.Context, n int) error {
	started := time.Now()
	needed, _ := g.bucket.take(n, g.Limits().MaxRate)
	for {
		perSecond := g.Limits().MaxRate
		_, allowed := g.bucket.take(0, perSecond)
		if allowed >= float64(needed) || time.Since(started) >= g.bucket.paceLimit {
			return nil
		}
		wait := time.Duration(min((float64(needed)-allowed)/float64(perSecond), pollInterval.Seconds()) * float64(time.Second))
		if wait == 0 {
			return nil
		}
		if err := conn.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}
