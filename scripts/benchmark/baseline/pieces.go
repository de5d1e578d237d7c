// Package baseline does stageload's work by other means, as a skilled user would.
package baseline

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"runtime"

	"stageload/scripts/benchmark/database"
)

// The defaults of MySQL Shell's importTable, for its options threads and bytesPerChunk.
const (
	shellThreads    = 8
	shellPieceBytes = 50e6
)

// A Source is a table to make, and a file of its finished rows in key order.
type Source struct {
	Table database.Table
	Path  string
}

// A piece is some whole lines of a source.
type piece struct {
	Source
	start, end int64
}

// cut divides the sources into pieces of at most about limit bytes. It lowers the limit so that each core gets the same
// work: a last piece that loads alone would leave the others idle.
func cut(sources []Source, limit int64) ([]piece, error) {
	wholes := make([]piece, len(sources))
	var total int64
	for i, source := range sources {
		info, err := os.Stat(source.Path)
		if err != nil {
			return nil, err
		}
		wholes[i] = piece{Source: source, end: info.Size()}
		total += info.Size()
	}
	cores := int64(min(runtime.NumCPU(), shellThreads))
	count := cores * (total/(cores*limit) + 1)
	var pieces []piece
	for _, whole := range wholes {
		own, err := whole.split(whole.end/(total/count+1) + 1)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, own...)
	}
	return pieces, nil
}

// split returns count pieces of about the same size.
func (p piece) split(count int64) ([]piece, error) {
	file, err := os.Open(p.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var pieces []piece
	for ; count > 0 && p.start < p.end; count-- {
		last := p.start + max((p.end-p.start)/count-1, 0)
		restOfLine, err := bufio.NewReader(io.NewSectionReader(file, last, p.end-last)).ReadBytes('\n')
		if err != nil {
			return nil, fmt.Errorf("find the end of a line in %s: %w", p.Path, err)
		}
		end := last + int64(len(restOfLine))
		pieces = append(pieces, piece{Source: p.Source, start: p.start, end: end})
		p.start = end
	}
	return pieces, nil
}

// read passes the piece's rows to use.
func (p piece) read(use func(io.Reader) error) error {
	file, err := os.Open(p.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(io.NewSectionReader(file, p.start, p.end-p.start))
}
