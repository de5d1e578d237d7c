package stage

import (
	"sync"
	"weak"
)

// memoBytes is how many stored bytes' worth of values a memo keeps alive.
const memoBytes = 16 << 20

// memo remembers what was read from files that never change. It keeps the latest values alive, and
// finds older ones for as long as anything else holds them, so a walk of a long ledger takes little memory.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	known  map[K]weak.Pointer[V]
	latest []sized[V] // oldest first
	bytes  int        // of latest
}

type sized[V any] struct {
	value *V
	bytes int
}

func (m *memo[K, V]) get(key K) *V {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.known[key].Value()
}

func (m *memo[K, V]) put(key K, value *V, bytes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil {
		m.known = map[K]weak.Pointer[V]{}
	}
	m.known[key] = weak.Make(value)
	for m.bytes += bytes; m.bytes > memoBytes && len(m.latest) > 0; m.latest = m.latest[1:] {
		m.bytes -= m.latest[0].bytes
		m.latest[0].value = nil
	}
	m.latest = append(m.latest, sized[V]{value, bytes})
}
