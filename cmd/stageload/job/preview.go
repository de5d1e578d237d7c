package job

import (
	"context"
	"slices"
	"strings"

	"stageload/cmd/stageload/job/status"
	"stageload/stage/specs"
	"stageload/transform"
)

const (
	// largeTable is about 20 million rows of 1 KB, past which InnoDB's tree gains a fourth level.
	largeTable  = 20e9
	previewRows = 5
)

// PreviewResult is what Transform would make of the inputs, judged by a sample.
type PreviewResult struct {
	Format          string             `json:"format"`
	Inputs          int                `json:"inputs"`
	Known           int                `json:"known_inputs"`
	Bytes           int64              `json:"bytes"`
	Sampled         int64              `json:"sampled_lines"`
	Rejects         int64              `json:"sampled_rejects"`
	Where           string             `json:"where,omitempty"`
	Filtered        int64              `json:"sampled_filtered"`
	Expired         int64              `json:"sampled_expired"`
	Horizon         string             `json:"horizon,omitempty"`
	Masking         specs.Masking      `json:"masking,omitzero"`
	Causes          []string           `json:"causes,omitempty"`
	SetAside        []status.InputNote `json:"set_aside"`
	Columns         []string           `json:"columns"`
	Rows            [][]*string        `json:"first_rows"`
	DDL             []string           `json:"ddl"`
	Tables          []TableEstimate    `json:"tables"`
	Spread          *status.Spread     `json:"spread,omitempty"`
	SuggestedShards int                `json:"suggested_shards,omitempty"`
}

// TableEstimate is how much a table would get.
type TableEstimate struct {
	Table string `json:"table"`
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`
}

// Preview reads a sample of the inputs, and changes nothing.
func Preview(ctx context.Context, j *Job) (Result, error) {
	s, err := j.open(ctx)
	r := Result{Misread: s.newlyMisread}
	if err != nil {
		return r, err
	}
	j = new(*j) // a table's columns are for this call alone
	if err := j.adoptTable(ctx, s.summary); err != nil {
		return r, err
	}
	preview, err := j.Transform.Preview(ctx, s.summary)
	if err != nil {
		return r, err
	}
	r.Preview = summarizePreview(preview)
	if j.Load.NoCreate {
		r.Preview.DDL = slices.DeleteFunc(r.Preview.DDL, func(ddl string) bool { return strings.HasPrefix(ddl, "CREATE TABLE") })
	}
	return r, nil
}

func summarizePreview(preview *transform.Preview) *PreviewResult {
	layout := preview.Spec.Layout
	r := &PreviewResult{
		Format: preview.Spec.InputFormat.Format, Inputs: preview.Inputs, Known: preview.Known, Bytes: preview.Bytes,
		Sampled: preview.Sampled.Lines, Rejects: preview.Sampled.Rejects, Expired: preview.Sampled.Expired, Causes: preview.Causes, Masking: preview.Spec.Masking,
		Where: preview.Spec.Where, Filtered: preview.Sampled.Filtered,
		SetAside: status.InputNotes(preview.SetAside), Columns: layout.ColumnNames(), DDL: layout.Statements(),
	}
	if preview.Horizon > 0 {
		r.Horizon = preview.Horizon.String()
	}
	for _, row := range preview.Rows[:min(len(preview.Rows), previewRows)] {
		values := make([]*string, len(row))
		for i, value := range row {
			if value != nil {
				values[i] = new(string(value))
			}
		}
		r.Rows = append(r.Rows, values)
	}
	var total, largest int64
	var rows []int64
	for shard, t := range preview.Tables {
		r.Tables = append(r.Tables, TableEstimate{Table: layout.Label(shard), Rows: t.Rows, Bytes: t.Bytes})
		total, largest = total+t.Bytes, max(largest, t.Bytes)
		rows = append(rows, t.Rows)
	}
	r.Spread = status.NewSpread(layout, rows, preview.Sampled.Rows)
	if largest > largeTable {
		r.SuggestedShards = max(int((total+largeTable-1)/largeTable), int(largest*int64(len(r.Tables))/largeTable)+1)
	}
	return r
}
