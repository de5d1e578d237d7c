package plan

import (
	"cmp"
	"fmt"
	"slices"

	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
	"stageload/transform/filename"
)

// overlap follows the records of an input as it is staged, and finds out whether it repeats those
// of a staged log: whether it is that edited, trimmed, sorted, split or joined with others.
type overlap struct {
	in      ledger.Input
	history *History
	among   []*Samples
	earlier *sampled // the log that was at its path, or nil
	records int64
	// shared has, for each log, where in the input each of its sampled rows first came.
	shared map[*sampled]map[fingerprint.RecordHash]int64
	order  []*sampled
}

// newOverlap starts to compare an input with the samples of the logs that it must not repeat.
func newOverlap(in ledger.Input, staged, scratch *Samples) *overlap {
	o := &overlap{in: in, history: staged.history, earlier: staged.log(in.Replaces)}
	switch {
	case in.Identity == ledger.ByPath && in.OnChange != ledger.ReplaceOnChange:
		// The user has said that all its lines are new.
	case in.URL == filename.Stdin || !o.history.isData(in.URL) && in.ByContent && in.Identity != ledger.ByPath:
		// A log must repeat no other: case "joined or split".
		o.among = []*Samples{staged, scratch}
		if o.earlier != nil && o.history.paths.IsUsed() {
			// Logs with other values may have all its lines, and a line finds only the latest logs.
			o.among = append(o.among, staged.scratch())
			o.among[2].logs = []*sampled{o.earlier}
		}
	case o.earlier != nil:
		// A data file may repeat others (case "new delivery"), but not the one at its own path ("edited").
		replaced := staged.scratch()
		replaced.add(o.earlier.Log)
		o.among = []*Samples{replaced}
	}
	if followed := staged.log(in.Follows); followed != nil && len(o.among) == 0 {
		o.among = []*Samples{staged.scratch()}
		o.among[0].add(followed.Log)
	}
	o.among = slices.DeleteFunc(o.among, func(s *Samples) bool { return len(s.logs) == 0 && s.dormant == nil })
	return o
}

// add takes in the input's next records.
func (o *overlap) add(hashes []fingerprint.RecordHash) {
	for _, samples := range o.among {
		samples = samples.indexFor(hashes)
		for i, hash := range hashes {
			if samples.heads[hash] > 0 {
				samples.eachOwner(hash, func(log *sampled) { o.share(log, hash, o.records+int64(i)) })
			}
		}
	}
	o.records += int64(len(hashes))
}

func (o *overlap) share(log *sampled, hash fingerprint.RecordHash, at int64) {
	if o.shared == nil {
		o.shared = map[*sampled]map[fingerprint.RecordHash]int64{}
	}
	if o.shared[log] == nil {
		o.shared[log], o.order = map[fingerprint.RecordHash]int64{}, append(o.order, log)
	}
	if _, seen := o.shared[log][hash]; !seen {
		o.shared[log][hash] = at
	}
}

// outcome returns the outcome of an input that repeats staged lines, and reports whether it does.
func (o *overlap) outcome() (ledger.Outcome, bool) {
	if o.correctsFollowed() {
		unsure := setAsideForUser(o.in, describeMoved(o.in.Follows, o.in.FollowsURL))
		unsure.RepeatsLog = o.in.Follows
		return unsure, true
	}
	for _, log := range o.order {
		origin := log.To.Origin
		if origin == o.in.From.Origin || o.isVersion(log) || !o.history.MayBe(o.in, &log.Log) || o.isApart(log) || !o.repeats(log) {
			continue
		}
		if log.At.URL == o.in.URL && o.in.OnChange == ledger.FailOnChange {
			return setAsideAsChanged(o.in, origin, fmt.Sprintf("it has changed, and keeps lines that are staged as file %d", origin)), true
		}
		repeat := setAsideAsRepeat(o.in, fmt.Sprintf("it has lines of %s, which are staged as file %d", log.At.URL, origin))
		repeat.RepeatsLog = origin
		return repeat, true
	}
	if o.succession() == mayDoEither {
		return unsureChange(o.in), true
	}
	return ledger.Outcome{}, false
}

// isApart reports whether the input may have a log's lines, because it has other values: case "other values".
func (o *overlap) isApart(log *sampled) bool {
	url := o.in.URL
	if o.history.paths.key(url) == "" {
		url = cmp.Or(o.in.FirstURL, url)
	}
	return o.history.paths.kinshipWith(url, &log.Log) == otherValues
}

