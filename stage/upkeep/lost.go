package upkeep

import (
	"context"
	"crypto/rand"
	"slices"

	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/internal/stagefs"
	"stageload/stage/ledger"
)

const lostFolder = "lost"

// LostChunk is a chunk that a table lacks, and that the user has withdrawn.
type LostChunk struct {
	Shard int `json:"shard"`
	ledger.PartID
	Index int    `json:"index"`
	Hash  string `json:"hash"`
	// Rows counts those that the table lacks, which may be only some periods of the chunk.
	Rows int64 `json:"rows"`
	// Gone, unless it is empty, has the inputs whose rows alone are given up. The table is to get the chunk's others.
	Gone []int `json:"gone_files,omitempty"`
	// Remnant describes those others.
	Remnant Outline `json:"remnant,omitzero"`
	// Loader is that of the chunk's marker, if it had one. The chunk has another once it is loaded anew.
	Loader string `json:"loader,omitempty"`
	// Deleted says that the rows were deleted on purpose.
	Deleted bool `json:"deleted,omitempty"`
}

// Outline is what a search for a remnant's rows goes by, as it goes by the manifest for a chunk's.
type Outline struct {
	// Subtotals tell all inputs apart.
	Subtotals []chunk.Subtotal `json:"subtotals,omitempty"`
	FirstKey  []string         `json:"first_key,omitempty"`
	LastKey   []string         `json:"last_key,omitempty"`
}

// lostRecord is one withdrawal. Each has a file of its own, which never changes.
type lostRecord struct {
	stagefs.Header
	Chunks []LostChunk `json:"chunks"`
}

// LostChunks are all withdrawals, by shard and part.
type LostChunks map[int]map[ledger.PartID][]LostChunk

// Of returns the withdrawals of one chunk, but for those of single inputs.
func (all LostChunks) Of(shard int, at stage.Position, hash string) (found []LostChunk) {
	for _, lost := range all[shard][at.PartID] {
		if lost.Index == at.Index && lost.Hash == hash && len(lost.Gone) == 0 {
			found = append(found, lost)
		}
	}
	return found
}

// HasPart reports whether any rows of a part are given up.
func (all LostChunks) HasPart(id ledger.PartID) bool {
	for _, parts := range all {
		if len(parts[id]) > 0 {
			return true
		}
	}
	return false
}

// GoneFiles returns the single inputs whose rows in a chunk are given up.
func (all LostChunks) GoneFiles(c stage.TableChunk) (files []int) {
	for _, lost := range all[c.Shard][c.PartID] {
		if lost.Index == c.Index && lost.Hash == c.Hash {
			files = append(files, lost.Gone...)
		}
	}
	return files
}

// RemnantOf describes a chunk's rows without those of its GoneFiles. It has no keys if they may be of those.
func (all LostChunks) RemnantOf(c stage.TableChunk) (outline Outline) {
	gone := all.GoneFiles(c)
	isGone := func(rows chunk.Subtotal) bool { return slices.Contains(gone, rows.File) }
	for _, lost := range all[c.Shard][c.PartID] {
		if lost.Index != c.Index || lost.Hash != c.Hash || len(lost.Gone) == 0 {
			continue
		}
		if !slices.ContainsFunc(lost.Remnant.Subtotals, isGone) {
			return lost.Remnant
		}
		outline.Subtotals = slices.DeleteFunc(slices.Clone(lost.Remnant.Subtotals), isGone)
	}
	return outline
}

// ReadLost reads the record of withdrawn chunks.
func ReadLost(ctx context.Context, st *stage.Stage) (LostChunks, error) {
	records, err := ReadLostRecords(ctx, st)
	all := LostChunks{}
	for _, chunks := range records {
		all.Add(chunks)
	}
	return all, err
}

// ReadLostRecords returns the chunks of each withdrawal.
func ReadLostRecords(ctx context.Context, st *stage.Stage) (records [][]LostChunk, err error) {
	files, err := st.Root.Sub(lostFolder).List(ctx)
	if err != nil {
		return nil, err
	}
	for _, file := range slices.DeleteFunc(files, isTemporary) {
		var record lostRecord
		if _, err := st.Root.Sub(lostFolder).Read(ctx, file.Name, &record); err != nil {
			return nil, err
		}
		records = append(records, record.Chunks)
	}
	return records, nil
}

// Add takes in more withdrawals.
func (all LostChunks) Add(chunks []LostChunk) {
	for _, lost := range chunks {
		if all[lost.Shard] == nil {
			all[lost.Shard] = map[ledger.PartID][]LostChunk{}
		}
		all[lost.Shard][lost.PartID] = append(all[lost.Shard][lost.PartID], lost)
	}
}

// RecordLost withdraws chunks, all or none.
func RecordLost(ctx context.Context, st *stage.Stage, chunks []LostChunk) error {
	if len(chunks) == 0 {
		return nil
	}
	_, err := st.Root.Sub(lostFolder).Create(ctx, rand.Text()+".json", &lostRecord{Chunks: chunks})
	return err
}

// RemoveDamaged deletes the file of a withdrawn chunk, which would otherwise be taken for one that has been repaired.
func RemoveDamaged(ctx context.Context, st *stage.Stage, tc stage.TableChunk) error {
	return st.ChunkFolder(tc.PartID).Remove(ctx, tc.Chunk)
}
