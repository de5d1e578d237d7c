package setup

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/logformat/registry"
)

// timezoneOrigin says whether the machine's zone is grounds to read times that name none as UTC.
// Any other zone is not taken, since logs are often loaded far from where they were written.
func (s Settings) timezoneOrigin() specs.TimezoneOrigin {
	zone, year := cmp.Or(s.MachineZone, time.Local), time.Now().Year()
	for _, month := range []time.Month{time.January, time.July} {
		if _, offset := time.Date(year, month, 1, 0, 0, 0, 0, zone).Zone(); offset != 0 {
			return specs.TimezoneUnknown
		}
	}
	return specs.TimezoneOfMachine
}

// askForTimezone refuses to make a stage of a log whose first times need a zone that nobody gave.
func (d Decider) askForTimezone(ctx context.Context, reading specs.InputFormat, files []store.File) error {
	if reading.TimezoneOrigin == specs.TimezoneGiven || registry.NamesItsFields(reading.Format) {
		return nil
	}
	if reading.TimezoneOrigin == specs.TimezoneOfMachine && reading.Format != "haproxy" { // only its lines can deny UTC
		return nil
	}
	for _, file := range files[:min(len(files), maxSamples)] {
		sample, err := d.Sample(ctx, file, reading.Encoding, SampleBytes)
		if err != nil {
			return err
		}
		if err := registry.CheckZone(reading, sample); err != nil {
			return fmt.Errorf("%w: %s: %w", ErrSettings, file.URL, err)
		}
	}
	return nil
}
