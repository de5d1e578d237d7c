package upload

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
)

// mostNamed is how many refused rows an error names.
const mostNamed = 3

// Bisection is the way to send a chunk of which the server refuses some rows.
type Bisection struct {
	Stage *stage.Stage
	// Databases are all of the load's, since MaxRejects counts an input's refused rows in all.
	Databases   []*conn.Database
	Task        int
	OnDuplicate markers.OnDuplicate
	// SkipBadRows records the refused rows and loads the others, as far as MaxRejects allows.
	SkipBadRows bool
	MaxRejects  ledger.RejectLimit
	// Uncommitted counts by file the refused rows of a transaction that several chunks share, or is nil.
	Uncommitted map[int]int64
}

// bisector finds the rows of one chunk that the server refuses, by halving, and loads the others.
type bisector struct {
	rules  Bisection
	upload Upload
	chunk  stage.TableChunk

	nextHash   func() (chunk.RowHash, error, bool)
	hashesRead int64

	duplicates markers.Duplicates
	refused    []markers.RefusedRow
	remedy     string        // for the refused, if there is a better one than to fix the table
	byFile     map[int]int64 // refused rows, also those of other chunks
}

// Send sends a chunk. With SkipBadRows it records the refused rows, and
// otherwise it fails, naming the first few.
func (rules Bisection) Send(ctx context.Context, u Upload, chunk stage.TableChunk, rows io.Reader) (markers.Outcome, error) {
	if err := u.byInserts(ctx); err != nil {
		return markers.Outcome{}, err
	}
	b := &bisector{rules: rules, upload: u, chunk: chunk}
	var stop func()
	b.nextHash, stop = iter.Pull2(rules.Stage.RowHashes(ctx, chunk))
	defer stop()
	if rules.SkipBadRows {
		if err := b.countEarlier(ctx); err != nil {
			return markers.Outcome{}, err
		}
	}
	err := u.eachSegment(ctx, rows, rules.OnDuplicate, func(seg segment) error { return b.halve(ctx, seg) })
	switch {
	case len(b.refused) == 0 || err != nil:
	case rules.SkipBadRows:
		err = u.insertRefused(ctx, u.Table.Claim, b.refused)
	default:
		err = b.explain("")
	}
	return markers.Outcome{Duplicates: b.duplicates, Refused: int64(len(b.refused))}, err
}

// halve loads a segment, less its refused rows. The front half goes first, so each row meets the same
// rows in the table as it would in one statement.
func (b *bisector) halve(ctx context.Context, seg segment) error {
	if seg.rows == 1 || b.upload.canInsert(seg) {
		err := b.try(ctx, seg)
		why, isRefused := errors.AsType[refusal](err)
		if !isRefused {
			return err
		}
		if seg.rows == 1 {
			return b.addRefused(ctx, seg, why)
		}
	}
	front, back := seg.halves()
	if err := b.halve(ctx, front); err != nil {
		return err
	}
	return b.halve(ctx, back)
}

// try loads all of a segment or nothing.
func (b *bisector) try(ctx context.Context, seg segment) error {
	if err := b.upload.Session.Exec(ctx, "SAVEPOINT segment"); err != nil {
		return err
	}
	found, err := b.upload.loadSegment(ctx, seg, b.rules.OnDuplicate)
	if !errors.Is(err, conn.ErrBadRows) {
		b.duplicates.Add(found)
		return err
	}
	lost := b.upload.Session.Exec(ctx, "ROLLBACK TO SAVEPOINT segment")
	if lost != nil && !b.upload.canInsert(seg) {
		return fmt.Errorf("%w: a row too long to be recorded as refused; fix the table or raise max_allowed_packet (%s)", conn.ErrBadRows, err.Error())
	}
	return cmp.Or(lost, err)
}

