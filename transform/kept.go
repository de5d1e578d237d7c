package transform

import (
	"context"

	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
	"stageload/transform/source"
)

// openInput is an input that can stay open from one part to the next, so that its pieces are
// read in one pass.
type openInput struct {
	ctx     context.Context // it outlives any part's
	cancel  context.CancelFunc
	cursor  *source.Cursor
	records *logformat.Reader
	reached ledger.Outcome // of the last piece read
}

// keptInput holds the open input, if any, that a run is between two pieces of.
type keptInput struct{ open *openInput }

// use calls read with the input as its last piece has left it, or else with one that has
// no cursor yet. It keeps the input for the next piece if read cuts it.
func (k *keptInput) use(ctx context.Context, inputFormat specs.InputFormat, in ledger.Input, read func(*openInput) (ledger.Outcome, error)) (ledger.Outcome, error) {
	if k.open != nil && !k.open.goesOnWith(in) {
		k.close()
	}
	if k.open == nil {
		format, err := registry.New(inputFormat)
		if err != nil {
			return ledger.Outcome{}, err
		}
		k.open = &openInput{records: format.NewReader()}
		k.open.ctx, k.open.cancel = context.WithCancel(context.WithoutCancel(ctx))
	}
	stop := context.AfterFunc(ctx, k.open.cancel)
	outcome, err := read(k.open)
	k.open.reached = outcome
	if !stop() || err != nil || !outcome.Cut {
		k.close()
	}
	return outcome, err
}

func (o *openInput) goesOnWith(in ledger.Input) bool {
	last := o.reached
	return in.File == last.File && in.URL == last.URL && in.Piece.Number == last.Piece.Number+1 && in.From.Hash == last.To.Hash
}

func (k *keptInput) close() {
	if k.open == nil {
		return
	}
	k.open.cancel()
	if k.open.cursor != nil {
		k.open.cursor.Close()
	}
	k.open = nil
}
