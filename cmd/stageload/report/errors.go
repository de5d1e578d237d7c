package report

import (
	"errors"
	"regexp"
	"strings"

	"stageload/cmd/stageload/job"
)

// ErrorText returns an error's message without passwords, and with a line for each failure in it.
func ErrorText(err error) string { return HidePasswords(errorLines(err)) }

// errorLines keeps the newlines of errors.Join. Any other comes from a name or a value, and is spelled out.
func errorLines(err error) string {
	if failures := job.Failures(err); len(failures) > 1 {
		lines := make([]string, len(failures))
		for i, failure := range failures {
			lines[i] = errorLines(failure)
		}
		return strings.Join(lines, "\n")
	}
	text := spellControls(err.Error())
	for _, cause := range unwrapAll(err) {
		text = strings.Replace(text, spellControls(cause.Error()), errorLines(cause), 1)
	}
	return text
}

func unwrapAll(err error) []error {
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		return several.Unwrap()
	}
	if cause := errors.Unwrap(err); cause != nil {
		return []error{cause}
	}
	return nil
}

var (
	// userPassword matches the password after the user, in either form of DSN.
	userPassword = regexp.MustCompile(`((?:mysql|mariadb)://[^\s:/]*:).*@|(:)(?:[^\s/]|/[^/\s])\S*@`)
	// optionPassword matches one among a DSN's options, like ?password=, ;Pwd= or user=u password=.
	// It may hold any character, so all is taken up to a closing quote or else a space.
	optionPassword = regexp.MustCompile(`(?i)((?:[?&;] ?|=\S* )[\w-]*(?:password\d?|passwd|pass|pwd)=)(?:(?:\\.|[^"\\\n])*(")|\S*)`)
)

// HidePasswords hides the password of any DSN that a message quotes.
func HidePasswords(message string) string {
	return userPassword.ReplaceAllString(optionPassword.ReplaceAllString(message, "${1}***${2}"), "${1}${2}***@")
}
