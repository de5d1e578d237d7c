package config

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"
)

// setting is a flag, a variable and a key of the job file at once.
type setting struct {
	name     string
	usage    string // with the value's name in backquotes
	fallback string // the default, as help shows it
	arity    arity
	flagOnly bool // no variable or job file may give it, as it must be meant each time
	// hasSpaces says that a value may, so that the variable holds only one.
	hasSpaces bool
	// set takes one value. Its error never quotes a value that may be secret.
	set func(c *Config, value string) error
}

// arity is how many values a setting's flag takes.
type arity int

const (
	one     arity = iota // of several, the last counts
	onlyOne              // a second is refused, as it could as well add to the first as take its place
	none
	many
)

func (s *setting) variable() string {
	return "STAGELOAD_" + strings.ToUpper(strings.ReplaceAll(s.name, "-", "_"))
}

func (s *setting) flag() cli.Flag {
	switch s.arity {
	case none:
		return &cli.BoolFlag{Name: s.name, Usage: s.description()}
	case many, onlyOne:
		return &cli.StringSliceFlag{Name: s.name, Usage: s.description(), TakesFile: true, KeepSpace: true}
	default:
		return &cli.StringFlag{Name: s.name, Usage: s.description(), TakesFile: true}
	}
}

// findSetting returns the setting of any command that has a name, or nil.
func findSetting(name string) *setting {
	if name == inputsSetting.name {
		return inputsSetting
	}
	for _, cmd := range commands {
		for _, s := range cmd.settings {
			if s.name == name {
				return s
			}
		}
	}
	return nil
}

// into returns a set function that parses a value and stores it in a field.
func into[T any](field func(*Config) *T, parse func(string) (T, error)) func(*Config, string) error {
	return func(c *Config, value string) (err error) {
		*field(c), err = parse(value)
		return err
	}
}

// appendTo is like into, for a field that is a list.
func appendTo[T any](field func(*Config) *[]T, parse func(string) (T, error)) func(*Config, string) error {
	return func(c *Config, value string) error {
		item, err := parse(value)
		*field(c) = append(*field(c), item)
		return err
	}
}

func pointerTo[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(value string) (*T, error) {
		parsed, err := parse(value)
		return &parsed, err
	}
}

func parseText(value string) (string, error) {
	if value == "" {
		return "", errors.New("it is empty")
	}
	return value, nil
}

func parseBool(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", value)
}

func between(low, high int) func(string) (int, error) {
	return func(value string) (int, error) {
		n, err := strconv.Atoi(value)
		if err != nil || n < low || n > high {
			return 0, fmt.Errorf("%q is not a whole number from %d to %d", value, low, high)
		}
		return n, nil
	}
}

func parseSize(value string) (int64, error) {
	n, err := humanize.ParseBytes(value)
	if err != nil || n < 1 || n > math.MaxInt64 || strings.Contains(value, ",") {
		return 0, fmt.Errorf("%q is not a size like 64MiB or 1.5GB", value)
	}
	return int64(n), nil
}
