package schedule

import (
	"cmp"
	"log/slog"
	"sync"
)

// Server shares out the connections of one process to one server. Each unfinished table has a claim
// to one, and the rest are spare. Any goroutine may use it.
type Server struct {
	given func() int
	log   *slog.Logger

	mu    sync.Mutex
	tuner tuner
	// share is the most of the account's connections that a tuned limit takes unasked.
	share    int
	tables   int           // unfinished
	sessions int           // of tables, that are open
	lent     int           // spare connections
	needs    map[int]int64 // by table
}

// NewServer returns a server whose limit is what given returns at the time, or is tuned while that is 0.
func NewServer(given func() int, log *slog.Logger) *Server {
	return &Server{given: given, log: log, tuner: newTuner(), share: MostWriters, needs: map[int]int64{}}
}

// Limit returns how many writers the server may have now, over all processes.
func (s *Server) Limit() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.limit()
}

func (s *Server) limit() int {
	return cmp.Or(s.given(), min(s.tuner.writers, max(s.share, StartWriters)))
}

// SetAccountLimit leaves half of an account's connections for its other jobs, and for a load's brief sessions.
func (s *Server) SetAccountLimit(connections int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if connections > 0 {
		s.share = connections / 2
	}
}

// IsTuned reports whether the limit follows the samples that Observe gets.
func (s *Server) IsTuned() bool { return s.given() == 0 }

// Observe takes note of a chunk that is loaded, and may change the limit.
func (s *Server) Observe(sample Sample) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.tuner.settled
	s.tuner.observe(sample)
	if s.tuner.settled != before {
		s.log.Info("--connections auto has changed", "from", before, "to", s.tuner.settled)
	}
}

// AddTables counts unfinished tables in, or out if n is negative.
func (s *Server) AddTables(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tables += n
}

// AddSessions counts the tables' open sessions in, or out if n is negative.
func (s *Server) AddSessions(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions += n
}

// HasSessions reports whether any table has a session, which will be free some time.
func (s *Server) HasSessions() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sessions > 0
}

// HasSpare reports whether there is a connection to lend.
func (s *Server) HasSpare() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hasSpare()
}

func (s *Server) hasSpare() bool {
	return s.tables+s.lent < cmp.Or(s.given(), min(s.tuner.writers, s.share))
}

// Borrow notes a table's need, in bytes left for each of its writers, and lends it a spare connection
// if no other table's is greater. A table that has asked must at last ask with a need of 0.
func (s *Server) Borrow(table int, need int64) (lent bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if need == 0 {
		delete(s.needs, table)
		return false
	}
	s.needs[table] = need
	if !s.hasSpare() {
		return false
	}
	for _, other := range s.needs {
		if other > need {
			return false
		}
	}
	s.lent++
	return true
}

// Return gives back a connection that Borrow has lent.
func (s *Server) Return() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lent--
}
