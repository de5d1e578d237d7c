package index

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/shards"
)

// An index is recorded before it is dropped, and the record is cleared only once it is back. So
// after a crash at any point, the next load can put it back.

// dropIndexes drops the plain secondary indexes that the table can do without.
func (b *Builder) dropIndexes(ctx context.Context, s *conn.Session) error {
	have, err := catalog.ReadIndexes(ctx, s, b.Table.Name)
	have = catalog.Rebuildable(have)
	if err != nil || b.Table.Info.HasLineBreaks() || !slices.ContainsFunc(have, catalog.Index.IsPlain) {
		return err
	}
	if err := b.Gate.Wait(ctx, s); err != nil {
		return err
	}
	if !b.Table.HasDroppedIndexes() {
		if err := markers.RecordDroppedIndexes(ctx, s, b.Table.Name, have, b.LoaderID); err != nil {
			return err
		}
		b.Table.DroppedIndexes = have
	}
	for _, index := range have {
		if !index.IsPlain() || !slices.Contains(b.Table.DroppedIndexes, index) {
			continue
		}
		// The server knows best which it needs, and refuses to drop those.
		err := s.Alter(ctx, "ALTER TABLE "+s.DB.Qualify(b.Table.Name)+" DROP INDEX "+shards.Quote(index.Name))
		if err != nil && !conn.IsCode(err, conn.CodeForeignKeyIndex, conn.CodeAutoIncrementKey) {
			return err
		}
	}
	return nil
}

// Restore puts the dropped indexes back in one ALTER, and leaves the table's definition freshly read.
func (b *Builder) Restore(ctx context.Context, s *conn.Session) error {
	if err := b.Table.ReadDefinition(ctx, s, b.Spec); err != nil || !b.Table.HasDroppedIndexes() {
		return err
	}
	have, err := catalog.ReadIndexes(ctx, s, b.Table.Name)
	if err != nil {
		return err
	}
	if changes := restoration(b.Table.DroppedIndexes, have); len(changes) > 0 {
		statement := "ALTER TABLE " + s.DB.Qualify(b.Table.Name) + " " + strings.Join(changes, ", ")
		if err := b.build(ctx, s, b.Table.Name, len(changes), statement); err != nil {
			return fmt.Errorf("put back those recorded in %s: %w", markers.IndexesTable, err)
		}
	}
	if err := markers.RecordDroppedIndexes(ctx, s, b.Table.Name, nil, b.LoaderID); err != nil {
		return err
	}
	return b.Table.ReadDefinition(ctx, s, b.Spec)
}

// restoration returns the clauses of an ALTER that adds the missing indexes in their old order.
// An index that stayed gets its place by being dropped and added in that one statement, which
// the server takes for no change to it.
func restoration(dropped, have []catalog.Index) (changes []string) {
	for _, index := range dropped {
		if at := slices.IndexFunc(have, index.HasSameName); at < 0 {
			changes = append(changes, "ADD "+index.Text)
		} else if len(changes) > 0 {
			changes = append(changes, "DROP INDEX "+shards.Quote(index.Name), "ADD "+have[at].Text)
		}
	}
	return changes
}
