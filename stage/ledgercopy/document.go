// Package ledgercopy is the stage's side of the copy that MySQL keeps of its ledger. A [Document] is
// a ledger entry, a manifest or a record of lost chunks, without any line's text. [Compare] holds a
// stage against such documents, and [Plan.Apply] makes it agree with them.
package ledgercopy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/zeebo/xxh3"

	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/upkeep"
)

// Key names a document. Part 0 is a batch's ledger entry. Batch 0 has the records of lost chunks,
// whose Part is a hash of their content.
type Key struct {
	Batch int
	Part  int64
}

// EntryKey returns that of a batch's ledger entry.
func EntryKey(batch int) Key { return Key{Batch: batch} }

// ManifestKey returns that of a part's manifest.
func ManifestKey(id ledger.PartID) Key { return Key{Batch: id.Batch, Part: int64(id.Part)} }

// Compare puts keys in the ledger's order, after those of lost chunks.
func (k Key) Compare(other Key) int {
	return cmp.Or(k.Batch-other.Batch, cmp.Compare(k.Part, other.Part))
}

func (k Key) partID() ledger.PartID { return ledger.PartID{Batch: k.Batch, Part: int(k.Part)} }

func (k Key) String() string {
	switch {
	case k.Batch == 0:
		return "a record of withdrawn chunks"
	case k.Part == 0:
		return fmt.Sprintf("batch %d", k.Batch)
	default:
		return fmt.Sprintf("part %d of batch %d", k.Part, k.Batch)
	}
}

// Document is one file of a stage, as the copy has it. The zero value is none.
type Document struct {
	Key Key
	// Hash is the same for two documents if and only if they say the same.
	Hash    string
	content content
}

// content has one of its fields set.
type content struct {
	Entry    *ledger.Batch      `json:"entry,omitempty"`
	Manifest *ledger.Manifest   `json:"manifest,omitempty"`
	Lost     []upkeep.LostChunk `json:"lost,omitempty"`
}

func newDocument(c content) (Document, error) {
	d := Document{content: scrubbed(c)}
	text, err := json.Marshal(d.content)
	if err != nil {
		return Document{}, err
	}
	hasher := chunk.NewHasher()
	hasher.Add(text)
	d.Hash = hasher.Sum()
	switch {
	case c.Entry != nil:
		d.Key = EntryKey(c.Entry.Number)
	case c.Manifest != nil:
		d.Key = ManifestKey(c.Manifest.PartID)
	default:
		d.Key.Part = int64(xxh3.Hash(text) >> 1)
	}
	return d, nil
}

// Exists reports whether d is a document.
func (d Document) Exists() bool { return d.Hash != "" }

// Entry returns the document's batch, or nil if it is of another kind.
func (d Document) Entry() *ledger.Batch { return d.content.Entry }

// Find returns a stage's ledger entry or manifest, or none if it has no such file.
func Find(ctx context.Context, st *stage.Stage, key Key) (Document, error) {
	batch, err := st.Ledger.FindBatch(ctx, key.Batch)
	switch {
	case batch == nil || key.Part > int64(len(batch.Parts)):
		return Document{}, err
	case key.Part == 0:
		return newDocument(content{Entry: batch})
	}
	return findManifest(ctx, st, batch.Part(int(key.Part)))
}

func findManifest(ctx context.Context, st *stage.Stage, part ledger.Part) (Document, error) {
	m, err := st.Ledger.Manifest(ctx, part)
	if m == nil {
		return Document{}, err
	}
	return newDocument(content{Manifest: m})
}

// ReadLost returns a stage's records of lost chunks.
func ReadLost(ctx context.Context, st *stage.Stage) (map[Key]Document, error) {
	records, err := upkeep.ReadLostRecords(ctx, st)
	if err != nil {
		return nil, err
	}
	documents := map[Key]Document{}
	for _, chunks := range records {
		d, err := newDocument(content{Lost: chunks})
		if err != nil {
			return nil, err
		}
		documents[d.Key] = d
	}
	return documents, nil
}
