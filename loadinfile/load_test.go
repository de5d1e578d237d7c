package loadinfile_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"stageload/loadinfile"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/mysqltest"
	"stageload/loadinfile/verify"
	"stageload/shards"
	"stageload/stage"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	tt "stageload/transform/transformtest"
)

func TestLoadThenOnlyWhatIsNew(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.Empty(t, server, 3)
		f.AddDatabase(t)
		f.Job.Settings.Table, f.Job.Settings.ShardBy = "my `log'? é", "client"
		f.Job.Settings.Indexes = []shards.Index{{"client", "ts"}, {"url"}}
		f.Write(t, "a.log", tt.Lines("a", 1, 300))
		f.MustRun(t)
		f.DB.Exec(t, "DROP DATABASE "+f.DB.Name)
		if result := f.MustLoad(t, 300); result.Tables != 3 || result.Indexed != 3 {
			t.Errorf("the result is %+v", result)
		}
		f.MustLoad(t, 0)
		f.Write(t, "b.log", tt.Lines("b", 1, 2))
		f.MustRun(t)
		f.MustLoad(t, 2)
		f.DB.Exec(t, "USE "+f.DB.Name)
		f.WantComplete(t)
		if n := f.Dbs[1].Int(t, "SELECT COUNT(*) FROM `my ``log'? é_2` WHERE CRC32(client) % 3 != 2"); n > 0 {
			t.Errorf("the server would put %d rows elsewhere", n)
		}
	})
}

// logged writes text as nginx does, or as Apache does.
func logged(text []byte, apache bool) string {
	var b strings.Builder
	for _, c := range text {
		switch at := strings.IndexByte("\"\\\t\n\r", c); {
		case apache && at >= 0:
			b.WriteString(`\` + `"\tnr`[at:at+1])
		case at >= 0 || c < ' ' || c > '~' && !apache || len(text) == 1 && c == '-':
			fmt.Fprintf(&b, `\x%02X`, c)
		default:
			b.WriteByte(c)
		}
	}
	return b.String()
}

// stored is text as the table should hold it.
func stored(text []byte) string {
	var b strings.Builder
	for i, r := range string(text) {
		if r == utf8.RuneError && !strings.HasPrefix(string(text[i:]), "\uFFFD") {
			fmt.Fprintf(&b, `\x%02X`, text[i])
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func TestAnyTextComesBackUnchanged(t *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }),
		rapid.SampledFrom([]string{`\N`, `\`, "NULL", "-", " ", "\x00", "\x1a", `" "`, `] "`, `\x41`, "\xed\xa0\x80", "\uFFFF", "🌱"}))
	texts := rapid.Map(rapid.SliceOfN(piece, 0, 4), func(pieces []string) []byte { return []byte(strings.Join(pieces, "")) })
	var log strings.Builder
	var want []string
	for seed := range 3000 {
		text := texts.Example(seed)
		field := logged(text, seed%2 == 0)
		fmt.Fprintf(&log, "192.0.2.1 - - [05/Mar/2024:10:00:00 +0000] \"GET /%s HTTP/1.1\" 200 5 \"%[1]s\" \"%[1]s\"\n", field)
		want = append(want, stored(text))
	}
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.Empty(t, server, 1)
		f.Job.ChunkSize = 0
		f.Write(t, "a.log", log.String())
		f.MustRun(t)
		f.MustLoad(t, int64(len(want)))
		for i, row := range f.DB.Rows(t, "SELECT url, referer, user_agent FROM access_log ORDER BY id") {
			if row[0].String != "/"+want[i] || row[1].String != want[i] || row[2].String != want[i] || !row[2].Valid {
				t.Fatalf("seed %d: %q came back as %#v", i, want[i], row)
			}
		}
	})
}

func TestTheLongestLineLoadsWhole(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	url := "/" + strings.Repeat("x", 16<<20-len(tt.Line(1, "/"))+1)
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.Empty(t, server, 1)
		f.Write(t, "a.log", tt.Line(1, url))
		f.MustRun(t)
		f.MustLoad(t, 1)
		if n := f.DB.Int(t, "SELECT LENGTH(url) FROM access_log"); n != int64(len(url)) {
			t.Errorf("the URL has %d of its %d bytes", n, len(url))
		}
	})
}

func TestOnlyAndNoIndexLeaveTheRestForLater(t *testing.T) {
	f := loadtest.New(t, mysqltest.One(t), 2)
	_, sum := f.Open(t)
	f.Options.Only, f.Options.NoIndex = []string{"access_log_1"}, true
	f.MustLoad(t, sum.Tables[1].Rows)
	if status := f.Status(t); status[0].Loaded.Rows != 0 || status[1].Loaded != sum.Tables[1] || len(status[1].MissingIndexes) != 1 {
		t.Errorf("the status is %+v", status)
	}
	f.Options.Only, f.Options.NoIndex = nil, false
	f.MustLoad(t, sum.Tables[0].Rows)
	f.WantComplete(t)
}

