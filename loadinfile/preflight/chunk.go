package preflight

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/loadinfile/timezone"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// ChunkChecker holds the chunks of one table against that table, as they come up for loading.
type ChunkChecker struct {
	DB    *conn.Database
	Table *target.Table
	Spec  specs.Spec
	View  *loss.View
	// IgnoreFields may be left out, although the table has columns for them.
	IgnoreFields []string
	// OverwriteAbsent lets a column be NULL in the rows of an input that lacks it.
	OverwriteAbsent bool
	RuleFor         func(stage.TableChunk) markers.OnDuplicate
	// Before is the stage as it was when this run began, or nil. No earlier run can have loaded
	// what was staged since.
	Before *stage.Summary

	mayBeAbsent sync.Map                        // the names of the columns that have no values to lose
	admitted    atomic.Pointer[ledger.Manifest] // of the last chunk
}

// Admit holds what a chunk's part assumes against the table, and puts the session into the table's zone.
func (cc *ChunkChecker) Admit(ctx context.Context, s *conn.Session, chunk stage.TableChunk) error {
	m := chunk.Manifest
	var columns []string
	for _, c := range cc.Table.Info.Columns {
		columns = append(columns, c.Name)
	}
	ignored := allIgnored(cc.Spec, cc.IgnoreFields)
	if field, column := leftOut(cc.Table.Info, m.Columns, m.Assumptions.UnreadAmong(columns), ignored); column != nil {
		return cc.DB.Refuse(fmt.Sprintf("%s; or else %s", describeLeftOut(cc.Table.Name, field, *column), cc.restageAdvice(chunk, loadFieldAdvice(*column))))
	}
	for _, field := range m.Assumptions.UnreadFields {
		if cc.Spec.FromTable != nil && !specs.IsAmongFields(ignored, field) {
			return cc.DB.Refuse(fmt.Sprintf("%s has no column for the field %q, which the inputs have. To leave it out, name it in --ignore-fields; or else %s",
				cc.Table.Name, field, cc.restageAdvice(chunk, "add the column, list it in the job file from stageload init,")))
		}
	}
	if err := cc.checkDropped(m, ignored); err != nil {
		return err
	}
	if err := cc.checkAbsent(ctx, s, chunk); err != nil {
		return err
	}
	return cc.enterChunkZone(ctx, s, chunk)
}

// enterChunkZone puts a writer's session into the table's zone, if the chunk's times are in that.
func (cc *ChunkChecker) enterChunkZone(ctx context.Context, s *conn.Session, chunk stage.TableChunk) error {
	zone := cc.Table.Info.Zone.Session
	if zone == specs.UTC {
		return nil
	}
	if err := timezone.Set(ctx, s, zone); err != nil || !chunk.Manifest.Assumptions.TimesInUTC {
		return err
	}
	if inUTC, err := timezone.IsIn(ctx, s, time.UTC); inUTC || err != nil {
		return err
	}
	return cc.refuseUTC(ctx, s, chunk)
}

// refuseUTC refuses a chunk whose instants are in UTC, on a server that is not.
func (cc *ChunkChecker) refuseUTC(ctx context.Context, s *conn.Session, chunk stage.TableChunk) error {
	zone, err := timezone.OfServer(ctx, s)
	if err != nil {
		return err
	}
	if zone == specs.ServerZone {
		zone = "ZONE"
	}
	return cc.DB.Refuse(fmt.Sprintf("the server is not in UTC, and transform, which could not know that, staged times with a zone in UTC. "+
		"If %s keeps its times in UTC, pass --table-timezone UTC; to store them in the server's zone, %s",
		cc.Table.Name, cc.restageAdvice(chunk, "pass --table-timezone "+zone)))
}

// restageAdvice says how to stage the rows from a chunk's part on again, with a change. The table
// stops at that part, so the rows before it stay with this stage.
func (cc *ChunkChecker) restageAdvice(chunk stage.TableChunk, change string) string {
	if chunk.PartID == (ledger.PartID{Batch: 1, Part: 1}) {
		return change + " and stage the inputs again in a new --stage"
	}
	var starts []string
	for _, in := range chunk.Manifest.Inputs {
		if in.From.Lines > 0 {
			starts = append(starts, fmt.Sprintf("%s from line %d on", in.URL, in.From.Lines+1))
		} else if len(starts) == 0 && in.Lines > 0 {
			starts = append(starts, in.URL)
		}
	}
	advice := fmt.Sprintf("%s and stage what is not loaded (%s, and the inputs after that) in a new --stage, with another --task",
		change, strings.Join(starts, ", "))
	if cc.Spec.Layout.Routing.Shards > 1 {
		advice += "; load that with --only for each table that stops here"
	}
	return advice
}

// CheckNewColumns holds the table against a chunk that has gained columns since the checks.
func (cc *ChunkChecker) CheckNewColumns(columns []shards.Column) error {
	layout := cc.Spec.Layout
	if len(columns) <= len(layout.Columns) {
		return nil
	}
	layout.Columns = columns
	return checkFit(cc.DB, layout, "", cc.Table)
}
