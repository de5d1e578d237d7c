package ledger

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"stageload/stage/chunk"
	"stageload/stage/internal/stagefs"
	"stageload/stage/specs"
)

// Batch is one entry of the ledger. It fixes all that decides its chunks, so that any run, at
// any time, makes the same ones.
type Batch struct {
	stagefs.Header
	Number  int       `json:"number"`
	Created time.Time `json:"created"`
	// Nonce is random, so that two copies of a stage never add the same entry.
	Nonce       uint32            `json:"nonce,omitempty"`
	Spec        specs.Spec        `json:"spec"`
	ChunkSize   int64             `json:"chunk_size"`
	Compression chunk.Compression `json:"compression"`
	// Unsorted says that its rows stay in input order, whatever the key.
	Unsorted bool `json:"unsorted,omitempty"`
	// MaxRejects is the planner's limit, which holds for workers.
	MaxRejects RejectLimit `json:"max_rejects"`
	// PartsBefore counts the parts of all earlier batches.
	PartsBefore int       `json:"parts_before"`
	Parts       [][]Input `json:"parts"`
	// Passed are the files that were judged without a part, so that no later run need open them.
	Passed []Outcome `json:"passed,omitempty"`
	// Succeeded are the unsettled inputs that one of the batch's files replaces, as when they
	// have been renamed, extended or fixed.
	Succeeded []FileVersion `json:"succeeded,omitempty"`
	// Removes are the staged rows that the tables must not hold from this batch on.
	Removes Removals `json:"removes,omitzero"`
	// Refresh is set if the batch starts or ends one.
	Refresh RefreshStep `json:"refresh,omitzero"`
}

// PartID names a part. Both numbers count from 1.
type PartID struct {
	Batch int `json:"batch"`
	Part  int `json:"part"`
}

func (id PartID) String() string { return fmt.Sprintf("%08d-%05d", id.Batch, id.Part) }

// FolderPath returns where the part's chunks are, from the top of the stage.
func (id PartID) FolderPath() string { return "parts/" + id.String() }

// Compare orders parts as the ledger does.
func (id PartID) Compare(other PartID) int { return cmp.Or(id.Batch-other.Batch, id.Part-other.Part) }

// Part is the unit of transform work: one big input or many small ones.
type Part struct {
	ID     PartID
	Batch  *Batch
	Inputs []Input
}

// Part returns one of the batch's parts.
func (b *Batch) Part(number int) Part {
	return Part{ID: PartID{Batch: b.Number, Part: number}, Batch: b, Inputs: b.Parts[number-1]}
}

// AllParts returns the batch's parts in order.
func (b *Batch) AllParts() []Part {
	parts := make([]Part, len(b.Parts))
	for i := range parts {
		parts[i] = b.Part(i + 1)
	}
	return parts
}

// Size returns the bytes of the part's inputs, or for a piece its share of them.
func (p Part) Size() (size int64) {
	for _, input := range p.Inputs {
		size += input.Size / int64(max(input.Piece.Of, 1))
	}
	return size
}

// IsFormat1 reports whether the batch is of format 1. Its parts keep no skipped
// lines, and must be made again just as they were then.
func (b *Batch) IsFormat1() bool { return b.Version == 1 }

// RecordsOnlyTime reports whether the batch was added just for the time and the horizon. A planned one has a chunk size, even if it is empty.
func (b *Batch) RecordsOnlyTime() bool {
	return b.ChunkSize == 0 && b.Refresh.IsZero() && len(b.Parts)+len(b.Passed)+len(b.Succeeded)+len(b.Removes.Files) == 0
}

// clockSkew is how far the clock of an input's writer may be ahead of ours.
const clockSkew = time.Hour

// LatestPlausible returns the time after which a row of the batch is dated in the future. Such a
// row is loaded like any other, but does not count as the newest.
func (b *Batch) LatestPlausible() time.Time { return b.Created.Add(clockSkew) }

// RefreshStep is what a batch records of refreshes. Every batch belongs to the refresh that is open, if one is.
type RefreshStep struct {
	// GivesUp ends the open refresh for good, before the rest of the step.
	GivesUp bool `json:"gives_up,omitempty"`
	// Starts opens a refresh with these files.
	Starts []FileVersion `json:"starts,omitempty"`
	// Completes says that the open refresh is a whole export, and all staged. Such a batch has no parts.
	Completes bool `json:"completes,omitempty"`
	// Repeats are a later export that holds just what the current refresh does.
	Repeats []FileVersion `json:"repeats,omitempty"`
	// LastUpload is that of the inputs on S3 which the step has accounted for.
	LastUpload time.Time `json:"last_upload,omitzero"`
}

// IsZero reports whether the step changes nothing.
func (s RefreshStep) IsZero() bool {
	return !s.GivesUp && !s.Completes && len(s.Starts)+len(s.Repeats) == 0 && s.LastUpload.IsZero()
}

// ParsePartID reads the start of a name that begins with a PartID.
func ParsePartID(name string) (id PartID, ok bool) {
	_, err := fmt.Sscanf(name, "%d-%d", &id.Batch, &id.Part)
	return id, err == nil && strings.HasPrefix(name, id.String())
}
