package index

import "testing"

func TestSizeFor(t *testing.T) {
	const mib, gib = 1 << 20, 1 << 30
	for _, c := range []struct {
		rows    int64
		indexes int
		pool    int64
		want    size
	}{
		{0, 1, 128 * mib, size{buffer: mib, threads: 1, slots: 8}},
		{250_000, 1, 2 * gib, size{buffer: 8 * mib, threads: 1, slots: 8}},
		{250_000, 3, 2 * gib, size{buffer: 32 * mib, threads: 1, slots: 4}},
		{1e9, 3, 32 * mib, size{buffer: 64 * mib, threads: 1, slots: 2}},
		{1e9, 3, 16 * gib, size{buffer: 64 * mib, threads: 8, slots: 4}},
		{6 << 20, 1, 512 * gib, size{buffer: 64 * mib, threads: 6, slots: 8}},
		{1e12, 64, 512 * gib, size{buffer: 64 * mib, threads: 16, slots: 8}},
	} {
		if got := sizeFor(c.rows, c.indexes, c.pool); got != c.want {
			t.Errorf("%d indexes on %d rows, with a pool of %d: got %+v, want %+v", c.indexes, c.rows, c.pool, got, c.want)
		}
	}
}
