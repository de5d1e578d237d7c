package inputorder

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/loss"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/extsort"
)

const (
	rowsAtOnce = 256 // in one question to the server
	runEntries = 64 << 10
	arenaBytes = 16 << 20
)

// An entry is a hash of a row's key, the index of its chunk, and its number there. So equal keys sort as they would be sent.
type entry struct {
	key [hashBytes + 4 + 8]byte
	id  uint64
}

const hashBytes = 16

// finding is what a search says of one chunk.
type finding struct {
	// isDisordered says that two of its rows are duplicates, and out of order.
	isDisordered bool
	// later is the id of a row in an earlier chunk whose duplicate here has the lower id earlier; or both are 0.
	earlier, later uint64
}

// search compares the keys of all the rows that a part has for a table.
type search struct {
	session *conn.Session
	view    *loss.View
	keys    [][]keyPart

	weighers map[int]weigher // by field
	rows     []numberedRow
	entries  []entry
	sorter   *extsort.Sorter
}

type numberedRow struct {
	fields [][]byte
	chunk  int
	number int64
	id     uint64
}

// run returns a finding for each of the chunks. It skips one that cannot be read, as that is loaded or will fail to.
func (s *search) run(ctx context.Context, chunks []stage.TableChunk) ([]finding, error) {
	s.weighers = map[int]weigher{}
	for _, part := range slices.Concat(s.keys...) {
		if part.stored.IsCollated() {
			w, err := newWeigher(ctx, s.session, part.stored)
			if err != nil {
				return nil, err
			}
			s.weighers[part.field] = w
		}
	}
	s.sorter = extsort.New(func() []byte { return make([]byte, arenaBytes) }, func() (*os.File, error) { return chunk.NewSpoolFile("") })
	defer s.sorter.Close()
	for i, c := range chunks {
		if err := s.addChunk(ctx, i, c); err != nil && !errors.Is(err, stage.ErrDamaged) {
			return nil, err
		}
	}
	if err := s.hashRows(ctx); err != nil {
		return nil, err
	}
	if err := s.flush(ctx); err != nil {
		return nil, err
	}
	return s.compare(ctx, len(chunks))
}

func (s *search) addChunk(ctx context.Context, index int, c stage.TableChunk) error {
	ids, err := lineIDs(ctx, s.view.Stage, c)
	if err != nil {
		return err
	}
	return s.view.EachKeptRow(ctx, c, func(number int64, row []byte) (bool, error) {
		if number > int64(len(ids)) {
			return false, fmt.Errorf("%w: the chunk has more rows than row hashes", stage.ErrDamaged)
		}
		s.rows = append(s.rows, numberedRow{fields: chunk.ParseRow(row), chunk: index, number: number, id: ids[number-1]})
		if len(s.rows) < rowsAtOnce {
			return true, nil
		}
		return true, s.hashRows(ctx)
	})
}

// hashRows turns the rows at hand into an entry for each key in which they have no NULL.
func (s *search) hashRows(ctx context.Context) error {
	for k, key := range s.keys {
		rows := slices.DeleteFunc(slices.Clone(s.rows), func(r numberedRow) bool {
			return slices.ContainsFunc(key, func(p keyPart) bool { return r.fields[p.field] == nil })
		})
		values, err := s.comparedValues(ctx, key, rows)
		if err != nil {
			return err
		}
		for i, r := range rows {
			e, hash := entry{id: r.id}, xxh3.Hash128Seed(values[i], uint64(k)).Bytes()
			copy(e.key[:], hash[:])
			binary.BigEndian.PutUint32(e.key[hashBytes:], uint32(r.chunk))
			binary.BigEndian.PutUint64(e.key[hashBytes+4:], uint64(r.number))
			s.entries = append(s.entries, e)
		}
	}
	s.rows = s.rows[:0]
	if len(s.entries) < runEntries {
		return nil
	}
	return s.flush(ctx)
}

// comparedValues returns for each row some bytes that are the same for rows that are equal in a key.
func (s *search) comparedValues(ctx context.Context, key []keyPart, rows []numberedRow) ([][]byte, error) {
	joined, values := make([][]byte, len(rows)), make([][]byte, len(rows))
	for _, part := range key {
		for i, r := range rows {
			values[i] = part.compared(r.fields[part.field])
		}
		if w, isCollated := s.weighers[part.field]; isCollated && len(rows) > 0 {
			if err := w.weigh(ctx, values); err != nil {
				return nil, err
			}
		}
		for i, value := range values {
			joined[i] = append(binary.AppendUvarint(joined[i], uint64(len(value))), value...)
		}
	}
	return joined, nil
}

func (s *search) flush(ctx context.Context) error {
	slices.SortFunc(s.entries, func(a, b entry) int { return bytes.Compare(a.key[:], b.key[:]) })
	var run, id []byte
	for _, e := range s.entries {
		id = binary.BigEndian.AppendUint64(id[:0], e.id)
		run = extsort.AppendEntry(run, e.key[:], id)
	}
	s.entries = s.entries[:0]
	return s.sorter.Add(ctx, run)
}

// compare looks among the rows of each key for one that is sent after a later line.
func (s *search) compare(ctx context.Context, chunks int) ([]finding, error) {
	found := make([]finding, chunks)
	var hash [hashBytes]byte
	var inChunk int
	var latest, latestBefore uint64 // the highest id of the key so far, and in the chunks before
	return found, s.sorter.Merge(ctx, func(key, value []byte) error {
		index, id := int(binary.BigEndian.Uint32(key[hashBytes:])), binary.BigEndian.Uint64(value)
		if next := [hashBytes]byte(key); next != hash {
			hash, latest, latestBefore = next, 0, 0
		}
		if index != inChunk {
			inChunk, latestBefore = index, latest
		}
		if id < latestBefore {
			found[index].earlier, found[index].later = id, latestBefore
		} else if id < latest {
			found[index].isDisordered = true
		}
		latest = max(latest, id)
		return nil
	})
}

// lineIDs returns the id of each of a chunk's rows.
func lineIDs(ctx context.Context, st *stage.Stage, c stage.TableChunk) (ids []uint64, err error) {
	for hash, err := range st.RowHashes(ctx, c) {
		if err != nil {
			return nil, err
		}
		ids = append(ids, hash.ID)
	}
	return ids, nil
}
