package serve

import (
	"sync"

	"stageload/loadinfile"
	"stageload/loadinfile/throttle"
)

// liveLimits passes a change of the limits on to the loader at work, and to all later ones.
type liveLimits struct {
	mu     sync.Mutex
	limits throttle.Limits
	loader *loadinfile.Loader // or nil
}

func (l *liveLimits) set(limits throttle.Limits) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.limits = limits
	if l.loader != nil {
		l.loader.SetLimits(limits)
	}
}

// follow gives a new loader the limits as they are, and all that are set until there is another.
func (l *liveLimits) follow(loader *loadinfile.Loader) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.loader = loader
	loader.SetLimits(l.limits)
}
