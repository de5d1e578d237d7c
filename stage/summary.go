package stage

import (
	"context"
	"slices"
	"time"

	"stageload/stage/clock"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// Summary is the sum of a stage's batches and manifests.
type Summary struct {
	Batches int        // entries in the ledger; 0 if the stage does not exist yet
	Parts   int        // in all of them
	Spec    specs.Spec // of the last batch
	// FirstBatch is the first with the spec's ID. Earlier ones hold no rows, and are void.
	FirstBatch int
	// LastFile is the highest file number that is in use. An input that adds nothing uses none.
	LastFile   int
	Tables     []Totals // by shard
	Digests    []Digest // of each shard's chunks
	Rejects    int64
	Filtered   int64            // lines, of withdrawn inputs too
	Stderr     int64            // likewise
	dormant    *DormantInputs   // which come before Inputs
	Inputs     []ledger.Outcome // in ledger order, less some that later ones replace
	Unsettled  []ledger.Outcome // the inputs with lines that are neither staged nor given up
	Misread    []ledger.Misread // what the release of format 1 staged without some settings
	Newest     time.Time        // of the rows that are not dated in the future
	Pending    []ledger.Part    // parts that have no manifest
	Removals   ledger.Removals  // of all batches, and of the inputs that supersede others
	PeriodRows PeriodRows
	// RejectsByFile has the files with rejects. Rejects leaves out those that are withdrawn.
	RejectsByFile []FileRejects
	Clock         clock.Clock
	Calendar      Calendar
	Refreshes     Refreshes
}

// Staged returns the totals over all tables.
func (s *Summary) Staged() Totals { return sumOf(s.Tables) }

// HasTakenLines reports whether the stage has rows, has left lines out on purpose, or has rejects of uploads, which
// cannot be read again. Until then it may start anew.
func (s *Summary) HasTakenLines() bool {
	return s.Staged().Rows+s.Filtered+s.Stderr > 0 || s.Spec.InputFormat.IsServed && len(s.RejectsByFile) > 0
}

// SetAside returns the inputs that were set aside and have not been staged since.
func (s *Summary) SetAside() []ledger.Outcome {
	return slices.DeleteFunc(slices.Clone(s.Unsettled), func(o ledger.Outcome) bool { return o.Verdict != ledger.SetAside })
}

// Read sums up the stage as it is now. It reads only what the checkpoint and earlier calls have not covered.
func (s *Stage) Read(ctx context.Context) (*Summary, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.finished == nil {
		saved, err := s.loadCheckpoint(ctx)
		if err != nil {
			return nil, err
		}
		if err := s.Ledger.CheckNoGaps(ctx); err != nil {
			return nil, err
		}
		s.finished = saved
		s.Ledger.NoteFinished(saved.Batches)
	}
	sum := s.finished // advanced in place up to the first unfinished batch
	for {
		batch, err := s.Ledger.NextBatch(ctx, sum.Batches+1)
		if err != nil {
			return nil, err
		}
		if batch == nil {
			return sum.clone(), nil
		}
		manifests, err := s.Ledger.Manifests(ctx, batch)
		if err != nil {
			return nil, err
		}
		if sum == s.finished && slices.Contains(manifests, nil) {
			sum = sum.clone()
		}
		sum.add(batch, manifests)
		if sum == s.finished {
			s.unsaved += 1 + len(manifests)
			s.Ledger.NoteFinished(sum.Batches)
		}
	}
}

// clone returns a summary that can grow apart from s.
func (s *Summary) clone() *Summary {
	c := *s
	c.Tables, c.Inputs = slices.Clone(s.Tables), slices.Clip(s.Inputs)
	c.Digests, c.Calendar = slices.Clone(s.Digests), s.Calendar.clone()
	c.Misread, c.RejectsByFile = slices.Clip(s.Misread), slices.Clip(s.RejectsByFile)
	return &c
}

func (s *Summary) add(batch *ledger.Batch, manifests []*ledger.Manifest) {
	dated := s.Clock.At(batch.Created)
	if batch.Spec.ID != s.Spec.ID || s.Batches == 0 {
		shards := batch.Spec.Layout.Routing.Shards
		var kept Summary
		if s.Spec.IsUndecided() { // its inputs were unreadable under any settings
			kept = *s
		}
		*s = Summary{
			dormant: kept.dormant, Inputs: kept.Inputs, Unsettled: kept.Unsettled,
			FirstBatch: batch.Number, Tables: make([]Totals, shards), Digests: make([]Digest, shards),
		}
	}
	batch, misread := batch.RestoreZeros(s.Spec, manifests)
	s.Misread = append(s.Misread, misread...)
	s.Batches, s.Parts = batch.Number, batch.PartsBefore+len(batch.Parts)
	if !isLeftOutUpload(manifests) || !s.HasTakenLines() { // Such an upload must not add the columns that it has named.
		s.Spec = batch.Spec
	}
	s.remove(batch.Removes)
	s.beginRefreshStep(batch)
	s.Newest = newestAfter(s.Newest, batch, manifests)
	before := len(s.Inputs)
	for _, outcome := range batch.Passed {
		s.addOutcome(outcome)
	}
	for i, m := range manifests {
		if m != nil {
			s.addManifest(m)
			continue
		}
		part := batch.Part(i + 1)
		s.Pending = append(s.Pending, part)
		for _, input := range part.Inputs {
			s.LastFile = max(s.LastFile, input.File)
		}
	}
	s.Unsettled = stillUnsettled(s.Unsettled, batch, s.Inputs[before:])
	s.endRefreshStep(batch, s.Inputs[before:])
	s.Clock = dated
	s.Calendar.add(batch, manifests, dated, s.LastFile)
}

func (s *Summary) addManifest(m *ledger.Manifest) {
	addDigests(s.Digests, m)
	s.PeriodRows = s.PeriodRows.with(m, len(s.Tables), s.Removals)
	for _, c := range m.Chunks {
		s.Tables[c.Shard].Add(totalsOf(c))
	}
	for _, outcome := range m.Inputs {
		s.addOutcome(outcome)
	}
}

func (s *Summary) addOutcome(outcome ledger.Outcome) {
	if outcome.Rejects > 0 && !s.Removals.HasFile(outcome.File) {
		s.Rejects += outcome.Rejects
		rejects := FileRejects{File: outcome.File, Rejects: outcome.Rejects}
		if outcome.DeletedLine > 0 {
			rejects.URL, rejects.DeletedLine = outcome.URL, outcome.DeletedLine
		}
		s.RejectsByFile = append(s.RejectsByFile, rejects)
	}
	s.Filtered, s.Stderr = s.Filtered+outcome.Filtered, s.Stderr+outcome.Stderr
	s.remove(ledger.Removals{Files: outcome.Supersedes})
	if outcome.Lines > 0 || outcome.To.Origin == outcome.File {
		s.LastFile = max(s.LastFile, outcome.File)
	}
	s.Inputs = append(s.Inputs, outcome)
}

// FileRejects counts the rejects of one file number.
type FileRejects struct {
	File    int
	Rejects int64
	// URL and DeletedLine are set for a reject that no part has, as in Outcome.
	URL         string
	DeletedLine int64
}

func (s *Summary) isPending(id ledger.PartID) bool {
	_, found := slices.BinarySearchFunc(s.Pending, id, func(p ledger.Part, id ledger.PartID) int { return p.ID.Compare(id) })
	return found
}

// NextMasking returns the masking of a batch that is to follow, with AfterFile set.
func (s *Summary) NextMasking(m specs.Masking) specs.Masking {
	was := s.Spec.Masking
	switch {
	case !m.IsOn():
		m.AfterFile = 0
	case m.MayHideMore(was):
		m.AfterFile = s.LastFile
	default:
		m.AfterFile = was.AfterFile
	}
	return m
}

// remove adds to the summary's removals, and takes the rejects of newly withdrawn files out of its count.
func (s *Summary) remove(more ledger.Removals) {
	before := s.Removals
	s.Removals = before.With(more)
	if len(s.Removals.Files) == len(before.Files) {
		return
	}
	// A planned input may never use its number, and no other must get it.
	s.LastFile = max(s.LastFile, slices.Max(s.Removals.Files))
	for _, f := range s.RejectsByFile {
		if s.Removals.HasFile(f.File) && !before.HasFile(f.File) {
			s.Rejects -= f.Rejects
		}
	}
}

// newestAfter returns the time of the newest row once a batch is added. It forgets one that only
// a wrong clock made plausible.
func newestAfter(newest time.Time, batch *ledger.Batch, manifests []*ledger.Manifest) time.Time {
	if newest.After(batch.LatestPlausible()) {
		newest = time.Time{}
	}
	for _, m := range manifests {
		if m != nil && m.Newest.After(newest) {
			newest = m.Newest
		}
	}
	return newest
}
