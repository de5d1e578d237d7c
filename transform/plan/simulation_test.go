package plan_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/transform"
	tt "stageload/transform/transformtest"
)

// simulation is a folder of inputs that knows which rows belong in the table, and how often.
type simulation struct {
	*testing.T
	*rand.Rand
	site   *tt.Site
	column string                // that tells the rows apart
	render func([]string) string // gives the text of a file with some rows
	files  map[string][]string   // the rows of each, by its name
	truth  map[string]int        // how often each row has happened
	unseen map[string]bool       // the files with rows that no run has had the chance to see
	story  []string
	serial int
	// mayStop is set once something has happened that the table of what is new answers with a stop.
	mayStop bool
}

func newSimulation(t *testing.T, seed uint64, column string, render func([]string) string) *simulation {
	s := &simulation{
		T: t, Rand: rand.New(rand.NewPCG(seed, 11)), site: tt.NewSite(t), column: column, render: render,
		files: map[string][]string{}, truth: map[string]int{}, unseen: map[string]bool{},
	}
	s.site.Job.Threads, s.site.Job.Inputs.AllowEmpty, s.site.Job.Compression = 1, true, chunk.None
	return s
}

// simulate plays seeded stories. STAGELOAD_TEST_STORIES asks for more of them.
func simulate(t *testing.T, play func(t *testing.T, seed uint64)) {
	stories, err := strconv.ParseUint(os.Getenv("STAGELOAD_TEST_STORIES"), 10, 64)
	if err != nil {
		stories = 12
		if testing.Short() {
			stories = 2
		}
	}
	for seed := range stories {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			play(t, seed)
		})
	}
}

func (s *simulation) tell(format string, args ...any) {
	s.story = append(s.story, fmt.Sprintf(format, args...))
}

func (s *simulation) path(name string) string { return filepath.Join(s.site.Logs, name) }

// fresh returns rows that have never been anywhere.
func (s *simulation) fresh(prefix string) (rows []string) {
	for range []int{1, 2, 5, 30, 90, 300}[s.IntN(6)] {
		s.serial++
		rows = append(rows, fmt.Sprint(prefix, s.serial))
	}
	return rows
}

func (s *simulation) happen(rows []string) {
	for _, row := range rows {
		s.truth[row]++
	}
}

// put writes a file, at a time of its own.
func (s *simulation) put(name string, rows []string) {
	text := s.render(rows)
	if strings.HasSuffix(name, ".gz") {
		text = tt.Gzipped(text)
	}
	s.serial++
	moment := time.Unix(1_700_000_000+int64(s.serial), 0)
	tt.Check(s, os.Chtimes(s.site.Write(s, name, text), moment, moment))
	s.files[name] = slices.Clone(rows)
}

func (s *simulation) move(from, to string) {
	if _, exists := s.files[from]; !exists {
		return
	}
	if strings.HasSuffix(from, ".gz") != strings.HasSuffix(to, ".gz") {
		s.put(to, s.files[from])
	} else {
		tt.Check(s, errors.Join(os.MkdirAll(filepath.Dir(s.path(to)), 0o700), os.Rename(s.path(from), s.path(to))))
		s.files[to] = s.files[from]
	}
	s.unseen[to] = s.unseen[from]
	s.remove(from)
}

func (s *simulation) remove(name string) {
	tt.Check(s, os.RemoveAll(s.path(name)))
	delete(s.files, name)
	delete(s.unseen, name)
}

// pick returns a file that a run has seen all of, and that has at least some rows.
func (s *simulation) pick(rows int, accepts func(name string) bool) (string, bool) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(s.files)), func(name string) bool {
		return s.unseen[name] || len(s.files[name]) < rows || !accepts(name)
	})
	if len(names) == 0 {
		return "", false
	}
	return names[s.IntN(len(names))], true
}

