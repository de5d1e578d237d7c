package partition

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/target"
	"stageload/shards"
)

// blank stands for the empty model from which side tables are made. No row has this day.
const blank shards.Day = 1

// arrangeSides gives a side table to each of the periods whose partition is empty.
func (m *Manager) arrangeSides(ctx context.Context, s *conn.Session, periods []shards.Day) error {
	if len(m.Table.Sides) == 0 && !m.UseExchange {
		return nil
	}
	p, err := catalog.ReadPartitioning(ctx, s, m.Table.Name)
	if err == nil {
		err = m.retireUnfitSides(ctx, s, p)
	}
	if err != nil || !m.UseExchange {
		return err
	}
	var empty []shards.Day
	for _, period := range periods {
		if name, err := m.emptyPartition(ctx, s, p, period); err != nil {
			return err
		} else if name != "" && m.Table.Sides[period] == "" {
			empty = append(empty, period)
		}
	}
	if len(empty) == 0 {
		return nil
	}
	if err := m.createSides(ctx, s, empty); err != nil || m.Table.Sides[blank] == "" {
		return err
	}
	return m.retireSide(ctx, s, blank)
}

// createSides makes a blank and copies it for each period, unless a side table would not do.
func (m *Manager) createSides(ctx context.Context, s *conn.Session, periods []shards.Day) error {
	obstacle, err := m.makeBlank(ctx, s, periods[0])
	if obstacle != "" {
		m.Log.Warn("loading the ordinary way, with no exchange", "table", m.Table.Label, "reason", obstacle)
		return nil
	}
	for i := 0; i < len(periods) && err == nil; i++ {
		err = m.createSide(ctx, s, periods[i], m.Table.Sides[blank])
	}
	return err
}

// retireUnfitSides does away with a blank that was left, with side tables from before the table's
// columns changed, and with those whose partition has rows, which a new row must meet as duplicates.
func (m *Manager) retireUnfitSides(ctx context.Context, s *conn.Session, p shards.Partitioning) error {
	for period, side := range m.Table.Sides {
		info, err := catalog.ReadTable(ctx, s, side)
		var partition string
		if err == nil && period != blank && info != nil && slices.Equal(info.Columns, m.Table.Info.Columns) {
			partition, err = m.emptyPartition(ctx, s, p, period)
		}
		if err == nil && partition == "" {
			err = m.retireSide(ctx, s, period)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Manager) createSide(ctx context.Context, s *conn.Session, period shards.Day, like string) error {
	side := fmt.Sprint(target.SidePrefix(s, m.Table.Name, m.Spec.Task), int32(period))
	if err := s.Exec(ctx, "CREATE TABLE "+m.DB.Qualify(side)+" LIKE "+m.DB.Qualify(like)); err != nil {
		return err
	}
	m.Table.Sides[period] = side
	return nil
}

// makeBlank makes a table like ours without partitions or plain indexes, or says why a side table
// would not do. The empty partition of some period serves for a trial.
func (m *Manager) makeBlank(ctx context.Context, s *conn.Session, period shards.Day) (obstacle string, err error) {
	if sees, err := catalog.SeesTriggers(ctx, s, m.Table.Name); err != nil {
		return "", err
	} else if !sees {
		return "it may have triggers, which would not fire; " + s.LacksInDatabase("TRIGGER").Error(), nil
	}
	hasTriggers, err := catalog.HasInsertTrigger(ctx, s, m.Table.Name)
	if err == nil && !hasTriggers && m.Updates {
		hasTriggers, err = catalog.HasUpdateTrigger(ctx, s, m.Table.Name)
	}
	switch {
	case err != nil:
		return "", err
	case hasTriggers:
		return "its triggers would not fire", nil
	case slices.ContainsFunc(m.Table.Info.Columns, catalog.Column.IsAutoIncrement):
		return "its AUTO_INCREMENT would start again", nil
	case m.Table.Info.PrimaryKey == nil:
		return "it has no primary key", nil
	case m.Table.Info.HasLineBreaks():
		return "a name in it has a line break", nil
	}
	if err := m.createSide(ctx, s, blank, m.Table.Name); err != nil {
		return "", err
	}
	alter := "ALTER TABLE " + m.DB.Qualify(m.Table.Sides[blank])
	if err := s.Alter(ctx, alter+" REMOVE PARTITIONING"); err != nil {
		return "", err
	}
	if _, err := m.exchange(ctx, s, period, m.Table.Sides[blank]); isMismatch(err) {
		return "the server refuses one: " + err.Error(), nil
	} else if err != nil {
		return "", err
	}
	indexes, err := catalog.ReadIndexes(ctx, s, m.Table.Sides[blank])
	var drops []string
	for _, index := range catalog.Rebuildable(indexes) {
		drops = append(drops, " DROP INDEX "+shards.Quote(index.Name))
	}
	if err != nil || len(drops) == 0 {
		return "", err
	}
	return "", s.Alter(ctx, alter+strings.Join(drops, ","))
}
