package withdrawal

import (
	"context"
	"errors"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/readback"
	"stageload/loadinfile/target"
	"stageload/loadinfile/timezone"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/stage/upkeep"
)

// Finder looks in one table for the rows of some inputs.
type Finder struct {
	Scope

	// Files are the inputs' numbers, in order.
	Files []int

	// isRecorded says that the ledger has the withdrawal already, and isRepeat that the table has
	// dealt with it before, so that the sums of the rows are on record.
	isRecorded, isRepeat bool
	// hasRemoved says that markers.RemovedTable exists, although the schema may have been read before it was made.
	hasRemoved bool
	// loaded are the table's chunks that have rows of the inputs in it, and later the loaded ones after the first of those.
	loaded, later []target.MarkedChunk
	// marked are all that are loaded, from the inputs' first on.
	marked []target.MarkedChunk
	// unloaded are the chunks with such rows that have no marker.
	unloaded []stage.TableChunk
	removed  map[markers.ChunkID]markers.RemovedSums
	givenUp  upkeep.LostChunks // nil unless a marker lacks rows that are given up
	staged   *stagedRows       // nil until it is read
}

// Rows counts what a withdrawal takes from a table.
type Rows struct {
	Table string `json:"table"`
	// Loaded are in the table, and Pending are staged and will not be loaded.
	Loaded  int64 `json:"loaded_rows"`
	Pending int64 `json:"pending_rows"`
}

// Check counts the rows that a withdrawal would take, or refuses it. It needs no lock.
func (f *Finder) Check(ctx context.Context, s *conn.Session) (rows Rows, err error) {
	rows.Table = f.Table.Label
	if err := f.readChunks(ctx, s); err != nil {
		return rows, err
	}
	if rows.Pending, err = f.countPending(ctx); err != nil || !f.mayHaveRows() {
		return rows, err
	}
	if err := f.checkDuplicates(ctx, s); err != nil {
		return rows, err
	}
	found, err := f.find(ctx, s)
	if err != nil || found.rows == 0 {
		return rows, err
	}
	rows.Loaded = found.rows
	return rows, f.checkDeletable(ctx, s, found)
}

func (f *Finder) layout() shards.Layout { return f.Schema.Spec.Layout }

func (f *Finder) removals() ledger.Removals { return ledger.Removals{Files: f.Files} }

// otherRemovals returns those of the stage, less the finder's own.
func (f *Finder) otherRemovals() ledger.Removals {
	others := f.Summary.Removals
	others.Files = slices.DeleteFunc(slices.Clone(others.Files), f.removals().HasFile)
	return others
}

func (f *Finder) refuse(format string, args ...any) error {
	return refuse(f.Schema.DB, f.Table, format, args...)
}

// readChunks sorts the table's chunks by what they mean to the withdrawal.
func (f *Finder) readChunks(ctx context.Context, s *conn.Session) error {
	f.loaded, f.later, f.marked, f.unloaded, f.staged = nil, nil, nil, nil, nil
	if f.isRepeat && f.Table.StoresID(f.layout()) {
		return nil
	} else if f.isRepeat {
		return f.readChunksAgain(ctx, s)
	}
	chunks, err := f.chunksFromFile(ctx, f.Files[0])
	if err != nil || len(chunks) == 0 {
		return err
	}
	recorded, err := f.readMarkers(ctx, s, chunks[0])
	if err != nil {
		return err
	}
	for _, c := range chunks {
		m, isRecorded := recorded[c.Number]
		marked := target.MarkedChunk{TableChunk: c, Marker: m}
		if f.isLoaded(c) && !m.IsEmpty() {
			f.marked = append(f.marked, marked)
		}
		switch files := f.removals().FilesIn(c.Chunk); {
		case !f.isLoaded(c):
			if len(files) > 0 {
				f.unloaded = append(f.unloaded, c)
			}
		case isRecorded && m.IsEmpty() || f.hasExpired(c) && !f.Table.StoresID(f.layout()):
		case slices.ContainsFunc(files, func(file int) bool { return !f.wasLeftOut(marked, file) }):
			f.loaded = append(f.loaded, marked)
		case len(f.loaded) > 0:
			f.later = append(f.later, marked)
		}
	}
	return nil
}

// hasExpired reports whether all of a chunk's rows have expired, and so perhaps its row hashes.
func (f *Finder) hasExpired(c stage.TableChunk) bool {
	return f.Summary.Removals.ExpiredRows(c.Chunk) == c.Rows
}

// mayHaveRows goes by the markers only where ids cannot show more. A restored table, or one in the
// middle of a reset, has rows that no marker stands for.
func (f *Finder) mayHaveRows() bool {
	return len(f.loaded) > 0 || f.isOurs() && f.Table.StoresID(f.layout()) && checkIdentifiable(f.Schema, f.Table) == nil
}

func (f *Finder) isOurs() bool {
	return f.Table.Info != nil && f.Table.Claim.StageID == f.Schema.Spec.ID
}