// run holds one run against the truth. No row is ever staged too often; and none is missing
// unless the run says so, or may have taken it for a copy so far.
func (s *simulation) run(mayLack func(row string) bool) {
	result, err := s.site.Run(s)
	s.tell("run: %d rows, %v", result.Rows, err)
	for _, o := range result.Noted {
		s.tell("    %s %s: %s", o.Verdict, strings.TrimPrefix(o.URL, s.site.Logs), strings.ReplaceAll(o.Note, s.site.Logs, ""))
	}
	fail := func(format string, args ...any) {
		s.Fatalf("%s\n%s", strings.Join(s.story, "\n"), fmt.Sprintf(format, args...))
	}
	if err != nil && (!s.mayStop || !errors.Is(err, transform.ErrSetAside)) {
		fail("the run stopped")
	}
	staged := map[string]int{}
	for _, row := range s.site.Column(s, s.column) {
		staged[row]++
		if staged[row] > s.truth[row] {
			fail("%s is staged more than %d times", row, s.truth[row])
		}
	}
	if err != nil || len(result.Having(ledger.Waiting)) > 0 {
		return
	}
	clear(s.unseen)
	for row, times := range s.truth {
		if staged[row] < times && !mayLack(row) {
			fail("%s is staged %d times, and happened %d times", row, staged[row], times)
		}
	}
}

func never(string) bool { return false }

// hosts are web servers behind one load balancer, whose health checks are the same in all logs.
type hosts struct {
	*simulation
	names []string
	// quiet are those whose live log has nothing but health checks.
	quiet map[string]bool
}

func newHosts(t *testing.T, seed uint64) *hosts {
	render := func(urls []string) string {
		var text strings.Builder
		for _, url := range urls {
			text.WriteString(tt.Line(1, url))
		}
		return text.String()
	}
	h := &hosts{simulation: newSimulation(t, seed, "url", render), quiet: map[string]bool{}}
	h.names = [][]string{{"web"}, {"web1", "web2"}, {"east", "west", "north"}}[seed%3]
	for _, host := range h.names {
		h.quiet[host] = true
	}
	if len(h.names) == 3 {
		// Without numbers in their names, only their past tells two almost idle hosts from a log
		// and its edited copy.
		for _, host := range h.names {
			h.put(host+"/access.log", nil)
		}
		h.run(never)
	}
	return h
}

func (h *hosts) log(host string, rows []string) {
	live := host + "/access.log"
	h.happen(rows)
	h.put(live, append(h.files[live], rows...))
	h.unseen[live] = true
}

func (h *hosts) serve(host string) {
	rows := h.fresh("/page")
	h.tell("%s serves %d pages", host, len(rows))
	h.log(host, rows)
	h.quiet[host] = false
}

func (h *hosts) checkHealth() {
	rows := h.fresh("/health")
	h.tell("%d health checks", len(rows))
	for _, host := range h.names {
		h.log(host, rows)
	}
}

func (h *hosts) rotate(host string) {
	if h.quiet[host] {
		h.serve(host) // or nothing would ever tell it from a copy
	}
	live, old := host+"/access.log", host+"/"+[]string{"", "old/"}[len(host)%2]+"access.log."
	for n := 40; n >= 1; n-- {
		for _, suffix := range []string{"", ".gz"} {
			h.move(fmt.Sprint(old, n, suffix), fmt.Sprint(old, n+1, suffix))
		}
	}
	switch h.IntN(3) {
	case 0:
		h.tell("%s is renamed", live)
		h.move(live, old+"1")
	case 1:
		h.tell("%s is compressed", live)
		h.move(live, old+"1.gz")
	default:
		h.tell("%s is copied and truncated", live)
		h.put(old+"1", h.files[live])
		h.unseen[old+"1"] = h.unseen[live]
	}
	h.put(live, nil)
	h.quiet[host] = true
}

func isRotated(name string) bool { return strings.Contains(name, "access.log.") }

