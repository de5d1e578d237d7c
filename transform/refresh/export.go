package refresh

import (
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"stageload/stage/ledger"
	"stageload/stage/store"
)

// leastInterval is how far apart two files' times, in their names or in their store, must be for them to be taken for two exports.
const leastInterval = 30 * time.Minute

// Export is some files that are, or may be, the whole contents of the tables.
type Export []ledger.FileVersion

// String names the first file, and counts the others.
func (e Export) String() string {
	if len(e) == 1 {
		return e[0].URL
	}
	return fmt.Sprintf("%s and %s", e[0].URL, english.Plural(len(e)-1, "other file", ""))
}

func (e Export) where(isKept func(ledger.FileVersion) bool) Export {
	return slices.DeleteFunc(slices.Clone(e), func(f ledger.FileVersion) bool { return !isKept(f) })
}

// hasPath returns a test of whether the export has a file at the same path as another.
func (e Export) hasPath() func(ledger.FileVersion) bool {
	urls := make(map[string]bool, len(e))
	for _, file := range e {
		urls[file.URL] = true
	}
	return func(f ledger.FileVersion) bool { return urls[f.URL] }
}

// Among returns those of some files that are at the export's paths.
func (e Export) Among(files []store.File) []store.File {
	hasPath := e.hasPath()
	return slices.DeleteFunc(slices.Clone(files), func(f store.File) bool { return !hasPath(ledger.FileVersion{URL: f.URL}) })
}

// has returns a test of whether the export has a file just as it is.
func (e Export) has() func(ledger.FileVersion) bool {
	files := make(map[ledger.FileVersion]bool, len(e))
	for _, file := range e {
		files[file] = true
	}
	return func(f ledger.FileVersion) bool { return files[f] }
}

func not(test func(ledger.FileVersion) bool) func(ledger.FileVersion) bool {
	return func(f ledger.FileVersion) bool { return !test(f) }
}

func (e Export) hasSamePaths(other Export) bool {
	return len(e) == len(other) && len(e.where(other.hasPath())) == len(e)
}

// HasSameSizes reports whether each file is as large as one of another export's.
func (e Export) HasSameSizes(other Export) bool { return slices.Equal(e.sizes(), other.sizes()) }

func (e Export) sizes() (sizes []int64) {
	for _, file := range e {
		sizes = append(sizes, file.Size)
	}
	slices.Sort(sizes)
	return sizes
}

// dating is what the names of an export's files say together.
type dating struct {
	first, last time.Time
	dates       map[string]bool
	shapes      map[string]bool
	// isSeveral says that the files seem to be of more than one export.
	isSeveral bool
}

func (e Export) dating() dating {
	d := dating{dates: map[string]bool{}, shapes: map[string]bool{}}
	dateOfShape, folderOfSeries := map[string]string{}, map[string]string{}
	for i, file := range e {
		n := parseName(file.URL)
		if i == 0 || n.at.Before(d.first) {
			d.first = n.at
		}
		if n.at.After(d.last) {
			d.last = n.at
		}
		d.dates[n.date], d.shapes[n.shape] = true, true
		// Folders such as run-17 and run-18 may hold an export each.
		folder, base := path.Split(n.shape)
		folder = hiveFolders.ReplaceAllString(folder, "")
		d.isSeveral = d.isSeveral || differs(dateOfShape, n.shape, n.date) || differs(folderOfSeries, digits.ReplaceAllString(folder, "#")+base, folder)
	}
	d.isSeveral = d.isSeveral || d.last.Sub(d.first) >= leastInterval || d.first.IsZero() && len(d.dates) > 1
	return d
}

// differs sets a key's value, and reports whether it had another.
func differs(values map[string]string, key, value string) bool {
	was, hadOne := values[key]
	values[key] = value
	return hadOne && was != value
}

func countShared(a, b map[string]bool) (shared int) {
	for key := range a {
		if b[key] {
			shared++
		}
	}
	return shared
}

// isAfter reports whether the names prove the files to be a later export than some others.
func (d dating) isAfter(earlier dating) bool {
	if d.isSeveral || earlier.isSeveral || d.first.IsZero() || earlier.last.IsZero() || d.first.Sub(earlier.last) < leastInterval {
		return false
	}
	// Within a day it may be a slow export that dates each part.
	return d.first.Format(time.DateOnly) != earlier.last.Format(time.DateOnly) || countShared(d.shapes, earlier.shapes) > 0
}

// follows is isAfter, and also true for the same names under another date that cannot be put in order.
func (d dating) follows(earlier dating) bool {
	isUnordered := func(d dating) bool { return !d.isSeveral && d.first.IsZero() && !d.dates[""] }
	return d.isAfter(earlier) ||
		isUnordered(d) && isUnordered(earlier) && countShared(d.dates, earlier.dates) == 0 && countShared(d.shapes, earlier.shapes) > 0
}

// latest returns the files with the latest date. It reports false if the dates cannot be put in order.
func (e Export) latest() (_ Export, isKnown bool) {
	d := e.dating()
	if d.first.IsZero() {
		return e, !d.isSeveral
	}
	return e.where(func(f ledger.FileVersion) bool { return d.last.Sub(parseName(f.URL).at) < leastInterval }), true
}

// URLs returns those of the export's files.
func (e Export) URLs() (urls []string) {
	for _, file := range e {
		urls = append(urls, file.URL)
	}
	return urls
}

// Judged returns an outcome for each file, by which the stage knows it without having read it.
func (e Export) Judged(verdict ledger.Verdict) (outcomes []ledger.Outcome) {
	for _, file := range e {
		outcomes = append(outcomes, ledger.Input{URL: file.URL, Version: file.Version}.Judged(verdict, ""))
	}
	return outcomes
}
