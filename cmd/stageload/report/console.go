package report

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Console is where a command writes: results to standard output, all else to standard error.
type Console struct {
	stdout, stderr printer
	// results buffers standard output. It keeps the error of any write, for Print to see.
	results *bufio.Writer
}

// NewConsole returns a console on a process's two streams.
func NewConsole(stdout, stderr io.Writer) Console {
	return Console{stdout: printer{stdout}, stderr: printer{stderr}, results: bufio.NewWriter(stdout)}
}

// Results takes the program's own text for standard output, such as help. Print flushes it.
func (c Console) Results() io.Writer { return c.results }

// IsTerminal reports whether standard error is a terminal.
func (c Console) IsTerminal() bool { return c.stderr.isTerminal() }

// Logger returns one for a command that runs until it is stopped, and so dates each line.
func (c Console) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(c.stderr, nil)) }

// Warn prints a warning, which does not change the exit code.
func (c Console) Warn(text string) {
	fmt.Fprintln(c.stderr, "stageload: warning:", HidePasswords(text))
}

// printer takes one line in each call of Write, and spells out the control characters in it.
// Only the newlines before and after the text stay, so no file name or value can start a line.
type printer struct{ raw io.Writer }

func (p printer) Write(line []byte) (int, error) {
	text := strings.Trim(string(line), "\n")
	before, after, _ := strings.Cut(string(line), text)
	if _, err := io.WriteString(p.raw, before+spellControls(text)+after); err != nil {
		return 0, err
	}
	return len(line), nil
}

// spellControls writes all control characters but tab as JSON does, so JSON stays JSON.
func spellControls(text string) string {
	clean := make([]byte, 0, len(text))
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			clean = fmt.Appendf(clean, `\x%02X`, text[0])
		case r == '\n':
			clean = append(clean, `\n`...)
		case r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			clean = fmt.Appendf(clean, `\u%04x`, r)
		default:
			clean = append(clean, text[:size]...)
		}
		text = text[size:]
	}
	return string(clean)
}

func (p printer) isTerminal() bool {
	f, ok := p.raw.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
