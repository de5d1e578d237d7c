package login

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// ReadPasswordFile takes the password from the first line of the file that a flag names. Its errors leave the path
// out, as that may be the password itself.
func ReadPasswordFile(flag, path string) (Password, error) {
	secret, err := firstLine(path)
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	if err != nil {
		return Password{}, fmt.Errorf("%s: %w; name a file with the password on its first line", flag, err)
	}
	password := Password{Secret: secret, Source: flag}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() { // a pipe can be read only once
		password.File = path
	}
	return password, nil
}

// current returns the file's password, or the first one if the file is now gone or empty.
func (p Password) current() string {
	if p.File == "" {
		return p.Secret
	}
	secret, err := firstLine(p.File)
	if err != nil {
		return p.Secret
	}
	return secret
}

func firstLine(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	if !lines.Scan() && lines.Err() != nil {
		return "", lines.Err()
	}
	line := strings.TrimPrefix(lines.Text(), "\uFEFF")
	if line == "" {
		return "", errors.New("it is empty")
	}
	return line, nil
}
