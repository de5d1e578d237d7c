package loadinfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/target"
	"stageload/stage"
)

// queues returns the tables of each database that have work to do, and tells the meters what is ahead.
func (l *Loader) queues(schemas target.Schemas, sum *stage.Summary) [][]*tableLoad {
	queues := make([][]*tableLoad, len(schemas))
	var toLoad, toIndex int64
	for i, schema := range schemas {
		for _, t := range schema.Tables {
			trouble := l.troubles[t.Shard]
			if trouble == nil {
				trouble = &tableTrouble{name: t.Label, skipped: map[int64]error{}}
				l.troubles[t.Shard] = trouble
			}
			staged := sum.Loadable(t.Shard)
			unindexed := !l.Options.NoIndex && t.NeedsIndexing(schema.Spec.Layout)
			done := t.Progress.Unbroken.Chunks >= staged.Chunks && !unindexed && !sum.AwaitsParts() && !l.awaitsExpiry(schema, t)
			done = done && !t.AwaitsDeletion(l.checker.View().Summary.Removals)
			if done || trouble.stopped != nil || !l.Options.selects(t) {
				continue
			}
			l.workedOn[t.Shard] = true
			load := l.newTableLoad(schema, t)
			toLoad += staged.Bytes - t.Progress.Loaded.Bytes
			if unindexed || (l.Options.RebuildIndexes || l.Options.ExchangePartitions || t.IsShadow()) && !l.Options.NoIndex {
				load.toIndex = sum.Contents(t.Shard).Rows
				toIndex += load.toIndex
			}
			queues[i] = append(queues[i], load)
		}
		// The most work goes first, so that no large table is left to finish alone.
		left := func(t *tableLoad) int64 { return sum.Loadable(t.table.Shard).Bytes - t.table.Progress.Loaded.Bytes }
		slices.SortStableFunc(queues[i], func(a, b *tableLoad) int { return cmp.Compare(left(b), left(a)) })
	}
	l.Options.Loading.Remaining(toLoad)
	l.Options.Indexing.Remaining(toIndex)
	return queues
}

// resumeTables lets the tables that have stopped for a cause go on, and reports whether there were any.
func (l *Loader) resumeTables(cause error) (resumed bool) {
	for _, trouble := range l.troubles {
		if errors.Is(trouble.stopped, cause) {
			trouble.stopped, resumed = nil, true
		}
	}
	return resumed
}

// tableTrouble is what a loader has given up on in one table.
type tableTrouble struct {
	name    string
	skipped map[int64]error // by chunk
	stopped error
	// undeleted is why the table still has withdrawn rows, although its load has gone on.
	undeleted error
	// wholeTries are for a table that refers to itself.
	wholeTries wholeTries
}

// mostCauses is how many failed chunks of a table an error names.
const mostCauses = 3

// causes returns the errors of the first chunks that were skipped, and the one that stopped the table.
func (t *tableTrouble) causes() (causes []error) {
	for _, chunk := range slices.Sorted(maps.Keys(t.skipped)) {
		causes = append(causes, t.skipped[chunk])
	}
	if more := len(causes) - mostCauses; more > 1 {
		causes = append(causes[:mostCauses], fmt.Errorf("%d more chunks failed, which stageload status lists, such as %w", more, causes[mostCauses]))
	}
	if t.undeleted != nil {
		causes = append(causes, t.undeleted)
	}
	if t.stopped != nil {
		causes = append(causes, t.stopped)
	}
	return causes
}

// failures returns one error for each distinct cause, with the tables that it held up.
func (l *Loader) failures() error {
	var causes []error
	tables := map[string][]string{}
	for _, shard := range slices.Sorted(maps.Keys(l.troubles)) {
		for _, cause := range l.troubles[shard].causes() {
			if tables[cause.Error()] == nil {
				causes = append(causes, cause)
			}
			tables[cause.Error()] = append(tables[cause.Error()], l.troubles[shard].name)
		}
	}
	for i, cause := range causes {
		causes[i] = fmt.Errorf("%s: %w", target.ListSome(tables[cause.Error()]), cause)
		if !conn.IsFinal(cause) {
			causes[i] = fmt.Errorf("%w; once that is fixed, run stageload load again", causes[i])
		}
		if failed, isOfChunk := errors.AsType[chunkError](cause); isOfChunk && (errors.Is(cause, conn.ErrBadRows) || conn.FromServer(cause) && !conn.IsTransient(cause)) {
			causes[i] = fmt.Errorf("%w. %s", causes[i], l.offerWithdrawal(failed.chunk))
		}
	}
	return errors.Join(causes...)
}

// RetryStopped makes the next Load try the tables again that have failed.
func (l *Loader) RetryStopped() {
	for _, trouble := range l.troubles {
		trouble.stopped = nil
	}
}
