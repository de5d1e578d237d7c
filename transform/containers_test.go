package transform_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/stage/store/disk"
	tt "stageload/transform/transformtest"
)

// node does to real files what kubelet or Docker does, one small step at a time.
type node struct {
	t        *testing.T
	random   *rand.Rand
	root     string
	isDocker bool

	mu         sync.Mutex
	busy       bool
	clock      time.Time
	containers []*container
	started    int
	visits     map[string]int // how often a run has come to each path
}

// container logs the URLs /NAME/1, /NAME/2 and so on.
type container struct {
	*node
	name, folder, live, link string
	log                      *os.File
	renamed                  string // where the open log is, if that is not at live
	restarts, lines          int
	unsent                   string
	suffix                   string // of Docker's rotated files
	rotations                int
	work                     func() (struct{}, bool) // the rotation or deletion that is under way
	isDeleted                bool
	hasLost                  bool // an old rotation was deleted, perhaps unseen
}

func (n *node) must(err error) {
	if err != nil {
		n.t.Error(err)
	}
}

func (n *node) start() {
	n.started++
	c := &container{node: n, name: fmt.Sprint("web-", n.started), suffix: []string{"", ".gz"}[n.started%2]}
	c.folder = filepath.Join(n.root, "pods", fmt.Sprintf("shop_%s_%08x-0000", c.name, n.random.Uint32()), "nginx")
	if n.isDocker {
		c.folder = filepath.Join(n.root, "containers", fmt.Sprintf("%064x", n.random.Uint64()))
	}
	n.must(errors.Join(os.MkdirAll(c.folder, 0o700), os.MkdirAll(filepath.Join(n.root, "containers"), 0o700)))
	if n.isDocker {
		n.must(os.Mkdir(c.folder+"/checkpoints", 0o700))
		for _, name := range []string{"config.v2.json", "hostconfig.json", "hostname", "hosts", "resolv.conf", "resolv.conf.hash", "checkpoints/x"} {
			n.must(os.WriteFile(filepath.Join(c.folder, name), []byte("{}\n"), 0o600))
		}
	}
	c.begin()
	n.containers = append(n.containers, c)
}

// begin starts the log of a container that has started or restarted.
func (c *container) begin() {
	c.renamed = c.live // a restart leaves the last log at its name
	c.live = filepath.Join(c.folder, fmt.Sprint(c.restarts, ".log"))
	if c.isDocker {
		c.live = filepath.Join(c.folder, filepath.Base(c.folder)+"-json.log")
	}
	c.reopen()
	if !c.isDocker {
		c.link = filepath.Join(c.root, "containers", fmt.Sprintf("%s_shop_nginx-%064x.log", c.name, c.random.Uint64()))
		c.must(os.Symlink(c.live, c.link))
	}
}

