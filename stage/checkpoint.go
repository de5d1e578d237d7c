package stage

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/klauspost/compress/s2"

	"stageload/stage/chunk"
	"stageload/stage/internal/stagefs"
	"stageload/stage/ledger"
	"stageload/stage/specs"
)

// The checkpoint is the summary of the ledger's finished start, kept so that a run need not
// read it all again. It is only a cache: any run may replace it, and one that is missing or
// unreadable is ignored.
const (
	// oldCheckpointFile is that of format 1. It is never read, and is deleted when a checkpoint is written.
	oldCheckpointFile = "checkpoint-1"
	// checkpointAfter is how many ledger entries and manifests make a new one worth writing.
	checkpointAfter = 16
)

// SkipInputs lets Read leave out of a summary the inputs that the checkpoint has, for a command
// that plans nothing. They are the only part of it that grows with each file. Call it before the first Read.
func (s *Stage) SkipInputs() { s.skipsInputs = true }

// loadCheckpoint returns the saved summary, or an empty one.
func (s *Stage) loadCheckpoint(ctx context.Context) (*Summary, error) {
	r, err := s.Root.Open(ctx, stagefs.CheckpointFile)
	if errors.Is(err, fs.ErrNotExist) {
		return new(Summary), nil
	}
	if err != nil {
		return nil, err
	}
	defer r.Close()
	saved, err := decodeCheckpoint(r, s.skipsInputs)
	if err != nil {
		return new(Summary), nil // The ledger has it all.
	}
	last, err := s.Ledger.FindBatch(ctx, saved.Batches)
	if last == nil || last.Spec.ID != saved.Spec.ID {
		return new(Summary), err
	}
	return saved, nil
}

// WriteCheckpoint saves the sum of the finished batches, if enough is new. It spools that in tmpDir.
func (s *Stage) WriteCheckpoint(ctx context.Context, tmpDir string) error {
	if _, err := s.Read(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unsaved < checkpointAfter || s.skipsInputs {
		return nil
	}
	if err := s.finished.compactInputs(); err != nil {
		return err
	}
	spool, err := chunk.NewSpoolFile(tmpDir)
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := encodeCheckpoint(spool, *s.finished); err != nil {
		return fmt.Errorf("spool the checkpoint: %w; make room there, or choose another --tmp-dir", err)
	}
	size, err := spool.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	if err := s.Root.Put(ctx, stagefs.CheckpointFile, io.NewSectionReader(spool, 0, size)); err != nil {
		return err
	}
	s.unsaved = 0
	return s.Root.Remove(ctx, oldCheckpointFile)
}

// checkpointHeader starts a checkpoint. Any dormant inputs follow, and then the others one by one,
// since gob holds all of a value's encoding in memory.
type checkpointHeader struct {
	Summary Summary // less its spec and inputs
	// Spec is JSON, as in the ledger: gob reads a pointer to a zero value back as nil.
	Spec       []byte
	Inputs     int
	HasDormant bool
}

func encodeCheckpoint(w io.Writer, sum Summary) error {
	spec, err := json.Marshal(sum.Spec)
	if err != nil {
		return err
	}
	header := checkpointHeader{Summary: sum, Spec: spec, Inputs: len(sum.Inputs), HasDormant: sum.dormant != nil}
	header.Summary.Spec, header.Summary.dormant, header.Summary.Inputs = specs.Spec{}, nil, nil
	packed := newPacker(w)
	encoder := gob.NewEncoder(packed)
	err = encoder.Encode(header)
	if err == nil && header.HasDormant {
		err = sum.dormant.write(encoder, packed)
	}
	for i := 0; i < len(sum.Inputs) && err == nil; i++ {
		err = encoder.Encode(&sum.Inputs[i])
	}
	return errors.Join(err, packed.Close())
}

// newPacker compresses for the checksums, as much as for size.
func newPacker(w io.Writer) *s2.Writer {
	return s2.NewWriter(w, s2.WriterConcurrency(1), s2.WriterBlockSize(64<<10))
}

func decodeCheckpoint(r io.Reader, skipsInputs bool) (_ *Summary, err error) {
	packed := s2.NewReader(r)
	decoder := gob.NewDecoder(packed) // It reads no further than it must, since packed is an io.ByteReader.
	var header checkpointHeader
	if err := decoder.Decode(&header); err != nil {
		return nil, err
	}
	sum := &header.Summary
	if header.HasDormant && !skipsInputs {
		if sum.dormant, err = readDormantInputs(decoder, packed); err != nil {
			return nil, err
		}
	}
	if !skipsInputs {
		// With room for the batches after it, so that adding those does not copy all.
		sum.Inputs = make([]ledger.Outcome, header.Inputs, header.Inputs+4*checkpointAfter)
	}
	for i := range sum.Inputs {
		if err := decoder.Decode(&sum.Inputs[i]); err != nil {
			return nil, err
		}
	}
	return sum, json.Unmarshal(header.Spec, &sum.Spec)
}
