package preflight

import (
	"context"
	"slices"
	"strings"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
)

// probes are statements that change nothing, whatever table they name. The server checks
// privileges before anything else, so its answer is exact where reading grants, with their
// roles and wildcards, would not be.
var probes = []struct{ privilege, statement string }{
	{"CREATE", target.CreateProbe},
	{"INSERT", target.InsertProbe},
	{"SELECT", target.SelectProbe},
	{"ALTER", target.AlterProbe},
	{"DELETE", catalog.DeleteProbe},
	{"UPDATE", "UPDATE %s SET stageload_probe = 1 WHERE FALSE"},
	{"CREATE TEMPORARY TABLES", "CREATE TEMPORARY TABLE %s (twice INT PRIMARY KEY, twice INT)"},
	// These two are only ever tried on a name that no table has.
	{"DROP", "DROP TABLE %s"},
	{"LOCK TABLES", "LOCK TABLES %s WRITE"},
}

// checkPrivileges asks only for what the work ahead needs.
func checkPrivileges(ctx context.Context, schema *target.Schema, plan Plan) error {
	anyTable := target.UnusedName()
	var missing []string
	for _, probe := range probes {
		tables := needing(schema, probe.privilege, plan)
		isForUpdate := probe.privilege == "UPDATE" || probe.privilege == "CREATE TEMPORARY TABLES"
		if plan.ExchangePartitions && (!isForUpdate || len(tables) > 0) { // for side tables, whose names are not known yet
			tables = []string{anyTable}
		}
		if len(tables) == 0 {
			continue
		}
		denied, err := schema.IsDenied(ctx, probe.statement, anyTable)
		if denied && schema.Exists {
			denied, err = schema.IsDenied(ctx, probe.statement, tables...)
		}
		if err != nil {
			return err
		}
		if denied {
			missing = append(missing, probe.privilege)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return schema.DB.Refuse(schema.Session.LacksInDatabase(strings.Join(missing, ", ")).Error())
}

// needing returns the tables on which a privilege is needed.
func needing(schema *target.Schema, privilege string, plan Plan) []string {
	where := func(needs func(*target.Table) bool) (names []string) {
		for _, t := range schema.Tables {
			if needs(t) {
				names = append(names, t.Name)
			}
		}
		return names
	}
	switch privilege {
	case "CREATE":
		return slices.DeleteFunc(schema.TableNames(), schema.Has)
	case "ALTER":
		return where(func(t *target.Table) bool {
			return plan.RebuildIndexes || schema.Spec.Layout.PartitionBy != "" || !plan.NoIndex && t.NeedsIndexing(schema.Spec.Layout)
		})
	case "DELETE":
		return where(func(*target.Table) bool { return plan.OnDuplicate == markers.ReplaceOnDuplicate })
	case "UPDATE", "CREATE TEMPORARY TABLES":
		return where(func(*target.Table) bool { return plan.OnDuplicate == markers.UpdateOnDuplicate })
	case "INSERT", "SELECT":
		return schema.TableNames()
	default:
		return nil
	}
}
