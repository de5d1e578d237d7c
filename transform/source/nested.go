package source

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
	"stageload/transform/filename"
	"stageload/transform/plan"
)

// firstWindow is how much of files that start alike is compared at first. Those that are still alike
// are compared over 16 times as much, and so on.
const firstWindow = 64 << 10

// findNested sets the Whole and the Prefixes of the probes that may start with one another.
func (p *Prober) findNested(ctx context.Context, probes []plan.Probe) error {
	groups := map[fingerprint.Mark][]*plan.Probe{}
	var keys []fingerprint.Mark
	for _, probe := range probes {
		if _, isKey := groups[probe.Key]; !isKey && probe.Key != "" {
			groups[probe.Key], keys = nil, append(keys, probe.Key)
		}
	}
	for i := range probes {
		probe := &probes[i]
		for mark := range probe.Head.Marks() {
			if group, isKey := groups[mark]; isKey && mayBeNew(probe) {
				groups[mark] = append(group, probe)
			}
		}
	}
	for _, key := range keys {
		if err := p.findNestedIn(ctx, key, groups[key], firstWindow); err != nil {
			return err
		}
	}
	for i := range probes {
		slices.Sort(probes[i].Prefixes)
		probes[i].Prefixes = slices.Compact(probes[i].Prefixes)
	}
	return nil
}

func mayBeNew(probe *plan.Probe) bool {
	isStaged := func(r plan.Relation) bool { return r.Match == plan.Same || r.Match == plan.Longer }
	return probe.Verdict == "" && probe.URL != filename.Stdin && probe.Identity != ledger.ByPath && !slices.ContainsFunc(probe.Relations, isStaged)
}

// findNestedIn finds which files of a group start with those that have its key, and end within a window.
func (p *Prober) findNestedIn(ctx context.Context, key fingerprint.Mark, group []*plan.Probe, window int64) error {
	isKeyed := func(probe *plan.Probe) bool { return probe.Key == key }
	if len(group) < 2 || !slices.ContainsFunc(group, isKeyed) {
		return nil
	}
	found, err := p.hashAll(ctx, group, []int64{window}, isKeyed)
	if err != nil {
		return err
	}
	var sizes []int64
	wholes, alike := map[string]bool{}, map[string][]*plan.Probe{}
	for i, probe := range group {
		if found[i].ended {
			probe.Whole, probe.Prefixes = found[i].whole, append(probe.Prefixes, found[i].whole)
			sizes, wholes[probe.Whole] = append(sizes, found[i].size), true
		} else if found[i].whole != "" {
			alike[found[i].whole] = append(alike[found[i].whole], probe)
		}
	}
	if len(sizes) > 0 {
		slices.Sort(sizes)
		if err := p.findPrefixes(ctx, group, slices.Compact(sizes), wholes); err != nil {
			return err
		}
	}
	for _, longer := range alike {
		if err := p.findNestedIn(ctx, key, longer, 16*window); err != nil {
			return err
		}
	}
	return nil
}

func (p *Prober) findPrefixes(ctx context.Context, group []*plan.Probe, sizes []int64, wholes map[string]bool) error {
	return p.forEachReadable(ctx, group, func(_ int, c comparison) error {
		found, err := c.hashPrefixes(ctx, c.file.URL, sizes)
		for _, hash := range found.hashes {
			if wholes[hash] {
				c.file.Prefixes = append(c.file.Prefixes, hash)
			}
		}
		return err
	})
}

func (p *Prober) hashAll(ctx context.Context, group []*plan.Probe, sizes []int64, isWanted func(*plan.Probe) bool) ([]prefixes, error) {
	found := make([]prefixes, len(group))
	return found, p.forEachReadable(ctx, group, func(i int, c comparison) (err error) {
		if isWanted(c.file) {
			found[i], err = c.hashPrefixes(ctx, c.file.URL, sizes)
		}
		return err
	})
}

// forEachReadable takes a step with every file of a group that can still be read, on several threads.
func (p *Prober) forEachReadable(ctx context.Context, group []*plan.Probe, step func(int, comparison) error) error {
	var threads errgroup.Group
	threads.SetLimit(p.Threads)
	for i, probe := range group {
		threads.Go(func() error {
			if probe.Verdict != "" || ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err := step(i, p.newComparison(probe)); err != nil {
				return p.failed(ctx, probe, err)
			}
			return nil
		})
	}
	return threads.Wait()
}
