package convert

import (
	"bytes"
	"errors"
	"strconv"
	"unsafe"

	"stageload/stage/specs"
)

// number is a decimal of any size, whose value is 0.digits × 10^point.
type number struct {
	negative bool
	digits   []byte // with no zero at either end, so zero has none
	point    int
}

const nullsHint = "; if it stands for no value, add it to `nulls`"

var errNotNumber = errors.New("not a number" + nullsHint)

// parse reads a number with any sign, fraction and exponent.
func (n *number) parse(text []byte, written *notation) error {
	s := scanner{text}
	n.negative, _ = s.sign()
	n.digits = append(n.digits[:0], s.digits()...)
	n.readGroups(&s, written.groupMarks)
	n.point = len(n.digits)
	if s.take(written.point) {
		n.digits = append(n.digits, s.digits()...)
	}
	valid := len(n.digits) > 0
	if valid && s.takeFold("e") {
		exponent, ok := s.exponent()
		n.point, valid = n.point+exponent, ok
	}
	if !valid || !s.done() {
		return written.explain(text)
	}
	n.normalize()
	return nil
}

// readGroups reads the groups of three digits that follow a number's first digits.
func (n *number) readGroups(s *scanner, marks []string) {
	if len(n.digits) == 0 || len(n.digits) > 3 || n.digits[0] == '0' {
		return
	}
	for _, mark := range marks {
		for ahead := *s; ahead.take(mark); *s = ahead {
			group := ahead.digits()
			if len(group) != 3 {
				return
			}
			n.digits = append(n.digits, group...)
		}
	}
}

func (n *number) normalize() {
	significant := bytes.TrimLeft(n.digits, "0")
	n.point -= len(n.digits) - len(significant)
	n.digits = append(n.digits[:0], bytes.TrimRight(significant, "0")...)
	if len(n.digits) == 0 {
		n.negative, n.point = false, 0
	}
}

func (n *number) equal(other *number) bool {
	return n.negative == other.negative && n.point == other.point && bytes.Equal(n.digits, other.digits)
}

// scale returns how many digits the number has after the point, or less than none.
func (n *number) scale() int { return len(n.digits) - n.point }

// shorten drops the digits beyond a scale, rounding half away from zero or else cutting.
func (n *number) shorten(scale int, round bool) {
	keep := n.point + scale
	up := round && keep >= 0 && n.digits[keep] >= '5'
	n.digits = n.digits[:max(keep, 0)]
	if up {
		n.digits = bytes.TrimRight(n.digits, "9")
		if len(n.digits) == 0 {
			n.digits = append(n.digits, '0')
			n.point++
		}
		n.digits[len(n.digits)-1]++
	}
	n.normalize()
}

// limit brings the number to a scale, if it is there already or the source allows that.
func (n *number) limit(scale int, source *specs.Source) (altered, ok bool) {
	if n.scale() <= scale {
		return false, true
	}
	n.shorten(scale, source.Round)
	return true, source.Round || source.Cut
}

// appendFixed appends the number with so many digits after the point.
func (n *number) appendFixed(dst []byte, scale int) []byte {
	if n.negative {
		dst = append(dst, '-')
	}
	for i := min(0, n.point-1); i < n.point+scale; i++ {
		if i == n.point {
			dst = append(dst, '.')
		}
		dst = append(dst, n.digit(i))
	}
	return dst
}

func (n *number) digit(i int) byte {
	if i < 0 || i >= len(n.digits) {
		return '0'
	}
	return n.digits[i]
}

// floats moves between decimal and binary numbers.
type floats struct {
	text    []byte
	printed number
}

// nearest returns the float of so many bits that is closest to n, unless n is too large.
func (f *floats) nearest(n *number, bits int) (float64, bool) {
	f.text = append(append(append(f.text[:0], "0."...), n.digits...), 'e')
	f.text = strconv.AppendInt(f.text, int64(n.point), 10)
	// A copy of a long text would be allocated, and ParseFloat keeps none of its argument.
	x, err := strconv.ParseFloat(unsafe.String(&f.text[0], len(f.text)), bits)
	if n.negative && x != 0 {
		x = -x
	}
	return x, err == nil
}

// printsAs reports whether x, printed with so many digits, is n. No digits means the fewest
// that tell x from its neighbours.
func (f *floats) printsAs(x float64, digits int, n *number) bool {
	f.text = strconv.AppendFloat(f.text[:0], x, 'e', digits-1, 64)
	return f.printed.parse(f.text, &plainNotation) == nil && f.printed.equal(n)
}

// asFloat32 returns the float32 of which n is the shortest form, as such or as a double.
func (f *floats) asFloat32(n *number) (float64, bool) {
	x, ok := f.nearest(n, 32)
	f.text = strconv.AppendFloat(f.text[:0], x, 'e', -1, 32)
	return x, ok && (f.printed.parse(f.text, &plainNotation) == nil && f.printed.equal(n) || f.printsAs(x, 0, n))
}

// keeps reports whether the double x has all of n's digits. So it has for 0.10000000000000001,
// which is how many programs print the double that MySQL prints as 0.1.
func (f *floats) keeps(x float64, n *number) bool {
	return f.printsAs(x, 0, n) || f.printsAs(x, len(n.digits), n)
}
