package convert

import (
	"bytes"
	"fmt"
	"strings"

	"stageload/shards"
	"stageload/stage/specs"
)

// enumFitter takes only members as they are spelled. The server would also take their numbers,
// and other letter case.
type enumFitter struct {
	t       shards.Type
	members map[string]bool
}

func newEnumFitter(t shards.Type) *enumFitter {
	f := &enumFitter{t: t, members: map[string]bool{}}
	for _, member := range t.Members() {
		f.members[member] = true
	}
	return f
}

func (f *enumFitter) fit(_, value []byte) ([]byte, bool, error) {
	if f.members[string(value)] {
		return value, false, nil
	}
	value = trim(value)
	if value == nil || f.members[string(value)] {
		return value, false, nil
	}
	for _, member := range f.t.Members() {
		if strings.EqualFold(member, string(value)) {
			return nil, false, reject(value, fmt.Sprintf("which the ENUM spells %q; use VARCHAR to keep both", member))
		}
	}
	return nil, false, reject(value, "not a value of the ENUM; add it to the type, or to `nulls`")
}

// setFitter takes members as they are spelled, in any order. The server would also take a number
// that has their bits, and other letter case.
type setFitter struct {
	members []string
	bits    map[string]uint64
	cut     bool
	out     []byte
}

func newSetFitter(t shards.Type, source specs.Source) *setFitter {
	f := &setFitter{members: t.Members(), bits: map[string]uint64{}, cut: source.Cut, out: make([]byte, 0, t.MaxBytes())}
	for i, member := range f.members {
		f.bits[member] = 1 << i
	}
	return f
}

func (f *setFitter) fit(_, value []byte) ([]byte, bool, error) {
	var set uint64
	repeats := false
	for rest, more := value, f.bit(value) != 0 || trim(value) != nil; more; {
		var member []byte
		member, rest, more = bytes.Cut(rest, []byte(","))
		bit := f.bit(member)
		if bit == 0 {
			return nil, false, f.rejectMember(value, trim(member))
		}
		set, repeats = set|bit, repeats || set&bit != 0
	}
	if repeats && !f.cut {
		return nil, false, reject(value, "and a SET holds each value only once; use VARCHAR, or set `cut` to drop the repeats")
	}
	out := f.out
	for i, member := range f.members {
		if set&(1<<i) != 0 {
			if len(out) > 0 {
				out = append(out, ',')
			}
			out = append(out, member...)
		}
	}
	return out, repeats, nil
}

// bit returns the bit of a member, which may have spaces around it, or 0.
func (f *setFitter) bit(member []byte) uint64 {
	if bit := f.bits[string(member)]; bit != 0 {
		return bit
	}
	return f.bits[string(trim(member))]
}

func (f *setFitter) rejectMember(value, unknown []byte) error {
	for _, member := range f.members {
		if strings.EqualFold(member, string(unknown)) {
			return reject(value, fmt.Sprintf("and the SET spells %q otherwise; use VARCHAR to keep both spellings", member))
		}
	}
	switch {
	case unknown == nil:
		return reject(value, "which has a comma with no value beside it; remove that comma, or use VARCHAR")
	case allDigits(trim(value)):
		return reject(value, "a number and not a value of the SET; export the values by name, or add this one to the type")
	default:
		return reject(value, "in which "+shards.Excerpt(unknown)+" is not a value of the SET; add it to the type, or add the whole text to `nulls`")
	}
}
