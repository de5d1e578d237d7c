// Package memo keeps what was read from files that never change, in little memory.
package memo

import (
	"sync"
	"weak"
)

// aliveBytes is how many stored bytes' worth of values a memo keeps alive.
const aliveBytes = 16 << 20

// keptFromRead is the reading from which on a memo keeps a value for good.
const keptFromRead = 3

// Memo remembers what was read from files that never change. It keeps the latest values alive, and
// finds older ones for as long as anything else holds them, so a walk of a long ledger takes little memory.
// A command that walks it once for each table would then read it as often, so what is read again and again stays.
type Memo[K comparable, V any] struct {
	NeverKeeps bool // for values that only serve to make others

	mu     sync.Mutex
	known  map[K]remembered[V]
	latest []sized[V] // oldest first
	bytes  int        // of latest
}

type remembered[V any] struct {
	value weak.Pointer[V]
	reads int
	kept  *V
}

type sized[V any] struct {
	value *V
	bytes int
}

// Get returns the value of a key, or nil if it must be read again.
func (m *Memo[K, V]) Get(key K) *V {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.known[key].value.Value()
}

// Put remembers a value that was read from so many bytes.
func (m *Memo[K, V]) Put(key K, value *V, bytes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil {
		m.known = map[K]remembered[V]{}
	}
	entry := m.known[key]
	if entry.value.Value() != nil {
		return // Another reader was faster.
	}
	entry.value, entry.reads = weak.Make(value), entry.reads+1
	if entry.reads >= keptFromRead && !m.NeverKeeps {
		entry.kept = value
	}
	m.known[key] = entry
	m.bytes += bytes
	for m.bytes > aliveBytes && len(m.latest) > 0 {
		m.bytes -= m.latest[0].bytes
		m.latest[0].value = nil
		m.latest = m.latest[1:]
	}
	m.latest = append(m.latest, sized[V]{value, bytes})
}