func (f *Finder) isStarted() bool { return f.isOurs() && f.Table.Progress.IsStarted() }

func (f *Finder) isLoaded(c stage.TableChunk) bool {
	return f.isStarted() && c.Number > 0 && f.Table.Progress.Has(c.Number)
}

// readMarkers returns the markers from a chunk on by their numbers, and reads what earlier withdrawals have removed.
func (f *Finder) readMarkers(ctx context.Context, s *conn.Session, first stage.TableChunk) (map[int64]markers.Marker, error) {
	if !f.isStarted() || first.Number == 0 {
		return nil, nil
	}
	all, err := markers.Read(ctx, s, f.Table.Claim, first.Number, f.Stage, f.Table.Shard)
	if err == nil && (f.hasRemoved || f.Schema.Has(markers.RemovedTable.Name)) {
		f.removed, err = markers.ReadRemoved(ctx, s, f.Table.Claim, first.Batch)
	}
	if err != nil {
		return nil, err
	}
	return f.indexMarkers(ctx, all)
}

// indexMarkers returns markers by their numbers, and reads which inputs were gone when their chunks were loaded.
func (f *Finder) indexMarkers(ctx context.Context, all []markers.Marker) (recorded map[int64]markers.Marker, err error) {
	if slices.ContainsFunc(all, func(m markers.Marker) bool { return m.Notes().GivenUp > 0 }) {
		f.givenUp, err = upkeep.ReadLost(ctx, f.Stage)
	}
	recorded = make(map[int64]markers.Marker, len(all))
	for _, m := range all {
		recorded[m.Number] = m
	}
	return recorded, err
}

// readHistory returns all the chunks that have given the table rows, from its first on.
func (f *Finder) readHistory(ctx context.Context, s *conn.Session) (history []target.MarkedChunk, err error) {
	all, err := markers.Read(ctx, s, f.Table.Claim, 1, f.Stage, f.Table.Shard)
	if err != nil {
		return nil, err
	}
	recorded, err := f.indexMarkers(ctx, all)
	if err != nil {
		return nil, err
	}
	for c, err := range f.Stage.Chunks(ctx, f.Table.Shard, stage.Position{}) {
		if errors.Is(err, ledger.ErrUnfinished) {
			break
		} else if err != nil {
			return nil, err
		}
		if m, isRecorded := recorded[c.Number]; f.isLoaded(c) && (!isRecorded || !m.IsEmpty()) {
			history = append(history, target.MarkedChunk{TableChunk: c, Marker: m})
		}
	}
	return history, nil
}

// goneFrom returns the inputs that a chunk was loaded without, because they were gone.
func (f *Finder) goneFrom(c target.MarkedChunk) []int {
	gone := f.givenUp.GoneFiles(c.TableChunk)
	if len(gone) == 0 || c.Marker.Notes().GivenUp == 0 {
		return nil
	}
	return gone
}

// wasLeftOut reports whether a chunk was loaded without an input's rows.
func (f *Finder) wasLeftOut(c target.MarkedChunk, file int) bool {
	for _, rows := range f.removed[markers.ChunkAt(c.Position)].LeftOut {
		if rows.File == file {
			return true
		}
	}
	return slices.Contains(f.goneFrom(c), file)
}

// countPending counts the inputs' rows in chunks that are not loaded. It leaves out those of a chunk that is
// mixed and damaged, which must not keep it from being withdrawn.
func (f *Finder) countPending(ctx context.Context) (rows int64, err error) {
	for _, c := range f.unloaded {
		if left := c.Breakdown(f.removals()); !left.IsMixed {
			for _, withdrawn := range left.Withdrawn {
				rows += withdrawn.Rows
			}
			continue
		}
		for h, err := range f.Stage.RowHashes(ctx, c) {
			if err == nil && f.removals().IsWithdrawn(h.ID) {
				rows++
			}
		}
	}
	return rows, context.Cause(ctx)
}

// tableNames returns the table's name and those of its side tables.
func (f *Finder) tableNames() []string {
	return append([]string{f.Table.Name}, f.Table.Sides.Names()...)
}

// reader reads the table's rows back. The session must be inUTC.
func (f *Finder) reader(extra []string) readback.Reader {
	return readback.Reader{Table: f.Table, Spec: f.Schema.Spec, Zone: readback.LoadedZone(f.Table, f.Schema.Spec, f.loaded), Extra: extra}
}

// inUTC runs some work in the one zone in which each TIMESTAMP has a spelling of its own.
func (f *Finder) inUTC(ctx context.Context, s *conn.Session, work func() error) error {
	zone := f.Table.Info.Zone.Session
	if zone == "" || zone == specs.UTC {
		return work()
	}
	if err := timezone.Set(ctx, s, specs.UTC); err != nil {
		return err
	}
	err := work()
	if restoreErr := timezone.Set(ctx, s, zone); restoreErr != nil {
		return restoreErr
	}
	return err
}
