package recovery

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/stage"
	"stageload/stage/ledgercopy"
)

// Documents are recorded in the ledger's order, so a database that has one also has all that it
// depends on. That still holds after a failover or a restore, which take away only the newest rows.

// Recorder keeps the copy of one stage's ledger in one database. It is safe for concurrent use.
type Recorder struct {
	stage   *stage.Stage
	stageID string

	mu sync.Mutex
	// agreed are the documents of the copy's tail that were found to be the stage's, with their hashes there.
	agreed map[ledgercopy.Key]string
}

// NewRecorder returns the recorder of a stage, under the ID that its spec has.
func NewRecorder(st *stage.Stage, stageID string) *Recorder {
	return &Recorder{stage: st, stageID: stageID}
}

// IsOf reports whether r, which may be nil, records under a stage's ID.
func (r *Recorder) IsOf(stageID string) bool { return r != nil && r.stageID == stageID }

func (r *Recorder) copyIn(s *conn.Session) markers.LedgerCopy {
	return markers.LedgerCopy{Session: s, StageID: r.stageID}
}

// StaleError is the refusal of a stage that lacks a document of the copy, or has another in its place.
type StaleError struct{ error }

func (e StaleError) Unwrap() error { return e.error }

// Check refuses a stage that does not have all that the copy has. It reports whether the copy lacks
// anything of the stage, up to a batch.
func (r *Recorder) Check(ctx context.Context, s *conn.Session, through int) (isBehind bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	err = r.eachUnrecorded(ctx, s, through, func(ledgercopy.Document, int) (bool, error) {
		isBehind = true
		return false, nil
	})
	return isBehind, err
}

// Record adds to the copy what it lacks of the stage, up to a batch. The session must not be in a transaction.
func (r *Recorder) Record(ctx context.Context, s *conn.Session, through int) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for {
		w := markers.LedgerWriter{Copy: r.copyIn(s)}
		err := r.eachUnrecorded(ctx, s, through, func(d ledgercopy.Document, firstOpen int) (bool, error) {
			return true, w.Add(ctx, d, firstOpen)
		})
		if err == nil {
			err = w.Commit(ctx)
		}
		if err == nil || conn.IsFinal(err) {
			return err
		}
		// A duplicate shows that another run has got further meanwhile.
		if !conn.IsCode(err, conn.CodeDuplicate) || s.Exec(ctx, "ROLLBACK") != nil {
			return fmt.Errorf("copy the ledger to %s: %w", markers.LedgerTable.Name, err)
		}
	}
}

// Ensure sees to it that the copy has a document, on the server that this very session leads to.
func (r *Recorder) Ensure(ctx context.Context, s *conn.Session, key ledgercopy.Key) error {
	hash, err := r.copyIn(s).Hash(ctx, key)
	if err != nil {
		return err
	}
	if hash == "" {
		return r.Record(ctx, s, key.Batch)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.compare(ctx, s, key, hash)
}

// eachUnrecorded compares the copy's tail with the stage, and then calls use with the documents that
// it lacks, for as long as that returns true.
func (r *Recorder) eachUnrecorded(ctx context.Context, s *conn.Session, through int, use func(d ledgercopy.Document, firstOpen int) (bool, error)) error {
	tail, err := r.copyIn(s).ReadTail(ctx)
	if err != nil {
		return err
	}
	lost, err := ledgercopy.ReadLost(ctx, r.stage)
	if err != nil {
		return err
	}
	maps.DeleteFunc(r.agreed, func(key ledgercopy.Key, _ string) bool { return key.Batch < tail.FirstOpen })
	for _, key := range slices.SortedFunc(maps.Keys(tail.Hashes), ledgercopy.Key.Compare) {
		if key.Batch > 0 {
			err = r.compare(ctx, s, key, tail.Hashes[key])
		} else if !lost[key].Exists() {
			err = r.refuse(s, "lacks "+key.String()+" of the one")
		}
		if err != nil {
			return err
		}
		delete(lost, key)
	}
	isRecorded := func(key ledgercopy.Key) bool { return tail.Hashes[key] != "" }
	for next, err := range ledgercopy.Unrecorded(ctx, r.stage, tail.FirstOpen, through, isRecorded) {
		if err != nil {
			return err
		}
		if more, err := use(next.Document, next.FirstOpen); !more || err != nil {
			return err
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(lost), ledgercopy.Key.Compare) {
		if more, err := use(lost[key], 0); !more || err != nil {
			return err
		}
	}
	return nil
}

// compare refuses a stage that does not have a document of the copy.
func (r *Recorder) compare(ctx context.Context, s *conn.Session, key ledgercopy.Key, hash string) error {
	if r.agreed[key] == hash {
		return nil
	}
	ours, err := ledgercopy.Find(ctx, r.stage, key)
	if err != nil {
		return err
	}
	if !ours.Exists() {
		return r.refuse(s, "lacks "+key.String()+" of the one")
	}
	if ours.Hash != hash { // Another release may spell the same document in another way.
		theirs, err := r.copyIn(s).Read(ctx, key)
		if err != nil {
			return err
		}
		if ours.Hash != theirs.Hash {
			return r.refuse(s, "differs in "+key.String()+" from the one")
		}
	}
	if r.agreed == nil {
		r.agreed = map[ledgercopy.Key]string{}
	}
	r.agreed[key] = hash
	return nil
}

func (r *Recorder) refuse(s *conn.Session, problem string) error {
	return StaleError{s.DB.Refuse(fmt.Sprintf("the stage %s %s that this database was loaded from, so it is an old or damaged copy; "+
		"%s", r.stage.URL, problem, stage.RecoverAdvice))}
}

// Forget deletes the copy, so that the stage as it is now can be recorded in its place.
func (r *Recorder) Forget(ctx context.Context, s *conn.Session) error {
	statement := r.copyIn(s).DeleteStatement()
	err := s.Exec(ctx, statement)
	if conn.IsCode(err, conn.CodeTableDenied) {
		return s.DB.Refuse("--reset must replace the copy of the other stage's ledger, and " + s.User + " may not delete it; run " + statement)
	}
	return err
}
