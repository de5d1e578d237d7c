package specs

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Two values of Zones.Table.
const (
	UTC = "UTC"
	// ServerZone is whichever zone the tables turn out to have: the server's for a table of the
	// user's, and UTC for one that stageload made. Instants are staged in UTC meanwhile.
	ServerZone = "server"
)

// Zones says what a stage's DATETIME and TIMESTAMP values mean. A chunk has each as a session in
// the tables' zone prints it, so keys, routing and partitions agree with the server's.
// The zero value is that of format 1, where every time is in UTC.
type Zones struct {
	// Table is ServerZone, or a name that LoadZone knows.
	Table string `json:"table,omitempty"`
	// FromServer says that Table was read from the server, and not given by the user.
	FromServer bool `json:"from_server,omitempty"`
	// AsWritten says that a time which names no zone is in the tables' zone, and not in InputFormat.Timezone.
	AsWritten bool `json:"as_written,omitempty"`
}

// TableZone returns the value of --table-timezone.
func (z Zones) TableZone() string { return cmp.Or(z.Table, UTC) }

// IsTableZone reports whether a value of MySQL's time_zone names the zone in which times are staged.
func (z Zones) IsTableZone(name string) bool {
	own := z.TableZone()
	isUTC := func(name string) bool { return strings.EqualFold(name, UTC) || name == "+00:00" || name == "+0:00" }
	return strings.EqualFold(name, own) || isUTC(name) && (isUTC(own) || own == ServerZone)
}

// Location returns the zone in which instants are staged.
func (z Zones) Location() (*time.Location, error) {
	if z.Table == ServerZone {
		return time.UTC, nil
	}
	return LoadZone(z.TableZone())
}

// differences allows ServerZone to become UTC, since the two stage the same rows. A log's times are
// not taken as written, as a data file's are.
func (z Zones) differences(other Zones, isData bool) (d differences) {
	ours, theirs := z.TableZone(), other.TableZone()
	if ours == ServerZone && theirs == UTC {
		return nil
	}
	d.compare("table-timezone", ours, theirs)
	if isData && ours != ServerZone && ours != UTC && z.AsWritten && !other.AsWritten {
		d = append(d, "no --timezone")
	}
	return d
}

// offsetSyntax has the offsets that both MySQL and MariaDB take, and +14:00, which only MySQL does.
var offsetSyntax = regexp.MustCompile(`^(?:[-+](?:0\d|1[0-2]):[0-5]\d|\+13:[0-5]\d|\+14:00)$`)

const offsetLayout = "-07:00"

// IsOffset reports whether a zone's name is a fixed offset, like +08:00.
func IsOffset(name string) bool { return offsetSyntax.MatchString(name) }

// OffsetOf returns the offset from UTC that a time has, like +08:00.
func OffsetOf(t time.Time) string { return t.Format(offsetLayout) }

// LoadZone returns a zone by its name, or by its offset as MySQL writes it.
func LoadZone(name string) (*time.Location, error) {
	if IsOffset(name) {
		t, err := time.Parse(offsetLayout, name)
		_, offset := t.Zone()
		return time.FixedZone(name, offset), err
	}
	zone, err := time.LoadLocation(name)
	// "Local" would mean another thing on each machine that shares the stage.
	if err != nil || name == "" || name == "Local" {
		return nil, fmt.Errorf("%q is not a zone like UTC, +08:00 or Europe/Berlin", name)
	}
	return zone, nil
}
