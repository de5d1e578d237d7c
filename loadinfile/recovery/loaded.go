package recovery

import (
	"context"
	"errors"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// loadedTable holds a table's markers against the manifests that a recovered stage would have.
type loadedTable struct {
	db       *conn.Database
	name     string
	progress markers.Progress
	// duplicated are the markers of the chunks that met duplicates.
	duplicated []markers.Marker

	// The rest is about the manifests so far.
	chunks int64
	digest stage.Digest
	// isMatched says that they have the chunk of its last marker, and the same ones before that.
	isMatched bool
}

// loadedTables are those that have markers, by shard.
type loadedTables map[int]*loadedTable

func readLoaded(ctx context.Context, spec specs.Spec, databases []*conn.Database) (loadedTables, error) {
	tables := loadedTables{}
	return tables, target.EachTable(ctx, spec, databases, func(schema *target.Schema, t *target.Table) error {
		if t.Claim.StageID != spec.ID || !t.Progress.IsStarted() {
			return nil
		}
		duplicated, err := markers.WithDuplicates(ctx, schema.Session, t.Claim)
		tables[t.Shard] = &loadedTable{db: schema.DB, name: t.Name, progress: t.Progress, duplicated: duplicated}
		return err
	})
}

// meet takes in the next manifest.
func (tables loadedTables) meet(m *ledger.Manifest) {
	for shard, t := range tables {
		last := t.progress.Last()
		for i, c := range m.ShardChunks(shard) {
			t.chunks++
			chunk := stage.TableChunk{Chunk: c, Position: stage.Position{Number: t.chunks, PartID: m.PartID, Index: i + 1}}
			t.digest += chunk.Digest()
			if last.Names(chunk) {
				digest := last.Notes().Digest
				t.isMatched = digest == 0 || digest == t.digest
			}
		}
	}
}

// unmatched returns the first table that has chunks which the manifests lack, or nil.
func (tables loadedTables) unmatched() *loadedTable {
	var first *loadedTable
	for _, t := range tables {
		if !t.isMatched && (first == nil || t.name < first.name) {
			first = t
		}
	}
	return first
}

// through returns, by shard, the chunk up to which all are loaded.
func (tables loadedTables) through() map[int]stage.Position {
	positions := map[int]stage.Position{}
	for shard, t := range tables {
		positions[shard] = t.progress.Through.Position
	}
	return positions
}

// restoreRules adds the markers' rules for duplicates to those that the stage has.
func (tables loadedTables) restoreRules(ctx context.Context, st *stage.Stage, stageID string) error {
	for shard, t := range tables {
		if len(t.duplicated) == 0 {
			continue
		}
		rules, err := st.ReadDuplicateRules(ctx, stageID, shard)
		if errors.Is(err, stage.ErrDamaged) {
			rules = stage.DuplicateRules{StageID: stageID}
		} else if err != nil {
			return err
		}
		isChanged := false
		for _, m := range t.duplicated {
			if rule := (stage.DuplicateRule{Name: m.Rule.String(), Database: t.db.String()}); rules.Of(m.Number) != rule {
				rules, isChanged = rules.With(m.Number, rule, m.Number <= t.progress.Unbroken.Chunks), true
			}
		}
		if !isChanged {
			continue
		}
		if err := st.WriteDuplicateRules(ctx, shard, rules); err != nil {
			return err
		}
	}
	return nil
}
