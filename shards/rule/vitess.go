package rule

import (
	"cmp"
	"crypto/des"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// newVitessHash encrypts an integer by DES with a key of zeros. A negative one counts as its
// two's complement, but only in a column of numbers.
func newVitessHash(p Params, column Key, n int) (Func, error) {
	space, spaceErr := newKeySpace(p, n)
	cipher, err := des.NewCipher(make([]byte, des.BlockSize))
	block := make([]byte, des.BlockSize)
	return func(key []byte) int {
		number, ok := readUint64(key)
		if !ok && column.IsInteger {
			signed, isSigned := readInt64(key)
			number, ok = uint64(signed), isSigned
		}
		if !ok {
			return NoShard
		}
		binary.BigEndian.PutUint64(block, number)
		cipher.Encrypt(block, block)
		return space.shard(binary.BigEndian.Uint64(block))
	}, cmp.Or(spaceErr, err)
}

// newVitessXXHash takes the hash's bytes in little-endian order for the keyspace id.
func newVitessXXHash(p Params, _ Key, n int) (Func, error) {
	space, err := newKeySpace(p, n)
	return func(key []byte) int { return space.shard(bits.ReverseBytes64(xxhash.Sum64(key))) }, err
}

// keySpace is key ranges in order, which leave out no keyspace id.
type keySpace []keyRange

type keyRange struct {
	name        string
	first, last uint64
	shard       int
}

var keyRangeSyntax = regexp.MustCompile(`^((?:[0-9a-f]{2}){0,8})-((?:[0-9a-f]{2}){0,8})$`)

func parseKeyRange(name string) (keyRange, error) {
	m := keyRangeSyntax.FindStringSubmatch(name)
	if m == nil {
		return keyRange{}, fmt.Errorf(`%q is not a key range like "-40", "40-80" or "c0-"`, name)
	}
	bound := func(digits string) uint64 {
		n, _ := strconv.ParseUint(digits+strings.Repeat("0", 16-len(digits)), 16, 64) // the syntax has checked it
		return n
	}
	first, end := bound(m[1]), bound(m[2])
	if m[2] != "" && end <= first {
		return keyRange{}, fmt.Errorf("the key range %s is empty", name)
	}
	return keyRange{name: name, first: first, last: end - 1}, nil
}

func (p *Params) addKeyRange(text string) error {
	r, err := parseKeyRange(strings.ToLower(text))
	p.KeyRanges = append(p.KeyRanges, r.name)
	return err
}

// newKeySpace takes a range for each shard, or none.
func newKeySpace(p Params, n int) (space keySpace, err error) {
	names := p.KeyRanges
	switch {
	case len(names) == 0:
		return evenKeySpace(n, p.Rounding)
	case p.Rounding != "":
		return nil, errors.New("rounding is for an even split, and key-ranges replaces that; leave rounding out")
	case len(names) != n:
		return nil, fmt.Errorf("key-ranges has %d ranges, and the rule chooses among %d; check --shards", len(names), n)
	}
	space = make(keySpace, n)
	for shard, name := range names {
		if space[shard], err = parseKeyRange(name); err != nil {
			return nil, err
		}
		space[shard].shard = shard
	}
	slices.SortStableFunc(space, func(a, b keyRange) int { return cmp.Compare(a.first, b.first) })
	return space, space.checkWhole()
}

func (s keySpace) checkWhole() error {
	for i, r := range s[1:] {
		if before := s[i]; r.first <= before.last {
			return fmt.Errorf("key-ranges %s and %s overlap", before.name, r.name)
		} else if r.first > before.last+1 {
			return fmt.Errorf("key-ranges leaves a gap between %s and %s", before.name, r.name)
		}
	}
	if first, last := s[0], s[len(s)-1]; first.first != 0 || last.last+1 != 0 {
		return fmt.Errorf("key-ranges leaves a gap before %s or after %s; the first must start with - and the last end with it", first.name, last.name)
	}
	return nil
}

func (s keySpace) shard(id uint64) int {
	return s[sort.Search(len(s), func(i int) bool { return s[i].first > id })-1].shard
}
