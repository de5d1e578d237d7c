package shards

import "testing"

func TestHorizon(t *testing.T) {
	for _, c := range []struct {
		age         string
		unit        PartitionUnit
		today, want Day
	}{
		{"30d", Daily, 2024_03_31, 2024_03_01},
		{"1d", Daily, 2024_03_01, 2024_02_29},
		{"12w", Daily, 2024_03_25, 2024_01_01},
		{"30d", Monthly, 2024_03_30, 2024_02_01},
		{"30d", Monthly, 2024_03_31, 2024_03_01},
		{"6mo", Monthly, 2024_03_31, 2023_09_01},
		{"1mo", Monthly, 2023_03_31, 2023_02_01},
		{"1mo", Daily, 2023_03_31, 2023_02_28},
		{"36500mo", Daily, 2024_03_31, 0},
	} {
		age, err := ParseAge(c.age)
		if got := age.Horizon(c.unit, c.today); got != c.want || err != nil {
			t.Errorf("%s by %s on %s: got %s and %v, want %s", c.age, c.unit, c.today, got, err, c.want)
		}
	}
	for _, text := range []string{"", "30", "0d", "-1d", "30m", "36h", "1.5w", "d"} {
		if age, err := ParseAge(text); err == nil {
			t.Errorf("%q is read as %+v", text, age)
		}
	}
}

func FuzzParseAge(f *testing.F) {
	f.Add("30d")
	f.Add("36500mo")
	f.Fuzz(func(t *testing.T, text string) {
		const today = 2024_03_31
		if age, err := ParseAge(text); err == nil && age.Horizon(Daily, today) >= today {
			t.Errorf("%q would expire yesterday", text)
		}
	})
}
