package shards

import (
	"fmt"
	"strconv"
	"strings"
)

// Age is how long rows are kept, in days or in months. The zero value keeps them for ever.
type Age struct{ Days, Months int }

// mostAgeUnits is a hundred years of days.
const mostAgeUnits = 36500

// ParseAge reads an age like 30d, 12w or 6mo.
func ParseAge(text string) (Age, error) {
	for suffix, unit := range map[string]Age{"d": {Days: 1}, "w": {Days: 7}, "mo": {Months: 1}} {
		digits, found := strings.CutSuffix(text, suffix)
		if n, err := strconv.ParseUint(digits, 10, 16); found && err == nil && n > 0 && n <= mostAgeUnits {
			return Age{Days: unit.Days * int(n), Months: unit.Months * int(n)}, nil
		}
	}
	return Age{}, fmt.Errorf("%q is not an age in days, weeks or months, like 30d, 12w or 6mo", text)
}

// IsZero reports whether nothing is to expire.
func (a Age) IsZero() bool { return a == Age{} }

// Horizon returns the first period that is not wholly older than the age on some day, or 0 if that is before MySQL's calendar.
func (a Age) Horizon(unit PartitionUnit, today Day) Day {
	// A month before 31 March is the last day of February, and not 3 March.
	endOfMonth := Monthly.Period(today).plus(1-a.Months, -1)
	first := min(today.plus(-a.Months, 0), endOfMonth).plus(0, -a.Days)
	if first < 1000_01_01 {
		return 0
	}
	return unit.Period(first)
}
