package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stageload/loadinfile/mysqltest"
	"stageload/scripts/servertest"
	tt "stageload/transform/transformtest"
)

func TestCleanFreesAFullDisk(t *testing.T) {
	skipIfShort(t)
	for name, c := range map[string]struct {
		urlBytes    int // that do not compress
		needsPrints bool
		exit, left  int
		want        string
	}{
		"no prints":          {urlBytes: 1, want: "3 loaded chunks"},
		"prints that fit":    {urlBytes: 32, needsPrints: true, want: "3 loaded chunks"},
		"prints that do not": {urlBytes: 0, needsPrints: true, exit: 1, left: 3, want: "delete something else on that disk"},
	} {
		t.Run(name, func(t *testing.T) {
			db := mysqltest.One(t).Database(t)
			inFolder(t)
			tt.Check(t, os.Mkdir("small", 0o700))
			if output, err := onSmallDisk(t, "true").CombinedOutput(); err != nil {
				servertest.Lacks(t, fmt.Sprintf("Linux's user namespaces, to mount a tmpfs: %v: %s", err, output))
			}
			for n := range 900 {
				hash := sha256.Sum256(fmt.Append(nil, n))
				addToFile(t, fmt.Sprint(n/300, ".log"), tt.Line(n, fmt.Sprintf("/%x", hash[:c.urlBytes])))
			}
			call(t, "run", "*.log", "--dsn", db.DSN, "--part-size", "1").want(t, 0)
			if c.needsPrints {
				db.Exec(t, "ALTER TABLE access_log ADD UNIQUE (bytes)")
			}

			const script = `cp -R staged small; cat /dev/zero >small/filler 2>/dev/null; echo x >>small/filler && exit 9; exec "$@"`
			shell := onSmallDisk(t, "sh", "-c", script, "sh", program(t), "clean", "--stage", "small/staged", "--dsn", db.DSN)
			startCommand(t, shell).wait().want(t, c.exit, c.want)

			t.Setenv("STAGELOAD_STAGE", "left/staged")
			if chunks, _ := filepath.Glob("left/staged/parts/*/*.zst"); len(chunks) != c.left {
				t.Errorf("the stage has the chunks %q, want %d", chunks, c.left)
			}
			call(t, "verify", "--dsn", db.DSN).want(t, 0, "900 rows")
			call(t, "transform", "--repair").want(t, 0, "rebuilt   0 files")
			call(t, "clean", "--dsn", db.DSN).want(t, 0, fmt.Sprint(c.left, " loaded chunks"))
		})
	}
}

func TestCleanGoesByEachMarker(t *testing.T) {
	db := mysqltest.One(t).Database(t)
	inFolder(t, "a.log", tt.Lines("a", 1, 5), "b.log", tt.Lines("b", 1, 5), "c.log", tt.Lines("c", 1, 5), "d.log", tt.Lines("d", 1, 5))
	call(t, "run", "*.log", "--dsn", db.DSN, "--part-size=1").want(t, 0)
	db.Exec(t, "ALTER TABLE access_log ADD UNIQUE (url(20))")
	db.Exec(t, "DELETE FROM stageload_chunks WHERE chunk = 2")
	db.Exec(t, "UPDATE stageload_chunks SET turn = chunk - 1, unbroken_chunks = 1 WHERE chunk > 2") // a hole, and no fold
	db.Exec(t, "UPDATE stageload_chunks SET hash = REVERSE(hash) WHERE chunk = 3")
	call(t, "clean", "--dsn", db.DSN).want(t, 0, "2 loaded chunks")
	wantInStage(t, "parts/*-0000[23]/*.tsv.zst", 2)
	wantInStage(t, "parts/*-0000[14]/*.prints", 2)

	tt.Check(t, os.Remove(inStage("parts/*-00002/*.tsv.zst")[0]))
	tt.Check(t, os.Truncate(inStage("parts/*-00004/*.prints")[0], 24))
	call(t, "transform", "--repair").want(t, 0, "rebuilt   2 files", "2 chunks, deleted by clean")
	call(t, "transform", "--repair").want(t, 0, "rebuilt   0 files")
	wantInStage(t, "parts/*/*.tsv.zst", 2)
}

func TestCleanDeletesOnlyLeftoversThatNoRunNeeds(t *testing.T) {
	inFolder(t, "junk.log", "junk\n", "a.log", tt.Lines("a", 1, 5), "b.log", tt.Lines("b", 1, 5))
	call(t, "transform", "junk.log", "--format", "combined").want(t, 4)
	call(t, "transform", "a.log", "b.log", "--shards=2", "--part-size=1").want(t, 0)
	tt.Check(t, os.Remove(inStage("manifests/00000002/00002.json")[0]))
	leftovers := map[string]bool{
		"parts/00000001-00001/shard-.000001.void.tsv.zst": true,
		"parts/00000002-00001/shard-0.000009.x.tsv.zst":   true,
		"parts/00000002-00001/.tmp-old":                   true,
		"parts/00000002-00001/.tmp-new":                   false,
		"parts/00000002-00002/shard-0.000009.x.tsv.zst":   false,
		"parts/00000002-00002/.tmp-old":                   true,
		"manifests/00000002/.tmp-old":                     true,
		"ledger/.tmp-old":                                 true,
		"ledger/.tmp-new":                                 false,
		".probe-old":                                      true,
		"notes-old":                                       false,
	}
	for name := range leftovers {
		path := filepath.Join(stageFolder, name)
		tt.Check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("0123456789"), 0o600)))
		if strings.HasSuffix(name, "-old") {
			tt.Check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)))
		}
	}
	call(t, "clean").want(t, 0, "70 B: 0 loaded chunks and 7 leftovers")
	for name, isLeftover := range leftovers {
		if _, err := os.Stat(filepath.Join(stageFolder, name)); errors.Is(err, fs.ErrNotExist) != isLeftover {
			t.Errorf("%s: %v", name, err)
		}
	}
	wantInStage(t, "parts/*", 2)
}

func TestCleansBesideEachOtherAndARun(t *testing.T) {
	db := mysqltest.One(t).Database(t)
	inFolder(t, "a.log", tt.Lines("a", 1, 5), "b.log", tt.Lines("b", 1, 2000))
	call(t, "run", "a.log", "--dsn", db.DSN, "--shards=2").want(t, 0)
	running := start(t, "run", "b.log", "--dsn", db.DSN, "--max-stage-size=30kB")
	for range 6 {
		for _, p := range []*process{start(t, "clean", "--dsn", db.DSN), start(t, "clean", "--dsn", db.DSN)} {
			p.wait().want(t, 0)
		}
	}
	running.wait().want(t, 0, "loaded    2,000 rows")
	call(t, "transform", "--repair").want(t, 0, "sound     0 files", "rebuilt   0 files")
}
