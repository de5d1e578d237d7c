// Package retrace leads from the stage back to the inputs' lines: [Files.Trace] from a row's id, and
// [Files.WriteRaw] from the rejects to a file that can be fixed and loaded.
package retrace

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/filename"
	"stageload/transform/logformat"
	"stageload/transform/shape/funcs"
	"stageload/transform/source"
	"stageload/transform/source/find"
)

// Files finds the files that now hold a stage's lines.
type Files struct {
	Stage   *stage.Stage
	Summary *stage.Summary
	Store   store.Store
	// Inputs are where else to look for a file that has moved.
	Inputs find.Query
	// EnvOf, if set, returns the key and databases that a batch had, or an error.
	EnvOf func(specs.Spec) (*funcs.Env, error)
}

// record is a line of an input, or the several lines that one row spans.
type record struct {
	line, lines int64
	text        []byte // with its ending
	heading
}

// heading is what the lines above a record have told the parser.
type heading struct {
	state string
	// top is those lines, in a format that takes them only at the top of a file.
	top []byte
}

// follow parses a record if it may be a header.
func (h *heading) follow(records *logformat.Reader, text []byte) {
	if !records.MayChange(text) {
		return
	}
	_, err := records.Parse(text)
	if records.State() != h.state && records.IsFramed() && errors.Is(err, logformat.ErrSkipped) {
		h.top = slices.Concat(h.top, text)
	}
	h.state = records.State()
}

var errGone = errors.New("no file with its lines can be found")

// read returns the records that cover some lines of an input, which must be in order, and the
// file that they are from. That has the hashes of all that was staged, so they are the right ones.
func (f *Files) read(ctx context.Context, format logformat.Format, o ledger.Outcome, lines []int64) (url string, found []record, err error) {
	var unreadable error
	tried := map[string]bool{filename.Stdin: true}
	for _, list := range []func(context.Context, ledger.Outcome) ([]string, error){f.knownPaths, f.inputs, f.neighbours} {
		urls, err := list(ctx, o)
		unreadable = cmp.Or(unreadable, err)
		for _, url := range urls {
			if tried[url] {
				continue
			}
			tried[url] = true
			found, err := f.readFile(ctx, url, format.NewReader(), o, lines)
			if err == nil || ctx.Err() != nil {
				return url, found, cmp.Or(err, ctx.Err())
			}
			if !errors.Is(err, errGone) && !errors.Is(err, fs.ErrNotExist) && !errors.As(err, new(source.UnfitError)) {
				unreadable = cmp.Or(unreadable, err)
			}
		}
	}
	if unreadable != nil {
		return "", nil, fmt.Errorf("%w among those that can be read (%w)", errGone, unreadable)
	}
	return "", nil, errGone
}

// knownPaths are where runs have seen an input's log, the latest first.
func (f *Files) knownPaths(_ context.Context, o ledger.Outcome) (urls []string, _ error) {
	for _, later := range slices.Backward(f.Summary.AllInputs()) {
		if later.To.Origin == o.To.Origin || later.From.Origin == o.To.Origin {
			urls = append(urls, later.URL)
		}
	}
	return append(urls, o.URL), nil
}

func (f *Files) inputs(ctx context.Context, o ledger.Outcome) ([]string, error) {
	query := f.Inputs
	query.AllowEmpty = true
	query.Patterns = slices.DeleteFunc(slices.Clone(query.Patterns), func(pattern string) bool { return pattern == filename.Stdin })
	files, err := query.Find(ctx, f.Store, f.Stage.URL)
	return namesakesFirst(files, o.URL), err
}

// mostNeighbours bounds how many files of an input's folder are opened.
const mostNeighbours = 1000

// neighbours are the files in an input's folder, where rotation leaves it.
func (f *Files) neighbours(ctx context.Context, o ledger.Outcome) ([]string, error) {
	if o.URL == filename.Stdin {
		return nil, nil
	}
	folder, _ := path.Split(o.URL)
	files, err := f.Store.List(ctx, cmp.Or(strings.TrimSuffix(folder, "/"), "/"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	urls := namesakesFirst(files, o.URL)
	return urls[:min(len(urls), mostNeighbours)], err
}

// namesakesFirst starts with the files whose names start with that of another.
func namesakesFirst(files []store.File, url string) []string {
	var namesakes, others []string
	for _, file := range files {
		switch {
		case file.Folder || file.Size == 0:
		case strings.HasPrefix(path.Base(file.URL), path.Base(url)):
			namesakes = append(namesakes, file.URL)
		default:
			others = append(others, file.URL)
		}
	}
	return append(namesakes, others...)
}

// longestRecord bounds the memory for a line that was too long to stage.
const longestRecord = 1 << 30

// readFile proves a file in the pass that reads its records, so that a rotation cannot come between.
func (f *Files) readFile(ctx context.Context, url string, records *logformat.Reader, o ledger.Outcome, lines []int64) (found []record, err error) {
	cursor, err := source.Open(ctx, f.Store, url, records)
	if err != nil {
		return nil, err
	}
	defer cursor.Close()
	if head := o.LogHead(); len(head) > fingerprint.MarkLength && cursor.Head().First() != head.First() {
		return nil, errGone
	}
	if cursor.IsParquet() {
		return readParquet(cursor, o, lines)
	}
	scanner := bufio.NewScanner(io.LimitReader(cursor, o.To.Size()))
	scanner.Buffer(make([]byte, 1<<20), longestRecord)
	scanner.Split(func(text []byte, atEnd bool) (int, []byte, error) {
		if next, ended := records.Next(text); ended || atEnd && len(next) > 0 {
			return len(next), next, nil
		}
		return 0, nil, nil
	})
	whole, last := chunk.NewHasher(), chunk.NewHasher()
	var offset int64
	for at := (record{line: 1}); scanner.Scan(); at.line += at.lines {
		text := scanner.Bytes()
		offset += int64(len(text))
		if offset <= o.To.Bytes {
			whole.Add(text)
		} else {
			last.Add(text)
		}
		at.lines = records.Lines(text)
		for ; len(lines) > 0 && lines[0] < at.line+at.lines; lines = lines[1:] {
			at.text = bytes.Clone(text)
			found = append(found, at)
		}
		at.follow(records, text)
	}
	if err := scanner.Err(); err != nil {
		return nil, fmt.Errorf("read %s: %w", url, err)
	}
	if len(lines) > 0 || whole.Sum() != o.To.Hash || o.To.Last.Bytes > 0 && last.Sum() != o.To.Last.Hash {
		return nil, errGone
	}
	return found, nil
}

// readParquet is readFile for a Parquet file. The header that its lines are under is the parser's state.
func readParquet(cursor *source.Cursor, o ledger.Outcome, lines []int64) (found []record, err error) {
	isStaged, err := cursor.ParquetRows(o.To, lines, func(row int64, line []byte) {
		state := cursor.Records.State()
		found = append(found, record{line: row, lines: 1, text: bytes.Clone(line), heading: heading{state: state, top: []byte(state)}})
	})
	if err == nil && !isStaged {
		return nil, errGone
	}
	return found, err
}
