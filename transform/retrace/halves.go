package retrace

import (
	"slices"

	"stageload/stage/ledger"
	"stageload/transform/logformat"
	"stageload/transform/source"
)

// halves passes rejects on, but keeps the halves of split lines for last. In a file to load, a start
// takes whatever follows it for its end, and an end without its start may parse.
type halves struct {
	records      *logformat.Reader
	use          func(reject) error
	starts, ends []reject
	// origins has the logs that were written at each path.
	origins map[string][]int
}

func newHalves(records *logformat.Reader, use func(reject) error) *halves {
	return &halves{records: records, use: use, origins: map[string][]int{}}
}

func (h *halves) addLog(o ledger.Outcome) {
	if h.records.Joins() && o.Advances() && o.From.Origin == 0 {
		live := source.LiveURL(o.URL)
		h.origins[live] = append(h.origins[live], o.To.Origin)
	}
}

func (h *halves) add(r reject) error {
	switch {
	case r.missing != "" || !h.records.Joins():
		return h.use(r)
	case r.isEnd:
		h.ends = append(h.ends, r)
	case h.isOpen(r):
		h.starts = append(h.starts, r)
	default:
		return h.use(r)
	}
	return nil
}

func (h *halves) isOpen(r reject) bool { return h.records.OpenStreams(r.text) != ledger.Streams{} }

// finish passes on each end after its start, and then the starts that have none.
func (h *halves) finish() error {
	var ordered []reject
	for _, end := range h.ends {
		if at := h.startOf(end); at >= 0 {
			ordered = append(ordered, h.starts[at])
			h.starts = slices.Delete(h.starts, at, at+1)
		} else {
			end.missing = "it is the end of a split line, and its start is not among the rejects; that comes once its file has stopped growing"
		}
		ordered = append(ordered, end)
	}
	for _, r := range append(ordered, h.starts...) {
		if err := h.use(r); err != nil {
			return err
		}
	}
	return nil
}

// startOf returns the position of the last start that the log before has in an end's stream, or -1.
func (h *halves) startOf(end reject) int {
	before := 0
	for _, origin := range h.origins[source.LiveURL(end.url)] {
		if origin < end.origin {
			before = max(before, origin)
		}
	}
	for at, start := range slices.Backward(h.starts) {
		if start.origin == before && !h.isOpen(end) && slices.Contains(h.records.Orphans(h.records.OpenStreams(start.text), ledger.Streams{}, end.text), 1) {
			return at
		}
	}
	return -1
}
