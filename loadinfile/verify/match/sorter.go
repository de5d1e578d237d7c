package match

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"slices"

	"stageload/stage/chunk"
	"stageload/stage/extsort"
)

// entry is a row or a fault. Entries sort by their fields in turn.
type entry struct{ group, order, id, value uint64 }

// Within a group come the table's rows, then the staged ones as they were sent, then the refused.
const (
	foundOrder = iota
	aliasOrder

	indexBits    = 36
	refusedBit   = 1 << 63
	withdrawnBit = 1
)

func stagedOrder(chunk int, index int64) uint64 { return uint64(chunk+1)<<indexBits | uint64(index)<<1 }

func (e entry) chunk() int { return int(e.order&^refusedBit>>indexBits) - 1 }

func compareEntries(a, b entry) int {
	if a.group != b.group {
		return cmp.Compare(a.group, b.group)
	}
	return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.id, b.id), cmp.Compare(a.value, b.value))
}

// Variables, so that tests reach the files with few entries.
var (
	runEntries = 128 << 10
	arenaBytes = 32 << 20
)

// sorter sorts entries, through files if there are many.
type sorter struct {
	tmpDir  string
	pending []entry
	run     []byte
	runs    *extsort.Sorter // nil until there is a run
}

func newSorter(tmpDir string) *sorter { return &sorter{tmpDir: tmpDir} }

func (s *sorter) close() {
	if s.runs != nil {
		s.runs.Close()
	}
}

func (s *sorter) add(ctx context.Context, e entry) error {
	s.pending = append(s.pending, e)
	if len(s.pending) < runEntries {
		return nil
	}
	return s.flush(ctx)
}

func (s *sorter) flush(ctx context.Context) error {
	if s.runs == nil {
		s.runs = extsort.New(func() []byte { return make([]byte, arenaBytes) }, func() (*os.File, error) { return chunk.NewSpoolFile(s.tmpDir) })
	}
	slices.SortFunc(s.pending, compareEntries)
	s.run = s.run[:0]
	for _, e := range s.pending {
		var key [32]byte
		for i, field := range [...]uint64{e.group, e.order, e.id, e.value} {
			binary.BigEndian.PutUint64(key[8*i:], field)
		}
		s.run = extsort.AppendEntry(s.run, key[:], nil)
	}
	s.pending = s.pending[:0]
	if err := s.runs.Add(ctx, s.run); err != nil {
		return fmt.Errorf("sort, in --tmp-dir: %w", err)
	}
	return nil
}

// each calls use with the entries in order.
func (s *sorter) each(ctx context.Context, use func(entry) error) error {
	if s.runs == nil {
		slices.SortFunc(s.pending, compareEntries)
		for _, e := range s.pending {
			if err := use(e); err != nil {
				return err
			}
		}
		return nil
	}
	if err := s.flush(ctx); err != nil {
		return err
	}
	field := binary.BigEndian.Uint64
	return s.runs.Merge(ctx, func(key, _ []byte) error {
		return use(entry{group: field(key), order: field(key[8:]), id: field(key[16:]), value: field(key[24:])})
	})
}
