package source

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"stageload/stage/specs"
	"stageload/transform/logformat"
)

// CheckEncoding returns an error unless name is "" or that of a character set.
func CheckEncoding(name string) error {
	_, err := charset(name)
	return err
}

// charset returns the named encoding. For UTF-8 that is Nop, which leaves invalid bytes as
// they are.
func charset(name string) (encoding.Encoding, error) {
	if strings.EqualFold(name, specs.BinaryEncoding) {
		return encoding.Nop, nil
	}
	switch set, err := htmlindex.Get(cmp.Or(name, "utf-8")); {
	case err != nil || set == encoding.Replacement:
		return nil, fmt.Errorf("there is no character set %q; use a name like utf-8, utf-16le, windows-1252, shift_jis or gbk", name)
	case set == unicode.UTF8:
		return encoding.Nop, nil
	default:
		return set, nil
	}
}

// MarksFaults reports whether U+FFFD, in text decoded from a character set, can only stand for
// bytes that the set does not have.
func MarksFaults(name string) bool {
	set, err := charset(name)
	if err != nil || set == encoding.Nop {
		return false
	}
	_, err = set.NewEncoder().String("\uFFFD")
	return err != nil
}

// HasByteOrderMark reports whether the file names its own character set, which is then one of
// Unicode's, so that MarksFaults does not hold for it.
func (c *Cursor) HasByteOrderMark() bool { return c.hasBOM }

// bomText is text that was decoded as its byte-order mark says.
type bomText struct{ io.Reader }

// byteOrderMarks name the character sets that a file can name itself.
var byteOrderMarks = map[string]string{"\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be", "\xef\xbb\xbf": "utf-8"}

// decode returns text as UTF-8. A byte-order mark overrides the name. Text that needs no
// decoding is returned itself, which saves two copies of it.
func decode(text *bufio.Reader, name string) (io.Reader, error) {
	start, _ := text.Peek(min(3, text.Buffered()))
	var mark string
	for known, named := range byteOrderMarks {
		if bytes.HasPrefix(start, []byte(known)) {
			mark, name = known, named
		}
	}
	set, err := charset(name)
	switch {
	case err != nil:
		return nil, UnfitError(err.Error())
	case mark != "":
		_, _ = text.Discard(len(mark)) // it is buffered
		return bomText{transform.NewReader(text, newDecoder(set))}, nil
	case set == encoding.Nop:
		return text, nil
	default:
		return transform.NewReader(text, newDecoder(set)), nil
	}
}

func newDecoder(set encoding.Encoding) transform.Transformer {
	replacement, err := set.NewEncoder().Bytes([]byte("\uFFFD"))
	if err != nil || set == encoding.Nop {
		return set.NewDecoder()
	}
	return strictDecoder{set.NewDecoder(), replacement}
}

// strictDecoder is for a character set that has U+FFFD. Package encoding gives that for faults
// too; strictDecoder gives logformat.Undecodable for them. The decoder must keep no state.
type strictDecoder struct {
	transform.Transformer
	replacement []byte // U+FFFD in the character set
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	const replacement = "\uFFFD"
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	at := bytes.Index(dst[:nDst], []byte(replacement))
	if at < 0 {
		return nDst, nSrc, err
	}
	// With room for no more than what comes before it, the decoder stops at its source.
	_, before, _ := d.Transformer.Transform(dst[:at], src, atEOF)
	_, width, _ := d.Transformer.Transform(dst[at:at+len(replacement)], src[before:], atEOF)
	decoded := logformat.Undecodable
	if bytes.HasPrefix(src[before:], d.replacement) {
		decoded = replacement
	}
	if len(dst) < at+len(decoded) {
		return at, before, transform.ErrShortDst
	}
	return at + copy(dst[at:], decoded), before + width, transform.ErrShortDst // which asks for another call
}
