package plan

import (
	"path"
	"slices"
	"strings"

	"stageload/stage/ledger"
	"stageload/transform/filename"
	"stageload/transform/pathfield"
)

// paths compares files by the values that a job takes from their paths. It always reads those anew, so
// that a log which was staged under another --from-path, or none, is compared like any other.
type paths struct{ *pathfield.Reader }

// kinship is what their paths' values say of whether a file may be an earlier one. Lower is closer.
type kinship int

const (
	sameValues  kinship = iota // they are equal, or one path has none
	renamed                    // they differ only by what rotating or archiving does to a path
	archived                   // they differ, but the file's are taken from the name of an archive folder
	otherValues                // they differ
)

// kinship compares the path of a file with one that an earlier file has had.
func (p paths) kinship(url, earlier string) kinship {
	if !p.IsUsed() || url == earlier {
		return sameValues
	}
	values, err := p.Values(url)
	was, wasErr := p.Values(earlier)
	if err != nil || wasErr != nil || slices.Equal(values, was) {
		return sameValues
	}
	name, old := filename.Parse(url), filename.Parse(earlier)
	if name.Folder == old.Folder && name.Live == old.Live && name.IsContainerLog() {
		return renamed // Kubelet takes back a rotation that fails, and gives the log another date later.
	}
	if !filename.Relate(old, name).Related || isNumberedApart(url, earlier) {
		return otherValues
	}
	gives := func(folder string, want []ledger.PathValue) bool {
		values, err := p.Values(folder + path.Base(earlier))
		return err == nil && slices.Equal(values, want)
	}
	if gives(name.Folder, was) {
		return renamed
	}
	if !name.IsArchivedFrom(old) {
		return otherValues
	}
	switch folder := withoutArchives(name.Folder, old.Folder); {
	case gives(folder, was):
		return renamed
	case p.key(folder+path.Base(url)) == p.key(url):
		return otherValues
	default:
		return archived
	}
}

// isNumberedApart reports whether two names differ in a number before their extension, as those of hosts
// (10.0.0.1.log) do, and those of some rotations (app.1.log).
func isNumberedApart(a, b string) bool {
	isInside := func(url string, name filename.Name) bool {
		return name.Count > 0 && !strings.HasPrefix(url, name.LiveURL())
	}
	x, y := filename.Parse(a), filename.Parse(b)
	return x.Count != y.Count && isInside(a, x) && isInside(b, y)
}

// withoutArchives leaves out the steps of a folder's path that are named as archives, unless another has them too.
func withoutArchives(folder, other string) string {
	others := strings.SplitAfter(other, "/")
	return strings.Join(slices.DeleteFunc(strings.SplitAfter(folder, "/"), func(step string) bool {
		return filename.HasArchiveWord(step) && !strings.Contains(step, "=") && !slices.Contains(others, step)
	}), "")
}

// kinshipWith compares the path of a file with where a log was first staged, and where it was last seen.
func (p paths) kinshipWith(url string, log *Log) kinship {
	if !p.IsUsed() || url == log.At.URL {
		return sameValues
	}
	urls := slices.DeleteFunc([]string{log.firstURL(), log.At.URL}, func(url string) bool { return p.key(url) == "" })
	if len(urls) == 0 {
		return sameValues
	}
	return min(p.kinship(url, urls[0]), p.kinship(url, urls[len(urls)-1]))
}

// key is equal for paths with equal values, and empty for one with none.
func (p paths) key(url string) string {
	values, _ := p.Values(url)
	return ledger.PathValuesKey(values)
}

// keys returns keys of which a file shares one with what it was before it was rotated or archived. They find
// it among any number of files with the same bytes.
func (p paths) keys(url string) []string {
	if !p.IsUsed() {
		return nil
	}
	name := filename.Parse(url)
	var keys []string
	for _, before := range []string{url, filename.Uncompressed(url), name.LiveURL(), withoutArchives(name.Folder, "") + name.Live} {
		if key := p.key(before); key != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}
