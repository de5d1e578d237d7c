package stagefs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"stageload/stage/store"
)

// formatVersion is the version of the documents that this program writes.
const formatVersion = 2

// Header starts each document.
type Header struct {
	Version int `json:"version"`
}

func (h *Header) header() *Header { return h }

// Document is a JSON file that is created once and never changes, such as a ledger entry or a
// manifest. A type becomes one by embedding Header.
type Document interface{ header() *Header }

// Read fills doc from a file, and reports whether the file exists.
func (f Folder) Read(ctx context.Context, name string, doc Document) (bool, error) {
	data, err := store.ReadAll(ctx, f.Store, f.FileURL(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, ReadError(err)
	}
	err = f.Decode(name, data, doc)
	return err == nil, err
}

// Decode fills doc from what a file holds.
func (f Folder) Decode(name string, data []byte, doc Document) error {
	err := json.Unmarshal(data, doc)
	header := *doc.header()
	if err != nil { // a later format need not fit doc
		_ = json.Unmarshal(data, &header)
	}
	if header.Version > formatVersion {
		return fmt.Errorf("%w: %s has format version %d and this stageload reads up to %d; upgrade it",
			ErrRefused, f.FileURL(name), header.Version, formatVersion)
	}
	if err != nil {
		return f.Damaged(name, err.Error())
	}
	if header.Version < 1 {
		return f.Damaged(name, "it has no format version")
	}
	return nil
}

// Create writes doc unless the file exists, and reports whether it did.
func (f Folder) Create(ctx context.Context, name string, doc Document) (bool, error) {
	doc.header().Version = formatVersion
	return f.create(ctx, name, doc)
}

// Restore is Create for a document that was read before, and keeps its version.
func (f Folder) Restore(ctx context.Context, name string, doc Document) error {
	if version := doc.header().Version; version > formatVersion {
		return fmt.Errorf("%w: %s had format version %d and this stageload writes up to %d; upgrade it", ErrRefused, f.FileURL(name), version, formatVersion)
	}
	_, err := f.create(ctx, name, doc)
	return err
}

func (f Folder) create(ctx context.Context, name string, doc Document) (bool, error) {
	data, err := json.MarshalIndent(doc, "", " ")
	if err != nil {
		return false, err
	}
	err = f.Store.Create(ctx, f.FileURL(name), append(data, '\n'))
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return false, writeError(err)
	}
	return err == nil, nil
}

// CheckCreate fails if racing calls of Create below the folder could both succeed.
func (f Folder) CheckCreate(ctx context.Context) error {
	err := f.Store.CheckCreate(ctx, f.URL)
	if errors.Is(err, store.ErrUnsupported) {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if err != nil {
		return writeError(err)
	}
	return nil
}

// RecoverAdvice is the remedy for a stage that is lost, old or damaged.
const RecoverAdvice = "run stageload recover --dsn DSN to rebuild the stage from MySQL"

// Damaged returns ErrDamaged for a file that cannot be made again from the inputs.
func (f Folder) Damaged(name, cause string) error {
	return fmt.Errorf("%w: %s: %s; restore that file from a backup, or %s", ErrDamaged, f.FileURL(name), cause, RecoverAdvice)
}
