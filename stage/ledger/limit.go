package ledger

import (
	"errors"
	"strconv"
	"strings"
)

// RejectLimit is how many of an input's lines may fail to become rows: a count or a percentage,
// whichever allows more.
type RejectLimit struct {
	Count   int64   `json:"count"`
	Percent float64 `json:"percent"`
}

// DefaultRejectLimit allows a few cut lines, and stops a file of another format.
var DefaultRejectLimit = RejectLimit{Count: 10, Percent: 1}

// ParseRejectLimit reads the value of --max-rejects.
func ParseRejectLimit(text string) (RejectLimit, error) {
	if number, isPercent := strings.CutSuffix(text, "%"); isPercent {
		if percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64); err == nil && percent >= 0 && percent <= 100 {
			return RejectLimit{Percent: percent}, nil
		}
	} else if count, err := strconv.ParseInt(text, 10, 64); err == nil && count >= 0 {
		return RejectLimit{Count: count}, nil
	}
	return RejectLimit{}, errors.New("give a count like 100, or a percentage from 0% to 100%")
}

// Allows returns how many of some lines may be rejects.
func (l RejectLimit) Allows(c Counts) int64 {
	return max(l.Count, int64(l.Percent*float64(c.Parsed()+c.Rejects)/100))
}

// InRefresh returns the limit for a refresh, where the swap drops the old row of each line that is left out. The
// default, which no flag can give, then allows none.
func (l RejectLimit) InRefresh() RejectLimit {
	if l == DefaultRejectLimit {
		return RejectLimit{}
	}
	return l
}
