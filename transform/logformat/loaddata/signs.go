package loaddata

import (
	"bytes"
	"slices"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/dialect"
	"stageload/transform/logformat/tabular"
)

// This file looks for the signs that a row has a second reading: as a header, or in PostgreSQL's text format, which is much like MySQL's.

const (
	asLoadData = `--fields-escaped-by '\\'`

	errCopyEscape logformat.InputError = `the row has \f or \v, which is a control character to PostgreSQL and a letter to MySQL; if PostgreSQL wrote the file, ` +
		"use --dialect postgres-text in place of --format mysql" + tabular.UnlessStaged + "; otherwise add " + asLoadData
	errHeader logformat.InputError = "the row has the names of the fields, and may be a header or data; if the first line is a header, add --ignore-lines 1" +
		tabular.UnlessStaged + "; otherwise add --ignore-lines 0"
)

// signs is what a parser needs in order to doubt its reading.
type signs struct {
	doubts bool     // that the inputs are MySQL's
	header [][]byte // the fields' names, unless a row that has them is known to be data
	binary []int    // the fields that fill binary columns

	unclear []int            // the fields whose NULL may be a BIT's bytes
	clues   []logformat.Clue // one for each of those

	hadCopyEscape, hadBareBits bool // in the record at hand
}

// newSigns has no doubts for a stage of format 1, which keeps the reading that its rows have.
func newSigns(r specs.InputFormat, syntax *loadSyntax) signs {
	isUnknown := r.Revision > 0 && r.Dump.Columns == nil
	s := signs{doubts: isUnknown && r.Dialect.FieldsEscapedBy == nil, unclear: syntax.unclearNulls(r.Dump)}
	s.clues = make([]logformat.Clue, len(s.unclear))
	if isUnknown && r.Dialect.IgnoreLines == nil {
		for _, field := range r.Fields {
			s.header = append(s.header, []byte(field))
		}
	}
	return s
}

func (p *loadParser) SetUses(byField []logformat.Use) {
	p.binary = tabular.BinaryFields(byField[:min(len(byField), p.width)])
	p.unclear = slices.DeleteFunc(p.unclear, func(field int) bool {
		use := byField[field]
		return !use.Text && !use.Binary && !use.Typed || use.TakesForNull(string(p.nullText))
	})
}

func (p *loadParser) TakeClues() (clues logformat.Clues) {
	for i, field := range p.unclear {
		clue := p.clues[i]
		clue.Doubt = unclearNull(p.fields[field], string(p.nullText))
		clues = append(clues, clue)
	}
	clear(p.clues)
	return clues
}

func (p *loadParser) Review(_ []byte, err error) error {
	if err != nil {
		return err
	}
	p.reviewBits()
	if slices.EqualFunc(p.record[:p.width], p.header, bytes.EqualFold) {
		return errHeader
	}
	if !p.doubts {
		return nil
	}
	if p.hadCopyEscape {
		return errCopyEscape
	}
	for _, field := range p.binary {
		if dialect.BinarySpeller(p.record[field]) == specs.Postgres {
			return tabular.SpelledBinary(p.fields[field], p.record[field], "--dialect postgres-text in place of --format mysql", asLoadData)
		}
	}
	return nil
}

var _ logformat.UseReviewer = (*loadParser)(nil)
