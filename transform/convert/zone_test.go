package convert_test

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/specs"
	"stageload/transform/convert"
)

func zoneConverter(t *testing.T, sqlType string, source specs.Source, zone string) *convert.Converter {
	t.Helper()
	columnType, err := shards.ParseType(sqlType)
	if err != nil {
		t.Fatal(err)
	}
	tableZone, err := specs.LoadZone(zone)
	if err != nil {
		t.Fatal(err)
	}
	c, err := convert.New(shards.Column{Type: columnType}, source, shards.PlainText, convert.Options{TableZone: tableZone, AsWritten: true})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestTimesAreStagedInTheTablesZone(t *testing.T) {
	unix, cutUnix := specs.Source{Layout: "unix"}, specs.Source{Layout: "unix", Cut: true}
	for _, c := range []struct {
		zone, sqlType string
		source        specs.Source
		value, want   string // "" for a refusal
		isInstant     bool
	}{
		{"+08:00", "DATETIME", specs.Source{}, "2024-03-05 20:00", "2024-03-05 20:00:00", false},
		{"+08:00", "DATETIME", unix, "1709668800", "2024-03-06 04:00:00", true},
		{"+08:00", "DATETIME", specs.Source{}, "9999-12-31T20:00:00Z", "", true},
		{"+08:00", "DATETIME", specs.Source{Default: new("2024-03-05T20:00:00Z")}, "", "2024-03-06 04:00:00", true},
		{"+08:00", "TIMESTAMP", specs.Source{}, "1970-01-01 08:00:00", "", false},
		{"+08:00", "TIMESTAMP", specs.Source{}, "2038-01-19 11:14:07", "2038-01-19 11:14:07", false},
		{"+08:00", "DATE", cutUnix, "1709668800", "2024-03-06", true},
		{"+08:00", "TIME", cutUnix, "1709668800", "04:00:00", true},
		{"-05:00", "DATE", unix, "1709596800", "2024-03-05", false},
		{"-05:00", "DATE", specs.Source{Cut: true}, "2024-03-05T01:00:00+08:00", "2024-03-05", false},
		{"Europe/Berlin", "TIMESTAMP", specs.Source{Round: true}, "2024-10-27T00:59:59.5Z", "2024-10-27 02:00:00+01:00", true},
		{"Europe/Berlin", "TIMESTAMP", specs.Source{}, "2024-10-27 01:59:59", "2024-10-27 01:59:59", false},
		{"Europe/Berlin", "TIMESTAMP", specs.Source{}, "2024-10-27 02:00:00", "2024-10-27 02:00:00+02:00", false},
		{"Europe/Berlin", "TIMESTAMP", specs.Source{}, "2024-10-27 03:00:00", "2024-10-27 03:00:00", false},
	} {
		converter := zoneConverter(t, c.sqlType, c.source, c.zone)
		got, _, err := converter.Convert([]byte(c.value))
		if string(got) != c.want || (err != nil) != (c.want == "") || converter.MetInstant() != c.isInstant {
			t.Errorf("%q as %s in %s is %q (%v, instant %t), want %q", c.value, c.sqlType, c.zone, got, err, converter.MetInstant(), c.want)
		}
	}
}

// Whatever a zone's clocks do, a staged TIMESTAMP names one instant.
func TestAStagedTimestampKeepsItsInstant(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"Europe/Berlin", "Europe/Dublin", "America/Sao_Paulo", "Australia/Lord_Howe", "Europe/Moscow"} {
		converter := zoneConverter(t, "TIMESTAMP", specs.Source{Layout: "unix"}, name)
		zone, _ := specs.LoadZone(name)
		for range 2000 {
			change, _ := time.Unix(6e8+random.Int64N(15e8), 0).In(zone).ZoneBounds()
			want := change.Unix() + (random.Int64N(17)-8)*900 - random.Int64N(2)
			staged, _, err := converter.Convert(strconv.AppendInt(nil, want, 10))
			if err != nil {
				t.Fatal(err)
			}
			layout := time.DateTime
			if _, offset := chunk.CutDSTOffset(staged); offset != nil {
				layout += "-07:00"
			}
			if got, err := time.ParseInLocation(layout, string(staged), zone); err != nil || got.Unix() != want {
				t.Fatalf("%d is staged for %s as %s, which is %d (%v)", want, name, staged, got.Unix(), err)
			}
		}
	}
}
