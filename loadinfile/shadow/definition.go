package shadow

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/timezone"
	"stageload/stage/specs"
)

// definition is what SHOW CREATE TABLE says of a table, in a form that a RENAME does not change.
type definition struct {
	// Body has the columns and indexes, and Options all that follows them.
	Body    string `json:"body"`
	Options string `json:"options"`
	// Checks are not in the body. There are none on MariaDB, where a copy keeps their names.
	Checks []check `json:"checks"`

	nextSerial uint64 // its AUTO_INCREMENT
}

var (
	checkLine     = regexp.MustCompile("^  CONSTRAINT `((?:[^`]|``)+)` (CHECK .*)$")
	autoIncrement = regexp.MustCompile(`^([^']*) AUTO_INCREMENT=(\d+)`)
)

func readDefinition(ctx context.Context, s *conn.Session, table string) (d definition, err error) {
	// A TIMESTAMP's default is shown in the session's zone.
	if err := timezone.Set(ctx, s, specs.UTC); err != nil {
		return d, err
	}
	var create string
	if _, err := s.Row(ctx, "SHOW CREATE TABLE "+s.DB.Qualify(table), nil, new(string), &create); err != nil {
		return d, err
	}
	_, create, _ = strings.Cut(create, "` (\n")
	body, options, _ := strings.Cut(create, "\n)")
	if m := autoIncrement.FindStringSubmatch(options); m != nil {
		d.nextSerial, _ = strconv.ParseUint(m[2], 10, 64)
		options = m[1] + options[len(m[0]):]
	}
	var lines []string
	for line := range strings.SplitSeq(body, "\n") {
		line = strings.TrimSuffix(line, ",")
		if m := checkLine.FindStringSubmatch(line); m != nil && !s.MariaDB {
			d.Checks = append(d.Checks, newCheck(s.Fold(table), strings.ReplaceAll(m[1], "``", "`"), m[2]))
		} else {
			lines = append(lines, line)
		}
	}
	slices.SortFunc(d.Checks, func(a, b check) int { return cmp.Compare(a.nameIn(""), b.nameIn("")) })
	d.Body, d.Options = strings.Join(lines, "\n"), options
	return d, nil
}

// String returns the text that is recorded, which is equal for equal definitions.
func (d definition) String() string {
	text, _ := json.Marshal(d) // It has only strings and booleans.
	return string(text)
}

func parseDefinition(text string) (d definition, err error) {
	err = json.Unmarshal([]byte(text), &d)
	return d, err
}
