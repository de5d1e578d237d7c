package index_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/mysqltest"
	"stageload/stage"
	"stageload/stage/ledger"
	tt "stageload/transform/transformtest"
)

// interrupter stops a load as its first rows are sent.
type interrupter struct {
	tt.NoMeter
	stop func()
}

func (m interrupter) Advance(n int64) {
	if n > 0 {
		m.stop()
	}
}

// interruptRebuild leaves the table as a crash would, with its indexes dropped.
func interruptRebuild(f *loadtest.Fixture, t *testing.T) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupted := *f
	interrupted.Options.RebuildIndexes, interrupted.Options.Loading = true, interrupter{stop: cancel}
	if _, err := interrupted.LoadUntil(ctx, t); !errors.Is(err, context.Canceled) {
		t.Fatalf("the load ended with %v", err)
	}
}

func TestDroppedIndexesComeBackIdentical(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.WithUserTable(t, server, "ADD PRIMARY KEY (bytes), ADD n INT AUTO_INCREMENT, ADD KEY counter (n)")
		f.DB.Exec(t, "CREATE TABLE statuses (PRIMARY KEY (status)) SELECT CAST(200 AS UNSIGNED) status")
		f.DB.Exec(t, "ALTER TABLE statuses MODIFY status SMALLINT UNSIGNED")
		alterations := []string{
			"ADD KEY `z ``odd', é` (url(10), ts DESC) COMMENT 'it''s \\\\ a\\nKEY `x` (`ts`), é'",
			"ADD KEY parent (status), ADD FOREIGN KEY (status) REFERENCES statuses (status)",
			"ADD UNIQUE single (url(30))",
			"ADD FULLTEXT words (referer)",
			"ADD twice BIGINT AS (bytes * 2) VIRTUAL",
			"ADD KEY computed (twice) USING BTREE",
			"ADD place POINT NOT NULL DEFAULT (POINT(0, 0))",
			"ADD SPATIAL map (place)",
			"ADD zero DATE NOT NULL DEFAULT '0000-00-00'",
			"ADD KEY hidden (method) IGNORED",
		}
		if !server.MariaDB {
			alterations = append(alterations[:len(alterations)-1], "ADD KEY hidden (method) INVISIBLE",
				"ADD KEY expression ((CONCAT(method, 'a''\\\\b')) DESC, ts)")
		}
		for _, alteration := range alterations {
			f.DB.Exec(t, "ALTER TABLE access_log "+alteration)
		}
		f.Dsns[0] = loadtest.Grant(t, f, "CREATE, INSERT, SELECT, ALTER")
		f.MustLoad(t, 300)
		f.Add(t, "b", 301, 310)
		before := f.ShowCreate(t)

		interruptRebuild(f, t)
		f.WantIndexes(t, "PRIMARY", "counter", "map", "parent", "single", "words")
		if missing := f.Status(t)[0].MissingIndexes; len(missing) < 3 || missing[0].String() != "url,ts" {
			t.Errorf("the status shows %v as missing", missing)
		}
		interruptRebuild(f, t)
		f.MustLoad(t, 10)
		f.WantDefinition(t, before)
		if missing := f.Status(t)[0].MissingIndexes; len(missing) > 0 {
			t.Errorf("the status shows %v as missing", missing)
		}
	})
}

func TestIndexesAreDroppedOnlyForChunksAndRecordedOnlyOnce(t *testing.T) {
	f := loadtest.WithUserTable(t, mysqltest.One(t), "ADD KEY a (ts), ADD KEY b (status)")
	before := f.ShowCreate(t)
	f.Options.RebuildIndexes = true
	if result := f.MustLoad(t, 300); result.Indexed != 1 {
		t.Errorf("the result is %+v", result)
	}
	f.WantDefinition(t, before)
	f.DB.Exec(t, "ALTER TABLE access_log DROP KEY a")
	if result := f.MustLoad(t, 0); result.Indexed != 0 {
		t.Errorf("the result is %+v", result)
	}
	f.WantIndexes(t, "b")

	f.Add(t, "b", 1, 5)
	f.Options.NoIndex = true
	f.MustLoad(t, 5)
	f.WantIndexes(t)
	f.Options.NoIndex, f.Options.RebuildIndexes = false, false
	f.Dsns[0] = loadtest.Grant(t, f, "INSERT, SELECT")
	f.MustFail(t, stage.ErrRefused, "lacks ALTER;")
	loadtest.Follow(t, f)
	f.MustLoad(t, 0)
	f.WantIndexes(t, "b")
}

func TestATableThatStopsGetsItsIndexesBack(t *testing.T) {
	f := loadtest.WithUserTable(t, mysqltest.One(t), "ADD KEY a (ts), ADD CHECK (bytes != 200)")
	before := f.ShowCreate(t)
	f.Options.RebuildIndexes = true
	f.MustFail(t, conn.ErrBadRows)
	f.WantDefinition(t, before)
	f.WantInt(t, 2, "SELECT COUNT(*) FROM stageload_indexes")
}

func TestIndexesStayDroppedWhileTheStageGrows(t *testing.T) {
	f := loadtest.WithUserTable(t, mysqltest.One(t), "ADD KEY a (ts)")
	f.Add(t, "b", 1, 5)
	tt.Check(t, os.Remove(filepath.Join(f.StagePath, "manifests/00000002/00001.json")))
	tt.Check(t, os.RemoveAll(filepath.Join(f.StagePath, "checkpoint-2")))
	f.Options.RebuildIndexes, f.Options.Growing = true, true
	f.MustFail(t, ledger.ErrUnfinished)
	f.WantIndexes(t)
	f.Options.Growing = false
	f.MustFail(t, ledger.ErrUnfinished)
	f.WantIndexes(t, "a")
}

func TestANewTableInheritsNoDroppedIndexes(t *testing.T) {
	f := loadtest.WithUserTable(t, mysqltest.One(t), "ADD note INT, ADD KEY a (note)")
	interruptRebuild(f, t)
	f.DB.Exec(t, "DROP TABLE access_log")
	f.MustLoad(t, 300)
	f.WantComplete(t)
}

func TestAnIndexThatTheServerCannotSpellStays(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		if server.MariaDB {
			t.Skip("MariaDB has no indexes on expressions")
		}
		f := loadtest.WithUserTable(t, server, "ADD KEY garbled ((CONCAT(method, '🌱'))), ADD KEY later ((bytes + 1))")
		interruptRebuild(f, t)
		f.WantIndexes(t, "garbled")
	})
}
