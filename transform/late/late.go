// Package late keeps deliveries in the order of the dates in their paths, with no I/O. Where the last
// row of a key stays, a file that loads after a later one would bring old values back.
package late

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"stageload/stage/store"
	"stageload/transform/refresh"
)

// layouts are the readings of a date such as 04.03.2025.
var layouts = [...]string{"2-1-2006", "1-2-2006"}

var toDashes = strings.NewReplacer(".", "-", "_", "-")

// delivery is a file with a date in its path.
type delivery struct {
	url   string
	index int // among the paths that it came from
	// times has its date under each of the layouts, or zero where that does not fit.
	times [len(layouts)]time.Time
}

// series is the deliveries whose paths differ before their dates only in numbers.
type series []delivery

func groupBySeries(urls []string) map[string]series {
	all := map[string]series{}
	for i, url := range urls {
		date, at, name := refresh.DateOf(url)
		date = toDashes.Replace(date)
		if at.IsZero() {
			at, _ = time.Parse("2006-01", date) // zero unless it is a month
		}
		d := delivery{url: url, index: i}
		for reading, layout := range layouts {
			d.times[reading] = at
			if at.IsZero() {
				d.times[reading], _ = time.Parse(layout, date) // zero unless it fits
			}
		}
		if !d.times[0].IsZero() || !d.times[1].IsZero() {
			all[name] = append(all[name], d)
		}
	}
	return all
}

// readings returns the positions of the layouts that fit every delivery.
func (s series) readings() (fitting []int) {
	for reading := range layouts {
		if !slices.ContainsFunc(s, func(d delivery) bool { return d.times[reading].IsZero() }) {
			fitting = append(fitting, reading)
		}
	}
	return fitting
}

// sorted returns the series by date, or as it is if its dates can be read in two orders.
func (s series) sorted() series {
	sorted := s
	for i, reading := range s.readings() {
		byDate := slices.Clone(s)
		slices.SortStableFunc(byDate, func(a, b delivery) int { return a.times[reading].Compare(b.times[reading]) })
		if i > 0 && !slices.Equal(byDate, sorted) {
			return s
		}
		sorted = byDate
	}
	return sorted
}

// Sort returns the files with each series in the order of its dates. Other files keep their positions.
func Sort(files []store.File) []store.File {
	urls := make([]string, len(files))
	for i, file := range files {
		urls[i] = file.URL
	}
	sorted := slices.Clone(files)
	for _, s := range groupBySeries(urls) {
		for i, d := range s.sorted() {
			sorted[s[i].index] = files[d.index]
		}
	}
	return sorted
}

// Find returns why each of the planned paths is late that is. Both lists are in the order of loading.
// It calls staged only if a planned path has a date.
func Find(planned []string, staged func() []string) (notes map[string]string) {
	if len(groupBySeries(planned)) == 0 {
		return nil
	}
	before := staged()
	notes = map[string]string{}
	for _, s := range groupBySeries(slices.Concat(before, planned)) {
		for _, reading := range s.readings() {
			newest := s[0]
			for _, d := range s {
				if !d.times[reading].Before(newest.times[reading]) {
					newest = d
				} else if d.index >= len(before) {
					notes[d.url] = explain(newest.url)
				}
			}
		}
	}
	return notes
}

func explain(newest string) string {
	return fmt.Sprintf("it would load after %s, whose path gives a later date, and could bring old values back. "+
		"If no later file has any of its keys, pass --allow-late. Otherwise load it with --allow-late, and then load the later files again: "+
		"copy them to new names, and run those copies alone with --identity path --allow-late", newest)
}
