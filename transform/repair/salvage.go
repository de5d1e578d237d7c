package repair

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/upkeep"
	"stageload/transform/source"
)

// NewSalvage returns a search for what the inputs can still give of lost chunks. It looks for them as Rebuild
// does, and changes nothing in the stage.
func (j Job) NewSalvage() upkeep.Salvage {
	r := j.newRepairWithRotations()
	return func(ctx context.Context, found upkeep.Inspection) (upkeep.Salvaged, error) {
		defer r.kept.Close()
		return r.salvage(ctx, found)
	}
}

// addRemnants gives the stage a remnant for each loss that lacks only removed rows and those that the user has
// given up. It returns the other losses, and a cause for them if it has found one.
func (r *repair) addRemnants(ctx context.Context, found upkeep.Inspection, cause error) (_ []upkeep.Loss, _, err error) {
	if len(found.Manifest.Inputs) == 1 || !found.IsForLoad {
		return found.Losses, cause, nil
	}
	salvaged, err := r.salvage(ctx, found)
	remaining := slices.DeleteFunc(slices.Clone(found.Losses), func(l upkeep.Loss) bool {
		remnant := salvaged.Remnants[l.File]
		if remnant == nil {
			return false
		}
		if err := checkGivenUp(remnant, found.Lost.GoneFiles(l.TableChunk)); err != nil {
			cause = err
			remnant.Close()
			return false
		}
		r.job.Stage.AddRemnant(remnant)
		return true
	})
	return remaining, cause, err
}

// checkGivenUp refuses a remnant unless it lacks just the inputs that are given up. Withdrawals, verify and the
// search for lost rows all take that record for what the table has.
func checkGivenUp(remnant *stage.Remnant, givenUp []int) error {
	manifest := remnant.Kept.Manifest
	for _, file := range remnant.Gone {
		if !slices.Contains(givenUp, file) {
			return fmt.Errorf("the input %s is gone, or has changed", manifest.Input(file).URL)
		}
	}
	for _, rows := range remnant.Kept.Subtotals {
		if slices.Contains(givenUp, rows.File) {
			return fmt.Errorf("the input %s is back, but was given up together with one that is still gone; put that back too, or move this one away",
				manifest.Input(rows.File).URL)
		}
	}
	return nil
}

// salvage runs a part again with only those of its inputs that have kept rows and are intact.
func (r *repair) salvage(ctx context.Context, found upkeep.Inspection) (salvaged upkeep.Salvaged, err error) {
	p := r.newReplay(found.Part, found.Manifest)
	if p.proven, err = p.prove(ctx, found.KeptInputs()); err != nil || len(p.proven) == 0 {
		return salvaged, err
	}
	p.isWanted = func(o ledger.Outcome) bool { return p.proven[o.File] != "" }
	salvaged.Intact = slices.Sorted(maps.Keys(p.proven))
	if p.env, err = r.job.EnvOf(found.Part.Batch.Spec); p.env == nil {
		return salvaged, fmt.Errorf("part %s: %w", found.Part.ID, err)
	} else if err != nil {
		return salvaged, nil // No checksum might show that a remnant has other values, so none is made.
	}
	out, err := upkeep.NewSalvager(ctx, r.job.Stage, found, salvaged.Intact, r.job.SortSpace.TmpDir)
	if err != nil {
		return salvaged, err
	}
	defer out.Close()
	if err := r.encodeAgain(ctx, found.Part, p, func(frame *chunk.Frame) (bool, error) { return false, out.Add(frame) }); err != nil {
		return salvaged, err
	}
	salvaged.Remnants = out.Finish()
	return salvaged, nil
}

// prove returns where the lines of some inputs are, by their file numbers. Only an input's recorded hash
// counts, since a remnant may have no checksum of its own.
func (p *replay) prove(ctx context.Context, inputs []ledger.Outcome) (map[int]string, error) {
	proven := map[int]string{}
	for _, o := range inputs {
		_, err := p.kept.Use(ctx, p.inputFormat, o.Input, func(open *source.OpenInput) (_ ledger.Outcome, err error) {
			proven[o.File], err = p.locator.search(ctx, o, open.Records)
			return ledger.Outcome{}, err
		})
		if isLost(err) {
			delete(proven, o.File)
		} else if err != nil {
			return nil, fmt.Errorf("read %s: %w", o.URL, err)
		}
	}
	return proven, nil
}
