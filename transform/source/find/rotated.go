package find

import (
	"cmp"
	"slices"
	"strings"

	"stageload/stage/store"
	"stageload/transform/filename"
)

// Generation is a file's position among the rotations of one log.
type Generation struct {
	store.File
	restarts int    // of a container, each of which starts a log
	Count    int    // the higher the older
	date     string // "" for the live file and the counted ones
}

func (g Generation) compare(other Generation) int {
	if g.restarts != other.restarts {
		return g.restarts - other.restarts
	}
	if (g.date == "") != (other.date == "") {
		return cmp.Compare(other.date, g.date) // the dated before the live
	}
	return cmp.Or(cmp.Compare(other.Count, g.Count), compareNatural(g.date, other.date))
}

// putOldestFirst reorders the rotations of each log among the positions that they have in a list.
// A numbered name counts as a rotation if it is that of a log, or the live file is there too.
func putOldestFirst(files []store.File) {
	listed := map[string]bool{}
	for _, file := range files {
		listed[file.URL] = true
	}
	positions, logs := map[string][]int{}, map[string][]Generation{}
	for i, file := range files {
		live, g := file.URL, Generation{File: file}
		name := filename.Parse(file.URL)
		isLog := strings.HasSuffix(name.Live, "log") && strings.HasPrefix(file.URL, name.LiveURL())
		if (name.Count > 0 || name.Label != "") && (isLog || listed[name.LiveURL()]) {
			live, g.Count, g.date = name.LiveURL(), name.Count, name.Label
		}
		if restarts, isKubelets := name.Restarts(); isKubelets {
			live, g.restarts = name.Folder, restarts
		}
		positions[live], logs[live] = append(positions[live], i), append(logs[live], g)
	}
	for live, generations := range logs {
		slices.SortStableFunc(generations, Generation.compare)
		for i, g := range generations {
			files[positions[live][i]] = g.File
		}
	}
}

// OlderAmong returns the rotations of a log, among a folder's entries, that were written before the named one.
// The latest is first. Of a file and its archive, it has the file.
func OlderAmong(entries []store.File, name filename.Name) (older []Generation) {
	own := Generation{Count: name.Count, date: name.Label}
	for _, entry := range entries {
		if entry.Folder || !strings.HasPrefix(entry.Name, name.Live) || isClutter(entry.Name) {
			continue
		}
		other := filename.Parse(entry.URL)
		if g := (Generation{File: entry, Count: other.Count, date: other.Label}); other.Live == name.Live && g.compare(own) < 0 {
			older = append(older, g)
		}
	}
	slices.SortFunc(older, func(a, b Generation) int { return cmp.Or(b.compare(a), len(a.URL)-len(b.URL)) })
	return slices.CompactFunc(older, func(a, b Generation) bool { return a.compare(b) == 0 })
}
