package transform

import (
	"slices"

	"stageload/stage/store"
	"stageload/transform/filename"
)

// listing is the files of a round, and the rest of them that no batch has dealt with.
type listing struct {
	all, rest []store.File
	versions  map[string]store.Version // by URL
}

func newListing(files []store.File) *listing {
	list := &listing{all: files, rest: files, versions: make(map[string]store.Version, len(files))}
	for _, file := range files {
		list.versions[file.URL] = file.Version
	}
	return list
}

func (l *listing) has(url string) bool {
	_, isListed := l.versions[url]
	return isListed
}

// hasSameArchive reports whether no file has been rotated or compressed since an earlier listing.
func (l *listing) hasSameArchive(earlier *listing) bool {
	isLive := func(file store.File) bool { return filename.Parse(file.URL).IsLive() }
	return slices.Equal(slices.DeleteFunc(slices.Clone(l.all), isLive), slices.DeleteFunc(slices.Clone(earlier.all), isLive))
}
