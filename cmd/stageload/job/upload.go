package job

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"stageload/cmd/stageload/job/suggest"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store/received"
	"stageload/transform"
	"stageload/transform/setup"
	"stageload/transform/statement"
)

// ErrUnloaded marks an upload of which the stage may have rows that the tables lack.
var ErrUnloaded = errors.New("the upload is not known to be loaded whole")

// Upload is a client's LOAD DATA statement, and then its file.
type Upload struct {
	statement.LoadData
	// TimeZone is the one that the client has set, or "".
	TimeZone string
	Received *received.File
}

// CheckServing finds what would stop every upload. It changes nothing.
func CheckServing(ctx context.Context, j *Job) error {
	j = new(*j)
	s, err := j.openForUploads(ctx, (*stage.Stage).SkipInputs)
	if err != nil {
		return err
	}
	if s.summary.HasTakenLines() {
		spec, err := j.Transform.Settings.Agree(s.stage, s.summary)
		if err == nil {
			err = j.checkTargets(spec)
		}
		if err != nil {
			return err
		}
		return j.newLoader(s.stage).Check(ctx, spec)
	}
	trial, err := j.adopter().TrialStatement(ctx)
	if err != nil {
		return err
	}
	return CheckUpload(ctx, j, Upload{LoadData: trial})
}

// CheckUpload finds what would stop an upload, before its file is sent. It changes nothing, and may run beside RunUpload.
func CheckUpload(ctx context.Context, j *Job, u Upload) error {
	for {
		own := new(*j)
		s, err := own.openForUploads(ctx, (*stage.Stage).SkipInputs)
		if err != nil {
			return err
		}
		err = own.adoptUpload(ctx, s.summary, u)
		if err == nil {
			err = own.checkServers(ctx, s.summary, own.newLoader(s.stage))
		}
		if err == nil {
			return own.checkTimeZone(ctx, s.summary, u)
		}
		// Another upload may have given the stage its columns meanwhile.
		if now, readErr := s.stage.Read(ctx); readErr != nil || now.HasTakenLines() == s.summary.HasTakenLines() {
			return err
		}
	}
}

// RunUpload stages and loads an upload, unless it repeats an earlier one. Only one may run at a time.
func RunUpload(ctx context.Context, j *Job, u Upload) (Receipt, error) {
	j = new(*j)
	s, err := j.openForUploads(ctx)
	if err == nil {
		err = j.adoptUpload(ctx, s.summary, u)
	}
	if err != nil {
		return Receipt{}, err
	}
	j.Transform.Upload.File = u.Received
	r, err := j.run(ctx, s)
	if _, isLeftOut := errors.AsType[transform.UploadError](err); isLeftOut || r.Transform == nil && (errors.Is(err, stage.ErrRefused) || errors.Is(err, setup.ErrSettings)) {
		return Receipt{}, err
	}
	if err != nil {
		return Receipt{}, fmt.Errorf("%w: %w", ErrUnloaded, err)
	}
	o := r.Transform.Upload
	if o.Upload != j.Transform.Upload.Upload {
		return Receipt{}, fmt.Errorf("%w: the same name and bytes were loaded by another statement, as file %d. To load them again, give the file another name; "+
			"to load them by this statement instead, first run stageload withdraw --file %[2]d", stage.ErrRefused, o.File)
	}
	receipt, err := j.readReceipt(ctx, o, r.Transform.Known > 0)
	switch {
	case err != nil:
		return Receipt{}, fmt.Errorf("%w: read its counts: %w", ErrUnloaded, err)
	case receipt.isGivenUp:
		return Receipt{}, fmt.Errorf("%w: the same name and bytes were loaded as file %d, and rows of it were deleted since. To load them again, "+
			"first run stageload withdraw --file %[2]d", stage.ErrRefused, o.File)
	default:
		return receipt, nil
	}
}

// FinishUploads leaves out the uploads that were not staged whole, and loads what the tables lack of the others.
func FinishUploads(ctx context.Context, j *Job) error {
	j = new(*j)
	s, err := j.openForUploads(ctx)
	if err != nil || !s.summary.Spec.InputFormat.IsServed {
		return err
	}
	j.Transform.Upload = new(transform.Upload)
	if _, err := j.Transform.Run(ctx); err != nil {
		return err
	}
	if sum, err := s.stage.Read(ctx); err != nil || !sum.HasTakenLines() {
		return err
	}
	_, err = Load(ctx, j)
	return err
}

func (j *Job) openForUploads(ctx context.Context, options ...func(*stage.Stage)) (openedStage, error) {
	if len(j.Load.Databases) == 0 {
		return openedStage{}, ErrNoDatabase
	}
	s, err := j.open(ctx, options...)
	if err == nil {
		err = s.summary.CheckTakesUploads(s.stage.URL)
	}
	return s, err
}

// adoptUpload makes the job that of one upload. It changes only the job's settings.
func (j *Job) adoptUpload(ctx context.Context, sum *stage.Summary, u Upload) (err error) {
	j.Load.OnDuplicate = j.adopter().RuleOf(u.LoadData)
	if j.Transform.Settings, _, err = j.adopter().FitStatement(ctx, sum, suggest.Statement{LoadData: u.LoadData, Now: j.Now()}); err != nil {
		return err
	}
	j.Transform.Settings.IsServed = true
	j.Transform.Upload = &transform.Upload{Upload: ledger.Upload{OnDuplicate: j.Load.OnDuplicate.String(), Statement: hashOf(u.LoadData)}}
	return nil
}

// hashOf is equal for two statements that read a file alike.
func hashOf(load statement.LoadData) string {
	text, _ := json.Marshal(specs.InputFormat{ // which cannot fail for text
		Dialect: load.Dialect, Fields: load.Fields, Statement: specs.Statement{Charset: load.Charset, Set: statement.FormatSet(load.Set)},
	})
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// checkTimeZone refuses a client that would have the server read its times in another zone than the stage does.
func (j *Job) checkTimeZone(ctx context.Context, sum *stage.Summary, u Upload) error {
	if u.TimeZone == "" {
		return nil
	}
	spec, err := j.Transform.Spec(ctx, sum)
	if err != nil || spec.Zones.IsTableZone(u.TimeZone) {
		return err
	}
	return fmt.Errorf("%w: the client has set time_zone to %q, and the stage has its times in %s; leave that out, or give serve --table-timezone with another --stage and --task",
		statement.ErrUnsupported, u.TimeZone, spec.Zones.TableZone())
}
