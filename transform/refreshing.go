package transform

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/filename"
	"stageload/transform/logformat/registry"
	"stageload/transform/pathfield"
	"stageload/transform/plan"
	"stageload/transform/refresh"
	"stageload/transform/setup"
	"stageload/transform/source"
)

// ErrNoRows marks an export that would empty the tables.
var ErrNoRows = errors.New("gives no rows")

const giveUpRefresh = "give the refresh up with stageload withdraw --open-refresh"

// checkRefresh refuses to append to a stage that refreshes, and to refresh from what cannot be known to be whole.
func (r *run) checkRefresh(sum *stage.Summary, spec specs.Spec) error {
	inputFormat := spec.InputFormat
	switch {
	case !r.job.Refresh.IsWanted && sum.Refreshes.Since > 0:
		return fmt.Errorf("%w: the stage %s replaces its tables with each export, and cannot append; pass --replace-table, "+
			"or to append, use another --stage and --table", stage.ErrRefused, r.job.Stage.URL)
	case !r.job.Refresh.IsWanted:
		return nil
	case r.onlyPlans || r.isWorker:
		return fmt.Errorf("%w: --replace-table cannot be shared among workers, since one run must see that the export is whole; use transform or run", setup.ErrSettings)
	case slices.Contains(r.job.Inputs.Patterns, filename.Stdin):
		return fmt.Errorf("%w: --replace-table cannot read standard input, where an export that has broken off looks whole; save it as a file", setup.ErrSettings)
	case !spec.IsUndecided() && !registry.NamesItsFields(inputFormat.Format) && inputFormat.Pattern == "":
		return fmt.Errorf("%w: --replace-table is for exports, and the inputs are logs in the format %s, which grow and rotate; leave it out to load each line once",
			setup.ErrSettings, inputFormat.Format)
	default:
		return nil
	}
}

// steerRefresh takes the next step that starts or ends a refresh, or else narrows a listing to the files that the open one lacks.
// It reports false if the stage must be read again first.
func (r *run) steerRefresh(ctx context.Context, sum *stage.Summary, spec specs.Spec, list *listing) (goesOn bool, err error) {
	if !r.job.Refresh.IsWanted || spec.IsUndecided() {
		return true, nil
	}
	known := under(sum, spec)
	found := r.findForRefresh(ctx, known, spec, list.all)
	choice, open := refresh.Choose(found, r.job.Refresh.Contents), known.Refreshes.Open
	r.result.Known = max(len(found.Listed)-len(found.New)-r.result.Inputs-len(r.result.Refresh.Dropped), 0)
	r.forgetOthers(known.Refreshes.Latest())
	if !choice.Joins {
		step, err := r.refreshStep(ctx, found, spec, choice)
		if err != nil || step.IsZero() && (len(choice.Dropped) == 0 || choice.Doubt != nil) {
			list.rest = nil
			return true, err
		}
		step.LastUpload = found.LastUpload()
		return false, r.recordRefresh(ctx, sum, spec, step, choice.Dropped)
	}
	if unstaged := refresh.Unstaged(open); len(unstaged) > 0 {
		list.rest = unstaged.Among(list.rest)
		return true, nil
	}
	return false, r.completeRefresh(ctx, sum, spec, found)
}

// forgetOthers drops what sampling has noted of files that are not of a refresh, which may be nil.
func (r *run) forgetOthers(latest *stage.Refresh) {
	noted := r.judged
	r.judged = map[string]ledger.Outcome{}
	for i := 0; latest != nil && i < len(latest.Files); i++ {
		if o, isNoted := noted[latest.Files[i].URL]; isNoted {
			r.judged[o.URL] = o
		}
	}
}

// previewRefresh returns those of some files that a run would read for a refresh.
func (r *run) previewRefresh(ctx context.Context, sum *stage.Summary, spec specs.Spec, files []store.File) ([]store.File, error) {
	if err := r.checkRefresh(sum, spec); err != nil {
		return nil, err
	}
	choice := refresh.Choose(r.findForRefresh(ctx, sum, spec, files), r.job.Refresh.Contents)
	if choice.Joins {
		return refresh.Unstaged(sum.Refreshes.Open).Among(files), nil
	}
	return choice.Files.Among(files), choice.Doubt
}

func (r *run) findForRefresh(ctx context.Context, sum *stage.Summary, spec specs.Spec, files []store.File) refresh.Findings {
	history := plan.NewHistory(sum, true, spec.InputFormat.Path)
	found := refresh.Findings{
		Refreshes: sum.Refreshes, HasGivenRows: history.HasDelivered,
		IsUntouched: func(f ledger.FileVersion) bool {
			return !r.job.Inputs.Exclude.Match(f.URL) && !source.HasChanged(ctx, r.job.Store, f)
		},
		IsMarkedWhole: func(e refresh.Export) (bool, error) {
			return source.AreMarkedWhole(ctx, r.job.Store, e.Among(files), e.Folders())
		},
	}
	found.List(files, history.Knows)
	return found
}

