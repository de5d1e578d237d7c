package verify

import (
	"bytes"
	"context"
	"database/sql/driver"
	"encoding/hex"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
)

const (
	// allColumns is a width that leaves none out.
	allColumns = math.MaxInt
	// meterRows is how many rows a scan reports at a time.
	meterRows = 4096
)

// tableRow is a row of the table, spelled as it would be staged.
type tableRow struct {
	id     uint64 // 0 if the table stores none
	text   []byte // each field but the id, and a tab
	ends   []int  // in text, of each of the layout's columns
	hasher *chunk.RowHasher
}

// hash returns the hash of the row's first columns.
func (r *tableRow) hash(width int) chunk.RowHash {
	return r.hasher.Hash(r.id, r.text[:max(r.ends[min(width, len(r.ends))-1]-1, 0)])
}

// field returns the text of a column other than the id.
func (r *tableRow) field(column int) []byte {
	start := 0
	if column > 0 {
		start = r.ends[column-1]
	}
	return r.text[start : r.ends[column]-1]
}

// scan calls use with each row that meets a condition. The row is valid during the call.
//
// Hashing is left to the client: MySQL 9 has no hash that is fast and wide enough. It reads from
// the driver, since database/sql would convert each value by reflection.
func (a *audit) scan(ctx context.Context, s *conn.Session, condition string, use func(*tableRow) error) error {
	columns := a.spec.Layout.Columns
	zone, err := a.spec.Zones.Location()
	if err != nil {
		return err
	}
	list, inUnixTime := a.selectList()
	query := "SELECT " + list + " FROM " + a.db.Qualify(a.table.Name) + " WHERE " + condition
	r := &tableRow{ends: make([]int, len(columns)), hasher: stage.NewRowHasher(a.spec)}
	values := make([]driver.Value, len(columns))
	return s.Conn.Raw(func(raw any) error {
		rows, err := raw.(driver.QueryerContext).QueryContext(ctx, query, nil)
		if err != nil {
			return err
		}
		defer rows.Close()
		for n := int64(1); ; n++ {
			err = rows.Next(values)
			if err == io.EOF {
				a.advance((n - 1) % meterRows)
				return nil
			}
			if err == nil {
				for _, i := range inUnixTime {
					values[i] = stagedTimestamp(values[i], columns[i].Type.Size, zone)
				}
				r.fill(columns, values)
				err = use(r)
			}
			if err != nil {
				return err
			}
			if n%meterRows == 0 {
				a.advance(meterRows)
			}
		}
	})
}

// advance moves the meter, as far as the table's share of it goes.
func (a *audit) advance(rows int64) {
	a.metering.Lock()
	defer a.metering.Unlock()
	rows = min(rows, a.result.Staged-a.scanned)
	a.scanned += rows
	a.scope.Meter.Advance(rows)
}

// selectList returns what to select, and which of its columns are TIMESTAMPs in Unix time. It
// gives the same in a session of any time zone that the table may be loaded in.
func (a *audit) selectList() (list string, inUnixTime []int) {
	var selected []string
	zone := a.loadedZone()
	for i, c := range a.spec.Layout.Columns {
		name := shards.Quote(c.Name)
		switch {
		case a.table.Info.Discards(c):
			name = "0"
		case c.Type.Kind == shards.Float: // A FLOAT prints only six digits, and a DOUBLE all.
			name += " + 0e0"
		case c.Type.Kind != shards.Timestamp || !a.table.Info.Column(c.Name).IsTimestamp() || zone == stage.UTC:
		case zone == stage.ServerZone:
			name = "CONVERT_TZ(" + name + ", @@time_zone, @server_time_zone)"
		default:
			name, inUnixTime = "CONCAT(UNIX_TIMESTAMP("+name+"))", append(inUnixTime, i)
		}
		selected = append(selected, name)
	}
	return strings.Join(selected, ", "), inUnixTime
}

// loadedZone returns the zone in which the table's chunks were loaded. One that has its times in
// UTC can have been loaded in no other, whatever the stage has recorded.
func (a *audit) loadedZone() string {
	inUTC := func(c target.MarkedChunk) bool {
		return c.Marker.CommitOrder > 0 && c.Manifest != nil && c.Manifest.Assumptions.TimesInUTC
	}
	zone := a.spec.Zones.TableZone()
	if zone == stage.ServerZone && (a.table.Info.IsOurs() || slices.ContainsFunc(a.chunks, inUTC)) {
		return stage.UTC
	}
	return zone
}

// stagedTimestamp spells a Unix time as a TIMESTAMP with so many digits of fraction is staged for a zone.
func stagedTimestamp(value driver.Value, digits int, zone *time.Location) driver.Value {
	text, isText := value.([]byte)
	if !isText {
		return value
	}
	text = trimFraction(text, digits)
	whole, _, _ := bytes.Cut(text, []byte{'.'})
	seconds, _ := strconv.ParseInt(string(whole), 10, 64) // the server's digits always parse
	t := time.Unix(seconds, 0).In(zone)
	return chunk.AppendDSTOffset(append(t.AppendFormat(nil, time.DateTime), text[len(whole):]...), t)
}

func (r *tableRow) fill(columns []shards.Column, values []driver.Value) {
	r.text = r.text[:0]
	for i := range columns {
		if c := &columns[i]; c.LineID {
			r.id = asID(values[i])
		} else {
			r.text = append(appendStaged(r.text, &c.Type, values[i]), '\t')
		}
		r.ends[i] = len(r.text)
	}
}

func asID(value driver.Value) uint64 {
	if signed, ok := value.(int64); ok {
		return uint64(signed)
	}
	id, _ := value.(uint64)
	return id
}

// appendStaged appends a value as a column of the staged type has it in a chunk. A value that
// such a column cannot hold comes out as none that it can.
func appendStaged(dst []byte, staged *shards.Type, value driver.Value) []byte {
	switch value := value.(type) {
	case []byte:
		switch staged.Kind {
		case shards.Binary, shards.VarBinary, shards.Blob:
			return hex.AppendEncode(dst, value)
		case shards.Decimal:
			value = trimFraction(value, staged.Scale)
		case shards.Time, shards.DateTime:
			value = trimFraction(value, staged.Size)
		case shards.Timestamp:
			printed, offset := chunk.CutDSTOffset(value)
			return append(append(dst, trimFraction(printed, staged.Size)...), offset...)
		}
		return chunk.AppendField(dst, value)
	case int64:
		return strconv.AppendInt(dst, value, 10)
	case uint64:
		return strconv.AppendUint(dst, value, 10)
	case float64:
		return appendFloat(dst, value, staged.Size == 4)
	case nil:
		return append(dst, chunk.Null...)
	default:
		return append(dst, `\?`...)
	}
}

// trimFraction drops the zeros that a wider column adds after so many digits.
func trimFraction(value []byte, digits int) []byte {
	point := bytes.IndexByte(value, '.')
	if point < 0 {
		return value
	}
	end := len(value)
	for end > point+1+digits && value[end-1] == '0' {
		end--
	}
	if end == point+1 {
		end--
	}
	return value[:end]
}

// appendFloat spells a staged FLOAT in six digits, if x is what a FLOAT or a DOUBLE makes of those.
func appendFloat(dst []byte, x float64, single bool) []byte {
	if !single {
		return strconv.AppendFloat(dst, x, 'g', -1, 64)
	}
	short := strconv.AppendFloat(dst, x, 'g', 6, 64)
	if y, _ := strconv.ParseFloat(string(short[len(dst):]), 64); y == x || float64(float32(y)) == x {
		return short
	}
	return strconv.AppendFloat(dst, x, 'x', -1, 64)
}
