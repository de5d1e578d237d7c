package doubt

import (
	"bytes"
	"regexp"
	"slices"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/convert"
)

func mayBeSpreadsheet(input specs.InputFormat) bool {
	return (input.Format == "csv" || input.Format == "tsv") && (input.Dialect.Name == "" || input.Dialect.Name == specs.Excel)
}

// doubtsPoint reports whether 1.234 may be more than a thousand. Spreadsheets write it so in the regions
// where they put semicolons between fields. Elsewhere only a whole number with three zeros of fraction is strange.
func doubtsPoint(input specs.InputFormat, t shards.Type, source specs.Source) bool {
	isSaid := source.DecimalComma || source.DecimalPoint || source.Thousands != ""
	holdsThousands := t.Kind == shards.Float || t.Kind == shards.Integer && t.Size > 1 || t.Kind == shards.Decimal && t.Size-t.Scale > 3
	if isSaid || !holdsThousands || !mayBeSpreadsheet(input) {
		return false
	}
	separator := input.Dialect.FieldsTerminatedBy
	return t.Kind == shards.Integer || separator != nil && *separator == ";" || input.Format == "tsv" && input.Dialect.Name == specs.Excel
}

// judgePoint reports whether a number's point may separate thousands, as in 1.234, or surely marks a fraction, as in 1.5.
func judgePoint(value []byte) (mayGroup, marksFraction bool) {
	whole, fraction, hasPoint := bytes.Cut(bytes.TrimLeft(value, "+-"), []byte("."))
	if !hasPoint || len(fraction) == 0 || !allDigits(whole) || !allDigits(fraction) {
		return false, false
	}
	mayGroup = len(fraction) == 3 && len(whole) > 0 && len(whole) <= 3 && whole[0] != '0'
	return mayGroup, !mayGroup
}

func allDigits(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c-'0' > 9 })
}

// ProvesPoint reports whether a sample settles that a column's points mark fractions, where that would be in doubt.
func ProvesPoint(input specs.InputFormat, t shards.Type, source specs.Source, values [][]byte) bool {
	isProof := func(value []byte) bool {
		_, marksFraction := judgePoint(bytes.TrimSpace(value))
		return marksFraction
	}
	isAgainst := func(value []byte) bool {
		return bytes.Contains(value, []byte(",")) || bytes.Count(value, []byte(".")) > 1
	}
	return doubtsPoint(input, t, source) && slices.ContainsFunc(values, isProof) && !slices.ContainsFunc(values, isAgainst)
}

func (c *column) lookAtNumber(value []byte) {
	if c.doubtsExponent && lacksDigits(value) {
		c.raise(areDigitsLost, value, "as a spreadsheet shortens a long number, so its last digits may be lost; "+
			"export the column with a format that shows them all, or if zeros will do in their place, set `round: true`")
	}
	if e := &c.evidence[isPointThousands]; c.doubtsPoint && (!e.isRefuted || e.doubt == "") {
		mayGroup, marksFraction := judgePoint(value)
		e.isRefuted = e.isRefuted || marksFraction
		if mayGroup {
			c.raise(isPointThousands, value, "whose point may separate thousands or mark a fraction; "+
				"set `decimal-comma: true` for thousands, or `decimal-comma: false` for a fraction")
		}
	}
}

var scientific = regexp.MustCompile(`^-?\d([.,]\d+)?E\+\d\d$`)

// lacksDigits reports whether a number is written like 1.23457E+15, with too few digits to reach its units.
func lacksDigits(value []byte) bool {
	n := len(value)
	if n < len("1E+15") || value[n-4] != 'E' || !scientific.Match(value) {
		return false
	}
	fraction := max(len(bytes.TrimPrefix(value, []byte("-")))-len("1.E+15"), 0)
	return fraction < int(value[n-2]-'0')*10+int(value[n-1]-'0')
}

// lookAtTinyInt doubts a word such as N or F among numbers that no boolean has.
func (c *column) lookAtTinyInt(value []byte) {
	e := &c.evidence[areWordsBooleans]
	e.isRefuted = true // until such a number comes
	switch digits := bytes.TrimLeft(value, "0"); {
	case convert.IsBooleanWord(value):
		c.raise(areWordsBooleans, value, "among numbers other than 0 and 1, so it may be no boolean; "+
			"add it to `nulls` if it stands for no value, or set `booleans: true` to store it as 0 or 1")
	case len(digits) > 0 && string(digits) != "1" && allDigits(bytes.TrimPrefix(digits, []byte("-"))) && string(digits) != "-":
		e.isConfirmed = true
	}
}
