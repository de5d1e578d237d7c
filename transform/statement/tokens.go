package statement

import (
	"encoding/hex"
	"math/big"
	"regexp"
	"strings"
)

// TokenKind is what a token is.
type TokenKind int

// The kinds of token.
const (
	End            TokenKind = iota
	Word                     // a keyword, or a name without quotes
	QuotedName               // in backquotes
	String                   // in single or double quotes
	Number                   // with any fraction and exponent
	Bytes                    // as in x'1F', 0x1F and b'101'
	UserVariable             // @name
	SystemVariable           // @@name, or @@session.name
	Symbol
)

// Token is a word, a literal or a symbol of a statement.
type Token struct {
	Kind TokenKind
	// Value has no quotes, escapes or leading @.
	Value string
	// start and end are where the statement has it.
	start, end int
}

// spells reports whether a token is a keyword in any case. The lengths differ if it has a letter like ſ, which folds into ASCII.
func (t Token) spells(keyword string) bool {
	return len(t.Value) == len(keyword) && strings.EqualFold(t.Value, keyword)
}

// ServerVersion is the version of MySQL whose statements are read. It decides which comments like /*!80000 … */ count.
const (
	ServerVersion       = "8.4.0"
	serverVersionDigits = "80400"
)

const (
	wordPattern  = `[0-9a-zA-Z_$\x{80}-\x{10FFFF}]`
	numberSyntax = `(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`
)

var (
	spaceSyntax     = regexp.MustCompile(`^(?:[\s\v]+|#.*|--(?:[\x00-\x09\x0b-\x20\x7f].*|\n|$))`)
	versionedSyntax = regexp.MustCompile(`^/\*!(?:(\d{6})\s|(\d{5}))?`)
	hexSyntax       = regexp.MustCompile(`^(?:[xX]'((?:[[:xdigit:]]{2})*)'|0x([[:xdigit:]]+))`)
	bitsSyntax      = regexp.MustCompile(`^(?:[bB]'([01]{0,64})'|0b([01]{1,64}))`)
	numeralSyntax   = regexp.MustCompile(`^` + numberSyntax)
	wordSyntax      = regexp.MustCompile(`^` + wordPattern + `+`)
	variableSyntax  = regexp.MustCompile(`^(?:` + wordPattern + `|\.)+`)
	symbolSyntax    = regexp.MustCompile(`^(?:<=>|<=|>=|<>|!=|:=|&&|\|\||<<|>>|(?s:.))`)
)

// scanner cuts a statement into tokens, as MySQL does under its default sql_mode.
type scanner struct {
	text string
	at   int
	// isInVersioned says that a comment is open whose text is part of the statement.
	isInVersioned bool
}

func (s *scanner) rest() string { return s.text[s.at:] }

// next returns the next token, which at the end is End.
func (s *scanner) next() (t Token, err error) {
	if err := s.skipSpace(); err != nil {
		return t, err
	}
	t.start = s.at
	t.Kind, t.Value, err = s.read()
	t.end = s.at
	return t, err
}

func (s *scanner) skipSpace() error {
	for {
		rest := s.rest()
		versioned := versionedSyntax.FindStringSubmatch(rest)
		switch space := spaceSyntax.FindString(rest); {
		case space != "":
			s.at += len(space)
		case versioned != nil && versioned[1] <= "0"+serverVersionDigits && versioned[2] <= serverVersionDigits:
			s.at, s.isInVersioned = s.at+len(versioned[0]), true
		case strings.HasPrefix(rest, "/*"):
			comment, _, isClosed := strings.Cut(rest[2:], "*/")
			if !isClosed {
				return syntaxError(s.text, s.at, "this comment is never closed")
			}
			s.at += len(comment) + len("/**/")
		case s.isInVersioned && strings.HasPrefix(rest, "*/"):
			s.at, s.isInVersioned = s.at+2, false
		case s.isInVersioned && rest == "":
			return syntaxError(s.text, s.at, "a comment is never closed")
		default:
			return nil
		}
	}
}

func (s *scanner) read() (TokenKind, string, error) {
	rest := s.rest()
	switch {
	case rest == "":
		return End, "", nil
	case rest[0] == '`':
		name, err := s.quoted()
		return QuotedName, name, err
	case rest[0] == '\'' || rest[0] == '"':
		text, err := s.quoted()
		return String, text, err
	case rest[0] == '@':
		return s.variable()
	}
	// A name may start with digits, so a literal counts only if the word does not go on.
	word := wordSyntax.FindString(rest)
	if m := hexSyntax.FindStringSubmatch(rest); m != nil && len(m[0]) >= len(word) {
		digits := m[1] + m[2]
		value, err := hex.DecodeString(strings.Repeat("0", len(digits)%2) + digits)
		s.at += len(m[0])
		return Bytes, string(value), err
	}
	if m := bitsSyntax.FindStringSubmatch(rest); m != nil && len(m[0]) >= len(word) {
		digits := m[1] + m[2]
		value, _ := new(big.Int).SetString("0"+digits, 2) // the pattern has checked them
		s.at += len(m[0])
		return Bytes, string(value.FillBytes(make([]byte, (len(digits)+7)/8))), nil
	}
	kind, value := Word, word
	if number := numeralSyntax.FindString(rest); number != "" && len(number) >= len(word) && !s.followsName() {
		kind, value = Number, number
	} else if word == "" {
		kind, value = Symbol, symbolSyntax.FindString(rest)
	}
	s.at += len(value)
	return kind, value, nil
}

// followsName reports whether a dot is next that parts two names, as in logs.2025_orders.
func (s *scanner) followsName() bool {
	return s.at > 0 && s.text[s.at] == '.' && (s.text[s.at-1] == '`' || wordSyntax.MatchString(s.text[s.at-1:s.at]))
}

func (s *scanner) variable() (kind TokenKind, name string, err error) {
	kind = UserVariable
	if s.at++; strings.HasPrefix(s.rest(), "@") {
		kind = SystemVariable
		s.at++
	}
	if rest := s.rest(); rest != "" && strings.ContainsAny(rest[:1], "'\"`") {
		name, err = s.quoted()
	} else {
		name = variableSyntax.FindString(rest)
		s.at += len(name)
	}
	return kind, name, err
}

// escapes has the letters that stand for other bytes after a backslash. Before % and _ the backslash stays.
var escapes = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`}

// quoted reads from a quote to the one that closes it.
func (s *scanner) quoted() (string, error) {
	var value strings.Builder
	rest := s.rest()
	for i, quote := 1, rest[0]; i < len(rest); i++ {
		c, isLast := rest[i], i == len(rest)-1
		switch {
		case c == quote && (isLast || rest[i+1] != quote):
			s.at += i + 1
			return value.String(), nil
		case c == quote:
			i++
		case c == '\\' && quote != '`' && !isLast:
			i++
			if c = rest[i]; escapes[c] != "" {
				value.WriteString(escapes[c])
				continue
			}
		}
		value.WriteByte(c)
	}
	return "", syntaxError(s.text, s.at, "this quote is never closed")
}

// QuoteString returns a literal for a text.
func QuoteString(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", "''").Replace(text) + "'"
}
