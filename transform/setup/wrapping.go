package setup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/filename"
	"stageload/transform/logformat/registry"
	"stageload/transform/logformat/unwrap"
)

// How far into a wrapped log its first request is looked for. Less of standard input can be read twice.
const (
	mostSampled        = 64 << 20
	mostSampledOfStdin = 4 << 20
)

// withWrapping lays the settings over a reading's wrapping.
func (s Settings) withWrapping(r specs.InputFormat) (specs.InputFormat, error) {
	w := &r.Wrapping
	w.Stderr = cmp.Or(s.Stderr, w.Stderr)
	switch s.Unwrap {
	case "":
	case registry.Auto:
		if !s.isLive {
			*w = specs.Wrapping{Stderr: w.Stderr}
		}
	case specs.NoWrapper:
		w.Wrapper, w.IsGiven = "", true
	default:
		if _, err := unwrap.Lookup(s.Unwrap); err != nil {
			return r, fmt.Errorf("%w: --unwrap: %w", ErrSettings, err)
		}
		w.Wrapper, w.IsGiven = s.Unwrap, true
	}
	if w.Wrapper != "" {
		r.Fields = unwrap.WithoutFields(r.Fields)
	}
	return r, nil
}

// inferFrom completes a reading from a file's sample. It reads on while a wrapped log shows no rows,
// and returns the sample that it ends with.
func (d Decider) inferFrom(ctx context.Context, reading specs.InputFormat, file store.File, sample []byte) (specs.InputFormat, []byte, error) {
	most := mostSampled
	if file.URL == filename.Stdin {
		most = mostSampledOfStdin
	}
	for size := SampleBytes; ; size *= 16 {
		complete, err := registry.InferWrapped(reading, sample)
		switch {
		case !showsNoRows(err) || len(sample) < size:
			return complete, sample, err
		case size == most && needsSample(reading) && errors.Is(err, registry.ErrNoRequests):
			return reading, sample, fmt.Errorf("its first %d MiB have only stderr or a server's messages; name the format with --format or --log-format, "+
				"or start with an input that has requests", most>>20)
		case size == most:
			return complete, sample, err
		}
		if sample, err = d.Sample(ctx, file, reading.Encoding, size*16); err != nil {
			return reading, nil, err
		}
	}
}

func showsNoRows(err error) bool {
	return errors.Is(err, registry.ErrNoRequests) || errors.As(err, new(registry.NoRowsError))
}

// awaitsWrapper reports whether a file is a container's by its name, and has too little yet to show its wrapper.
func awaitsWrapper(r specs.InputFormat, file store.File, sample []byte) bool {
	return !r.Wrapping.IsGiven && filename.Parse(file.URL).IsContainerLog() && !bytes.Contains(sample, []byte("\n")) && unwrap.Sniff(sample) == nil
}

// needsSample reports whether a reading has no columns until it has seen rows.
func needsSample(r specs.InputFormat) bool {
	return r.Format == registry.Auto || registry.NamesItsFields(r.Format)
}
