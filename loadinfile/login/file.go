package login

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// maxIncludeDepth is the client's own limit.
const maxIncludeDepth = 10

// OptionFile is what a file and those that it includes say in [client] and [stageload].
type OptionFile struct {
	Options
	// Warnings name what was skipped. Like errors, they never quote a value.
	Warnings []string
}

// ReadOptionFile reads a file in the syntax of my.cnf. Of two lines for one option, the later counts.
func ReadOptionFile(path string) (OptionFile, error) {
	var f OptionFile
	err := f.read(path, 0)
	return f, err
}

// OpenError is an option file that is not there, or may not be read.
type OpenError struct{ error }

func (e OpenError) Unwrap() error { return e.error }

func (f *OptionFile) read(path string, depth int) error {
	file, err := os.Open(path)
	if err != nil {
		return OpenError{err}
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Mode().IsRegular() && info.Mode().Perm()&0o002 != 0 {
		f.warn("%s is ignored, as anyone may write to it; run chmod o-w on it", path)
		return nil
	}
	return f.parse(file, path, depth)
}

func (f *OptionFile) warn(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}

func (f *OptionFile) parse(text io.Reader, path string, depth int) error {
	var inGroup, ours bool
	lines := bufio.NewScanner(text)
	for n := 1; lines.Scan(); n++ {
		var err error
		source := fmt.Sprintf("%s line %d", path, n)
		switch line := trim(strings.TrimPrefix(lines.Text(), "\uFEFF")); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '!':
			err = f.include(line, source, depth)
		case line[0] == '[':
			group, _, closed := strings.Cut(strings.ToLower(line[1:]), "]")
			inGroup, ours = true, trim(group) == "client" || trim(group) == "stageload"
			if !closed {
				err = errors.New("the group's name lacks its ]")
			}
		case !inGroup:
			err = errors.New("an option comes before any group; put [client] above it")
		case ours:
			err = f.option(withoutComment(line), source)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// include obeys !include and !includedir. Like the client, it goes on without a file that it cannot open.
func (f *OptionFile) include(line, source string, depth int) error {
	directive := strings.Fields(line)[0]
	target := trim(strings.TrimPrefix(line, directive))
	var paths []string
	switch directive {
	case "!include":
		paths = []string{target}
	case "!includedir":
		entries, err := os.ReadDir(target)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".cnf" && !entry.IsDir() {
				paths = append(paths, filepath.Join(target, entry.Name()))
			}
		}
	}
	for _, path := range paths {
		if depth == maxIncludeDepth {
			return errors.New("includes are nested too deeply; remove the one that leads back")
		}
		if err := f.read(path, depth+1); errors.As(err, new(OpenError)) {
			f.warn("%s is ignored: %v", source, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (f *OptionFile) option(line, source string) (err error) {
	name, value, hasValue := strings.Cut(line, "=")
	name, value = strings.TrimPrefix(canonical(trim(name)), "loose-"), unquote(trim(value))
	switch prefix, rest, _ := strings.Cut(name, "-"); {
	case rest == "password" && (prefix == "skip" || prefix == "disable"):
		name, value, hasValue = rest, "", true
	case rest != "compress" && rest != "ssl" && rest != "ssl-verify-server-cert":
	case prefix == "skip" || prefix == "disable":
		name, value = rest, "off"
	case prefix == "enable":
		name = rest
	}
	switch name {
	case "user":
		f.User = value
	case "password":
		f.Password = Password{Secret: value, Source: source}
		if !hasValue {
			f.Password = Password{Ask: true}
		}
	case "host":
		f.Host = value
	case "port":
		f.Port, err = parsePort(value)
	case "protocol":
		f.Protocol = ByHost
		if strings.EqualFold(value, "tcp") {
			f.Protocol = TCP
		}
	case "ssl", "ssl-verify-server-cert":
		err = f.mariaDBSwitch(name, value)
	case "ssl-crl", "ssl-crlpath", "ssl-cipher", "tls-ciphersuites", "tls-version":
		f.warn("%s is ignored: stageload has no %s", source, name)
	default:
		err = f.Set(name, value)
	}
	if err == nil || errors.Is(err, ErrUnknownOption) { // the groups are shared with other programs
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

// mariaDBSwitch takes one of the options that MariaDB's client has in place of ssl-mode.
func (f *OptionFile) mariaDBSwitch(name, value string) error {
	on, err := parseSwitch(value)
	switch {
	case name == "ssl" && on:
		f.TLS.implied = max(f.TLS.implied, Required)
	case name == "ssl":
		f.TLS.implied = Disabled
	case on:
		f.TLS.implied = VerifyIdentity
	default:
		f.TLS.implied = min(f.TLS.implied, Required)
	}
	return err
}

func trim(text string) string { return strings.Trim(text, " \t\r\v\f") }

// withoutComment cuts a line at the first # outside quotes.
func withoutComment(line string) string {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote == 0 && c == '#':
			return line[:i]
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == '\\':
			i++
		case c == quote:
			quote = 0
		}
	}
	return line
}

// escapes apply with or without quotes. Any other backslash stands for itself.
var escapes = strings.NewReplacer(`\b`, "\b", `\t`, "\t", `\n`, "\n", `\r`, "\r", `\s`, " ", `\\`, `\`, `\"`, `"`, `\'`, `'`)

func unquote(value string) string {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		value = value[1:last]
	}
	return escapes.Replace(value)
}
