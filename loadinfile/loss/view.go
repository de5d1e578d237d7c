package loss

import (
	"bufio"
	"context"
	"errors"
	"math"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/target"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/upkeep"
)

// View is a stage, with what the checks of its tables need to know of it.
type View struct {
	Stage    *stage.Stage
	Summary  *stage.Summary
	GivenUp  upkeep.LostChunks
	siblings *siblings
	latest   *latest
}

// NewView reads the stage's summary, the chunks that are given up, and the horizon that the databases record.
func NewView(ctx context.Context, st *stage.Stage, databases []*conn.Database) (*View, error) {
	sum, err := st.Read(ctx)
	if err != nil {
		return nil, err
	}
	if sum, err = target.FollowHorizon(ctx, sum, databases); err != nil {
		return nil, err
	}
	return NewViewOf(ctx, st, sum, databases)
}

// NewViewOf is NewView for a summary that follows the horizon of the tables already.
func NewViewOf(ctx context.Context, st *stage.Stage, sum *stage.Summary, databases []*conn.Database) (*View, error) {
	givenUp, err := upkeep.ReadLost(ctx, st)
	return &View{Stage: st, Summary: sum, GivenUp: givenUp, siblings: &siblings{databases: databases}, latest: &latest{summary: sum}}, err
}

// markedChunk returns the chunk that a marker names, or false if the stage has no such chunk.
func (v *View) markedChunk(ctx context.Context, shard int, m markers.Marker) (target.MarkedChunk, bool, error) {
	for chunk, err := range v.Stage.Chunks(ctx, shard, m.Position) {
		return target.MarkedChunk{TableChunk: chunk, Marker: m}, err == nil && m.Names(chunk), err
	}
	return target.MarkedChunk{}, false, nil
}

// givenUpRecord returns the record that excuses a table from holding the rows under a marker.
func (v *View) givenUpRecord(shard int, m markers.Marker) (found upkeep.LostChunk, ok bool) {
	for _, record := range v.GivenUp.Of(shard, m.Position, m.Hash) {
		isOfMarker := record.Loader == m.NotesText
		if record.Deleted && isOfMarker {
			return record, true
		}
		if isOfMarker || m.IsEmpty() {
			found, ok = record, true
		}
	}
	found.Deleted = false
	return found, ok
}

// IsSkipped reports whether a chunk that has no marker is to get an empty one: it is given up, and
// has not been made again since.
func (v *View) IsSkipped(ctx context.Context, chunk stage.TableChunk) (bool, error) {
	if len(v.GivenUp.Of(chunk.Shard, chunk.Position, chunk.Hash)) == 0 {
		return false, nil
	}
	staged, err := v.Stage.IsStaged(ctx, chunk)
	return !staged && err == nil, err
}

// GivenUpRows returns how many of a chunk's rows its table has given up. Its marker may be zero.
func (v *View) GivenUpRows(ctx context.Context, c target.MarkedChunk) (int64, error) {
	if c.Marker.Number == 0 {
		if skipped, err := v.IsSkipped(ctx, c.TableChunk); !skipped {
			return 0, err
		}
		return c.Rows, nil
	}
	record, isGivenUp := v.givenUpRecord(c.Shard, c.Marker)
	if isGivenUp && c.Marker.IsEmpty() {
		return c.Rows, nil
	}
	return record.Rows, nil
}

// LacksAny reports whether the file of any of the chunks is gone.
func (v *View) LacksAny(ctx context.Context, chunks []target.LostChunk) (bool, error) {
	for _, c := range chunks {
		if staged, err := v.Stage.IsStaged(ctx, c.TableChunk); !staged {
			return err == nil, err
		}
	}
	return false, nil
}

// EachKeptRow calls use with a chunk's rows that are not removed, and their numbers in it from 1, for as long as it returns true.
func (v *View) EachKeptRow(ctx context.Context, c stage.TableChunk, use func(number int64, row []byte) (bool, error)) error {
	return v.eachRowLeftBy(ctx, v.Removals(), c, use)
}

func (v *View) eachRowLeftBy(ctx context.Context, removals ledger.Removals, c stage.TableChunk, use func(number int64, row []byte) (bool, error)) error {
	fates := v.Stage.ReadFates(ctx, c, v.Summary.Spec.Layout, removals)
	defer fates.Close()
	var number int64
	return v.EachRow(ctx, c, func(row []byte) (bool, error) {
		number++
		of, err := fates.Next(row)
		if err != nil || of.Fate != stage.RowKept {
			return true, err
		}
		return use(number, row)
	})
}

// EachRow calls use with a chunk's rows for as long as it returns true.
func (v *View) EachRow(ctx context.Context, c stage.TableChunk, use func(row []byte) (bool, error)) error {
	r, err := v.Stage.OpenChunk(ctx, c.PartID, c.Chunk)
	if err != nil {
		return err
	}
	defer r.Close()
	rows := bufio.NewScanner(r)
	rows.Buffer(make([]byte, 256<<10), math.MaxInt)
	for rows.Scan() {
		if err := rows.Err(); err != nil { // the scanner goes on with what it has, which may be damaged
			return err
		}
		if len(chunk.ParseRow(rows.Bytes())) != len(c.Manifest.Columns) {
			return r.Verify()
		}
		if more, err := use(rows.Bytes()); !more || err != nil {
			return err
		}
	}
	return rows.Err()
}

// IsNextCleaned reports whether clean has deleted the next chunk that a table is to load.
func (v *View) IsNextCleaned(ctx context.Context, t *target.Table) (bool, error) {
	progress, from := t.Progress, t.Progress.Through.Position
	if current := v.Summary.Refreshes.Current; t.AwaitsShadow(current) {
		progress, from = markers.Progress{}, startOf(current.First)
		from.Number += current.Before[t.Shard].Chunks
	}
	if progress.Loaded.Chunks >= v.Summary.Loadable(t.Shard).Chunks {
		return false, nil
	}
	for chunk, err := range v.Stage.LoadableChunks(ctx, v.Summary, t.Shard, from) {
		if errors.Is(err, ledger.ErrUnfinished) {
			break
		} else if err != nil {
			return false, err
		}
		if !progress.Has(chunk.Number) && !chunk.IsAllRemoved(v.Removals()) && len(v.GivenUp.Of(t.Shard, chunk.Position, chunk.Hash)) == 0 {
			return upkeep.WasCleaned(ctx, v.Stage, v.Summary, chunk)
		}
	}
	return false, nil
}

// ReadWhole reports why a chunk could not be loaded from its file.
func (v *View) ReadWhole(ctx context.Context, chunk stage.TableChunk) error {
	r, err := v.Stage.OpenChunk(ctx, chunk.PartID, chunk.Chunk)
	if err != nil {
		return err
	}
	defer r.Close()
	return r.Verify()
}
