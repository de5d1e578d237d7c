// Package find turns the paths, URLs and globs of a command line into files, in the order in which
// to read them. Standard input may be one of those files.
package find

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"stageload/stage/store"
	"stageload/transform/filename"
)

// ErrPattern marks an input that could never name a file.
var ErrPattern = errors.New("not a path, URL or glob")

// Query is a set of files, folders and globs.
type Query struct {
	Patterns   []string
	Exclude    Exclusions
	AllowEmpty bool // a pattern may match nothing
}

// Find returns the files of each pattern in turn, in natural order but for rotated logs, and
// none twice. It does not look inside the stage.
func (q Query) Find(ctx context.Context, files store.Store, stageURL string) ([]store.File, error) {
	if stage, err := files.Stat(ctx, stageURL); err == nil {
		stageURL = stage.URL
	}
	var found []store.File
	seen := map[string]bool{}
	for _, pattern := range q.Patterns {
		w := walker{files: files, exclude: q.Exclude, stage: stageURL, entered: map[string]bool{}}
		if err := w.expand(ctx, pattern); err != nil {
			return nil, fmt.Errorf("find inputs: %w", err)
		}
		if len(w.found) == 0 && !w.excluded && !q.AllowEmpty {
			return nil, fmt.Errorf("no input matches %s; check the path, or pass --allow-empty if that is in order", pattern)
		}
		slices.SortFunc(w.found, func(a, b store.File) int { return compareNatural(a.URL, b.URL) })
		for _, file := range w.found {
			if !seen[file.URL] {
				seen[file.URL] = true
				found = append(found, file)
			}
		}
	}
	found = withoutDefinitions(found)
	putOldestFirst(found)
	return found, nil
}

// walker expands one pattern.
type walker struct {
	files   store.Store
	exclude Exclusions
	stage   string

	entered  map[string]bool // folders with the steps to match in them; links can make cycles
	found    []store.File
	excluded bool
}

func (w *walker) expand(ctx context.Context, pattern string) error {
	url, err := store.Resolve(pattern)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrPattern, err)
	}
	if pattern == filename.Stdin {
		url = filename.Stdin
	}
	// The longest start of the pattern that exists is no glob, whatever characters it has.
	var steps []string
	for {
		file, err := w.files.Stat(ctx, url)
		if err == nil {
			return w.visit(ctx, file, steps)
		}
		absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
		if !absent {
			return err
		}
		if !strings.ContainsAny(url, wildcards) {
			return nil
		}
		folder, name := path.Split(url)
		if !doublestar.ValidatePattern(name) {
			return fmt.Errorf("%s: %w: a bracket or brace is not closed before the next slash", pattern, ErrPattern)
		}
		url, steps = store.Join(folder), slices.Insert(steps, 0, name)
		if len(url) > 1 {
			url = strings.TrimSuffix(url, "/")
		}
	}
}

const wildcards = `*?[{`

// Literal returns a pattern that fits only the file of a name.
func Literal(name string) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]").Replace(name)
}

// visit matches steps below a file or folder. A folder at the end stands for all that it holds.
func (w *walker) visit(ctx context.Context, file store.File, steps []string) error {
	switch {
	case file.URL == w.stage:
		return nil
	case w.exclude.Match(file.URL):
		w.excluded = true
		return nil
	case !file.Folder:
		if len(steps) == 0 || slices.Equal(steps, []string{"**"}) {
			w.found = append(w.found, file)
			return w.addLinkedRotations(ctx, file)
		}
		return nil
	case len(steps) == 0:
		steps = []string{"**"}
	}
	key := file.URL + "\x00" + strings.Join(steps, "/")
	if w.entered[key] {
		return nil
	}
	w.entered[key] = true
	entries, err := w.files.List(ctx, file.URL)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if strings.ContainsAny(steps[0], wildcards) {
		entries = withoutDockersOwn(file.URL, entries)
	}
	for _, entry := range entries {
		if err := w.match(ctx, entry, steps); err != nil {
			return err
		}
	}
	return nil
}

// match visits an entry of a folder if the first step admits it.
func (w *walker) match(ctx context.Context, entry store.File, steps []string) error {
	if steps[0] == "**" {
		if len(steps) > 1 {
			if err := w.match(ctx, entry, steps[1:]); err != nil {
				return err
			}
		}
		if isClutter(entry.Name) || !entry.Folder && len(steps) > 1 {
			return nil
		}
		return w.visit(ctx, entry, steps)
	}
	if !doublestar.MatchUnvalidated(steps[0], entry.Name) || isClutter(entry.Name) && !isClutter(steps[0]) {
		return nil
	}
	return w.visit(ctx, entry, steps[1:])
}

// isClutter reports whether a name is of a kind that lies among logs and is none. As in Spark, _key=value is not.
func isClutter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=") || kubeletTemporary.MatchString(name) ||
		strings.HasSuffix(name, "._COPYING_") || strings.HasSuffix(name, "_$folder$") || name == "ELBAccessLogTestFile"
}

// RealPattern returns a path or glob as the stage would have it: absolute, and with the symbolic
// links resolved in as much of it as exists.
func RealPattern(ctx context.Context, files store.Store, pattern string) (string, error) {
	url, err := store.Resolve(pattern)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrPattern, err)
	}
	for start := url; store.OnDisk(url) && start != "/"; start = path.Dir(start) {
		if file, err := files.Stat(ctx, start); err == nil {
			return file.URL + url[len(start):], nil
		}
	}
	return url, nil
}
