package shards

import (
	"fmt"
	"strings"
)

// Kind is a family of MySQL types that differ only in size.
type Kind int

// The kinds of column.
const (
	Integer   Kind = iota + 1 // Size is in bytes
	Decimal                   // Size is the digits in all, and Scale those after the point
	Float                     // Size is in bytes, and Digits and Scale are the m and d of FLOAT(m,d)
	Date                      // has no size
	Time                      // Size is the digits of a second's fraction
	DateTime                  // likewise
	Timestamp                 // likewise
	Year                      // has no size
	Char                      // Size is in characters
	VarChar                   // likewise
	Text                      // Size is the bytes of the length prefix
	Binary                    // Size is in bytes
	VarBinary                 // likewise
	Blob                      // Size is the bytes of the length prefix
	Enum                      // has Members
	JSON                      // has no size
	Set                       // has Members
	Bit                       // Size is in bits
	UUID                      // is MariaDB's, and has no size
	Inet4                     // likewise
	Inet6                     // likewise
)

// Type is a MySQL column type. Two that mean the same are equal.
type Type struct {
	Kind     Kind
	Size     int
	Scale    int
	Digits   int // the m of FLOAT(m,d), or the width of an integer that is ZEROFILL
	Unsigned bool
	Zerofill bool
	members  string // joined by memberSeparator, since a slice would not compare
}

const memberSeparator = "\x00"

// Types that the formats share.
var (
	Bool             = Type{Kind: Integer, Size: 1}
	SmallIntUnsigned = Type{Kind: Integer, Size: 2, Unsigned: true}
	BigInt           = Type{Kind: Integer, Size: 8}
	BigIntUnsigned   = Type{Kind: Integer, Size: 8, Unsigned: true}
	Double           = Type{Kind: Float, Size: 8}
	PlainText        = Type{Kind: Text, Size: 2}
	MediumText       = Type{Kind: Text, Size: 3}
)

// VarCharOf returns VARCHAR(length).
func VarCharOf(length int) Type { return Type{Kind: VarChar, Size: length} }

// DateTimeOf returns DATETIME(digits).
func DateTimeOf(digits int) Type { return Type{Kind: DateTime, Size: digits} }

// DecimalOf returns DECIMAL(precision,scale).
func DecimalOf(precision, scale int) Type { return Type{Kind: Decimal, Size: precision, Scale: scale} }

// HasMembers reports whether the type is an ENUM or a SET.
func (t Type) HasMembers() bool { return t.Kind == Enum || t.Kind == Set }

// Members returns the values of an ENUM or a SET, in order.
func (t Type) Members() []string { return strings.Split(t.members, memberSeparator) }

// sizedNames has the names of the kinds whose size is part of the name, by size.
var sizedNames = map[Kind][]string{
	Integer: {1: "TINYINT", 2: "SMALLINT", 3: "MEDIUMINT", 4: "INT", 8: "BIGINT"},
	Float:   {4: "FLOAT", 8: "DOUBLE"},
	Text:    {1: "TINYTEXT", 2: "TEXT", 3: "MEDIUMTEXT", 4: "LONGTEXT"},
	Blob:    {1: "TINYBLOB", 2: "BLOB", 3: "MEDIUMBLOB", 4: "LONGBLOB"},
}

// kindNames has the names of the other kinds.
var kindNames = [...]string{
	Decimal: "DECIMAL", Date: "DATE", Time: "TIME", DateTime: "DATETIME", Timestamp: "TIMESTAMP", Year: "YEAR",
	Char: "CHAR", VarChar: "VARCHAR", Binary: "BINARY", VarBinary: "VARBINARY", Enum: "ENUM", JSON: "JSON",
	Set: "SET", Bit: "BIT", UUID: "UUID", Inet4: "INET4", Inet6: "INET6",
}

var memberEscaper = strings.NewReplacer(`'`, `''`, `\`, `\\`, "\n", `\n`, "\r", `\r`, memberSeparator, `','`)

// String returns the type as SQL.
func (t Type) String() string {
	sql := kindNames[t.Kind]
	switch t.Kind {
	case Integer, Float, Text, Blob:
		sql = sizedNames[t.Kind][t.Size]
		if t.IsScaledFloat() {
			sql += fmt.Sprintf("(%d,%d)", t.Digits, t.Scale)
		} else if t.Digits > 0 {
			sql += fmt.Sprintf("(%d)", t.Digits)
		}
	case Decimal:
		sql += fmt.Sprintf("(%d,%d)", t.Size, t.Scale)
	case Enum, Set:
		sql += "('" + memberEscaper.Replace(t.members) + "')"
	default:
		if t.Size > 0 || t.isString() {
			sql += fmt.Sprintf("(%d)", t.Size)
		}
	}
	if t.Unsigned {
		sql += " UNSIGNED"
	}
	if t.Zerofill {
		sql += " ZEROFILL"
	}
	return sql
}

// MarshalText writes the type as SQL.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (t *Type) UnmarshalText(text []byte) (err error) {
	*t, err = ParseType(string(text))
	return err
}

// IsText reports whether the type has a character set. JSON has none, though its values need
// escaping like text.
func (t Type) IsText() bool {
	return t.Kind == Char || t.Kind == VarChar || t.Kind == Text || t.HasMembers()
}

// IsBinary reports whether the type holds bytes. Chunks have those in hexadecimal.
func (t Type) IsBinary() bool { return t.Kind == Binary || t.Kind == VarBinary || t.Kind == Blob }

func (t Type) isString() bool { return t.IsText() || t.IsBinary() }

// IsNumber reports whether the type is an integer, a DECIMAL, a FLOAT or a DOUBLE.
func (t Type) IsNumber() bool { return t.Kind == Integer || t.Kind == Decimal || t.Kind == Float }

// IsScaledFloat reports whether the type is FLOAT(m,d) or DOUBLE(m,d).
func (t Type) IsScaledFloat() bool { return t.Kind == Float && t.Digits > 0 }

// NeedsMariaDB reports whether the type is UUID, INET4 or INET6, which MySQL lacks.
func (t Type) NeedsMariaDB() bool { return t.Kind == UUID || t.Kind == Inet4 || t.Kind == Inet6 }

// ComparesExactly reports whether a server finds a stored value equal to the staged one.
func (t Type) ComparesExactly() bool { return t.Kind != Float && t.Kind != JSON }

// PrintsExactly reports whether every server prints a stored value just as it was staged, so
// that its CRC32 is the same here and there.
func (t Type) PrintsExactly() bool {
	return t.ComparesExactly() && t.Kind != Bit && t.Kind != Inet6 && !t.Zerofill
}

// MaxBytes returns the length of the longest value of a text, binary or JSON type.
func (t Type) MaxBytes() int64 {
	switch t.Kind {
	case Char, VarChar:
		return 4 * int64(t.Size)
	case Text, Blob:
		return 1<<(8*t.Size) - 1
	case Enum:
		return 4 * maxMemberLength
	case Set:
		return int64(len(t.members))
	case JSON:
		return 1<<32 - 1
	default:
		return int64(t.Size)
	}
}
