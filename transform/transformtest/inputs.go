package transformtest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"stageload/shards"
	"stageload/stage/specs"
)

// Compress returns what a compressor makes of a text.
func Compress[W io.WriteCloser](newWriter func(io.Writer) W, text string) string {
	var b bytes.Buffer
	w := newWriter(&b)
	_, _ = io.WriteString(w, text)
	w.Close()
	return b.String()
}

// Gzipped returns a text compressed by gzip.
func Gzipped(text string) string { return Compress(gzip.NewWriter, text) }

// Age makes a file look as if it had stopped growing long ago.
func Age(t *testing.T, path string) {
	t.Helper()
	long := time.Now().Add(-2 * time.Hour)
	Check(t, os.Chtimes(path, long, long))
}

// Prices returns a CSV file of the SKUs from first to last.
func Prices(first, last int) string {
	text := "sku,price\n"
	for n := first; n <= last; n++ {
		text += fmt.Sprintf("sku-%d,%d.50\n", n, 100+n)
	}
	return text
}

// Column returns a column of a job file. With no SQL type it has that of its field.
func Column(t *testing.T, name, sqlType string, source specs.Source) specs.Column {
	t.Helper()
	c := specs.Column{Column: shards.Column{Name: name}, Source: source}
	if sqlType != "" {
		var err error
		c.Type, err = shards.ParseType(sqlType)
		Check(t, err)
	}
	return c
}
