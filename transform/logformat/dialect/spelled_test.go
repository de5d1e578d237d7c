package dialect_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"testing"

	"stageload/stage/specs"
	"stageload/transform/logformat/dialect"
)

func FuzzSpelledBytes(f *testing.F) {
	for _, seed := range []string{"", "0x00FF", "0x0", `a\x5Cb`, `\x5`, `\`, "\x00\xff"} {
		f.Add([]byte(seed))
	}
	fromHex, fromEscapes := dialect.NewSpellingDecoder(specs.BytesHex), dialect.NewSpellingDecoder(specs.BytesEscaped)
	f.Fuzz(func(t *testing.T, value []byte) {
		var escaped []byte
		for _, c := range value {
			escaped = fmt.Appendf(escaped, `\x%02X`, c)
		}
		if got, err := fromEscapes(nil, escaped); err != nil || !bytes.Equal(got, value) {
			t.Errorf("%s gives %q, %v", escaped, got, err)
		}
		if got, err := fromHex(nil, hex.AppendEncode([]byte("0x"), value)); err != nil || !bytes.Equal(got, value) {
			t.Errorf("0x%x gives %q, %v", value, got, err)
		}

		// What looks like a spelling must decode as that spelling.
		if got, err := fromHex(nil, value); dialect.IsHex(value) && (err != nil || len(got) != len(bytes.TrimPrefix(value, []byte("0x")))/2) {
			t.Errorf("the literal %q gives %q, %v", value, got, err)
		}
		escapes, isEscaped := dialect.CountByteEscapes(value)
		if got, err := fromEscapes(nil, value); isEscaped && (err != nil || len(got) != len(value)-3*escapes) {
			t.Errorf("%q, with %d escapes, gives %q, %v", value, escapes, got, err)
		}
	})
}
