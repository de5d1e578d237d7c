package plan

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform/filename"
)

// Unsettled returns the inputs with lines that are neither staged nor given up.
func (h *History) Unsettled() []ledger.Outcome { return h.unsettled }

// Resembled returns the unsettled inputs that a file with some start may have been.
func (h *History) Resembled(url string, start Start) (found []*ledger.Outcome) {
	if len(h.unsettled) == 0 {
		return nil
	}
	ix, name := h.recent.index(), filename.Parse(url)
	for mark := range start.all() {
		for _, folder := range []string{name.Folder, name.InParent().Folder, ""} {
			found = append(found, ix.unsettled[namedMark{folder: folder, mark: mark}]...)
		}
	}
	return found
}

// successors finds the probe that takes the place of an unsettled input which is no longer there.
type successors struct {
	history   *History
	byURL     map[string]Probe
	byVersion map[store.Version][]Probe
	byHead    map[ledger.FileVersion][]Probe
	byName    map[string]Probe // by folder and live name
}

// newSuccessors takes probes that have their outcomes.
func newSuccessors(h *History, probes []Probe) successors {
	s := successors{
		history: h, byURL: map[string]Probe{}, byVersion: map[store.Version][]Probe{},
		byHead: map[ledger.FileVersion][]Probe{}, byName: map[string]Probe{},
	}
	for _, file := range probes {
		s.byURL[file.URL] = file
		s.byVersion[file.Version] = append(s.byVersion[file.Version], file)
		for _, o := range file.Resembles {
			s.byHead[o.FileVersion()] = append(s.byHead[o.FileVersion()], file)
		}
		name := filename.Parse(file.URL)
		s.byName[name.LiveURL()] = file
	}
	return s
}

func isNew(probe Probe) bool {
	return probe.From.Origin == 0 && probe.Verdict != ledger.Known && probe.Verdict != ledger.Copy
}

// find looks for the input renamed, then changed at its path, then rotated, and last by its name alone.
func (s successors) find(o ledger.Outcome) (Probe, bool) {
	if o.URL == filename.Stdin && o.Repeats {
		return Probe{}, false // Only the user can say that its new lines have come another way.
	}
	name := filename.Parse(o.URL)
	if at := slices.IndexFunc(s.byVersion[o.Version], func(file Probe) bool { return isRenamed(o, file) }); at >= 0 {
		return s.byVersion[o.Version][at], true
	}
	if file, found := s.byURL[o.URL]; found && s.isLaterVersion(o, file) {
		return file, true
	}
	alike := s.byHead[o.FileVersion()]
	if at := slices.IndexFunc(alike, func(file Probe) bool {
		return file.URL != o.URL && isRotated(o, file) && s.history.paths.kinship(file.URL, o.URL) < otherValues
	}); at >= 0 {
		return alike[at], true
	}
	if o.Verdict == ledger.SetAside || o.Head != "" && !o.Unended {
		return Probe{}, false
	}
	// Nothing is known of it but its name, which it loses to rotation, or as it is completed.
	for _, live := range []string{name.Live, filename.Parse(strings.TrimSuffix(name.Live, path.Ext(name.Live))).Live} {
		if file, found := s.byName[name.Folder+live]; found {
			return file, true
		}
	}
	return Probe{}, false
}

func isRenamed(o ledger.Outcome, file Probe) bool {
	return o.Head == "" || file.Head == "" || o.Head == file.Head
}

// isLaterVersion reports whether the file at an unsettled input's path is that input grown, fixed
// or completed, and not the next one that rotation or an export has put there.
func (s successors) isLaterVersion(o ledger.Outcome, file Probe) bool {
	switch {
	case o.Denied:
		return file.Size >= o.Size && !s.history.isData(o.URL) && filename.Parse(o.URL).IsLive() // a log that has grown
	case o.Head != "" && o.Head.First() == file.Head.First() && (len(o.Gist) == 0 || !s.history.isData(o.URL)):
		return true
	case len(o.Gist) > 0 || (o.Verdict != ledger.SetAside || o.Lost) && o.Head != "" && !o.Unended:
		return sharesLooseHashes(o, file)
	default:
		return !o.Lost && file.Verdict != ledger.Known && (file.From.Origin == 0 || file.From.Origin == o.From.Origin)
	}
}

