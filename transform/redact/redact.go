// Package redact takes the text of lines out of messages, for jobs that mask.
package redact

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"stageload/shards"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/logformat"
)

// Ellipsis stands in a message for text that is left out.
const Ellipsis = `"…"`

// Message takes the quoted values out of a message. All text from a line reaches a message in Go's quotes, so that is
// enough. It keeps what the job itself has said, as isKnown tells, and separators.
func Message(message string, isKnown func(string) bool) string {
	var out strings.Builder
	for {
		at := strings.IndexAny(message, `"'`)
		if at < 0 {
			return out.String() + message
		}
		before := message[:at]
		out.WriteString(before)
		length, replacement := readQuoted(before, message[at:], isKnown)
		out.WriteString(replacement)
		message = message[at+length:]
	}
}

// readQuoted returns the length of what starts with a quote, and what to print for it.
func readQuoted(before, text string, isKnown func(string) bool) (int, string) {
	if text[0] == '\'' {
		end := strings.IndexByte(text[1:], '\'') + 2
		if !endsInFlag(before) || end < 2 {
			end = 1
		}
		return end, text[:end] // a flag's value, which may have a lone double quote
	}
	quoted, err := strconv.QuotedPrefix(text)
	if err != nil {
		return len(text), Ellipsis // it cannot be told where the value ends
	}
	value, _ := strconv.Unquote(quoted)
	if isKnown(value) || !strings.ContainsFunc(value, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return len(quoted), quoted
	}
	return len(text) - len(strings.TrimPrefix(text[len(quoted):], "...")), Ellipsis
}

func endsInFlag(text string) bool {
	words := strings.Split(text, " ")
	return len(words) > 1 && words[len(words)-1] == "" && strings.HasPrefix(words[len(words)-2], "--")
}

// KnownTo returns a test for Message, of whether a text is the name of a column or a field, or a part of a log format.
func KnownTo(inputFormat specs.InputFormat, layout shards.Layout) func(string) bool {
	return func(text string) bool {
		return slices.Contains(inputFormat.Fields, text) || logformat.IndexOfColumn(layout.Columns, text) >= 0 || strings.Contains(inputFormat.LogFormat, text)
	}
}

// Reason returns a reject's reason as a batch with a spec may keep it.
func Reason(spec *specs.Spec, reason string) string {
	if !spec.Masking.HidesText() {
		return reason
	}
	if reason == logformat.ErrLongLine.Error() { // which goes on to say how much is kept
		reason, _, _ = strings.Cut(reason, ";")
	}
	return Message(reason, KnownTo(spec.InputFormat, spec.Layout))
}

// HowToSee ends a message about a whole input, if it has lost some text.
const HowToSee = "; the job masks, so text is left out here, which plan --dry-run --keep-reject-text shows"

// Notes applies Reason to the notes of some inputs.
func Notes(spec *specs.Spec, outcomes []ledger.Outcome) {
	for i, o := range outcomes {
		if redacted := Reason(spec, o.Note); redacted != o.Note {
			outcomes[i].Note = redacted + HowToSee
		}
	}
}
