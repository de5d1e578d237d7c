package refresh

import (
	"stageload/stage"
	"stageload/stage/ledger"
)

// Texts counts the files of a refresh by all that decides their rows.
type Texts map[text]int

type text struct {
	bytes                      int64
	hash, lastHash, pathValues string
}

func textOf(o ledger.Outcome) text {
	return text{bytes: o.To.Size(), hash: o.To.Hash, lastHash: o.To.Last.Hash, pathValues: ledger.PathValuesKey(o.PathValues)}
}

// TextsOf returns those of the files that a refresh has staged.
func TextsOf(r *stage.Refresh) Texts {
	texts := Texts{}
	for _, o := range r.Inputs {
		if o.Verdict == ledger.Staged {
			texts[textOf(o)]++
		}
	}
	return texts
}

// Take reports whether a file that has been read whole has one of the texts, and takes that one out.
func (t Texts) Take(o ledger.Outcome) bool {
	if o.Verdict != ledger.Staged || t[textOf(o)] == 0 {
		return false
	}
	t[textOf(o)]--
	return true
}
