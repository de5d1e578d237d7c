package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform/logformat"
	"stageload/transform/source/decompress"
)

// Diagnose turns an error in reading an input into its outcome. A transient error is returned
// as it is: it fails the run, and leaves the work to the next.
func Diagnose(ctx context.Context, files store.Store, in ledger.Input, err error) (ledger.Outcome, error) {
	var note string
	switch {
	case ctx.Err() != nil:
		return ledger.Outcome{}, context.Cause(ctx)
	case errors.Is(err, store.ErrStillOpen):
		return in.Judged(ledger.Waiting, err.Error()), nil
	case errors.Is(err, store.ErrChanged) || errors.Is(err, fs.ErrNotExist):
		return in.Judged(ledger.Moved, "it moved or changed while it was being staged"), nil
	case errors.As(err, new(logformat.InputError)):
		return in.Judged(ledger.SetAside, err.Error()), nil
	case errors.Is(err, fs.ErrPermission):
		note = "this user may not read it"
	case errors.Is(err, store.ErrUnsupported) || errors.As(err, new(UnfitError)):
		note = err.Error()
	default:
		return ledger.Outcome{}, fmt.Errorf("read %s: %w", in.URL, err)
	}
	if isBeingWritten(ctx, files, in) {
		return in.Judged(ledger.Waiting, "it is still being written; a later run takes it"), nil
	}
	outcome := in.Judged(ledger.SetAside, note)
	outcome.Denied = errors.Is(err, fs.ErrPermission)
	if damage, isDamaged := errors.AsType[DamageError](err); isDamaged {
		outcome.Gist = damage.LooseHashes
	}
	return outcome, nil
}

// UnfitError says why a file is no input, however often it is read.
type UnfitError string

func (e UnfitError) Error() string { return string(e) }

// DamageError is for an archive that cannot be read to its end.
type DamageError struct {
	UnfitError
	// LooseHashes are those of its first lines, if they can be trusted.
	LooseHashes []uint32
}

func (e DamageError) Unwrap() error { return e.UnfitError }

// explain tells a failure of the store, which may be transient, from damage to the file.
func (c *Cursor) explain(err error) error {
	if c.file.err != nil {
		return c.file.err
	}
	if c.IsParquet() {
		return explainParquet(err)
	}
	if reason, ok := decompress.Unsupported(err); ok {
		return UnfitError(reason)
	}
	damage := DamageError{UnfitError: UnfitError(fmt.Sprintf("its %s data is cut short or damaged (%v); copy it again", c.kind, err))}
	switch {
	case c.kind == decompress.Bzip2 && !errors.Is(err, io.ErrUnexpectedEOF): // one wrong bit garbles a whole block
	case c.head.looseHashes != nil:
		damage.LooseHashes = c.head.looseHashes
	case errors.Is(err, io.ErrUnexpectedEOF):
		damage.LooseHashes = looseHashesOf(c.ahead[:bytes.LastIndexByte(c.ahead, '\n')+1], true)
	}
	return damage
}
