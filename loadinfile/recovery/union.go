package recovery

import (
	"context"
	"fmt"
	"iter"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/stage"
	"stageload/stage/ledgercopy"
)

// copyReader is how far one database's copy has been read.
type copyReader struct {
	db   *conn.Database
	next func() (markers.EncodedDocument, error, bool)
	head markers.EncodedDocument // zero at the end
}

func (c *copyReader) advance() (err error) {
	c.head, err, _ = c.next()
	if conn.IsCode(err, conn.CodeNoSuchTable, conn.CodeUnknownDatabase) {
		return nil
	}
	return c.db.Locate(err)
}

// union yields, in order, the documents of a stage that any of the databases has.
func union(ctx context.Context, sessions []*conn.Session, stageID string) iter.Seq2[ledgercopy.Document, error] {
	return func(yield func(ledgercopy.Document, error) bool) {
		var readers []*copyReader
		for _, s := range sessions {
			next, stop := iter.Pull2(markers.LedgerCopy{Session: s, StageID: stageID}.All(ctx))
			defer stop()
			reader := &copyReader{db: s.DB, next: next}
			if err := reader.advance(); err != nil {
				yield(ledgercopy.Document{}, err)
				return
			}
			readers = append(readers, reader)
		}
		for {
			d, err := takeFirst(readers)
			if !d.Exists() && err == nil || !yield(d, err) || err != nil {
				return
			}
		}
	}
}

// takeFirst returns the document with the lowest key, which must be the same in each database that has it.
func takeFirst(readers []*copyReader) (ledgercopy.Document, error) {
	var first *copyReader
	for _, r := range readers {
		if r.head.Hash != "" && (first == nil || r.head.Key.Compare(first.head.Key) < 0) {
			first = r
		}
	}
	if first == nil {
		return ledgercopy.Document{}, nil
	}
	taken := first.head
	d, err := ledgercopy.Decode(taken.Key, taken.Body)
	if err != nil {
		return d, fmt.Errorf("%s: %w", first.db, err)
	}
	for _, r := range readers {
		if r.head.Hash == "" || r.head.Key != taken.Key {
			continue
		}
		if r.head.Hash != taken.Hash {
			other, err := ledgercopy.Decode(taken.Key, r.head.Body)
			if err != nil {
				return d, fmt.Errorf("%s: %w", r.db, err)
			}
			if other.Hash != d.Hash {
				return d, fmt.Errorf("%w: %s and %s differ in %s: they were loaded from two copies of the stage that had gone their own ways. "+
					"Restore one of the two databases from a backup of before then, and run recover again", stage.ErrRefused, first.db, r.db, d.Key)
			}
		}
		if err := r.advance(); err != nil {
			return d, err
		}
	}
	return d, nil
}
