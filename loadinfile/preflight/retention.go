package preflight

import (
	"context"

	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
)

// checkKeep refuses --keep where the horizon could not be recorded, or the partitions not dropped.
func checkKeep(ctx context.Context, schema *target.Schema, plan Plan) error {
	if plan.Keep.IsZero() {
		return nil
	}
	if err := schema.RequireOptional(markers.HorizonsTable, "--keep"); err != nil {
		return err
	}
	denied, err := schema.IsDenied(ctx, "DROP TABLE %s", target.UnusedName())
	if denied && schema.Exists {
		denied, err = schema.IsDenied(ctx, target.DropProbe, needing(schema, "ALTER", plan)...)
	}
	if denied {
		return schema.DB.Refuse("--keep drops partitions, and " +
			schema.Session.LacksInDatabase("DROP").Error())
	}
	return err
}
