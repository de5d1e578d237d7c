package doubt

import (
	"bytes"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat/dialect"
)

// doubtsBinaryDigits reports whether a BIT column could silently read zeros and ones in the wrong base.
func (c *column) doubtsBinaryDigits() bool {
	bits := c.source.Bits
	return c.Type.Kind == shards.Bit && (bits == specs.BitsDecimal && c.source.Guessed || bits == "" && c.input.Format == "json")
}

func (c *column) lookAtBits(value []byte) {
	if len(value) < 2 || len(bytes.Trim(value, "01")) > 0 {
		return
	}
	isPadded := value[0] == '0'
	switch {
	case c.source.Bits == specs.BitsDecimal:
		if isPadded && len(bytes.TrimLeft(value, "0")) > 1 && c.evidence[isGuessWrong].doubt == "" {
			c.contradict(value, keysOf(specs.Source{Bits: specs.BitsBinary}))
		}
	case isPadded: // as no number of JSON is
		c.evidence[areBitsDecimal].isRefuted = true
	default:
		c.raise(areBitsDecimal, value, "which may be a number or binary digits; set `bits: decimal` for a number, or `bits: binary`")
	}
}

// lookAtBytes doubts the values of a binary column while they all could spell bytes in one way.
func (c *column) lookAtBytes(value []byte) {
	name := c.input.Dialect.Name
	if e := &c.evidence[areBytesHex]; !e.isRefuted && name != specs.Hive { // 0x00 is Base64 too
		e.isRefuted = !dialect.IsHex(value) || c.isWholeValue(value)
		if !e.isRefuted {
			c.raise(areBytesHex, value, "which may spell bytes in hexadecimal, or be those bytes; set `bytes: hex` if it spells them, or `bytes: raw`")
		}
	}
	if e := &c.evidence[areBytesEscaped]; !e.isRefuted && (name == "" || name == specs.Excel) {
		escapes, ok := dialect.CountByteEscapes(value)
		isSettled := name == specs.Excel && dialect.BinarySpeller(value) != "" // that dialect is offered for bytea that is to stay as it is
		e.isRefuted = !ok
		if ok && escapes > 0 && !isSettled {
			c.raise(areBytesEscaped, value, "which may spell bytes with escapes, as DuckDB does, or be those bytes; set `bytes: escaped` if it spells them, or `bytes: raw`")
		}
	}
}

// isWholeValue reports whether bare digits fill a BINARY column as they are, or as a UUID.
func (c *column) isWholeValue(digits []byte) bool {
	const uuidBytes = 16
	size := c.Type.Size
	return c.Type.Kind == shards.Binary && !bytes.HasPrefix(digits, []byte("0x")) && (len(digits) == size || size == uuidBytes && len(digits) == 2*size)
}