// refreshStep returns what the ledger must record of a choice.
func (r *run) refreshStep(ctx context.Context, found refresh.Findings, spec specs.Spec, choice refresh.Choice) (step ledger.RefreshStep, err error) {
	if odd := slices.DeleteFunc(slices.Concat(choice.Files, choice.Dropped).URLs(), utf8.ValidString); len(odd) > 0 {
		return step, fmt.Errorf("%w: the name %s is not UTF-8; rename the file", refresh.ErrUnclear, strconv.Quote(odd[0]))
	}
	if len(choice.Files) == 0 {
		return step, choice.Doubt
	}
	if err := r.checkWritten(ctx, found, choice.Files); err != nil {
		return step, err
	}
	current, isOpen := found.Refreshes.Current, found.Refreshes.Open != nil
	repeats, err := r.repeatsRefresh(ctx, current, spec, choice.Files)
	switch {
	case err != nil:
		return step, err
	case repeats && choice.Doubt != nil: // It stays new, for the rest of its export may yet change.
		r.result.Refresh.IsUnchanged = true
		return step, nil //nolint:nilerr // The doubt does not matter while nothing is swapped.
	case repeats && !isOpen && len(found.New) == 0 && slices.Equal(choice.Files, current.Files):
		return step, nil
	case repeats:
		return ledger.RefreshStep{GivesUp: isOpen, Repeats: choice.Files}, nil
	case choice.Doubt != nil:
		return step, choice.Doubt
	case r.hasStartedRefresh:
		return step, fmt.Errorf("nothing is swapped: the export, %s, changed while it was being staged; run again once it is whole", choice.Files)
	default:
		return ledger.RefreshStep{GivesUp: isOpen, Starts: choice.Files}, nil
	}
}

// checkWritten fails while an export is known to have a writer.
func (r *run) checkWritten(ctx context.Context, found refresh.Findings, files refresh.Export) error {
	sign, err := source.SignOfWriter(ctx, r.job.Store, found.Describe(files), files.Folders())
	if err != nil || sign == "" {
		return err
	}
	return fmt.Errorf("nothing is swapped: the export is still being written, since %s; run again once it is whole", sign)
}

// repeatsRefresh reports whether some files would give just the rows of a refresh, which may be nil.
func (r *run) repeatsRefresh(ctx context.Context, current *stage.Refresh, spec specs.Spec, files refresh.Export) (bool, error) {
	if current == nil || !files.HasSameSizes(current.Files) {
		return false, nil
	}
	if first, err := r.job.Stage.Ledger.Batch(ctx, current.First); err != nil || !first.Spec.Equal(spec) {
		return false, err
	}
	if slices.Equal(files, current.Files) {
		return true, nil
	}
	texts, paths := refresh.TextsOf(current), pathfield.NewReader(spec.InputFormat.Path)
	for _, file := range files {
		in := ledger.Input{File: 1, URL: file.URL, Version: file.Version}
		in.PathValues, _ = paths.Values(file.URL) // A path that lacks them matches no text.
		if read, err := r.attempts().Read(ctx, spec, in); err != nil || !texts.Take(read) {
			return false, err
		}
	}
	return true, nil
}

func (r *run) completeRefresh(ctx context.Context, sum *stage.Summary, spec specs.Spec, found refresh.Findings) error {
	open := sum.Refreshes.Open
	if err := r.checkWritten(ctx, found, open.Files); err != nil {
		return err
	}
	if err := found.DoubtOfEndings(r.job.Refresh.Contents); err != nil {
		return err
	}
	if open.Staged().Rows == 0 && !r.job.Refresh.AllowsNoRows {
		return fmt.Errorf("nothing is swapped: the export, %s, %w. If the table is to be empty, pass --allow-no-rows; if not, export it again, or %s",
			refresh.Export(open.Files), ErrNoRows, giveUpRefresh)
	}
	return r.recordRefresh(ctx, sum, spec, ledger.RefreshStep{Completes: true, LastUpload: found.LastUpload()}, nil)
}

// recordRefresh adds a batch for a step, unless another run has added one first.
func (r *run) recordRefresh(ctx context.Context, sum *stage.Summary, spec specs.Spec, step ledger.RefreshStep, dropped refresh.Export) error {
	batch := r.newBatch(sum, spec, plan.Plan{ToRecord: slices.Concat(dropped.Judged(ledger.GivenUp), refresh.Export(step.Repeats).Judged(ledger.Known))})
	batch.Refresh = step
	if won, err := r.job.Stage.Ledger.Append(ctx, batch); !won {
		return err
	}
	r.noteSpec(sum.Spec, spec)
	r.result.Refresh.Add(step, sum.Refreshes.Open, dropped)
	if step.GivesUp || len(step.Starts) > 0 {
		clear(r.tried)
		clear(r.judged)
	}
	r.hasStartedRefresh = r.hasStartedRefresh || len(step.Starts) > 0
	return nil
}

// concludeRefresh is conclude for a run that must leave no refresh open.
func (r *run) concludeRefresh(ctx context.Context, cause error) (Result, error) {
	result, err := r.conclude(cause, "nothing is swapped. Fix each as its line says and run again; "+
		"to leave one out, name just the export's other files and pass --contents all; or "+giveUpRefresh)
	if err != nil {
		return result, err
	}
	sum, err := r.job.Stage.Read(ctx)
	switch {
	case err != nil:
	case len(sum.SetAside()) > 0 && sum.Refreshes.Open != nil:
		err = fmt.Errorf("nothing is swapped: %s is %w and excluded. If the other inputs are the whole contents, pass --contents all; if not, fix it, or %s",
			sum.SetAside()[0].URL, ErrSetAside, giveUpRefresh)
	case sum.Refreshes.Open != nil:
		err = fmt.Errorf("nothing is swapped: the refresh lacks %s, which is %w; run again with that among the inputs once it is whole, or %s",
			refresh.Unstaged(sum.Refreshes.Open), ledger.ErrUnfinished, giveUpRefresh)
	case sum.Spec.IsUndecided() && len(r.previous.all) > 0:
		err = fmt.Errorf("nothing is swapped: %s %w, and the stage has no columns yet; export it again", r.previous.all[0].URL, ErrNoRows)
	}
	result.Refresh.IsSettled = err == nil
	return result, err
}