func (c *container) reopen() {
	if c.log != nil {
		c.write(true)
		c.must(c.log.Close())
	}
	c.renamed = ""
	var err error
	c.log, err = os.OpenFile(c.live, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	c.must(err)
	c.touch(c.live)
}

func (c *container) wrap(stream, text string) string {
	c.clock = c.clock.Add(1001 * time.Microsecond)
	stamp := c.clock.Format(time.RFC3339Nano)
	line, isWhole := strings.CutSuffix(text, "\n")
	switch {
	case c.isDocker:
		return fmt.Sprintf(`{"log":%q,"stream":%q,"time":%q}`+"\n", text, stream, stamp)
	case isWhole:
		return fmt.Sprintf("%s %s F %s\n", stamp, stream, line)
	default:
		return fmt.Sprintf("%s %s P %s\n", stamp, stream, line)
	}
}

// write adds some lines, of which some are split, and may stop anywhere within the last.
func (c *container) write(toLineEnd bool) {
	for n := []int{0, 1, 3, 40}[c.random.IntN(4)]; n > 0; n-- {
		if c.random.IntN(8) == 0 {
			c.unsent += c.wrap("stderr", "[notice] 1#1: start worker process\n")
			continue
		}
		c.lines++
		line := tt.Lines(c.name, c.lines, c.lines)
		if c.random.IntN(8) == 0 {
			c.unsent += c.wrap("stdout", line[:50])
			line = line[50:]
		}
		c.unsent += c.wrap("stdout", line)
	}
	end := len(c.unsent)
	if !toLineEnd && c.random.IntN(2) == 0 {
		end -= c.random.IntN(min(end, 150) + 1)
	}
	_, err := c.log.WriteString(c.unsent[:end])
	c.unsent = c.unsent[end:]
	c.must(err)
	if end > 0 {
		c.touch(cmp.Or(c.renamed, c.live))
	}
}

// compress writes a gzip file in two steps.
func (c *container) compress(from, to string, step func()) {
	data, err := os.ReadFile(from)
	c.must(err)
	f, err := os.Create(to)
	c.must(err)
	c.touch(to)
	text := tt.Gzipped(string(data))
	cut := c.random.IntN(len(text) + 1)
	for _, piece := range []string{text[:cut], text[cut:]} {
		step()
		_, err := f.WriteString(piece)
		c.must(err)
		c.touch(to)
	}
	c.must(f.Close())
	step()
}

// rotateAsKubelet follows rotateLog in Kubernetes' pkg/kubelet/logs/container_log_manager.go.
func (c *container) rotateAsKubelet(step func()) {
	if compressed, _ := filepath.Glob(c.live + ".*.gz"); len(compressed) > 1 {
		c.must(os.Remove(compressed[0]))
		c.hasLost = true
		step()
	}
	older, err := filepath.Glob(c.live + ".*[0-9]")
	c.must(err)
	for _, log := range older {
		c.compress(log, log+".tmp", step)
		c.must(os.Rename(log+".tmp", log+".gz"))
		step()
		c.must(os.Remove(log))
		step()
	}
	c.clock = c.clock.Add(10 * time.Second)
	rotated := c.live + c.clock.Format(".20060102-150405")
	c.must(os.Rename(c.live, rotated))
	c.renamed = rotated
	step()
	if c.random.IntN(8) == 0 { // the runtime has failed to reopen the log
		c.must(os.Rename(rotated, c.live))
		c.renamed = ""
		return
	}
	c.reopen()
}

// rotateAsDocker follows rotate in Moby's daemon/logger/loggerutils/logfile.go.
func (c *container) rotateAsDocker(step func()) {
	c.write(true)
	suffix := c.suffix
	if c.rotations == 3 {
		c.must(os.Remove(fmt.Sprint(c.live, ".", c.rotations, suffix)))
		c.rotations, c.hasLost = c.rotations-1, true
		step()
	}
	for n := c.rotations; n >= 1; n-- {
		c.must(os.Rename(fmt.Sprint(c.live, ".", n, suffix), fmt.Sprint(c.live, ".", n+1, suffix)))
		step()
	}
	c.rotations++
	c.must(os.Rename(c.live, c.live+".1"))
	c.renamed = c.live + ".1"
	step()
	c.reopen()
	if suffix != "" {
		c.compress(c.live+".1", c.live+".1.gz", step)
		c.must(os.Remove(c.live + ".1"))
	}
}

// remove deletes the container's files in any order.
func (c *container) remove(step func()) {
	c.isDeleted = true
	c.must(c.log.Close())
	files, err := filepath.Glob(c.folder + "/*")
	c.must(err)
	for _, i := range c.random.Perm(len(files)) {
		c.must(os.RemoveAll(files[i]))
		step()
	}
	c.must(os.Remove(c.folder))
}

func (c *container) do(work func(step func())) {
	c.work, _ = iter.Pull(func(yield func(struct{}) bool) { work(func() { yield(struct{}{}) }) })
}

func (c *container) step() {
	switch n := c.random.IntN(40); {
	case n < 14 && !c.isDeleted:
		c.write(false)
	case c.work != nil:
		if _, more := c.work(); !more {
			c.work = nil
		}
	case c.isDeleted:
	case n < 22 && c.isDocker:
		c.do(c.rotateAsDocker)
	case n < 22:
		c.do(c.rotateAsKubelet)
	case n == 22:
		c.restarts++
		c.begin()
	case n == 23:
		c.do(c.remove)
	}
}

func (n *node) step() {
	running := slices.DeleteFunc(slices.Clone(n.containers), func(c *container) bool { return c.isDeleted && c.work == nil })
	if len(running) < 2 {
		n.start()
		return
	}
	running[n.random.IntN(len(running))].step()
}

func (n *node) interfere() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for n.busy && n.random.IntN(8) == 0 {
		n.step()
	}
}

