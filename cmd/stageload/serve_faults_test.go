package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

// sendInBackground returns a channel for an upload's error.
func (c uploader) sendInBackground(ctx context.Context, name string, file io.Reader) <-chan error {
	ended := make(chan error, 1)
	go func() {
		_, err := c.send(ctx, name, "INTO TABLE t", file)
		ended <- err
	}()
	return ended
}

// behindProxy has the front reach its database through a proxy.
func (f *front) behindProxy(server *mysqltest.Server) *mysqltest.Proxy {
	proxy := mysqltest.NewProxy(f.T, server.Addr)
	f.flags[1] = "mysql://root@" + proxy.Addr + "/" + f.db.Name
	f.flags = append(f.flags, "--ssl-mode", "DISABLED", "--connections", "1")
	return proxy
}

// atThirdChunk is where two shards have committed an upload, and the others have not.
var atThirdChunk = mysqltest.Point{Statements: []string{"LOAD DATA", "LOAD DATA", "LOAD DATA"}}

func TestServeKeepsNothingOfACutUpload(t *testing.T) {
	t.Parallel()
	f := startFront(t, peopleTable)
	file, rows := numberedPeople(1, 20_000)
	direct := f.addr
	proxy := mysqltest.NewProxy(t, direct)
	proxy.CutAfter(int64(len(file) / 2))
	f.addr = proxy.Addr
	if _, err := f.connect().send(t.Context(), "a", "INTO TABLE t", strings.NewReader(file)); err == nil || proxy.Faults() != 1 {
		t.Fatalf("the upload was not cut: %v", err)
	}
	f.serve.untilItLogs(t, "before the end of its file")
	f.wantRows("*")

	// A client that stalls holds up no other, and keeps nothing when serve stops.
	f.addr = direct
	stalled, feed := io.Pipe()
	ended := f.connect().sendInBackground(t.Context(), "stalled", stalled)
	_, err := io.WriteString(feed, "0\tnobody\n")
	tt.Check(t, err)
	f.connect().loads("a", "INTO TABLE t", file, int64(len(rows)))
	f.stop().want(t, 0, "serve is stopping")
	feed.Close()
	if err := <-ended; err == nil {
		t.Error("the stalled upload got OK")
	}
	f.wantRows("*", rows...)
}

func TestServeFinishesALoadThatAKillHasInterrupted(t *testing.T) {
	t.Parallel()
	server := mysqltest.One(t)
	for name, finish := range map[string]func(*front){
		"by serve": func(f *front) { f.start() },
		"by load":  func(f *front) { f.command("load").want(f.T, 0); f.start() },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFront(t, server, peopleTable)
			proxy := f.behindProxy(server)
			f.start()
			file, rows := numberedPeople(1, 100)
			f.connect().loads("old", "INTO TABLE t", strings.ReplaceAll(file, "person", "old"), 100)
			trap := proxy.Trap(atThirdChunk)
			c := f.connect()
			ended := make(chan error, 1)
			go func() {
				_, err := c.send(t.Context(), "new", "REPLACE INTO TABLE t", strings.NewReader(file))
				ended <- err
			}()
			f.serve.until(t, "the third chunk", trap.Sprung)
			f.serve.kill()
			trap.Cut()
			if err, now := <-ended, f.rows("*"); err == nil || slices.Equal(now, slices.Sorted(slices.Values(rows))) {
				t.Fatalf("the load was not interrupted: %v", err)
			}
			finish(f)
			f.serve.until(t, "the rest of the rows", func() bool { return !strings.Contains(strings.Join(f.rows("name"), ""), "old") })
			f.connect().loads("new", "REPLACE INTO TABLE t", file, 0, "retry")
			f.wantRows("*", rows...)
			f.command("verify").want(t, 0)
		})
	}
}