func TestAnUnfinishedPartHoldsBackLaterPartsAndIndexes(t *testing.T) {
	f := loadtest.Empty(t, mysqltest.One(t), 1)
	f.Job.PartSize = 1
	for _, name := range []string{"a", "b", "c"} {
		f.Write(t, name, tt.Lines(name, 1, 10))
	}
	f.MustRun(t)
	tt.Check(t, os.Remove(filepath.Join(f.StagePath, "manifests/00000001/00002.json")))
	f.MustFail(t, ledger.ErrUnfinished, "access_log", "logs/b", "run transform")
	if rows := f.DB.Int(t, "SELECT COUNT(*) FROM access_log"); rows != 10 || loadtest.IndexCount(t, f.DB, "access_log") > 0 {
		t.Errorf("the table has %d rows, or an index", rows)
	}
	f.MustRun(t)
	f.MustLoad(t, 20)
	f.WantComplete(t)
}

func TestADamagedChunkStopsItsTableAlone(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	damages := map[string]func([]byte) []byte{
		"truncated":    func(b []byte) []byte { return b[:len(b)/2] },
		"emptied":      func([]byte) []byte { return nil },
		"doubled":      func(b []byte) []byte { return append(b, b...) },
		"changed byte": func(b []byte) []byte { b[len(b)/2] ^= 1; return b },
		"not UTF-8":    func(b []byte) []byte { b[len(b)/2] ^= 0x80; return b },
	}
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		for _, compression := range []chunk.Compression{chunk.Zstd, chunk.None} {
			f := loadtest.Empty(t, server, 2)
			f.Job.Compression = compression
			f.Write(t, "a.log", tt.Lines("a", 1, 300))
			f.MustRun(t)
			chunks := f.Chunks(t, 0)
			path := f.ChunkPath(chunks[1])
			whole, err := os.ReadFile(path)
			tt.Check(t, err)
			for name, damage := range damages {
				t.Log(compression, name)
				tt.Check(t, os.WriteFile(path, damage([]byte(string(whole))), 0o600))
				f.MustFail(t, stage.ErrDamaged, "access_log_0", chunks[1].File, "a.log lines")
				status := f.Status(t)
				if rows := f.DB.Int(t, "SELECT COUNT(*) FROM access_log_0"); rows != chunks[0].Rows || status[0].Loaded.Rows != rows ||
					len(status[0].Failures) != 1 || status[0].Failures[0].Rows != chunks[1].Rows || len(status[1].MissingIndexes) > 0 {
					t.Fatalf("the table has %d rows, and the status is %+v", rows, status)
				}
			}
			tt.Check(t, os.WriteFile(path, whole, 0o600))
			_, err = f.Load(t)
			tt.Check(t, err)
			f.WantComplete(t)
		}
	})
}

func TestRowsThatTheServerWouldDropFailTheChunk(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		for alteration, want := range map[string]string{
			"ADD UNIQUE (status)":                                         "Duplicate entry",
			"ADD CONSTRAINT small CHECK (bytes != 3)":                     "small",
			"ADD short VARCHAR(2) AS (url) STORED":                        "short",
			"PARTITION BY LIST (id) (PARTITION p VALUES IN (1000000001))": "partition",
		} {
			f := loadtest.New(t, server, 1)
			f.CreateTable(t, "access_log", alteration)
			f.MustFail(t, conn.ErrBadRows, want, "a.log lines 1 to")
			if n := f.DB.Int(t, "SELECT (SELECT COUNT(*) FROM access_log) + (SELECT COUNT(*) FROM stageload_chunks)"); n > 0 {
				t.Errorf("after %s, %d rows and markers stayed", alteration, n)
			}
		}
	})
}

func TestLostConnections(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	faults := map[string]func(*mysqltest.Proxy){
		"mid-chunk":               func(p *mysqltest.Proxy) { p.CutAfter(100_000) },
		"the claims' COMMIT":      func(p *mysqltest.Proxy) { p.DropCommitAnswer(0) },
		"a chunk's COMMIT":        func(p *mysqltest.Proxy) { p.DropCommitAnswer(1) },
		"the last chunk's COMMIT": func(p *mysqltest.Proxy) { p.DropCommitAnswer(2) },
	}
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		for name, fault := range faults {
			t.Run(name, func(t *testing.T) {
				f, proxy := loadtest.Empty(t, server, 1), mysqltest.NewProxy(t, server.Addr)
				f.Job.ChunkSize = 200_000
				f.Write(t, "a.log", tt.Lines("a", 1, 3000))
				f.MustRun(t)
				f.Dsns[0] = strings.Replace(f.DB.DSN, server.Addr, proxy.Addr, 1) + "?tls=false"
				fault(proxy)
				if result := f.MustLoad(t, 3000); proxy.Faults() != 1 || result.Chunks != 2 {
					t.Errorf("%d faults, and the result is %+v", proxy.Faults(), result)
				}
				f.WantComplete(t)
			})
		}
	})
}

