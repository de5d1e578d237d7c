package refresh

import (
	"fmt"
	"slices"

	"stageload/stage/ledger"
)

// DoubtOfEndings stops at a file of the open refresh that lacks its last newline, if no file of the last export did.
// Such a file may be cut within its last field, and then every line of it still parses.
func (f Findings) DoubtOfEndings(contents Contents) error {
	lacksNewline := func(o ledger.Outcome) bool { return o.Verdict == ledger.Staged && o.To.Last.Bytes > 0 }
	open, last := f.Refreshes.Open, f.Refreshes.Current
	if contents != Auto || last == nil || slices.ContainsFunc(last.Inputs, lacksNewline) {
		return nil
	}
	isThere := Export(open.Files).has()
	for _, o := range open.Inputs {
		if lacksNewline(o) && isThere(o.FileVersion()) {
			return fmt.Errorf("%w: %s does not end in a newline, as the last export did. If it was cut short, export it again; if it is whole, pass --contents new",
				ErrUnclear, o.URL)
		}
	}
	return nil
}