func TestServeLeavesOutAnUploadThatWasNotStagedWhole(t *testing.T) {
	t.Parallel()
	f := newFront(t, mysqltest.One(t), peopleTable)
	f.start()
	file, rows := numberedPeople(1, 100)
	f.connect().loads("first", "INTO TABLE t", "0\tfirst\n", 1)

	// A file in the place of the part's folder stops the staging after its batch is planned.
	obstacle := f.write(filepath.Join(stageFolder, "parts", "00000002-00001"), "")
	// A link that leads nowhere, where its manifest belongs, keeps this serve from leaving it out.
	link := filepath.Join(f.dir, stageFolder, "manifests", "00000002")
	tt.Check(t, os.Symlink("nowhere/at/all", link))
	_, err := f.connect().send(t.Context(), "a", "INTO TABLE t", strings.NewReader(file))
	wantError(t, err, 1180, "send the same file and statement again")
	f.serve.kill()
	tt.Check(t, os.Remove(obstacle))
	tt.Check(t, os.Remove(link))
	f.command("status").want(t, 0, "stageload serve")
	f.command("load").want(t, 1, "if serve has stopped, start it again")

	f.start()
	f.serve.until(t, "the part to be settled", func() bool { return f.command("load").exit == 0 })
	f.wantRows("*", "0 first")
	f.connect().loads("a", "INTO TABLE t", file, 100)
	f.wantRows("*", append(rows, "0 first")...)
	f.command("verify").want(t, 0)
}

func TestServeFinishesItsLoadBeforeItStops(t *testing.T) {
	t.Parallel()
	server := mysqltest.One(t)
	f := newFront(t, server, peopleTable)
	proxy := f.behindProxy(server)
	f.start()
	idle, trap := f.connect(), proxy.Trap(atThirdChunk)
	file, rows := numberedPeople(1, 100)
	ended := f.connect().sendInBackground(t.Context(), "a", strings.NewReader(file))
	f.serve.until(t, "the third chunk", trap.Sprung)
	tt.Check(t, f.serve.Process.Signal(syscall.SIGTERM))
	until(t, "the idle client to be dropped", func() bool { return idle.PingContext(t.Context()) != nil })
	trap.Release()
	tt.Check(t, <-ended)
	f.serve.wait().want(t, 0)
	f.wantRows("*", rows...)
}

func TestServeWithAShardThatIsDown(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	f, other := newFront(t, mysqltest.One(t), ""), mysqltest.Own(t)
	second, proxy := other.Database(t), mysqltest.NewProxy(t, other.Addr)
	f.write("job.yaml", "primary-key: id\ncolumns: [{name: id, type: INT}, {name: name, type: VARCHAR(20)}]")
	f.flags = append(f.flags, "--dsn", "mysql://root@"+proxy.Addr+"/"+second.Name, "--config", "job.yaml", "--retry-for", "200ms", "--ssl-mode", "DISABLED")
	count := func() (n int64) {
		for _, db := range []*mysqltest.Database{f.db, second} {
			for _, table := range db.Strings(t, `SHOW TABLES LIKE 't\_%'`) {
				n += db.Int(t, "SELECT COUNT(*) FROM "+table)
			}
		}
		return n
	}
	crashDuring := func(name, file string) {
		trap := proxy.Trap(mysqltest.Point{Statements: []string{"LOAD DATA"}})
		ended := f.connect().sendInBackground(t.Context(), name, strings.NewReader(file))
		f.serve.until(t, "the second server's first chunk", trap.Sprung)
		other.Crash(t)
		trap.Cut()
		wantError(t, <-ended, 1180, "send the same file and statement again, which adds no row twice")
	}
	first, _ := numberedPeople(1, 100)
	next, _ := numberedPeople(101, 100)

	f.start()
	crashDuring("a", first)
	f.connect().isRefused("INTO TABLE t", 1105, "this attempt has loaded nothing")
	other.Restart(t)
	f.serve.until(t, "the rest of the rows", func() bool { return count() == 100 })
	f.connect().loads("a", "INTO TABLE t", first, 0, "retry")

	crashDuring("b", next)
	f.stop().want(t, 143)
	other.Restart(t)
	f.start()
	f.serve.until(t, "the rest of the rows", func() bool { return count() == 200 })
	f.stop().want(t, 0)
	f.command("verify").want(t, 0)
}
