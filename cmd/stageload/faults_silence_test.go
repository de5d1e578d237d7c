package main

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

// impatient makes a connection count as lost after about two seconds.
const impatient = "&readTimeout=1500ms"

// sibling returns a rig for the same stage, with a database and a proxy of its own.
func (r *rig) sibling(t *testing.T, server *mysqltest.Server) *rig {
	t.Helper()
	other := &rig{workload: r.workload, db: server.Database(t), proxy: mysqltest.NewProxy(t, server.Addr)}
	other.proxied = "mysql://root@" + other.proxy.Addr + "/" + other.db.Name + "?tls=false"
	return other
}

func silentAt(point mysqltest.Point) mysqltest.Point {
	point.Silent = true
	return point
}

var beforeAlter = mysqltest.Point{Statements: []string{"LOAD DATA", "` ADD "}}

// The server hears of no hang-up, and would keep each lost session's locks for five minutes.
func TestFaultSilentConnection(t *testing.T) {
	skipIfShort(t)
	server := mysqltest.One(t)
	staged := stagedRig(t, server)
	type running struct {
		*rig
		loader *process
	}
	loads := map[string]running{}
	for name, point := range map[string]mysqltest.Point{
		"the checks":             {Statements: []string{"stageload:claims:", "information_schema"}},
		"GET_LOCK's answer":      {Statements: []string{"GET_LOCK('stageload:table:"}, Answered: true},
		"the request for a file": beforeUpload,
		"the upload":             midChunk,
		"COMMIT":                 beforeCommit,
		"COMMIT's answer":        committed,
		"ALTER":                  beforeAlter,
		"ALTER's answer":         {Statements: beforeAlter.Statements, Answered: true},
	} {
		r := staged.sibling(t, server)
		if r.proxied += impatient; point.Upload > 0 {
			r.proxied += "&net_read_timeout=1"
		}
		loader, _ := r.loadUpTo(t, silentAt(point))
		loads[name] = running{r, loader}
	}
	for name, r := range loads {
		t.Run(name, func(t *testing.T) {
			until(t, "the loader's end", r.loader.hasEnded)
			r.loader.wait().want(t, 0, "gone silent")
			r.finish(t, r.loader, 3*chunkRows)
		})
	}
}

func TestFaultSilenceInOtherCommands(t *testing.T) {
	skipIfShort(t)
	r := stagedRig(t, mysqltest.One(t))
	r.finish(t, r.load(t), 3*chunkRows)
	for _, c := range []struct {
		command, statement string
		exit               int
	}{
		{"verify", "`user_agent`", 0}, // its scan, which it tries again
		{"status", "stageload_chunks", 1},
		{"clean", "stageload_chunks", 1},
	} {
		r.proxy.Trap(mysqltest.Point{Statements: []string{c.statement}, Answered: true, Silent: true})
		p := start(t, c.command, "--dsn", r.proxied+impatient)
		until(t, "the end of "+c.command, p.hasEnded)
		p.wait().want(t, c.exit, "gone silent")
		call(t, c.command, "--dsn", r.proxied).want(t, 0)
	}
}

func TestFaultServerIsAway(t *testing.T) {
	skipIfShort(t)
	server := mysqltest.Own(t)
	r := serialRig(t, server)
	run := slices.Concat([]string{"run", "*.log", "--json"}, chunkPerLog, []string{"--dsn"})
	r.proxy.Silence()
	call(t, append(run, r.proxied+"&timeout=100ms")...).want(t, 1, "cannot be reached", "does not answer")
	server.Crash(t)
	r.proxy.Resume()
	call(t, append(run, r.proxied)...).want(t, 1, "cannot be reached") // the proxy hangs up
	call(t, append(run, r.db.DSN)...).want(t, 1, "cannot be reached", "connection refused")
	if stagedChunks() > 0 {
		t.Error("something was staged")
	}
	r.stage(t, "*.log")
	for _, command := range []string{"load", "status", "verify", "clean", "rejects", "init --table access_log"} {
		call(t, append(strings.Fields(command), "--dsn", r.db.DSN)...).want(t, 1, "that the server is running")
	}
	server.Restart(t)

	r.proxied += impatient + "&timeout=1s"
	p, trap := r.loadUpTo(t, beforeCommit, "--retry-for", "3s")
	r.proxy.Silence()
	trap.Release()
	until(t, "the loader's end", p.hasEnded)
	p.wait().want(t, 1, "gone silent")
	r.wantCommitted(t, 2)
}

func TestFaultSignalEndsAnySilence(t *testing.T) {
	skipIfShort(t)
	server := mysqltest.One(t)
	staged := stagedRig(t, server)
	// A FIFO in a chunk's place is a mount that hangs, where no read can be cancelled.
	tt.Check(t, os.CopyFS("hung", os.DirFS(stageFolder)))
	chunks, err := filepath.Glob("hung/parts/*/shard-*")
	tt.Check(t, err)
	rows, err := os.ReadFile(chunks[1])
	tt.Check(t, err)
	tt.Check(t, os.Remove(chunks[1]))
	tt.Check(t, syscall.Mkfifo(chunks[1], 0o600))
	onMount := staged.load(t, "--stage", "hung")
	var fifo *os.File
	onMount.until(t, "a reader of the FIFO", func() bool {
		fifo, err = os.OpenFile(chunks[1], os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return err == nil
	})
	defer fifo.Close()
	_, err = fifo.Write(rows[:len(rows)/2])
	tt.Check(t, err)
	staged.untilMidChunk(t, onMount)

	stuck := map[string]*process{}
	for name, point := range map[string]mysqltest.Point{
		"the checks": {Statements: []string{"stageload:claims:"}}, "the upload": midChunk, "COMMIT": committed, "ALTER": beforeAlter,
	} {
		r := staged.sibling(t, server)
		stuck[name], _ = r.loadUpTo(t, point)
		r.proxy.Silence()
	}

	all := append(slices.Collect(maps.Values(stuck)), onMount)
	for _, p := range all {
		tt.Check(t, p.Process.Signal(syscall.SIGTERM))
	}
	deadline := time.AfterFunc(30*time.Second, func() {
		for _, p := range all {
			p.kill()
		}
	})
	defer deadline.Stop()
	for name, p := range stuck {
		if got := p.wait().want(t, 143); !strings.Contains(got.stdout, `"exit":143`) {
			t.Errorf("silent in %s, the loader left no report: %+v", name, got)
		}
	}
	onMount.wait().want(t, 143, "gave up waiting")
	staged.finish(t, staged.load(t), 2*chunkRows)
}
