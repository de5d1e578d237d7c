// Package formatlist reads a log whose format has changed, by trying several formats in order on each line.
package formatlist

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"stageload/shards"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
)

// Member is one of a list's formats.
type Member struct {
	logformat.Format
	// Fit, if set, knows the format's usual lines, and with IsStrict all of them. Otherwise a line is judged by its values.
	Fit      func(line []byte) logformat.Fit
	IsStrict bool
}

// ReadsWhole reports whether the member would take a line from any later one.
func (m Member) ReadsWhole(line []byte) bool {
	c := candidate{Member: m, parser: m.NewParser()}
	_, fit := c.read(line, logformat.Loose)
	return fit == logformat.Whole
}

// AgreesWith reports whether two members read a line, and give the same values to the columns that both have.
func (m Member) AgreesWith(other Member, line []byte) bool {
	ours, errOurs := m.NewParser().Parse(line)
	theirs, err := other.NewParser().Parse(line)
	for i, value := range ours {
		if at := logformat.IndexOfColumn(other.Columns, m.Columns[i].Name); err == nil && at >= 0 && !bytes.Equal(value, theirs[at]) {
			return false
		}
	}
	return errOurs == nil && err == nil
}

// New returns the format that gives each line to the first member that reads it whole, or else to the first of
// those that fit it best. Its columns are those of the first member, and then those that each later one adds.
func New(members []Member) logformat.Format {
	list := members[0].Format
	list.Columns = union(members)
	for _, m := range members {
		list.Decodes = list.Decodes || m.Decodes
	}
	list.NewParser = func() logformat.Parser {
		p := &parser{record: make(logformat.Record, len(list.Columns))}
		for _, m := range members {
			p.candidates = append(p.candidates, newCandidate(m, list.Columns))
		}
		return p
	}
	return list
}

func union(members []Member) (all []shards.Column) {
	for _, m := range members {
		for _, c := range m.Columns {
			if at := logformat.IndexOfColumn(all, c.Name); at >= 0 {
				all[at].Type, all[at].NotNull = widen(all[at].Type, c.Type), all[at].NotNull && c.NotNull
			} else {
				all = append(all, c)
			}
		}
	}
	for i, c := range all {
		lacksIt := func(m Member) bool { return logformat.IndexOfColumn(m.Columns, c.Name) < 0 }
		all[i].NotNull = c.NotNull && !slices.ContainsFunc(members, lacksIt)
	}
	return all
}

// widen returns a type that holds the values of two.
func widen(a, b shards.Type) shards.Type {
	switch {
	case a == b:
		return a
	case a.Kind == shards.DateTime && b.Kind == shards.DateTime:
		return shards.DateTimeOf(max(a.Size, b.Size))
	default:
		return shards.MediumText
	}
}

// candidate is a member at work.
type candidate struct {
	Member
	parser    logformat.Parser
	reviewer  logformat.Reviewer // the parser, or nil
	positions []int              // of its columns among the list's
}

func newCandidate(m Member, all []shards.Column) candidate {
	c := candidate{Member: m, parser: m.NewParser()}
	c.reviewer, _ = c.parser.(logformat.Reviewer)
	for _, column := range m.Columns {
		c.positions = append(c.positions, logformat.IndexOfColumn(all, column.Name))
	}
	return c
}

// read returns a line's values and fit, if that is better than the fit to beat.
func (c *candidate) read(line []byte, toBeat logformat.Fit) (logformat.Record, logformat.Fit) {
	fit := logformat.Whole
	if c.Fit != nil {
		fit = c.Fit(line)
	}
	if c.IsStrict && fit <= toBeat {
		return nil, logformat.Unread
	}
	values, err := c.parser.Parse(line)
	switch {
	case err != nil:
		return nil, logformat.Unread
	case c.Fit == nil:
		fit = c.fitOfValues(values)
	case !c.IsStrict && fit <= logformat.Mistyped: // a variant, which a format string may describe exactly
		fit = min(c.fitOfValues(values), logformat.Loose)
	}
	return values, fit
}

func (c *candidate) fitOfValues(values logformat.Record) logformat.Fit {
	fit := logformat.Whole
	for i, value := range values {
		switch column := &c.Columns[i]; {
		case len(value) == 0:
		case accesslog.IsNumeric(column.Type) && !accesslog.IsNumber(column.Type, value):
			return logformat.Mistyped
		case column.Name == "extra":
			fit = logformat.WithExtra
		}
	}
	return fit
}

type parser struct {
	candidates []candidate
	chosen     *candidate // whose values the record has
	record     logformat.Record
}

func (p *parser) Parse(line []byte) (logformat.Record, error) {
	best := logformat.Unread
	for i := 0; i < len(p.candidates) && best < logformat.Whole; i++ {
		c := &p.candidates[i]
		values, fit := c.read(line, best)
		if fit <= best {
			continue
		}
		p.chosen, best = c, fit
		clear(p.record)
		for at, value := range values {
			p.record[c.positions[at]] = value
		}
	}
	if best == logformat.Unread {
		return nil, p.explain(line)
	}
	return p.record, nil
}

// Review is that of the member that has read the line.
func (p *parser) Review(record []byte, err error) error {
	if err != nil || p.chosen.reviewer == nil {
		return err
	}
	return p.chosen.reviewer.Review(record, nil)
}

// explain says why no candidate reads a line.
func (p *parser) explain(line []byte) error {
	_, err := p.candidates[0].parser.Parse(line)
	if _, isUnfit := errors.AsType[logformat.InputError](err); isUnfit || errors.Is(err, logformat.ErrSkipped) {
		return err
	}
	return fmt.Errorf("none of the %d formats reads the line; for the first, %w", len(p.candidates), err)
}
