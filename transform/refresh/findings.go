package refresh

import (
	"time"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/store"
)

// Findings are what a run has seen of its stage and its inputs.
type Findings struct {
	Refreshes stage.Refreshes
	// Listed are all the inputs, and New those that the stage has not settled as they are now.
	Listed, New Export
	// HasGivenRows reports whether a path has, at any time.
	HasGivenRows func(url string) bool
	// IsUntouched reports whether a file that is not listed, nor excluded, is still there as it was.
	IsUntouched func(ledger.FileVersion) bool
	// IsMarkedWhole reports whether an export's writer has left a mark of its success.
	IsMarkedWhole func(Export) (bool, error)

	uploads map[ledger.FileVersion]time.Time // of the inputs on S3
}

// List takes in the inputs. One that the stage knows is new all the same if it has been put on S3 again.
func (f *Findings) List(files []store.File, isKnown func(store.File) bool) {
	since, isGivenUp := f.Refreshes.LastUpload, Export(f.Refreshes.GivenUp).has()
	f.uploads = map[ledger.FileVersion]time.Time{}
	for _, file := range files {
		version := ledger.FileVersion{URL: file.URL, Version: file.Version}
		f.Listed, f.uploads[version] = append(f.Listed, version), file.Uploaded
		if !isKnown(file) || !since.IsZero() && file.Uploaded.After(since) && !isGivenUp(version) {
			f.New = append(f.New, version)
		}
	}
}

// LastUpload returns that of the inputs, or zero if none is on S3.
func (f Findings) LastUpload() (last time.Time) {
	for _, uploaded := range f.uploads {
		if uploaded.After(last) {
			last = uploaded
		}
	}
	return last
}

// Describe returns an export's files with their times, as far as those are known.
func (f Findings) Describe(e Export) (files []store.File) {
	for _, file := range e {
		files = append(files, store.File{URL: file.URL, Version: file.Version, Uploaded: f.uploads[file]})
	}
	return files
}

func (f Findings) current() Export {
	if f.Refreshes.Current == nil {
		return nil
	}
	return f.Refreshes.Current.Files
}
