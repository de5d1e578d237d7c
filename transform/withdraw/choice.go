package withdraw

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/stage/store/received"
	"stageload/transform/filename"
	"stageload/transform/logformat/registry"
	"stageload/transform/plan"
	"stageload/transform/source"
	"stageload/transform/source/find"
)

// choice finds the inputs that a withdrawal means. A name stands for the file that has it now, or had it last.
// So a name that fits an input which is set aside, waiting or given up never reaches a staged one.
type choice struct {
	draft *draft
	sum   *stage.Summary
	// last has each URL's last outcome, and planned its input in an unfinished part.
	last    map[string]ledger.Outcome
	planned map[string]ledger.Input

	unsettled map[ledger.FileVersion]bool // to give up
	origins   map[int]bool                // of the logs to take back
	kept      map[int]bool                // of the staged logs that a name fits, and that stay
}

func (d *draft) choose(ctx context.Context, sum *stage.Summary, w Request) (*choice, error) {
	c := &choice{
		draft: d, sum: sum, last: map[string]ledger.Outcome{}, planned: map[string]ledger.Input{},
		unsettled: map[ledger.FileVersion]bool{}, origins: map[int]bool{}, kept: map[int]bool{},
	}
	for _, o := range sum.AllInputs() {
		if !o.Lost {
			c.last[o.URL] = o
		}
	}
	for _, part := range sum.Pending {
		for _, in := range part.Inputs {
			c.planned[in.URL] = in
		}
	}
	for _, file := range w.Files {
		origin, err := d.job.Stage.OriginOf(ctx, sum, file)
		if err != nil {
			return nil, err
		}
		if origin == 0 && !sum.Removals.HasFile(file) {
			return nil, fmt.Errorf("%w: no staged input has the file number %d; stageload withdraw --dry-run INPUT shows an input's", stage.ErrRefused, file)
		}
		c.origins[cmp.Or(origin, file)] = true
	}
	for _, name := range w.Names {
		if sum.Spec.InputFormat.IsServed && !received.IsURL(name) {
			name = received.URL(name)
		}
		if err := c.addName(ctx, name); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(c.kept, func(origin int, _ bool) bool { return c.origins[origin] })
	return c, nil
}

func (c *choice) addName(ctx context.Context, name string) error {
	matches, err := c.matcher(ctx, name)
	if err != nil {
		return err
	}
	hasUnsettled := false
	for _, o := range c.sum.Unsettled {
		if planned, isPlanned := c.planned[o.URL]; matches(o.URL) && (!isPlanned || planned.Version != o.Version) {
			c.unsettled[o.FileVersion()], hasUnsettled = true, true
		}
	}
	urls := slices.DeleteFunc(slices.Sorted(maps.Keys(c.last)), func(url string) bool { return !matches(url) })
	givenUp := slices.IndexFunc(urls, c.isGivenUp)
	if !hasUnsettled && givenUp < 0 && name != filename.Stdin {
		return c.addStaged(ctx, name, matches, urls)
	}
	kept := c.draft.history.LogsWithRowsAt(matches)
	switch {
	case hasUnsettled:
		for _, log := range kept {
			c.kept[log.To.Origin] = true
		}
		return nil
	case givenUp >= 0 && len(kept) > 0:
		return fmt.Errorf("%w: %s is given up already, and what was staged before stays. %s", stage.ErrRefused, urls[givenUp], offerLogs(kept))
	case len(kept) > 0:
		return fmt.Errorf("%w: standard input is neither set aside nor waiting. %s", stage.ErrRefused, offerLogs(kept))
	default:
		return fmt.Errorf("%w: %s is neither set aside nor waiting, and has no staged rows; stageload status lists what is left", stage.ErrRefused, name)
	}
}

// isGivenUp reports whether the last file at a URL was withdrawn, or has gone, without being staged.
func (c *choice) isGivenUp(url string) bool {
	last := c.last[url]
	if _, isPlanned := c.planned[url]; isPlanned || c.sum.Removals.HasFile(max(last.To.Origin, last.From.Origin)) {
		return false
	}
	return last.Verdict == ledger.GivenUp || last.Verdict == ledger.SetAside || last.Verdict == ledger.Waiting || last.Verdict == ledger.Partial
}

// matcher returns a test of whether a name fits a URL.
func (c *choice) matcher(ctx context.Context, name string) (func(url string) bool, error) {
	if _, isKnown := c.last[name]; name == filename.Stdin || isKnown && received.IsURL(name) {
		return func(url string) bool { return url == name }, nil
	}
	glob, err := find.RealPattern(ctx, c.draft.job.Store, name)
	return find.Exclusions{glob}.Match, err
}

// addStaged adds the staged and planned logs that a name means. The stage has outcomes for some of their URLs.
func (c *choice) addStaged(ctx context.Context, name string, matches func(string) bool, urls []string) error {
	present, err := find.Query{Patterns: []string{name}, AllowEmpty: true}.Find(ctx, c.draft.job.Store, c.draft.job.Stage.URL)
	if err != nil {
		return err
	}
	for _, file := range present {
		urls = append(urls, file.URL)
	}
	for url := range c.planned {
		if matches(url) {
			urls = append(urls, url)
		}
	}
	slices.Sort(urls)
	isFound := false
	for _, url := range slices.Compact(urls) {
		origin, err := c.logAt(ctx, url)
		if err != nil {
			return err
		}
		if origin != 0 {
			c.origins[origin], isFound = true, true
		}
	}
	if !isFound && received.IsURL(name) {
		return fmt.Errorf("%w: %s is not staged; name an upload as its statement did, with any folder, or by a glob such as '**/orders.csv'", stage.ErrRefused, name)
	}
	if !isFound {
		return fmt.Errorf("%w: %s is not staged, set aside or waiting; check the path and --stage", stage.ErrRefused, name)
	}
	return nil
}

// logAt returns the origin of the log that a URL holds or last held, or 0 if it is none that the stage knows.
func (c *choice) logAt(ctx context.Context, url string) (int, error) {
	file, err := c.draft.job.Store.Stat(ctx, url)
	isGone := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isGone {
		return 0, err
	}
	if in, isPlanned := c.planned[url]; isPlanned && (isGone || in.Version == file.Version) {
		return in.Origin(), nil
	}
	last, history := c.last[url], c.draft.history
	log := history.Log(max(last.To.Origin, last.From.Origin))
	if !isGone && file.Version != last.Version {
		return c.logOfChanged(ctx, file, log)
	}
	switch {
	case log == nil:
		return 0, nil
	case !log.HasRows():
	case last.Verdict == ledger.Copy && (isGone || !c.holds(ctx, url, log) || c.holds(ctx, log.At.URL, log)):
		return 0, fmt.Errorf("%w: %s is a copy that gave no rows. %s", stage.ErrRefused, url, offerLogs([]*plan.Log{log}))
	case isGone:
		if held := history.LogsLastSeenAt(url); len(held) > 1 {
			return 0, fmt.Errorf("%w: %s is gone, and has been several files. %s", stage.ErrRefused, url, offerLogs(held))
		}
	}
	return log.To.Origin, nil
}

// logOfChanged is logAt for a file that no run has seen as it is now. Its path has had an earlier log, or nil.
func (c *choice) logOfChanged(ctx context.Context, file store.File, earlier *plan.Log) (int, error) {
	log, err := c.recognise(ctx, file)
	switch {
	case err != nil:
		return 0, err
	case log != nil:
		return log.To.Origin, nil
	case earlier == nil:
		return 0, nil
	case !earlier.HasRows():
		return earlier.To.Origin, nil
	default:
		return 0, fmt.Errorf("%w: %s is another file than the one that was staged, and no run has seen it yet. If you mean the new one, move it away. %s",
			stage.ErrRefused, file.URL, offerLogs([]*plan.Log{earlier}))
	}
}

// recognise returns the log that a run would take a file to be, grown or not, or nil.
func (c *choice) recognise(ctx context.Context, file store.File) (*plan.Log, error) {
	history, spec := c.draft.history, c.sum.Spec
	if spec.IsUndecided() {
		return nil, nil
	}
	prober, err := source.NewProber(c.draft.job.Store, history, spec.InputFormat)
	if err != nil {
		return nil, err
	}
	probes, err := prober.ProbeAll(ctx, []store.File{file}, ledger.Auto)
	if err != nil {
		return nil, err
	}
	log := history.Recognise(probes[0])
	if log == nil || !c.holds(ctx, file.URL, log) { // A plan leaves it to staging to check a log that has grown.
		return nil, nil
	}
	return log, nil
}

// holds reports whether a file is proven to start with all of a log.
func (c *choice) holds(ctx context.Context, url string, log *plan.Log) bool {
	format, err := registry.New(c.sum.Spec.InputFormat)
	if err != nil {
		return false
	}
	holds, err := source.Holds(ctx, c.draft.job.Store, url, log.To, format.NewReader())
	return holds && err == nil
}

// offerLogs says how to take back each of the latest of some logs.
func offerLogs(logs []*plan.Log) string {
	const most = 3
	var offers []string
	for _, log := range slices.Backward(logs[max(len(logs)-most, 0):]) {
		offers = append(offers, fmt.Sprintf("--file %d for the %d rows of %s", log.To.Origin, log.To.Rows, log.At.URL))
	}
	if len(logs) > most {
		offers = append(offers, fmt.Sprintf("and there are %d more", len(logs)-most))
	}
	return "To delete staged rows, run stageload withdraw with " + strings.Join(offers, ", or ")
}