func TestLoadersShareTheWorkWithinConnections(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.New(t, server, 6)
		watchWriters(f, t, "access_log_0", "access_log_1", "access_log_2", "access_log_3", "access_log_4", "access_log_5")
		var loaders sync.WaitGroup
		var rows [3]int64
		for i := range rows {
			loaders.Go(func() {
				result, err := f.Load(t)
				rows[i] = result.Rows
				if err != nil {
					t.Error(err)
				}
			})
		}
		loaders.Wait()
		f.WantComplete(t)
		if most := f.DB.Int(t, "SELECT MAX(n) FROM seen"); most != 2 || rows[0]+rows[1]+rows[2] != 300 {
			t.Errorf("%d writers at once loaded %v rows", most, rows)
		}
	})
}

func TestABlockedAlterGivesWayAndEndsWithItsLoader(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	const altering = "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND INFO LIKE 'ALTER%ADD INDEX `by_ts%'"
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.New(t, server, 1)
		f.Options.NoIndex = true
		f.MustLoad(t, 300)
		reader, err := f.DB.DB.BeginTx(t.Context(), nil)
		tt.Check(t, err)
		defer func() { _ = reader.Rollback() }()
		tt.Check(t, reader.QueryRow("SELECT COUNT(*) FROM access_log").Scan(new(int)))

		f.Options.NoIndex, f.Options.RetryFor = false, time.Hour
		ctx, cancel := context.WithCancel(t.Context())
		stopped := make(chan error)
		go func() {
			_, err := f.LoadUntil(ctx, t)
			stopped <- err
		}()
		loadtest.Eventually(t, f.DB, altering)
		f.DB.Int(t, "SELECT COUNT(*) FROM access_log") // a new reader gets its turn
		loadtest.Eventually(t, f.DB, altering)
		cancel()
		if !errors.Is(<-stopped, context.Canceled) {
			t.Error("the load did not end as cancelled")
		}
		tt.Check(t, reader.Rollback())
		if result := f.MustLoad(t, 0); result.Indexed != 1 {
			t.Error("the cancelled ALTER went on")
		}
		f.WantComplete(t)
	})
}

func TestALoaderNeedsNoMeterOrLogger(t *testing.T) {
	f := loadtest.New(t, mysqltest.One(t), 2)
	st, sum := f.Open(t)
	loader := loadinfile.New(loadinfile.Options{Stage: st, Databases: f.Databases(t)})
	tt.Check(t, loader.Load(t.Context(), sum.Spec))
	f.WantComplete(t)
	results, err := loader.Verify(t.Context(), sum, sum.Spec, verify.Scope{FirstBatch: 1})
	tt.Check(t, err)
	if len(results) != 2 || results[0].Matched+results[1].Matched != 300 {
		t.Errorf("verify found %+v", results)
	}
}

func TestKeepGoingLeavesHolesThatALaterLoadFills(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.New(t, server, 1)
		f.CreateTable(t, "access_log", "ADD CONSTRAINT small CHECK (bytes != 1)")
		chunks := f.Chunks(t, 0)
		lost := f.ChunkPath(chunks[2])
		tt.Check(t, os.Rename(lost, lost+".away"))
		f.Options.KeepGoing = true
		f.MustFail(t, conn.ErrBadRows, "chunk 1 ", "chunk 3 ")
		f.WantInt(t, 300-chunks[0].Rows-chunks[2].Rows, "SELECT COUNT(*) FROM access_log")
		status := f.Status(t)[0]
		if len(status.Failures) != 2 || status.Failures[0].Fault != markers.FaultOfRows || status.Failures[1].Fault != markers.FaultOfStage ||
			status.Loaded.Chunks != int64(len(chunks)-2) {
			t.Errorf("the status is %+v", status)
		}

		tt.Check(t, os.Rename(lost+".away", lost))
		f.Add(t, "b", 2, 11)
		f.MustFail(t, conn.ErrBadRows, "chunk 1 ")
		f.DB.Exec(t, "ALTER TABLE access_log DROP CONSTRAINT small, COMMENT 'made by stageload'")
		f.Options.KeepGoing = false
		f.MustLoad(t, chunks[0].Rows)
		f.MustLoad(t, 0)
		f.WantComplete(t)
	})
}
