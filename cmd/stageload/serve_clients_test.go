package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-sql-driver/mysql"

	"stageload/scripts/servertest"
	tt "stageload/transform/transformtest"
)

// runClient runs a program that takes the options of the mysql client.
func (f *front) runClient(program string, args ...string) outcome {
	host, port, _ := net.SplitHostPort(f.addr)
	cmd := exec.CommandContext(f.Context(), program, slices.Concat([]string{"--no-defaults", "--host", host, "--port", port, "--user", "etl"}, args)...)
	cmd.Dir, cmd.Env = f.dir, append(os.Environ(), "MYSQL_PWD="+frontPassword)
	return startCommand(f.T, cmd).wait()
}

func TestServeWithTheRealClients(t *testing.T) {
	t.Parallel()
	client := servertest.RequireVariable(t, "STAGELOAD_TEST_MYSQL_CLIENT", "the mysql client")
	f := startFront(t, peopleTable)
	for i, program := range []string{client, servertest.RequireVariable(t, "STAGELOAD_TEST_MARIADB_CLIENT", "the mariadb client")} {
		name := filepath.Base(program) + ".csv"
		f.write(name, fmt.Sprintf("id,name\n%d,\"é, %[1]d\"\nbad,x\n", i))
		load := "LOAD DATA LOCAL INFILE '" + name + "' INTO TABLE t FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' IGNORE 1 LINES"
		f.runClient(program, "--local-infile", "-vv", "--show-warnings", "-e", "USE "+f.db.Name+"; "+load+"; SELECT ROW_COUNT()").
			want(t, 0, "Query OK, 1 row affected, 1 warning", "Records: 2  Deleted: 0  Skipped: 1  Warnings: 1", `Warning (Code 1366): line 3: id is "bad"`, "ROW_COUNT()\n1")
		f.runClient(program, "--local-infile", "-vv", "-e", load, f.db.Name).want(t, 0, "0 rows affected", "(a retry, which adds nothing)")
		f.runClient(program, "--local-infile=0", "-e", load).want(t, 1, "ERROR")
		f.runClient(program, "--local-infile", "--show-warnings", "-e", "LOAD DATA LOCAL INFILE '"+name+"' INTO TABLE t (name, id)").
			want(t, 1, "ERROR 1105", "this attempt has loaded nothing: refused: the same name and bytes")
		f.runClient(program, "--local-infile", "--show-warnings", "-e", "LOAD DATA LOCAL INFILE 'pw' INTO TABLE t").
			want(t, 1, "this attempt has loaded nothing: no line of it gives a row", "(Code 1366): line 1: the row has 1 fields")
		f.runClient(program, "--local-infile", "-e", "LOAD DATA LOCAL INFILE 'missing' INTO TABLE t").want(t, 1, "missing")
		f.runClient(program, "--password=wrong", "-e", "SELECT 1").want(t, 1, "ERROR 1045")
		f.runClient(program, "-e", "SELECT * FROM t").want(t, 1, "ERROR 1235", "no query proxy")
	}
	f.write("t.txt", "id|name\n0|ü\n2|new\n")
	f.runClient(filepath.Join(filepath.Dir(client), "mysqlimport"), "--local", "--replace", "--fields-terminated-by=|", "--ignore-lines=1", "--columns=id,name", f.db.Name, "t.txt").
		want(t, 0, ".t: Records: 2  Deleted: 1  Skipped: 0  Warnings: 0")
	f.wantRows("*", "0 ü", "1 é, 1", "2 new")
}

