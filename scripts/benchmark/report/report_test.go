package report

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestFindingShowsRatioRangeAndVerdict(t *testing.T) {
	ours := []float64{2, 1, 4}
	for _, c := range []struct {
		finding       Finding
		verdict, text string
	}{
		{Finding{Ours: ours, Baseline: []float64{6, 4, 4}, BySpeed: true, Target: Target{AtLeast: 2}}, "met", "2.00 times as fast (1.00 to 4.00)"},
		{Finding{Ours: ours, Baseline: []float64{4}, BySpeed: true, Target: Target{AtLeast: 2.1}}, "MISSED", "2.00 times as fast (1.00 to 4.00)"},
		{Finding{Ours: ours, Baseline: []float64{1}, Target: Target{AtMost: 1.1}}, "MISSED", "2.00 times as much (1.00 to 4.00)"},
		{Finding{Ours: ours, Unit: "MiB", Target: Target{AtMost: 2}}, "met", "2.00 MiB (1.00 to 4.00)"},
	} {
		if got := c.finding.String(); !strings.HasPrefix(got, c.verdict) || !strings.Contains(got, c.text) {
			t.Errorf("got %q, want %s and %q", got, c.verdict, c.text)
		}
	}
}

func TestChartShowsTheLastSavedFindingOfEachRow(t *testing.T) {
	dir := t.TempDir()
	first, second, svg := filepath.Join(dir, "first"), filepath.Join(dir, "second"), filepath.Join(dir, "chart.svg")
	speed := func(log string, times float64) Finding {
		return Finding{Row: "load", Log: log, Ours: []float64{1}, Baseline: []float64{times}, BySpeed: true}
	}
	if err := errors.Join(Save(first, speed("wide", 2)), Save(first, speed("narrow", 3)), Save(second, speed("wide", 4))); err != nil {
		t.Fatal(err)
	}
	findings, err := Read(first, second)
	if err != nil {
		t.Fatal(err)
	}
	if err := WriteChart(svg, []Section{{Baselines: []Baseline{{Row: "load"}, {Row: "not measured"}}}}, findings); err != nil {
		t.Fatal(err)
	}
	chart, err := os.ReadFile(svg)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := regexp.MustCompile(`[\d.]+×`).FindAllString(string(chart), -1), []string{"4.00×", "3.00×"}; !slices.Equal(got, want) {
		t.Errorf("the bars are %q, want %q", got, want)
	}
}
