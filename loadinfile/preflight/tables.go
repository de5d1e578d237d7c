package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage/specs"
)

// checkExists refuses a database or a selected table that the load would have to create, and may not.
func checkExists(schema *target.Schema, plan Plan) error {
	if !plan.NoCreate {
		return nil
	}
	if !schema.Exists {
		return catalog.RefuseToCreate(schema.DB, "the server has no database "+schema.DB.Name)
	}
	for _, t := range schema.Tables {
		if t.Info == nil && plan.Selected(t) {
			return catalog.RefuseToCreate(schema.DB, "it has no table "+t.Name)
		}
	}
	return nil
}

// checkTables holds the tables that exist against what would be loaded into them.
func checkTables(schema *target.Schema) error {
	for _, name := range schema.AllTableNames() {
		if info := schema.Catalog[schema.Session.Fold(name)]; info != nil && info.Engine == "" {
			return schema.DB.Refuse(name + " is a view; name the table under it with --table, and use a new --stage")
		} else if info != nil && info.Engine != "InnoDB" {
			return schema.DB.Refuse(fmt.Sprintf("%s is a %s table, which cannot roll back half a chunk; run ALTER TABLE %s ENGINE=InnoDB",
				name, info.Engine, schema.DB.Qualify(name)))
		}
	}
	for _, name := range markers.AllTableNames() {
		if info := schema.Catalog[name]; info != nil && info.Comment != markers.FormatComment {
			return schema.DB.Refuse(fmt.Sprintf("%s is marked %q, and this stageload writes %q; upgrade it, or use another database",
				name, info.Comment, markers.FormatComment))
		}
	}
	return checkFit(schema.DB, schema.Spec.Layout, formatAdvice(schema.Spec), schema.Tables...)
}

// checkFit refuses the tables that would not take a layout's rows unchanged. The advice is for those that stageload made.
func checkFit(db *conn.Database, layout shards.Layout, advice string, tables ...*target.Table) error {
	var misfit string
	var alters []string
	canAlter, onlyAdds := true, true
	for _, t := range tables {
		if t.Info == nil {
			continue
		}
		if problems, changes := t.Info.Misfits(layout); len(problems) > 0 {
			if !t.Info.IsOurs() {
				advice = ""
			}
			misfit = cmp.Or(misfit, t.Name+" cannot take the staged rows unchanged: "+strings.Join(problems, "; "))
			alters = append(alters, "ALTER TABLE "+db.Qualify(t.Name)+" "+strings.Join(changes, ", "))
			canAlter = canAlter && !slices.Contains(changes, "")
			onlyAdds = onlyAdds && t.Info.LacksOnlyLastColumns(layout)
		}
	}
	restage := fmt.Sprintf("%s; %sstage them to fit it in a new --stage, by stageload run with no job file, or with the job file from %s", misfit, advice, initCommand(layout))
	switch {
	case misfit == "":
		return nil
	case onlyAdds:
		return db.Refuse(misfit + "; run " + strings.Join(alters, "; "))
	case canAlter:
		return db.Refuse(restage + ", or run " + strings.Join(alters, "; "))
	default:
		return db.Refuse(restage)
	}
}

// formatAdvice is for a table that an earlier stage may have made from the same logs in another format.
func formatAdvice(spec specs.Spec) string {
	if !spec.Detected {
		return ""
	}
	return "the format " + spec.InputFormat.Format + " was detected, so if the table was made for another, name that in a new --stage, " +
		"as with --format json or --format combined; or else "
}

// initCommand returns the command that writes a job file for a layout's tables.
func initCommand(layout shards.Layout) string {
	command := "stageload init --dsn ... --table " + layout.Table + " INPUT"
	if layout.Routing.Shards > 1 {
		command += ", given your settings for the shards too"
	}
	return command
}

// checkPartitions refuses the tables that exist and cannot be given a partition for each period.
func checkPartitions(ctx context.Context, schema *target.Schema) error {
	for _, t := range schema.Tables {
		if t.Info == nil || schema.Spec.Layout.PartitionBy == "" {
			continue
		}
		var err error
		if t.Partitioning, err = catalog.ReadPartitioning(ctx, schema.Session, t.Name); err != nil {
			return err
		}
	}
	return nil
}
