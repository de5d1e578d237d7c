package plan

import (
	"maps"
	"slices"
	"sync"

	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform/filename"
)

// maxCompared is how many logs with one head a file is compared with one by one: the latest. Among
// any others, their HeadGroup finds by hash those that the file starts with.
const maxCompared = 4

// logIndex finds the logs that a file may be, in time that does not grow with their number.
type logIndex struct {
	byURL       map[string]*Log
	allByURL    map[string][]*Log               // oldest first
	byHead      map[fingerprint.Mark]*HeadGroup // by the last mark
	byPathHead  map[pathMark]*HeadGroup         // likewise, for each key of their paths
	byMark      *markIndex
	headless    map[string]*HeadGroup           // by live name; format 1 has no heads of inputs known by path
	byRenameKey map[renameKey]*ledger.Outcome   // the files that are settled, or set aside for repeating lines
	unsettled   map[namedMark][]*ledger.Outcome // the latest, by the last mark; with and without their folder
	firstURLs   map[string]bool                 // the URLs at which a log was first staged
	names       func() filename.Set             // built when the first object on S3 or HDFS needs it
}

type namedMark struct {
	folder, live string
	mark         fingerprint.Mark
}

type pathMark struct {
	key  string
	mark fingerprint.Mark
}

// renameKey is equal for a file before and after it is renamed.
type renameKey struct {
	head fingerprint.Head
	store.Version
}

// HeadGroup is the logs that have the same head.
type HeadGroup struct {
	logs   []*Log
	byHash map[string][]*Log
	// Sizes are those of the logs, ascending.
	Sizes []int64
}

// With returns the latest of the logs whose text has a hash.
func (g *HeadGroup) With(hash string) []*Log { return g.byHash[hash] }

// complete indexes a group that is too large to be compared one by one.
func (g *HeadGroup) complete() {
	if len(g.logs) <= maxCompared {
		return
	}
	g.byHash = map[string][]*Log{}
	for _, log := range g.logs {
		size, hash := log.To.Size(), log.To.Last.WholeHash
		if hash == "" {
			size, hash = log.To.Bytes, log.To.Hash
		}
		g.Sizes, g.byHash[hash] = append(g.Sizes, size), withLatest(g.byHash[hash], log)
	}
	slices.Sort(g.Sizes)
	g.Sizes = slices.Compact(g.Sizes)
}

func addToGroup[K comparable](groups map[K]*HeadGroup, key K, log *Log) {
	if groups[key] == nil {
		groups[key] = new(HeadGroup)
	}
	groups[key].logs = append(groups[key].logs, log)
}

func withLatest[T *Log | *ledger.Outcome](list []T, item T) []T {
	return append(list[max(len(list)-maxCompared+1, 0):], item)
}

func indexOnce(h *History, k *known) func() *logIndex {
	return sync.OnceValue(func() *logIndex {
		n := len(k.logs)
		ix := &logIndex{
			byURL: make(map[string]*Log, n), allByURL: make(map[string][]*Log, n), byHead: make(map[fingerprint.Mark]*HeadGroup, n),
			byMark: &markIndex{isData: h.isData}, headless: map[string]*HeadGroup{}, byRenameKey: make(map[renameKey]*ledger.Outcome, n),
			unsettled: map[namedMark][]*ledger.Outcome{}, firstURLs: make(map[string]bool, n), byPathHead: map[pathMark]*HeadGroup{},
		}
		ix.names = sync.OnceValue(func() filename.Set { return namesOf(ix.byMark.logs, h.unsettled) })
		for _, log := range k.logs {
			ix.addLog(log, h.paths)
		}
		for _, o := range k.past {
			addToGroup(ix.byHead, o.LogHead().Last(), &Log{Outcome: o, At: o.FileVersion(), isPast: true})
		}
		for group := range maps.Values(ix.byHead) {
			group.complete()
		}
		for group := range maps.Values(ix.byPathHead) {
			group.complete()
		}
		for group := range maps.Values(ix.headless) {
			group.complete()
		}
		for url, o := range k.last {
			ix.addLast(url, o, k)
		}
		for i := range h.unsettled {
			o := &h.unsettled[i]
			name := filename.Parse(o.URL)
			for _, key := range []namedMark{{mark: o.Head.Last()}, {folder: name.Folder, mark: o.Head.Last()}} {
				ix.unsettled[key] = withLatest(ix.unsettled[key], o)
			}
			if repeated := k.byOrigin[o.RepeatsLog]; o.Repeats && (repeated == nil || !h.wasTakenBack(repeated)) {
				ix.byRenameKey[renameKey{o.Head, o.Version}] = o
			}
		}
		return ix
	})
}

func namesOf(logs []*Log, unsettled []ledger.Outcome) filename.Set {
	names := filename.NewSet()
	for _, log := range logs {
		names.Add(log.name())
	}
	for _, o := range unsettled {
		names.Add(filename.Parse(o.URL))
	}
	return names
}

func (ix *logIndex) addLog(log *Log, paths paths) {
	if !log.isIndexed() {
		return
	}
	ix.byURL[log.At.URL], ix.firstURLs[log.firstURL()] = log, true
	ix.allByURL[log.At.URL] = append(ix.allByURL[log.At.URL], log)
	ix.byMark.logs = append(ix.byMark.logs, log)
	if head := log.LogHead(); head == "" {
		addToGroup(ix.headless, log.name().Live, log)
	} else {
		addToGroup(ix.byHead, head.Last(), log)
		for _, key := range paths.keys(log.firstURL()) {
			addToGroup(ix.byPathHead, pathMark{key, head.Last()}, log)
		}
	}
}

func (ix *logIndex) addLast(url string, o *ledger.Outcome, k *known) {
	if log := k.byOrigin[o.From.Origin]; log != nil && o.Verdict == ledger.Known && log.At.URL == url {
		ix.byURL[url] = log
	}
	if key := (renameKey{o.LogHead(), o.Version}); o.IsSettled() && (ix.byRenameKey[key] == nil || url < ix.byRenameKey[key].URL) {
		ix.byRenameKey[key] = o
	}
}
