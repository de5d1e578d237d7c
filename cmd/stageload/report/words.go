package report

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// count writes a number with its noun, like "1 row" or "1,000 rows".
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

func batches(n int) string { return english.Plural(n, "batch", "batches") }

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// pace writes how long some bytes took, like "1.2 GB in 4.1s, 293 MB/s".
func pace(bytes int64, seconds float64) string {
	took := time.Duration(seconds * float64(time.Second))
	if took > time.Second {
		took = took.Round(100 * time.Millisecond)
	}
	return fmt.Sprintf("%s in %s, %s/s", size(bytes), took.Round(time.Millisecond), size(int64(float64(bytes)/max(seconds, 0.001))))
}
