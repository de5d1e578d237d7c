package upload

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/timezone"
	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/specs"
)

// When clocks go back, a session in their zone can name a TIMESTAMP of only one of the two passes.
// With zone tables that is the first, and with SYSTEM it depends on when the server was started.
// Rows of the other pass go in a session with a fixed offset. That is the zone's present one, so
// that DEFAULT CURRENT_TIMESTAMP is as it would be in the zone.

const timestampWithOffset = time.DateTime + "-07:00"

// mayRepeat reports whether the upload's rows may have a TIMESTAMP of an hour that repeats.
func (u Upload) mayRepeat() bool {
	isTimestamp := func(c shards.Column) bool { return c.Type.Kind == shards.Timestamp }
	return slices.ContainsFunc(u.Columns, isTimestamp) && u.Table.Info.Zone.Rules != nil
}

// inStretches sends a segment's rows in order, and cuts it wherever they need another session zone.
func (u Upload) inStretches(ctx context.Context, seg segment, send func(segment) error) error {
	if !u.mayRepeat() {
		return send(seg)
	}
	w := stretchWriter{upload: u, send: send, readsRight: map[string]bool{}}
	w.offset = specs.OffsetOf(time.Now().In(u.Table.Info.Zone.Rules))
	for row := range bytes.Lines(seg.text) {
		if err := w.add(ctx, row); err != nil {
			return err
		}
	}
	return w.flush(ctx)
}

// stretchWriter gathers rows that follow one another, and can go in one statement.
type stretchWriter struct {
	upload Upload
	send   func(segment) error
	offset string // the zone's present one
	// readsRight says for each repeated hour and pass whether the session takes that pass.
	readsRight map[string]bool

	pending  segment
	atOffset bool // the rows are for a session at the offset
	fields   [][]byte
}

func (w *stretchWriter) add(ctx context.Context, row []byte) error {
	w.fields = slices.AppendSeq(w.fields[:0], bytes.SplitSeq(row[:len(row)-1], []byte{'\t'}))
	atOffset, err := w.needsOffset(ctx)
	if err == nil && atOffset != w.atOffset {
		err = w.flush(ctx)
	}
	if err != nil {
		return err
	}
	w.atOffset = atOffset
	for i, field := range w.fields {
		if w.upload.Columns[i].Type.Kind == shards.Timestamp && string(field) != chunk.Null {
			if field, err = w.spell(field); err != nil {
				return err
			}
		}
		w.pending.text = append(append(w.pending.text, field...), '\t')
	}
	w.pending.text[len(w.pending.text)-1] = '\n'
	w.pending.rows++
	return nil
}

// needsOffset reports whether the session would take a TIMESTAMP in the fields for the other pass.
func (w *stretchWriter) needsOffset(ctx context.Context) (bool, error) {
	if len(w.fields) != len(w.upload.Columns) {
		return false, fmt.Errorf("%w: a row has %d fields, and its part %d columns", conn.ErrBadRows, len(w.fields), len(w.upload.Columns))
	}
	for i, field := range w.fields {
		printed, offset := chunk.CutDSTOffset(field)
		if w.upload.Columns[i].Type.Kind != shards.Timestamp || offset == nil {
			continue
		}
		pass := string(printed[:len("2006-01-02 15")]) + string(offset)
		if _, isKnown := w.readsRight[pass]; !isKnown {
			t, err := w.instant(field)
			if err != nil {
				return false, err
			}
			w.readsRight[pass], err = w.upload.Session.Row(ctx, "SELECT 1 FROM DUAL WHERE FLOOR(UNIX_TIMESTAMP(?)) = ?", []any{string(printed), t.Unix()}, new(int))
			if err != nil {
				return false, err
			}
		}
		if !w.readsRight[pass] {
			return true, nil
		}
	}
	return false, nil
}

// instant reads a staged TIMESTAMP. Only a damaged chunk has one that it cannot.
func (w *stretchWriter) instant(value []byte) (time.Time, error) {
	layout := timestampWithOffset
	if _, offset := chunk.CutDSTOffset(value); offset == nil {
		layout = time.DateTime
	}
	t, err := time.ParseInLocation(layout, string(value), w.upload.Table.Info.Zone.Rules)
	if err != nil {
		return t, fmt.Errorf("%w: %s is no TIMESTAMP", conn.ErrBadRows, shards.Excerpt(value))
	}
	return t, nil
}

// spell returns a staged TIMESTAMP as the rows' session is to get it.
func (w *stretchWriter) spell(value []byte) ([]byte, error) {
	if !w.atOffset {
		printed, _ := chunk.CutDSTOffset(value)
		return printed, nil
	}
	t, err := w.instant(value)
	if err != nil {
		return nil, err
	}
	zone, err := specs.LoadZone(w.offset)
	if err != nil {
		return nil, err
	}
	return t.In(zone).AppendFormat(nil, time.DateTime+".999999"), nil
}

// flush sends the rows so far.
func (w *stretchWriter) flush(ctx context.Context) error {
	rows := w.pending
	w.pending = segment{text: rows.text[:0]}
	switch {
	case rows.rows == 0:
		return nil
	case !w.atOffset:
		return w.send(rows)
	}
	if err := timezone.Set(ctx, w.upload.Session, w.offset); err != nil {
		return err
	}
	return cmp.Or(w.send(rows), timezone.Set(ctx, w.upload.Session, w.upload.Table.Info.Zone.Session))
}
