package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"stageload/shards"
	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform/logformat"
	"stageload/transform/logformat/parquettext"
	"stageload/transform/pathfield"
	"stageload/transform/plan"
	"stageload/transform/source/parquetfile"
)

// The text of a Parquet file is its rows, in the columns that the stage reads. Those may change, so the file
// is known by its own bytes: its head is its footer, and an extent counts rows and hashes their row groups.

// smallParquet is the size up to which a file is read whole, as opening an object on S3 has done already.
const smallParquet = 4 << 20

const errParquetAmongText UnfitError = "it is a Parquet file, and the stage reads text; give it a stage of its own, or leave it out with --exclude"

// parquetRows is the text of a cursor that is on a Parquet file.
type parquetRows struct {
	*parquetfile.File
	cursor   *Cursor
	progress func(int64)
	text     *parquetfile.Text // nil until the first Read
	end      int64             // the row before which to stop
}

// openParquet puts the cursor on the Parquet file that start reads.
func (c *Cursor) openParquet(start *bufio.Reader) error {
	var ranges io.ReaderAt = storeRanges{c.file}
	size, progress := c.file.file.Size, c.file.progress
	progress(c.file.left - size) // it goes by the rows instead
	c.file.progress = func(int64) {}
	if size <= smallParquet {
		whole := make([]byte, size)
		if _, err := io.ReadFull(start, whole); err != nil {
			return err
		}
		ranges = bytes.NewReader(whole)
	}
	file, err := parquetfile.Open(ranges, size)
	if err != nil {
		return explainParquet(err)
	}
	c.parquet = &parquetRows{File: file, cursor: c, end: file.Rows, progress: progress}
	c.text, c.recoded = c.parquet, true
	return nil
}

// storeRanges reads the ranges of a file. Unlike fileBytes, it is safe for concurrent use.
type storeRanges struct{ of *fileBytes }

func (r storeRanges) ReadAt(p []byte, offset int64) (int, error) {
	switch err := r.of.files.ReadRange(r.of.ctx, r.of.file, offset, p); {
	case errors.Is(err, io.EOF):
		return 0, store.ErrChanged
	case err != nil:
		return 0, err
	default:
		return len(p), nil
	}
}

// explainParquet makes a fault of the file an UnfitError, so that one which is still being written waits.
func explainParquet(err error) error {
	if fault, ok := errors.AsType[logformat.InputError](err); ok {
		return UnfitError(fault)
	}
	return err
}

// IsParquet reports whether the cursor is on a Parquet file.
func (c *Cursor) IsParquet() bool { return c.parquet != nil }

// FieldTypes returns the type that a Parquet file has for each of the stage's fields. It is nil for text, which may have been edited.
func (c *Cursor) FieldTypes() []shards.Type {
	if !c.IsParquet() {
		return nil
	}
	return c.parquet.header().TypesOf(c.Records.Fields)
}

// start is Cursor.start.
func (p *parquetRows) start(records *logformat.Reader) error {
	if !records.IsParquet {
		return errParquetAmongText
	}
	records.SetState("")
	p.cursor.Records, p.cursor.head.start = records, plan.Start{Marks: p.Marks()}
	// A file that was set aside counts as fixed only by one with its footer. Any other may be the next export.
	p.cursor.head.looseHashes = looseHashesOf([]byte(p.cursor.head.start.Marks), false)
	return nil
}

func (p *parquetRows) header() parquettext.Header {
	return parquettext.Header{Columns: p.Columns(), Folders: pathfield.HiveKeys(p.cursor.file.file.URL)}
}

// Read gives the rows that follow the cursor's extent. The header is no line of the file, and goes to the parser alone.
func (p *parquetRows) Read(buf []byte) (int, error) {
	if p.text == nil {
		records := p.cursor.Records
		header, columns := p.header().Narrow(records.Fields)
		line, err := header.Line()
		if err != nil {
			return 0, err
		}
		records.SetState("")
		if _, err := records.Parse(line); !errors.Is(err, logformat.ErrSkipped) {
			return 0, err
		}
		if err := p.decode(columns); err != nil {
			return 0, err
		}
	}
	return p.text.Read(buf)
}

// decode starts on the rows that follow the cursor's extent.
func (p *parquetRows) decode(columns []int) (err error) {
	c, file := p.cursor, p.cursor.file.file
	p.text, err = p.Text(c.file.ctx, parquetfile.Request{
		Columns: columns, First: c.extent.Lines, End: p.end, Threads: max(c.Threads, 1), Progress: p.progress,
		MaySkip: !store.OnDisk(file.URL) && file.Size > smallParquet,
	})
	return err
}

// stop ends the decoding, if there is any.
func (p *parquetRows) stop() {
	if p != nil && p.text != nil {
		p.text.Close()
		p.text = nil
	}
}

func (p *parquetRows) extent(rows int64) ledger.Extent {
	return ledger.Extent{Bytes: p.BytesOf(rows), Lines: rows, Hash: p.HashOf(rows)}
}

// resume is Cursor.Resume. A file is longer than what is staged only if that was a piece of it, or had no rows.
func (p *parquetRows) resume(staged ledger.Extent) (plan.Match, error) {
	if staged.Lines > p.Rows || staged.Size() != p.BytesOf(staged.Lines) {
		return plan.Differs, nil
	}
	if hash, err := p.Prove(staged.Lines, staged.Hash); err != nil || hash != staged.Hash {
		return plan.Differs, explainParquet(err)
	}
	p.cursor.extent.Lines = staged.Lines
	if staged.Lines < p.Rows {
		return plan.Longer, nil
	}
	return plan.Same, nil
}

// prefixes is Cursor.hashPrefixes. A file starts with no other, so only its whole size has a hash.
func (p *parquetRows) prefixes(sizes []int64) (found prefixes, err error) {
	found = prefixes{size: p.BytesOf(p.Rows), ended: true, hashes: make([]string, len(sizes))}
	found.whole, err = p.Prove(p.Rows, "")
	for i, size := range sizes {
		if size == found.size {
			found.hashes[i] = found.whole
		}
	}
	return found, explainParquet(err)
}

// sample returns the header, and with some fields about n bytes of their rows.
func (p *parquetRows) sample(fields []string, n int) ([]byte, error) {
	header, columns := p.header().Narrow(fields)
	if len(columns) == 0 {
		return p.header().Line()
	}
	text, err := header.Line()
	if err == nil {
		err = p.decode(columns)
	}
	if err != nil {
		return nil, explainParquet(err)
	}
	defer p.stop()
	rows, err := p.cursor.peek(n)
	return append(text, rows[:bytes.LastIndexByte(rows, '\n')+1]...), err
}

// ParquetRows calls use with the lines of some rows, which must be in order. It reports false, and calls nothing,
// unless the file has what was staged. The cursor must be new, and on a Parquet file.
func (c *Cursor) ParquetRows(staged ledger.Extent, rows []int64, use func(row int64, line []byte)) (bool, error) {
	if match, err := c.parquet.resume(staged); match == plan.Differs || len(rows) == 0 {
		return match != plan.Differs, err
	}
	c.extent.Lines, c.parquet.end = rows[0]-1, rows[len(rows)-1]
	for row := rows[0]; len(rows) > 0; row++ {
		line, _, err := c.nextRecord()
		if err != nil {
			return false, err
		}
		for ; len(rows) > 0 && rows[0] == row; rows = rows[1:] {
			use(row, line)
		}
	}
	return true, nil
}
