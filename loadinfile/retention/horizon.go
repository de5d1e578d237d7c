package retention

import (
	"context"
	"fmt"
	"time"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/clock"
	"stageload/stage/specs"
)

// Decision is how far the clocks let rows expire.
type Decision struct {
	Horizon shards.Day
	// Wanted is the horizon by the latest of the clocks, and Doubt says why Horizon is earlier, if it is.
	Wanted shards.Day
	Doubt  string
}

// clockTime is the time by one clock.
type clockTime struct {
	at    time.Time
	doubt string // that it casts on a later one
}

// Decide finds the horizon for an age, by the earliest of this host's clock, every server's, and
// the time that the stage's record makes believable. It changes nothing.
func Decide(ctx context.Context, st *stage.Stage, spec specs.Spec, databases []*conn.Database, age shards.Age) (Decision, error) {
	sum, err := st.Read(ctx)
	if err != nil {
		return Decision{}, err
	}
	zone, err := spec.Zones.Location()
	if err != nil {
		return Decision{}, err
	}
	now := st.Ledger.Now()
	dated := sum.Clock.At(now)
	isNew, othersLoaded := now.Sub(dated.First) < clock.DoubtLasts, time.Time{}
	times, zones := []clockTime{{at: now, doubt: behind("this host", now)}}, []*time.Location{zone}
	for _, db := range databases {
		at, loaded, err := readClock(ctx, db, spec, isNew)
		if err != nil {
			return Decision{}, err
		}
		if loaded.After(othersLoaded) {
			othersLoaded = loaded
		}
		times = append(times, clockTime{at: at, doubt: behind(db.Server(), at)})
		if spec.Zones.Table == specs.ServerZone { // the tables are in this zone or in UTC
			zones = append(zones, at.Location())
		}
	}
	// A new stage has no record of its own, so its start is held against that of the others in its databases.
	if start := (clock.Clock{}).At(othersLoaded).At(dated.First); len(start.Jumps) > 0 {
		times = append(times, clockTime{at: start.Believed().Add(now.Sub(dated.First)), doubt: jumped(start)})
	}
	if len(dated.Jumps) > 0 {
		times = append(times, clockTime{at: dated.Believed(), doubt: jumped(dated)})
	}
	d := Decision{Horizon: shards.Forever}
	for _, r := range times {
		horizon := shards.Forever
		for _, zone := range zones {
			horizon = min(horizon, age.Horizon(spec.Layout.PartitionBy, shards.DayAt(r.at.In(zone))))
		}
		if horizon < d.Horizon {
			d.Horizon, d.Doubt = horizon, r.doubt
		}
		d.Wanted = max(d.Wanted, horizon)
	}
	return d, nil
}

func behind(whose string, at time.Time) string {
	return fmt.Sprintf("the clock of %s says %s, which is behind another's; set whichever is wrong", whose, at.UTC().Format(time.RFC3339))
}

func jumped(dated clock.Clock) string {
	last := dated.Jumps[len(dated.Jumps)-1]
	return fmt.Sprintf("the time has jumped ahead by %s between runs; if the clock is right, a run from %s on will believe it",
		dated.Last.Sub(dated.Believed()).Round(time.Minute), last.To.Add(clock.DoubtLasts).Format(time.RFC3339))
}

// readClock returns a server's time, in its own zone. For a new stage it also returns when another last loaded there, if ever.
func readClock(ctx context.Context, db *conn.Database, spec specs.Spec, isNew bool) (now, othersLoaded time.Time, err error) {
	s, err := db.Connect(ctx)
	if err != nil {
		return now, othersLoaded, db.ExplainConnect(err)
	}
	defer s.Close()
	var seconds int64
	var offset int
	_, err = s.Row(ctx, "SELECT TIMESTAMPDIFF(SECOND, '1970-01-01', NOW()), "+
		"COALESCE(TIMESTAMPDIFF(SECOND, NOW(), CONVERT_TZ(NOW(), '+00:00', @server_time_zone)), 0)", nil, &seconds, &offset)
	if err == nil && isNew {
		othersLoaded, err = markers.LastLoadOfOthers(ctx, s, spec.ID)
	}
	return time.Unix(seconds, 0).In(time.FixedZone("", offset)), othersLoaded, db.Locate(err)
}
