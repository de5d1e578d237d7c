package plan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stageload/stage/ledger"
	"stageload/stage/specs"
	tt "stageload/transform/transformtest"
)

// readPath makes a site's job read some fields, of its lines or of their paths.
func readPath(t *testing.T, site *tt.Site, pattern string, fields ...string) {
	t.Helper()
	settings := &site.Job.Settings
	settings.FromPath, settings.Columns = pattern, nil
	for _, field := range fields {
		settings.Columns = append(settings.Columns, tt.Column(t, field, "", specs.Source{}))
	}
}

// Twins log the very same lines, and are more than a file is compared with. Each must have all of them
// after every run, under its own name.
func TestHostsWithTheSameBytesAllLoadAtOnce(t *testing.T) {
	simulate(t, func(t *testing.T, seed uint64) {
		h := newHosts(t, 0)
		h.simulation = newSimulation(t, seed, "url", h.render)
		h.names = [][]string{{"web1", "web2", "web3", "web4", "web5", "web10"}, {"east", "west", "north"}}[seed%2]
		pattern := []string{`/logs/(?P<host>web\d+|east|west|north)/`, `(?P<host>[^/]+)/access[^/]*$`}[seed/2%2]
		readPath(t, h.site, pattern, []string{"url", "host", "file_name"}[:2+seed/4%2]...)
		check := func() {
			h.run(never)
			if again := h.site.MustRun(t); len(again.Having(ledger.Waiting)) > 0 {
				t.Fatalf("%s\nwaiting: %q", strings.Join(h.story, "\n"), tt.Notes(again))
			}
		}
		for range 12 {
			switch host := h.names[h.IntN(len(h.names))]; h.IntN(5) {
			case 0:
				h.rotate(host)
			case 1:
				for _, host := range h.names {
					h.rotate(host)
				}
			default:
				h.checkHealth()
				check()
			}
		}
		check()
		seen := map[string]bool{}
		for _, row := range h.site.Rows(t) {
			key := row["host"] + row["url"]
			// The second pattern gives "old" for a log that is first seen in that folder.
			if seen[key] || strings.HasPrefix(row["url"], "/health") && !slices.Contains(h.names, row["host"]) {
				t.Fatalf("%s\na wrong row: %v", strings.Join(h.story, "\n"), row)
			}
			seen[key] = true
		}
	})
}

func TestAStageThatStartsToReadPathsRepeatsNothing(t *testing.T) {
	simulate(t, func(t *testing.T, seed uint64) {
		h := newHosts(t, seed)
		readPath(t, h.site, "", "url")
		for _, pattern := range []string{`(?P<host>[^/]+)/access[^/]*$`, `/logs/(?P<host>[a-z]+\d*)/(old/)?access`, ""} {
			for range 5 {
				host := h.names[h.IntN(len(h.names))]
				h.serve(host)
				if h.IntN(2) == 0 {
					h.run(never)
					h.serve(host)
					h.rotate(host)
				}
			}
			h.finish()
			h.rotate(h.names[0])
			readPath(t, h.site, pattern, "url", "host", "file_name")
		}
	})
}

func TestAFileWithOtherValuesIsNewUnlessItMayBeRenamed(t *testing.T) {
	const folder = `(?P<value>[^/]+)/[^/]+$`
	for _, c := range []struct {
		pattern, first, how, second string
		rows                        int64
		stops                       bool
	}{
		{folder, "dt=1/a.csv", "copy", "dt=2/a.csv", 5, false},
		{folder, "eu/a.csv", "write anew", "us/a.csv", 5, false},
		{"", "a.csv", "copy", "b.csv", 5, false},
		{"", "10.0.0.1.log", "copy", "10.0.0.2.log", 5, false},
		{"", "a-2025-03-04.log", "copy", "a-2025-03-05.log", 5, false},
		{`(?P<value>web\d)/`, "web1/access.log", "copy", "archive/web2/access.log.1", 5, false},

		{"", "access.log", "move", "access.log-20250304", 0, false},
		{"", "access.log", "copy", "access.log.1", 0, false},
		{"", "a_b_c/d/0.log.20250304-100000", "write anew", "a_b_c/d/0.log.20250304-100010", 0, false},
		{"", "app.1.log", "move", "app.2.log", 0, false},
		{"", "a.csv", "move", "done/a.csv.1", 0, false},
		{folder, "web1/access.log", "move", "web1/old/access.log.1", 0, false},
		{`(?P<value>web\d)/`, "web1/access.log", "move", "archive/access.log.1", 0, false},

		{folder, "dt=1/a.csv", "move", "dt=2/a.csv", 0, true},
		{folder, "east/access.log", "write anew", "west/access.log", 0, true},
		{folder, "web1/access.log", "write anew", "web01/access.log", 0, true},
		{"", "web1.log", "write anew", "web2.log", 0, true},
		{folder, "in/a.csv", "copy", "done/a.csv", 0, true},
		{"", "a.log", "move", "b.log", 0, true},
		{`(?P<value>[\d.]+)$`, "10.0.0.1", "copy", "10.0.0.2", 0, true},
		{`web\.(?P<value>\d)$`, "web.1", "copy", "web.2", 0, true},
		{"", "a.log", "write anew", "b.log", 0, true},
		{"", "a.log-20250304", "write anew", "a.log-20250305", 0, true},
		{"", "a.csv", "copy", "a-20250304.csv", 0, true},
	} {
		t.Run(c.first+" "+c.how+" "+c.second, func(t *testing.T) {
			site, text, field, value := tt.NewSite(t), tt.Lines("w", 1, 5), "url", "value"
			if strings.HasSuffix(c.first, ".csv") {
				site, text, field = tt.NewCSVSite(t), tt.Prices(1, 5), "sku"
			}
			if c.pattern == "" {
				value = "file_name"
			}
			readPath(t, site, c.pattern, field, value)
			first := site.Write(t, c.first, text)
			tt.Age(t, first)
			tt.WantRun(t, site, 5, 0)
			switch second := site.Write(t, c.second, text); c.how {
			case "move":
				tt.Check(t, os.Rename(first, second))
			case "write anew":
				tt.Check(t, os.Remove(first))
			}
			if !c.stops {
				if result := site.MustRun(t); result.Rows != c.rows || len(result.Having(ledger.Waiting)) > 0 {
					t.Errorf("got %d rows and %q, want %d", result.Rows, tt.Notes(result), c.rows)
				}
				return
			}
			tt.WantSetAside(t, site, "If it is that file under a new name")
			// Both remedies work. The second is tried on a copy of the stage.
			other := *site
			other.StagePath += "2"
			tt.Check(t, os.CopyFS(other.StagePath, os.DirFS(site.StagePath)))
			for remedy, site := range map[ledger.Identity]*tt.Site{ledger.ByContent: site, ledger.ByPath: &other} {
				site.Job.Identity, site.Job.Inputs.Patterns = remedy, []string{filepath.Join(site.Logs, c.second)}
				if rows := site.MustRun(t).Rows; (rows == 5) != (remedy == ledger.ByPath) {
					t.Errorf("--identity %s gives %d rows", remedy, rows)
				}
				site.Job.Identity, site.Job.Inputs.Patterns = ledger.Auto, []string{site.Logs}
				tt.WantRun(t, site, 0, 0)
			}
		})
	}
}

