package dialect

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"

	"stageload/stage/specs"
)

// BinaryDecoder returns the bytes that a value for a binary column stands for, which it may append to dst. A value
// that is not spelled as the program spells bytes, such as a UUID, stands for itself. An error reads on from "which".
type BinaryDecoder func(dst, value []byte) ([]byte, error)

// NewBinaryDecoder returns nil for a dialect that writes bytes as they are.
func NewBinaryDecoder(name specs.DialectName) BinaryDecoder {
	switch name {
	case specs.Postgres, specs.PostgresText:
		return decodeBytea
	case specs.Spark:
		return decodeSpark
	case specs.Hive:
		return decodeBase64
	default:
		return nil
	}
}

var (
	errByteaEscapes = errors.New("has a backslash, and is not bytea in hex; export it with bytea_output = 'hex', and cast text to bytea")
	errJavaArray    = errors.New("is the address of a Java array, as Spark 3 writes in place of its bytes; export it as Parquet")
)

func decodeBytea(dst, value []byte) ([]byte, error) {
	if digits, ok := bytes.CutPrefix(value, []byte(`\x`)); ok {
		if decoded, err := hex.AppendDecode(dst, digits); err == nil {
			return decoded, nil
		}
	}
	if bytes.IndexByte(value, '\\') >= 0 {
		return nil, errByteaEscapes
	}
	return value, nil
}

// decodeSpark reads [01 FF], as Spark 4 writes bytes.
func decodeSpark(dst, value []byte) ([]byte, error) {
	if bytes.HasPrefix(value, []byte("[B@")) {
		return nil, errJavaArray
	}
	if !isSparkBinary(value) {
		return value, nil
	}
	for at := 1; at+2 < len(value); at += len("FF ") {
		c, _ := leadingByte(value[at:], 16, 2)
		dst = append(dst, c)
	}
	return dst, nil
}

func isSparkBinary(value []byte) bool {
	if len(value) < 2 || value[0] != '[' || value[len(value)-1] != ']' {
		return false
	}
	pairs := value[1 : len(value)-1]
	for at, c := range pairs {
		if at%3 == 2 && c != ' ' || at%3 < 2 && !isHexDigit(c) {
			return false
		}
	}
	return len(pairs) == 0 || len(pairs)%3 == 2
}

func isHexDigit(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'f' }

// decodeBase64 leaves alone what is not Base64, as Hive's own reader does.
func decodeBase64(dst, value []byte) ([]byte, error) {
	if decoded, err := base64.StdEncoding.AppendDecode(dst, value); err == nil {
		return decoded, nil
	}
	return value, nil
}

// BinarySpeller returns the program that writes bytes as a value has them, or "".
func BinarySpeller(value []byte) specs.DialectName {
	digits, isBytea := bytes.CutPrefix(value, []byte(`\x`))
	for i := 0; isBytea && i < len(digits); i++ {
		isBytea = isHexDigit(digits[i])
	}
	switch {
	case isBytea && len(digits)%2 == 0:
		return specs.Postgres
	case len(value) > len("[]") && isSparkBinary(value):
		return specs.Spark
	default:
		return ""
	}
}
