package target

import (
	"fmt"

	"stageload/shards"
	"stageload/stage/ledger"
)

// IDRange is the ids from first to last.
type IDRange struct{ First, Last uint64 }

// Condition selects the rows that have those ids, in SQL.
func (r IDRange) Condition(layout shards.Layout) string {
	return fmt.Sprintf("%s BETWEEN %d AND %d", shards.Quote(layout.Columns[0].Name), r.First, r.Last)
}

// Location is a run of lines of an input, or the key of a row that is from none.
type Location struct {
	Input string `json:"input,omitempty"`
	First int64  `json:"first_line,omitempty"`
	Last  int64  `json:"last_line,omitempty"`
	// Among says that the rows are only some of those lines. Last is then 0 for the input's end.
	Among bool   `json:"among,omitempty"`
	Key   string `json:"key,omitempty"`
}

func (l Location) String() string {
	var text string
	switch {
	case l.Key != "":
		return l.Key
	case l.First == l.Last:
		return fmt.Sprintf("%s line %d", l.Input, l.First)
	case l.Last == 0:
		text = fmt.Sprintf("%s lines %d to the end", l.Input, l.First)
	default:
		text = fmt.Sprintf("%s lines %d to %d", l.Input, l.First, l.Last)
	}
	if l.Among {
		return "among " + text
	}
	return text
}

// Locate returns, input by input, the lines of a part that a range of ids covers.
func Locate(part *ledger.Manifest, ids IDRange) (locations []Location) {
	firstFile, firstLine := shards.SplitID(ids.First)
	lastFile, lastLine := shards.SplitID(ids.Last)
	for _, input := range part.Inputs {
		if input.File < firstFile || input.File > lastFile || input.Rows == 0 {
			continue
		}
		l := Location{Input: input.URL, First: input.From.Lines + 1, Among: true}
		if input.File == firstFile {
			l.First = firstLine
		}
		if input.File == lastFile {
			l.Last = lastLine
		}
		locations = append(locations, l)
	}
	return locations
}
