package shards

import "fmt"

// MostMoved is the most rows that a partition may have and still be split, which copies them and
// holds up the table's writers meanwhile.
const MostMoved = 1_000_000

// Expired returns the names of the partitions that hold only days before a horizon.
func (p Partitioning) Expired(horizon Day) (names []string) {
	for _, partition := range p.Partitions[:p.IndexOf(horizon)] {
		names = append(names, partition.Name)
	}
	return names
}

// Straddling returns the name of the partition that takes both the horizon and the day before it, or "".
func (p Partitioning) Straddling(horizon Day) string {
	if from, partition := p.extent(p.IndexOf(horizon)); from < horizon {
		return partition.Name
	}
	return ""
}

// SplitAt returns the change that moves the days before a horizon out of the Straddling partition.
func (p Partitioning) SplitAt(unit PartitionUnit, horizon Day) Split {
	_, old := p.extent(p.IndexOf(horizon))
	return Split{Old: old.Name, New: []Partition{{Name: p.freeName(gapPrefix + unit.label(horizon)), Before: horizon}, old}}
}

// IsOpenEnded reports whether the last partition takes all later rows.
func (p Partitioning) IsOpenEnded() bool { return p.IndexOf(Forever-1) < len(p.Partitions) }

// DropPartitions returns the statement that drops some partitions with their rows. The table's name must be quoted already.
func DropPartitions(table string, names []string) string {
	return fmt.Sprintf("ALTER TABLE %s DROP PARTITION %s", table, QuoteAll(names))
}
