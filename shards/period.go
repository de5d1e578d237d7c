package shards

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// PartitionColumn is the column by which tables are partitioned.
const PartitionColumn = "ts"

// Day is a date whose digits read yyyymmdd.
type Day int32

// DayOf returns the day of a DATE or DATETIME as MySQL prints it.
func DayOf(value []byte) (day Day) {
	for _, c := range value[:min(len(value), len(time.DateOnly))] {
		if c != '-' {
			day = day*10 + Day(c-'0')
		}
	}
	return day
}

func (d Day) String() string { return fmt.Sprintf("%04d-%02d-%02d", d/10000, d/100%100, d%100) }

// plus goes forward by some months and days.
func (d Day) plus(months, days int) Day {
	return DayAt(time.Date(int(d/10000), time.Month(int(d/100%100)+months), int(d%100)+days, 0, 0, 0, 0, time.UTC))
}

// PartitionUnit is the length of the period that a partition holds, or "" for tables without partitions.
// A period is known by its first day.
type PartitionUnit string

// The choices of --partition-by.
const (
	Daily   PartitionUnit = "day"
	Monthly PartitionUnit = "month"
)

// ParsePartitionUnit reads day or month.
func ParsePartitionUnit(text string) (PartitionUnit, error) {
	if unit := PartitionUnit(strings.ToLower(text)); unit == Daily || unit == Monthly {
		return unit, nil
	}
	return "", fmt.Errorf("%q is neither day nor month", text)
}

// Period returns the period that a day is in.
func (unit PartitionUnit) Period(d Day) Day {
	if unit == Monthly {
		return d/100*100 + 1
	}
	return d
}

// add goes forward by n periods.
func (unit PartitionUnit) add(period Day, n int) Day {
	if unit == Monthly {
		return period.plus(n, 0)
	}
	return period.plus(0, n)
}

// label spells a period for a name.
func (unit PartitionUnit) label(period Day) string {
	if unit == Monthly {
		period /= 100
	}
	return fmt.Sprint(int32(period))
}

func (l Layout) checkPartitionColumn() error {
	if l.PartitionBy == "" {
		return nil
	}
	at := l.ColumnIndex(PartitionColumn)
	if at < 0 {
		return fmt.Errorf("--partition-by: there is no column %s; give that name to the time in the job file", PartitionColumn)
	}
	if t := l.Columns[at].Type; t.Kind != Date && t.Kind != DateTime {
		return fmt.Errorf("--partition-by: %s is %s; make it a DATE or DATETIME in the job file", PartitionColumn, t)
	}
	return nil
}

// A period far from the bulk of a load gets a partition only if it has many rows.
const nearPeriods, manyRows = 366, 1000

// PeriodsToPartition returns, in order, the periods that should have partitions, given the rows that each is to get.
func (unit PartitionUnit) PeriodsToPartition(rows map[Day]int64) []Day {
	periods := slices.Sorted(maps.Keys(rows))
	var total, before int64
	for _, n := range rows {
		total += n
	}
	var median Day
	for i := 0; before*2 < total; i++ {
		median, before = periods[i], before+rows[periods[i]]
	}
	first, last := unit.add(median, -nearPeriods), unit.add(median, nearPeriods)
	return slices.DeleteFunc(periods, func(period Day) bool {
		isStray := (period < first || period > last) && rows[period] < manyRows
		return isStray || period < 1000_01_01 || period >= 9999_01_01 // where MySQL's calendar ends
	})
}

// DayAt returns the day that a time has in its own zone.
func DayAt(t time.Time) Day {
	year, month, day := t.Date()
	return Day(year*10000 + int(month)*100 + day)
}

// End returns the first day after a period.
func (unit PartitionUnit) End(period Day) Day { return unit.add(period, 1) }
