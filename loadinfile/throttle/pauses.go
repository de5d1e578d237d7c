package throttle

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"stageload/loadinfile/conn"
)

// pause is one server's, from when the first of its sessions waits until the last goes on.
type pause struct {
	reason  string
	since   time.Time
	waiting map[*conn.Session]bool
}

// pauses are those in progress, and the time that all have taken.
type pauses struct {
	mu       sync.Mutex
	byServer map[string]*pause
	past     time.Duration
	since    time.Time // from when there has been any
}

// join records why a session waits, and reports whether that starts a pause.
func (p *pauses) join(s *conn.Session, reason string) (started bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.byServer) == 0 {
		p.byServer, p.since = map[string]*pause{}, time.Now()
	}
	current := p.byServer[s.DB.Server()]
	started = current == nil
	if started {
		current = &pause{since: time.Now(), waiting: map[*conn.Session]bool{}}
		p.byServer[s.DB.Server()] = current
	}
	current.reason, current.waiting[s] = reason, true
	return started
}

// leave records that a session does not wait, and returns the pause that this ends, if any.
func (p *pauses) leave(s *conn.Session) *pause {
	p.mu.Lock()
	defer p.mu.Unlock()
	current := p.byServer[s.DB.Server()]
	if current == nil {
		return nil
	}
	delete(current.waiting, s)
	if len(current.waiting) > 0 {
		return nil
	}
	delete(p.byServer, s.DB.Server())
	if len(p.byServer) == 0 {
		p.past += time.Since(p.since)
	}
	return current
}

// now reads a clock that stands still during a pause.
func (p *pauses) now() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.byServer) > 0 {
		return p.since.Add(-p.past)
	}
	return time.Now().Add(-p.past)
}

func (p *pauses) total() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.byServer) > 0 {
		return p.past + time.Since(p.since)
	}
	return p.past
}

// Paused returns why the load is pausing, or "" if it is not.
func (g *Gate) Paused() string {
	p := &g.pauses
	p.mu.Lock()
	defer p.mu.Unlock()
	reasons := map[string]bool{}
	for _, current := range p.byServer {
		reasons[current.reason] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(reasons)), "; ")
}
