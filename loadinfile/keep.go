package loadinfile

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"stageload/loadinfile/markers"
	"stageload/loadinfile/retention"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage/specs"
)

// Retention is what a loader has done about the age of rows.
type Retention struct {
	// Horizon is the first day that is kept, as yyyy-mm-dd, or "" if none has expired.
	Horizon string `json:"horizon"`
	Dropped int    `json:"dropped_partitions"`
	// HeldBack says why less has expired than some clock asks for, if that is so.
	HeldBack string `json:"held_back,omitempty"`
}

// Retention returns what all calls of Load have done, or nil unless one has recorded a horizon.
func (l *Loader) Retention() *Retention {
	if l.keeping.recorded == nil {
		return nil
	}
	r := *l.keeping.recorded
	r.Dropped = int(l.keeping.dropped.Load())
	return &r
}

// keeping is a loader's state of retention.
type keeping struct {
	decided  *retention.Decision
	recorded *Retention
	dropped  atomic.Int64 // partitions
	denied   sync.Map     // the shards whose partitions the user may not drop
}

// decideHorizon makes the checks go by the horizon that --keep asks for. The clocks are read once for each loader.
func (l *Loader) decideHorizon(ctx context.Context, spec specs.Spec) error {
	o := &l.Options
	if o.Keep.IsZero() || l.keeping.decided != nil {
		return nil
	}
	decision, err := retention.Decide(ctx, o.Stage, spec, o.Databases, o.Keep)
	if err != nil {
		return err
	}
	l.keeping.decided = &decision
	l.checker.Follow(decision.Horizon)
	return nil
}

// DecidedHorizon returns the horizon that Options.Keep asks for, or 0 before the first Check or Load.
func (l *Loader) DecidedHorizon() shards.Day {
	if l.keeping.decided == nil {
		return 0
	}
	return l.keeping.decided.Horizon
}

// recordHorizon puts the decided horizon into the ledger, and notes the one that the checks went by, which may be another stage's.
func (l *Loader) recordHorizon(ctx context.Context) error {
	st, decided, horizon := l.Options.Stage, l.keeping.decided, l.checker.View().Summary.Removals.Horizon
	if decided == nil && horizon == 0 {
		return nil
	}
	if decided != nil {
		if err := st.RecordHorizon(ctx, decided.Horizon); err != nil {
			return err
		}
	}
	r := new(Retention)
	if horizon > 0 {
		r.Horizon = horizon.String()
	}
	if decided != nil && decided.Wanted > max(decided.Horizon, horizon) {
		r.HeldBack = decided.Doubt
		l.warnOnce("expiry is held back", "reason", r.HeldBack)
	}
	if horizon > shards.DayAt(st.Ledger.Now().AddDate(0, 0, 1)) {
		l.warnOnce("the horizon is in this host's future, so today's lines count as expired; check the clock", "horizon", horizon)
	}
	l.keeping.recorded = r
	return nil
}

// awaitsExpiry reports whether a table has expired rows that this load is to drop.
func (l *Loader) awaitsExpiry(schema *target.Schema, t *target.Table) bool {
	_, isDenied := l.keeping.denied.Load(t.Shard)
	return !isDenied && schema.MayWrite(markers.HorizonsTable) && t.AwaitsExpiry(l.checker.View().Summary.Removals.Horizon)
}

func (l *Loader) newExpiry(schema *target.Schema, t *target.Table) *retention.Expiry {
	return &retention.Expiry{
		Table: t, Spec: schema.Spec, Horizon: l.checker.View().Summary.Removals.Horizon, IsRecorded: schema.MayWrite(markers.HorizonsTable),
		Gate: l.gate, LoaderID: l.id, Warn: l.warnOnce,
		OnDrop:   func(partitions int) { l.keeping.dropped.Add(int64(partitions)) },
		OnDenied: func() { l.keeping.denied.Store(t.Shard, true) },
	}
}

// warnOnce logs a warning, unless this loader has logged the same.
func (l *Loader) warnOnce(message string, args ...any) {
	if _, isKnown := l.told.LoadOrStore(message+fmt.Sprint(args...), true); !isKnown {
		l.Options.Log.Warn(message, args...)
	}
}
