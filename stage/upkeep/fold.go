package upkeep

import "context"

// Fold moves finished batches into packs, and their rejects and row hashes into bundles. It follows
// DeleteLeftovers, and spools in tmpDir.
func (c *Cleaning) Fold(ctx context.Context, tmpDir string) (folded Folded, err error) {
	if c.dryRun {
		return folded, nil
	}
	if folded.Files, err = c.stage.Bundle(ctx, c.lasting, tmpDir); err == nil {
		folded.Batches, err = c.stage.FoldLedger(ctx, tmpDir)
	}
	return folded, explainFull("fold the stage", err)
}

// Folded counts what has moved into packs and bundles.
type Folded struct {
	Batches int `json:"batches"`
	Files   int `json:"files"` // of rejects and row hashes
}
