package transformtest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"stageload/stage/ledger"
	"stageload/transform"
	"stageload/transform/setup"
)

// Notes returns a line for each file that a run has noted.
func Notes(result transform.Result) (notes []string) {
	for _, o := range result.Noted {
		notes = append(notes, fmt.Sprintf("%s %s: %s", o.Verdict, o.URL, o.Note))
	}
	return notes
}

// WantRun runs transform, and checks its rows and the verdicts that it notes.
func WantRun(t *testing.T, site *Site, rows, rejects int64, verdicts ...ledger.Verdict) transform.Result {
	t.Helper()
	result, err := site.Run(t)
	if errors.Is(err, transform.ErrSetAside) != (len(result.Having(ledger.SetAside)) > 0) || err != nil && !errors.Is(err, transform.ErrSetAside) ||
		result.Rows != rows || result.Rejects != rejects || len(result.Noted) != len(verdicts) {
		t.Fatalf("got %+v, %q, %v; want %d rows, %d rejects and %q", result.Counts, Notes(result), err, rows, rejects, verdicts)
	}
	for i, o := range result.Noted {
		if o.Verdict != verdicts[i] {
			t.Fatalf("%s is %s (%s), want %s", o.URL, o.Verdict, o.Note, verdicts[i])
		}
	}
	return result
}

// WantStop runs a job that must be refused or set an input aside, for some reason, and stage no row.
func WantStop(t *testing.T, site *Site, reason string) {
	t.Helper()
	result, err := site.Run(t)
	if !errors.Is(err, setup.ErrSettings) && !errors.Is(err, transform.ErrSetAside) || result.Rows > 0 {
		t.Fatalf("got %v and the rows %q, want a stop for %q", err, site.Rows(t), reason)
	}
	said := []string{err.Error()}
	for _, noted := range result.Noted {
		said = append(said, noted.Note)
	}
	if got := strings.Join(said, "\n"); !strings.Contains(got, reason) {
		t.Errorf("got %s\nwant %s", got, reason)
	}
}

// WantSetAside checks that one input is set aside with a note, on every run and in the stage.
func WantSetAside(t *testing.T, site *Site, note string) {
	t.Helper()
	for range 2 {
		if got := WantRun(t, site, 0, 0, ledger.SetAside).Noted[0].Note; !strings.Contains(got, note) {
			t.Fatalf("the note is %q, want %q", got, note)
		}
	}
	if _, sum := site.Open(t); len(sum.SetAside()) != 1 {
		t.Fatalf("the stage has %d inputs set aside", len(sum.SetAside()))
	}
}

// WantEachLineOnce checks that the stage has so many rows, no two of them for the same line.
func WantEachLineOnce(t *testing.T, site *Site, lines int) {
	t.Helper()
	var got, want []string
	for _, row := range site.Rows(t) {
		got = append(got, fmt.Sprint(row["url"], row["bytes"], row["user_agent"]))
	}
	for n := 1; n <= lines; n++ {
		want = append(want, fmt.Sprintf("/w/%d%[1]dt/1", n))
	}
	slices.Sort(got)
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" || len(site.Rejects(t)) > 0 {
		t.Errorf("rejects: %+v\n-written +staged:\n%.2000s", site.Rejects(t), diff)
	}
}

// WantColumn checks one column of all staged rows.
func WantColumn(t *testing.T, site *Site, column string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, site.Column(t, column)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", column, diff)
	}
}

// WantError checks the kind of an error, and that its message has a text.
func WantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %v with %q", err, kind, text)
	}
}
