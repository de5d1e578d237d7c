package encode

import (
	"stageload/transform/logformat"
	"stageload/transform/logformat/foreign"
	"stageload/transform/logformat/registry"
)

// mostJudged is how many of a segment's lines are looked at closely. Later ones count as the last did, since
// a whole file of another format must not be slow to set aside.
const mostJudged = 200

// foreignFinder adds a segment's foreign lines to its tally.
type foreignFinder struct {
	isOn bool // the format could be given a further one
	rows foreign.RowJudge

	// These are of the segment at hand.
	example foreign.Example
	judged  int
	last    foreign.Sign
}

func (e *encoder) newForeignFinder() foreignFinder {
	return foreignFinder{isOn: registry.TakesFurtherFormats(e.part.Batch.Spec.InputFormat), rows: foreign.NewRowJudge(e.format)}
}

func (f *foreignFinder) start(s *segment) { f.example, f.judged = s.example, 0 }

// mayBe quickly reports whether a line is worth judging. It is one that is no row, or whose values may be shifted.
func (f *foreignFinder) mayBe(line []byte, values logformat.Record, err error) bool {
	return f.isOn && (err != nil || f.rows.IsWorthJudging(line, values, f.example))
}

func (f *foreignFinder) judge(s *segment, number int64, line []byte, values logformat.Record, err error) {
	f.judged++
	switch {
	case f.judged > mostJudged:
	case err != nil:
		f.last = foreign.JudgeReject(line, f.example.Outline, values != nil)
	default:
		f.last = f.rows.Judge(line, values, f.example)
	}
	if f.last != foreign.None {
		run := foreign.Run{First: number, Lines: 1, Start: s.Parsed(), End: s.Parsed(), Sign: f.last}
		if err == nil {
			run.End++
		}
		s.Foreign.Add(run)
	}
}