// repeats weighs the shared lines. Different logs do have some in common: a client asks twice in
// the second of a rotation, and one health check reaches every host. So the further apart two
// files are, the more it takes.
func (o *overlap) repeats(log *sampled) bool {
	name := filename.Parse(o.in.URL)
	names, e := o.relateNames(log, name), o.weigh(log)
	isOwnGrowth := o.in.From.Origin != 0 && (o.in.FirstURL == "" || filename.Relate(filename.Parse(o.in.FirstURL), name).Related)
	isNamesake := names.Related || filename.Parse(log.firstURL()).Live == name.Live
	switch {
	case log.To.Origin == o.in.Replaces || o.in.URL == filename.Stdin && o.in.From.Origin == 0:
		// Case "edited", or "joined or split" for standard input. One shared row is enough.
		return true
	case log.lacksSample() && o.hasFirstRowOf(log):
		// Case "joined or split", for a log of which only the first row is known.
		return o.in.URL == filename.Stdin || names.SameFolder && (!names.Numbered || o.shared[log][log.LogHead().First().Hash()] > 0)
	case isNamesake && !names.SameFolder:
		// Case "near copy" if it is as long and lacks at most one later row. Otherwise it is "two hosts".
		isHost := names.Numbered || isOwnGrowth || o.history.hasSeenLive(name) || !name.IsLive() && o.history.hasSeenLive(name.InParent())
		isAsLong := max(o.records-log.Sample.Records, log.Sample.Records-o.records) <= 1
		return !isHost && isAsLong && e.laterShared >= fingerprint.SampleTail && e.laterShared >= e.later-1
	case isOwnGrowth:
		// Case "joined or split": another log of the folder has been appended to this one.
		return names.SameFolder && e.shared >= 2 && e.hasNearlyAll()
	case names.IsRotation():
		// Case "joined or split". A line or two may rightly come on both sides of a rotation.
		return e.inside >= 3 || e.shared >= 2 && (e.hasNearlyAll() || e.isStretch)
	case names.SameFolder && names.Numbered:
		// Case "joined or split". These may be the logs of two hosts, so a common start counts for little.
		return e.laterInside >= 2 || e.laterShared >= 2 && e.isStretch || e.shared >= 2 && e.shared == e.sampled
	case names.SameFolder || log.At.URL == filename.Stdin || o.in.URL == filename.Stdin:
		// Case "joined or split", under an unrelated name.
		return e.hasNearlyAll() || e.inside >= 2 || e.isStretch && (e.shared >= 2 || e.inside == 1)
	default:
		// Case "joined or split", in another folder.
		return e.shared >= 3 && (e.hasNearlyAll() && !names.Numbered || e.laterShared >= 3 && e.isStretch)
	}
}

// relateNames relates the input's name to the log's. If either has moved to another folder, their first names count.
func (o *overlap) relateNames(log *sampled, name filename.Name) filename.Likeness {
	if last := o.history.lastAt(o.in.URL); last != nil && last.From.Origin == log.To.Origin && !name.IsLive() {
		return filename.Relate(name, name) // it held a copy
	}
	first, own := filename.Parse(log.firstURL()), filename.Parse(cmp.Or(o.in.FirstURL, o.in.URL))
	if own.IsArchivedFrom(first) && own.InParent().Folder == first.Folder {
		own = own.InParent()
	}
	if first.Folder == own.Folder && log.name().Folder != name.Folder {
		return filename.Relate(first, own)
	}
	return filename.Relate(log.name(), name)
}

func (o *overlap) hasFirstRowOf(log *sampled) bool {
	_, isShared := o.shared[log][log.LogHead().First().Hash()]
	return isShared
}

// evidence counts the distinct rows of a log's sample, and those that an input shares.
type evidence struct {
	sampled, shared int
	// inside is shared, less the log's last rows that are among the input's first, as around a rotation.
	inside int
	// These are sampled, shared and inside, less the rows with which both files start.
	later, laterShared, laterInside int
	// isStretch says that the input has the log's rows from some point on, in their order.
	isStretch bool
}

func (e evidence) hasNearlyAll() bool { return 10*e.shared >= 9*e.sampled }

func (o *overlap) weigh(log *sampled) (e evidence) {
	shared, counted := o.shared[log], map[fingerprint.RecordHash]bool{}
	isCommonStart := true
	for at, hash := range log.Sample.All() {
		if !hash.IsRow() || counted[hash] {
			continue
		}
		counted[hash] = true
		position, isShared := shared[hash]
		isInside := isShared && (at < log.Sample.Records-fingerprint.SampleTail || position >= fingerprint.SampleTail)
		isCommonStart = isCommonStart && isShared && o.in.From.Records()+position == at
		e.sampled, e.shared, e.inside = e.sampled+1, e.shared+oneIf(isShared), e.inside+oneIf(isInside)
		if !isCommonStart {
			e.later, e.laterShared, e.laterInside = e.later+1, e.laterShared+oneIf(isShared), e.laterInside+oneIf(isInside)
		}
	}
	e.isStretch = o.isStretch(log)
	return e
}

// isStretch tries each shared row as the one that shows where in the log the input begins, since a
// row may come more than once.
func (o *overlap) isStretch(log *sampled) bool {
	shared := o.shared[log]
	hasAllFrom := func(start int64) bool {
		for at, hash := range log.Sample.All() {
			if position, isShared := shared[hash]; hash.IsRow() && at >= start && at < start+o.records && (!isShared || start+position > at) {
				return false
			}
		}
		return true
	}
	for at, hash := range log.Sample.All() {
		if position, isShared := shared[hash]; isShared && hasAllFrom(at-position) {
			return true
		}
	}
	return false
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
