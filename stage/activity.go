package stage

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"time"

	"stageload/stage/internal/stagefs"
	"stageload/stage/store"
)

// Activity is when a command was last at work on a stage. The ledger cannot tell, since a run
// that finds nothing new adds no batch.
type Activity struct {
	// Seen is when it last reported, and Advanced when it last got any further.
	Seen     time.Time `json:"seen"`
	Advanced time.Time `json:"advanced,omitzero"`
}

// ActivityFile is a file of the stage that holds one Activity. Any run may replace it, and
// only monitoring reads it.
type ActivityFile string

// The first three are written when their command succeeds, and the last while any is at work.
const (
	LastRun       ActivityFile = "last-run.json"
	LastTransform ActivityFile = "last-transform.json"
	LastLoad      ActivityFile = "last-load.json"
	Running       ActivityFile = "running.json"
)

// WriteActivity replaces one of the files.
func (s *Stage) WriteActivity(ctx context.Context, file ActivityFile, a Activity) error {
	text, err := json.Marshal(a)
	if err != nil {
		return err
	}
	return s.Root.Put(ctx, string(file), io.NewSectionReader(bytes.NewReader(text), 0, int64(len(text))))
}

// ReadActivity returns what one of the files says, which is nothing if it is missing or damaged.
func (s *Stage) ReadActivity(ctx context.Context, file ActivityFile) (a Activity, err error) {
	text, err := store.ReadAll(ctx, s.Root.Store, s.Root.FileURL(string(file)))
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return a, stagefs.ReadError(err)
	case json.Unmarshal(text, &a) != nil:
		a = Activity{}
	}
	return a, nil
}

// RemoveActivity deletes one of the files.
func (s *Stage) RemoveActivity(ctx context.Context, file ActivityFile) error {
	return s.Root.Remove(ctx, string(file))
}
