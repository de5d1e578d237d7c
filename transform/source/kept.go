package source

import (
	"context"

	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
)

// OpenInput is an input that can stay open from one part to the next, so that its pieces are
// read in one pass.
type OpenInput struct {
	Ctx     context.Context // it outlives any part's
	cancel  context.CancelFunc
	Cursor  *Cursor
	Records *logformat.Reader
	reached ledger.Outcome // of the last piece read
}

// KeptInput holds the open input, if any, that a run is between two pieces of.
type KeptInput struct{ open *OpenInput }

// Use calls read with the input as its last piece has left it, or else with one that has
// no cursor yet. It keeps the input for the next piece if read cuts it.
func (k *KeptInput) Use(ctx context.Context, inputFormat specs.InputFormat, in ledger.Input, read func(*OpenInput) (ledger.Outcome, error)) (ledger.Outcome, error) {
	if k.open != nil && !k.open.goesOnWith(in) {
		k.Close()
	}
	if k.open == nil {
		format, err := registry.New(inputFormat)
		if err != nil {
			return ledger.Outcome{}, err
		}
		k.open = &OpenInput{Records: format.NewReader()}
		k.open.Ctx, k.open.cancel = context.WithCancel(context.WithoutCancel(ctx))
	}
	stop := context.AfterFunc(ctx, k.open.cancel)
	outcome, err := read(k.open)
	k.open.reached = outcome
	if !stop() || err != nil || !outcome.Cut {
		k.Close()
	}
	return outcome, err
}

func (o *OpenInput) goesOnWith(in ledger.Input) bool {
	last := o.reached
	return in.File == last.File && in.URL == last.URL && in.Piece.Number == last.Piece.Number+1 && in.From.Hash == last.To.Hash
}

// Close closes the input that is kept, if any.
func (k *KeptInput) Close() {
	if k.open == nil {
		return
	}
	k.open.cancel()
	if k.open.Cursor != nil {
		k.open.Cursor.Close()
	}
	k.open = nil
}
