package transform

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/stage/store/received"
	"stageload/transform/plan"
)

// Upload is a file that a client has sent to serve. It is a delivery of its own, so no plan compares it with others.
type Upload struct {
	// File is nil for a run that only leaves out the uploads that are unfinished.
	File *received.File
	ledger.Upload
}

// UploadError says why none of an upload is staged.
type UploadError struct {
	Note string
	// Causes are its first rejects, each with its line.
	Causes []string
}

func (e UploadError) Error() string {
	if len(e.Causes) == 0 {
		return e.Note
	}
	return e.Note + "; " + e.Causes[0]
}

// stageUpload gives the job's upload a batch of its own, unless the stage has it. A second serve on the stage may
// leave out that batch, which is then tried again.
func (r *run) stageUpload(ctx context.Context) error {
	for range maxRounds {
		sum, err := r.job.Stage.Read(ctx)
		if err != nil {
			return err
		}
		r.loadHistory(sum, sum.Spec)
		if err := r.finishParts(ctx, sum.Pending, sum.Spec); err != nil || r.job.Upload.File == nil {
			return err
		}
		if len(sum.Pending) > 0 {
			continue
		}
		if isDone, err := r.tryUpload(ctx, sum); isDone || err != nil {
			return errors.Join(err, r.job.Stage.WriteCheckpoint(ctx, r.job.TmpDir))
		}
	}
	return fmt.Errorf("another command has changed the stage in each of %d tries; give each serve a --stage of its own", maxRounds)
}

// tryUpload reports false if the stage must be read again.
func (r *run) tryUpload(ctx context.Context, sum *stage.Summary) (isDone bool, err error) {
	file := r.job.Upload.File.File
	spec, err := r.decide(ctx, sum, []store.File{file})
	if err != nil {
		return false, err
	}
	r.loadHistory(sum, spec)
	if earlier, isRetry := under(sum, spec).FindUpload(ledger.FileVersion{URL: file.URL, Version: file.Version}); isRetry {
		r.result.Known, r.result.Upload = 1, earlier
		return true, nil
	}
	in := ledger.Input{File: under(sum, spec).LastFile + 1, URL: file.URL, Version: file.Version, Identity: ledger.ByPath, Upload: r.job.Upload.Upload}
	if in.File > shards.MaxFile {
		return false, plan.ErrTooManyFiles
	}
	batch := r.newBatch(sum, spec, plan.Plan{Parts: [][]ledger.Input{{in}}})
	if won, err := r.job.Stage.Ledger.Append(ctx, batch); !won {
		return false, err
	}
	r.ownUpload = batch.Part(1).ID
	if err := r.finishParts(ctx, batch.AllParts(), spec); err != nil {
		return false, err
	}
	m, err := r.job.Stage.Ledger.Manifest(ctx, batch.Part(1))
	if err != nil {
		return false, err
	}
	o := m.Inputs[0]
	if o.Taken() {
		r.result.Upload = o
		return true, nil
	}
	if o.Note == uploadIsGone {
		return false, nil
	}
	return true, UploadError{Note: o.Note, Causes: slices.Clone(o.Causes)}
}

// uploadIsGone is the note on an upload whose part a later run has come to.
const uploadIsGone = "serve stopped before it was staged"

// checkKind keeps files and uploads in stages of their own.
func (r *run) checkKind(sum *stage.Summary) error {
	if r.job.Settings.IsServed {
		return sum.CheckTakesUploads(r.job.Stage.URL)
	}
	return sum.CheckTakesFiles(r.job.Stage.URL)
}
