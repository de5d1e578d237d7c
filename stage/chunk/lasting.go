package chunk

import (
	"bytes"
	"io"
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
