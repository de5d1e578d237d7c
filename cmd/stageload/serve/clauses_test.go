package serve

import "testing"

func TestAdviceNamesClausesAndLeavesValuesAlone(t *testing.T) {
	for message, want := range map[string]string{
		`line 3: id is "--encoding", which is no number`:                       `line 3: id is "--encoding", which is no number`,
		`name is "a\"--ignore-lines\xff"; name it with --encoding`:             `name is "a\"--ignore-lines\xff"; name it with CHARACTER SET`,
		`add --fields-enclosed-by '"'; otherwise add --fields-enclosed-by '"'`: `add FIELDS ENCLOSED BY '"'; otherwise add FIELDS ENCLOSED BY '"'`,
		"there is no column `--encoding`; check --ignore-lines":                "there is no column `--encoding`; check IGNORE … LINES",
	} {
		if got := asClauses(message); got != want {
			t.Errorf("asClauses(%s) = %s, want %s", message, got, want)
		}
	}
}
