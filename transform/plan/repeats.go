package plan

import (
	"fmt"

	"stageload/stage/ledger"
	"stageload/transform/filename"
)

// setAsideAsRepeat sets an input aside because some of its lines are staged and others may not be.
func setAsideAsRepeat(in ledger.Input, finding string) ledger.Outcome {
	remedy := "withdraw it, and copy any new lines among those that this gives up into another file"
	if in.URL == filename.Stdin {
		remedy = "run stageload withdraw -, and then give only the new lines, or name the files themselves"
	}
	return setAsideForUser(in, fmt.Sprintf("%s. If it repeats staged lines, %s; if all its lines are new, %s", finding, remedy, loadWhole(in.URL)))
}

// setAsideAsChanged is setAsideAsRepeat for a file at the path of the log that it repeats.
func setAsideAsChanged(in ledger.Input, origin int, finding string) ledger.Outcome {
	o := setAsideAsRepeat(in, finding)
	o.RepeatsLog = origin
	if in.URL != filename.Stdin {
		o.Note += onChangeHint
	}
	return o
}

// setAsideForUser sets an input aside until the user settles it, even if the file that it resembles changes or goes.
func setAsideForUser(in ledger.Input, note string) ledger.Outcome {
	o := in.Judged(ledger.SetAside, note)
	o.Repeats = true
	return o
}

func loadWhole(url string) string {
	if url == filename.Stdin {
		return "save them as a file, and load that alone with --identity path"
	}
	return "give it a new name, and load it alone with --identity path"
}

// Changed returns the outcome of an input that should go on from where a log was left, and does not: case "edited".
func Changed(in ledger.Input, origin int) ledger.Outcome {
	return setAsideAsChanged(in, origin, fmt.Sprintf("it starts as file %d did when that was staged, and then differs or ends early", origin))
}

// Unlike returns the outcome of a planned input that turns out not to go on from where its log was left.
func Unlike(in ledger.Input, match Match) ledger.Outcome {
	origin := in.From.Origin
	switch {
	case match != Same:
		return Changed(in, origin)
	case in.URL == filename.Stdin:
		return in.Judged(ledger.Copy, fmt.Sprintf("it has the lines that are staged as file %d, and no more", origin))
	default:
		return in.Judged(ledger.Known, "")
	}
}
