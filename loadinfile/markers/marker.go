package markers

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"stageload/loadinfile/conn"
	"stageload/stage"
)

// Marker says that a chunk is in its table.
type Marker struct {
	stage.Position
	Hash        string
	Rows, Bytes int64
	Outcome
	Rule        OnDuplicate
	CommitOrder int64 // from 1, in the order of the table's commits
	// unbroken counts the chunks from the first on that were all loaded by then, so that a run need
	// read no marker before those end.
	unbroken  stage.Totals
	NotesText string // its Notes
}

// Names reports whether the marker is of a chunk.
func (m Marker) Names(chunk stage.TableChunk) bool {
	return m.Position == chunk.Position && m.Hash == chunk.Hash
}

// IsEmpty reports whether the marker only lets the table go on past a chunk that is given up.
func (m Marker) IsEmpty() bool { return m.Rows == 0 }

// SkipsCleaned reports whether the marker stands for its own chunk and all before it, and for none of
// their rows. The claim of a refresh starts with one, and so may a claim that the first release has reset.
func (m Marker) SkipsCleaned() bool { return m.Number > 0 && m.CommitOrder == 0 }

// Outcome is what became of a chunk's rows, other than being stored.
type Outcome struct {
	Duplicates
	Refused int64 `json:"set_apart"` // rows that the server refused, which are in the rejects table
}

// Add adds more to the counts.
func (o *Outcome) Add(more Outcome) {
	o.Duplicates.Add(more.Duplicates)
	o.Refused += more.Refused
}

// Totals counts the marker's chunk, rows and bytes.
func (m Marker) Totals() stage.Totals { return stage.Totals{Chunks: 1, Rows: m.Rows, Bytes: m.Bytes} }

const markerColumns = "chunk, batch, part, part_chunk, hash, row_count, byte_count, skipped, replaced, refused," +
	" on_duplicate, turn, unbroken_chunks, unbroken_rows, unbroken_bytes, loader"

// fields returns the marker's fields in the order of markerColumns.
func (m *Marker) fields() []any {
	return []any{&m.Number, &m.Batch, &m.Part, &m.Index, &m.Hash, &m.Rows, &m.Bytes, &m.Skipped, &m.Replaced, &m.Refused,
		&m.Rule, &m.CommitOrder, &m.unbroken.Chunks, &m.unbroken.Rows, &m.unbroken.Bytes, &m.NotesText}
}

// asRead tells the marker's updated rows from replaced ones, with which they share a column.
func (m Marker) asRead() Marker {
	if m.Rule == UpdateOnDuplicate {
		m.Replaced, m.Updated, m.Rekeyed = 0, m.Replaced, m.Notes().Rekeyed
	}
	return m
}

// Insert writes a marker. It must share its transaction with the chunk's rows.
func Insert(ctx context.Context, s *conn.Session, c Claim, m Marker) error {
	m.Replaced = m.Overwritten()
	return s.Exec(ctx, "INSERT INTO "+s.DB.Qualify(ChunksTable)+" ("+markerColumns+", claim, table_name, loaded_at)"+
		" VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, UTC_TIMESTAMP())", append(m.fields(), c.ID, c.Table)...)
}

func selectMarkers(s *conn.Session, condition string) string {
	return "SELECT " + markerColumns + " FROM " + s.DB.Qualify(ChunksTable) + " WHERE claim = ? " + condition
}

// readStored returns the markers that are rows of the table. The arguments start with the claim.
func readStored(ctx context.Context, s *conn.Session, condition string, args ...any) (markers []Marker, err error) {
	err = s.Rows(ctx, selectMarkers(s, condition), args, func(rows *sql.Rows) error {
		var m Marker
		err := rows.Scan(m.fields()...)
		markers = append(markers, m.asRead())
		return err
	})
	return markers, err
}

// Read returns those under a claim, in the order of their chunks, from a chunk number on. It makes
// the folded ones again from the chunks of the table's shard.
func Read(ctx context.Context, s *conn.Session, c Claim, from int64, st *stage.Stage, shard int) ([]Marker, error) {
	stored, err := readStored(ctx, s, "AND chunk >= ? ORDER BY chunk", c.ID, from)
	if err != nil {
		return nil, err
	}
	return withFolded(ctx, s, c, stored, from, st, shard)
}

