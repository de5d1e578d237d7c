package source

import (
	"context"

	"stageload/stage/specs"
	"stageload/stage/store"
)

// Sample returns the first n bytes of a file's text, decompressed and decoded, or all of it if
// it has fewer. It reports the file's bytes that this takes to progress. Of a Parquet file it
// returns the header, and the first rows of any fields that the input format has.
func Sample(ctx context.Context, files store.Store, url string, file store.Reader, inputFormat specs.InputFormat, n int, progress func(int64)) ([]byte, error) {
	c, err := open(newFileBytes(ctx, files, store.File{URL: url, Version: file.Version()}, file, progress), inputFormat.Encoding)
	if err == nil && c.IsParquet() {
		return c.parquet.sample(inputFormat.Fields, n)
	}
	if err == nil {
		err = c.skipZeros()
	}
	if err != nil {
		return nil, err
	}
	return c.peek(n)
}
