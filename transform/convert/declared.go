package convert

import (
	"cmp"
	"slices"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
)

// SpellingIn completes how a field's values are written, by what the inputs' dialect, dump or schema says.
func SpellingIn(r specs.InputFormat, field int, t shards.Type, source specs.Source, options Options) (specs.Source, Options) {
	var dumped specs.DumpColumn
	if field < len(r.Dump.Columns) {
		dumped = r.Dump.Columns[field]
	}
	if dumped.InUTC {
		options.Zone, options.AsWritten = time.UTC, false
	}
	switch {
	case t.Kind != shards.Bit:
	case dumped.Type.Kind == shards.Bit:
		source.Bits = specs.BitsBytes
	case r.Dialect.Name == specs.Postgres || r.Dialect.Name == specs.PostgresText:
		source.Bits = cmp.Or(source.Bits, specs.BitsBinary)
	case field < len(r.Fields):
		source.Bits = cmp.Or(source.Bits, DeclaredBits(r, r.Fields[field]))
	}
	return source, options
}

// DeclaredBits returns the spelling that follows from the type which a schema or a dump gives a field, or "".
func DeclaredBits(r specs.InputFormat, field string) specs.BitSpelling {
	declared := slices.Clone(r.Schema)
	for _, c := range r.Dump.Columns {
		declared = append(declared, c.Column)
	}
	if i := slices.IndexFunc(declared, func(c shards.Column) bool { return shards.MatchesField(field, c.Name) }); i >= 0 {
		return bitsOf(declared[i].Type)
	}
	return ""
}

// bitsOf returns how the values of a type spell a BIT, or "" if they may do so in several ways.
func bitsOf(t shards.Type) specs.BitSpelling {
	switch {
	case t.IsNumber():
		return specs.BitsDecimal
	case t.IsBinary():
		return specs.BitsBytes
	default:
		return ""
	}
}
