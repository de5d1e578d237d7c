package shards

import (
	"slices"
	"strings"
)

// holdsPeriod reports whether the partition was made for a period, and not for what lies between or after them.
func (p Partition) holdsPeriod() bool {
	return p.Before != Forever && !strings.HasPrefix(p.Name, gapPrefix)
}

// HasPeriods reports whether any period has a partition of its own.
func (p Partitioning) HasPeriods() bool {
	return slices.ContainsFunc(p.Partitions, Partition.holdsPeriod)
}

// IsUnsplit reports whether one partition takes all rows, as in a new table.
func (p Partitioning) IsUnsplit() bool {
	return len(p.Partitions) == 1 && p.Partitions[0].Before == Forever
}

// IsBeforeAllPeriods reports whether a period falls into the first partition, and that was made for no period.
func (p Partitioning) IsBeforeAllPeriods(period Day) bool {
	return p.IndexOf(period) == 0 && !p.Partitions[0].holdsPeriod()
}

// WasDropped reports whether the partitions look as they do once that of a period has been dropped.
//
// A table from a backup lacks partitions too, but the newest, while retention takes the oldest. And a
// stray date never had one.
func (p Partitioning) WasDropped(unit PartitionUnit, period Day) bool {
	at := p.IndexOf(period)
	if at == len(p.Partitions) || p.OwnPartition(unit, period) != "" {
		return false
	}
	holder := p.Partitions[at]
	switch {
	case holder.holdsPeriod():
		return true
	case holder.Before != Forever && unit.add(period, nearPeriods) < holder.Before:
		return false
	default:
		return !slices.ContainsFunc(p.Partitions[:at], Partition.holdsPeriod)
	}
}
