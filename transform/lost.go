package transform

import (
	"context"
	"slices"

	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform/filename"
	"stageload/transform/plan"
	"stageload/transform/source"
)

// departed returns the unsettled inputs that are no longer there as they were.
func (r *run) departed(ctx context.Context, list *listing, probes []plan.Probe) []ledger.Outcome {
	if len(r.history.Unsettled()) == 0 {
		return nil
	}
	probed := map[ledger.FileVersion]bool{}
	for _, probe := range probes {
		probed[probe.FileVersion()] = true
	}
	return slices.DeleteFunc(slices.Clone(r.history.Unsettled()), func(o ledger.Outcome) bool {
		version, isListed := list.versions[o.URL]
		return probed[o.FileVersion()] || isListed && version == o.Version || !isListed && !source.HasChanged(ctx, r.job.Store, o.FileVersion())
	})
}

// addLost sets aside the unsettled inputs that no file accounts for. One listing may miss a file
// that is being renamed, so it takes two in a row that agree, with nothing moving meanwhile.
func (r *run) addLost(ctx context.Context, list *listing, todo *plan.Plan) error {
	isSteady := r.previous != nil && list.hasSameArchive(r.previous) &&
		!slices.ContainsFunc(todo.NotStaged, func(o ledger.Outcome) bool { return o.Verdict == ledger.Moved })
	for _, o := range todo.Missing {
		if r.job.Refresh.IsWanted && list.has(o.URL) { // whatever is at its path takes its place in the export
			todo.Succeeded = append(todo.Succeeded, o.FileVersion())
			continue
		}
		if o.Lost || r.job.Inputs.Exclude.Match(o.URL) {
			continue
		}
		gone, err := source.IsGone(ctx, r.job.Store, o.URL)
		if err != nil {
			return err
		}
		switch {
		case !gone && !list.has(o.URL): // it has changed, and is no input of this run
		case gone && r.isBetweenNames(ctx, list, o.URL):
		case isSteady && r.missing[o.FileVersion()]:
			todo.ToRecord = append(todo.ToRecord, lostOrDeleted(o))
		default:
			r.missing[o.FileVersion()], r.moved = true, true
		}
	}
	return nil
}

// isBetweenNames reports whether a container's log that is gone has a rotation which a run has not listed.
// A link to it leads nowhere until the runtime starts the next file, and then brings the rotations again.
func (r *run) isBetweenNames(ctx context.Context, list *listing, url string) bool {
	name := filename.Parse(url)
	if !name.IsContainerLog() || !store.OnDisk(url) {
		return false
	}
	entries, _ := r.job.Store.List(ctx, name.Folder) // a folder that is gone has none
	return slices.ContainsFunc(entries, func(entry store.File) bool {
		return filename.Parse(entry.URL).Live == name.Live && !list.has(entry.URL) && !r.job.Inputs.Exclude.Match(entry.URL) &&
			(entry.URL == url || filename.IsRotationOf(name.Folder+name.Live, entry.URL))
	})
}

// lostOrDeleted sets aside an input that is gone, unless that is the usual end of such a file.
func lostOrDeleted(o ledger.Outcome) ledger.Outcome {
	if deleted, isSettled := plan.Deleted(o); isSettled {
		return deleted
	}
	return plan.Lost(o)
}
