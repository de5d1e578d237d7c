package retrace

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"stageload/stage"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
)

// RawRequest says which lines to write.
type RawRequest struct {
	FirstBatch int
	// Refused are the ids of rows that the server would not take.
	Refused []uint64
	// Header, unless it is 0, keeps to the lines under one of several headers, or of several statements, counted from 1.
	Header int
	// Path, unless it is 0, keeps to the lines of inputs whose paths give one of several sets of values, counted from 1.
	Path int
	// Unmasked allows the lines of batches that keep no text.
	Unmasked bool

	// readLike, if set, keeps to the uploads whose lines are written so.
	readLike *specs.InputFormat
}

// LeftOut is a line that WriteRaw could not write.
type LeftOut struct {
	Input string
	Line  int64
	Why   string
	// Count is 1, or more if later lines are left out with it.
	Count int64
}

// RawResult counts the lines that were written, and lists the others.
type RawResult struct {
	Written int64
	LeftOut []LeftOut
}

// headerGroup is the rejects that can share a file as they are.
type headerGroup struct {
	description string
	first       reject
}

// WriteRaw writes rejects as a file that the stage can read, with each record in one call of Write.
// If no one header suits them all it writes nothing, and names the choices.
func (f *Files) WriteRaw(ctx context.Context, request RawRequest, out io.Writer) (result RawResult, err error) {
	inputFormat := f.Summary.Spec.InputFormat
	if inputFormat.IsServed {
		if inputFormat, err = f.chooseStatement(ctx, request); err != nil {
			return result, err
		}
		request.Header, request.readLike = 0, &inputFormat
	}
	format, err := registry.New(inputFormat)
	if err != nil {
		return result, err
	}
	w := &rawWriter{out: out, source: format.NewReader(), target: format.NewReader()}
	each := func(use func(reject) error) error { return f.eachReject(ctx, format, request, use) }
	if len(f.Summary.Spec.InputFormat.Path.Used) > 0 || request.Path > 0 {
		if each, err = keepToOnePath(each, request.Path); err != nil {
			return result, err
		}
	}
	if err := w.chooseHeader(each, request.Header); err != nil {
		return result, err
	}
	err = each(func(r reject) error {
		if r.missing != "" {
			result.LeftOut = append(result.LeftOut, LeftOut{Input: r.url, Line: r.line, Why: r.missing, Count: 1 + r.more})
			return nil
		}
		w.source.SetState(r.state)
		if request.Header > 0 && w.source.Header() != w.header {
			return nil
		}
		result.Written++
		return w.write(r)
	})
	return result, err
}

// rawWriter writes records under one header.
type rawWriter struct {
	out io.Writer
	// source is in the state of the record at hand, and target in that of the file.
	source, target *logformat.Reader
	header         string
	top            []byte

	hasStarted bool
	directives []string // the last that were written
}

func (w *rawWriter) chooseHeader(each func(func(reject) error) error, wanted int) error {
	groups := []*headerGroup{{}}
	if w.source.LacksHeader() {
		var err error
		if groups, err = w.findGroups(each); err != nil {
			return err
		}
	}
	if wanted > len(groups) {
		return fmt.Errorf("%w: the rejects have no header %d; leave out --header to list them", stage.ErrRefused, wanted)
	}
	chosen := max(wanted-1, 0)
	if wanted == 0 && len(groups) > 1 {
		var err error
		if chosen, err = w.findCommon(each, groups); err != nil {
			return err
		}
	}
	if len(groups) > 0 {
		w.header, w.top = groups[chosen].description, groups[chosen].first.top
		w.target.SetState(groups[chosen].first.state)
	}
	return nil
}

func (w *rawWriter) findGroups(each func(func(reject) error) error) (groups []*headerGroup, err error) {
	err = each(func(r reject) error {
		if r.missing == "" && w.groupOf(groups, r) == nil {
			groups = append(groups, &headerGroup{description: w.source.Header(), first: r})
		}
		return nil
	})
	return groups, err
}

func (w *rawWriter) groupOf(groups []*headerGroup, r reject) *headerGroup {
	w.source.SetState(r.state)
	description := w.source.Header()
	if at := slices.IndexFunc(groups, func(g *headerGroup) bool { return g.description == description }); at >= 0 {
		return groups[at]
	}
	return nil
}

// findCommon returns a group into whose column order the records of all others can be put.
func (w *rawWriter) findCommon(each func(func(reject) error) error, groups []*headerGroup) (int, error) {
	suits := slices.Repeat([]bool{true}, len(groups))
	err := each(func(r reject) error {
		own := w.groupOf(groups, r)
		for i, g := range groups {
			if r.missing == "" && suits[i] && g != own {
				w.target.SetState(g.first.state)
				_, suits[i] = w.source.Rearrange(r.text, w.target)
			}
		}
		return nil
	})
	if at := slices.Index(suits, true); at >= 0 || err != nil {
		return at, err
	}
	choices := make([]string, len(groups))
	for i, g := range groups {
		choices[i] = fmt.Sprintf("--header %d for %.200q, as in %s", i+1, g.description, g.first.url)
	}
	return 0, fmt.Errorf("%w: the rejects are under %d headers, and no one file can hold them all; print a file for each, with %s",
		stage.ErrRefused, len(groups), strings.Join(choices, "; "))
}

func (w *rawWriter) write(r reject) error {
	ending := cmp.Or(w.source.LineEnd, "\n")
	var lines []string
	if directives := w.source.Directives(); !slices.Equal(directives, w.directives) {
		w.directives = directives
		for _, line := range directives {
			lines = append(lines, line+ending)
		}
	}
	if w.source.Header() != w.header {
		var ok bool
		if r.text, ok = w.source.Rearrange(r.text, w.target); !ok {
			return fmt.Errorf("%s has changed meanwhile; run it again", r.url)
		}
	}
	lines = append(lines, string(r.text)+ending)
	if !w.hasStarted {
		w.hasStarted, lines = true, append(slices.Collect(strings.Lines(string(w.top))), lines...)
		if w.source.Encoding != "" { // The text is UTF-8, and this mark overrides the stage's --encoding.
			lines[0] = "\uFEFF" + lines[0]
		}
	}
	for _, line := range lines {
		if _, err := io.WriteString(w.out, line); err != nil {
			return err
		}
	}
	return nil
}
