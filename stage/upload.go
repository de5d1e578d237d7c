package stage

import (
	"fmt"
	"slices"

	"stageload/stage/ledger"
)

// isLeftOutUpload reports whether the manifests of a batch are those of an upload that was not taken.
func isLeftOutUpload(manifests []*ledger.Manifest) bool {
	if len(manifests) != 1 || manifests[0] == nil {
		return false
	}
	return slices.ContainsFunc(manifests[0].Inputs, func(o ledger.Outcome) bool { return o.IsUpload() && !o.Taken() })
}

// FindUpload returns the upload with a name and bytes, if that is staged and not withdrawn.
func (s *Summary) FindUpload(file ledger.FileVersion) (ledger.Outcome, bool) {
	inputs := s.Inputs
	if s.dormant.Has(VersionKey(file.Version)) {
		inputs = s.AllInputs()
	}
	at := slices.IndexFunc(inputs, func(o ledger.Outcome) bool {
		return o.Taken() && o.FileVersion() == file && !s.Removals.HasFile(o.File)
	})
	if at < 0 {
		return ledger.Outcome{}, false
	}
	return inputs[at], true
}

// CheckTakesFiles refuses a stage of uploads, whose format is only that of its last statement.
func (s *Summary) CheckTakesFiles(stageURL string) error {
	if !s.HasTakenLines() || !s.Spec.InputFormat.IsServed {
		return nil
	}
	return fmt.Errorf("%w: the stage %s holds uploads, and takes no files; send the file to serve, or give this job another --stage and --task", ErrRefused, stageURL)
}

// CheckTakesUploads refuses a stage of files, whose format an upload would replace.
func (s *Summary) CheckTakesUploads(stageURL string) error {
	if !s.HasTakenLines() && len(s.Pending)+len(s.Unsettled) == 0 || s.Spec.InputFormat.IsServed {
		return nil
	}
	return fmt.Errorf("%w: the stage %s holds files, and takes no uploads; give serve another --stage and --task", ErrRefused, stageURL)
}
