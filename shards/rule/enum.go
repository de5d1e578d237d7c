package rule

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"
)

func (p *Params) addValue(text string) error {
	value, shard, err := cutTarget(text)
	if err != nil {
		return err
	}
	if !utf8.ValidString(value) {
		return fmt.Errorf("%q is not UTF-8", value)
	}
	if _, twice := p.Values[value]; twice {
		return fmt.Errorf("%q is listed twice", value)
	}
	if p.Values == nil {
		p.Values = map[string]int{}
	}
	p.Values[value] = shard
	return nil
}

var printedInteger = regexp.MustCompile(`^(0|-?[1-9]\d*)$`)

// newEnum is DBLE's enum: a list of exact values, each with its shard.
func newEnum(p Params, column Key, n int) (Func, error) {
	for _, value := range slices.Sorted(maps.Keys(p.Values)) {
		if column.IsInteger && !printedInteger.MatchString(value) {
			return nil, fmt.Errorf("values has %q, which is not how MySQL prints any %s", value, column.Type)
		}
		if err := checkTarget("values", strconv.Quote(value), p.Values[value], n); err != nil {
			return nil, err
		}
	}
	return func(key []byte) int {
		if shard, listed := p.Values[string(key)]; listed && key != nil {
			return shard
		}
		return NoShard
	}, nil
}
