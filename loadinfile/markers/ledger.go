package markers

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"slices"
	"strings"

	"stageload/loadinfile/conn"
	"stageload/stage/ledgercopy"
)

// LedgerTable holds the copy of each stage's ledger. A document takes one row for each fragment of
// its body, and those commit together. All batches before a row's first_open were there by then, with
// all their manifests.
var LedgerTable = OptionalTable{Name: "stageload_ledger", Purpose: "recover a lost stage", columns: `
	stage_id VARCHAR(64) NOT NULL,
	batch INT NOT NULL,
	part BIGINT NOT NULL,
	fragment INT NOT NULL,
	first_open INT NOT NULL,
	hash CHAR(32) NOT NULL,
	body BLOB NOT NULL,
	PRIMARY KEY (stage_id, batch, part, fragment)`}

const (
	// fragmentSize keeps a statement under 128 KiB, however its bytes are escaped.
	fragmentSize = 30 << 10
	// fragmentsAtOnce is about how many one transaction writes, and how many one query reads.
	fragmentsAtOnce = 256
	// newestRows is how many rows ReadTail reads before it knows how many it needs.
	newestRows = 8
)

// LedgerCopy is the copy of one stage's ledger in one database.
type LedgerCopy struct {
	Session *conn.Session
	StageID string
}

// from is the FROM and WHERE clause for the copy's rows. It takes the stage's ID.
func (c LedgerCopy) from() string {
	return " FROM " + c.Session.DB.Qualify(LedgerTable.Name) + " WHERE stage_id = ?"
}

// LedgerTail is the end of a copy, where documents may be missing.
type LedgerTail struct {
	// FirstOpen is the batch from which on they may be.
	FirstOpen int
	// Hashes are those of the documents from that batch on, and of the records of lost chunks.
	Hashes map[ledgercopy.Key]string
}

// ReadTail takes one query, or two after a batch of many parts, however long the history is.
func (c LedgerCopy) ReadTail(ctx context.Context) (LedgerTail, error) {
	tail := LedgerTail{FirstOpen: 1, Hashes: map[ledgercopy.Key]string{}}
	scan := func(rows *sql.Rows) error {
		var key ledgercopy.Key
		var hash string
		var firstOpen int
		err := rows.Scan(&key.Batch, &key.Part, &hash, &firstOpen)
		tail.Hashes[key], tail.FirstOpen = hash, max(tail.FirstOpen, firstOpen)
		return err
	}
	heads := "SELECT batch, part, hash, first_open" + c.from() + " AND fragment = 1"
	err := c.Session.Rows(ctx, "("+heads+" AND batch = 0) UNION ALL ("+heads+" AND batch > 0 ORDER BY batch DESC, part DESC LIMIT ?)",
		[]any{c.StageID, c.StageID, newestRows}, scan)
	if _, isWhole := tail.Hashes[ledgercopy.EntryKey(tail.FirstOpen)]; err == nil && !isWhole && len(tail.Hashes) > 0 {
		err = c.Session.Rows(ctx, heads+" AND batch >= ?", []any{c.StageID, tail.FirstOpen}, scan)
	}
	for key := range tail.Hashes {
		if key.Batch > 0 && key.Batch < tail.FirstOpen {
			delete(tail.Hashes, key)
		}
	}
	return tail, err
}

// Hash returns that of a document, or "" if the copy lacks it.
func (c LedgerCopy) Hash(ctx context.Context, key ledgercopy.Key) (hash string, err error) {
	_, err = c.Session.Row(ctx, "SELECT hash"+c.from()+" AND batch = ? AND part = ? AND fragment = 1", []any{c.StageID, key.Batch, key.Part}, &hash)
	return hash, err
}

// LastBatch returns the number of the copy's newest batch, or 0.
func (c LedgerCopy) LastBatch(ctx context.Context) (batch int, err error) {
	_, err = c.Session.Row(ctx, "SELECT batch"+c.from()+" ORDER BY batch DESC LIMIT 1", []any{c.StageID}, &batch)
	return batch, err
}

// EncodedDocument is a document as the table has it.
type EncodedDocument struct {
	Key  ledgercopy.Key
	Hash string
	Body []byte
}

