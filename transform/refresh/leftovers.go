package refresh

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"stageload/stage/ledger"
	"stageload/stage/store"
)

// This file looks for parts that an earlier export left when it broke off. No run has taken them, so they are as new as the next one's.

const ifLeftOver = "If some are left from an earlier export, delete those or wait until they are written again, and run again"

// sparkPart captures the UUID that all the parts of one write have.
var sparkPart = regexp.MustCompile(`/part-\d+-(` + uuid.String() + `)[^/]*$`)

// writeOf returns what names the write that a part is from, or "".
func writeOf(file ledger.FileVersion) string {
	if m := sparkPart.FindStringSubmatch(file.URL); m != nil {
		return m[1]
	}
	return ""
}

// otherWrite returns the index of a file that is not named for the same write as the first, or -1.
func (e Export) otherWrite() int {
	first := writeOf(e[0])
	return slices.IndexFunc(e, func(file ledger.FileVersion) bool { return writeOf(file) != first })
}

// doubtOfMixed stops at parts whose names are those of several writes.
func (f Findings) doubtOfMixed(files Export) error {
	other := files.otherWrite()
	if other < 0 {
		return nil
	}
	return fmt.Errorf("%w: by their names, %s and %s are not from one write of Spark's. %s; if all are parts of one export, pass --contents new",
		ErrUnclear, files[0].URL, files[other].URL, ifLeftOver)
}

// doubtOfPause stops at parts that were not written at one go.
func (f Findings) doubtOfPause(files Export) error {
	pause := f.describePause(files)
	if pause == "" || writeOf(files[0]) != "" && files.otherWrite() < 0 {
		return nil
	}
	return fmt.Errorf("%w: %s. %s; if all are parts of one slow export, pass --contents new", ErrUnclear, pause, ifLeftOver)
}

// doubtOfFixes stops at new versions of some of the open refresh's files, if they may be the start of the next export.
func (f Findings) doubtOfFixes() error {
	together := f.withOpen()
	pause := f.describePause(together)
	if len(f.New) == 0 || pause == "" {
		return nil
	}
	return fmt.Errorf("%w: the refresh is still open, and %s. If the next export is being written, run again once it is whole; "+
		"if the open one has been fixed, %s", ErrUnclear, pause, f.howToSay(together))
}

// describePause names two files between which none was written for so long that they may be of two exports, or returns "".
func (f Findings) describePause(e Export) string {
	files := slices.DeleteFunc(f.Describe(e), func(file store.File) bool { return file.Written().IsZero() })
	slices.SortStableFunc(files, func(a, b store.File) int { return a.Written().Compare(b.Written()) })
	for i := len(files) - 1; i > 0; i-- {
		if pause := files[i].Written().Sub(files[i-1].Written()); pause >= leastInterval {
			return fmt.Sprintf("%s was written %s after %s, with no part in between", files[i].URL, pause.Round(time.Second), files[i-1].URL)
		}
	}
	return ""
}