// sharesLooseHashes reports whether a file starts with at least half the first lines of an input.
func sharesLooseHashes(o ledger.Outcome, file Probe) bool {
	shared := 0
	for _, hash := range o.Gist {
		if slices.Contains(file.Gist, hash) {
			shared++
		}
	}
	return shared > 0 && 2*shared >= min(len(o.Gist), len(file.Gist))
}

// isRotated reports whether a file that starts as an unsettled input did is that input under another name.
func isRotated(o ledger.Outcome, file Probe) bool {
	name := filename.Parse(file.URL)
	names := filename.Relate(filename.Parse(o.URL), name)
	if !names.SameFolder && (names.Numbered || names.Related && name.IsLive() && !isNew(file)) {
		return false // it is another host's
	}
	return names.Related || isNew(file) || !o.Repeats && o.From.Origin != 0 && file.From.Origin == o.From.Origin
}

// wasRotated reports whether a log that moved before it could be read has been staged from its
// rotated copy, as happens between the two steps of copytruncate.
func (h *History) wasRotated(o ledger.Outcome) bool {
	name := filename.Parse(o.URL)
	logs := h.about(stage.MarkKey(o.Head.First())).index().byMark.find(namedMark{name.Folder, name.Live, o.Head.First()})
	return o.Verdict == ledger.Moved && slices.ContainsFunc(logs, func(log *Log) bool { return log.At.URL != o.URL })
}

// Lost returns the outcome of an unsettled input that is gone: case "vanished".
func Lost(o ledger.Outcome) ledger.Outcome {
	if o.URL == filename.Stdin && o.Repeats {
		o.Lost, o.Note = true, "an earlier standard input was set aside: "+o.Note
		return o
	}
	was := "before it was staged"
	switch o.Verdict {
	case ledger.SetAside:
		cause, _, _ := strings.Cut(o.Note, ". ")
		cause, _, _ = strings.Cut(cause, "; ")
		was = "and was set aside (" + cause + ")"
	case ledger.Waiting:
		was = "and was waiting"
	case ledger.Partial:
		was = "and only its start is staged"
	}
	lost := o.Judged(ledger.SetAside, "it is gone or replaced, "+was+"; put it back among the inputs, or give it up with stageload withdraw --lost")
	lost.Lost, lost.Gist, lost.Denied = true, o.Gist, o.Denied
	return lost
}

// Deleted returns the outcome of an unsettled input that is gone, and reports whether that settles it: case
// "deleted". Containers' logs go without notice and cannot be put back, so a last line that waited becomes a
// reject. A person is still asked about a log that was set aside, or of which whole lines were left for later.
func Deleted(o ledger.Outcome) (ledger.Outcome, bool) {
	gone := o.Judged(ledger.GivenUp, "it was deleted, as containers' logs are, while it was waiting")
	gone.File, gone.From, gone.Piece, gone.Lost = 0, ledger.Extent{}, ledger.Piece{}, true
	if o.Verdict == ledger.Partial {
		gone.File, gone.DeletedLine, gone.Counts = o.File, o.To.Lines+1, ledger.Counts{Lines: 1, Rejects: 1}
		if o.Lines == 0 { // its own number may have passed to another input
			gone.File = o.To.Origin
		}
		gone.Note = fmt.Sprintf("it was deleted, as containers' logs are, before line %d was whole; that is a reject", gone.DeletedLine)
	}
	return gone, o.Verdict != ledger.SetAside && !o.Cut && filename.Parse(o.URL).IsContainerLog()
}
