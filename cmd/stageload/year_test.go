package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	tt "stageload/transform/transformtest"
)

// mishaps are what goes wrong in the year, by the day on which each begins.
var mishaps = []struct {
	day  int
	name string
	play func(s *site, web1, web2 host)
}{
	{15, "a file holds up the later ones", (*site).blockingFile},
	{45, "a file is loaded by mistake", (*site).wrongFile},
	{75, "a file is no log", (*site).damagedFile},
	{105, "a stage is lost", (*site).lostStage},
	{140, "clocks are wrong", (*site).wrongClocks},
	{180, "the database is restored", (*site).restoredDatabase},
	{220, "cron stops", (*site).stoppedCron},
	{260, "a stage is lost while its tables differ", (*site).lostStageMidLoad},
	{300, "an old archive turns up", (*site).oldArchive},
}

// TestAYear plays a year of the cron recipe on two hosts. Every day has its lines and its rotation,
// but between mishaps the runs are STAGELOAD_TEST_YEAR_STEP days apart.
func TestAYear(t *testing.T) {
	skipIfShort(t)
	step, seed := numberIn(t, "STAGELOAD_TEST_YEAR_STEP", 14), numberIn(t, "STAGELOAD_TEST_SEED", 1)
	newYear := time.Date(2025, 1, 1, 6, 0, 0, 0, time.UTC)
	s := newSite(t, seed, newYear.Add(-2*oneDay))
	doing := "the first run"
	defer func() {
		t.Logf("seed %d, up to %s (%s): %d lines, %d runs, %d kills", seed, s.now.Format(time.DateOnly), doing, len(s.model.lines), s.runs, s.kills)
	}()
	s.pass(2 * oneDay)
	s.runAll()
	s.wantHealthy()
	for _, mishap := range mishaps {
		doing = "before " + mishap.name
		s.goOnUntil(newYear.AddDate(0, 0, mishap.day), step)
		doing = mishap.name
		mishap.play(s, s.hosts[0], s.hosts[1])
		s.wantHealthy()
	}
	doing = "the end"
	s.goOnUntil(newYear.AddDate(1, 0, -2), step)
	s.goOnUntil(newYear.AddDate(1, 0, 0), 1)
	s.wantRejects()
	if s.kills < 10 {
		t.Errorf("only %d kills came in time", s.kills)
	}
}

// goOnUntil has the hosts run every few days.
func (s *site) goOnUntil(end time.Time, days int) {
	for s.now.Before(end) {
		s.pass(min(time.Duration(days)*oneDay, end.Sub(s.now)))
		s.runAll()
		s.wantModel()
	}
	s.wantHealthy()
}

func (s *site) nextDay() {
	s.pass(oneDay)
	s.runAll()
}

// strayFile puts a file with lines of the last 30 days among a host's logs, so that some of them soon expire.
func (s *site) strayFile(h host, file string) {
	s.log(h, file, s.traffic(300, s.now.Add(-recipeKeep), recipeKeep))
}

func (s *site) withdraw(h host, file string) {
	s.Helper()
	s.call(h, "withdraw "+recipeLogs+file, 0)
	s.model.withdraw(h.task, file)
}

func (s *site) wantBehind() {
	s.Helper()
	if missing, _ := s.differences(); len(missing) == 0 {
		s.Fatal("the tables lack nothing")
	}
}

// blockingFile has one row that a table refuses. The other tables load their share of it.
func (s *site) blockingFile(web1, web2 host) {
	for shard := range recipeShards {
		s.admin.Exec(s, fmt.Sprintf("ALTER TABLE logs.access_log_%d ADD CHECK (status < 600)", shard))
	}
	s.log(web1, "access.log.bad", strings.Replace(s.traffic(100, s.now.Add(-time.Hour), time.Hour), `" 200 `, `" 999 `, 1))
	lastSuccess := s.now
	for range 2 {
		s.pass(oneDay)
		s.call(web1, "run", 4)
		s.call(web2, "run", 0)
	}
	s.call(web1, "status --check", 4, "failed")
	s.call(web2, "status --check", 0)
	s.wantMetric(web1, "last_run_exit_code", 4)
	s.wantMetric(web1, "last_success_timestamp_seconds", lastSuccess.Unix())
	s.withdraw(web1, "access.log.bad")
	s.wantBehind()
	s.runAll()
	s.wantRejects()
}