// nodeDisk lets the node go on during a run.
type nodeDisk struct {
	disk.Store
	*node
}

func (d nodeDisk) Stat(ctx context.Context, path string) (store.File, error) {
	d.interfereAt(path)
	return d.Store.Stat(ctx, path)
}

func (d nodeDisk) List(ctx context.Context, path string) ([]store.File, error) {
	d.interfereAt(path)
	return d.Store.List(ctx, path)
}

func (d nodeDisk) Open(ctx context.Context, path string) (store.Reader, error) {
	d.interfereAt(path)
	defer d.interfereAt(path)
	return d.Store.Open(ctx, path)
}

func (d nodeDisk) interfereAt(path string) {
	if path, isLog := strings.CutPrefix(path, d.root); isLog {
		time.Sleep(d.delayAt(path))
		d.interfere()
	}
}

// delayAt returns how long a visit to a path takes. A bubble's clock goes on only when all goroutines wait,
// so the delays put the visits of a run's goroutines into an order that depends on the seed alone.
func (n *node) delayAt(path string) time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.visits[path]++
	return time.Duration(1 + crc32.ChecksumIEEE(fmt.Append(nil, path, n.visits[path]))%1_000_000)
}

// touch dates a file by the bubble's clock, which is as coarse as a kernel's.
func (n *node) touch(path string) {
	n.must(os.Chtimes(path, time.Time{}, time.Now().Truncate(4*time.Millisecond)))
}

// wantLines checks that no line is staged twice, and that only those of deleted files are missing.
func (n *node) wantLines(site *tt.Site, inOrder bool) {
	staged := map[string][]int{}
	for _, row := range site.Rows(n.t) {
		name, number := filepath.Split(row["url"])
		line, err := strconv.Atoi(number)
		name = strings.Trim(name, "/")
		if err != nil || row["bytes"] != number || !n.isDocker && row["pod"] != name || !strings.Contains(row["file"], ".log") {
			n.t.Errorf("a wrong row: %v", row)
		}
		staged[name] = append(staged[name], line)
	}
	for _, c := range n.containers {
		lines := staged[c.name]
		distinct := len(slices.Compact(slices.Sorted(slices.Values(lines))))
		if distinct != len(lines) || distinct != c.lines && !c.isDeleted && !c.hasLost || inOrder && !slices.IsSorted(lines) {
			n.t.Errorf("%s wrote %d lines, and these are staged: %v", c.name, c.lines, lines)
		}
	}
	isDeletedHalf := func(r stage.Reject) bool {
		return r.Reason == stage.DeletedReason && slices.ContainsFunc(n.containers, func(c *container) bool {
			return filepath.Dir(r.URL) == c.folder && (c.isDeleted || c.hasLost)
		})
	}
	if rejects := slices.DeleteFunc(site.Rejects(n.t), isDeletedHalf); len(rejects) > 0 {
		n.t.Errorf("rejects: %+v", rejects)
	}
}

