package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"stageload/loadinfile/mysqltest"
	"stageload/stage/store"
	"stageload/stage/store/storetest"
	tt "stageload/transform/transformtest"
)

func gzipped(text string) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	w.Close()
	return b.Bytes()
}

func TestInputsAndStagesInAnyMix(t *testing.T) {
	storetest.HDFS(t).Setenv(t)
	folders := map[string]func(*testing.T) string{
		"disk": (*testing.T).TempDir,
		"s3":   storetest.S3(t).Folder,
		"hdfs": func(*testing.T) string { return storetest.HDFS(t).Folder() },
	}
	for name, folder := range folders {
		t.Run("stage on "+name, func(t *testing.T) {
			db, files := mysqltest.One(t).Database(t), store.New()
			homes := []string{folder(t), folders["s3"](t), folders["hdfs"](t)}
			inFolder(t)
			for n := 1; n <= crashFiles; n++ {
				url := store.Join(homes[(n-1)/4], "logs", fmt.Sprint("day-", n/2), fmt.Sprint("part ", n, ".gz"))
				storetest.Put(t, files, url, gzipped(tt.Lines(fmt.Sprint(n), 1, crashLines)))
			}
			storetest.Put(t, files, store.Join(homes[1], "logs", "_SUCCESS"), []byte("no log"))
			args := slices.Concat([]string{
				"run", "--dsn", db.DSN, "--stage", store.Join(homes[0], "stage"), homes[0], homes[1] + "/logs/", homes[2] + "/**/part*.gz",
			}, crashFlags[:8])
			if name != "disk" { // there the files share a part
				args = append(args, "--part-size", "1", "--threads", "4")
			}

			for _, p := range []*process{start(t, args...), start(t, args...)} {
				p.wait().want(t, 0)
			}
			crashLogs.wantIn(t, db)
			call(t, args...).want(t, 0, "known     12 inputs", "loaded    nothing new")

			onStage := []string{"--stage", store.Join(homes[0], "stage"), "--json"}
			cleaned := call(t, append([]string{"clean", "--dsn", db.DSN}, onStage...)...).want(t, 0).json(t)
			restored := call(t, append([]string{"transform", "--repair", "--restore-cleaned"}, onStage...)...).want(t, 0).json(t)
			if cleaned.Chunks == 0 || restored.Chunks != cleaned.Chunks {
				t.Errorf("clean did %+v, and the repair %+v", cleaned, restored)
			}

			storetest.Put(t, files, store.Join(homes[1], "logs", "day-2", "part 5.gz"), gzipped(tt.Lines("5", 2, crashLines)))
			call(t, args...).want(t, 4, "part 5.gz: it has changed, and keeps lines that are staged as file 5")
			crashLogs.wantIn(t, db)
		})
	}
}

// replacer replaces an object once some of it has been read.
type replacer struct {
	tt.NoMeter
	once    sync.Once
	replace func()
}

func (r *replacer) Advance(int64) { r.once.Do(r.replace) }

func TestAnObjectReplacedMidReadIsNeverHalfStaged(t *testing.T) {
	site, files := tt.NewSite(t), store.New()
	url := store.Join(storetest.S3(t).Folder(t), "a.log")
	storetest.Put(t, files, url, bytes.Repeat([]byte(tt.Lines("old", 1, 1000)), 600)) // more than is read ahead
	site.Job.Store, site.Job.Inputs.Patterns = files, []string{url}
	site.Job.Meter = &replacer{replace: func() { storetest.Put(t, files, url, []byte(tt.Lines("new", 1, 2))) }}
	site.MustRun(t)
	if got := site.Column(t, "url"); !slices.Equal(got, []string{"/new/1", "/new/2"}) {
		t.Errorf("%d rows are staged", len(got))
	}
}

func TestAnHDFSFileWaitsWhileItIsOpen(t *testing.T) {
	cluster := storetest.HDFS(t)
	cluster.Setenv(t)
	inFolder(t)
	url := store.Join(cluster.Folder(), "a.log")
	storetest.Put(t, store.New(), url, []byte(tt.Lines("a", 1, 2)))
	writer, err := cluster.Superuser(t).Append(cluster.Path(url))
	tt.Check(t, err)
	_, err = writer.Write([]byte(tt.Lines("a", 3, 3)))
	tt.Check(t, errors.Join(err, writer.Flush()))
	call(t, "transform", url).want(t, 0, "waiting", "still open for writing")
	for errors.Is(writer.Close(), hdfs.ErrReplicating) {
		time.Sleep(100 * time.Millisecond)
	}
	call(t, "transform", url).want(t, 0, "3 rows")
}

func TestALogThatIsRotatedInAStoreLoadsOnce(t *testing.T) {
	for name, folder := range remoteFolders {
		t.Run(name, func(t *testing.T) {
			logs, files := folder(t), store.New()
			inFolder(t)
			put := func(name string, data []byte) { storetest.Put(t, files, store.Join(logs, name), data) }
			put("access.log", []byte(tt.Lines("w", 1, 100)))
			call(t, "transform", logs).want(t, 0, "100 rows")
			put("access.log", []byte(tt.Lines("w", 1, 120)))
			call(t, "transform", logs).want(t, 0, "20 rows")

			put("access.log.1", []byte(tt.Lines("w", 1, 150)))
			put("access.log", []byte(tt.Lines("w", 151, 155)))
			call(t, "transform", logs).want(t, 0, "35 rows")
			put("archive/access.log.2.gz", gzipped(tt.Lines("w", 1, 150)))
			tt.Check(t, files.Remove(t.Context(), store.Join(logs, "access.log.1")))
			call(t, "transform", logs).want(t, 0, "nothing new")

			put("unrelated.log", []byte(tt.Lines("w", 151, 155)))
			call(t, "transform", logs).want(t, 0, "5 rows")
			put("access.log", []byte(tt.Lines("w", 153, 160)))
			call(t, "transform", logs).want(t, 4, "keeps lines that are staged")
		})
	}
}

// remoteFolders has, by store, a function that gives a test a new folder there.
var remoteFolders = map[string]func(*testing.T) string{
	"s3": func(t *testing.T) string { return storetest.S3(t).Folder(t) },
	"hdfs": func(t *testing.T) string {
		storetest.HDFS(t).Setenv(t)
		return storetest.HDFS(t).Folder()
	},
}
