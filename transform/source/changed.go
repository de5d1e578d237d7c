package source

import (
	"context"
	"errors"
	"io/fs"

	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform/filename"
	"stageload/transform/logformat"
	"stageload/transform/plan"
)

// HasChanged reports whether a file is gone, or has another version.
func HasChanged(ctx context.Context, files store.Store, file ledger.FileVersion) bool {
	now, err := files.Stat(ctx, file.URL)
	return err != nil || now.Version != file.Version
}

// Confirm returns store.ErrChanged if a file on disk was truncated and written anew under its reader.
func Confirm(ctx context.Context, files store.Store, in ledger.Input, records *logformat.Reader) error {
	if !store.OnDisk(in.URL) || !HasChanged(ctx, files, in.FileVersion()) {
		return nil
	}
	defer records.SetState(records.State())
	c, err := Reopen(ctx, files, in, records, func(int64) {})
	if err != nil {
		return store.ErrChanged
	}
	return c.Close()
}

// Holds reports whether a file starts with all that is staged of a log.
func Holds(ctx context.Context, files store.Store, url string, staged ledger.Extent, records *logformat.Reader) (bool, error) {
	c, err := Open(ctx, files, url, records)
	if err != nil {
		return false, err
	}
	defer c.Close()
	match, _, err := c.Resume(staged)
	return match == plan.Same || match == plan.Longer, err
}

// IsGone reports whether no file has a URL any more. Standard input is always gone.
func IsGone(ctx context.Context, files store.Store, url string) (bool, error) {
	_, err := files.Stat(ctx, url)
	if url == filename.Stdin || errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	return false, err
}
