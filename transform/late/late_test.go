package late_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"stageload/stage/store"
	"stageload/transform/late"
)

func TestFind(t *testing.T) {
	for _, c := range []struct{ staged, planned, want string }{
		{"o-2025-03-01.csv o-2025-03-03.csv", "o-2025-03-02.csv.gz o-2025-03-04.csv", "o-2025-03-02.csv.gz"},
		{"dt=2025-03-03/part-0.csv", "dt=2025-03-02/part-1.csv dt=2025-03-03/part-1.csv", "dt=2025-03-02/part-1.csv"},
		{"", "o-2025-03-03.csv o-2025-03-02.csv", "o-2025-03-02.csv"},
		{"o-2025-03-04.csv o-2025-03-05.csv", "o-2025-03-04-fixed.csv", "o-2025-03-04-fixed.csv"},
		{"o-2025-03.csv", "o-2025-02.csv", "o-2025-02.csv"},
		{"eu-2025-03-03.csv part-2.csv", "us-2025-03-02.csv part-1.csv", ""},
		{"o-2025-03-03.csv o-2025-03-02.csv", "o-2025-03-04.csv", ""},
		{"o-28.02.2025.csv o-12.03.2025.csv", "o-01.04.2025.csv", ""},
		{"o-02-28-2025.csv o-04-01-2025.csv", "o-03-12-2025.csv", "o-03-12-2025.csv"},
		{"o-12.03.2025.csv", "o-01.04.2025.csv", "o-01.04.2025.csv"},
	} {
		notes := late.Find(strings.Fields(c.planned), func() []string { return strings.Fields(c.staged) })
		if got := strings.Join(slices.Sorted(maps.Keys(notes)), " "); got != c.want {
			t.Errorf("of %q after %q, %q are late, want %q", c.planned, c.staged, got, c.want)
		}
	}
}

func TestSort(t *testing.T) {
	for names, want := range map[string]string{
		"o-01.03.2025.csv notes.csv o-28.02.2025.csv": "o-28.02.2025.csv notes.csv o-01.03.2025.csv",
		"o-01-01-2026.csv o-12-31-2025.csv":           "o-12-31-2025.csv o-01-01-2026.csv",
		"o-01.04.2025.csv o-12.03.2025.csv":           "o-01.04.2025.csv o-12.03.2025.csv",
		"1-20250301 1-20250302 2-20250301":            "1-20250301 2-20250301 1-20250302",
	} {
		var files []store.File
		for name := range strings.FieldsSeq(names) {
			files = append(files, store.File{URL: name})
		}
		var got []string
		for _, file := range late.Sort(files) {
			got = append(got, file.URL)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gives %v, want %s", names, got, want)
		}
	}
}
