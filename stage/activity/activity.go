// Package activity records when commands were last at work on a stage. The ledger cannot tell, since
// a run that finds nothing new adds no batch.
package activity

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"time"

	"stageload/stage/internal/stagefs"
	"stageload/stage/store"
)

// Times says when a command was last at work.
type Times struct {
	// Seen is when it last reported, and Advanced when it last got any further.
	Seen     time.Time `json:"seen"`
	Advanced time.Time `json:"advanced,omitzero"`
}

// File is a file of the stage that holds one Times. Any run may replace it, and
// only monitoring reads it.
type File string

// The first three are written when their command succeeds, and the last while any is at work.
const (
	LastRun       File = "last-run.json"
	LastTransform File = "last-transform.json"
	LastLoad      File = "last-load.json"
	Running       File = "running.json"
)

// Write replaces one of the files.
func Write(ctx context.Context, root stagefs.Folder, file File, times Times) error {
	text, err := json.Marshal(times)
	if err != nil {
		return err
	}
	return root.PutBytes(ctx, string(file), text)
}

// Read returns what one of the files says, which is nothing if it is missing or damaged.
func Read(ctx context.Context, root stagefs.Folder, file File) (times Times, err error) {
	text, err := store.ReadAll(ctx, root.Store, root.FileURL(string(file)))
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return times, stagefs.ReadError(err)
	case json.Unmarshal(text, &times) != nil:
		times = Times{}
	}
	return times, nil
}

// Remove deletes one of the files.
func Remove(ctx context.Context, root stagefs.Folder, file File) error {
	return root.Remove(ctx, string(file))
}
