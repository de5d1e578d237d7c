package encode

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"stageload/shards"
	"stageload/transform/logformat"
	"stageload/transform/logformat/foreign"
	"stageload/transform/source"
)

var errTooManyLines = source.UnfitError("it has more than 999,999,999 lines, which is all that an id can number; split it")

// Feed is the lines of one input.
type Feed struct {
	Text io.Reader
	// Input is its position in the part, and FirstLine the number of the line that Text starts with.
	Input     int
	FirstLine int64
	// Records is in the state in which to read that line.
	Records *logformat.Reader
	// ForcedReject, if set, is why that line is a reject even if it parses.
	ForcedReject error
	// IsUnicode says that the input has a byte-order mark, which overrides the stage's encoding.
	IsUnicode bool
	Example   foreign.Example
	// Types are those from which the values of each field were printed, if the input is binary.
	Types []shards.Type
	// Took is told of the whole records as they go into blocks.
	Took func(records []byte, lines int64)
	// Ending says whether to take a last line that has no newline, and if so whether as a reject.
	Ending func(line []byte) (take bool, reject error)
}

// Splitter cuts inputs into blocks at the ends of records, and numbers the lines. Its cuts depend
// on the bytes alone, and not on how a reader delivers them.
type Splitter struct {
	size  int   // of a block
	lines int64 // the most in a block
	pool  *blockPool
	emit  func(*block)

	block *block // being filled, or nil
	taken int    // how much of its data is in segments
}

// Split adds an input's lines to the blocks.
func (s *Splitter) Split(ctx context.Context, f Feed) (err error) {
	if s.block == nil {
		if s.block, err = s.pool.get(ctx); err != nil {
			return err
		}
	}
	defer func() { s.block.data = s.block.data[:s.taken] }() // a failed input's last line
	for ended := false; ; {
		if !ended {
			if ended, err = s.fill(f.Text); err != nil {
				return err
			}
		}
		if err := s.take(&f); err != nil {
			return err
		}
		done := ended && s.takeLast(&f)
		switch {
		case f.FirstLine-1 > shards.MaxLine:
			return errTooManyLines
		case done:
			return nil
		case s.taken > 0:
			err = s.next(ctx)
		default:
			err = s.growForLongLine(ctx, &f)
		}
		if err != nil {
			return err
		}
	}
}

// fill reads up to the size of a block, or a block more if a single line fills that.
func (s *Splitter) fill(r io.Reader) (ended bool, err error) {
	b := s.block
	size := s.size
	if s.taken == 0 && len(b.data) >= s.size {
		size += len(b.data)
	}
	if cap(b.data) < size {
		b.data = slices.Grow(b.data, size+size/4-len(b.data)) // rows are a little longer than lines
	}
	for len(b.data) < size {
		n, err := r.Read(b.data[len(b.data):size])
		b.data = b.data[:len(b.data)+n]
		if err == io.EOF && len(b.data) < size {
			return true, nil
		}
		if err != nil && err != io.EOF {
			return false, err
		}
	}
	return false, nil
}

// take makes a segment of as many whole records as the block has room for.
func (s *Splitter) take(f *Feed) (err error) {
	text, maxLines := s.block.data[s.taken:], s.lines-s.block.lines
	state := f.Records.State()
	size := bytes.LastIndexByte(text, '\n') + 1
	lines := int64(bytes.Count(text[:size], newline))
	if f.Records.IsFramed() || lines > maxLines || f.Records.MayChange(text[:size]) {
		size, lines, err = f.walk(text, maxLines)
	}
	if err == nil && size > 0 {
		f.Took(text[:size], lines)
		s.addSegment(f, state, size, lines)
	}
	return err
}

// walk passes whole records until they have maxLines lines, and parses those that may be headers.
func (f *Feed) walk(text []byte, maxLines int64) (size int, lines int64, err error) {
	for watch := f.Records.MayChange(text); lines < maxLines; {
		record, ended := f.Records.Next(text[size:])
		if !ended {
			break
		}
		if watch && f.Records.MayChange(record) {
			_, err := f.Records.Parse(record)
			if unfit, ok := errors.AsType[logformat.InputError](err); ok {
				return 0, 0, unfit.At(f.FirstLine + lines)
			}
		}
		size, lines = size+len(record), lines+f.Records.Lines(record)
	}
	return size, lines, nil
}

// takeLast reports whether no whole record is left of an input that has ended. If so, it makes
// a segment of a last one that has no ending, if the feed wants that.
func (s *Splitter) takeLast(f *Feed) bool {
	last, ended := f.Records.Next(s.block.data[s.taken:])
	if ended || len(last) == 0 {
		return !ended
	}
	if take, reject := f.Ending(last); take {
		f.ForcedReject = cmp.Or(f.ForcedReject, reject)
		s.addSegment(f, f.Records.State(), len(last), f.Records.Lines(last))
	}
	return true
}

func (s *Splitter) addSegment(f *Feed, state string, size int, lines int64) {
	s.block.segments = append(s.block.segments, segment{
		input: f.Input, firstLine: f.FirstLine, start: s.taken, end: s.taken + size,
		state: state, forcedReject: f.ForcedReject, isUnicode: f.IsUnicode, example: f.Example, types: f.Types,
	})
	s.block.lines += lines
	s.taken += size
	f.FirstLine, f.ForcedReject = f.FirstLine+lines, nil
}

var newline = []byte("\n")

// next emits the block, and starts another with what was not taken.
func (s *Splitter) next(ctx context.Context) error {
	next, err := s.pool.get(ctx)
	if err != nil {
		return err
	}
	next.data = append(next.data, s.block.data[s.taken:]...)
	s.emit(s.block)
	s.block, s.taken = next, 0
	return nil
}

// growForLongLine makes room in a block that holds only the start of a line. A line that is too long
// loses its middle here; what remains is still too long, so it becomes a reject. A framed record
// cannot, since its middle says where it ends.
func (s *Splitter) growForLongLine(ctx context.Context, f *Feed) error {
	const enough = logformat.MaxLine + 16
	b := s.block
	if !f.Records.IsFramed() {
		b.data = append(b.data[:0], bytes.TrimLeft(b.data, "\x00")...)
		b.data = b.data[:min(len(b.data), enough)]
	} else if len(b.data) > enough {
		return source.UnfitError(logformat.ErrLongRecord.At(f.FirstLine))
	}
	if len(b.data) < s.size {
		return nil
	}
	return s.pool.permitLong(ctx, b)
}

// flush emits the last block.
func (s *Splitter) flush() {
	if s.block != nil {
		s.emit(s.block)
	}
}

// NewFeed returns the feed of the rest of a text, which is that of a part's input i.
func NewFeed(i int, cursor *source.Cursor, isLateLine bool) Feed {
	f := Feed{Text: cursor, Records: cursor.Records, Took: cursor.Took, Input: i, FirstLine: cursor.Extent().Lines + 1}
	f.IsUnicode, f.Example, f.Types = cursor.HasByteOrderMark(), cursor.Example(), cursor.FieldTypes()
	if isLateLine {
		f.ForcedReject = ErrLateLine
	}
	return f
}
