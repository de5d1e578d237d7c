package target

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stageload/loadinfile/markers"
)

// CheckOptional finds out which of the optional marker tables this user may write, once they exist.
func (schema *Schema) CheckOptional(ctx context.Context) error {
	schema.denied = nil
	for _, table := range markers.OptionalTables() {
		probes := []string{InsertProbe, SelectProbe}
		if !schema.Has(table.Name) {
			probes = append(probes, CreateProbe)
		}
		for _, probe := range probes {
			denied, err := schema.IsDenied(ctx, probe, table.Name)
			if err != nil {
				return err
			}
			if denied {
				schema.denied = append(schema.denied, table)
				break
			}
		}
	}
	return nil
}

// MayWrite reports whether a load can read and add to an optional marker table. If so, the table
// exists before any table is loaded. A command that only reads asks Has instead.
func (schema *Schema) MayWrite(table markers.OptionalTable) bool {
	return !slices.Contains(schema.denied, table)
}

// CreateOptional makes the optional marker tables that are missing and that this user may write.
func (schema *Schema) CreateOptional(ctx context.Context) error {
	for _, table := range markers.OptionalTables() {
		if schema.Has(table.Name) || !schema.MayWrite(table) {
			continue
		}
		if err := table.Create(ctx, schema.Session); err != nil {
			return err
		}
	}
	return nil
}

// RequireOptional refuses what cannot do without an optional marker table, such as a flag, unless MayWrite.
func (schema *Schema) RequireOptional(table markers.OptionalTable, what string) error {
	if schema.MayWrite(table) {
		return nil
	}
	return schema.DB.Refuse(fmt.Sprintf("%s needs the table %s, which %s may not make or use; run %s",
		what, table.Name, schema.Session.User, schema.grant(table)))
}

// DescribeDenied says what a load goes without in this database, and how to allow it. It is "" if there is nothing.
func (schema *Schema) DescribeDenied() string {
	if len(schema.denied) == 0 {
		return ""
	}
	var purposes, grants []string
	for _, table := range schema.denied {
		purposes, grants = append(purposes, table.Purpose), append(grants, schema.grant(table))
	}
	return fmt.Sprintf("%s: %s may not make or use the marker tables needed to %s; run %s",
		schema.DB, schema.Session.User, strings.Join(purposes, ", or to "), strings.Join(grants, "; "))
}

// grant includes CREATE, without which the server grants nothing on a table that does not exist.
func (schema *Schema) grant(table markers.OptionalTable) string {
	return schema.Session.GrantOn(table.Name, "CREATE, INSERT, SELECT")
}
