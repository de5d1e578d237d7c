package chunk

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
)

// LastingFile names the file that stays when a chunk is cleaned: that of its row hashes, or for
// rejects their own.
func (c Chunk) LastingFile() string {
	if c.Shard == RejectShard {
		return c.fileName()
	}
	return c.RowHashesFile()
}

// OutlastsClean reports whether a name is of the kind that LastingFile returns.
func OutlastsClean(name string) bool {
	return strings.HasPrefix(name, "rejects.") || strings.HasSuffix(name, ".prints")
}

// IsLastingFile reports whether data is what the chunk's LastingFile should hold.
func (c Chunk) IsLastingFile(data []byte) bool {
	if c.Shard != RejectShard {
		return int64(len(data)) == c.Rows*RowHashSize && SumRowHashes(data) == c.Checksum
	}
	r, err := newReader(c.File, c, io.NopCloser(bytes.NewReader(data)))
	if err != nil {
		return false
	}
	defer r.Close()
	return r.Verify() == nil
}

// open reads a file from the folder, or else from a bundle. If it is in neither, the error is fs.ErrNotExist.
func (f Folder) open(ctx context.Context, name string) (io.ReadCloser, error) {
	if f.Spooled != nil {
		if body := f.Spooled(name); body != nil {
			return io.NopCloser(body), nil
		}
	}
	file, err := f.Files.Open(ctx, name)
	if !errors.Is(err, fs.ErrNotExist) || f.Bundled == nil || !OutlastsClean(name) {
		return file, err
	}
	data, err := f.Bundled(ctx, name)
	return io.NopCloser(bytes.NewReader(data)), err
}
