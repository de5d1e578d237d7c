package job

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"stageload/stage"
)

// Since is where in the ledger verify starts: at a batch, at a time, or if zero at the beginning.
type Since struct {
	batch int
	time  time.Time
}

// sinceLayouts that name no zone are in UTC, like the ledger.
var sinceLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

// ParseSince reads an age like 36h or 7d, a date or time, or a batch's number.
func ParseSince(value string, now time.Time) (Since, error) {
	if batch, err := strconv.Atoi(value); err == nil && batch > 0 {
		return Since{batch: batch}, nil
	}
	if age, err := time.ParseDuration(value); err == nil && age > 0 {
		return Since{time: now.Add(-age)}, nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(value, "d"), 10, 16); err == nil && days > 0 {
		return Since{time: now.UTC().AddDate(0, 0, -int(days))}, nil
	}
	for _, layout := range sinceLayouts {
		if t, err := time.Parse(layout, strings.Replace(value, " ", "T", 1)); err == nil {
			if t.After(now) {
				return Since{}, fmt.Errorf("%s is in the future, so nothing would be checked", t.Format(time.RFC3339))
			}
			return Since{time: t}, nil
		}
	}
	return Since{}, fmt.Errorf("%q is not an age like 36h or 7d, a time like 2025-03-01 or 2025-03-01T12:00:00Z, or a batch's number", value)
}

func (s Since) firstBatch(ctx context.Context, st *stage.Stage, sum *stage.Summary) (int, error) {
	switch {
	case s.batch > sum.Batches:
		return 0, Usagef("--since: there is no batch %d; the stage's last is %d", s.batch, sum.Batches)
	case s.time.IsZero():
		return max(s.batch, sum.FirstBatch), nil
	default:
		return st.FirstSince(ctx, sum, s.time)
	}
}
