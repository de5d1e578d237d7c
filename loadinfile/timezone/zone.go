package timezone

import (
	"context"
	"fmt"
	"time"

	"stageload/loadinfile/conn"
	"stageload/stage/specs"
)

// The session's time zone decides how the server reads a TIMESTAMP, and what defaults, generated
// columns and triggers see. Sessions start in UTC, and are put into a table's zone to work on it.

const codeUnknownZone = 1298

// Zone is the time zone in which a table is loaded.
type Zone struct {
	// Session is specs.ServerZone, specs.UTC, or what SET time_zone takes.
	Session string
	// Rules has the zone's rules if the stage knows them, and they are not those of a fixed offset.
	Rules *time.Location
}

// Set puts the session into a zone, as Zone.Session names it.
func Set(ctx context.Context, s *conn.Session, name string) error {
	switch name {
	case specs.ServerZone:
		return s.Exec(ctx, "SET time_zone = @server_time_zone")
	case specs.UTC: // a server without zone tables knows no names
		name = "+00:00"
	}
	return s.Exec(ctx, "SET time_zone = ?", name)
}

// Choose returns the zone for a table. It may leave the session in any.
func Choose(ctx context.Context, s *conn.Session, zones specs.Zones, isOurs bool) (Zone, error) {
	name := zones.TableZone()
	switch {
	case name == specs.ServerZone && isOurs:
		return Zone{Session: specs.UTC}, nil
	case name == specs.ServerZone || name == specs.UTC:
		return Zone{Session: name}, nil
	}
	rules, err := specs.LoadZone(name)
	if err != nil {
		return Zone{}, err
	}
	zone := Zone{Session: specs.ServerZone}
	if !specs.IsOffset(name) {
		zone.Rules = rules
	}
	if agrees, err := agreesWith(ctx, s, specs.ServerZone, rules); agrees || err != nil {
		return zone, err
	}
	if zones.FromServer && !isOurs {
		return zone, s.DB.Refuse(fmt.Sprintf("the stage has its times in %s, which its first run found on the server, and this server is in "+
			"another zone now; pass --table-timezone %[1]s to go on storing them so, or load the inputs into an empty table with a new --stage", name))
	}
	zone.Session = name
	if agrees, err := agreesWith(ctx, s, name, rules); agrees || err != nil && !conn.IsCode(err, codeUnknownZone) {
		return zone, err
	}
	return zone, s.DB.Refuse(fmt.Sprintf("the server does not know the --table-timezone %s, or has other rules for it; load current zone tables "+
		"with mysql_tzinfo_to_sql /usr/share/zoneinfo | mysql mysql, or give an offset like +08:00 and use a new --stage", name))
}

// agreesWith puts the session into a zone, and reports whether that has the rules.
func agreesWith(ctx context.Context, s *conn.Session, name string, rules *time.Location) (bool, error) {
	if err := Set(ctx, s, name); err != nil {
		return false, err
	}
	return IsIn(ctx, s, rules)
}
