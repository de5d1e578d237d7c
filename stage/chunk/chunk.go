// Package chunk is the format of the stage's files of rows: LOAD DATA text in frames that may be
// compressed, with a hash of the file and a hash of each row.
//
// Rows are gathered into a [Frame], frames are joined in a [Spool], and the finished file is stored
// in a [Folder], from which a [Reader] reads and checks it. Package stage knows which chunks exist.
package chunk

import (
	"fmt"
	"path"
	"strconv"
	"strings"
)

// RejectShard is the Shard of frames and chunks that hold rejects.
const RejectShard = -1

// Chunk describes a file of one shard's rows, or of rejects.
type Chunk struct {
	Shard int    `json:"shard"`
	File  string `json:"file"`
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"` // before compression, like Hash
	Hash  string `json:"hash"`
	// Checksum is the sum of those of the rows' hashes.
	Checksum uint64 `json:"checksum,string,omitzero"`
	// Values is that of the rows' Sum. Format 1 has none.
	Values uint64 `json:"values,string,omitzero"`
	// FirstKey and LastKey are the primary key's fields in the first and last row.
	FirstKey []string `json:"first_key,omitempty"`
	LastKey  []string `json:"last_key,omitempty"`
	// FirstID and LastID are the lowest and highest id of the rows' lines.
	FirstID uint64 `json:"first_id,string"`
	LastID  uint64 `json:"last_id,string"`
	// Periods counts the rows of each, if the tables are partitioned.
	Periods Periods `json:"periods,omitempty"`
	// Subtotals divide the rows and the checksum, if the chunk has several inputs or periods.
	Subtotals []Subtotal `json:"subtotals,omitempty"`
}

// RowHashesFile names the file beside the chunk that holds its rows' hashes, in order. A chunk whose
// rows have no ids always has one, and any other once clean has kept it for verify.
func (c Chunk) RowHashesFile() string {
	prefix, _, _ := strings.Cut(path.Base(c.File), c.Hash)
	return fmt.Sprintf("%s%016x.prints", prefix, c.Checksum)
}

// Frame is a run of one shard's rows, in key order.
type Frame struct {
	Shard           int
	Rows            int64
	FirstID, LastID uint64     // the lowest and highest
	Text            []byte     // the rows
	Packed          []byte     // Text, through a Packer
	Checksum        uint64     // from a RowHasher
	RowHashes       []byte     // likewise, if the rows have no ids
	Subtotals       []Subtotal // by input and period
}

// AppendReject appends a reject as the stage keeps it: a row of the id that the line would
// have had, the reason, and the line's bytes.
func AppendReject(dst []byte, id uint64, reason string, raw []byte) []byte {
	dst = append(strconv.AppendUint(dst, id, 10), '\t')
	dst = append(AppendField(dst, []byte(reason)), '\t')
	return append(AppendField(dst, raw), '\n')
}

// AppendSkipped appends a skipped line. It is kept as a reject with no reason.
func AppendSkipped(dst []byte, id uint64, raw []byte) []byte {
	return AppendReject(dst, id, "", raw)
}
