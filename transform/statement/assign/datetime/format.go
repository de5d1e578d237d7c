package datetime

import (
	"fmt"
	"strings"
)

// directive is a part of a format: a letter that follows %, or else a byte that stands for itself.
type directive struct {
	char      byte
	isLiteral bool
}

var shorthands = map[byte]string{'T': "%H:%i:%s", 'r': "%h:%i:%s %p"}

// synonyms has the one spelling of each directive that has two.
var synonyms = map[byte]byte{'S': 's', 'I': 'h'}

// weekDirectives count weeks, in ways that are not implemented.
const weekDirectives = "UuVvXx"

func directivesOf(format string) (all []directive, err error) {
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i == len(format)-1 {
			all = append(all, directive{char: format[i], isLiteral: true})
			continue
		}
		i++
		switch c := format[i]; {
		case strings.IndexByte(weekDirectives, c) >= 0:
			return nil, fmt.Errorf("has %%%c, and weeks are not supported", c)
		case shorthands[c] != "":
			parts, _ := directivesOf(shorthands[c])
			all = append(all, parts...)
		case synonyms[c] != 0:
			all = append(all, directive{char: synonyms[c]})
		default:
			all = append(all, directive{char: c})
		}
	}
	return all, nil
}
