package repair

import (
	"context"
	"errors"
	"io/fs"
	"reflect"
	"slices"

	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/filename"
	"stageload/transform/logformat"
	"stageload/transform/source"
	"stageload/transform/source/find"
)

var errOtherLines = errors.New("it does not hold the lines that were staged")

// locator finds the files that now hold the lines of staged inputs.
type locator struct {
	files    store.Store
	inputs   find.Query // where to look for one that has moved
	stageURL string

	// inputFormat is that in which the heads below were read. Each upload has its own.
	inputFormat specs.InputFormat
	candidates  []candidate // nil until they are needed
	// rotated has the files that lie beside a log under its rotated names. If it is nil, they are not looked at.
	rotated map[filename.Name][]candidate
}

// readIn forgets the heads that were read in another format.
func (l *locator) readIn(inputFormat specs.InputFormat) {
	if !reflect.DeepEqual(l.inputFormat, inputFormat) {
		l.inputFormat, l.candidates = inputFormat, nil
		clear(l.rotated)
	}
}

// locate returns a file that starts with the lines that were taken of an input.
func (l *locator) locate(ctx context.Context, o ledger.Outcome, records *logformat.Reader) (string, error) {
	if o.URL != filename.Stdin && !source.HasChanged(ctx, l.files, o.FileVersion()) {
		return o.URL, nil
	}
	return l.search(ctx, o, records)
}

// search is locate by content alone.
func (l *locator) search(ctx context.Context, o ledger.Outcome, records *logformat.Reader) (string, error) {
	atURL := l.compare(ctx, o.URL, o, records)
	if !isLost(atURL) {
		return o.URL, atURL
	}
	candidates, err := l.findCandidates(ctx, records)
	if err != nil {
		return "", err
	}
	rotated, err := l.findRotated(ctx, o.URL, records)
	if err != nil {
		return "", err
	}
	for _, c := range slices.Concat(candidates, rotated) {
		if c.URL != o.URL && c.mayHold(o) {
			if err := l.compare(ctx, c.URL, o, records); !isLost(err) {
				return c.URL, err
			}
		}
	}
	return "", atURL
}

func (l *locator) compare(ctx context.Context, url string, o ledger.Outcome, records *logformat.Reader) error {
	if url == filename.Stdin {
		return fs.ErrNotExist
	}
	holds, err := source.Holds(ctx, l.files, url, o.To, records)
	if err == nil && !holds {
		return errOtherLines
	}
	return err
}

// candidate is a file that may be an input under a new name.
type candidate struct {
	store.File
	head fingerprint.Head
}

func (c candidate) mayHold(o ledger.Outcome) bool {
	if o.LogHead() == "" {
		return c.Size == o.Size
	}
	return c.head.First() == o.LogHead().First() || len(o.LogHead()) == fingerprint.MarkLength // a sole line may have grown
}

// findCandidates reads the heads of the job's inputs, once.
func (l *locator) findCandidates(ctx context.Context, records *logformat.Reader) ([]candidate, error) {
	if l.candidates != nil {
		return l.candidates, nil
	}
	query := l.inputs
	query.AllowEmpty = true // a job file may name logs that are long gone
	files, err := query.Find(ctx, l.files, l.stageURL)
	if err != nil {
		return nil, err
	}
	l.candidates, err = l.readHeads(ctx, files, records)
	return l.candidates, err
}

// findRotated reads the heads of the files that rotation or compression may have made of one, once.
func (l *locator) findRotated(ctx context.Context, url string, records *logformat.Reader) ([]candidate, error) {
	name := filename.Parse(url)
	name = filename.Name{Folder: name.Folder, Live: name.Live}
	if known, ok := l.rotated[name]; ok || l.rotated == nil || url == filename.Stdin {
		return known, nil
	}
	files, err := l.files.List(ctx, name.Folder)
	if err != nil && !isLost(err) {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(file store.File) bool { return file.Folder || filename.Parse(file.Name).Live != name.Live })
	l.rotated[name], err = l.readHeads(ctx, files, records)
	return l.rotated[name], err
}

func (l *locator) readHeads(ctx context.Context, files []store.File, records *logformat.Reader) ([]candidate, error) {
	found := []candidate{}
	for _, file := range files {
		if file.URL == filename.Stdin {
			continue
		}
		if cursor, err := source.Open(ctx, l.files, file.URL, records); err == nil {
			found = append(found, candidate{File: file, head: cursor.Head()})
			cursor.Close()
		} else if !isLost(err) {
			return nil, err
		}
	}
	return found, nil
}
