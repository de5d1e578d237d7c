package stage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"stageload/stage/internal/stagefs"
	"stageload/stage/store"
)

// DuplicateRules says under which --on-duplicate a table's chunks have met duplicates, so that they can go by
// the same when a restored database lacks them. A chunk that met none loads alike under any.
type DuplicateRules struct {
	StageID string `json:"stage_id"`
	// Ranges are in order, and do not overlap.
	Ranges []RuleRange `json:"ranges"`
}

// RuleRange is the chunks from one number to another, and their rule.
type RuleRange struct {
	First int64         `json:"first_chunk"`
	Last  int64         `json:"last_chunk"`
	Rule  DuplicateRule `json:"rule"`
}

// DuplicateRule is a value of --on-duplicate, and the database that it was given for.
type DuplicateRule struct {
	Name     string `json:"name"`
	Database string `json:"database"`
}

// find returns the index of the first range that does not end before a chunk.
func (r DuplicateRules) find(number int64) int {
	at, _ := slices.BinarySearchFunc(r.Ranges, number, func(g RuleRange, number int64) int { return cmp.Compare(g.Last, number) })
	return at
}

// Of returns the rule of a chunk, or the zero rule.
func (r DuplicateRules) Of(number int64) DuplicateRule {
	if at := r.find(number); at < len(r.Ranges) && r.Ranges[at].First <= number {
		return r.Ranges[at].Rule
	}
	return DuplicateRule{}
}

// With returns the rules with that of one chunk set. If all the chunks before it are loaded, the range before
// it may grow over them.
func (r DuplicateRules) With(number int64, rule DuplicateRule, isUnbroken bool) DuplicateRules {
	at := r.find(number)
	before, after := slices.Clone(r.Ranges[:at]), slices.Clone(r.Ranges[at:])
	if len(after) > 0 && after[0].First < number {
		before = append(before, RuleRange{after[0].First, number - 1, after[0].Rule})
	}
	if len(after) > 0 && after[0].Last == number {
		after = after[1:]
	} else if len(after) > 0 {
		after[0].First = max(after[0].First, number+1)
	}
	if last := len(before) - 1; last >= 0 && before[last].Rule == rule && (isUnbroken || before[last].Last == number-1) {
		before[last].Last = number
	} else {
		before = append(before, RuleRange{number, number, rule})
	}
	r.Ranges = slices.Concat(before, after)
	return r
}

func duplicateRulesPath(shard int) string { return fmt.Sprintf("on-duplicate/%04d.json", shard) }

// ReadDuplicateRules returns those of a shard, under the ID that the stage's spec has.
func (s *Stage) ReadDuplicateRules(ctx context.Context, stageID string, shard int) (DuplicateRules, error) {
	var rules DuplicateRules
	url := s.Root.FileURL(duplicateRulesPath(shard))
	text, err := store.ReadAll(ctx, s.Root.Store, url)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return rules, stagefs.ReadError(err)
	case json.Unmarshal(text, &rules) != nil:
		return rules, fmt.Errorf("%w: %s cannot be read; delete it, after which every chunk goes by the --on-duplicate that you give", ErrDamaged, url)
	}
	if rules.StageID != stageID {
		rules = DuplicateRules{StageID: stageID}
	}
	return rules, nil
}

// WriteDuplicateRules replaces those of a shard. Only the one loader that holds its table may do so.
func (s *Stage) WriteDuplicateRules(ctx context.Context, shard int, rules DuplicateRules) error {
	text, err := json.Marshal(rules)
	if err != nil {
		return err
	}
	return s.Root.PutBytes(ctx, duplicateRulesPath(shard), text)
}
