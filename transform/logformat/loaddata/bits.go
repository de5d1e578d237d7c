package loaddata

import (
	"bytes"
	"fmt"
	"math/bits"
	"slices"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/tabular"
)

// This file reads the BIT columns of a dump. Most servers write their bytes with no escapes, tabs and newlines among
// them, so only their number says where they end.

// unescapedBits returns the dump's columns if one is such a BIT, and otherwise nil.
func unescapedBits(dump specs.Dump) []specs.DumpColumn {
	if slices.ContainsFunc(dump.Columns, func(c specs.DumpColumn) bool { return c.IsUnescaped }) {
		return dump.Columns
	}
	return nil
}

// unclearNulls returns the fields of BIT columns that have a value whose bytes are the text of NULL.
func (s *loadSyntax) unclearNulls(dump specs.Dump) (fields []int) {
	for i, c := range dump.Columns {
		fits := (c.Type.Size+7)/8 == len(s.nullText) && 8*(len(s.nullText)-1)+bits.Len8(s.nullText[0]) <= c.Type.Size
		isSettled := c.IsEscaped || s.null != nil && *s.null == string(s.nullText)
		if c.Type.Kind == shards.Bit && fits && !isSettled {
			fields = append(fields, i)
		}
	}
	return fields
}

// reviewBits notes the two halves of a doubt: a NULL that a BIT may have spelled, and a file in which BIT values are bare.
func (p *loadParser) reviewBits() {
	for i, field := range p.unclear {
		clue := &p.clues[i]
		clue.First = clue.First || p.record[field] == nil
		clue.Second = clue.Second || p.quote == noByte || p.hadBareBits
	}
}

// unclearNull may quote null even if the job masks, since that text comes from the job and not from a line.
func unclearNull(field, null string) logformat.InputError {
	return logformat.InputError(fmt.Sprintf("the field %q is %s, which may be NULL or the BIT with those bytes; for NULL, add --null '%[2]s', or list that "+
		"in the column's `nulls`; if it may be either, give --fields-enclosed-by '\"' to mysqldump and to stageload%s", field, null, tabular.UnlessStaged))
}

// fieldAt is field, for the one with an index.
func (p *loadParser) fieldAt(text []byte, start, index int) loadField {
	if index < len(p.bits) && p.bits[index].IsUnescaped {
		return p.bitField(text, start, &p.bits[index].Column)
	}
	return p.field(text, start)
}

// bitField reads the bytes of a column, which may be in quotes, unless the field is NULL.
func (s *loadSyntax) bitField(text []byte, start int, c *shards.Column) loadField {
	size, rest := (c.Type.Size+7)/8, text[start:]
	if !c.NotNull && bytes.HasPrefix(rest, s.nullText) {
		if f, ends := s.endingAt(text, start+len(s.nullText)); ends {
			f.isBits = true
			return f // whose text is nil
		}
	}
	quotes := 0
	if len(rest) > 0 && int(rest[0]) == s.quote {
		quotes = 1
	}
	f, ends := s.endingAt(text, start+size+2*quotes)
	switch {
	case len(rest) < size+2*quotes:
		return loadField{next: len(text), endedBy: endOfText, lacksSize: true}
	case !ends:
		return loadField{next: start + size + 2*quotes, endedBy: endOfField, lacksSize: true}
	}
	f.text, f.isQuoted, f.isBits = rest[quotes:quotes+size], quotes > 0, true
	return f
}

// endingAt reports whether a field ends at an index, and how.
func (s *loadSyntax) endingAt(text []byte, at int) (f loadField, ends bool) {
	switch rest := text[min(at, len(text)):]; {
	case len(rest) == 0:
		return loadField{next: len(text), endedBy: endOfText}, true
	case startsWith(rest, s.lineEnd):
		return loadField{next: at + len(s.lineEnd), endedBy: endOfLine}, true
	case startsWith(rest, s.fieldEnd):
		return loadField{next: at + len(s.fieldEnd), endedBy: endOfField}, true
	default:
		return loadField{}, false
	}
}
