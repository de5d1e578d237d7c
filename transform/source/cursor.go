// Package source compares input files with what is staged, and reads their text.
package source

import (
	"bytes"
	"context"
	"io"
	"slices"

	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform/filename"
	"stageload/transform/logformat"
	"stageload/transform/source/decompress"
)

// Cursor reads the text of an input: decompressed, decoded, and from after any zeros at its start.
// It keeps account of what has been read. Planning, staging, repair and previews all read through it.
type Cursor struct {
	// Records cuts and parses the text, and is in the state in which to read on.
	Records *logformat.Reader
	// Version is that of the file when it was opened.
	Version store.Version
	// Threads is how many row groups of a Parquet file are decoded at a time.
	Threads int

	file    *fileBytes
	closer  io.Closer
	kind    string // of compression
	text    io.Reader
	recoded bool   // text is not the bytes that the file holds
	hasBOM  bool   // the file has a byte-order mark
	ahead   []byte // read from text, and not yet from the Cursor
	zeros   int64
	head    head
	parquet *parquetRows // which is then the text; or nil

	extent    ledger.Extent // up to the last newline read
	all, last chunk.Hasher  // of all that was read, and of what followed that newline
	lastBytes int64
}

// Open opens a file as it is now. The caller must Close the cursor.
func Open(ctx context.Context, files store.Store, url string, records *logformat.Reader) (*Cursor, error) {
	file, err := files.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	c, err := open(newFileBytes(ctx, files, store.File{URL: url, Version: file.Version()}, file, func(int64) {}), records.Encoding)
	if err == nil {
		err = c.start(records)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	c.Version, c.closer = file.Version(), file
	return c, nil
}

// Reopen reads as much of a file as a plan covers, and reports the bytes to progress. It returns
// store.ErrChanged if the file is not what was planned. One on disk may have grown.
func Reopen(ctx context.Context, files store.Store, in ledger.Input, records *logformat.Reader, progress func(int64)) (*Cursor, error) {
	file, err := files.Open(ctx, in.URL)
	if err != nil {
		return nil, err
	}
	c, err := openPlanned(ctx, files, file, in, records.Encoding, progress)
	if err == nil {
		err = c.startPlanned(in, records)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return c, nil
}

// openPlanned is the half of Reopen that parses nothing, and so may run beside the reading of other files.
func openPlanned(ctx context.Context, files store.Store, file store.Reader, in ledger.Input, encoding string, progress func(int64)) (*Cursor, error) {
	now, mayGrow := file.Version(), in.ByContent && store.OnDisk(in.URL) && !filename.IsCompressed(in.URL)
	if now != in.Version && (!mayGrow || now.Size < in.Size) {
		return nil, store.ErrChanged
	}
	c, err := open(newFileBytes(ctx, files, store.File{URL: in.URL, Version: in.Version}, file, progress), encoding)
	switch {
	case now != in.Version && (err != nil || c.IsParquet()):
		return nil, store.ErrChanged
	case err != nil:
		return nil, err
	}
	c.Version, c.closer = now, file
	return c, nil
}

// startPlanned is the other half, which reads the head and compares it with the plan's.
func (c *Cursor) startPlanned(in ledger.Input, records *logformat.Reader) error {
	switch err := c.start(records); {
	case err == nil && in.ByContent && c.Head() != in.Head, err != nil && c.Version != in.Version:
		return store.ErrChanged
	case err == nil && c.isZeros() && filename.IsCompressed(in.URL):
		return UnfitError("it holds only zero bytes, as a crash can leave; copy it again")
	default:
		return err
	}
}

// Close closes the file.
func (c *Cursor) Close() error {
	c.parquet.stop()
	return c.closer.Close()
}

// start readies an open cursor for reading records.
func (c *Cursor) start(records *logformat.Reader) error {
	if c.IsParquet() {
		return c.parquet.start(records)
	}
	if records.LineEnd == "" {
		if err := c.skipZeros(); err != nil {
			return err
		}
	}
	c.Records = records
	defer records.SetState("")
	return c.readHead()
}

func open(file *fileBytes, encoding string) (*Cursor, error) {
	c := &Cursor{file: file, all: chunk.NewHasher(), last: chunk.NewHasher()}
	c.extent.Hash = c.all.Sum()
	unpacked, kind, err := decompress.Open(file, file.ranges())
	c.kind = kind
	if err != nil {
		return nil, c.explain(err)
	}
	if kind == decompress.Parquet {
		return c, c.openParquet(unpacked)
	}
	c.text, err = decode(unpacked, encoding)
	_, c.hasBOM = c.text.(bomText)
	c.recoded = kind != "" || c.text != io.Reader(unpacked)
	return c, err
}

func (c *Cursor) skipZeros() error {
	for n := 1; ; n = 64 << 10 {
		start, err := c.peek(n)
		zeros := len(start) - len(bytes.TrimLeft(start, "\x00"))
		c.ahead, c.zeros = c.ahead[zeros:], c.zeros+int64(zeros)
		if zeros < n || err != nil {
			return err
		}
	}
}

// UpTo returns the text of an input that was staged, from where the cursor has resumed.
func (c *Cursor) UpTo(staged ledger.Outcome) io.Reader {
	if c.IsParquet() {
		return c.PieceBefore(staged.To.Lines + 1)
	}
	return io.LimitReader(c, staged.Bytes)
}

// isZeros reports whether the file holds nothing but zeros, and more than the four of an empty
// Hadoop snappy file. It must be called before Read.
func (c *Cursor) isZeros() bool { return c.kind == "" && c.zeros > 4 && len(c.ahead) == 0 }

// peek returns the next n bytes without reading them, or fewer at the end.
func (c *Cursor) peek(n int) ([]byte, error) {
	for len(c.ahead) < n {
		c.ahead = slices.Grow(c.ahead, n-len(c.ahead))
		got, err := c.text.Read(c.ahead[len(c.ahead):n])
		c.ahead = c.ahead[:len(c.ahead)+got]
		if err == io.EOF {
			break
		} else if err != nil {
			return nil, c.explain(err)
		}
	}
	return c.ahead[:min(n, len(c.ahead))], nil
}

func (c *Cursor) Read(p []byte) (n int, err error) {
	if len(c.ahead) > 0 {
		n = copy(p, c.ahead)
		c.ahead = c.ahead[n:]
	} else if n, err = c.text.Read(p); err != nil && err != io.EOF {
		err = c.explain(err)
	}
	if !c.Records.IsFramed() {
		c.account(p[:n])
	}
	return n, err
}

func (c *Cursor) account(read []byte) {
	if end := bytes.LastIndexByte(read, '\n') + 1; end > 0 {
		c.all.Add(read[:end])
		c.extent.Bytes += c.lastBytes + int64(end)
		c.extent.Lines += int64(bytes.Count(read, []byte{'\n'}))
		c.extent.Hash = c.all.Sum()
		c.last.Reset()
		c.lastBytes, read = 0, read[end:]
	}
	c.all.Add(read)
	c.last.Add(read)
	c.lastBytes += int64(len(read))
}

// Took accounts for whole records that have been read. Only the caller knows where framed ones
// end; lines are accounted for as they are read, since it may drop the middle of a long one.
func (c *Cursor) Took(records []byte, lines int64) {
	if c.IsParquet() {
		c.extent.Lines += lines
	} else if c.Records.IsFramed() {
		c.all.Add(records)
		c.extent.Bytes += int64(len(records))
		c.extent.Lines += lines
		c.extent.Hash = c.all.Sum()
	}
}

// Left is Took for a last record that has no ending.
func (c *Cursor) Left(record []byte) {
	if c.Records.IsFramed() {
		c.all.Add(record)
		c.last.Add(record)
		c.lastBytes = int64(len(record))
	}
}

// Extent returns how far the text has been read. Last is what follows the last newline.
func (c *Cursor) Extent() ledger.Extent {
	if c.IsParquet() {
		return c.parquet.extent(c.extent.Lines)
	}
	extent := c.extent
	if state := c.Records.State(); state != c.head.state {
		extent.State = state
	}
	if c.lastBytes > 0 {
		extent.Last = ledger.OpenLine{Bytes: c.lastBytes, Hash: c.last.Sum(), WholeHash: c.all.Sum()}
	}
	return extent
}
