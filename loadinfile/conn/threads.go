package conn

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
)

// A connection's id may be another client's after a restart or a failover. So each session holds a
// lock of a random name, by which other sessions find its thread.

// thread is the server's side of a session.
type thread struct {
	id             int64
	command, state string
	finishing      bool // an ALTER or a COMMIT
}

// takeName must precede any statement that could be long.
func (s *Session) takeName(ctx context.Context) error {
	s.name = "stageload:session:" + rand.Text()
	return s.Locks().lock(ctx, s.name, 0)
}

// threadOf finds the session of a name. A user needs no privilege to see or kill its own threads.
func (s *Session) threadOf(ctx context.Context, name string) (t thread, found bool, err error) {
	found, err = s.Row(ctx, "SELECT ID, COMMAND, COALESCE(STATE, ''), COALESCE(INFO LIKE 'ALTER%' OR INFO = 'COMMIT', 0)"+
		" FROM information_schema.PROCESSLIST WHERE ID = IS_USED_LOCK(?)", []any{name}, &t.id, &t.command, &t.state, &t.finishing)
	return t, found, err
}

// SharesServerWith reports whether another session is on the same server. One address may lead to several.
func (s *Session) SharesServerWith(ctx context.Context, other *Session) (bool, error) {
	_, found, err := s.threadOf(ctx, other.name)
	return found, err
}

func (s *Session) kill(ctx context.Context, t thread) error {
	return s.Exec(ctx, fmt.Sprintf("KILL %d", t.id))
}

// execKillable is Exec for a long statement. Cancelling only closes the socket, and the server
// would carry on.
func (s *Session) execKillable(ctx context.Context, statement string) error {
	err := s.Exec(ctx, statement)
	if err != nil {
		s.KillIfCancelled(ctx)
	}
	return err
}

// KillIfCancelled ends the session's statement on the server, if the context has ended.
func (s *Session) KillIfCancelled(ctx context.Context) {
	if ctx.Err() == nil {
		return
	}
	_ = s.DB.WithOwnSession(ctx, func(ctx context.Context, other *Session) error {
		t, found, err := other.threadOf(ctx, s.name)
		if !found {
			return err
		}
		return other.kill(ctx, t)
	})
}

// lostSessions names the sessions whose end the server may not have noticed. They would keep
// their locks until wait_timeout.
type lostSessions struct {
	mu    sync.Mutex
	names []string
}

func (l *lostSessions) add(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.names = append(l.names, name)
}

func (l *lostSessions) takeAll() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	names := l.names
	l.names = nil
	return names
}

// killLost kills the database's lost sessions, but lets an ALTER or a COMMIT finish. The next session
// takes up those that are left.
func (s *Session) killLost(ctx context.Context) {
	for _, name := range s.DB.lost.takeAll() {
		t, found, err := s.threadOf(ctx, name)
		if found && !t.finishing {
			err = s.kill(ctx, t)
		}
		if err != nil || t.finishing {
			s.DB.lost.add(name)
		}
	}
}
