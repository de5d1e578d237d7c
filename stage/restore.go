package stage

import (
	"context"

	"stageload/stage/internal/stagefs"
)

// RecoverAdvice is the remedy for a stage that is lost, old or damaged.
const RecoverAdvice = stagefs.RecoverAdvice

// UnknownState is the State of an extent that was recovered, and so has lost the text of its headers.
// They must be read from the input again.
const UnknownState = "?"

// FindBatch returns an entry of the ledger, or nil if there is no such file.
func (l *Ledger) FindBatch(ctx context.Context, number int) (*Batch, error) {
	return l.findBatch(ctx, number)
}
