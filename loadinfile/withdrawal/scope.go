package withdrawal

import (
	"context"
	"sync"

	"stageload/loadinfile/target"
	"stageload/stage"
	"stageload/stage/ledger"
)

// Scope is a table, and the stage whose rows are to be taken back from it. Its schema gives only names and privileges.
type Scope struct {
	Stage     *stage.Stage
	Summary   *stage.Summary
	Manifests *Manifests
	Schema    *target.Schema
	Table     *target.Table
	// Rehash may be nil.
	Rehash Rehasher
	// AcceptDuplicates takes rows back although rows that stay may have given way to them.
	AcceptDuplicates bool
}

// Manifests keeps those that were read last, so that all tables share one reading of the ledger. It is safe for concurrent use.
type Manifests struct {
	mu       sync.Mutex
	summary  *stage.Summary
	file     int
	fromFile []*ledger.Manifest
}

// chunksFromFile returns the table's chunks from the batch of a file number on.
func (scope Scope) chunksFromFile(ctx context.Context, file int) ([]stage.TableChunk, error) {
	m := scope.Manifests
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.summary != scope.Summary || m.file != file {
		fromFile, err := scope.Stage.ManifestsFromFile(ctx, scope.Summary, file)
		if err != nil {
			return nil, err
		}
		m.summary, m.file, m.fromFile = scope.Summary, file, fromFile
	}
	return stage.LastChunks(scope.Summary, m.fromFile, scope.Table.Shard), nil
}