func (s *site) wrongFile(_, web2 host) {
	s.strayFile(web2, "access.log.test")
	s.nextDay()
	s.wantModel()
	s.nextDay()
	s.call(web2, "withdraw --dry-run "+recipeLogs+"access.log.test", 0)
	s.wantModel()
	s.interrupt(s.start(web2, "withdraw", s.path(web2.name, recipeLogs+"access.log.test")))
	s.withdraw(web2, "access.log.test")
	s.wantModel()
}

func (s *site) damagedFile(web1, _ host) {
	s.log(web1, "access.log.core", strings.Repeat("this is no log\n", 50))
	s.call(web1, "run", 4, "access.log.core")
	s.call(web1, "status --check", 4, "set aside")
	s.wantMetric(web1, "inputs_set_aside", 1)
	s.withdraw(web1, "access.log.core")
	s.nextDay()
}

// loseStage deletes a host's stage, which a person notices and recovers two rotations later.
func (s *site) loseStage(h host) {
	s.Helper()
	tt.Check(s, os.RemoveAll(s.path(h.name, recipeStage)))
	s.pass(2 * oneDay)
	s.call(h, "run", 3, "stageload recover")
	s.call(h, "status --check", 4)
	s.interrupt(s.start(h, "recover"))
	s.call(h, "recover", 0)
	s.runAll()
}

// lostStage must also bring back that some files among the logs were withdrawn, and what it takes to withdraw another.
func (s *site) lostStage(web1, _ host) {
	s.strayFile(web1, "access.log.import")
	s.nextDay()
	s.loseStage(web1)
	s.wantHealthy()
	s.withdraw(web1, "access.log.import")
	s.nextDay()
}

func (s *site) lostStageMidLoad(_, web2 host) {
	s.pass(oneDay)
	before := len(without(s.model.rows(s.now.Add(-oneDay)), s.rows()))
	s.call(web2, "run --only access_log_0 --only access_log_2", 0)
	missing := without(s.model.rows(s.now.Add(-oneDay)), s.rows())
	if len(missing) == before || !strings.HasPrefix(missing[len(missing)-1], "3 2 ") {
		s.Fatalf("the tables have got equally far: of %d new rows, they lack %q", before, missing)
	}
	s.loseStage(web2)
}

// wrongClocks puts the hosts, the server and then all of them far ahead for a while. The lines of that time have future dates.
func (s *site) wrongClocks(_, _ host) {
	s.nextDay()
	s.nextDay()
	const ahead = 100 * oneDay
	for _, wrong := range [][2]time.Duration{{ahead, 0}, {0, ahead}, {4 * ahead, 4 * ahead}, {-ahead, -ahead}} {
		for _, clocks := range [][2]time.Duration{wrong, {}} {
			s.hostsAhead, s.serverAhead = clocks[0], clocks[1]
			s.pass(time.Hour)
			s.runAll()
			s.wantModel()
		}
	}
	s.pass(16 * time.Hour)
	s.runAll()
}

// restoredDatabase loses three days of rows, and brings back three expired days and a withdrawn file. Another
// withdrawn file is gone, which had shared its chunks with good lines. One host loses its stage as well.
func (s *site) restoredDatabase(web1, web2 host) {
	s.strayFile(web1, "access.log.copy")
	s.nextDay()
	restore := s.backUp(func() {
		s.call(web2, "run", 1)
		s.call(web2, "status --check", 1, "no answer")
		s.wantMetric(web2, "last_run_exit_code", 1)
	})
	s.withdraw(web1, "access.log.copy")
	s.strayFile(web1, "access.log.gone")
	for range 3 {
		s.nextDay()
	}
	s.withdraw(web1, "access.log.gone")
	tt.Check(s, os.Remove(s.path(web1.name, recipeLogs+"access.log.gone")))
	s.wantModel()
	restore()
	if missing, extra := s.differences(); len(missing) == 0 || len(extra) < 250 {
		s.Fatalf("the restored tables lack %d rows, and have %d too many", len(missing), len(extra))
	}
	for _, h := range s.hosts {
		s.call(h, "verify", 4)
		if got := s.start(h, "status", "--check").wait(); got.exit == 0 {
			s.Fatalf("status --check passes on the restored database: %+v", got)
		}
	}
	tt.Check(s, os.RemoveAll(s.path(web2.name, recipeStage)))
	s.call(web2, "recover", 0)
	s.nextDay()
}

func (s *site) stoppedCron(web1, _ host) {
	s.pass(10 * oneDay)
	s.call(web1, "status --check", 1, "stalled")
	s.runAll()
}

// oldArchive has lines from both sides of the horizon.
func (s *site) oldArchive(web1, _ host) {
	s.log(web1, "access.log.archive", s.traffic(300, s.now.Add(-50*oneDay), 25*oneDay))
	s.nextDay()
}
