package preflight

import (
	"context"
	"fmt"
	"slices"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/target"
	"stageload/loadinfile/timezone"
	"stageload/stage/specs"
)

// UserTables is what a run must know of the user's own tables before it stages rows for them.
type UserTables struct {
	// Zone is the time zone of their servers. It is specs.ServerZone if there are no such tables, if
	// the zone is UTC or has no name, or if it was not asked for.
	Zone string

	spec    specs.Spec
	ignored []string
	tables  []userTable
}

type userTable struct {
	table *target.Table
	db    *conn.Database
}

// FindUserTables finds those of the inspected tables that stageload did not make. With askZone it finds their
// time zone too, and otherwise it checks that they can be loaded in the spec's. It changes nothing.
func FindUserTables(ctx context.Context, inspected target.Schemas, ignoreFields []string, askZone bool) (found UserTables, err error) {
	found = UserTables{spec: inspected[0].Spec, ignored: allIgnored(inspected[0].Spec, ignoreFields)}
	for i := 0; i < len(inspected) && err == nil; i++ {
		err = inspected[i].DB.Locate(found.add(ctx, inspected[i], askZone))
	}
	if found.Zone == "" || found.Zone == specs.UTC {
		found.Zone = specs.ServerZone
	}
	return found, err
}

// add adds those of one database.
func (u *UserTables) add(ctx context.Context, schema *target.Schema, askZone bool) error {
	db, before := schema.DB, len(u.tables)
	for _, t := range schema.Tables {
		if t.Info != nil && !t.Info.IsOurs() {
			u.tables = append(u.tables, userTable{table: t, db: db})
		}
	}
	if len(u.tables) == before {
		return nil
	}
	s, err := db.Connect(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	if !askZone {
		return catalog.EnterZone(ctx, s, u.spec, u.tables[before].table.Info)
	}
	zone, err := timezone.OfServer(ctx, s)
	if err == nil && u.Zone != "" && zone != u.Zone {
		return db.Refuse(fmt.Sprintf("its time zone is not that of %s; name the zone in which the tables keep their times with --table-timezone",
			u.tables[0].db))
	}
	u.Zone = zone
	return err
}

// HasUnfilledColumns reports whether CheckFields could refuse any field.
func (u UserTables) HasUnfilledColumns() bool {
	return slices.ContainsFunc(u.tables, func(t userTable) bool { return len(unfilled(t.table.Info, u.spec.Layout.Columns)) > 0 })
}

// CheckFields refuses a field that fills no column of the spec, if a table has a column for it.
func (u UserTables) CheckFields(unread []string) error {
	for _, t := range u.tables {
		if field, column := leftOut(t.table.Info, u.spec.Layout.Columns, unread, u.ignored); column != nil {
			advice := loadFieldAdvice(*column) + " and run again"
			if column.IsAutoIncrement() {
				advice += ". If this job has loaded rows, the server has numbered those, so instead empty the table, " +
					"and load all the inputs again with a new job file from init --dsn and a new --stage"
			}
			return t.db.Refuse(fmt.Sprintf("%s; or else %s", describeLeftOut(t.table.Name, field, *column), advice))
		}
	}
	return nil
}
