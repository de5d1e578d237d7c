package source

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/filename"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
	"stageload/transform/plan"
)

// trustedSize is the size from which a renamed file is known by its first lines, size and time, as
// one at its old path is by size and time. A smaller one is cheap to compare whole.
const trustedSize = 1 << 20

// Prober finds out what the planner needs to know of files, by reading them. It is safe for concurrent use.
type Prober struct {
	Store       store.Store
	History     *plan.History
	InputFormat specs.InputFormat
	Format      logformat.Format
	Threads     int
	OnChange    ledger.OnChange

	mu      sync.Mutex
	stays   map[*plan.Log]chan bool // each is looked for once; testing/synctest can wait for a channel, and not for a sync.Once
	earlier []logformat.Format      // see earlierFormats
}

// NewProber returns one for files in a format, with one thread.
func NewProber(files store.Store, history *plan.History, inputFormat specs.InputFormat) (*Prober, error) {
	format, err := registry.New(inputFormat)
	return &Prober{Store: files, History: history, InputFormat: inputFormat, Format: format, Threads: 1}, err
}

// ProbeAll returns a probe for each file. One that cannot be read has a verdict.
func (p *Prober) ProbeAll(ctx context.Context, files []store.File, identity ledger.Identity) ([]plan.Probe, error) {
	probes, needsProbe := make([]plan.Probe, len(files)), p.History.NeedsProbe(files, identity)
	group, probing := errgroup.WithContext(ctx)
	group.SetLimit(p.Threads + 2)
	for i, file := range files {
		probe := &probes[i]
		probe.Input = ledger.Input{URL: file.URL, Version: file.Version, Identity: identity, ByContent: needsProbe(file)}
		if !probe.ByContent {
			continue
		}
		group.Go(func() error {
			if err := context.Cause(probing); err != nil {
				return err
			}
			if err := p.examine(probing, probe); err != nil {
				return p.failed(ctx, probe, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return probes, p.findNested(ctx, probes)
}

// failed gives a file that could not be read its verdict, or returns an error that is transient.
func (p *Prober) failed(ctx context.Context, probe *plan.Probe, cause error) error {
	outcome, err := Diagnose(ctx, p.Store, probe.Input, cause)
	if outcome.Verdict != ledger.SetAside || !p.keepVerdictIfRenamed(ctx, probe) {
		probe.Outcome = outcome
	}
	return err
}

// examine reads a file's head, and as much more as it takes to compare it with the logs that it may be.
func (p *Prober) examine(ctx context.Context, probe *plan.Probe) error {
	file := p.newComparison(probe)
	c, err := Open(ctx, p.Store, probe.URL, file.records)
	if err != nil {
		return err
	}
	defer c.Close()
	probe.Version = c.Version // the name may have passed to another file since it was listed
	probe.Head, probe.Unended, probe.Gist, probe.Key = c.Head(), c.head.unended, c.LooseHashes(), c.head.start.Key()
	probe.IsParquet = c.IsParquet()
	probe.Resembles, probe.IsPending = p.History.Resembled(probe.URL, c.head.start), p.History.IsPending(probe.Input, c.head.start)
	if probe.Head == "" || p.keepVerdictIfRenamed(ctx, probe) {
		return nil
	}
	logs, groups, err := p.candidates(probe, c)
	if err != nil {
		return err
	}
	if probe.URL == filename.Stdin {
		probe.Relations = assumeLonger(logs, c.head.start)
		return nil
	}
	if err := file.compare(ctx, c, logs, groups); err != nil {
		return err
	}
	if len(probe.Relations) == 0 {
		return nil
	}
	return Confirm(ctx, p.Store, probe.Input, file.records)
}

// keepVerdictIfRenamed gives a file that has only been renamed the verdict that it had, and reports whether it did.
func (p *Prober) keepVerdictIfRenamed(ctx context.Context, probe *plan.Probe) bool {
	earlier := p.History.BeforeRename(probe.Input)
	switch {
	case earlier == nil || earlier.URL != probe.URL && !HasChanged(ctx, p.Store, earlier.FileVersion()):
		return false
	case earlier.Repeats && earlier.URL == probe.URL && p.OnChange != earlier.OnChange && p.History.HasGivenRows(probe.URL):
		return false // --on-change may settle it now.
	case earlier.Repeats:
		probe.Verdict, probe.Note, probe.Repeats, probe.RepeatsLog = ledger.SetAside, earlier.Note, true, earlier.RepeatsLog
	case p.History.WasReplacedAt(max(earlier.To.Origin, earlier.From.Origin), probe.URL):
		return false
	case earlier.Advances() || earlier.Verdict == ledger.Known && earlier.From.Origin != 0:
		if probe.Size < trustedSize {
			return false
		}
		probe.Verdict, probe.From.Origin = ledger.Known, max(earlier.To.Origin, earlier.From.Origin)
	case earlier.Verdict == ledger.Copy && filename.IsRotationOf(earlier.URL, probe.URL):
		return false // Nobody rotates a copy, so it may be another host's log.
	default:
		probe.Verdict = ledger.Known
	}
	return true
}

// assumeLonger relates standard input, which cannot be read ahead, to the logs whose head it has.
// Staging it shows the truth.
func assumeLonger(logs []*plan.Log, start plan.Start) (relations []plan.Relation) {
	for _, log := range logs {
		if start.Has(log.LogHead().Last()) {
			relations = append(relations, plan.Relation{Log: log, Match: plan.Longer})
		}
	}
	return relations
}

// logStays reports whether a log is still where it was last seen, grown or not.
func (p *Prober) logStays(ctx context.Context, log *plan.Log) bool {
	p.mu.Lock()
	if p.stays == nil {
		p.stays = map[*plan.Log]chan bool{}
	}
	answer, isAsked := p.stays[log]
	if !isAsked {
		answer = make(chan bool, 1)
		p.stays[log] = answer
	}
	p.mu.Unlock()
	if !isAsked {
		answer <- p.holds(ctx, log)
	}
	stays := <-answer
	answer <- stays
	return stays
}

func (p *Prober) holds(ctx context.Context, log *plan.Log) bool {
	if log.At.URL == filename.Stdin {
		return false
	}
	if !HasChanged(ctx, p.Store, log.At) {
		return true
	}
	holds, err := Holds(ctx, p.Store, log.At.URL, log.To, p.Format.NewReader())
	return holds && err == nil
}
