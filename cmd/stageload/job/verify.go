package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"stageload/cmd/stageload/job/status"
	"stageload/loadinfile/recovery"
	"stageload/loadinfile/verify"
	"stageload/stage"
)

// VerifyOptions are what only Verify is told.
type VerifyOptions struct {
	Since Since
	// Shared says that others write to the tables too, so rows with other keys are no strays.
	Shared bool
	// Meter, if set, follows the rows that are read.
	Meter verify.Meter
}

// VerifyResult is how the tables compare with the stage.
type VerifyResult struct {
	Passed     bool                 `json:"passed"`
	FirstBatch int                  `json:"first_batch"`
	LastBatch  int                  `json:"last_batch"`
	Tables     []verify.TableResult `json:"tables"`
	Unstaged   []string             `json:"not_staged"`
	SetAside   []status.InputNote   `json:"set_aside"`
	Rejects    int64                `json:"rejects"`
	Seconds    float64              `json:"seconds"`

	// Partial says that earlier batches were left out.
	Partial bool `json:"-"`

	openRefresh string // what it lacks, if there is one
}

// Verify proves that the tables hold exactly the staged rows. If they do not, its error matches
// verify.ErrMismatch.
func Verify(ctx context.Context, j *Job, options VerifyOptions) (Result, error) {
	if len(j.Load.Databases) == 0 {
		return Result{}, ErrNoDatabase
	}
	s, err := j.openExisting(ctx)
	r := Result{Misread: s.misread}
	if err != nil {
		return r, err
	}
	sum := s.summary
	first, err := options.Since.firstBatch(ctx, s.stage, sum)
	if err != nil {
		return r, err
	}
	started := time.Now()
	v := &VerifyResult{
		FirstBatch: first, LastBatch: sum.Batches, Partial: first > sum.FirstBatch, Rejects: sum.KeptRejects(),
		Tables: []verify.TableResult{}, Unstaged: unstagedInputs(sum, first), SetAside: status.InputNotes(sum.SetAside()),
	}
	if current := sum.Refreshes.Current; current != nil {
		v.Partial, first = first > current.First, max(first, current.First)
		v.FirstBatch = first
	}
	if sum.Refreshes.Open != nil {
		v.openRefresh = sum.WhyRefreshIsOpen()
	}
	if !s.spec.IsUndecided() {
		if err := j.checkTargets(s.spec); err != nil {
			return r, err
		}
		scope := verify.Scope{FirstBatch: first, Partial: v.Partial, Shared: options.Shared, TmpDir: j.Transform.TmpDir, Meter: options.Meter}
		v.Tables, err = j.verifyTables(ctx, s, scope, &r)
		if len(v.Tables) == 0 || ctx.Err() != nil {
			return r, err
		}
		if err := j.checkCurrent(ctx, s, v.Tables); err != nil {
			return r, err
		}
	}
	err = errors.Join(v.failure(), err)
	v.Passed, v.Seconds = err == nil, secondsSince(started)
	r.Verify = v
	for _, t := range v.Tables {
		r.Rows += t.Matched
		r.Chunks += t.Chunks
	}
	return r, err
}

// checkCurrent refuses a stale stage if there are findings, since those could be of rows that were withdrawn later.
func (j *Job) checkCurrent(ctx context.Context, s openedStage, tables []verify.TableResult) error {
	var findings []verify.Finding
	for _, t := range tables {
		findings = append(findings, t.Findings...)
	}
	if len(findings) == 0 || slices.ContainsFunc(findings, func(f verify.Finding) bool { return f.Kind == verify.OtherStage }) {
		return nil
	}
	if err := recovery.CheckAllCurrent(ctx, s.stage, s.spec, j.Load.Databases); errors.As(err, new(recovery.StaleError)) {
		return err
	}
	return nil
}

// unstagedInputs names the inputs that are planned and have no chunks yet.
func unstagedInputs(sum *stage.Summary, firstBatch int) []string {
	urls := []string{}
	for _, part := range sum.Pending {
		for _, input := range part.Inputs {
			if part.ID.Batch >= firstBatch {
				urls = append(urls, input.URL)
			}
		}
	}
	return urls
}

// failure says in a line why the tables do not pass, or is nil.
func (r *VerifyResult) failure() error {
	var wrong []string
	unfinished := len(r.Unstaged) > 0
	for _, t := range r.Tables {
		unfinished = unfinished || t.Unfinished
		if len(t.Findings) > 0 {
			wrong = append(wrong, t.Table+": "+DescribeFinding(t.Findings[0]))
		}
	}
	switch {
	case len(wrong) > 1:
		return fmt.Errorf("%w in %s, first in %s", verify.ErrMismatch, english.Plural(len(wrong), "table", ""), wrong[0])
	case len(wrong) == 1:
		return fmt.Errorf("%w in %s", verify.ErrMismatch, wrong[0])
	case r.openRefresh != "":
		return fmt.Errorf("%w: the tables are as they were before the last refresh, since %s", verify.ErrMismatch, r.openRefresh)
	case unfinished:
		return fmt.Errorf("%w: %s is planned and not staged; run stageload transform, then load",
			verify.ErrMismatch, cmp.Or(cmp.Or(r.Unstaged...), "new input"))
	case len(r.SetAside) > 0:
		return fmt.Errorf("%w: %s is set aside, so the tables lack its lines; fix it and run again, or give it up with stageload withdraw",
			verify.ErrMismatch, r.SetAside[0].Input)
	default:
		return nil
	}
}

// DescribeFinding writes one like "2 rows changed: a.log line 7, b.log line 9".
func DescribeFinding(f verify.Finding) string {
	text := english.Plural(int(f.Rows), "row", "") + " " + string(f.Kind)
	switch f.Kind {
	case verify.MissingTable:
		return "the table is missing; " + f.Detail
	case verify.OtherStage:
		return f.Detail
	case verify.MissingColumn, verify.MissingIndex, verify.NotSwapped:
		return string(f.Kind) + " " + f.Detail
	case verify.Stray:
		text = english.Plural(int(f.Rows), "stray row", "")
	}
	if f.AtLeast {
		text = "at least " + text
	}
	separator := ": "
	for _, p := range f.Places {
		text += separator + p.String()
		separator = ", "
	}
	if f.More && len(f.Places) > 0 {
		text += ", and more"
	}
	if f.Detail != "" {
		text += "; " + f.Detail
	}
	return text
}
