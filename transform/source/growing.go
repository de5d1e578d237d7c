package source

import (
	"context"
	"path"
	"strings"
	"time"

	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform/filename"
)

// How long a file must have been still before it counts as no longer growing.
const (
	stillIfClosed  = 2 * time.Second // a run waits this long
	stillIfUnknown = time.Minute
	stillIfOpen    = time.Hour
)

// HasStopped reports whether an input has stopped growing, so that a last line without a
// newline is all that there will be of it.
func HasStopped(ctx context.Context, files store.Store, in ledger.Input, last LastLine) bool {
	modified, dated := in.Modified()
	if !store.OnDisk(in.URL) || !dated {
		return true
	}
	still := stillIfUnknown
	switch open, known := hasWriter(in.URL); {
	case open:
		still = stillIfOpen
	case known && last == LastLineWhole:
		select {
		case <-time.After(min(stillIfClosed-time.Since(modified), stillIfClosed)):
			return !HasChanged(ctx, files, in.FileVersion())
		case <-ctx.Done():
			return false
		}
	}
	return time.Since(modified) >= still && !HasChanged(ctx, files, in.FileVersion())
}

// IsOpenForWriting reports whether an input is known to have a writer that may not be done with it.
func IsOpenForWriting(in ledger.Input) bool {
	if !store.OnDisk(in.URL) {
		return false
	}
	modified, _ := in.Modified()
	open, _ := hasWriter(in.URL)
	return open && time.Since(modified) < stillIfOpen
}

// MayGrow reports whether a log that has grown before, or has a writer, may soon get more lines.
func MayGrow(in ledger.Input) bool {
	modified, _ := in.Modified()
	isActive := store.OnDisk(in.URL) && filename.Parse(in.URL).IsLive() && time.Since(modified) < stillIfOpen
	return isActive && (in.From.Origin != 0 || IsOpenForWriting(in))
}

// isBeingWritten reports whether a file that cannot be read is an archive in the making.
func isBeingWritten(ctx context.Context, files store.Store, in ledger.Input) bool {
	if !store.OnDisk(in.URL) {
		return false
	}
	modified, _ := in.Modified()
	// A compressor removes the original when it is done.
	original := strings.TrimSuffix(in.URL, path.Ext(in.URL))
	_, err := files.Stat(ctx, original)
	compressing := err == nil && filename.IsCompressed(in.URL)
	return IsOpenForWriting(in) || compressing && time.Since(modified) < stillIfUnknown || HasChanged(ctx, files, in.FileVersion())
}
