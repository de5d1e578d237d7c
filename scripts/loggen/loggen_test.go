package loggen

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func generate(t *testing.T, shape Shape, seed uint64, lines int) []byte {
	t.Helper()
	var log bytes.Buffer
	if err := New(shape, seed).Write(&log, lines); err != nil {
		t.Fatal(err)
	}
	return log.Bytes()
}

func TestSeedDecidesTheLog(t *testing.T) {
	log := generate(t, Wide, 1, 100)
	if !bytes.Equal(log, generate(t, Wide, 1, 100)) {
		t.Error("one seed gave two logs")
	}
	if bytes.Equal(log, generate(t, Wide, 2, 100)) {
		t.Error("two seeds gave one log")
	}
}

func TestShapesResembleRealLogs(t *testing.T) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		shape Shape
		ratio float64
	}{{Narrow, 6}, {Wide, 3}} {
		shape, ratio := tc.shape, tc.ratio
		t.Run(shape.Name, func(t *testing.T) {
			lines := 4_000_000 / shape.LineBytes
			log := generate(t, shape, 1, lines)
			near(t, "bytes a line", float64(len(log))/float64(lines), float64(shape.LineBytes), 0.05)
			rows := withIDs(log)
			near(t, "compression", float64(len(rows))/float64(len(encoder.EncodeAll(rows, nil))), ratio, 0.2)
		})
	}
}

// withIDs makes lines compress nearly as their staged rows do.
func withIDs(log []byte) (rows []byte) {
	id := 1_000_000_000
	for line := range bytes.Lines(log) {
		id++
		rows = fmt.Appendf(rows, "%d\t%s", id, line)
	}
	return rows
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	t.Logf("%s: %.1f", what, got)
	if math.Abs(got/want-1) > tolerance {
		t.Errorf("%s is not within %.0f%% of %v", what, 100*tolerance, want)
	}
}

func TestEvenClientsHaveNoFavourite(t *testing.T) {
	const lines = 20_000
	busiest := func(shape Shape) int {
		log, counts := New(shape, 1), map[string]int{}
		for range lines {
			counts[log.nextRequest().client]++
		}
		return slices.Max(slices.Collect(maps.Values(counts)))
	}
	even := Narrow
	even.EvenClients = true
	if skewed, even := busiest(Narrow), busiest(even); skewed < lines/100 || even > lines/200 {
		t.Errorf("of %d requests, the busiest of skewed clients makes %d, and of even ones %d", lines, skewed, even)
	}
}
