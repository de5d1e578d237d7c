package setup

import (
	"stageload/stage/specs"
)

// ZoneSettings say which time zone the tables have.
type ZoneSettings struct {
	// Table is the value of --table-timezone.
	Table string
	// Server is what the servers have said: a zone, or specs.ServerZone if they leave it open.
	Server string
}

// forEmptyStage gives the spec of a stage that holds no rows the servers' zone, unless the user has named one.
func (s ZoneSettings) forEmptyStage(spec specs.Spec) specs.Spec {
	zones := &spec.Zones
	if spec.ID == "" {
		*zones = specs.Zones{Table: specs.ServerZone, AsWritten: true}
	}
	if s.Server != "" && (zones.Table == specs.ServerZone || zones.FromServer || s.Table == specs.ServerZone) {
		zones.Table, zones.FromServer = s.Server, s.Server != specs.ServerZone
	}
	return spec
}

// over lays the settings, and that of --timezone, over a stage's zones.
func (s ZoneSettings) over(zones specs.Zones, timezone string) specs.Zones {
	zones.AsWritten = zones.AsWritten && timezone == ""
	if s.Table == "" || s.Table == specs.ServerZone && zones.FromServer {
		return zones
	}
	zones.Table, zones.FromServer = s.Table, false
	return zones
}
