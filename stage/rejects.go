package stage

import (
	"context"
	"errors"
	"iter"
	"strconv"

	"stageload/stage/chunk"
)

// Reject is an input line that did not become a row.
type Reject struct {
	URL    string
	Line   int64
	Reason string
	Raw    []byte
}

// Rejects yields the rejects of all finished parts that have not expired, in input order.
func (s *Stage) Rejects(ctx context.Context, sum *Summary) iter.Seq2[Reject, error] {
	return s.keptLines(ctx, sum, func(r Reject) bool { return r.Reason != "" })
}

// Skipped likewise yields the lines that were skipped and are not blank.
func (s *Stage) Skipped(ctx context.Context, sum *Summary) iter.Seq2[Reject, error] {
	return s.keptLines(ctx, sum, func(r Reject) bool { return r.Reason == "" })
}

func (s *Stage) keptLines(ctx context.Context, sum *Summary, wanted func(Reject) bool) iter.Seq2[Reject, error] {
	return func(yield func(Reject, error) bool) {
		for part, err := range s.Ledger.parts(ctx, PartID{Batch: max(sum.FirstBatch, sum.lastExpiredStaging().Last+1), Part: 1}) {
			var m *Manifest
			if err == nil {
				m, err = s.Ledger.needManifest(ctx, part)
			}
			if errors.Is(err, ErrUnfinished) {
				continue
			}
			if err != nil {
				yield(Reject{}, err)
				return
			}
			for reject, err := range m.keptLines(ctx, s.ChunkFolder(m.PartID), sum.Removals) {
				if err == nil && !wanted(reject) {
					continue
				}
				if !yield(reject, err) || err != nil {
					return
				}
			}
		}
	}
}

// keptLines yields a part's rejects and skipped lines, less those of withdrawn inputs. An error ends it.
func (m *Manifest) keptLines(ctx context.Context, folder chunk.Folder, removals Removals) iter.Seq2[Reject, error] {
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
