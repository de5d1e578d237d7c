package main

import (
	"syscall"
	"testing"

	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

// The first chunk is held at its COMMIT, with the other two sent and waiting behind it.
func TestFaultAmongSeveralWriters(t *testing.T) {
	skipIfShort(t)
	const several = "--table-connections=auto"
	for name, c := range map[string]struct {
		answered bool
		strike   func(*testing.T, *rig, *process, *mysqltest.Trap)
	}{
		"a kill": {strike: func(t *testing.T, r *rig, p *process, trap *mysqltest.Trap) {
			p.kill().want(t, killed)
			trap.Cut()
			r.wantCommitted(t, 0)
			r.finish(t, r.load(t, several), 3*chunkRows)
		}},
		"a signal": {strike: func(t *testing.T, r *rig, p *process, trap *mysqltest.Trap) {
			tt.Check(t, p.Process.Signal(syscall.SIGTERM))
			p.until(t, "the rollback of the later chunks", func() bool { return r.written(t).rows == chunkRows })
			trap.Release()
			p.wait().want(t, 143)
			r.wantCommitted(t, 1)
			r.finish(t, r.load(t, several), 2*chunkRows)
		}},
		"a lost COMMIT": {strike: func(t *testing.T, r *rig, p *process, trap *mysqltest.Trap) {
			trap.Cut()
			r.finish(t, p, 3*chunkRows)
		}},
		"a lost answer": {answered: true, strike: func(t *testing.T, r *rig, p *process, trap *mysqltest.Trap) {
			r.wantCommitted(t, 1)
			trap.Cut()
			r.finish(t, p, 3*chunkRows)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := stagedRig(t, mysqltest.One(t))
			// No chunk can begin during another's COMMIT, so the first is held before that until all are sent.
			p, lookForMarker := r.loadUpTo(t, mysqltest.Point{Statements: []string{"AND chunk >= 1 ORDER BY chunk LIMIT 1"}}, several)
			p.until(t, "two chunks' rows", func() bool { return r.written(t).rows == 2*chunkRows })
			commit := r.proxy.Trap(mysqltest.Point{Statements: []string{"COMMIT"}, Answered: c.answered})
			lookForMarker.Release()
			p.until(t, "the first COMMIT", commit.Sprung)
			c.strike(t, r, p, commit)
		})
	}
}