func TestAHostWithEarlierLogsMayRepeatOneThatIsGone(t *testing.T) {
	for _, names := range [][2]string{{"access.log", "access.log"}, {"access-20250304.log", "access-20250305.log"}} {
		site := tt.NewSite(t)
		readPath(t, site, `(?P<host>web\d)/`, "url", "host")
		earlier := site.Write(t, "web2/"+names[0], tt.Lines("earlier", 1, 3))
		gone := site.Write(t, "web1/"+names[1], tt.Lines("health", 1, 5))
		tt.Age(t, gone)
		tt.WantRun(t, site, 8, 0)
		tt.Check(t, os.Remove(gone))
		tt.Check(t, os.Remove(earlier))
		site.Write(t, "web2/"+names[1], tt.Lines("health", 1, 5))
		tt.WantRun(t, site, 5, 0)
	}
}

func TestAHostThatThePatternMissesIsNotTakenForACopy(t *testing.T) {
	site := tt.NewSite(t)
	readPath(t, site, `(?P<host>web\d)/`, "url", "host")
	site.Write(t, "web1/access.log", tt.Lines("w", 1, 5))
	site.Write(t, "api1/access.log", tt.Lines("w", 1, 5))
	tt.WantRun(t, site, 5, 0, ledger.SetAside)
	tt.WantSetAside(t, site, "--from-path does not match")
	readPath(t, site, `(?P<host>(web|api)\d)/`, "url", "host")
	tt.WantRun(t, site, 5, 0)
}

func TestALogThatHasGrownInARenamedFolderIsSetAside(t *testing.T) {
	site := tt.NewSite(t)
	readPath(t, site, `(?P<host>web\d+)/`, "url", "host")
	first := site.Write(t, "web1/access.log", tt.Lines("w", 1, 5))
	tt.WantRun(t, site, 5, 0)
	tt.Check(t, os.Remove(first))
	site.Write(t, "web01/access.log", tt.Lines("w", 1, 8))
	tt.WantSetAside(t, site, "If it is that file under a new name")
}

func TestADataFileThatHasGrownInARenamedFolderIsSetAside(t *testing.T) {
	site := tt.NewCSVSite(t)
	readPath(t, site, "", "sku", "dt")
	first := site.Write(t, "dt=1/a.csv", tt.Prices(1, 5))
	tt.WantRun(t, site, 5, 0)
	tt.Check(t, os.Remove(first))
	site.Write(t, "dt=2/a.csv", tt.Prices(1, 8))
	tt.WantSetAside(t, site, "If it is that file under a new name")
}

func TestADormantCopyLoadsOnceItsPathTellsItApart(t *testing.T) {
	site := tt.NewSite(t)
	site.Job.PartSize = 8 << 10
	site.Write(t, "web1/access.log", tt.Lines("w", 1, 5))
	site.Write(t, "web2/access.log", tt.Lines("w", 1, 5))
	tt.WantRun(t, site, 5, 0, ledger.Copy)
	for n := range 330 {
		name := fmt.Sprintf("web3/%03d.log", n)
		site.Write(t, name, tt.Lines(name, 1, 8))
	}
	site.MustRun(t)
	if _, sum := site.Open(t); slices.ContainsFunc(sum.Inputs, func(o ledger.Outcome) bool { return o.Verdict == ledger.Copy }) {
		t.Fatal("the copy is not dormant")
	}
	site.Job.Settings.FromPath = `/(?P<host>web\d)/`
	tt.WantRun(t, site, 5, 0)
	tt.WantRun(t, site, 0, 0)
}
