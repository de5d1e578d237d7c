package assign_test

import (
	"strings"
	"testing"
	"time"

	"stageload/stage/specs"
	"stageload/transform/statement/assign"
)

func TestClockChanges(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ column, value, field, want string }{
		{"TIMESTAMP", "FROM_UNIXTIME(@a)", "1729989000", "2024-10-27 02:30:00+02:00"},
		{"TIMESTAMP", "FROM_UNIXTIME(@a)", "1729992600", "2024-10-27 02:30:00+01:00"},
		{"TIMESTAMP", "FROM_UNIXTIME(@a)", "1729994400", "2024-10-27 03:00:00"},
		{"DATETIME", "FROM_UNIXTIME(@a)", "1729992600", "2024-10-27 02:30:00"},
		{"DATETIME", "FROM_UNIXTIME(@a)", "2210000000", "2040-01-12 17:53:20"},
		{"DATETIME", "FROM_UNIXTIME(@a)", "2224000000", "after 2037"},
		{"TIMESTAMP", "at", "2024-10-27 01:59:59", "2024-10-27 01:59:59"},
		{"TIMESTAMP", "at", "2024-10-27 02:00:00+01:00", "the clocks show twice"},
		{"TIMESTAMP", "at", "2024-10-27 03:00:00", "2024-10-27 03:00:00"},
	} {
		o := optionsFor(t, specs.Statement{Set: "v = " + c.value}, []string{"@a", "at"}, map[string]string{"v": c.column, "at": "TIMESTAMP"})
		o.Zone = berlin
		e, err := assign.New(o)
		if err != nil {
			t.Fatal(err)
		}
		record := recordOf(o, []string{c.field, c.field})
		if err := e.Apply(record); err == nil && string(record[2]) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s of %s for a %s gives %q, %v; want %q", c.value, c.field, c.column, record[2], err, c.want)
		}
	}
}
