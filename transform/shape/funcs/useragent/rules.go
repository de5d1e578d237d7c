package useragent

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/ua-parser/uap-go/uaparser"
)

// rule is one of the library's regular expressions. Trying them all takes a millisecond, so a rule
// is tried only on an agent that has one of its words.
type rule struct {
	words  []string                  // in lower case; nil if it may match without any
	family func(agent string) string // "" if it does not match
}

// rules are tried in order.
type rules []rule

type ruleSets struct{ browsers, systems, devices rules }

var allRules = sync.OnceValue(func() (sets ruleSets) {
	parser, _ := uaparser.New() // it never fails
	for _, r := range parser.UA {
		sets.browsers = append(sets.browsers, newRule(r.Reg, r.Match, func(found *uaparser.UserAgent) string { return found.Family }))
	}
	for _, r := range parser.OS {
		sets.systems = append(sets.systems, newRule(r.Reg, r.Match, func(found *uaparser.Os) string { return found.Family }))
	}
	for _, r := range parser.Device {
		sets.devices = append(sets.devices, newRule(r.Reg, r.Match, func(found *uaparser.Device) string { return found.Family }))
	}
	return sets
})

func newRule[T uaparser.UserAgent | uaparser.Os | uaparser.Device](pattern *regexp.Regexp, match func(string, *T), family func(*T) string) rule {
	tree, _ := syntax.Parse(pattern.String(), syntax.Perl) // it has compiled
	return rule{words: neededWords(tree), family: func(agent string) string {
		var found T
		match(agent, &found)
		return family(&found)
	}}
}

// family returns what the first rule that matches an agent makes of it.
func (all rules) family(agent string) string {
	lower := strings.ToLower(agent)
	for _, r := range all {
		if r.words != nil && !containsAny(lower, r.words) {
			continue
		}
		if family := r.family(agent); family != "" {
			return family
		}
	}
	return Other
}

func containsAny(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// neededWords returns words of which every match has one, or nil.
func neededWords(tree *syntax.Regexp) (words []string) {
	switch tree.Op {
	case syntax.OpLiteral:
		return []string{strings.ToLower(string(tree.Rune))}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, sub := range tree.Sub {
			if own := neededWords(sub); shortest(own) > shortest(words) {
				words = own
			}
		}
	case syntax.OpAlternate:
		for _, sub := range tree.Sub {
			own := neededWords(sub)
			if own == nil {
				return nil
			}
			words = append(words, own...)
		}
	}
	return words
}

func shortest(words []string) int {
	if words == nil {
		return 0
	}
	return len(slices.MinFunc(words, func(a, b string) int { return len(a) - len(b) }))
}
