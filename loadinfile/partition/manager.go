package partition

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"log/slog"
	"maps"
	"slices"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/index"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/target"
	"stageload/loadinfile/throttle"
	"stageload/loadinfile/upload"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/specs"
)

// Manager looks after the partitions and side tables of one table. Its sessions must hold the
// table's lock. It does nothing for a layout without partitions.
type Manager struct {
	DB      *conn.Database
	Table   *target.Table
	Spec    specs.Spec
	View    *loss.View
	Gate    *throttle.Gate
	Indexes *index.Builder
	Emptied *loss.EmptyWatch
	Log     *slog.Logger
	// UseExchange loads the rows for an empty partition into a side table, and swaps that in.
	UseExchange bool
	// Updates says that the rows go by --on-duplicate update.
	Updates bool
	// OnSwap is called for each partition that is exchanged.
	OnSwap func()

	// arranged is the last chunk whose periods have their partitions.
	arranged int64
	// notToReload has, by chunk, the periods whose rows are not to be loaded again.
	notToReload map[int64]chunk.Periods
}

// NotToReload returns the periods of a chunk that a reset does not load again.
func (m *Manager) NotToReload(c stage.TableChunk) chunk.Periods { return m.notToReload[c.Number] }

// wanted counts the rows that the table is to get of a chunk, by period.
func (m *Manager) wanted(c stage.TableChunk) chunk.Periods {
	periods := c.Breakdown(m.View.Removals()).KeptPeriods()
	maps.DeleteFunc(periods, func(period shards.Day, _ int64) bool { return m.NotToReload(c)[period] > 0 })
	return periods
}

// Before makes the partitions, and any side tables, for the chunks that are staged by now.
func (m *Manager) Before(ctx context.Context, s *conn.Session, missing iter.Seq2[stage.TableChunk, error]) (err error) {
	unit := m.Spec.Layout.PartitionBy
	if unit == "" {
		return nil
	}
	var chunks []stage.TableChunk
	for chunk, err := range missing {
		if err == nil { // or else the load meets the error when it gets there
			chunks = append(chunks, chunk)
		}
	}
	if m.notToReload, err = loss.NewSearch(s, m.View, m.Spec, m.Table).FindNotToReload(ctx, chunks); err != nil {
		return err
	}
	rows := chunk.Periods{}
	for _, chunk := range chunks {
		m.arranged = chunk.Number
		if skipped, err := m.View.IsSkipped(ctx, chunk); err != nil {
			return err
		} else if !skipped {
			rows.Add(m.wanted(chunk))
		}
	}
	if err := m.forgetFuture(ctx, s, rows); err != nil {
		return err
	}
	periods := unit.PeriodsToPartition(rows)
	if err := m.addPartitions(ctx, s, periods); err != nil {
		return fmt.Errorf("add partitions: %w", err)
	}
	if err := m.arrangeSides(ctx, s, periods); err != nil {
		return fmt.Errorf("prepare the side tables: %w", err)
	}
	return nil
}

// IsArranged reports whether the table is ready for a chunk.
func (m *Manager) IsArranged(chunk stage.TableChunk) bool {
	return m.Spec.Layout.PartitionBy == "" || chunk.Number <= m.arranged
}

func (m *Manager) addPartitions(ctx context.Context, s *conn.Session, periods []shards.Day) error {
	p, err := catalog.ReadPartitioning(ctx, s, m.Table.Name)
	if err != nil {
		return err
	}
	unit := m.Spec.Layout.PartitionBy
	periods = slices.DeleteFunc(slices.Clone(periods), func(period shards.Day) bool { return p.OwnPartition(unit, period) != "" })
	if most := (shards.MaxPartitions - len(p.Partitions)) / 2; len(periods) > most {
		m.Log.Warn("the table is near the most partitions that it may have, so rows share them; drop old ones",
			"table", m.Table.Label, "from", periods[most])
		periods = periods[:most]
	}
	for _, split := range p.Splits(unit, periods) {
		if err := m.splitPartition(ctx, s, p, split); err != nil {
			return err
		}
	}
	return nil
}

func (m *Manager) splitPartition(ctx context.Context, s *conn.Session, p shards.Partitioning, split shards.Split) error {
	statement := p.Alter(m.DB.Qualify(m.Table.Name), split)
	if split.Old != "" {
		if large, err := s.HasMoreThan(ctx, m.fromPartition(split.Old), shards.MostMoved); err != nil {
			return err
		} else if large {
			m.Log.Warn("a partition is too large to split during a load, so it takes the new rows too", "table", m.Table.Label, "run", statement)
			return nil
		}
	}
	if err := m.Gate.Wait(ctx, s); err != nil {
		return err
	}
	return s.Alter(ctx, statement)
}

// fromPartition names one of the table's partitions, for a FROM clause.
func (m *Manager) fromPartition(name string) string {
	return m.DB.Qualify(m.Table.Name) + " PARTITION (" + shards.Quote(name) + ")"
}

// Routes says which table each row of a chunk goes to.
func (m *Manager) Routes(c stage.TableChunk) upload.Routes {
	all, only := upload.Routes{Table: m.Table.Name, Sides: m.Table.Sides, Dater: chunk.NewPeriodCounter(m.Spec.Layout)}, ""
	for period := range m.wanted(c) {
		name := cmp.Or(m.Table.Sides[period], m.Table.Name)
		if only != "" && name != only {
			return all
		}
		only = name
	}
	return upload.Routes{Table: cmp.Or(only, m.Table.Name)}
}

// FillsTable reports whether any of a chunk's rows go into the table itself.
func (m *Manager) FillsTable(chunk stage.TableChunk) bool {
	for period := range m.wanted(chunk) {
		if m.Table.Sides[period] == "" {
			return true
		}
	}
	return false
}
