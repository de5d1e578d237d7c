package encode

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/dialect"
	"stageload/transform/shape"
)

// This file has what a dialect means for a value, where that depends on the value's column.

// binaryReader decodes the values for a binary column, if it or the dialect spells bytes, and those of a dump's BIT for a number or a text.
type binaryReader struct {
	decode  dialect.BinaryDecoder
	nulls   []string // which the converter must get as they are
	decoded []byte
}

// maxBitDigits is the length of the largest BIT as a decimal number.
const maxBitDigits = 20

// newBinaryReader returns nil if there is nothing to decode.
func newBinaryReader(r specs.InputFormat, t shards.Type, source specs.Source) *binaryReader {
	decode := dialect.NewBinaryDecoder(r.Dialect.Name)
	if source.Bytes != "" {
		decode = dialect.NewSpellingDecoder(source.Bytes)
	}
	if !t.IsBinary() {
		decode = nil
	}
	field := slices.IndexFunc(r.Fields, func(name string) bool { return shards.MatchesField(name, source.Field) })
	if field >= 0 && field < len(r.Dump.Columns) && r.Dump.Columns[field].Type.Kind == shards.Bit && t.Kind != shards.Bit && !t.IsBinary() {
		decode = decodeBits
	}
	if decode == nil {
		return nil
	}
	return &binaryReader{decode: decode, nulls: source.Nulls}
}

// decodeBits writes the number that the bytes of a BIT stand for.
func decodeBits(dst, value []byte) ([]byte, error) {
	var number [8]byte
	if len(value) > len(number) {
		return nil, errors.New("has too many bytes for a BIT")
	}
	copy(number[len(number)-len(value):], value)
	return strconv.AppendUint(dst, binary.BigEndian.Uint64(number[:]), 10), nil
}

// read returns a value's bytes, which are valid until the next call.
func (b *binaryReader) read(value []byte) ([]byte, error) {
	if len(value) == 0 || slices.ContainsFunc(b.nulls, func(null string) bool { return null == string(value) }) {
		return value, nil
	}
	b.decoded = slices.Grow(b.decoded, max(len(value), maxBitDigits))
	decoded, err := b.decode(b.decoded, value)
	if err != nil {
		return nil, fmt.Errorf("is %s, which %w", shards.Excerpt(value), err)
	}
	return decoded, nil
}

// usesOf says what a spec does with each of so many fields.
func usesOf(spec specs.Spec, fields int, columns []filler, expressions *shape.Evaluator) []logformat.Use {
	uses := make([]logformat.Use, fields)
	for field := range uses {
		uses[field].Text = expressions.Reads(field)
	}
	for i, c := range columns {
		if !c.readsField {
			continue
		}
		use, t := &uses[c.field], c.Type
		isText := t.IsText() && (t.Kind != shards.Enum || slices.Contains(t.Members(), ""))
		use.Text, use.Binary, use.Typed = use.Text || isText, use.Binary || t.IsBinary(), use.Typed || !isText && !t.IsBinary()
		use.NotNull = use.NotNull || c.NotNull && spec.Sources[i].Default == nil
		use.NamesBytes = use.NamesBytes || spec.Sources[i].Bytes != ""
		use.Nulls = append(use.Nulls, spec.Sources[i].Nulls...)
	}
	return uses
}