func TestServeLetsInOnlyItsUser(t *testing.T) {
	t.Parallel()
	f := startFront(t, peopleTable)
	for _, login := range [][2]string{{"etl", "wrong"}, {"etl", ""}, {"root", frontPassword}} {
		_, err := f.dial(func(c *mysql.Config) { c.User, c.Passwd = login[0], login[1] })
		wantError(t, err, 1045, "Access denied")
	}
	_, err := f.dial(func(c *mysql.Config) { c.DBName = "other" })
	wantError(t, err, 1049, "not `other`")
	c, err := f.dial(func(c *mysql.Config) {
		c.DBName, c.MaxAllowedPacket, c.Params = f.db.Name, 0, map[string]string{"sql_mode": "CONCAT(@@sql_mode, ',TRADITIONAL')", "time_zone": "'+00:00'"}
	})
	tt.Check(t, err)
	tt.Check(t, c.PingContext(t.Context()))
	c.loads("a", "INTO TABLE t", "1\tx\n", 1)
	if log := f.stop().want(t, 0, "a client was refused").stderr; strings.Contains(log, frontPassword) {
		t.Errorf("the log has the password:\n%s", log)
	}
}

func TestServeNeedsTLSBeyondLoopback(t *testing.T) {
	t.Parallel()
	ca := issue(t, "ca", nil)
	own := issue(t, "serve", ca)
	f := startFront(t, peopleTable, "--listen", "0.0.0.0:0", "--listen-tls-cert", own.cert, "--listen-tls-key", own.key)
	_, err := f.dial(func(*mysql.Config) {})
	wantError(t, err, 3159, "needs TLS")

	authority, err := os.ReadFile(ca.cert)
	tt.Check(t, err)
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(authority)
	c, err := f.dial(func(c *mysql.Config) { c.TLS = &tls.Config{RootCAs: trusted, ServerName: "127.0.0.1"} })
	tt.Check(t, err)
	file, rows := numberedPeople(1, 5000)
	c.loads("a", "INTO TABLE t", file, 5000)
	f.wantRows("*", rows...)
}

func TestServeKeepsToItsLimits(t *testing.T) {
	t.Parallel()
	f := startFront(t, peopleTable, "--listen-max-connections", "2", "--listen-idle-timeout", "2s")
	idle, talker := f.connect(), f.connect()
	_, err := f.dial(func(*mysql.Config) {})
	wantError(t, err, 1040, "stageload takes 2")

	if _, err := talker.ExecContext(t.Context(), "SELECT 1 /*"+strings.Repeat("x", 1<<20)+"*/"); err == nil {
		t.Error("a statement of more than 1 MiB was taken")
	}
	until(t, "serve to greet a silent client, and to hang up", func() bool { // which it has then done to the idle one
		silent, err := net.Dial("tcp", f.addr)
		tt.Check(t, err)
		defer silent.Close()
		said, _ := io.ReadAll(silent)
		return strings.Contains(string(said), "-stageload")
	})
	if err := idle.PingContext(t.Context()); err == nil {
		t.Error("the idle client is still connected")
	}
}

func TestServeGivesEachOfSixteenClientsItsOwnOutcome(t *testing.T) {
	t.Parallel()
	f := startFront(t, peopleTable)
	var all []string
	var clients sync.WaitGroup
	for n := range 16 {
		file, rows := numberedPeople(1000*n, 100+n)
		statement, wantWarnings := "INTO TABLE t", n%3
		file += strings.Repeat("bad\n", wantWarnings)
		if n%2 == 1 {
			file, statement = strings.ReplaceAll(file, "\t", ";"), statement+" FIELDS TERMINATED BY ';' (id, name)"
		}
		if n == 7 {
			file = strings.ReplaceAll(file, ";", "?")
		} else {
			all = append(all, rows...)
		}
		c := f.connect()
		clients.Go(func() {
			affected, err := c.send(t.Context(), fmt.Sprint(n), statement, strings.NewReader(file))
			if n == 7 {
				wantError(t, err, 1105, "this attempt has loaded nothing: no line of it gives a row")
			} else if warnings := c.query("SHOW WARNINGS"); err != nil || affected != int64(len(rows)) || len(warnings) != wantWarnings {
				t.Errorf("client %d: %d rows, %q, %v; want %d rows and %d warnings", n, affected, warnings, err, len(rows), wantWarnings)
			}
		})
	}
	clients.Wait()
	f.wantRows("*", all...)
	f.command("verify").want(t, 0)
}
