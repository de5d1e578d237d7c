package pathfield

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stageload/stage/ledger"
)

// Pattern is the value of --from-path. The zero one has no groups.
type Pattern struct {
	anywhere *regexp.Regexp
	// last finds the match that starts last, as its first group.
	last   *regexp.Regexp
	groups []string
}

// Compile checks a pattern, which may be empty.
func Compile(text string) (p Pattern, err error) {
	if text == "" {
		return p, nil
	}
	anywhere, err := regexp.Compile(text)
	if err != nil {
		return p, err
	}
	last, err := regexp.Compile(`^(?s:.*)(` + text + `)`)
	if err != nil {
		return p, err
	}
	p = Pattern{anywhere: anywhere, last: last}
	for _, name := range anywhere.SubexpNames() {
		if name != "" && !p.HasGroup(name) {
			p.groups = append(p.groups, name)
		}
	}
	if len(p.groups) == 0 {
		return p, errors.New(`it has no named group; write one for each field, like (?P<host>web\d+)/`)
	}
	return p, nil
}

// Groups returns the names of the groups, each once.
func (p Pattern) Groups() []string { return p.groups }

// HasGroup reports whether a group has a name, in any case.
func (p Pattern) HasGroup(name string) bool {
	return slices.ContainsFunc(p.groups, func(group string) bool { return strings.EqualFold(group, name) })
}

// value returns what a group captures, which must be the same wherever the pattern matches.
func (p Pattern) value(url, name string) (ledger.PathValue, error) {
	matches := p.matches(url)
	if len(matches) == 0 {
		return ledger.PathValue{}, errors.New("--from-path does not match this path; move the file to a path that gives its values, change the pattern, or leave the file out with --exclude")
	}
	value := p.captured(url, matches[0], name)
	for _, match := range matches[1:] {
		if other := p.captured(url, match, name); other != value {
			return value, fmt.Errorf("--from-path matches this path more than once, and gives %s as both %s and %s; "+
				"add what comes before or after to the pattern, such as [^/]*$ for the file's name", name, quote(value), quote(other))
		}
	}
	return value, nil
}

// matches returns all matches, and one that shares a slash with the one before, as /web1/ and /web2/ may.
func (p Pattern) matches(url string) [][]int {
	matches := p.anywhere.FindAllStringSubmatchIndex(url, -1)
	if len(matches) == 0 {
		return nil
	}
	end := matches[len(matches)-1][1]
	if last := p.last.FindStringSubmatchIndex(url); last != nil && last[2] == end-1 && last[3] > end && url[end-1] == '/' {
		matches = append(matches, last[2:])
	}
	return matches
}

// captured is NULL if no group of the name takes part in the match.
func (p Pattern) captured(url string, match []int, name string) ledger.PathValue {
	for i, group := range p.anywhere.SubexpNames() {
		if strings.EqualFold(group, name) && match[2*i] >= 0 {
			return ledger.PathValue{Text: url[match[2*i]:match[2*i+1]]}
		}
	}
	return ledger.PathValue{IsNull: true}
}

// Gives reports whether a field's name means a group.
func (p Pattern) Gives(name string) bool {
	return p.HasGroup(name) || p.HasGroup(strings.TrimPrefix(name, PathPrefix))
}