// Each story has a process of its own, since pooled decompressors cannot pass from one bubble to another.
func TestEachLineOnceAsKubeletAndDockerRotate(t *testing.T) {
	const seedVariable = "STAGELOAD_TEST_STORY_SEED"
	if seed, err := strconv.ParseUint(os.Getenv(seedVariable), 10, 64); err == nil {
		synctest.Test(t, func(t *testing.T) { tellStory(t, seed) })
		return
	}
	name := t.Name()
	stories, err := strconv.ParseUint(os.Getenv("STAGELOAD_TEST_STORIES"), 10, 64)
	if err != nil {
		stories = 16
	}
	for seed := range stories {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			story := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+name+"$", "-test.v", "-test.timeout=5m")
			story.Env = append(os.Environ(), fmt.Sprint(seedVariable, "=", seed), "GORACE=atexit_sleep_ms=0")
			output, err := story.CombinedOutput()
			if t.Logf("%s", output); err != nil || !strings.Contains(string(output), "--- PASS: "+name) {
				t.Errorf("the story has failed: %v", err)
			}
		})
	}
}

func tellStory(t *testing.T, seed uint64) {
	site := tt.NewSite(t)
	n := &node{t: t, random: rand.New(rand.NewPCG(seed, 5)), root: site.Logs, isDocker: seed%4 == 3, clock: time.Unix(1_741_082_400, 0).UTC()}
	n.visits = map[string]int{}
	folders := [][]string{{"pods"}, {"containers"}, {"containers", "pods"}, {"containers"}}[seed%4]
	site.Job.Inputs.Patterns = nil
	for _, folder := range folders {
		site.Job.Inputs.Patterns = append(site.Job.Inputs.Patterns, filepath.Join(site.Logs, folder))
	}
	site.Job.Store, site.Job.Threads, site.Job.Inputs.AllowEmpty = nodeDisk{node: n}, 1, true
	settings := &site.Job.Settings
	settings.Columns = []specs.Column{
		tt.Column(t, "url", "", specs.Source{}), tt.Column(t, "bytes", "", specs.Source{}), tt.Column(t, "file", "", specs.Source{Field: "file_name"}),
	}
	if !n.isDocker {
		settings.FromPath = `/pods/[^_]+_(?P<pod>[^_]+)_`
		settings.Columns = append(settings.Columns, tt.Column(t, "pod", "", specs.Source{}))
	}
	// Lines can be in order only if no file is renamed while a run lists them.
	isCalm := seed%16 < 4
	n.busy = !isCalm
	for range 10 {
		for range n.random.IntN(30) {
			time.Sleep(time.Millisecond)
			n.step()
		}
		if result, err := site.Run(t); err != nil && !strings.Contains(err.Error(), "tries") {
			t.Fatalf("%v: %q", err, tt.Notes(result))
		}
	}
	n.busy = false
	for _, c := range n.containers {
		for c.work != nil {
			c.step()
		}
		if !c.isDeleted {
			c.write(true)
			tt.Check(t, c.log.Close())
		}
	}
	site.MustRun(t)
	n.wantLines(site, isCalm && (len(folders) > 1 || folders[0] == "pods" || n.isDocker))
	if _, sum := site.Open(t); len(sum.Unsettled) > 0 {
		t.Errorf("unsettled: %+v", sum.Unsettled)
	}
	t.Logf("story %d has %d rows, and its next random number is %d", seed, len(site.Rows(t)), n.random.Uint64())
}

func TestALineThatRotationSplitsGivesNoRow(t *testing.T) {
	line := tt.Line(1, "/split")
	for _, isDocker := range []bool{false, true} {
		for _, cut := range []int{3, 50, len(line) - 8, len(line) - 1} {
			site, c := tt.NewSite(t), &container{node: &node{isDocker: isDocker}}
			live := "shop_web_0f3c/nginx/0.log"
			first := site.Write(t, live, c.wrap("stdout", tt.Lines("w", 1, 1))+c.wrap("stdout", line[:cut]))
			site.MustRun(t)
			tt.Check(t, os.Rename(first, first+".20250304-100000"))
			tt.Age(t, first+".20250304-100000")
			site.Write(t, live, c.wrap("stdout", line[cut:])+c.wrap("stdout", tt.Lines("w", 2, 2)))
			result := site.MustRun(t)
			if urls := site.Column(t, "url"); !slices.Equal(urls, []string{"/w/1", "/w/2"}) || result.Rejects == 0 || len(result.Noted) > 0 {
				t.Errorf("Docker %t, cut at %d: got %q, %d rejects and %q", isDocker, cut, urls, result.Rejects, tt.Notes(result))
			}
		}
	}
}

