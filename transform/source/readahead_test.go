package source

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
)

type countingWriter struct{ atomic.Int64 }

func (w *countingWriter) Write(p []byte) (int, error) {
	w.Add(int64(len(p)))
	return len(p), nil
}

func TestTextsAreReadAheadWithinTheirMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const shared = 5 * pageSize
		text := make([]byte, 20*pageSize+1)
		_, _ = rand.NewChaCha8([32]byte{}).Read(text)
		memory := newAheadMemory(shared)
		start := func() (*readAhead, *countingWriter) {
			a, read := newReadAhead(t.Context(), memory), new(countingWriter)
			go a.fill(io.MultiReader(io.TeeReader(bytes.NewReader(text), read), iotest.ErrReader(io.ErrUnexpectedEOF)))
			synctest.Wait()
			return a, read
		}
		hog, hogRead := start()
		inUse, inUseRead := start()
		last, lastRead := start()
		if got := hogRead.Load() + inUseRead.Load() + lastRead.Load(); got != shared {
			t.Errorf("%d bytes were read ahead, want %d", got, shared)
		}
		if got, err := io.ReadAll(inUse); !bytes.Equal(got, text) || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("with no memory left, got %d bytes and %v", len(got), err)
		}
		inUse.Close()
		hog.Close()
		synctest.Wait()
		if got := lastRead.Load(); got != shared {
			t.Errorf("once the others were closed, %d bytes were read ahead, want %d", got, shared)
		}
		last.Close()
	})
}