// Find returns a chunk's marker, if it has one, folded or not. One statement decides that, so no fold can come between.
func Find(ctx context.Context, s *conn.Session, c Claim, chunk int64, st *stage.Stage, shard int) (m Marker, found bool, err error) {
	markers, err := readStored(ctx, s, "AND chunk >= ? ORDER BY chunk LIMIT 1", c.ID, chunk)
	if err == nil {
		markers, err = withFolded(ctx, s, c, markers, chunk, st, shard)
	}
	if err != nil || len(markers) == 0 || markers[0].Number != chunk {
		return m, false, err
	}
	return markers[0], true, nil
}

// WithDuplicates returns those whose chunks met duplicates, in order. They are never folded.
func WithDuplicates(ctx context.Context, s *conn.Session, c Claim) ([]Marker, error) {
	return readStored(ctx, s, "AND skipped + replaced > 0 ORDER BY chunk", c.ID)
}

// First returns the one with the lowest chunk number, which is never folded, or the zero marker.
func First(ctx context.Context, s *conn.Session, c Claim) (m Marker, err error) {
	_, err = s.Row(ctx, selectMarkers(s, "ORDER BY chunk LIMIT 1"), []any{c.ID}, m.fields()...)
	return m.asRead(), err
}

// Digest computes the digest of the chunks that have markers, up to a number. It is for markers that
// note none, and so are never folded.
func Digest(ctx context.Context, s *conn.Session, c Claim, through int64) (digest stage.Digest, err error) {
	_, err = s.Row(ctx, "SELECT COALESCE(SUM(CRC32(CONCAT_WS('-', batch, part, part_chunk, hash))), 0) FROM "+s.DB.Qualify(ChunksTable)+
		" WHERE claim = ? AND chunk <= ?", []any{c.ID, through}, &digest)
	return digest, err
}

// TotalOutcome adds up all the markers under a claim. The folded ones have none.
func TotalOutcome(ctx context.Context, s *conn.Session, c Claim) (Outcome, error) {
	return sumOutcomes(ctx, s, "claim = ?", c.ID)
}

// BatchOutcome is TotalOutcome for the chunks of one batch.
func BatchOutcome(ctx context.Context, s *conn.Session, c Claim, batch int) (Outcome, error) {
	return sumOutcomes(ctx, s, "claim = ? AND batch = ?", c.ID, batch)
}

func sumOutcomes(ctx context.Context, s *conn.Session, condition string, args ...any) (o Outcome, err error) {
	_, err = s.Row(ctx, "SELECT COALESCE(SUM(skipped), 0), COALESCE(SUM(replaced), 0), COALESCE(SUM(IF(on_duplicate = ?, replaced, 0)), 0),"+
		" COALESCE(SUM(refused), 0) FROM "+s.DB.Qualify(ChunksTable)+" WHERE "+condition, append([]any{UpdateOnDuplicate}, args...), &o.Skipped, &o.Replaced, &o.Updated, &o.Refused)
	o.Replaced -= o.Updated
	return o, err
}

// Copy puts markers under a new claim, with the refused rows of their chunks.
func Copy(ctx context.Context, s *conn.Session, from, to Claim, markers []Marker) (p Progress, err error) {
	for _, m := range markers {
		m = p.Sequence(m)
		if err := Insert(ctx, s, to, m); err != nil {
			return p, err
		}
		p.Add(m)
		if m.Refused == 0 {
			continue
		}
		rejects := s.DB.Qualify(RejectsTable)
		if err := s.Exec(ctx, "INSERT INTO "+rejects+" (claim, "+RefusedColumns+") SELECT ?, "+RefusedColumns+" FROM "+rejects+
			" WHERE claim = ? AND chunk = ?", to.ID, from.ID, m.Number); err != nil {
			return p, err
		}
	}
	return p, nil
}

// Includes returns a test of whether one of some markers, which are in order, is of a chunk. One that
// SkipsCleaned does not count.
func Includes(markers []Marker) func(stage.TableChunk) bool {
	return func(chunk stage.TableChunk) bool {
		at, found := slices.BinarySearchFunc(markers, chunk.Number, func(m Marker, number int64) int { return cmp.Compare(m.Number, number) })
		return found && markers[at].Names(chunk) && !markers[at].SkipsCleaned()
	}
}
