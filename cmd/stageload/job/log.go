package job

import (
	"context"
	"log/slog"
	"sync"
)

// withoutRepeatedErrors returns a logger that logs each error once, since a table may fail alike in every load of a run.
func withoutRepeatedErrors(log *slog.Logger) *slog.Logger {
	if log == nil {
		return nil
	}
	return slog.New(&repeatFilter{Handler: log.Handler()})
}

// repeatFilter drops a record of the level Error if an earlier one had the same message and attributes.
type repeatFilter struct {
	slog.Handler
	logged sync.Map
}

func (f *repeatFilter) Handle(ctx context.Context, record slog.Record) error {
	if record.Level < slog.LevelError {
		return f.Handler.Handle(ctx, record)
	}
	text := record.Message
	for attr := range record.Attrs {
		text += " " + attr.String()
	}
	if _, isRepeat := f.logged.LoadOrStore(text, true); isRepeat {
		return nil
	}
	return f.Handler.Handle(ctx, record)
}
