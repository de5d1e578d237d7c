package plan

import (
	"slices"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform/filename"
)

// OwnLog returns the log that a file's path last held, if the file may start with it. Otherwise it returns nil.
func (h *History) OwnLog(in ledger.Input) *Log {
	if own := h.LogAt(in.URL); own != nil && own.mayStartLike(in) {
		return own
	}
	return nil
}

// Candidates returns the logs that a file with some start may be, or be the start of; and groups,
// of which it may be any log.
func (h *History) Candidates(in ledger.Input, start Start) (logs []*Log, groups []*HeadGroup) {
	add := func(group *HeadGroup) {
		if group == nil {
			return
		}
		logs = append(logs, group.logs[max(len(group.logs)-maxCompared, 0):]...)
		if len(group.logs) > maxCompared {
			groups = append(groups, group)
		}
	}
	if own := h.OwnLog(in); own != nil {
		logs = append(logs, own)
	}
	if in.Identity == ledger.ByPath && in.URL != filename.Stdin {
		return logs, nil
	}
	var keys []stage.InputKey
	for mark := range start.all() {
		keys = append(keys, stage.MarkKey(mark))
	}
	ix, name := h.about(keys...).index(), filename.Parse(in.URL)
	logs = append(logs, ix.byMark.find(namedMark{name.Folder, name.Live, start.Key()})...)
	if live := h.LogAt(name.LiveURL()); live != nil && live.mayStartLike(in) {
		logs = append(logs, live)
	}
	pathKeys := h.paths.keys(in.URL)
	for mark := range start.all() {
		for _, key := range pathKeys {
			add(ix.byPathHead[pathMark{key, mark}])
		}
		add(ix.byHead[mark])
	}
	add(ix.headless[name.Live])
	logs = slices.Concat(logs, ix.byMark.find(namedMark{mark: start.Key()}), ix.byMark.find(namedMark{live: name.Live, mark: start.Key()}))

	seen := map[*Log]bool{}
	return slices.DeleteFunc(logs, func(log *Log) bool {
		wasSeen := seen[log]
		seen[log] = true
		return wasSeen || !h.MayBe(in, log)
	}), groups
}

// MayBe reports whether a file's name allows it to be a log.
func (h *History) MayBe(in ledger.Input, log *Log) bool {
	return in.Identity != ledger.Auto || !filename.AreDistinctObjects(in.URL, log.At.URL)
}

// BeforeRename returns an input with the same head and version, whose verdict holds for the file too if
// that has merely been renamed. Otherwise it returns nil.
func (h *History) BeforeRename(in ledger.Input) *ledger.Outcome {
	o := h.about(stage.VersionKey(in.Version)).index().byRenameKey[renameKey{in.Head, in.Version}]
	if o == nil || in.Identity == ledger.ByPath || in.Identity == ledger.ByContent && o.Repeats || in.Identity == ledger.Auto && filename.AreDistinctObjects(in.URL, o.URL) {
		return nil
	}
	if h.paths.kinship(in.URL, o.URL) >= archived || h.isOutdatedCopy(o) {
		return nil
	}
	return o
}

// NeedsProbe returns a test of whether a file must be opened for its plan, among all that are new.
// Most objects on S3 and HDFS need not, since no other has a related name.
func (h *History) NeedsProbe(files []store.File, identity ledger.Identity) func(store.File) bool {
	listed := filename.NewSet()
	for _, file := range files {
		listed.Add(filename.Parse(file.URL))
	}
	return func(file store.File) bool {
		if !filename.IsRemote(file.URL) || identity == ledger.ByContent || h.lastAt(file.URL) != nil {
			return true
		}
		name := filename.Parse(file.URL)
		return identity == ledger.Auto && listed.Relatives(name)+h.all().index().names().Relatives(name)+h.pending.names.Relatives(name) > 1
	}
}