// everyday does one of the things that never stop a run.
func (h *hosts) everyday() {
	host := h.names[h.IntN(len(h.names))]
	name, found := h.pick(1, isRotated)
	switch n := h.IntN(16); {
	case n < 3:
		h.serve(host)
	case n < 6:
		h.checkHealth()
	case n == 6:
		h.rotate(host)
	case n == 7:
		for _, host := range h.names {
			h.rotate(host)
		}
	case n == 8 && found:
		h.tell("%s is copied", name)
		h.put(fmt.Sprint("backup/copy-", h.serial), h.files[name])
	case n == 9 && found:
		h.tell("%s is put again", name)
		h.put(name, h.files[name])
	case n == 10 && found:
		h.tell("%s is moved to the archive", name)
		h.move(name, fmt.Sprint("archive/", h.serial, ".gz"))
	case n == 11 && found:
		h.tell("%s is deleted", name)
		h.remove(name)
	default:
		h.run(func(row string) bool {
			return strings.HasPrefix(row, "/health") && slices.Contains(slices.Collect(maps.Values(h.quiet)), true)
		})
	}
}

// tamper changes a log that is staged.
func (h *hosts) tamper() {
	name, found := h.pick(4, func(name string) bool { return strings.Contains(name, "access.log") && !strings.HasSuffix(name, ".gz") })
	if !found || h.mayStop || h.quiet[strings.Split(name, "/")[0]] {
		return
	}
	rows, folder := slices.Clone(h.files[name]), filepath.Dir(name)
	cut := 1 + h.IntN(len(rows)-1)
	h.mayStop = true
	switch h.IntN(6) {
	case 0:
		h.tell("%s loses its first %d lines", name, cut)
		h.put(name, rows[cut:])
	case 1:
		h.tell("%s loses line %d", name, cut)
		h.put(name, slices.Delete(rows, cut-1, cut))
	case 2:
		h.tell("%s is reversed", name)
		slices.Reverse(rows)
		h.put(name, rows)
	case 3:
		h.tell("%s is split every %d lines", name, cut/8+1)
		for i, piece := range slices.Collect(slices.Chunk(rows, cut/8+1)) {
			h.put(fmt.Sprintf("%s/x%03d", folder, i), piece)
		}
		if h.IntN(2) == 0 {
			h.remove(name)
		}
	case 4:
		other, _ := h.pick(1, func(other string) bool { return filepath.Dir(other) == folder })
		if other != name {
			h.tell("%s and %s are joined", other, name)
			h.put(folder+"/all.log", slices.Concat(h.files[other], rows))
		}
	default:
		h.tell("%s is piped in, from line %d", name, cut)
		h.site.Job.Stdin = strings.NewReader(h.render(rows[cut-1:]))
		h.site.Job.Inputs.Patterns = []string{h.site.Logs, "-"}
	}
	h.run(func(row string) bool { return strings.HasPrefix(row, "/health") })
	h.site.Job.Inputs.Patterns = []string{h.site.Logs}
}

func (h *hosts) finish() {
	for _, host := range h.names {
		h.serve(host)
	}
	h.run(never)
}

func TestLogsThatGrowRotateAndMoveNeverStop(t *testing.T) {
	simulate(t, func(t *testing.T, seed uint64) {
		h := newHosts(t, seed)
		for range 40 {
			h.everyday()
		}
		h.finish()
		if again := h.site.MustRun(t); len(again.Noted) > 0 || again.Inputs > 0 {
			t.Errorf("%s\nwith nothing new, a run did %+v", strings.Join(h.story, "\n"), again)
		}
	})
}

func TestLogsThatAreTamperedWithAreRightOrStop(t *testing.T) {
	simulate(t, func(t *testing.T, seed uint64) {
		h := newHosts(t, seed)
		for range 15 {
			h.everyday()
		}
		h.finish()
		h.tamper()
		h.run(never)
	})
}

// exports is a folder into which a warehouse delivers rows, some of them more than once.
type exports struct {
	*simulation
	deliveries [][]string
}

