package loadinfile

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/stage"
)

// A restore takes a chunk's marker away with its rows, so the stage remembers the rule that decided its duplicates.

// readRules reads those of a table that can have duplicates. The table must be locked.
func (t *tableLoad) readRules(ctx context.Context) (err error) {
	t.rules = stage.DuplicateRules{StageID: t.spec.ID}
	if t.table.HasNaturalKey(t.spec.Layout) {
		t.rules, err = t.options.Stage.ReadDuplicateRules(ctx, t.spec.ID, t.table.Shard)
	}
	return err
}

// recordedRule returns the rule that a chunk was loaded under before, or else that of this load.
func (t *tableLoad) recordedRule(c stage.TableChunk) markers.OnDuplicate {
	t.mu.Lock()
	defer t.mu.Unlock()
	if rule, err := markers.ParseOnDuplicate(t.rules.Of(c.Number).Name); err == nil && rule != markers.FailOnDuplicate {
		return rule
	}
	return t.options.OnDuplicate
}

// ruleFor returns the rule that a chunk goes by. A reset is the way to load it under another than before.
func (t *tableLoad) ruleFor(c stage.TableChunk) markers.OnDuplicate {
	if rule, isUpload := uploadRule(c); isUpload {
		return rule
	}
	if t.options.Reset {
		return t.options.OnDuplicate
	}
	return t.recordedRule(c)
}

func (t *tableLoad) anyGoesBy(rule markers.OnDuplicate, chunks []stage.TableChunk) bool {
	return slices.ContainsFunc(chunks, func(c stage.TableChunk) bool { return t.ruleFor(c) == rule })
}

// goesByOrder reports whether the table's rows depend on whether a chunk is loaded before or after others.
func (t *tableLoad) goesByOrder(c stage.TableChunk) bool {
	return t.ruleFor(c) != markers.FailOnDuplicate && t.table.HasNaturalKey(t.spec.Layout)
}

// checkNotOvertaken refuses a chunk that --keep-going has left behind, if its rows would now count as the later ones.
func (t *tableLoad) checkNotOvertaken(ctx context.Context, s *conn.Session, c stage.TableChunk) error {
	if t.options.KeepGoing || t.options.Reset || !t.goesByOrder(c) {
		return nil
	}
	now := t.snapshot()
	if c.Number > now.Progress.Last().Number {
		return nil
	}
	failures, err := markers.OpenFailures(ctx, s, now.Claim, &now.Progress)
	if !slices.ContainsFunc(failures, func(f markers.Failure) bool { return f.Chunk == c.Number }) {
		return err
	}
	return s.DB.Refuse(fmt.Sprintf("chunk %d of %s (from %s) has failed, and later ones are loaded, so under --on-duplicate %s its rows would count as later than theirs. "+
		"If they have none of its keys, add --keep-going; otherwise empty the table, and load it in order with --reset", c.Number, t.table.Name, c.Source(), t.ruleFor(c)))
}

// checkRuleOrigin refuses a chunk whose rule was given for another database, and is not that of this load. An address
// does not tell whether this is that database, restored elsewhere.
func (t *tableLoad) checkRuleOrigin(db *conn.Database, c stage.TableChunk) error {
	t.mu.Lock()
	recorded := t.rules.Of(c.Number)
	t.mu.Unlock()
	if t.spec.InputFormat.IsServed || recorded.Database == db.String() || t.ruleFor(c) == t.options.OnDuplicate {
		return nil
	}
	return db.Refuse(fmt.Sprintf("chunk %d of %s was loaded into %s under --on-duplicate %s, and this load has --on-duplicate %s. "+
		"If this is that database, restored or moved, give --on-duplicate %[4]s, so that the same rows win. If it is another, add --reset to go by %[5]s",
		c.Number, t.table.Name, recorded.Database, recorded.Name, t.options.OnDuplicate.String()))
}

// tellOfRule says once that a chunk's rule and that of this load differ.
func (t *tableLoad) tellOfRule(c stage.TableChunk) {
	before := t.recordedRule(c)
	if before == t.options.OnDuplicate {
		return
	}
	text := "chunks that are loaded again go by the --on-duplicate that they were first loaded under"
	if t.options.Reset {
		text = "--reset loads chunks under another --on-duplicate than before, so other rows may win"
	}
	if _, wasTold := t.told.LoadOrStore(text, true); !wasTold {
		t.options.Log.Warn(text, "table", t.table.Label, "chunk", c.Number, "before", before.String(), "given", t.options.OnDuplicate.String())
	}
}

// recordRule comes just before a chunk's commit. A loader that may not write to the stage goes on without.
func (t *tableLoad) recordRule(ctx context.Context, db *conn.Database, m markers.Marker) {
	rule := stage.DuplicateRule{Name: m.Rule.String(), Database: db.String()}
	t.mu.Lock()
	isNew := m.Duplicates != markers.Duplicates{} && !t.spec.InputFormat.IsServed && t.rules.Of(m.Number) != rule
	if isNew {
		t.rules = t.rules.With(m.Number, rule, t.table.Progress.Unbroken.Chunks == m.Number-1)
	}
	rules := t.rules
	t.mu.Unlock()
	if !isNew {
		return
	}
	const text = "the stage cannot record --on-duplicate, so after a restore these chunks go by the one given then"
	if err := t.options.Stage.WriteDuplicateRules(ctx, t.table.Shard, rules); err != nil && ctx.Err() == nil {
		if _, wasTold := t.told.LoadOrStore(text, true); !wasTold {
			t.options.Log.Warn(text, "table", t.table.Label, "error", err)
		}
	}
}

// ruleCheck is the step that keeps a chunk from going by a recorded skip while withdrawn rows are in its way.
type ruleCheck struct {
	load    *tableLoad
	trouble *tableTrouble
}

// Before stops the table where its deletions have failed, since a skipped row would be left out for good.
func (r ruleCheck) Before(_ context.Context, _ *conn.Session, missing iter.Seq2[stage.TableChunk, error]) error {
	cause := r.trouble.undeleted
	if cause == nil || len(r.load.rules.Ranges) == 0 {
		return nil
	}
	for c, err := range missing {
		if err == nil && r.load.ruleFor(c) == markers.SkipOnDuplicate {
			r.trouble.undeleted = nil
			return cause
		}
	}
	return nil
}

// After has nothing to do.
func (ruleCheck) After(context.Context, *conn.Session, bool) error { return nil }
