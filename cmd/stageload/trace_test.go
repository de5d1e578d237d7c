package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"stageload/loadinfile/mysqltest"
	"stageload/shards"
	"stageload/stage/store"
	"stageload/stage/store/storetest"
	tt "stageload/transform/transformtest"
)

func TestTrace(t *testing.T) {
	onOneServer(t, map[string]func(scenario){
		"through rotation, until all is gone": traceThroughRotation,
		"expired lines": func(p scenario) {
			p.write("a.log", ofDays("a", 1, 7, 9))
			p.at(march(9, 12), "run a.log"+keepThree, 0)
			for day := 10; day <= 12; day++ {
				p.at(march(day, 12), "run a.log"+keepThree, 0)
			}
			p.wantDays(9)
			p.call("trace 1000000001", 0, "expired   ", "text      ")
			p.call("trace 1000000005", 0, "expired   ", "text      ")
			p.call("trace 1000000008", 0, "table     access_log in ")
			tt.Check(p.T, os.Remove("a.log"))
			p.call("trace 1000000001", 0, "expired   ", "no text")
			p.call("trace 1000000008", 0, "table     access_log in ")
		},
		"a record of several lines": func(p scenario) {
			p.write("o.csv", "n,note\n1,\"two\n\x1b[2Jlines\"\n2,x\n3,y")
			tt.Age(p.T, "o.csv")
			p.call("run o.csv --table=o --task=3", 0)
			trace := func(line int64, texts ...string) { p.call(fmt.Sprint("trace ", shards.ID(3, 1, line)), 0, texts...) }
			trace(1, "skipped   it holds no data", "text      n,note")
			trace(2, "text      1,\"two\n          \\u001b[2Jlines\"\n")
			trace(3, "inside the record that starts on line 2")
			trace(5, "text      3,y\n")
			p.call("trace 1000000002", 3, "is of task 0, and this stage is task 3")
			p.call("trace", 2, "give a row's id")
			p.call("trace o.csv", 2, "is not a row's id")

			addToFile(p.T, "o.csv", "\n4,z\n")
			p.sql("ALTER TABLE o ADD CHECK (n < 4)")
			p.call("run o.csv --skip-bad-rows", 0)
			p.call(fmt.Sprint("trace ", shards.ID(3, 2, 5)), 3, "never gave")
			p.call(fmt.Sprint("trace ", shards.ID(3, 2, 6)), 0, "refused   ", "text      4,z")
			p.sql("DELETE FROM o WHERE n = 2")
			trace(4, "absent    ")
		},
	})
}

func traceThroughRotation(p scenario) {
	// Each run has a file number of its own, and a run with an input that is set aside gives its number again.
	p.write("access.log", tt.Lines("a", 1, 20)+"junk\n\n")
	p.call("run access.log --shards=3 --shard-by=client", 0)
	for n := 21; n < 27; n++ {
		addToFile(p.T, "access.log", tt.Lines("a", n, n))
		if n == 24 {
			p.write("bad.log", strings.Repeat("junk\n", 20))
			p.call("run bad.log", 4)
			p.call("withdraw bad.log", 0)
		}
		p.call("run access.log", 0)
	}
	traceAll := func(flags string, want func(line string) string) {
		p.Helper()
		for shard := range 3 {
			for _, row := range p.db.Rows(p.T, fmt.Sprintf("SELECT id, bytes FROM access_log_%d WHERE bytes %% 6 = 1 OR bytes > 19", shard)) {
				n, err := strconv.Atoi(row[1].String)
				tt.Check(p.T, err)
				call(p.T, strings.Fields("trace "+row[0].String+flags)...).want(p.T, 0, fmt.Sprintf("table     access_log_%d", shard), want(tt.Lines("a", n, n)))
			}
		}
	}
	theLine, noLine := func(line string) string { return "text      " + line }, func(string) string { return "no text   " }
	traceAll("", theLine)
	p.call("trace 1000000021", 0, "rejected  ", "text      junk")
	p.call("trace 1000000022", 0, "skipped   ")
	p.call("trace 1000000023", 3, "never gave the id")
	p.call("trace 99000000001", 3, "no line as file 99")
	p.call("trace 1000000007 --json", 0, `"trace":{"id":"1000000007"`, `"line":7,"fate":"row"`)

	// The file that takes its path starts alike, and differs only after the line.
	log := readText(p.T, "access.log")
	p.write("old.gz", tt.Gzipped(log))
	p.write("access.log", strings.Replace(log, "/a/20", "/b/20", 1))
	p.call("trace 1000000007", 0, "now in    old.gz")
	traceAll("", theLine)
	tt.Check(p.T, os.Mkdir("far", 0o700))
	tt.Check(p.T, os.Rename("old.gz", "far/old.gz"))
	traceAll("", noLine)
	traceAll(" far", theLine)
	p.call("clean", 0)
	traceAll(" --dsn "+p.db.DSN, noLine)
	call(p.T, "trace", "1000000010").want(p.T, 0, "unknown   its chunk has been cleaned; add --dsn")
	p.call("trace 1000000021", 0, "rejected  ", "text      junk")
}

func TestReleasedLogIsTracedAndMonitored(t *testing.T) {
	inReleasedJob(t, "web")
	db := releasedDatabase(t, mysqltest.One(t))
	call(t, "status", "--check", "--dsn", db.DSN).want(t, 4, "could not be recovered", "no successful run is on record")
	call(t, "run", "in/access.log*", "--view", "--dsn", db.DSN).want(t, 0)
	call(t, "status", "--check", "--dsn", db.DSN).want(t, 0)
	for _, n := range []int{1, 61, 120, 175} {
		id := db.Strings(t, "SELECT id FROM access_log WHERE bytes = ?", n)[0]
		call(t, "trace", id).want(t, 0, "table     access_log_", "text      "+tt.Lines("web", n, n))
	}
	call(t, "rejects", "--raw").want(t, 0, "junk")
}

func TestTraceOnS3(t *testing.T) {
	skipIfShort(t)
	bucket, files := storetest.S3(t).Folder(t), store.New()
	inFolder(t)
	storetest.Put(t, files, bucket+"/a.log", []byte(tt.Lines("a", 1, 9)))
	call(t, "run", bucket+"/a.log", "--dsn", mysqltest.One(t).Database(t).DSN).want(t, 0)
	storetest.Put(t, files, bucket+"/a.log", []byte(tt.Lines("b", 1, 9)))
	storetest.Put(t, files, bucket+"/a.log.1.gz", []byte(tt.Gzipped(tt.Lines("a", 1, 9))))
	call(t, "trace", "1000000007").want(t, 0, "a.log.1.gz\ntext      "+tt.Lines("a", 7, 7))
}
