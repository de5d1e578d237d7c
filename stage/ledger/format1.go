package ledger

import (
	"fmt"
	"slices"

	"stageload/stage/specs"
)

// The release that wrote format 1 lost the settings whose value is zero when it read its
// checkpoint, and wrote its later batches without them. A spec's ID fixes those settings, so
// what an earlier batch with the same ID has is what was asked for.

// Misread is a stretch of an input that was staged without some of the stage's settings.
type Misread struct {
	URL       string   `json:"input"`
	FirstLine int64    `json:"first_line"`
	LastLine  int64    `json:"last_line"`
	Settings  []string `json:"settings"`
}

// RestoreZeros returns the batch with the settings that it has lost since the one before, and
// the inputs that were staged without them.
func (b *Batch) RestoreZeros(before specs.Spec, manifests []*Manifest) (_ *Batch, misread []Misread) {
	restored, lost := b.withZerosOf(before)
	for _, m := range manifests {
		if len(lost) == 0 || m == nil || m.Version > 1 {
			continue
		}
		for _, o := range m.Inputs {
			if o.Taken() && o.Lines > 0 {
				misread = append(misread, Misread{URL: o.URL, FirstLine: o.From.Lines + 1, LastLine: o.From.Lines + o.Lines, Settings: lost})
			}
		}
	}
	return restored, misread
}

// AsStaged returns the batch with the settings under which one of its parts was staged, or with
// no manifest will be.
func (b *Batch) AsStaged(m *Manifest, current specs.Spec) *Batch {
	if m != nil && m.Version == 1 {
		return b
	}
	restored, _ := b.withZerosOf(current)
	return restored
}

// withZerosOf returns the batch with the settings that it lacks and another spec of its stage
// has, and names them.
func (b *Batch) withZerosOf(whole specs.Spec) (_ *Batch, lost []string) {
	if b.Version > 1 || b.Spec.ID != whole.ID || b.Spec.IsUndecided() {
		return b, nil
	}
	restored := *b
	spec := &restored.Spec
	asked := whole.InputFormat.Dialect.Options()
	for i, option := range spec.InputFormat.Dialect.Options() {
		if option.Value == "" && asked[i].Value != "" {
			lost = append(lost, fmt.Sprintf("--%s %s", option.Flag, asked[i].Value))
		}
	}
	spec.InputFormat.Dialect = spec.InputFormat.Dialect.Over(whole.InputFormat.Dialect)
	if shard := whole.Layout.Routing.Default; shard != nil && spec.Layout.Routing.Default == nil {
		spec.Layout.Routing.Default = shard
		lost = append(lost, fmt.Sprintf("--default-shard %d", *shard))
	}
	// Without a constant, that release refused to go on, so no batch lacks one.
	spec.Sources = slices.Clone(spec.Sources)
	for i := range min(len(spec.Sources), len(whole.Sources)) {
		if value := whole.Sources[i].Default; value != nil && spec.Sources[i].Default == nil {
			spec.Sources[i].Default = value
			lost = append(lost, fmt.Sprintf("the default %q of the column %s", *value, spec.Layout.Columns[i].Name))
		}
	}
	return &restored, lost
}
