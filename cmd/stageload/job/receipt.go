package job

import (
	"cmp"
	"context"
	"slices"

	"stageload/cmd/stageload/job/lines"
	"stageload/loadinfile/markers"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/upkeep"
)

// MostListed is how many rejects a receipt lists. It is MySQL's default for max_error_count.
const MostListed = 1024

// Receipt is what has become of an upload that every shard has committed.
type Receipt struct {
	// Input and File are its URL and its file number.
	Input string
	File  int
	// IsRetry says that it repeats an earlier upload, whose counts these are.
	IsRetry bool
	Staged  ledger.Counts
	Loaded  markers.Outcome
	// Rejects are its first rejects and refused rows, by line. A retry lists none.
	Rejects []lines.Reject

	// isGivenUp says of a retry that the user has accepted the loss of some of its rows.
	isGivenUp bool
}

// Records counts the lines that held data.
func (r Receipt) Records() int64 { return r.Staged.Parsed() + r.Staged.Rejects }

// Stored counts the rows that the tables have taken, whether they were new or took the place of others.
func (r Receipt) Stored() int64 { return r.Staged.Rows - r.Loaded.Skipped - r.Loaded.Refused }

// readReceipt goes by the markers, since other runs may have loaded some of the upload's chunks.
func (j *Job) readReceipt(ctx context.Context, o ledger.Outcome, isRetry bool) (Receipt, error) {
	r, st := Receipt{Input: o.URL, File: o.File, IsRetry: isRetry, Staged: o.Counts}, j.Transform.Stage
	sum, err := st.Read(ctx)
	if err != nil {
		return r, err
	}
	parts, err := st.PartsOfFile(ctx, sum, o.File)
	if err != nil || len(parts) == 0 {
		return r, err
	}
	loaded, err := j.newLoader(st).ReadUploadOutcome(ctx, sum.Spec, parts[0].ID.Batch, MostListed)
	if err != nil {
		return r, err
	}
	r.Loaded = loaded.Outcome
	if isRetry {
		lost, err := upkeep.ReadLost(ctx, st)
		r.isGivenUp = lost.HasPart(parts[0].ID)
		return r, err
	}
	if r.Rejects, err = firstRejects(ctx, st, sum, parts[0]); err != nil {
		return r, err
	}
	for _, row := range loaded.FirstRefused {
		r.Rejects = append(r.Rejects, lines.Reject{Input: row.Input, Line: row.Line(), Reason: row.Error, Table: row.Table})
	}
	slices.SortFunc(r.Rejects, func(a, b lines.Reject) int { return cmp.Compare(a.Line, b.Line) })
	r.Rejects = r.Rejects[:min(len(r.Rejects), MostListed)]
	return r, nil
}

func firstRejects(ctx context.Context, st *stage.Stage, sum *stage.Summary, part ledger.Part) (rejects []lines.Reject, err error) {
	m, err := st.Ledger.Manifest(ctx, part)
	if err != nil {
		return nil, err
	}
	for kept, err := range st.KeptLines(ctx, sum, m, 0) {
		if err != nil || len(rejects) == MostListed {
			return rejects, err
		}
		if kept.Reason != "" {
			rejects = append(rejects, lines.Reject{Input: kept.URL, Line: kept.Line, Reason: kept.Reason})
		}
	}
	return rejects, nil
}
