// Package report prints, saves and draws what the benchmarks find.
package report

import (
	"fmt"
	"slices"
)

// A Finding is one line of the report.
type Finding struct {
	Row    string `json:"row"` // the name by which -only picks it
	Log    string `json:"log"`
	What   string `json:"what"`
	Beside string `json:"beside,omitempty"`
	Unit   string `json:"unit"`
	// Ours has a value for each round. Baseline may have fewer, or none, and then the target bounds Ours itself.
	Ours     []float64 `json:"ours"`
	Baseline []float64 `json:"baseline,omitempty"`
	// BySpeed says that the ratio is the baseline's time to ours, and not ours to the baseline's.
	BySpeed bool   `json:"by_speed,omitempty"`
	Target  Target `json:"target,omitzero"`
}

// A Target bounds a finding's ratio on one side. The zero value is no target.
type Target struct {
	AtLeast float64 `json:"at_least,omitempty"`
	AtMost  float64 `json:"at_most,omitempty"`
}

// Median returns the middle of some values.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (f Finding) String() string {
	ours := Median(f.Ours)
	low, high := f.spread()
	figures := fmt.Sprintf("%s: %.2f %s (%.2f to %.2f)", f.What, ours, f.Unit, low, high)
	if len(f.Baseline) > 0 {
		relation := "times as much"
		if f.BySpeed {
			relation = "times as fast"
		}
		figures = fmt.Sprintf("%.2f %s (%.2f to %.2f): %s, %.2f %s, beside %s, %.2f %s",
			f.ratio(), relation, low, high, f.What, ours, f.Unit, f.Beside, Median(f.Baseline), f.Unit)
	}
	verdict, target := f.Target.judge(f.ratio())
	return fmt.Sprintf("%-6s %-14s %-14s %-13s %s", verdict, f.Row, f.Log, target, figures)
}

// ratio is that of the medians.
func (f Finding) ratio() float64 {
	if len(f.Baseline) == 0 {
		return Median(f.Ours)
	}
	return f.divide(Median(f.Ours), Median(f.Baseline))
}

// spread returns the lowest and the highest ratio of a round. The baseline's last round stands in for those that it lacks.
func (f Finding) spread() (low, high float64) {
	ratios := slices.Clone(f.Ours)
	if len(f.Baseline) > 0 {
		for round, ours := range f.Ours {
			ratios[round] = f.divide(ours, f.Baseline[min(round, len(f.Baseline)-1)])
		}
	}
	return slices.Min(ratios), slices.Max(ratios)
}

func (f Finding) divide(ours, baseline float64) float64 {
	if f.BySpeed {
		return baseline / ours
	}
	return ours / baseline
}

func (t Target) judge(ratio float64) (verdict, target string) {
	var met bool
	switch {
	case t.AtLeast > 0:
		met, target = ratio >= t.AtLeast, fmt.Sprint("at least ", t.AtLeast)
	case t.AtMost > 0:
		met, target = ratio <= t.AtMost, fmt.Sprint("at most ", t.AtMost)
	default:
		return "", "no target"
	}
	if !met {
		return "MISSED", target
	}
	return "met", target
}
