package loaddata

import (
	"bytes"
	"fmt"
	"iter"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/tabular"
)

// This file looks at a sample for the signs that it was written with an option which the job lacks.

// DoubtOptions says why a sample's rows would also be read, to other values, with quotes or with CRLF, or returns "".
func DoubtOptions(r specs.InputFormat, sample []byte) logformat.InputError {
	if r.Dialect.LinesTerminatedBy == nil && endsRowsInCR(r, sample) {
		return `each row ends in CR, which may be part of its last value; if the lines end in CRLF, add --lines-terminated-by '\r\n'` +
			tabular.UnlessStaged + `; otherwise add --lines-terminated-by '\n'`
	}
	if r.Dialect.FieldsEnclosedBy != nil {
		return ""
	}
	for _, quote := range []string{`"`, "'"} {
		r.Dialect.FieldsEnclosedBy = &quote
		if quotesAllText(r, sample) {
			return logformat.InputError(fmt.Sprintf("all text is in quotes, which may enclose the values or be part of them; if they enclose them, "+
				"add --fields-enclosed-by %s%s; otherwise add --fields-enclosed-by ''", logformat.ShellWord(quote), tabular.UnlessStaged))
		}
	}
	return ""
}

func endsRowsInCR(r specs.InputFormat, sample []byte) (found bool) {
	for f := range sampledFields(r, sample) {
		if f.endedBy != endOfLine {
			continue
		}
		if !bytes.HasSuffix(sample[:f.next], []byte("\r\n")) {
			return false
		}
		found = true
	}
	return found
}

// quotesAllText allows for OPTIONALLY ENCLOSED BY, which leaves numbers and BIT values bare.
func quotesAllText(r specs.InputFormat, sample []byte) (found bool) {
	for f := range sampledFields(r, sample) {
		isNumber := len(f.text) > 0 && len(bytes.Trim(f.text, "0123456789+-.e")) == 0
		isNull := string(f.text) == "NULL" || len(f.text) == 2 && f.hasEscapes && f.text[1] == 'N'
		switch {
		case f.isQuoted:
			found = true
		case !isNumber && !isNull && !f.isBits:
			return false
		}
	}
	return found
}

// sampledFields yields the fields that end within a sample.
func sampledFields(r specs.InputFormat, sample []byte) iter.Seq[loadField] {
	return func(yield func(loadField) bool) {
		syntax, err := newLoadSyntax(r.Dialect)
		if err != nil {
			return
		}
		p := loadParser{loadSyntax: syntax, bits: unescapedBits(r.Dump)}
		for at, line := 0, 0; at < len(sample); line++ {
			start, found := p.findStart(sample[at:])
			if line < p.ignore {
				start, found = p.skipLine(sample[at:], 0), false
			}
			if start == 0 && !found {
				return
			}
			at += start
			for i, goesOn := 0, found; goesOn; i++ {
				f := p.fieldAt(sample, at, i)
				if f.endedBy == endOfText || !yield(f) {
					return
				}
				at, goesOn = f.next, f.endedBy == endOfField
			}
		}
	}
}
