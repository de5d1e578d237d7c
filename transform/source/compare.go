package source

import (
	"context"
	"math"
	"slices"

	"stageload/stage/ledger"
	"stageload/transform/logformat"
	"stageload/transform/plan"
	"stageload/transform/source/parquetfile"
)

// comparison compares one file with the logs that it may be.
type comparison struct {
	prober  *Prober
	file    *plan.Probe
	records *logformat.Reader
}

func (p *Prober) newComparison(file *plan.Probe) comparison {
	return comparison{prober: p, file: file, records: p.Format.NewReader()}
}

// compare relates the file to each log. It stops early if the file is the log that its path held, or has grown from that.
func (p comparison) compare(ctx context.Context, c *Cursor, logs []*plan.Log, groups []*plan.HeadGroup) error {
	if len(logs) > 0 && logs[0] == p.prober.History.OwnLog(p.file.Input) {
		own, match := logs[0], plan.Longer
		// Staging checks a log that has grown, so it need not be read twice.
		isLikely := c.surelyLonger(own.To) && c.head.start.Has(own.LogHead().Last()) && !p.prober.History.IsRetried(p.file.URL)
		if !isLikely || p.prober.History.IsWithdrawnData(p.file.URL, own) {
			var err error
			if match, _, err = c.Resume(own.To); err != nil {
				return err
			}
		}
		if err := p.relate(ctx, own, match); err != nil || match == plan.Longer || match == plan.Same {
			return err
		}
		logs = logs[1:]
	}
	for _, group := range groups {
		found, err := p.pick(ctx, group)
		if err != nil {
			return err
		}
		logs = append(logs, slices.DeleteFunc(found, func(log *plan.Log) bool { return slices.Contains(logs, log) })...)
	}
	return p.compareAll(ctx, logs)
}

// pick returns the longest of a group's logs that the file starts with.
func (p comparison) pick(ctx context.Context, group *plan.HeadGroup) (logs []*plan.Log, err error) {
	found, err := p.hashPrefixes(ctx, p.file.URL, group.Sizes)
	for _, hash := range slices.Backward(found.hashes) {
		for _, log := range group.With(hash) {
			if p.prober.History.MayBe(p.file.Input, log) {
				logs = append(logs, log)
			}
		}
		if len(logs) > 0 {
			break
		}
	}
	return logs, err
}

// compareAll relates the file to several logs. One pass that hashes it at each log's size rules most out.
func (p comparison) compareAll(ctx context.Context, logs []*plan.Log) error {
	var sizes []int64
	var found prefixes
	if len(logs) > 1 && !p.file.IsParquet { // whose footer has ruled most out
		for _, log := range logs {
			sizes = append(sizes, log.To.Bytes)
		}
		slices.Sort(sizes)
		var err error
		if found, err = p.hashPrefixes(ctx, p.file.URL, sizes); err != nil {
			return err
		}
	}
	for _, log := range logs {
		match, err := plan.Differs, error(nil)
		switch at := slices.Index(sizes, log.To.Bytes); {
		case at >= len(found.hashes):
			match = plan.Shorter
		case at < 0 || found.hashes[at] == log.To.Hash:
			match, err = p.resume(ctx, log.To)
		}
		if err == nil {
			err = p.relate(ctx, log, match)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// relate adds a relation, and first tries to settle whether a shorter file is the log's start.
func (p comparison) relate(ctx context.Context, log *plan.Log, match plan.Match) (err error) {
	r := plan.Relation{Log: log, Match: match}
	r.IsUnproven = match == plan.Same && !parquetfile.CoversAll(log.To.Hash) && p.file.Tag != log.At.Tag
	if log.At.URL != p.file.URL && match != plan.Differs {
		r.Stays = p.prober.logStays(ctx, log)
	}
	if match == plan.Shorter && log.At.URL != p.file.URL {
		r.Match, err = p.compareShorter(ctx, log, r.Stays)
	}
	p.file.Relations = append(p.file.Relations, r)
	return err
}

func (p comparison) compareShorter(ctx context.Context, log *plan.Log, stays bool) (plan.Match, error) {
	if stays {
		own, err := p.hashPrefixes(ctx, p.file.URL, []int64{math.MaxInt64})
		if err != nil {
			return plan.Shorter, err
		}
		if match, isKnown := p.compareWithFile(ctx, log, own); isKnown {
			return match, nil
		}
	}
	c, err := p.reopen(ctx, p.file.URL)
	if err != nil {
		return plan.Shorter, err
	}
	defer c.Close()
	return c.compareWithSample(log.Sample, NewRecordHasher(p.prober.InputFormat, p.records))
}

// compareWithFile compares a shorter text with the file that has a log, if that still does.
func (p comparison) compareWithFile(ctx context.Context, log *plan.Log, shorter prefixes) (match plan.Match, isKnown bool) {
	found, err := p.hashPrefixes(ctx, log.At.URL, []int64{shorter.size})
	isUnchanged := err == nil && len(found.hashes) == 1 && !HasChanged(ctx, p.prober.Store, log.At)
	if !isUnchanged {
		sizes := []int64{min(shorter.size, log.To.Bytes), log.To.Bytes, max(shorter.size, log.To.Bytes)}
		found, err = p.hashPrefixes(ctx, log.At.URL, sizes)
		if err != nil || len(found.hashes) < len(sizes) || found.hashes[1] != log.To.Hash {
			return plan.Shorter, false
		}
	}
	if slices.Contains(found.hashes, shorter.whole) {
		return plan.Prefix, true
	}
	return plan.Differs, true
}

// reopen opens a file for another pass. The probed file gives the same bytes as before, or fails.
func (p comparison) reopen(ctx context.Context, url string) (*Cursor, error) {
	if url != p.file.URL {
		return Open(ctx, p.prober.Store, url, p.records)
	}
	return Reopen(ctx, p.prober.Store, p.file.Input, p.records, func(int64) {})
}

func (p comparison) hashPrefixes(ctx context.Context, url string, sizes []int64) (prefixes, error) {
	c, err := p.reopen(ctx, url)
	if err != nil {
		return prefixes{}, err
	}
	defer c.Close()
	return c.hashPrefixes(sizes)
}

func (p comparison) resume(ctx context.Context, staged ledger.Extent) (plan.Match, error) {
	c, err := p.reopen(ctx, p.file.URL)
	if err != nil {
		return plan.Differs, err
	}
	defer c.Close()
	match, _, err := c.Resume(staged)
	return match, err
}
