package ledgercopy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"stageload/stage"
)

var (
	encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedBetterCompression), zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))
	})
	decoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(1<<32))
	})
)

// encoded is a document's content, with what differs from chunk to chunk taken out of a manifest
// and listed by field. That compresses better.
type encoded struct {
	content
	Hashes    []string    `json:"hashes,omitempty"`
	Checksums []uint64    `json:"checksums,omitempty"`
	Values    []uint64    `json:"values,omitempty"`
	Sizes     [][2]int64  `json:"sizes,omitempty"`  // rows and bytes
	IDs       [][2]uint64 `json:"ids,omitempty"`    // the first, and how far it is to the last
	Shards    []int       `json:"shards,omitempty"` // each less the one before
}

// hashInName stands for a chunk's hash in the name of its file.
const hashInName = "*"

func split(c content) encoded {
	e := encoded{content: c}
	if c.Manifest == nil {
		return e
	}
	e.Manifest = new(*c.Manifest)
	e.Manifest.Chunks = slices.Clone(c.Manifest.Chunks)
	var shard int
	for i := range e.Manifest.Chunks {
		c := &e.Manifest.Chunks[i]
		e.Hashes, e.Checksums, e.Values = append(e.Hashes, c.Hash), append(e.Checksums, c.Checksum), append(e.Values, c.Values)
		e.Sizes, e.IDs = append(e.Sizes, [2]int64{c.Rows, c.Bytes}), append(e.IDs, [2]uint64{c.FirstID, c.LastID - c.FirstID})
		e.Shards, shard = append(e.Shards, c.Shard-shard), c.Shard
		c.File = strings.Replace(c.File, c.Hash, hashInName, 1)
		c.Hash, c.Checksum, c.Values, c.Rows, c.Bytes, c.FirstID, c.LastID, c.Shard = "", 0, 0, 0, 0, 0, 0, 0
	}
	return e
}

func (e encoded) join() (content, error) {
	if e.Manifest == nil {
		return e.content, nil
	}
	lengths := []int{len(e.Manifest.Chunks), len(e.Hashes), len(e.Checksums), len(e.Values), len(e.Sizes), len(e.IDs), len(e.Shards)}
	if slices.Min(lengths) != slices.Max(lengths) {
		return content{}, errors.New("its lists differ in length")
	}
	var shard int
	for i := range e.Manifest.Chunks {
		c := &e.Manifest.Chunks[i]
		shard += e.Shards[i]
		c.Shard, c.Hash, c.Checksum, c.Values = shard, e.Hashes[i], e.Checksums[i], e.Values[i]
		c.Rows, c.Bytes = e.Sizes[i][0], e.Sizes[i][1]
		c.FirstID, c.LastID = e.IDs[i][0], e.IDs[i][0]+e.IDs[i][1]
		c.File = strings.Replace(c.File, hashInName, c.Hash, 1)
	}
	return e.content, nil
}

// Encode returns the document as compressed JSON.
func (d Document) Encode() ([]byte, error) {
	text, err := json.Marshal(split(d.content))
	if err != nil {
		return nil, err
	}
	e, err := encoder()
	if err != nil {
		return nil, err
	}
	return e.EncodeAll(text, nil), nil
}

// Decode reads what Encode has returned for a key.
func Decode(key Key, body []byte) (Document, error) {
	d, err := decode(body)
	if err == nil && d.Key != key {
		err = errors.New("it holds " + d.Key.String())
	}
	if err != nil {
		return Document{}, fmt.Errorf("%w: the copy of %s cannot be read (%w); if a later stageload wrote it, upgrade this one, "+
			"and otherwise restore the marker tables from a backup", stage.ErrRefused, key, err)
	}
	return d, nil
}

func decode(body []byte) (Document, error) {
	d, err := decoder()
	if err != nil {
		return Document{}, err
	}
	text, err := d.DecodeAll(body, nil)
	if err != nil {
		return Document{}, err
	}
	return parse(text)
}

func parse(text []byte) (Document, error) {
	var e encoded
	strict := json.NewDecoder(bytes.NewReader(text))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&e); err != nil {
		return Document{}, err
	}
	c, err := e.join()
	if err != nil {
		return Document{}, err
	}
	return newDocument(c)
}