// eventDisk calls a function before and after it lists a folder, and before it opens a file.
type eventDisk struct {
	disk.Store
	before func(event string)
}

func (d eventDisk) List(ctx context.Context, path string) ([]store.File, error) {
	d.before("list " + filepath.Base(path))
	defer d.before("listed " + filepath.Base(path))
	return d.Store.List(ctx, path)
}

func (d eventDisk) Open(ctx context.Context, path string) (store.Reader, error) {
	d.before("open " + filepath.Base(path))
	return d.Store.Open(ctx, path)
}

// Two steps of a rotation fall at every two moments of a run. The live log is the only input, and has a half at its own end.
func TestRotationDuringARunChangesNoLinesVerdict(t *testing.T) {
	const live, older, newer = "shop_web_0f3c/nginx/0.log", ".20250304-100000", ".20250304-100010"
	c, line := &container{node: new(node)}, tt.Lines("w", 2, 2)
	first, start, end := c.wrap("stdout", tt.Lines("w", 1, 1)), c.wrap("stdout", line[:1]), c.wrap("stdout", line[1:])
	rest := c.wrap("stdout", tt.Lines("w", 3, 3)) + c.wrap("stdout", "1")
	for name, story := range map[string]struct {
		seen, rotated, next string
		isTakenBack         bool
		want                []string
	}{
		"the log is renamed and back":       {first, first, start + end + rest, true, []string{"/w/1", "/w/2", "/w/3"}},
		"an end is renamed and back":        {first, first + start, end + rest, true, []string{"/w/1", "/w/3"}},
		"a finished line is compressed":     {first + start, first + start + end, rest, false, []string{"/w/1", "/w/3"}},
		"the start of a line is compressed": {first, first + start, end + rest, false, []string{"/w/1", "/w/3"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for at, moments := 1, 8; at <= moments; at++ {
				for gap := range 5 {
					site := tt.NewSite(t)
					log := site.Write(t, live, story.seen)
					site.Job.Inputs.Patterns, site.Job.Inputs.AllowEmpty = []string{log}, true
					site.MustRun(t)
					site.Write(t, live+older, story.rotated)
					site.Write(t, live, story.next)
					steps := []func() error{
						func() error { return os.WriteFile(log+older+".gz", []byte(tt.Gzipped(story.rotated)), 0o600) },
						func() error { return os.Remove(log + older) },
					}
					if story.isTakenBack {
						steps = []func() error{func() error { return os.Rename(log, log+newer) }, func() error { return os.Rename(log+newer, log) }}
					}
					moments = max(moments, runWithSteps(t, site, steps, at, at+gap))
					site.MustRun(t)
					if urls := site.Column(t, "url"); !slices.Equal(urls, story.want) {
						t.Fatalf("steps at %d and %d: got %q, want %q", at, at+gap, urls, story.want)
					}
				}
			}
		})
	}
}

// runWithSteps takes each step at a moment of a run, or else after it. It returns how many moments there were.
func runWithSteps(t *testing.T, site *tt.Site, steps []func() error, at ...int) (moments int) {
	var mu sync.Mutex
	stepUpTo := func(moment int) {
		for ; len(steps) > 0 && at[0] <= moment; steps, at = steps[1:], at[1:] {
			if err := steps[0](); err != nil {
				t.Error(err)
			}
		}
	}
	during := *site
	during.Job.Store = eventDisk{before: func(event string) {
		if strings.HasSuffix(event, " nginx") || strings.Contains(event, " 0.log") {
			mu.Lock()
			defer mu.Unlock()
			moments++
			stepUpTo(moments)
		}
	}}
	during.MustRun(t)
	stepUpTo(slices.Max(append(at, 0)))
	return moments
}

