package setup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/filename"
	"stageload/transform/logformat"
	"stageload/transform/logformat/jsonlines"
	"stageload/transform/logformat/registry"
)

const (
	// SampleBytes is how much of an input's text shows its format and fields.
	SampleBytes = 256 << 10
	// maxSamples is how many inputs with any text are tried before the format counts as unknown.
	maxSamples = 5
)

// infer completes a reading from the first input that tells enough. It reports false if the
// reading needs one for its format, fields or wrapper, and none does.
func (d Decider) infer(ctx context.Context, reading specs.InputFormat, files []store.File) (specs.InputFormat, bool, error) {
	reading, isDump, err := d.withDump(ctx, reading, files)
	if isDump || err != nil {
		return reading, isDump, err
	}
	var firstErr error
	tried, fallback, mustWait := 0, reading, false
	for _, file := range files {
		sample, err := d.Sample(ctx, file, reading.Encoding, SampleBytes)
		if len(sample) == SampleBytes && !bytes.Contains(sample, []byte("\n")) && file.URL != filename.Stdin {
			sample, err = d.Sample(ctx, file, reading.Encoding, logformat.MaxLine+SampleBytes)
		}
		if err != nil {
			return reading, false, err
		}
		if awaitsWrapper(reading, file, sample) {
			mustWait = true
			continue
		}
		if len(bytes.Trim(sample, "\x00\uFEFF \t\r\n")) == 0 {
			continue
		}
		complete, sample, err := d.inferFrom(ctx, reading, file, sample)
		if showsNoRows(err) && !needsSample(reading) {
			fallback.Wrapping = complete.Wrapping
			continue
		}
		if err == nil && d.Settings.Fields == nil {
			err = jsonlines.CheckKeys(complete, nil, registry.Messages(complete, sample))
		}
		if err == nil {
			if !registry.NamesItsFields(complete.Format) {
				complete.Fields = nil
			}
			return withFolders(complete, file.URL), true, nil
		}
		if errors.Is(err, registry.ErrOnlyHeader) || errors.Is(err, registry.ErrNoRequests) {
			// With no version, the note does not keep the file from being staged if another decides.
			d.Note(ledger.Input{URL: file.URL}.Judged(ledger.Waiting, err.Error()))
			continue
		}
		firstErr = cmp.Or(firstErr, fmt.Errorf("%w: %s: %w", ErrSettings, file.URL, d.withoutValues(err, reading)))
		tried++
		if tried == maxSamples {
			break
		}
	}
	if needsSample(reading) {
		return fallback, false, firstErr
	}
	if _, err := registry.New(fallback); err != nil {
		return fallback, false, fmt.Errorf("%w: %w", ErrSettings, err)
	}
	return fallback, !mustWait || fallback.Wrapping.IsGiven || fallback.Wrapping.Wrapper != "", firstErr
}

// checkAddedFields checks that the last inputs have the fields that a job adds to a stage.
func (d Decider) checkAddedFields(ctx context.Context, was specs.Spec, reading specs.InputFormat, files []store.File) error {
	err := d.checkAddedKeys(ctx, was.InputFormat, reading, files)
	if reading.Format == "json" && err == nil {
		return nil
	}
	lastFirst := slices.Clone(files)
	slices.Reverse(lastFirst)
	return cmp.Or(d.checkExpressionFields(ctx, was, reading, was.InputFormat.Fields, lastFirst), err)
}

// checkAddedKeys checks that the last inputs have the JSON keys that a job adds to a stage.
func (d Decider) checkAddedKeys(ctx context.Context, was, reading specs.InputFormat, files []store.File) error {
	isAdded := func(field string) bool { return !slices.Contains(was.Fields, field) }
	if reading.Format != "json" || d.Settings.Fields != nil || !slices.ContainsFunc(reading.Fields, isAdded) {
		return nil
	}
	var samples [][]byte
	for _, file := range files[max(len(files)-maxSamples, 0):] {
		sample, err := d.Sample(ctx, file, reading.Encoding, SampleBytes)
		if err != nil {
			return err
		}
		samples = append(samples, registry.Messages(reading, sample))
	}
	reading.Chosen = true // as the added ones are
	if err := jsonlines.CheckKeys(reading, was.Fields, bytes.Join(samples, []byte("\n"))); err != nil {
		return fmt.Errorf("%w: the last inputs: %w", ErrSettings, d.withoutValues(err, reading))
	}
	return nil
}
