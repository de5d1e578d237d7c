// Package readback reads a table's rows back, and spells them as they were staged, so that they can be hashed.
package readback

import (
	"context"
	"database/sql/driver"
	"io"
	"slices"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage/specs"
)

// Reader reads the rows of one table, or of its side tables.
type Reader struct {
	Table *target.Table
	Spec  specs.Spec
	// Zone is the table's LoadedZone.
	Zone string
	// Extra are expressions to select beside the staged columns.
	Extra []string
}

// LoadedZone returns the zone in which a table's chunks were loaded. One that has its times in
// UTC can have been loaded in no other, whatever the stage has recorded.
func LoadedZone(t *target.Table, spec specs.Spec, chunks []target.MarkedChunk) string {
	inUTC := func(c target.MarkedChunk) bool {
		return c.Marker.CommitOrder > 0 && c.Manifest != nil && c.Manifest.Assumptions.TimesInUTC
	}
	zone := spec.Zones.TableZone()
	if zone == specs.ServerZone && (t.Info.IsOurs() || slices.ContainsFunc(chunks, inUTC)) {
		return specs.UTC
	}
	return zone
}

// Scan calls use with each row that a FROM clause gives. The row is valid during the call.
//
// Hashing is left to the client: MySQL 9 has no hash that is fast and wide enough. It reads from
// the driver, since database/sql would convert each value by reflection.
func (r Reader) Scan(ctx context.Context, s *conn.Session, from string, use func(*Row) error) error {
	columns := r.Spec.Layout.Columns
	zone, err := r.Spec.Zones.Location()
	if err != nil {
		return err
	}
	list, inUnixTime := r.selectList()
	values := make([]driver.Value, len(columns)+len(r.Extra))
	row := &Row{Extra: values[len(columns):], ends: make([]int, len(columns)), hasher: specs.NewRowHasher(r.Spec)}
	return s.Conn.Raw(func(raw any) error {
		rows, err := raw.(driver.QueryerContext).QueryContext(ctx, "SELECT "+list+" FROM "+from, nil)
		if err != nil {
			return err
		}
		defer rows.Close()
		for {
			if err := rows.Next(values); err == io.EOF {
				return nil
			} else if err != nil {
				return err
			}
			for _, i := range inUnixTime {
				values[i] = stagedTimestamp(values[i], columns[i].Type.Size, zone)
			}
			row.fill(columns, values)
			if err := use(row); err != nil {
				return err
			}
		}
	})
}

// selectList returns what to select, and which of its columns are TIMESTAMPs in Unix time. It
// gives the same in a session of any time zone that the table may be loaded in.
func (r Reader) selectList() (list string, inUnixTime []int) {
	var selected []string
	for i, c := range r.Spec.Layout.Columns {
		name := shards.Quote(c.Name)
		switch {
		case r.Table.Info.Discards(c):
			name = "0"
		case c.Type.Kind == shards.Float: // A FLOAT prints only six digits, and a DOUBLE all.
			name += " + 0e0"
		case c.Type.Kind == shards.Bit:
			name = "CAST(" + name + " AS UNSIGNED)"
		case c.Type.Kind != shards.Timestamp || !r.Table.Info.Column(c.Name).IsTimestamp() || r.Zone == specs.UTC:
		case r.Zone == specs.ServerZone:
			name = "CONVERT_TZ(" + name + ", @@time_zone, @server_time_zone)"
		default:
			name, inUnixTime = "CONCAT(UNIX_TIMESTAMP("+name+"))", append(inUnixTime, i)
		}
		selected = append(selected, name)
	}
	return strings.Join(append(selected, r.Extra...), ", "), inUnixTime
}
