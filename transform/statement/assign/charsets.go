package assign

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/charset"
	"stageload/transform/statement"
	"stageload/transform/statement/assign/collation"
)

var charsetNames = append([]string{"utf8mb4", "utf8mb3", "utf8", "binary", "ascii"}, charset.Names()...)

// CheckCharset returns an error unless Apply reads a character set. The empty name is UTF-8.
func CheckCharset(name string) error {
	if name == "" || slices.Contains(charsetNames, strings.ToLower(name)) {
		return nil
	}
	return fmt.Errorf("%w: it does not read the character set %.64q; convert the file to one of %s",
		statement.ErrUnsupported, name, strings.Join(charsetNames, ", "))
}

var collationSyntax = regexp.MustCompile(`^(?i:binary|[a-z][a-z0-9]*(_[a-z0-9]+)+)?$`)

// CheckCollation returns an error unless a name is empty or is formed like that of a collation.
func CheckCollation(name string) error {
	if len(name) <= 64 && collationSyntax.MatchString(name) {
		return nil
	}
	return fmt.Errorf("%w: %.64q is not the name of a collation; write one such as utf8mb4_0900_ai_ci", statement.ErrSyntax, name)
}

// encoding is how a text's bytes stand for characters.
type encoding int

const (
	inUTF8 encoding = iota
	// inSingleBytes is the file's character set, if that is not UTF-8.
	inSingleBytes
	// inUnknownSet is UTF-8 here, but MySQL would have the text in a character set that is not known.
	inUnknownSet
	inBytes
)

// fileText is how the file's text is written.
type fileText struct {
	name      string
	set       *charset.Set // or nil
	variables textType
}

func fileTextOf(s specs.Statement) fileText {
	name, collationName := strings.ToLower(s.Charset), strings.ToLower(s.Collation)
	f := fileText{name: name, set: charset.Named(name), variables: textType{inUTF8, collation.Named(collationName), implicit}}
	if name == "ascii" {
		f.set = charset.ASCII
	}
	switch {
	case f.set != nil:
		f.variables.encoding = inSingleBytes
	case name == "binary" || collationName == "binary":
		f.variables = fieldBytes
	case collationName != "" && !strings.HasPrefix(collationName, "utf8"): // the file was converted on its way here
		f.variables.encoding = inUnknownSet
	}
	return f
}

// recode converts a text as MySQL does. Bytes become text, and text bytes, with no change.
func (f *fileText) recode(r *row, text []byte, from, to encoding) ([]byte, error) {
	if from == to || charset.IsASCII(text) {
		return text, nil
	}
	switch {
	case from == inUnknownSet && to == inBytes, from == inBytes && to == inUnknownSet:
		return nil, fmt.Errorf("the bytes of %s depend on a character set that is not known here; use a variable of a file in UTF-8", shards.Excerpt(text))
	case from == inBytes && to == inUTF8 && !utf8.Valid(text):
		return nil, fmt.Errorf("%s is not UTF-8, but is joined or compared with text; load the file with CHARACTER SET binary", shards.Excerpt(text))
	case from == inBytes || to == inBytes:
		return text, nil
	case from == inSingleBytes:
		extended, ok := f.set.AppendDecoded(r.texts, text)
		if !ok {
			return nil, fmt.Errorf("%s has a byte that is not in %s; name the file's own CHARACTER SET", shards.Excerpt(text), f.name)
		}
		return r.keep(extended), nil
	case to == inSingleBytes:
		extended, ok := f.set.AppendEncoded(r.texts, text)
		if !ok {
			return nil, fmt.Errorf("%s has a character that is not in %s; convert the file to utf8mb4", shards.Excerpt(text), f.name)
		}
		return r.keep(extended), nil
	default:
		return text, nil
	}
}
