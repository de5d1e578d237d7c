package index

import (
	"testing"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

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

func TestTheServerTakesASize(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		if server.MariaDB {
			t.Skip("it has none of the variables")
		}
		type variables struct{ buffer, scanThreads, mergeThreads int64 }
		dsn := server.Database(t).DSN
		for _, c := range []struct {
			params string
			size   size
			want   variables
		}{
			{"", size{buffer: maxBuffer, threads: 16}, variables{maxBuffer, 16, 16}},
			{"", size{buffer: 8 << 20, threads: 1}, variables{8 << 20, 4, 4}},
			{"?innodb_ddl_threads=2&innodb_ddl_buffer_size=65536", size{buffer: 8 << 20, threads: 16}, variables{65536, 16, 2}},
		} {
			db, err := conn.ParseDSN(dsn + c.params)
			tt.Check(t, err)
			s, err := db.Connect(t.Context())
			tt.Check(t, err)
			c.size.apply(t.Context(), s)
			var got variables
			_, err = s.Row(t.Context(), "SELECT @@innodb_ddl_buffer_size, @@innodb_parallel_read_threads, @@innodb_ddl_threads",
				nil, &got.buffer, &got.scanThreads, &got.mergeThreads)
			s.Close()
			if err != nil || got != c.want {
				t.Errorf("%+v: got %+v, %v", c, got, err)
			}
		}
	})
}
