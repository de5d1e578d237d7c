package shadow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
)

// Need is a privilege, and a statement that needs it and changes nothing.
type Need struct{ Privilege, Probe string }

// recording is what the record of refreshes needs.
var recording = []Need{{"SELECT", target.SelectProbe}, {"INSERT", target.InsertProbe}, {"CREATE", target.CreateProbe}}

// renaming is what each of a table's three names needs.
var renaming = append([]Need{{"ALTER", target.AlterProbe}, {"DROP", target.DropProbe}}, recording...)

// grant is some privileges on a table or, with no table, on the whole database.
type grant struct {
	table       string
	needs       []Need
	withTrigger bool
}

// CheckPrivileges refuses a user who could not replace some tables, or keep the record of that. The shadows also need
// what loading does.
func CheckPrivileges(ctx context.Context, schema *target.Schema, tables []*target.Table, loading []Need) error {
	all := slices.Concat(renaming, loading)
	hidesTriggers := !schema.Session.MariaDB // That shows them to whoever may insert.
	wanted := []grant{{table: markers.RefreshesTable.Name, needs: recording}}
	for _, t := range tables {
		wanted = append(wanted, grant{t.LiveName(), renaming, hidesTriggers}, grant{t.ShadowName(), all, false}, grant{t.OldName(), renaming, hidesTriggers})
	}
	anyTable := target.UnusedName()
	lacksOnDatabase, err := lacksAny(ctx, schema, anyTable, all)
	if err != nil {
		return err
	}
	var missing []grant
	for _, g := range wanted {
		lacks := false
		if lacksOnDatabase {
			lacks, err = lacksAny(ctx, schema, g.table, g.needs)
		}
		if err == nil && !lacks && g.withTrigger {
			var sees bool
			sees, err = catalog.SeesTriggers(ctx, schema.Session, g.table)
			lacks = !sees
		}
		if err != nil {
			return err
		}
		if lacks {
			missing = append(missing, g)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	if isByTable, err := schema.IsDenied(ctx, target.InsertProbe, anyTable); err != nil {
		return err
	} else if !isByTable {
		missing = []grant{{needs: all, withTrigger: hidesTriggers}}
	}
	return refuseLack(schema, missing)
}

func lacksAny(ctx context.Context, schema *target.Schema, table string, needs []Need) (bool, error) {
	for _, need := range needs {
		if denied, err := schema.IsDenied(ctx, need.Probe, table); denied || err != nil {
			return denied, err
		}
	}
	return false, nil
}

// privileges names them all, since the server grants nothing on a table that does not exist without CREATE.
func (g grant) privileges() string {
	var privileges []string
	for _, need := range g.needs {
		privileges = append(privileges, need.Privilege)
	}
	if g.withTrigger {
		privileges = append(privileges, "TRIGGER")
	}
	return strings.Join(privileges, ", ")
}

func refuseLack(schema *target.Schema, missing []grant) error {
	var statements []string
	for _, g := range missing {
		on := shards.Quote(schema.DB.Name) + ".*"
		if g.table != "" {
			on = schema.DB.Qualify(g.table)
		}
		statements = append(statements, fmt.Sprintf("GRANT %s ON %s TO %s", g.privileges(), on, conn.QuoteUser(schema.Session.User)))
	}
	return schema.DB.Refuse(fmt.Sprintf("--replace-table makes, renames and drops tables, and must see any triggers, and %s lacks privileges for that; run %s",
		schema.Session.User, strings.Join(statements, "; ")))
}
