package specs

import (
	"cmp"
	"errors"
)

// Wrapping is what a container runtime or syslog has put around each line of a log.
type Wrapping struct {
	// Wrapper is its name, as in --unwrap; "" for none.
	Wrapper string `json:"wrapper,omitempty"`
	// IsGiven says that the user has named the wrapper, or that there is none.
	IsGiven bool       `json:"is_given,omitempty"`
	Stderr  StderrRule `json:"stderr,omitempty"`
	// Programs are those that wrote the rows of the first input, where a wrapper names them, and
	// Others those that logged requests there in another format. They tell a reject from a line to skip.
	Programs []string `json:"programs,omitempty"`
	Others   []string `json:"others,omitempty"`
	// Quotes is the fewest that a row of the first input had. A long syslog message with fewer was cut short.
	Quotes int `json:"quotes,omitempty"`
}

// NoWrapper is the value of --unwrap that takes lines as they are.
const NoWrapper = "none"

// Name returns the value of --unwrap that stands for the wrapping.
func (w Wrapping) Name() string { return cmp.Or(w.Wrapper, NoWrapper) }

// WithoutInferred returns what the user has said of the wrapping.
func (w Wrapping) WithoutInferred() Wrapping {
	if !w.IsGiven {
		return Wrapping{Stderr: w.Stderr}
	}
	return Wrapping{Wrapper: w.Wrapper, IsGiven: true, Stderr: w.Stderr}
}

// StderrRule says what becomes of a container's stderr. Unless it is set, stderr is left out, and an
// input that has requests nowhere else is set aside.
type StderrRule string

// The values of --stderr.
const (
	ReadStderr StderrRule = "read" // its lines are rows if they parse
	SkipStderr StderrRule = "skip"
)

// ParseStderrRule reads a value of --stderr.
func ParseStderrRule(text string) (StderrRule, error) {
	if rule := StderrRule(text); rule == ReadStderr || rule == SkipStderr {
		return rule, nil
	}
	return "", errors.New("give read or skip")
}
