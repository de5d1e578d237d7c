package schedule

import (
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"
)

// model is a server on which each writer does 10 MB a second until the cores are used up, give or take 10%.
type model struct {
	*Server
	random *rand.Rand
	now    time.Time
	cores  int
	// usable is the most writers that the tables have use for, and others is the writers of other processes.
	usable, others int
}

func newModel(cores int) *model {
	tuned := func() int { return 0 }
	return &model{
		Server: NewServer(tuned, slog.New(slog.DiscardHandler)), random: rand.New(rand.NewPCG(1, 2)),
		now: time.Unix(0, 0), cores: cores, usable: MostWriters,
	}
}

// run has every writer load a chunk, so many times, and counts how often each limit was in force.
func (m *model) run(waves int) map[int]int {
	const chunkBytes = 10e6
	limits := map[int]int{}
	for range waves {
		limits[m.Limit()]++
		ours := min(m.Limit()-m.others, m.usable)
		all := ours + m.others
		took := time.Duration(float64(time.Second) * max(1, float64(all)/float64(m.cores)))
		for range ours {
			noise := time.Duration((m.random.Float64() - 0.5) / 5 * float64(took))
			m.Observe(Sample{Started: m.now, Ended: m.now.Add(took + noise), Bytes: chunkBytes, Writers: all})
		}
		m.now = m.now.Add(took * 11 / 10)
	}
	return limits
}

func (m *model) wantMostly(t *testing.T, limit int) {
	t.Helper()
	if limits := m.run(200); limits[limit] < 170 {
		t.Errorf("with %d cores, the limits and their counts were %v, want mostly %d", m.cores, limits, limit)
	}
}

func TestTheLimitFollowsTheServer(t *testing.T) {
	m := newModel(2)
	for _, c := range []struct{ cores, limit int }{{2, 4}, {64, 16}, {8, 8}, {16, 16}, {1, 4}} {
		m.cores = c.cores
		m.run(100)
		m.wantMostly(t, c.limit)
	}
}

func TestALargeServerIsFilledInTwoSteps(t *testing.T) {
	m := newModel(64)
	m.run(2)
	if m.Limit() != MostWriters {
		t.Errorf("the limit is %d", m.Limit())
	}
}

func TestCrowdingOutAnotherProcessIsNoGain(t *testing.T) {
	m := newModel(2)
	m.others = 3
	m.wantMostly(t, StartWriters)
}

func TestWritersThatNoTableCanUseAreNotAdded(t *testing.T) {
	for _, usable := range []int{1, 4} {
		m := newModel(64)
		m.usable = usable
		m.wantMostly(t, StartWriters)
	}
}

func TestAPauseTakesTheAddedWritersBack(t *testing.T) {
	m := newModel(64)
	m.run(5)
	m.Observe(Sample{Started: m.now, Ended: m.now.Add(time.Second), Paused: true})
	if limits := m.run(10); limits[StartWriters] != 10 {
		t.Errorf("the limits and their counts were %v", limits)
	}
}

func TestSpareConnectionsGoToTheTableWithMostLeft(t *testing.T) {
	s := NewServer(func() int { return 4 }, slog.New(slog.DiscardHandler))
	s.AddTables(4)
	if s.Borrow(0, 100) || s.Borrow(1, 900) {
		t.Error("a connection was lent that a table has a claim to")
	}
	s.AddTables(-2)
	if s.Borrow(0, 100) || !s.Borrow(1, 900) || !s.Borrow(1, 450) || s.Borrow(1, 300) {
		t.Error("the larger table did not get just the two spare connections")
	}
	s.Return()
	if s.Borrow(1, 0) || !s.Borrow(0, 100) {
		t.Error("the connection that came back did not go to the only table in need")
	}
}

func TestHalfOfAnAccountsConnectionsStayFree(t *testing.T) {
	m := newModel(64)
	m.SetAccountLimit(12)
	m.wantMostly(t, 6)
	m.SetAccountLimit(4)
	m.AddTables(1)
	if m.Limit() != StartWriters || !m.Borrow(0, 1) || m.Borrow(0, 1) {
		t.Errorf("the limit is %d, or one table did not get just one spare connection", m.Limit())
	}
}
