package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"stageload/loadinfile/mysqltest"
	"stageload/scripts/servertest"
	tt "stageload/transform/transformtest"
)

// These are as in the cron recipe.
const (
	cronRecipe   = "recipes/nginx-from-cron.md"
	recipeJob    = "/etc/stageload/web.yaml"
	recipeStage  = "/var/lib/stageload/web"
	recipeLogs   = "/var/log/nginx/"
	recipeShards = 4
	recipeKeep   = 30 * oneDay
)

const oneDay = 24 * time.Hour

// A site is two web servers that follow the cron recipe, and their database, in a time that the test moves on.
type site struct {
	*testing.T
	*reader
	random    *rand.Rand
	logrotate string
	hosts     []host
	model     logModel

	now time.Time
	// pauses are the last two steps by which now has moved on.
	pauses [2]time.Duration
	// hostsAhead and serverAhead are by how much the clocks are wrong.
	hostsAhead, serverAhead time.Duration

	requests, runs, kills int
	runTook               time.Duration
}

type host struct {
	name string
	task int
}

// newSite makes the recipe's account and job file, which gains only each host's task.
func newSite(t *testing.T, seed int, now time.Time) *site {
	t.Helper()
	s := &site{
		T: t, logrotate: servertest.RequireVariable(t, "STAGELOAD_TEST_LOGROTATE", "logrotate"),
		random: rand.New(rand.NewPCG(uint64(seed), 0)), model: logModel{shards: recipeShards}, now: now,
	}
	s.reader = newReader(t, mysqltest.Own(t))
	s.sql(t, codeBlock(t, cronRecipe, "sql"))
	for i, name := range readerMachines {
		h := host{name: name, task: i + 1}
		s.hosts = append(s.hosts, h)
		s.write(t, name, recipeJob, s.substitute(name, codeBlock(t, cronRecipe, "yaml"))+fmt.Sprintln("task:", h.task))
		s.write(t, name, recipeLogs+"access.log", "")
	}
	// This is how Debian rotates nginx's logs.
	rotation := s.path("*", recipeLogs+"access.log") + " {\nrotate 14\ncreate\ncompress\ndelaycompress\n}\n"
	s.write(t, "", "logrotate.conf", rotation)
	return s
}

// codeBlock returns the first block of a kind in a page of the manual.
func codeBlock(t *testing.T, page, kind string) string {
	t.Helper()
	for _, block := range fencedBlock.FindAllStringSubmatch(readText(t, filepath.Join(projectRoot, "docs", page)), -1) {
		if block[1] == kind {
			return block[2]
		}
	}
	t.Fatalf("%s has no block of %s", page, kind)
	return ""
}

// traffic makes up lines from a stretch of time. A few come twice, and a few are cut short.
func (s *site) traffic(lines int, from time.Time, length time.Duration) string {
	var text strings.Builder
	for i := range lines {
		s.requests++
		line := fmt.Sprintf(`10.0.0.%d - - [%s] "GET /page/%d HTTP/1.1" 200 %d "-" "browser/%d"`, s.random.IntN(200),
			from.Add(length*time.Duration(i)/time.Duration(lines)).Format(logTime), s.requests, s.random.IntN(9000), s.random.IntN(9))
		switch {
		case s.requests%307 == 0:
			line, _, _ = strings.Cut(line, " HTTP")
		case s.random.IntN(50) == 0:
			line += "\n" + line
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

// log appends to a file among a host's logs.
func (s *site) log(h host, file, text string) {
	s.Helper()
	f, err := os.OpenFile(s.path(h.name, recipeLogs+file), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	tt.Check(s, err)
	_, err = f.WriteString(text)
	tt.Check(s, errors.Join(err, f.Close()))
	s.model.add(h.task, file, text, s.now)
}

// pass lets time go by, in which the hosts serve requests, and their logs are rotated each midnight.
func (s *site) pass(pause time.Duration) {
	s.Helper()
	from := s.now
	s.now, s.pauses = s.now.Add(pause), [2]time.Duration{s.pauses[1], pause}
	for from.Before(s.now) {
		midnight := from.Truncate(oneDay).Add(oneDay)
		length := min(midnight.Sub(from), s.now.Sub(from))
		for _, h := range s.hosts {
			s.log(h, "access.log", s.traffic(20+s.random.IntN(20), from.Add(s.hostsAhead), length))
		}
		if from = from.Add(length); from.Equal(midnight) {
			rotation := exec.CommandContext(s.Context(), s.logrotate, "--force", "--state", s.path("", "logrotate.state"), s.path("", "logrotate.conf"))
			rotation.Stderr = s.Output()
			tt.Check(s, rotation.Run())
		}
	}
}

// start starts a command on a host. The DSN is the job file's, with the server's time.
func (s *site) start(h host, args ...string) *process {
	s.Helper()
	dsn := dsnAt("mysql://loader:change-me@"+s.server.Addr+"/logs", s.now.Add(s.serverAhead))
	return startAt(s.T, s.now.Add(s.hostsAhead), slices.Concat(args, []string{"--config", s.path(h.name, recipeJob), "--dsn", dsn})...)
}

// call runs a command line on a host, and checks how it ends.
func (s *site) call(h host, line string, exit int, texts ...string) outcome {
	s.Helper()
	return s.start(h, strings.Fields(s.substitute(h.name, line))...).wait().want(s.T, exit, texts...)
}

// interrupt kills processes at random moments. Any that ends before then must have succeeded.
func (s *site) interrupt(victims ...*process) {
	s.Helper()
	for _, p := range victims {
		select {
		case <-p.exited:
		case <-time.After(time.Duration(s.random.Float64() * float64(s.runTook) / float64(len(victims)))):
		}
		if got := p.kill(); got.exit == killed {
			s.kills++
		} else {
			got.want(s.T, 0)
		}
	}
}

// runAll is a run on each host at once. Half the time, some that are killed come first.
func (s *site) runAll() {
	s.Helper()
	var victims, runs []*process
	for range s.random.IntN(2) * (1 + s.random.IntN(3)) {
		victims = append(victims, s.start(s.hosts[s.random.IntN(len(s.hosts))], "run"))
	}
	s.interrupt(victims...)
	began := time.Now()
	for _, h := range s.hosts {
		runs = append(runs, s.start(h, "run"))
	}
	for _, p := range runs {
		p.wait().want(s.T, 0)
	}
	s.runs += len(runs)
	s.runTook = time.Since(began)
}

// backUp copies the server's files, as a snapshot of its disk would. It returns what puts them back.
func (s *site) backUp(whileDown func()) (restore func()) {
	s.Helper()
	data, backup := s.admin.Strings(s, "SELECT @@datadir")[0], s.path("", "backup")
	s.server.Crash(s.T)
	tt.Check(s, os.CopyFS(backup, os.DirFS(data)))
	whileDown()
	s.server.Restart(s.T)
	return func() {
		s.server.Crash(s.T)
		tt.Check(s, os.RemoveAll(data))
		tt.Check(s, os.CopyFS(data, os.DirFS(backup)))
		s.server.Restart(s.T)
	}
}
