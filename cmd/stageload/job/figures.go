package job

import (
	"context"
	"errors"
	"slices"
	"time"

	"stageload/loadinfile"
	"stageload/stage"
	"stageload/transform"
)

// Figures are what a monitor wants to know after a call. A nil or zero field is unknown.
type Figures struct {
	// Stage is as the call left it.
	Stage *stage.Summary
	// Backlog counts the staged rows that a load has left unloaded.
	Backlog     *int64
	LastSuccess map[Phase]time.Time
}

// figuresTimeout bounds the wait for a stage or server that may be why the call failed.
const figuresTimeout = 5 * time.Second

// Figures gathers what can be known after the call, even if that failed or a signal ended it.
func (m *Monitor) Figures(ctx context.Context) (f Figures) {
	st := m.stage.Load()
	if st == nil {
		return f
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), figuresTimeout)
	defer cancel()
	sum, err := st.Read(ctx)
	if err != nil || sum.Batches == 0 {
		return f
	}
	f.Stage, f.LastSuccess = sum, map[Phase]time.Time{}
	if m.err != nil {
		for _, phase := range m.Phases {
			f.LastSuccess[phase], _ = lastSuccess(ctx, st, phase)
		}
	}
	if slices.Contains(m.Phases, PhaseLoad) {
		f.Backlog = m.backlog(ctx, st, sum)
	}
	return f
}

// backlog asks the servers only after a load that may have left something.
func (m *Monitor) backlog(ctx context.Context, st *stage.Stage, sum *stage.Summary) *int64 {
	j := m.Job
	stopsLoad := func(failure error) bool { return !errors.Is(failure, transform.ErrSetAside) }
	if m.result.Load != nil && !slices.ContainsFunc(Failures(m.err), stopsLoad) && len(j.Load.Only) == 0 && j.Worker == nil {
		return new(int64)
	}
	if len(j.Load.Databases) == 0 || sum.Spec.IsUndecided() || j.checkTargets(sum.Spec) != nil {
		return nil
	}
	tables, err := loadinfile.Status(ctx, st, sum.Spec, j.Load.Databases)
	if err != nil {
		return nil
	}
	var rows int64
	for _, t := range tables {
		if t.Unloaded > 0 || t.Lost || t.Diverged {
			rows += max(sum.Tables[t.Shard].Rows-t.Loaded.Rows-t.Removed.Total(), 0)
		}
	}
	return &rows
}
