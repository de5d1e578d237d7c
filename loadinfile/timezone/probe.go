package timezone

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"stageload/loadinfile/conn"
	"stageload/stage/specs"
)

// A server may call its zone SYSTEM or CST, and its rules may be of another year than ours. So
// zones are compared by what their clocks show, from 1970 to a year from now.

// probeStep is shorter than any summer time.
const probeStep = 14 * 24 * time.Hour

// probeTimes returns the times at which to compare clocks with those of a zone: at even steps,
// and on both sides of each of its changes.
func probeTimes(zone *time.Location) (times []time.Time) {
	end := time.Unix(min(time.Now().AddDate(1, 0, 0).Unix(), math.MaxInt32), 0)
	for t := time.Unix(1, 0).Add(probeStep).In(zone); t.Before(end); t = t.Add(probeStep) {
		times = append(times, t)
		if change, _ := t.ZoneBounds(); t.Sub(change) < probeStep {
			times = append(times, change.Add(-time.Second), change)
		}
	}
	return times
}

// clockReadings returns what the session's clock shows at some times.
func clockReadings(ctx context.Context, s *conn.Session, times []time.Time) ([]string, error) {
	var query strings.Builder
	for _, t := range times {
		fmt.Fprintf(&query, ", FROM_UNIXTIME(%d)", t.Unix())
	}
	var readings string
	_, err := s.Row(ctx, "SELECT CONCAT_WS(','"+query.String()+")", nil, &readings)
	return strings.Split(readings, ","), err
}

func showsReadings(zone *time.Location, times []time.Time, readings []string) bool {
	return slices.EqualFunc(times, readings, func(t time.Time, reading string) bool { return t.In(zone).Format(time.DateTime) == reading })
}

// IsIn reports whether the session's clock agrees with those of a zone.
func IsIn(ctx context.Context, s *conn.Session, zone *time.Location) (bool, error) {
	times := probeTimes(zone)
	readings, err := clockReadings(ctx, s, times)
	return showsReadings(zone, times, readings), err
}

// OfServer puts the session into the server's zone, and returns a name for that. It returns
// specs.ServerZone if no zone that we know has such clocks.
func OfServer(ctx context.Context, s *conn.Session) (string, error) {
	if err := Set(ctx, s, specs.ServerZone); err != nil {
		return "", err
	}
	var name string
	var offset int
	if _, err := s.Row(ctx, "SELECT @@time_zone, TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW())", nil, &name, &offset); err != nil {
		return "", err
	}
	times := probeTimes(time.UTC)
	readings, err := clockReadings(ctx, s, times)
	if err != nil {
		return "", err
	}
	likely := []string{specs.UTC, name, specs.OffsetOf(time.Now().In(time.FixedZone("", offset)))}
	for _, name := range append(likely, strings.Fields(zoneNames)...) {
		zone, err := specs.LoadZone(name)
		if err != nil || !showsReadings(zone, times, readings) {
			continue
		}
		if agrees, err := IsIn(ctx, s, zone); agrees || err != nil {
			return name, err
		}
	}
	return specs.ServerZone, nil
}
