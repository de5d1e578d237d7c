package specs

import (
	"cmp"
	"errors"
	"slices"

	"stageload/shards"
)

// BitSpelling is how an input writes the values of a BIT column.
type BitSpelling string

// The spellings of a BIT.
const (
	BitsDecimal BitSpelling = "decimal" // 5
	BitsBinary  BitSpelling = "binary"  // 101
	BitsBytes   BitSpelling = "bytes"   // as the server stores them, with the highest first
)

// BitSpellings lists them all.
var BitSpellings = []BitSpelling{BitsDecimal, BitsBinary, BitsBytes}

// ParseBitSpelling reads the name of one.
func ParseBitSpelling(name string) (BitSpelling, error) {
	if !slices.Contains(BitSpellings, BitSpelling(name)) {
		return "", errors.New("choose decimal for 5, binary for 101, or bytes for the raw bytes that mysqldump --tab writes")
	}
	return BitSpelling(name), nil
}

// CheckThousands returns an error unless a text is a separator of thousands.
func CheckThousands(separator string) error {
	if !slices.Contains([]string{",", ".", " ", "'"}, separator) {
		return errors.New(`give the separator in quotes: ",", ".", " " or "'"`)
	}
	return nil
}

// ByteSpelling is how the values for a binary column are written.
type ByteSpelling string

// The values of a column's `bytes`.
const (
	BytesRaw     ByteSpelling = "raw"
	BytesHex     ByteSpelling = "hex"
	BytesEscaped ByteSpelling = "escaped"
)

// ParseByteSpelling reads the name of one.
func ParseByteSpelling(name string) (ByteSpelling, error) {
	if !slices.Contains([]ByteSpelling{BytesRaw, BytesHex, BytesEscaped}, ByteSpelling(name)) {
		return "", errors.New(`choose raw for the bytes themselves, hex for 0x00FF or 00FF, or escaped for \x00\xFF`)
	}
	return ByteSpelling(name), nil
}

// settledBy returns the source with what another says on the questions that it has guessed at or left open,
// and for which an input may be set aside.
func (s Source) settledBy(other Source, t shards.Type) Source {
	isCorrected := s.Guessed && !other.Guessed
	if isCorrected {
		s.Guessed, s.Layout = false, other.Layout
	}
	if isCorrected || !s.DecimalComma && !s.DecimalPoint && s.Thousands == "" {
		s.DecimalComma, s.DecimalPoint, s.Thousands = other.DecimalComma, other.DecimalPoint, other.Thousands
	}
	if isCorrected || t.Kind == shards.Integer && t.Size == 1 {
		s.Nulls, s.Booleans = other.Nulls, other.Booleans
	}
	if isCorrected || s.Bits == "" {
		s.Bits = other.Bits
	}
	s.Bytes = cmp.Or(s.Bytes, other.Bytes)
	s.Round = s.Round || other.Round && (t.Kind == shards.Integer || t.Kind == shards.Decimal)
	return s
}
