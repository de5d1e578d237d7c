package inputorder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/loss"
	"stageload/loadinfile/target"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
)

// Keeper sees to it that the duplicates of one table arrive in input order. It is safe for concurrent use.
type Keeper struct {
	Table  *target.Table
	Layout shards.Layout
	View   *loss.View

	mu    sync.Mutex
	parts map[ledger.PartID][]finding // for each of the table's chunks in the part
}

// SendingOrder returns the ids of a chunk's rows if they must be sent in that order, and nil if they may go as they are.
// A chunk commits alone, so it refuses a part in which duplicates that are out of order lie in different chunks.
func (k *Keeper) SendingOrder(ctx context.Context, s *conn.Session, c stage.TableChunk) ([]uint64, error) {
	found, err := k.findings(ctx, s, c)
	if err != nil || found == nil {
		return nil, err
	}
	for _, f := range found[c.Index-1:] {
		if f.later != 0 {
			return nil, s.DB.Refuse(k.describe(c.Manifest, f))
		}
	}
	if !found[c.Index-1].isDisordered {
		return nil, nil
	}
	return lineIDs(ctx, k.View.Stage, k.View.Stage.OrRemnant(c))
}

func (k *Keeper) describe(m *ledger.Manifest, f finding) string {
	firstURL, firstLine := m.Line(f.earlier)
	lastURL, lastLine := m.Line(f.later)
	return fmt.Sprintf("%s may take %s line %d and %s line %d for duplicates, and the sort by key has put the later one into an earlier chunk. "+
		"To let the order of the key decide between such rows, pass --row-order key. For input order, stage the inputs that are not loaded whole "+
		"again with --row-order input, in a new --stage with another --task, and first withdraw any that are loaded in part",
		k.Table.Name, firstURL, firstLine, lastURL, lastLine)
}

// findings searches a chunk's part once. It returns nil if no rows can be out of order.
func (k *Keeper) findings(ctx context.Context, s *conn.Session, c stage.TableChunk) ([]finding, error) {
	layout := k.Layout
	layout.Columns = c.Manifest.Columns
	keys := unorderedKeys(k.Table, layout)
	if len(keys) == 0 {
		return nil, nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if found, isKnown := k.parts[c.PartID]; isKnown {
		return found, nil
	}
	var chunks []stage.TableChunk
	for i, staged := range c.Manifest.ShardChunks(c.Shard) {
		other := c
		other.Chunk, other.Index, other.Number = staged, i+1, c.Number+int64(i+1-c.Index)
		chunks = append(chunks, k.View.Stage.OrRemnant(other))
	}
	var found []finding
	isOrdered, err := k.areInInputOrder(ctx, chunks)
	if err == nil && !isOrdered {
		found, err = (&search{session: s, view: k.View, keys: keys}).run(ctx, chunks)
	}
	if err != nil {
		return nil, fmt.Errorf("compare the keys of its part: %w", err)
	}
	if k.parts == nil {
		k.parts = map[ledger.PartID][]finding{}
	}
	k.parts[c.PartID] = found
	return found, nil
}

// areInInputOrder reports whether no row has moved, as when the part was not sorted or its inputs were in key order.
func (k *Keeper) areInInputOrder(ctx context.Context, chunks []stage.TableChunk) (bool, error) {
	var last uint64
	for _, c := range chunks {
		ids, err := lineIDs(ctx, k.View.Stage, c)
		switch {
		case errors.Is(err, stage.ErrDamaged):
			return false, nil
		case err != nil || c.FirstID < last || !slices.IsSorted(ids):
			return false, err
		}
		last = c.LastID
	}
	return true, nil
}
