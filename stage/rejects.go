package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"stageload/stage/chunk"
	"stageload/stage/ledger"
)

// Reject is an input line that did not become a row.
type Reject struct {
	URL    string
	Line   int64
	Reason string
	Raw    []byte
	// IsMasked says that its batch masks fields, and so has kept no text. Only Rejects and Skipped set it.
	IsMasked bool
}

// DeletedReason is that of a reject which stands for an Outcome's DeletedLine. Its text is gone.
const DeletedReason = "the container's log was deleted before this line was whole; it is lost, with any lines after it"

// Rejects yields the rejects that have not expired: the deleted lines, and then those of all finished parts in input order.
func (s *Stage) Rejects(ctx context.Context, sum *Summary) iter.Seq2[Reject, error] {
	return func(yield func(Reject, error) bool) {
		lastExpired := sum.lastExpiredStaging().LastFile
		for _, f := range sum.RejectsByFile {
			isKept := f.DeletedLine > 0 && f.File > lastExpired && !sum.Removals.HasFile(f.File)
			if isKept && !yield(Reject{URL: f.URL, Line: f.DeletedLine, Reason: DeletedReason}, nil) {
				return
			}
		}
		isReject := func(r Reject) bool { return r.Reason != "" }
		s.keptLines(ctx, sum, s.partsWithRejects(ctx, sum), isReject, func(c ledger.Counts) int64 { return c.Rejects })(yield)
	}
}

// Skipped likewise yields the lines that were skipped and are not blank.
func (s *Stage) Skipped(ctx context.Context, sum *Summary) iter.Seq2[Reject, error] {
	parts := s.Ledger.Parts(ctx, ledger.PartID{Batch: max(sum.FirstBatch, sum.lastExpiredStaging().Last+1), Part: 1})
	return s.keptLines(ctx, sum, parts, func(r Reject) bool { return r.Reason == "" }, func(c ledger.Counts) int64 { return c.PassedOver })
}

// partsWithRejects yields the parts whose rejects have not expired, in order, and reads few others.
func (s *Stage) partsWithRejects(ctx context.Context, sum *Summary) iter.Seq2[ledger.Part, error] {
	return func(yield func(ledger.Part, error) bool) {
		expired := sum.lastExpiredStaging()
		var last ledger.PartID
		for _, f := range slices.SortedFunc(slices.Values(sum.RejectsByFile), func(a, b FileRejects) int { return a.File - b.File }) {
			if f.File <= expired.LastFile || f.DeletedLine > 0 {
				continue
			}
			parts, err := s.PartsOfFile(ctx, sum, f.File)
			if err != nil {
				yield(ledger.Part{}, err)
				return
			}
			for _, part := range parts {
				if part.ID.Compare(last) <= 0 || part.ID.Batch <= expired.Last {
					continue
				}
				last = part.ID
				if !yield(part, nil) {
					return
				}
			}
		}
	}
}

// keptLines yields the wanted lines of some parts, of which count tells how many an input has. In a recovered stage
// it goes on past the files that are gone, and ends with an error that counts their lines.
func (s *Stage) keptLines(ctx context.Context, sum *Summary, parts iter.Seq2[ledger.Part, error], wanted func(Reject) bool, count func(ledger.Counts) int64) iter.Seq2[Reject, error] {
	return func(yield func(Reject, error) bool) {
		isRecovered, err := s.WasRecovered(ctx)
		if err != nil {
			yield(Reject{}, err)
			return
		}
		var gone goneLines
		for part, err := range parts {
			if err == nil && sum.Refreshes.Supersedes(part.ID.Batch) {
				continue
			}
			var m *ledger.Manifest
			if err == nil {
				m, err = s.Ledger.NeedManifest(ctx, part)
			}
			if errors.Is(err, ledger.ErrUnfinished) {
				continue
			}
			if err != nil {
				yield(Reject{}, err)
				return
			}
			for reject, err := range keptLinesOf(ctx, m, s.ChunkFolder(m.PartID), sum.Removals) {
				if isRecovered && errors.Is(err, ErrDamaged) {
					gone.add(m, sum.Removals, count)
					break
				}
				if err == nil && !wanted(reject) {
					continue
				}
				reject.IsMasked = part.Batch.Spec.Masking.HidesText()
				if !yield(reject, err) || err != nil {
					return
				}
			}
		}
		if gone.lines > 0 {
			yield(Reject{}, gone)
		}
	}
}

// goneLines is the error for the rejects or skipped lines that a recovered stage lacks.
type goneLines struct {
	lines int64
	first string // the input of the first
}

func (g *goneLines) add(m *ledger.Manifest, removals ledger.Removals, count func(ledger.Counts) int64) {
	for _, in := range m.Inputs {
		if n := count(in.Counts); n > 0 && !removals.HasFile(in.File) {
			g.lines, g.first = g.lines+n, cmp.Or(g.first, in.URL)
		}
	}
}

func (g goneLines) Error() string {
	return fmt.Sprintf("the list lacks %s, first of %s, since recover cannot bring back any line's text; "+
		"stageload transform --repair INPUT makes those again whose inputs still exist", english.Plural(int(g.lines), "line", ""), g.first)
}

func (goneLines) Unwrap() error { return ErrDamaged }

// keptLinesOf yields a part's rejects and skipped lines, less those of withdrawn inputs. An error ends it.
func keptLinesOf(ctx context.Context, m *ledger.Manifest, folder chunk.Folder, removals ledger.Removals) iter.Seq2[Reject, error] {
	return func(yield func(Reject, error) bool) {
		for _, c := range m.Rejects {
			for fields, err := range folder.Rows(ctx, c) {
				if err != nil {
					yield(Reject{}, err)
					return
				}
				id, err := strconv.ParseUint(string(fields[0]), 10, 64)
				if err != nil || len(fields) != 3 {
					yield(Reject{}, folder.Files.Damaged(c.File, "it holds a line that is no reject"))
					return
				}
				if removals.IsWithdrawn(id) {
					continue
				}
				url, line := m.Line(id)
				if !yield(Reject{URL: url, Line: line, Reason: string(fields[1]), Raw: fields[2]}, nil) {
					return
				}
			}
		}
	}
}

// KeptLines yields a part's rejects and, with no reason, its skipped lines, unless they have
// expired. With an id other than 0 it reads only the files that may have that.
func (s *Stage) KeptLines(ctx context.Context, sum *Summary, m *ledger.Manifest, id uint64) iter.Seq2[Reject, error] {
	if sum.RejectsExpired(m.Batch) {
		return func(func(Reject, error) bool) {}
	}
	some := *m
	some.Rejects = slices.DeleteFunc(slices.Clone(m.Rejects), func(c chunk.Chunk) bool { return id != 0 && (id < c.FirstID || id > c.LastID) })
	return keptLinesOf(ctx, &some, s.ChunkFolder(m.PartID), sum.Removals)
}