func TestWhatIsLeftOfTheFileBeforeDecides(t *testing.T) {
	c, line := &container{node: new(node)}, tt.Lines("w", 2, 2)
	first, whole, notice := c.wrap("stdout", tt.Lines("w", 1, 1)), c.wrap("stdout", line), c.wrap("stderr", "notice\n")
	start, end := c.wrap("stdout", line[:1]), c.wrap("stdout", line[1:])
	for name, story := range map[string]struct {
		seen    string // while it was live; it is then deleted
		older   map[string]string
		next    string
		rejects int64
	}{
		"a half waited, and a request follows":     {seen: first + c.wrap("stdout", line[:50]), next: whole},
		"a half was being written":                 {seen: first + strings.TrimSpace(start), next: whole},
		"a half waited within its first field":     {seen: first + start, next: end, rejects: 1},
		"the file between has only stderr":         {older: map[string]string{".2": first + start, ".1": notice}, next: end, rejects: 1},
		"the file between is empty":                {older: map[string]string{".2": first + start, ".1": ""}, next: end, rejects: 1},
		"the numbers have a gap":                   {older: map[string]string{".2": first + start}, next: end, rejects: 1},
		"a request follows the gap in the numbers": {older: map[string]string{".2": first + c.wrap("stdout", line[:50])}, next: whole},
	} {
		t.Run(name, func(t *testing.T) {
			const live = "shop_web_0f3c/nginx/0.log"
			site := tt.NewSite(t)
			site.Job.Inputs.Patterns = []string{site.Write(t, live, story.seen)}
			site.MustRun(t)
			for suffix, text := range story.older {
				site.Write(t, live+suffix, text)
			}
			site.Write(t, live, story.next+c.wrap("stdout", tt.Lines("w", 3, 3)))
			if result := site.MustRun(t); result.Rows != 2-story.rejects {
				t.Errorf("got %q and the rejects %+v", site.Column(t, "url"), site.Rejects(t))
			}
		})
	}
}

func TestAContainerThatIsDeletedWhileItsEndWaitsGivesAReject(t *testing.T) {
	site, c := tt.NewSite(t), &container{node: new(node)}
	site.Job.Inputs.AllowEmpty = true
	log := site.Write(t, "shop_web_0f3c/nginx/0.log", c.wrap("stdout", tt.Lines("w", 1, 1))+"2025-03-04T10:")
	tt.WantRun(t, site, 1, 0, ledger.Partial)
	tt.Check(t, os.Remove(log))
	tt.WantRun(t, site, 0, 1, ledger.GivenUp)
	tt.WantRun(t, site, 0, 0)
	rejects := site.Rejects(t)
	if _, sum := site.Open(t); len(rejects) != 1 || rejects[0].URL != log || rejects[0].Line != 2 || sum.KeptRejects() != 1 {
		t.Errorf("the stage counts %d rejects, and lists %+v", sum.KeptRejects(), rejects)
	}
}

func TestALogWhoseLinkLeadsNowhereDuringARotationIsNotDeleted(t *testing.T) {
	site, c := tt.NewSite(t), &container{node: new(node)}
	const live, rotation = "shop_web_0f3c/nginx/0.log", ".20250304-100000"
	text := c.wrap("stdout", tt.Lines("w", 1, 1)) + c.wrap("stdout", tt.Lines("w", 2, 2))
	log, links := site.Write(t, live, text[:len(text)-40]), t.TempDir()
	tt.Check(t, os.Symlink(log, filepath.Join(links, "web.log")))
	site.Job.Inputs.Patterns, site.Job.Inputs.AllowEmpty = []string{links}, true
	tt.WantRun(t, site, 1, 0, ledger.Partial)
	tt.Check(t, os.Rename(log, log+rotation))
	tt.WantRun(t, site, 0, 0)
	site.Write(t, live+rotation, text)
	site.Write(t, live, c.wrap("stdout", tt.Lines("w", 3, 3)))
	tt.WantRun(t, site, 2, 0)
}
