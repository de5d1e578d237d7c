package transform

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/encode"
	"stageload/transform/logformat/registry"
	"stageload/transform/pathfield"
	"stageload/transform/refresh"
	"stageload/transform/setup"
)

// samplesAtOnce is how many inputs are sampled side by side, since each takes a store's round trip.
const samplesAtOnce = 16

// NewUnreadFields is UnreadFields for the inputs that a stage does not know yet. If they name their fields, it looks at each.
func (j *Job) NewUnreadFields(ctx context.Context, sum *stage.Summary, spec specs.Spec) ([]string, error) {
	r := j.newRun()
	files, err := r.findInputs(ctx)
	if err != nil {
		return nil, err
	}
	r.loadHistory(sum, spec)
	files = slices.DeleteFunc(slices.Clone(r.withoutOlderExports(files)), r.history.Knows)
	if !registry.NamesItsFields(spec.InputFormat.Format) || spec.InputFormat.IsPositional() {
		files = firstAndLast(files)
	}
	return r.unreadFields(ctx, spec, files)
}

func firstAndLast(files []store.File) []store.File {
	if len(files) <= 2 {
		return files
	}
	return []store.File{files[0], files[len(files)-1]}
}

// unreadFields returns the fields that the starts of some files have, and no column of a spec reads.
func (r *run) unreadFields(ctx context.Context, spec specs.Spec, files []store.File) ([]string, error) {
	var found ledger.Assumptions
	for some := range slices.Chunk(files, samplesAtOnce) {
		samples := make([][]byte, len(some))
		group, ctx := errgroup.WithContext(ctx)
		for i, file := range some {
			own := r.job.newRun() // for its notes
			group.Go(func() (err error) {
				samples[i], _, err = own.sample(ctx, file, specs.InputFormat{Encoding: spec.InputFormat.Encoding}, setup.SampleBytes)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		unread, err := encode.UnreadFields(spec, samples)
		if err != nil {
			return nil, err
		}
		found.Add(ledger.Assumptions{UnreadFields: unread})
	}
	return found.UnreadFields, nil
}

// withoutOlderExports leaves out the files that --contents latest never loads, so that their fields decide nothing.
func (r *run) withoutOlderExports(files []store.File) []store.File {
	if !r.job.Refresh.IsWanted || r.job.Refresh.Contents != refresh.Latest {
		return files
	}
	var found refresh.Findings
	for _, file := range files {
		found.Listed = append(found.Listed, ledger.FileVersion{URL: file.URL, Version: file.Version})
	}
	if latest := refresh.Choose(found, refresh.Latest).Files; len(latest) > 0 {
		return latest.Among(files)
	}
	return files
}

// FolderFields returns a function that reports whether Hive's folders give the first input a field of some name.
func (j *Job) FolderFields(ctx context.Context) (func(name string) bool, error) {
	r := j.newRun()
	files, err := r.findInputs(ctx)
	files = r.withoutOlderExports(files)
	return func(name string) bool {
		return len(files) > 0 && pathfield.Offers(files[0].URL, name) && !pathfield.Offers("", name)
	}, err
}
