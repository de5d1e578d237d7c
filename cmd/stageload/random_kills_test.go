package main

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"stageload/loadinfile/mysqltest"
)

// A shape is a kind of job for the kill loop.
type shape struct {
	name                      string
	tables                    int      // 2 unless it is set
	staging, loading, onlyRun []string // flags
	dropped                   func(file, line int) bool
	// check is a constraint that the tables get once they have the first log.
	check string
	// logs are 6 of killLines unless they are set.
	logs workload
	// upkeep is an operation to be killed in, before the job goes on.
	upkeep func(*killJob)
	// lacksChunks says that the upkeep leaves chunks to be made again, which run does and load cannot.
	lacksChunks bool
	// ownJob, if it is set, is the whole job, with inputs of its own.
	ownJob func(*killJob)
}

const (
	killLines  = 1000
	killStride = 750
)

var loadShapes = []shape{
	{name: "id key"},
	{
		name:    "sorted key with duplicates",
		staging: []string{"--primary-key", "client,bytes"}, loading: []string{"--on-duplicate", "skip"},
		dropped: func(file, line int) bool { return file > 1 && line <= killLines-killStride },
	},
	{
		name:    "upsert",
		staging: []string{"--primary-key", "client,bytes"}, loading: []string{"--on-duplicate", "update"},
		dropped: func(file, line int) bool { return file < 6 && line > killStride },
	},
	{name: "one table with many writers", tables: 1},
	{name: "one writer to a table", loading: []string{"--table-connections", "1"}},
	{
		name:    "refused rows",
		loading: []string{"--skip-bad-rows"}, check: "id < 2000000000 OR id % 400 <> 0",
		dropped: func(file, line int) bool { return file > 1 && line%400 == 0 },
	},
	{name: "small stage", onlyRun: []string{"--max-stage-size", "32KiB"}},
	{name: "exchanged partitions", staging: []string{"--partition-by", "day"}, loading: []string{"--exchange-partitions"}},
}

// killLoop runs jobs, and kills their processes until each is done in spite of that.
type killLoop struct {
	random  *rand.Rand
	server  *mysqltest.Server
	crashAt int // the count of kills from which the server is due to crash

	kills, afterProgress, overlapped   byCommand
	within                             byCommand // by the name of an upkeep shape
	jobs, rows, crashes, discrepancies int
}

const killsPerCrash = 100

// byCommand counts kills.
type byCommand map[string]int

func (c byCommand) total() (n int) {
	for _, kills := range c {
		n += kills
	}
	return n
}

func (c byCommand) String() string {
	var each []string
	for _, command := range slices.Sorted(maps.Keys(c)) {
		each = append(each, fmt.Sprint(command, " ", c[command]))
	}
	return fmt.Sprintf("%d (%s)", c.total(), strings.Join(each, ", "))
}

// TestRandomKills is a quick round, unless scripts/kills asks for more. The seed fixes the choices;
// where exactly a kill lands is up to the machine.
func TestRandomKills(t *testing.T) {
	skipIfShort(t)
	goal, seed := numberIn(t, "STAGELOAD_TEST_KILLS", 40), numberIn(t, "STAGELOAD_TEST_SEED", 1)
	l := &killLoop{
		random: rand.New(rand.NewPCG(uint64(seed), 0)), server: mysqltest.Own(t), crashAt: min(goal, killsPerCrash) / 2,
		kills: byCommand{}, afterProgress: byCommand{}, overlapped: byCommand{}, within: byCommand{},
	}
	shapes := slices.Concat(loadShapes, upkeepShapes, []shape{{name: "refresh", ownJob: (*killJob).refreshNightly}, {name: "serve", ownJob: (*killJob).serveUploads}})
	for i := 0; (l.kills.total() < goal || i < len(shapes)) && l.discrepancies < len(shapes); i++ {
		l.play(t, shapes[i%len(shapes)])
	}
	t.Logf("seed %d, server %s\n%s", seed, l.server.Database(t).Strings(t, "SELECT VERSION()")[0], l)
}

// play runs a job of a shape, and more if no kill has yet been within its upkeep.
func (l *killLoop) play(t *testing.T, s shape) {
	const tries = 10
	for range tries {
		jobs := l.jobs
		if !t.Run(s.name, func(t *testing.T) { l.job(t, s) }) {
			l.discrepancies++
			return
		}
		if isFilteredOut := l.jobs == jobs; isFilteredOut || s.upkeep == nil || l.within[s.name] > 0 {
			return
		}
	}
	t.Errorf("in %d jobs, no kill was within %s", tries, s.name)
}

func numberIn(t *testing.T, variable string, fallback int) int {
	t.Helper()
	n, err := strconv.Atoi(cmp.Or(os.Getenv(variable), strconv.Itoa(fallback)))
	if err != nil {
		t.Fatalf("%s: %v", variable, err)
	}
	return n
}

func (l *killLoop) String() string {
	return fmt.Sprintf(`kills             %s
  after progress  %s
  beside another  %s
  within upkeep   %s
jobs              %d
rows              %d
server crashes    %d
discrepancies     %d`, l.kills, l.afterProgress, l.overlapped, l.within, l.jobs, l.rows, l.crashes, l.discrepancies)
}

