package loaddata

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"stageload/stage/specs"
	"stageload/transform/charset"
	"stageload/transform/logformat"
	"stageload/transform/logformat/tabular"
)

// encodedField is a field of a dump that is not in UTF-8.
type encodedField struct {
	index         int
	name, charset string
	set           *charset.Set // or nil
	// isWide says that even ASCII is written otherwise.
	isWide bool
	// isSure says that the user has ruled out a dump that was converted to UTF-8, which its .sql file does not show.
	isSure bool
}

func encodedFields(r specs.InputFormat) (fields []encodedField) {
	for i, c := range r.Dump.Columns {
		if c.Charset != "" && (r.Encoding == "" || r.Encoding == specs.BinaryEncoding) {
			isWide := c.Charset == "ucs2" || strings.HasPrefix(c.Charset, "utf")
			fields = append(fields, encodedField{i, c.Name, c.Charset, charset.Named(c.Charset), isWide, r.Encoding != ""})
		}
	}
	return fields
}

// decodeCharsets turns the record's text into UTF-8.
func (p *loadParser) decodeCharsets() error {
	for _, f := range p.encoded {
		value := p.record[f.index]
		isValid := utf8.Valid(value)
		switch {
		case len(value) == 0 || !f.isWide && isValid && utf8.RuneCount(value) == len(value):
			continue
		case f.set == nil:
			return logformat.InputError(fmt.Sprintf("the field %q is in the character set %s, which is not read; dump the table with "+
				"--default-character-set=utf8mb4, unless it has binary columns, which that damages, and add --encoding utf-8", f.name, f.charset))
		case isValid && !f.isSure:
			return logformat.InputError(fmt.Sprintf("the field %q is of a %s column, but reads as UTF-8 too; if mysqldump had --default-character-set=utf8mb4, "+
				"or the column really holds UTF-8, add --encoding utf-8%s; otherwise add --encoding binary", f.name, f.charset, tabular.UnlessStaged))
		}
		decoded, ok := f.set.AppendDecoded(p.decoded, value)
		if !ok {
			return fmt.Errorf("the field %q has a byte that is not in %s", f.name, f.charset)
		}
		p.record[f.index], p.decoded = decoded[len(p.decoded):], decoded
	}
	return nil
}
