package source

import (
	"bytes"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"stageload/stage/fingerprint"
	"stageload/stage/specs"
	"stageload/transform/logformat"
)

// RecordHasher gives the hashes by which samples know records. It is for one goroutine.
type RecordHasher struct {
	records *logformat.Reader
	byValue bool
	text    []byte
}

// NewRecordHasher returns the hasher for an input format. A row of a data file is known by its values,
// so that other quotes, spaces or another order of columns do not hide it; unless fields are left
// out, which may be all that tells two rows apart. The lines of a Parquet file have one spelling as it is.
func NewRecordHasher(inputFormat specs.InputFormat, records *logformat.Reader) *RecordHasher {
	return &RecordHasher{records: records, byValue: records.Tabular && !records.IsParquet && inputFormat.Wrapping.Wrapper == "" && (!inputFormat.Chosen || inputFormat.ChoseAll)}
}

// Hash returns the hash of a record, with the values that it has if it parses. That of a line is
// also the mark that it has as the first of a head.
func (h *RecordHasher) Hash(record []byte, values logformat.Record, isRow bool) fingerprint.RecordHash {
	text := record
	if h.byValue && values != nil {
		text = h.join(values)
	} else if line := h.records.Trim(record); len(line) != len(record)-1 || !bytes.HasSuffix(record, []byte{'\n'}) {
		h.text = append(append(h.text[:0], line...), '\n')
		text = h.text
	}
	hash := fingerprint.RecordHash(xxh3.Hash128(text).Hi>>16) &^ 1
	if isRow {
		return hash | 1
	}
	return hash
}

// join leaves out NULLs at the end, so that a hash holds when fields are added.
func (h *RecordHasher) join(values logformat.Record) []byte {
	for len(values) > 0 && values[len(values)-1] == nil {
		values = values[:len(values)-1]
	}
	text := h.text[:0]
	for _, value := range values {
		text = append(binary.AppendUvarint(text, uint64(len(value))), value...)
	}
	h.text = text
	return text
}