// job ends when a run has got to its end.
func (l *killLoop) job(t *testing.T, s shape) {
	if s.ownJob != nil {
		l.jobs++
		s.ownJob(&killJob{T: t, loop: l, name: s.name, db: l.server.Database(t)})
		return
	}
	tables := cmp.Or(s.tables, 2)
	w := s.logs
	if w.files == 0 {
		w = workload{files: 6, lines: killLines, stride: killStride}
	}
	w.dropped, w.indexes = s.dropped, tables
	l.jobs++
	w.write(t)
	db := l.server.Database(t)
	staging := slices.Concat([]string{"--shards", strconv.Itoa(tables), "--chunk-size", "8KiB", "--part-size", "1", "--tmp-dir", "."}, s.staging)
	loading := slices.Concat([]string{"--dsn", db.DSN}, s.loading)
	if s.check != "" {
		call(t, slices.Concat([]string{"run", "1.log"}, staging, loading)...).want(t, 0)
		for _, table := range db.Strings(t, "SHOW TABLES LIKE 'access_log%'") {
			db.Exec(t, "ALTER TABLE "+table+" ADD CHECK ("+s.check+")")
		}
	}
	if s.upkeep != nil {
		s.upkeep(&killJob{T: t, loop: l, name: s.name, db: db, staging: staging, loading: loading})
	}
	run := slices.Concat([]string{"run", "*.log"}, staging, loading, s.onlyRun)
	commands := [][]string{
		run, run,
		slices.Concat([]string{"transform", "*.log"}, staging),
		slices.Concat([]string{"load"}, loading),
		{"clean", "--dsn", db.DSN},
	}
	if s.lacksChunks {
		commands = slices.DeleteFunc(commands, func(command []string) bool { return command[0] == "load" })
	}
	for done, rounds := false, 0; !done; rounds++ {
		if rounds == 500 {
			t.Fatal("the job gets nowhere")
		}
		done = l.round(t, db, commands)
	}

	w.wantVerified(t, db)
	if early := db.Int(t, "SELECT COUNT(*) FROM stageload_chunks WHERE turn != chunk"); early > 0 {
		t.Errorf("%d chunks were committed out of order", early)
	}
	rows := len(w.rows())
	if s.check != "" {
		if refused := db.Int(t, "SELECT COUNT(*) FROM stageload_rejects"); int(refused) != w.files*w.lines-rows {
			t.Errorf("%d rows are recorded as refused, want %d", refused, w.files*w.lines-rows)
		}
	}
	if slices.Contains(s.loading, "--on-duplicate") {
		if duplicates := db.Int(t, "SELECT SUM(skipped + replaced) FROM stageload_chunks"); int(duplicates) != w.files*w.lines-rows {
			t.Errorf("the markers count %d duplicates, want %d", duplicates, w.files*w.lines-rows)
		}
	}
	l.rows += rows
}

// round starts one or two commands and kills them in turn. It reports whether a run got away.
func (l *killLoop) round(t *testing.T, db *mysqltest.Database, commands [][]string) (done bool) {
	var victims []*process
	wasEmpty := markers(db)() == 0
	for range 1 + l.random.IntN(2) {
		victims = append(victims, start(t, commands[l.random.IntN(len(commands))]...))
	}
	crashed := false
	for i, p := range victims {
		command := p.Args[1]
		progressed := l.letWork(t, p, db)
		crash := l.kills.total() >= l.crashAt && command != "transform" && progressed && !p.hasEnded()
		if crash {
			l.server.Crash(t)
			l.crashes, l.crashAt, crashed = l.crashes+1, l.crashAt+killsPerCrash, true
		}
		overlapped := i+1 < len(victims) && !victims[i+1].hasEnded()
		got := p.kill()
		if crash {
			l.server.Restart(t)
		}
		switch {
		case got.exit == killed:
			l.countKill(command, progressed, overlapped)
		case got.exit == 0:
			done = done || command == "run"
		case crashed && got.exit == 1, cameTooEarly(command, got):
		case wasEmpty && command == "clean" && got.exit == 3 && strings.Contains(got.stderr, "this stage has no table there"):
		default:
			t.Fatalf("%s: %+v", command, got)
		}
	}
	return done
}

func (l *killLoop) countKill(command string, progressed, overlapped bool) {
	l.kills[command]++
	if progressed {
		l.afterProgress[command]++
	}
	if overlapped {
		l.overlapped[command]++
	}
}

// cameTooEarly reports whether a command that needs a stage failed for the lack of one, or of a part.
func cameTooEarly(command string, got outcome) bool {
	return (command == "load" || command == "clean") && got.exit == 3 && strings.Contains(got.stderr, "there is no stage") ||
		command == "load" && got.exit == 1 && strings.Contains(got.stderr, "not staged yet")
}

// letWork returns at a random moment: mostly just after some chunks or markers have come or gone,
// and else while the process starts up. It reports whether any have.
func (l *killLoop) letWork(t *testing.T, p *process, db *mysqltest.Database) bool {
	chunksBefore, markersBefore := stagedChunks(), markers(db)()
	changes := func() int {
		chunks := stagedChunks() - chunksBefore
		return max(chunks, -chunks) + markers(db)() - markersBefore
	}
	goal, linger := 1+l.random.IntN(10), 8*time.Millisecond
	if l.random.IntN(6) == 0 {
		goal, linger = 0, 80*time.Millisecond
	}
	until(t, "progress of "+p.Args[1], func() bool { return changes() >= goal || p.hasEnded() })
	time.Sleep(time.Duration(l.random.Int64N(int64(linger))))
	return goal > 0 || changes() > 0
}
