package refresh

import (
	"cmp"
	"slices"

	"stageload/stage"
	"stageload/stage/ledger"
)

// Choice is what a run is to do. The zero value is to do nothing.
type Choice struct {
	// Joins says that the open refresh goes on.
	Joins bool
	// Files are to be a new refresh, unless they hold just what the current one does.
	Files Export
	// Dropped are the other files that are new, and are never to be staged as they are now.
	Dropped Export
	// Doubt, if set, forbids that new refresh. It matches ErrUnclear, unless a store has failed.
	Doubt error
}

// Choose decides which inputs are the whole contents.
func Choose(f Findings, contents Contents) Choice {
	open := f.Refreshes.Open
	if open == nil {
		return f.chooseAnew(contents)
	}
	members := Export(open.Files)
	unsettled := f.New.where(members.has())
	f.New = f.New.where(not(members.has()))
	var c Choice
	switch {
	case f.joins(contents):
		if contents == Auto {
			c.Doubt = f.doubtOfFixes()
		}
		c.Joins = c.Doubt == nil
	case f.New.hasSamePaths(members) && contents == New:
		c.Files = f.New
	case f.New.hasSamePaths(members) && contents == Auto:
		c = Choice{Files: f.New, Doubt: cmp.Or(f.doubtOfMixed(f.New), f.doubtOfPause(f.New))}
	case contents != Auto || f.supersedesOpen():
		f.Refreshes.GivenUp = members
		c = f.chooseAnew(contents)
	default:
		return Choice{Doubt: f.doubtOfOpen()}
	}
	if len(c.Files) > 0 {
		c.Dropped = append(c.Dropped, unsettled.where(not(c.Files.has()))...)
	}
	return c
}

// joins reports whether all that is new are fixed versions of some of the open refresh's files.
func (f Findings) joins(contents Contents) bool {
	open := f.Refreshes.Open
	members := Export(open.Files)
	if chosen, isKnown := f.named(contents); isKnown && len(chosen) > 0 && !chosen.hasSamePaths(members) {
		return false
	}
	fixed := f.New.where(Unstaged(open).hasPath())
	return len(fixed) == len(f.New) && len(fixed) < len(members)
}

// supersedesOpen reports whether nothing of the open refresh could belong with the new files.
func (f Findings) supersedesOpen() bool {
	open := f.Refreshes.Open
	members, unstaged := Export(open.Files), Unstaged(open)
	if len(unstaged) == 0 && open.Staged().Rows == 0 {
		return true
	}
	staged := members.where(not(unstaged.has()))
	return len(members.where(f.Listed.has())) == 0 && len(staged.where(not(f.New.hasPath()))) == 0
}

// named returns the files that All or Latest stands for. It reports false for any other choice, or if they are not known.
func (f Findings) named(contents Contents) (_ Export, isKnown bool) {
	if contents == Latest {
		return f.Listed.latest()
	}
	return f.Listed, contents == All
}

func (f Findings) chooseAnew(contents Contents) (c Choice) {
	switch files, isKnown := f.named(contents); {
	case isKnown:
		c.Files = files
	case contents == Latest:
		return Choice{Doubt: errUnordered}
	default:
		c.Files = f.New.where(not(f.isArchived()))
	}
	c.Dropped = f.New.where(not(c.Files.has()))
	if contents != Auto || len(c.Files) == 0 {
		return c
	}
	if siblings := f.siblings(c.Files); len(siblings) > 0 {
		return Choice{Files: slices.Concat(c.Files, siblings), Doubt: f.doubtOfSiblings(c.Files, siblings)}
	}
	c.Doubt = cmp.Or(f.doubtOfSeveral(c.Files), f.doubtOfBackups(c.Files), f.doubtOfOlder(c.Files),
		f.doubtOfMixed(c.Files), f.doubtOfPause(c.Files), f.doubtOfFewer(c.Files))
	return c
}

// isArchived returns a test of whether a file is an outdated export that has been compressed since.
func (f Findings) isArchived() func(ledger.FileVersion) bool {
	newest, isListed := slices.Concat(f.current(), f.New).dating().last, f.Listed.hasPath()
	hasPartitions := f.current().dating().isSeveral
	return func(file ledger.FileVersion) bool {
		was, at := ledger.FileVersion{URL: uncompressed(file.URL)}, parseName(file.URL).at
		return !at.IsZero() && newest.Sub(at) >= leastInterval && !isListed(was) && f.HasGivenRows(was.URL) && !hasPartitions
	}
}

// siblings returns the untouched files that some new ones may belong with.
func (f Findings) siblings(files Export) Export {
	if f.Refreshes.Since == 0 { // They have been appended.
		return f.Listed.where(not(f.New.has()))
	}
	earlier := []Export{f.current()}
	if len(f.Refreshes.GivenUp) > 1 {
		earlier = append(earlier, f.Refreshes.GivenUp)
	}
	isNew, isListed, isListedPath := f.New.has(), f.Listed.has(), f.Listed.hasPath()
	for _, export := range earlier {
		isRewritten := len(files.where(export.hasPath())) > 0
		untouched := export.where(func(file ledger.FileVersion) bool {
			return isListed(file) && !isNew(file) || isRewritten && !isListedPath(file) && f.IsUntouched(file)
		})
		now, was := files.dating(), export.dating()
		// Other dates are a doubt of their own.
		hasOtherDates := !was.isSeveral && now.isSeveral && countShared(now.dates, was.dates) == 0
		if len(untouched) > 0 && !now.follows(was) && !was.isAfter(now) && !hasOtherDates {
			return untouched
		}
	}
	// A part of a still earlier export may be back as it was, if it was copied with its time.
	dates, isCurrent, isGivenUp := files.dating().dates, f.current().has(), Export(f.Refreshes.GivenUp).has()
	return f.Listed.where(func(file ledger.FileVersion) bool {
		return !isNew(file) && !isCurrent(file) && !isGivenUp(file) && dates[parseName(file.URL).date]
	})
}

// Unstaged returns the files of a refresh that it still lacks.
func Unstaged(r *stage.Refresh) Export {
	isStaged := map[string]bool{}
	for _, o := range r.Inputs {
		isStaged[o.URL] = o.Verdict == ledger.Staged || o.Verdict == ledger.Known || o.Verdict == ledger.Copy
	}
	return Export(r.Files).where(func(f ledger.FileVersion) bool { return !isStaged[f.URL] })
}