// addRefused notes a refused row, and fails if that is one too many.
func (b *bisector) addRefused(ctx context.Context, row segment, why refusal) error {
	id, err := b.lineID(row.firstIndex())
	if err != nil {
		return err
	}
	file, _ := shards.SplitID(id)
	if err := b.retryForFile(ctx, row, file, why); !errors.As(err, &why) {
		return err
	}
	input := b.chunk.Manifest.Input(file)
	b.remedy = cmp.Or(b.remedy, b.remedyFor(why))
	b.refused = append(b.refused, markers.RefusedRow{Table: b.upload.Table.Claim.Table, Chunk: b.chunk.Number, Index: row.firstIndex(), ID: id,
		Input: input.URL, Error: why.reason, Text: bytes.Clone(row.text[:len(row.text)-1])})
	if !b.rules.SkipBadRows {
		if len(b.refused) == mostNamed {
			return b.explain("; and perhaps more")
		}
		return nil
	}
	b.byFile[file]++
	if b.rules.Uncommitted != nil {
		b.rules.Uncommitted[file]++
	}
	if allowed := b.rules.MaxRejects.Allows(input.Counts); input.Rejects+b.byFile[file] > allowed {
		return fmt.Errorf("%w: with its rejects, more of %s than the %d that --max-rejects allows, such as %s; none of the chunk was kept. "+
			"Fix the table or raise --max-rejects, then run stageload load --skip-bad-rows again",
			conn.ErrBadRows, input.URL, allowed, b.refused[len(b.refused)-1])
	}
	return nil
}

// lineID returns the id of a row that comes after those that it was asked for before.
func (b *bisector) lineID(row int64) (uint64, error) {
	if ids := b.upload.LineIDs; ids != nil {
		return ids[row], nil
	}
	for {
		next, err, more := b.nextHash()
		if err != nil || !more {
			return 0, cmp.Or(err, fmt.Errorf("%w: the chunk has no row %d", stage.ErrDamaged, row+1))
		}
		b.hashesRead++
		if b.hashesRead > row {
			return next.ID, nil
		}
	}
}

// countEarlier reads how many rows of the chunk's inputs were refused already, in all databases.
func (b *bisector) countEarlier(ctx context.Context) error {
	b.byFile = map[int]int64{}
	maps.Copy(b.byFile, b.rules.Uncommitted)
	for _, db := range b.rules.Databases {
		err := db.WithOwnSession(ctx, func(ctx context.Context, s *conn.Session) error {
			return markers.CountRefused(ctx, s, b.rules.Task, b.chunk, b.byFile)
		})
		if err != nil { // Not wrapped, since it says nothing of the table's own server.
			return fmt.Errorf("count the refused rows in %s: %s", db, err.Error())
		}
	}
	return nil
}

const chooseRule = "Run stageload load with --on-duplicate skip to keep the first row of each key, --on-duplicate replace to keep the last, " +
	"--on-duplicate update to change only the staged columns, or --skip-bad-rows to load all the other rows"

// remedyFor returns the next step after a refusal, or "" if that is to fix the table.
func (b *bisector) remedyFor(why refusal) string {
	const orSkip = ". Then run stageload load again; or add --skip-bad-rows to load all the other rows"
	switch {
	case why.guard.Remedy != "":
		return why.guard.Remedy + orSkip
	case why.isOrphan:
		return "No chunk of this table was kept, since it refers to itself. Add the missing rows to their table or to the inputs" + orSkip
	case !why.duplicate:
		return ""
	case b.rules.OnDuplicate == markers.UpdateOnDuplicate:
		return "Such a row has the keys of two rows of the table, so correct or delete one of those" + orSkip
	default:
		return chooseRule
	}
}

// explain names the refused rows.
func (b *bisector) explain(more string) error {
	var named []string
	for _, row := range b.refused {
		named = append(named, row.String())
	}
	remedy := cmp.Or(b.remedy, "Fix the table and run stageload load again, or add --skip-bad-rows to load all the other rows")
	kind := conn.ErrBadRows
	if remedy == chooseRule {
		kind = conn.ErrDuplicates
	} else if rule := b.rules.OnDuplicate; rule != markers.FailOnDuplicate {
		remedy += fmt.Sprintf(". Give that load --on-duplicate %s too", rule)
	}
	return fmt.Errorf("%w: %s; none of the chunk was kept. %s", kind, strings.Join(named, "; ")+more, remedy)
}
