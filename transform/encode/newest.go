package encode

import (
	"bytes"
	"slices"
	"time"

	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
)

// newestRow follows the latest time among an encoder's rows that is not in the future. Staged
// times sort as text, so only the last one is parsed.
type newestRow struct {
	column       int // -1 if the rows have no time
	zone         *time.Location
	limit, value []byte
}

// newNewestRow goes by ts, or else by the first column that holds a time.
func newNewestRow(batch *ledger.Batch) (newestRow, error) {
	zone, err := batch.Spec.Zones.Location()
	if err != nil {
		return newestRow{}, err
	}
	isTime := func(c shards.Column) bool { return c.Type.Kind == shards.DateTime || c.Type.Kind == shards.Timestamp }
	layout := batch.Spec.Layout
	column := layout.ColumnIndex(shards.PartitionColumn)
	if column < 0 || !isTime(layout.Columns[column]) {
		column = slices.IndexFunc(layout.Columns, isTime)
	}
	limit := batch.LatestPlausible().In(zone).AppendFormat(nil, time.DateTime)
	return newestRow{column: column, zone: zone, limit: limit, value: make([]byte, 0, len(time.RFC3339Nano))}, nil
}

// add takes in the row whose values the columns hold.
func (n *newestRow) add(columns []filler) {
	if n.column < 0 {
		return
	}
	if value := columns[n.column].value; bytes.Compare(value, n.value) > 0 && bytes.Compare(value, n.limit) <= 0 {
		n.value = append(n.value[:0], value...)
	}
}

// time is zero if no row had one.
func (n *newestRow) time() time.Time {
	layout := time.DateTime
	if _, offset := chunk.CutDSTOffset(n.value); offset != nil {
		layout += "-07:00"
	}
	t, _ := time.ParseInLocation(layout, string(n.value), n.zone)
	return t.UTC()
}
