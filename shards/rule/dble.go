package rule

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	maxSlots       = 2880
	defaultPattern = 1024
)

// Slice is the part of a text that is hashed, in UTF-16 units. A negative Start, and an End that
// is not positive, count from the text's end.
type Slice struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// setSlice reads DBLE's hashSlice, in which a lone number counts from the start or, if negative, the end.
func (p *Params) setSlice(text string) error {
	left, right, both := strings.Cut(strings.ReplaceAll(text, " ", ""), ":")
	if !both && !strings.HasPrefix(left, "-") {
		left, right = "", left
	}
	start, startErr := strconv.ParseInt(cmp.Or(left, "0"), 10, 32)
	end, endErr := strconv.ParseInt(cmp.Or(right, "0"), 10, 32)
	if startErr != nil || endErr != nil || text == "" {
		return fmt.Errorf(`%q is not a slice like "0:8" or "-4:0"`, text)
	}
	p.Slice = &Slice{int(start), int(end)}
	return nil
}

func (p Params) sliceTexts() []string {
	if p.Slice == nil {
		return nil
	}
	return []string{fmt.Sprintf("%d:%d", p.Slice.Start, p.Slice.End)}
}

func (s *Slice) hash(text []byte) int64 {
	start, end := s.Start, s.End
	if start < 0 {
		start += javaLength(text)
	}
	if end == 0 {
		end = math.MaxInt
	} else if end < 0 {
		end += javaLength(text)
	}
	return javaHash(text, start, end)
}

// isDBLENull reports whether DBLE's hashes send a key to shard 0. They take the word for NULL too.
func isDBLENull(key []byte) bool {
	return key == nil || len(key) == 4 && bytes.EqualFold(key, []byte("NULL"))
}

// slots has the shard of each remainder.
type slots []int

func newSlots(p Params, n int) (slots, error) {
	if len(p.Count) != len(p.Length) {
		return nil, fmt.Errorf("count has %d numbers and length has %d; give a length for each count", len(p.Count), len(p.Length))
	}
	var s slots
	shard := 0
	for i, count := range p.Count {
		if len(s)+count*p.Length[i] > maxSlots {
			return nil, fmt.Errorf("count times length comes to more than DBLE's %d slots", maxSlots)
		}
		for range count {
			s = append(s, slices.Repeat([]int{shard}, p.Length[i])...)
			shard++
		}
	}
	if shard != n {
		return nil, fmt.Errorf("count adds up to %d, and the rule chooses among %d; check --shards", shard, n)
	}
	return s, nil
}

func (s slots) shard(hash int64) int {
	total := int64(len(s))
	return s[(hash%total+total)%total]
}

func newDBLEHash(p Params, _ Key, n int) (Func, error) {
	s, err := newSlots(p, n)
	return func(key []byte) int {
		if number, ok := readInt64(key); ok {
			return s.shard(number)
		} else if isDBLENull(key) {
			return 0
		}
		return NoShard
	}, err
}

func newDBLEStringHash(p Params, _ Key, n int) (Func, error) {
	s, err := newSlots(p, n)
	slice := cmp.Or(p.Slice, &Slice{End: 8})
	return func(key []byte) int {
		if isDBLENull(key) {
			return 0
		}
		return s.shard(slice.hash(key))
	}, err
}

var errNoJumpSlice = errors.New(`the rule dble-jumpstringhash needs DBLE's hashSlice, whose default has changed: ` +
	`if yours names none, add the line slice: "0:-1" for DBLE up to 3.21.02, or slice: "0:0" from 3.21.06 on`)

func newDBLEJumpHash(p Params, _ Key, n int) (Func, error) {
	slice := p.Slice
	if slice == nil {
		return nil, errNoJumpSlice
	}
	return func(key []byte) int {
		if isDBLENull(key) {
			return 0
		}
		return jump(uint64(slice.hash(key)), n)
	}, nil
}

// jump is Lamping and Veach's jump consistent hash.
func jump(hash uint64, n int) (bucket int) {
	for next := 0; next < n; {
		bucket, hash = next, hash*2862933555777941757+1
		next = int(float64(bucket+1) * (1 << 31 / float64(hash>>33+1)))
	}
	return bucket
}

func newDBLEPatternRange(p Params, _ Key, n int) (Func, error) {
	pattern := cmp.Or(p.Pattern, defaultPattern)
	return func(key []byte) int {
		if rest := remainder(key, pattern); rest != NoShard {
			return lookUpRange(p.Ranges, int64(rest))
		}
		return NoShard
	}, checkRanges(p.Ranges, n)
}
