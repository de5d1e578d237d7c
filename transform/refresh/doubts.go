package refresh

import (
	"errors"
	"fmt"
	"slices"

	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform/filename"
)

// ErrUnclear marks inputs that may not be the whole contents of the tables.
var ErrUnclear = errors.New("nothing is swapped")

var errUnordered = fmt.Errorf("%w: --contents latest cannot put the inputs in order by the dates in their paths; "+
	"name only the files that are the whole contents, and pass --contents all", ErrUnclear)

// howToSay returns what the user must do to make some files the contents.
func (f Findings) howToSay(files Export) string {
	switch latest, isKnown := f.Listed.latest(); {
	case files.hasSamePaths(f.Listed):
		return "pass --contents all"
	case isKnown && files.hasSamePaths(latest):
		return "pass --contents latest"
	default:
		return "name just those files as the inputs, and pass --contents all"
	}
}

func (f Findings) doubtOfSiblings(files, siblings Export) error {
	return fmt.Errorf("%w: new or changed: %s; untouched since an earlier run: %s. If the export is still being written, run again once it is whole. "+
		"If the untouched files belong to it as they are, %s; if the new or changed files alone are the whole contents, pass --contents new",
		ErrUnclear, files, siblings, f.howToSay(slices.Concat(files, siblings)))
}

// withOpen returns the new files, and those of the open refresh that they do not replace.
func (f Findings) withOpen() Export {
	return slices.Concat(f.New, Export(f.Refreshes.Open.Files).where(not(f.New.hasPath())))
}

func (f Findings) doubtOfOpen() error {
	return fmt.Errorf("%w: new or changed: %s; the refresh of %s is still open. If they belong to that export, %s; "+
		"if they alone are the whole contents, pass --contents new, which gives the open refresh up",
		ErrUnclear, f.New, Export(f.Refreshes.Open.Files), f.howToSay(f.withOpen()))
}

// doubtOfSeveral lets files of several dates pass if the last export had some of those too, as partitions do.
func (f Findings) doubtOfSeveral(files Export) error {
	now, was := files.dating(), f.current().dating()
	if !now.isSeveral || was.isSeveral && countShared(now.dates, was.dates) > 0 && countShared(now.shapes, was.shapes) > 0 {
		return nil
	}
	last := "If one of them is the whole contents, name just its files as the inputs, and pass --contents all"
	if latest, isKnown := files.latest(); isKnown && len(latest) < len(files) {
		last = fmt.Sprintf("If the whole contents are only the latest, %s, %s", latest, f.howToSay(latest))
	}
	return fmt.Errorf("%w: the new or changed inputs, %s, have paths like those of several exports. %s; if all are parts of one export, pass --contents new",
		ErrUnclear, files, last)
}

// doubtOfBackups stops at a file that may be an earlier export, which was moved or copied before its path was written again.
func (f Findings) doubtOfBackups(files Export) error {
	isThere, wasThere := files.hasPath(), f.current().hasPath()
	overwritten := map[store.Version]bool{}
	for _, was := range f.current().where(isThere) {
		overwritten[was.Version] = true
	}
	backups := files.where(func(file ledger.FileVersion) bool {
		n := filename.Parse(file.URL)
		return !wasThere(file) && (overwritten[file.Version] || !n.IsLive() && isThere(ledger.FileVersion{URL: n.Folder + n.Live}))
	})
	if len(backups) == 0 {
		return nil
	}
	return fmt.Errorf("%w: the new or changed inputs include %s, which may be kept from an earlier export. If so, leave such files out with --exclude; "+
		"if all are parts of one export, pass --contents new", ErrUnclear, backups)
}

func (f Findings) doubtOfOlder(files Export) error {
	now, was := files.dating(), f.current().dating()
	if !was.isAfter(now) || countShared(now.shapes, was.shapes) == 0 && len(f.current().where(f.Listed.has())) == 0 {
		return nil
	}
	keep := "leave those out with --exclude"
	if latest, _ := f.Listed.latest(); latest.hasSamePaths(f.current()) {
		keep = "pass --contents latest"
	}
	return fmt.Errorf("%w: the new or changed inputs, %s, have an earlier date than the last export, %s. "+
		"To keep that, %s; to go back to the earlier one, pass --contents new", ErrUnclear, files, f.current(), keep)
}

// doubtOfFewer stops at an export that has fewer parts than the last, or only some of those, unless its writer says that it is whole.
func (f Findings) doubtOfFewer(files Export) error {
	has, of := len(files), len(f.current())
	now, was := files.dating(), f.current().dating()
	if shared := countShared(now.shapes, was.shapes); has >= of && shared > 0 {
		has, of = shared, len(was.shapes)
	}
	if has >= of {
		return nil
	}
	if isWhole, err := f.IsMarkedWhole(files); isWhole || err != nil {
		return err
	}
	return fmt.Errorf("%w: the new export, %s, has only %d of the %d parts of the last, and no _SUCCESS file has followed them. "+
		"If it is still being written, run again once it is whole; if it is whole, pass --contents new", ErrUnclear, files, has, of)
}
