package main

import (
	"context"
	"fmt"
	"slices"

	"stageload/scripts/benchmark/database"
	"stageload/scripts/benchmark/meter"
)

// A contender is one side of a comparison. Each call of run is one measurement.
type contender struct {
	name   string
	run    func(context.Context) (sample, error)
	isSlow bool // it takes part in -slow-rounds only
}

// timed returns a contender whose samples are its usage alone.
func timed(name string, run func(context.Context) (meter.Usage, error)) contender {
	return contender{name: name, run: func(ctx context.Context) (sample, error) {
		u, err := run(ctx)
		return sample{Usage: u}, err
	}}
}

// A sample is one measurement. Only a loadComparison fills in more than the usage.
type sample struct {
	meter.Usage
	server     database.Work
	tableBytes int64
}

func (s sample) seconds() float64   { return s.Wall.Seconds() }
func (s sample) coresBusy() float64 { return s.CPU.Seconds() / s.Wall.Seconds() }
func (s sample) peakMiB() float64   { return mebibytes(s.PeakBytes) }
func (s sample) tableMiB() float64  { return mebibytes(s.tableBytes) }

func mebibytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }

func (s sample) String() string {
	text := fmt.Sprintf("%6.2f s; CPU: client %.2f", s.seconds(), s.CPU.Seconds())
	if s.server == (database.Work{}) {
		return text
	}
	return text + fmt.Sprintf(", server %.2f; all connections: LOAD DATA %.2f, ALTER %.2f; %.0f MiB",
		s.server.CPU.Seconds(), s.server.Loading.Seconds(), s.server.Indexing.Seconds(), s.tableMiB())
}

// samples are those of one contender, by round.
type samples []sample

func (s samples) each(measure func(sample) float64) []float64 {
	values := make([]float64, len(s))
	for round := range s {
		values[round] = measure(s[round])
	}
	return values
}

func (s samples) seconds() []float64 { return s.each(sample.seconds) }

// peakMiB returns one value, the most memory that any run took.
func (s samples) peakMiB() []float64 { return []float64{slices.Max(s.each(sample.peakMiB))} }

// interleave runs each contender once a round and returns their samples, in the order given. The order of running is
// reversed every round, so that a machine that drifts favours neither.
func (t *trial) interleave(ctx context.Context, contenders ...contender) ([]samples, error) {
	all := make([]samples, len(contenders))
	for round := range t.rounds {
		order := slices.All(contenders)
		if round%2 == 1 {
			order = slices.Backward(contenders)
		}
		for i, c := range order {
			if c.isSlow && round >= t.slowRounds {
				continue
			}
			s, err := c.run(ctx)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			fmt.Printf("  round %d: %-40s %s\n", round+1, c.name, s)
			all[i] = append(all[i], s)
		}
	}
	return all, nil
}
