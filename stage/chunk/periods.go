package chunk

import (
	"bytes"

	"stageload/shards"
)

// Periods counts rows by the period that they are in.
type Periods map[shards.Day]int64

// Add adds other counts.
func (p *Periods) Add(more Periods) {
	for period, rows := range more {
		if *p == nil {
			*p = Periods{}
		}
		(*p)[period] += rows
	}
}

// PeriodCounter tells which period a staged row is in.
type PeriodCounter struct {
	unit   shards.PartitionUnit
	column int
}

// NewPeriodCounter returns the counter for a layout's rows.
func NewPeriodCounter(layout shards.Layout) PeriodCounter {
	return PeriodCounter{unit: layout.PartitionBy, column: layout.ColumnIndex(shards.PartitionColumn)}
}

// Period returns a row's period, or 0 if the tables are not partitioned.
func (c PeriodCounter) Period(row []byte) shards.Day {
	if c.unit == "" {
		return 0
	}
	for range c.column {
		row = row[bytes.IndexByte(row, '\t')+1:]
	}
	return c.unit.Period(shards.DayOf(row))
}