// Read returns a document that the copy has.
func (c LedgerCopy) Read(ctx context.Context, key ledgercopy.Key) (ledgercopy.Document, error) {
	var body []byte
	err := c.Session.Rows(ctx, "SELECT body"+c.from()+" AND batch = ? AND part = ? ORDER BY fragment", []any{c.StageID, key.Batch, key.Part},
		func(rows *sql.Rows) error {
			var fragment sql.RawBytes
			err := rows.Scan(&fragment)
			body = append(body, fragment...)
			return err
		})
	if err != nil {
		return ledgercopy.Document{}, err
	}
	return ledgercopy.Decode(key, body)
}

// All yields the copy's documents in the order of their keys. It reads a few at a time, and leaves
// the session free in between.
func (c LedgerCopy) All(ctx context.Context) iter.Seq2[EncodedDocument, error] {
	return func(yield func(EncodedDocument, error) bool) {
		var open EncodedDocument // which may have more fragments
		var fragment int
		for read := fragmentsAtOnce; read == fragmentsAtOnce; {
			var whole []EncodedDocument
			read = 0
			at := open.Key
			err := c.Session.Rows(ctx, "SELECT batch, part, fragment, hash, body"+c.from()+
				" AND batch >= ? AND (batch > ? OR part > ? OR part = ? AND fragment > ?) ORDER BY batch, part, fragment LIMIT ?",
				[]any{c.StageID, at.Batch, at.Batch, at.Part, at.Part, fragment, fragmentsAtOnce}, func(rows *sql.Rows) error {
					var row EncodedDocument
					read++
					err := rows.Scan(&row.Key.Batch, &row.Key.Part, &fragment, &row.Hash, &row.Body)
					switch {
					case open.Hash == "":
						open = row
					case open.Key == row.Key:
						open.Body = append(open.Body, row.Body...)
					default:
						whole, open = append(whole, open), row
					}
					return err
				})
			if err != nil {
				yield(EncodedDocument{}, err)
				return
			}
			for _, d := range whole {
				if !yield(d, nil) {
					return
				}
			}
		}
		if open.Hash != "" {
			yield(open, nil)
		}
	}
}

// DeleteStatement returns the statement that deletes the copy, for a person to run.
func (c LedgerCopy) DeleteStatement() string {
	return fmt.Sprintf("DELETE FROM %s WHERE stage_id = x'%x'", c.Session.DB.Qualify(LedgerTable.Name), c.StageID)
}

// LedgerWriter adds documents to a copy, several to a transaction.
type LedgerWriter struct {
	Copy LedgerCopy

	rows        []string // of the next statement
	values      []any
	bytes       int
	uncommitted int // rows
}

// Add writes a document, at the latest in Commit. After an error the caller must roll back.
func (w *LedgerWriter) Add(ctx context.Context, d ledgercopy.Document, firstOpen int) error {
	body, err := d.Encode()
	if err == nil && w.uncommitted == 0 {
		err = w.Copy.Session.Exec(ctx, "BEGIN")
	}
	if err != nil {
		return err
	}
	for i, fragment := range slices.Collect(slices.Chunk(body, fragmentSize)) {
		w.rows = append(w.rows, "(?, ?, ?, ?, ?, ?, ?)")
		w.values = append(w.values, w.Copy.StageID, d.Key.Batch, d.Key.Part, i+1, firstOpen, d.Hash, fragment)
		w.bytes, w.uncommitted = w.bytes+len(fragment), w.uncommitted+1
		if w.bytes < fragmentSize {
			continue
		}
		if err := w.insert(ctx); err != nil {
			return err
		}
	}
	if w.uncommitted < fragmentsAtOnce {
		return nil
	}
	return w.Commit(ctx)
}

func (w *LedgerWriter) insert(ctx context.Context) error {
	if len(w.rows) == 0 {
		return nil
	}
	s, rows, values := w.Copy.Session, w.rows, w.values
	w.rows, w.values, w.bytes = nil, nil, 0
	return s.Exec(ctx, "INSERT INTO "+s.DB.Qualify(LedgerTable.Name)+" (stage_id, batch, part, fragment, first_open, hash, body) VALUES "+
		strings.Join(rows, ", "), values...)
}

// Commit commits the documents that were added.
func (w *LedgerWriter) Commit(ctx context.Context) error {
	if w.uncommitted == 0 {
		return nil
	}
	w.uncommitted = 0
	if err := w.insert(ctx); err != nil {
		return err
	}
	return w.Copy.Session.Exec(ctx, "COMMIT")
}
