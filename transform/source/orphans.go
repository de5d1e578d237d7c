package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform/filename"
	"stageload/transform/logformat"
	"stageload/transform/plan"
	"stageload/transform/source/find"
)

// orphanWindow is how near to the end of one file and the start of the next the halves of a line are looked for.
const orphanWindow = 1 << 20

// countOfFirst is the Count of a name that ends in .1.
const countOfFirst = 2

// maxLooks is how often the file before an input is looked for while rotation renames it.
const maxLooks = 10

var (
	errRotating = errors.New("its rotations were renamed")
	errNotOlder = errors.New("the file was not finished before the input began")
)

var bothStreams = ledger.Streams{Stdout: true, Stderr: true}

// OrphanFinder finds the ends of lines that a container runtime has split across a rotation. Nothing
// marks such an end, and it may parse, so only the file before can show what it is.
type OrphanFinder struct {
	Store   store.Store
	Format  logformat.Format
	History *plan.History

	// folders has two listings of each, since one may miss a file that is being renamed.
	folders map[string][2][]store.File
}

// ending is how a log ended before an input, in the terms of [logformat.Joiner].
type ending struct{ open, unsure ledger.Streams }

// Find returns the numbers of an input's lines that go on from the file before. An error may mean that
// the input has moved.
func (f *OrphanFinder) Find(ctx context.Context, in ledger.Input) ([]int64, error) {
	name := filename.Parse(in.URL)
	if in.From.Bytes >= orphanWindow || !store.OnDisk(in.URL) && !name.IsContainerLog() || in.URL == filename.Stdin {
		return nil, nil
	}
	// The planned lines were written before this look, so the file before them is finished.
	records := f.Format.NewReader()
	start, err := f.readStart(ctx, in, records)
	if isUnreadable(err) {
		return nil, nil // staging sets it aside
	} else if err != nil {
		return nil, err
	}
	isStaged := func(line int64) bool { return line <= in.From.Lines }
	if len(slices.DeleteFunc(records.Orphans(bothStreams, ledger.Streams{}, start), isStaged)) == 0 {
		return nil, nil
	}
	for range maxLooks {
		switch before, err := f.endingBefore(ctx, in, name, start); {
		case err == nil:
			return slices.DeleteFunc(records.Orphans(before.open, before.unsure, start), isStaged), nil
		case !errors.Is(err, errRotating):
			return nil, fmt.Errorf("read the log before %s: %w", in.URL, err)
		}
		delete(f.folders, name.Folder)
	}
	return nil, fmt.Errorf("%s: %w in each of %d tries to read them; run it again", in.URL, errRotating, maxLooks)
}

// readStart returns the first of an input's planned text.
func (f *OrphanFinder) readStart(ctx context.Context, in ledger.Input, records *logformat.Reader) ([]byte, error) {
	c, err := Reopen(ctx, f.Store, in, records, func(int64) {})
	if err != nil {
		return nil, err
	}
	defer c.Close()
	return c.peek(orphanWindow)
}

// endingBefore returns how the log ended before an input with some start. If the file before is gone
// or cannot be read, what the stage has recorded of it tells.
func (f *OrphanFinder) endingBefore(ctx context.Context, in ledger.Input, name filename.Name, start []byte) (ending, error) {
	older, err := f.older(ctx, name)
	if err != nil {
		return ending{}, err
	}
	staged, lastKnown := f.History.LogBefore(in), ending{}
	if staged != nil {
		lastKnown = ending{open: staged.OpenStreams, unsure: staged.UnsureStreams}
	}
	records, count := f.Format.NewReader(), max(name.Count+1, countOfFirst)
	var text []byte
	for _, g := range older {
		isNext := g.Count <= count
		count = max(count, g.Count+1)
		if staged != nil && f.History.IsBefore(g.File, staged) || !isNext && lastKnown != (ending{}) {
			break
		}
		end, err := f.readEnd(ctx, in, g.File)
		switch {
		case errors.Is(err, errNotOlder), errors.Is(err, store.ErrChanged):
			continue
		case errors.Is(err, fs.ErrNotExist):
			return ending{}, errRotating
		case isUnreadable(err):
			return lastKnown, nil
		case err != nil:
			return ending{}, err
		}
		text = append(end, text...)
		found := ending{open: records.OpenStreams(text)}
		if !isNext { // a file between them is missing
			found.unsure = records.UnsureStreams(text)
		}
		if hasStreamsOf(records, text, start) || len(text) >= orphanWindow || !isNext {
			return found, nil
		}
		if found.open != (ledger.Streams{}) || staged != nil && staged.At.URL == g.URL {
			lastKnown = found
		}
	}
	return lastKnown, nil
}

// hasStreamsOf reports whether a text has a line of each stream that another has.
func hasStreamsOf(records *logformat.Reader, text, other []byte) bool {
	has := func(text []byte, stream ledger.Streams) bool {
		return len(records.Orphans(stream, ledger.Streams{}, text)) > 0
	}
	return !slices.ContainsFunc([]ledger.Streams{{Stdout: true}, {Stderr: true}}, func(stream ledger.Streams) bool {
		return has(other, stream) && !has(text, stream)
	})
}

// isUnreadable reports whether an error would come again on another try.
func isUnreadable(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, store.ErrUnsupported) ||
		errors.As(err, new(UnfitError)) || errors.As(err, new(logformat.InputError))
}

// older returns the rotations of a log that were written before one, the latest first.
func (f *OrphanFinder) older(ctx context.Context, name filename.Name) ([]find.Generation, error) {
	listings, isListed := f.folders[name.Folder]
	for i := 0; i < len(listings) && !isListed; i++ {
		var err error
		listings[i], err = f.Store.List(ctx, strings.TrimSuffix(name.Folder, "/"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !isUnreadable(err) {
			return nil, err
		}
	}
	if f.folders == nil {
		f.folders = map[string][2][]store.File{}
	}
	f.folders[name.Folder] = listings
	older := find.OlderAmong(listings[1], name)
	if !slices.EqualFunc(older, find.OlderAmong(listings[0], name), func(a, b find.Generation) bool { return a.URL == b.URL }) {
		return nil, errRotating
	}
	return older, nil
}

// readEnd returns the last of the text of a file that is named as older than an input. It may be that input
// itself, which rotation has renamed or copied since it was planned.
func (f *OrphanFinder) readEnd(ctx context.Context, in ledger.Input, file store.File) ([]byte, error) {
	c, err := Open(ctx, f.Store, file.URL, f.Format.NewReader())
	if err != nil {
		return nil, err
	}
	defer c.Close()
	if in.Head != "" && c.Head().First() == in.Head.First() {
		return nil, errNotOlder
	}
	if !c.recoded {
		file.Version = c.Version
		end := make([]byte, min(file.Size, orphanWindow))
		return end, f.Store.ReadRange(ctx, file, file.Size-int64(len(end)), end)
	}
	for end := make([]byte, 0, 2*orphanWindow); ; {
		if len(end) == cap(end) {
			end = append(end[:0], end[orphanWindow:]...)
		}
		n, err := c.Read(end[len(end):cap(end)])
		end = end[:len(end)+n]
		if err == io.EOF {
			return end, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// LiveURL returns the path at which a log was written before any rotation.
func LiveURL(url string) string {
	return filename.Parse(url).LiveURL()
}
