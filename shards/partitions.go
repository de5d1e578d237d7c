package shards

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
)

const (
	// Forever is the bound of a partition that takes all later rows.
	Forever Day = math.MaxInt32
	// MaxPartitions is the most that MySQL allows a table.
	MaxPartitions = 8192

	gapPrefix = "before_"
)

// Partition holds the rows from the previous partition's bound up to its own.
type Partition struct {
	Name   string
	Before Day
}

// Partitioning is a table's RANGE partitions, in order.
type Partitioning struct {
	Partitions []Partition
	// ToDays says that the table is partitioned by TO_DAYS of the column, and not by the column itself.
	ToDays bool
}

// IndexOf returns the position of the partition that a day's rows go to, which is past the last if
// there is none.
func (p Partitioning) IndexOf(d Day) int {
	at, _ := slices.BinarySearchFunc(p.Partitions, d+1, func(p Partition, d Day) int { return cmp.Compare(p.Before, d) })
	return at
}

// OwnPartition returns the name of the period's own partition, or "". Once older partitions are dropped, that
// one takes their days too.
func (p Partitioning) OwnPartition(unit PartitionUnit, period Day) string {
	at := p.IndexOf(period)
	if at == len(p.Partitions) || p.Partitions[at].Before != unit.add(period, 1) || strings.HasPrefix(p.Partitions[at].Name, gapPrefix) {
		return ""
	}
	return p.Partitions[at].Name
}

// Split is a partition and those that are to take its place. Without an Old one, they go after the last.
type Split struct {
	Old string
	New []Partition
}

// Splits returns the changes that give some periods, which are in order, partitions of their own.
// All that lies between two of them gets one partition, however long it is.
func (p Partitioning) Splits(unit PartitionUnit, periods []Day) (splits []Split) {
	cuts := map[int][]Day{}
	for _, period := range periods {
		if p.OwnPartition(unit, period) != "" {
			continue
		}
		at := p.IndexOf(period)
		from, old := p.extent(at)
		for _, cut := range []Day{period, unit.add(period, 1)} {
			if from < cut && cut < old.Before {
				cuts[at] = append(cuts[at], cut)
			}
		}
	}
	for _, at := range slices.Sorted(maps.Keys(cuts)) {
		splits = append(splits, p.split(unit, at, slices.Compact(cuts[at])))
	}
	return splits
}

// extent returns a partition and the day on which it starts. The one past the last has no name.
func (p Partitioning) extent(at int) (from Day, partition Partition) {
	if at > 0 {
		from = p.Partitions[at-1].Before
	}
	if at == len(p.Partitions) {
		return from, Partition{Before: Forever}
	}
	return from, p.Partitions[at]
}

func (p Partitioning) split(unit PartitionUnit, at int, bounds []Day) Split {
	from, old := p.extent(at)
	if old.Name != "" {
		bounds = append(bounds, old.Before)
	}
	split := Split{Old: old.Name}
	for _, bound := range bounds {
		name := old.Name
		own := "p" + unit.label(from)
		switch {
		case bound == old.Before && name == own:
		case from == unit.Period(from) && unit.add(from, 1) == bound:
			name = p.freeName(own)
		case bound != old.Before:
			name = p.freeName(gapPrefix + unit.label(bound))
		}
		split.New = append(split.New, Partition{Name: name, Before: bound})
		from = bound
	}
	return split
}

// freeName avoids the names that the table's owner may have given to other days.
func (p Partitioning) freeName(name string) string {
	for slices.ContainsFunc(p.Partitions, func(p Partition) bool { return strings.EqualFold(p.Name, name) }) {
		name += "_"
	}
	return name
}
