package verify_test

import (
	"fmt"
	"slices"

	"stageload/loadinfile/markers"
)

// row is a line of an input. No two have the same value.
type row struct {
	file, line      int
	day, key, value int
}

func (r row) time() string { return fmt.Sprintf("2024-03-%02d 10:00:00", r.day) }

// isRefused says whether the row breaks the constraint of a table that has one.
func (r row) isRefused() bool { return r.value%13 == 0 }

// model is what the tables must hold. It knows nothing of chunks, shards or markers.
type model struct {
	hasKey, refuses bool
	rule            markers.OnDuplicate

	staged    []row
	sent      int   // how many of those a load has dealt with
	held      []row // by the tables
	horizon   int
	withdrawn []int
}

func (m *model) isRemoved(r row) bool {
	return r.day < m.horizon || slices.Contains(m.withdrawn, r.file)
}

func (m *model) holderOf(r row) int {
	return slices.IndexFunc(m.held, func(other row) bool { return m.hasKey && other.day == r.day && other.key == r.key })
}

// load carries out the removals and then adds the new rows. It counts those that it leaves out.
func (m *model) load() (expired, withdrawn int64) {
	m.held = slices.DeleteFunc(m.held, m.isRemoved)
	for _, r := range m.staged[m.sent:] {
		switch at := m.holderOf(r); {
		case r.day < m.horizon:
			expired++
		case m.isRemoved(r):
			withdrawn++
		case m.refuses && r.isRefused():
		case at < 0:
			m.held = append(m.held, r)
		case m.rule == markers.ReplaceOnDuplicate:
			m.held[at] = r
		}
	}
	m.sent = len(m.staged)
	return expired, withdrawn
}

func (m *model) values() (values []int) {
	for _, r := range m.held {
		values = append(values, r.value)
	}
	slices.Sort(values)
	return values
}
