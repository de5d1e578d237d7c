// Package stage is what lies between transform and load. It sums up the ledger, lists each table's chunks and
// the rejects, and writes the files of a part.
//
// Package ledger has the batches and manifests, specs what the rows are, and chunk their format. Package upkeep
// cleans and repairs a stage.
package stage

import (
	"context"
	"fmt"
	"io"
	"sync"

	"stageload/stage/chunk"
	"stageload/stage/internal/stagefs"
	"stageload/stage/ledger"
	"stageload/stage/store"
)

var (
	// ErrRefused marks a command that the stage, a server or a table is not fit for.
	ErrRefused = stagefs.ErrRefused
	// ErrDamaged marks a file of the stage that is missing or not as it was written.
	ErrDamaged = stagefs.ErrDamaged
)

// Stage is an open stage. It is safe for concurrent use.
type Stage struct {
	URL    string
	Ledger *ledger.Ledger
	// Root is the stage's folder, for the packages below this one.
	Root stagefs.Folder

	bundles     *bundles
	remnants    remnants
	skipsInputs bool

	mu       sync.Mutex
	finished *Summary // of the longest run of finished batches seen; nil before the first Read
	unsaved  int      // files summed up in finished that the checkpoint does not cover
}

// Open returns the stage at a path or URL. It need not exist: the first batch creates it.
func Open(files store.Store, location string) (*Stage, error) {
	url, err := store.Resolve(location)
	if err != nil {
		return nil, fmt.Errorf("--stage: %w", err)
	}
	return open(stagefs.Folder{Store: files, URL: url}), nil
}

func open(root stagefs.Folder) *Stage {
	return &Stage{URL: root.URL, Ledger: ledger.Open(root), Root: root, bundles: &bundles{folder: root.Sub(bundlesFolder)}}
}

// ChunkFolder returns the folder of a part's chunks.
func (s *Stage) ChunkFolder(id ledger.PartID) chunk.Folder {
	bundled := func(ctx context.Context, name string) ([]byte, error) { return s.bundles.find(ctx, id, name) }
	spooled := func(name string) *io.SectionReader { return s.remnants.open(id, name) }
	return chunk.Folder{Files: s.Root.Sub(id.FolderPath()), Bundled: bundled, Spooled: spooled}
}

// FoldLedger moves finished batches into packs, as [ledger.Ledger.Fold] does.
func (s *Stage) FoldLedger(ctx context.Context, tmpDir string) (folded int, err error) {
	sum, err := s.Read(ctx)
	if err != nil {
		return 0, err
	}
	return s.Ledger.Fold(ctx, sum.Batches, tmpDir)
}