func newExports(t *testing.T, seed uint64) *exports {
	render := func(skus []string) string {
		ending := []string{"\n", "\r\n"}[seed%2]
		return "sku,price" + ending + strings.Join(skus, ",100"+ending) + ",100" + []string{ending, ending, ""}[seed%3]
	}
	e := &exports{simulation: newSimulation(t, seed, "sku", render)}
	e.site.Job.Settings.Format = "csv"
	return e
}

func (e *exports) deliver(name string, rows []string) {
	e.tell("%s delivers %d rows from %s on", name, len(rows), rows[0])
	if e.unseen[name] {
		e.run(never) // what is overwritten unseen is lost to anybody
	}
	e.happen(rows)
	e.put(name, rows)
	e.unseen[name], e.deliveries = true, append(e.deliveries, rows)
}

func (e *exports) newName() string { return fmt.Sprint("in/delta-", e.serial, ".csv") }

func isInbox(name string) bool { return strings.HasPrefix(name, "in/") }

func (e *exports) everyday() {
	name, found := e.pick(1, isInbox)
	switch n := e.IntN(10); {
	case n == 0 || len(e.deliveries) == 0:
		e.deliver(e.newName(), e.fresh("sku"))
	case n == 1:
		e.deliver("in/orders.csv", e.fresh("sku"))
	case n == 2 && found && len(e.files[name]) > 1:
		rows := e.files[name]
		shared := rows[:1+e.IntN(len(rows)-1)]
		e.deliver(e.newName(), slices.Concat(shared, e.fresh("sku")))
	case n == 3 && found:
		e.tell("%s is moved to the archive", name)
		e.move(name, "archive/"+filepath.Base(name)+[]string{"", ".gz"}[e.IntN(2)])
	case n == 4 && found:
		e.tell("%s is put again", name)
		e.put(name, e.files[name])
	case n == 5 && found:
		more := e.fresh("sku")
		e.tell("%s grows by %d rows", name, len(more))
		e.happen(more)
		e.put(name, slices.Concat(e.files[name], more))
		e.unseen[name] = true
	default:
		e.run(never)
	}
}

// confuse does something that has two readings, and takes one of them for the truth.
func (e *exports) confuse() {
	name, found := e.pick(2, isInbox)
	if !found {
		return
	}
	rows := slices.Clone(e.files[name])
	e.mayStop = true
	switch e.IntN(7) {
	case 0:
		e.deliver(e.newName(), rows)
	case 1:
		e.tell("%s is copied", name)
		e.put(e.newName(), rows)
	case 2:
		more := e.fresh("sku")
		e.tell("%s comes again as a running total", name)
		e.happen(more)
		e.put(e.newName(), slices.Concat(rows, more))
	case 3:
		e.deliver(e.newName(), slices.Concat(rows, e.fresh("sku")))
	case 4:
		at := e.IntN(len(rows))
		e.tell("%s is exported again with row %d corrected", name, at+1)
		rows[at] += "x"
		e.happen(rows[at : at+1])
		e.put(name, rows)
	case 5:
		e.tell("%s is exported again in another order", name)
		slices.Reverse(rows)
		e.put(name, rows)
	default:
		e.deliver(name, e.fresh("sku"))
		e.deliver(name, rows)
	}
}

func TestExportsThatArriveAndAreArchivedNeverStop(t *testing.T) {
	simulate(t, func(t *testing.T, seed uint64) {
		e := newExports(t, seed)
		for range 30 {
			e.everyday()
		}
		e.run(never)
	})
}

func TestExportsWithTwoReadingsAreRightOrStop(t *testing.T) {
	simulate(t, func(t *testing.T, seed uint64) {
		e := newExports(t, seed)
		for range 10 {
			e.everyday()
		}
		e.run(never)
		e.confuse()
		e.run(never)
		e.run(never)
	})
}
