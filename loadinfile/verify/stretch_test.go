package verify_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/mysqltest"
	"stageload/loadinfile/verify"
	tt "stageload/transform/transformtest"
)

func TestSpareConnectionsFindWhatOneDoes(t *testing.T) {
	if testing.Short() {
		t.Skip("a table must be large to be shared")
	}
	const rows = 12_000
	f := loadtest.Empty(t, mysqltest.One(t), 1)
	f.Job.ChunkSize = 128 << 10
	f.Add(t, "a", 1, 300)
	f.MustLoad(t, 300)
	started := mysqltest.Point{Statements: []string{"CONSISTENT SNAPSHOT"}, Answered: true}
	results, err := interrupt(t.Context(), f, t, started, func(trap *mysqltest.Trap) {
		f.Add(t, "b", 1, rows-300)
		f.MustLoad(t, rows-300)
		trap.Release()
	})
	if err != nil || results[0].Matched != 300 {
		t.Errorf("a load after the snapshot: %+v, %v", results, err)
	}

	st, sum := f.Open(t)
	check := func(f loadtest.Fixture, connections int) verify.TableResult {
		t.Helper()
		f.Options.Limits.Connections = connections
		results, err := f.NewLoader(t, st).Verify(t.Context(), sum, sum.Spec, verify.Scope{FirstBatch: 1})
		tt.Check(t, err)
		return results[0]
	}

	// The connection that is held up here reads the stretch after the first.
	proxy, far := mysqltest.NewProxy(t, f.Server.Addr), *f
	far.Dsns = []string{strings.Replace(f.DB.DSN, f.Server.Addr, proxy.Addr, 1) + "?tls=false"}
	trap := proxy.Trap(mysqltest.Point{Statements: []string{"PROCESSLIST", "BETWEEN"}})
	trap.Cut()
	if got := check(far, 2); !trap.Sprung() || got.Matched != rows || len(got.Findings) > 0 {
		t.Errorf("with a spare connection lost (%t): %+v", trap.Sprung(), got)
	}
	if got := check(*f, 2); got.Matched != rows || len(got.Findings) > 0 {
		t.Errorf("a sound table: %+v", got)
	}

	last := f.DB.Int(t, "SELECT MAX(id) FROM access_log")
	for _, c := range []struct{ damage, undo string }{
		{"UPDATE access_log SET bytes = bytes + 1 WHERE id = %d", "UPDATE access_log SET bytes = bytes - 1 WHERE id = %d"},
		{"INSERT INTO access_log (id, ts) VALUES (%d + 1, NOW())", "DELETE FROM access_log WHERE id = %d + 1"},
		{"DELETE FROM access_log WHERE id > %d - 2000", "DO %d"},
	} {
		f.DB.Exec(t, fmt.Sprintf(c.damage, last))
		if one, two := check(*f, 1), check(*f, 2); len(one.Findings) == 0 || !reflect.DeepEqual(one, two) {
			t.Errorf("after %s, one connection finds %+v, and two %+v", c.damage, one, two)
		}
		f.DB.Exec(t, fmt.Sprintf(c.undo, last))
	}
}
