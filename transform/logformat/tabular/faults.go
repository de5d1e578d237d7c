package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"stageload/transform/logformat"
)

// ErrWrongSource ends the message for a column whose field the input lacks.
var ErrWrongSource = errors.New("fix the column's source in the job file, or take the column out")

// ErrOpenQuote is for an input that ends within quotes.
const ErrOpenQuote logformat.InputError = "a quote in the record that starts here is never closed; " +
	"fix it, or if quotes are plain text add --fields-enclosed-by ''"

// EncodingFault knows from its top a file that was saved in a way in which no row could be read.
func EncodingFault(text []byte) error {
	switch {
	case bytes.Count(text, []byte{0}) > len(text)/4:
		return logformat.InputError("the file looks like UTF-16; add --encoding utf-16le, or utf-16be")
	case bytes.Contains(text, []byte("\r")) && !bytes.Contains(text, []byte("\n")):
		return logformat.InputError(`lines end in CR alone; convert the file with tr '\r' '\n'`)
	case bytes.Contains(text, []byte(logformat.Undecodable)):
		return logformat.InputError("the text has bytes that are not in its character set; check --encoding, or copy the file again")
	case !utf8.Valid(text):
		return logformat.InputError("the text is not UTF-8; name its character set, as in --encoding windows-1252")
	default:
		return nil
	}
}

// QuoteNames lists names for a message.
func QuoteNames(names []string) string {
	const most = 40
	quoted := make([]string, min(len(names), most))
	for i := range quoted {
		quoted[i] = fmt.Sprintf("%.64q", names[i])
	}
	if len(names) > most {
		quoted = append(quoted, "...")
	}
	return strings.Join(quoted, ", ")
}
