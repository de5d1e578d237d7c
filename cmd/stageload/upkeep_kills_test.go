package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

// upkeepShapes load some of their logs, and are killed in an operation on those, before the rest are loaded like any shape's.
var upkeepShapes = []shape{
	{
		name: "withdraw", tables: 4, upkeep: (*killJob).withdraw,
		dropped: func(file, _ int) bool { return file >= 2 && file <= 4 },
	},
	{
		name: "keep", tables: 4, upkeep: (*killJob).expire, staging: []string{"--partition-by", "day"},
		logs: workload{files: 6, lines: 200, daily: true}, dropped: func(file, _ int) bool { return file <= 3 },
	},
	{name: "folding packs", upkeep: (*killJob).foldPacks, logs: manyLogs, onlyRun: []string{"--clean"}},
	{name: "folding markers", tables: 4, upkeep: (*killJob).foldMarkers, logs: manyLogs, onlyRun: []string{"--clean"}},
	{name: "recover", upkeep: (*killJob).recoverStage, lacksChunks: true},
}

// manyLogs make a history that is long enough to fold, with one batch for each of the first foldedLogs.
var manyLogs = workload{files: foldedLogs + 6, lines: 40}

const foldedLogs = 34

// A killJob is one job of a shape.
type killJob struct {
	*testing.T
	loop             *killLoop
	name             string
	db               *mysqltest.Database
	staging, loading []string
	// neighbour, if it is set, starts a process that works beside a victim from the start of its operation.
	neighbour func() *process
}

// run returns the command that loads one log.
func (j *killJob) run(file int) []string {
	return slices.Concat([]string{"run", fmt.Sprint(file, ".log")}, j.staging, j.loading)
}

// stageLogs makes a batch of each log from one to another.
func (j *killJob) stageLogs(first, last int) {
	for file := first; file <= last; file++ {
		call(j.T, slices.Concat([]string{"transform", fmt.Sprint(file, ".log")}, j.staging)...).want(j.T, 0)
	}
}

func (j *killJob) loadLogs(last int) {
	j.stageLogs(1, last)
	call(j.T, slices.Concat([]string{"load"}, j.loading)...).want(j.T, 0)
}

func (j *killJob) oneOf(commands ...[]string) []string {
	return commands[j.loop.random.IntN(len(commands))]
}

// killWithin kills the processes that next starts, until one gets to its end. left measures what remains of their
// operation, and each kill comes when that has fallen by up to most. A kill was within the operation if its victim
// had done some of the work, and a later process did more.
func (j *killJob) killWithin(left func() int, most int, next func() *process) {
	var leftAtKills []int
	for isDone := false; !isDone; {
		before := left()
		p := next()
		j.stepUntil(p, func() bool { return left() < before })
		var beside *process
		if j.neighbour != nil && !p.hasEnded() {
			beside = j.neighbour()
			time.Sleep(time.Duration(j.loop.random.IntN(40)) * time.Millisecond)
		}
		goal := before - 1 - j.loop.random.IntN(most)
		j.stepUntil(p, func() bool { return left() <= goal })
		if got := p.kill(); got.exit == killed {
			j.loop.countKill(p.Args[1], true, beside != nil && !beside.hasEnded())
			leftAtKills = append(leftAtKills, left())
		} else {
			got.want(j.T, 0)
			isDone = true
		}
		if beside != nil {
			beside.wait().want(j.T, 0)
		}
	}
	end := left()
	for _, was := range leftAtKills {
		if was > end {
			j.loop.within[j.name]++
		}
	}
}

// stepUntil lets a process work for less than a millisecond at a time, so that it cannot rush past a short operation.
func (j *killJob) stepUntil(p *process, happened func() bool) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		_ = p.Process.Signal(syscall.SIGSTOP) // it may have ended
		if happened() || p.hasEnded() {
			return
		}
		_ = p.Process.Signal(syscall.SIGCONT)
		// A sleep would last a millisecond or more.
		for end := time.Now().Add(time.Duration(j.loop.random.IntN(500)) * time.Microsecond); time.Now().Before(end); {
			runtime.Gosched()
		}
	}
	j.Fatalf("%s gets nowhere: %+v", p.Args[1], p.kill())
}

func (j *killJob) withdraw() {
	j.loadLogs(4)
	tables := allTables(j.T, j.db)
	rows := func() int { return int(j.db.Int(j.T, "SELECT COUNT(*) FROM "+tables)) }
	for file := 2; file <= 4; file++ {
		withdraw := []string{"withdraw", fmt.Sprint(file, ".log"), "--dsn", j.db.DSN}
		commands := [][]string{withdraw}
		j.killWithin(rows, killLines/2, func() *process {
			p := start(j.T, j.oneOf(commands...)...)
			commands = [][]string{withdraw, j.run(1)} // a run finishes what withdraw has begun
			return p
		})
	}
}

// expire shortens the age, so that one more day expires each time.
func (j *killJob) expire() {
	now := time.Date(2024, 3, 10, 12, 0, 0, 0, time.UTC)
	dsn := []string{"--dsn", dsnAt(j.db.DSN, now)}
	run := slices.Concat([]string{"run", "[1-4].log"}, j.staging, dsn)
	callAt(j.T, now, run...).want(j.T, 0)
	partitions := func() int {
		return int(j.db.Int(j.T, "SELECT COUNT(PARTITION_NAME) FROM information_schema.PARTITIONS WHERE TABLE_SCHEMA = DATABASE()"))
	}
	for _, age := range []string{"4d", "3d", "2d"} {
		j.killWithin(partitions, 2, func() *process {
			return startAt(j.T, now, slices.Concat(j.oneOf(run, slices.Concat([]string{"load"}, dsn)), []string{"--keep", age})...)
		})
	}
}

func (j *killJob) foldPacks() {
	j.loadLogs(foldedLogs)
	loose := slices.Concat(inStage("ledger/*"), inStage("manifests/*"))
	j.killFolding(len(loose)/3, func() int {
		loose = slices.DeleteFunc(loose, func(path string) bool {
			_, err := os.Stat(path)
			return err != nil
		})
		return len(loose)
	})
}

func (j *killJob) foldMarkers() {
	j.loadLogs(foldedLogs)
	j.killFolding(foldedLogs, func() int {
		return int(j.db.Int(j.T, "SELECT COUNT(*) FROM stageload_chunks WHERE chunk <= ?", foldedLogs))
	})
}

// killFolding kills clean and run --clean, each beside a run that loads the next log and folds nothing.
func (j *killJob) killFolding(most int, left func() int) {
	file := foldedLogs
	j.neighbour = func() *process {
		file = min(file+1, manyLogs.files)
		return start(j.T, j.run(file)...)
	}
	j.killWithin(left, most, func() *process {
		return start(j.T, j.oneOf([]string{"clean", "--dsn", j.db.DSN}, append(j.run(1), "--clean"))...)
	})
}

// recoverStage loses the stage when one table has two logs more than the other.
func (j *killJob) recoverStage() {
	j.loadLogs(2)
	j.stageLogs(3, 4)
	call(j.T, slices.Concat([]string{"load", "--only", "access_log_0"}, j.loading)...).want(j.T, 0)
	for range 2 {
		tt.Check(j, os.RemoveAll(stageFolder))
		j.killWithin(func() int { return -finishedFiles() }, 4, func() *process { return start(j.T, "recover", "--dsn", j.db.DSN) })
	}
}

// finishedFiles counts the stage's files, without the temporary ones.
func finishedFiles() (n int) {
	_ = filepath.WalkDir(stageFolder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name()[0] != '.' {
			n++
		}
		return nil
	})
	return n
}
