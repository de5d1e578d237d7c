package refresh

import (
	"strings"
	"time"
)

// DateOf returns the date in a path as that spells it, or "", and its time unless the spelling leaves that open.
// Paths of one series differ before their dates only in numbers, so a word such as "-fixed" may follow.
func DateOf(url string) (date string, at time.Time, series string) {
	n := parseName(url)
	before, _, _ := strings.Cut(n.shape, "*")
	return n.date, n.at, digits.ReplaceAllString(before, "#")
}
