package shadow_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/mysqltest"
	"stageload/loadinfile/verify"
	"stageload/stage"
	"stageload/stage/ledger"
	tt "stageload/transform/transformtest"
)

func TestARefreshKeepsTheDefinition(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		s := newShop(t, server, `CREATE TABLE orders (
			id INT AUTO_INCREMENT PRIMARY KEY, night INT, note VARCHAR(40) COMMENT 'why', twice INT AS (night * 2),
			KEY z_first (note(5), night) COMMENT 'first', KEY a_second (night), UNIQUE KEY both_of (night, id),
			CONSTRAINT has_night CHECK (night > 0), CONSTRAINT orders_chk_7 CHECK (note <> 'é''?')
			) AUTO_INCREMENT=900 CHARSET=utf8mb4 ROW_FORMAT=COMPACT STATS_PERSISTENT=0 COMMENT='AUTO_INCREMENT=3'
			PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (100), PARTITION high VALUES LESS THAN MAXVALUE)`,
			"INSERT INTO orders (id, night) VALUES (800, 9)")
		want := s.definition(t)
		for night, rows := range []int{250, 120} {
			if result := s.refresh(t, night+1, rows); result.ReplacedTables != 1 {
				t.Errorf("replaced %d tables", result.ReplacedTables)
			}
			s.wantDone(t, night+1, rows)
			if got := s.definition(t); got != want {
				t.Fatalf("the table is\n%s\nwant\n%s", got, want)
			}
		}
		s.Options.Reset = true
		if result := s.MustLoad(t, 0); result.ReplacedTables != 0 {
			t.Error("a reset has swapped again")
		}
	})
}

func TestTablesWithTheLongestNames(t *testing.T) {
	table := "orders" + strings.Repeat("s", 58)
	s := newShop(t, mysqltest.One(t), "CREATE TABLE "+table+" (id INT PRIMARY KEY, night INT, note VARCHAR(40), CONSTRAINT c CHECK (night > 0))")
	s.Job.Settings.Table = table
	s.refresh(t, 1, 10)
	s.wantDone(t, 1, 10)
}

func TestNoDatabaseIsSwappedBeforeEveryShadowIsWhole(t *testing.T) {
	s := newShardedShop(t, mysqltest.One(t))
	s.refresh(t, 1, 40)
	s.export(t, 2, 2) // Two tables get no rows.
	for _, s.Options.Share = range []map[int]bool{{0: true, 1: true, 3: true}, nil} {
		s.Options.NoIndex = s.Options.Share == nil
		s.MustLoad(t, 1)
		s.wantNight(t, 1, 40)
	}
	if got := s.findings(t); !slices.Equal(got, slices.Repeat([]verify.FindingKind{verify.NotSwapped}, 4)) {
		t.Errorf("verify finds %v", got)
	}
	s.Options.NoIndex = false
	if result := s.MustLoad(t, 0); result.ReplacedTables != 4 {
		t.Errorf("replaced %d tables", result.ReplacedTables)
	}
	s.wantDone(t, 2, 2)
}

func TestALoadThatDiesNeverSwapsTwice(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		s := newShop(t, server, ordersTable, "ALTER TABLE orders ADD CONSTRAINT has_night CHECK (night > 0)")
		want := s.definition(t)
		s.refresh(t, 1, 1)
		for i, c := range []struct {
			point     mysqltest.Point
			isSwapped bool
		}{
			{before("DROP TABLE IF EXISTS"), false},
			{after(" LIKE `"), false},
			{before("RENAME TABLE"), false},
			{after("RENAME TABLE"), true},
			{after("RENAME TABLE", "DROP TABLE"), true},
		} {
			night := i + 2
			s.export(t, night, night)
			s.dieAt(t, c.point)
			if status := s.Status(t)[0]; status.AwaitsSwap == c.isSwapped || status.AwaitsFinish != c.isSwapped || status.Lost {
				t.Errorf("%+v: the status is %+v", c.point, status)
			}
			if c.isSwapped {
				s.wantNight(t, night, night)
			} else {
				s.wantNight(t, night-1, night-1)
			}
			result, err := s.Load(t)
			if err != nil || (result.ReplacedTables == 0) != c.isSwapped {
				t.Fatalf("%+v: the next load replaced %d tables: %v", c.point, result.ReplacedTables, err)
			}
			s.wantDone(t, night, night)
		}
		if got := s.definition(t); got != want {
			t.Errorf("the table is\n%s\nwant\n%s", got, want)
		}
	})
}

func TestAnOpenTransactionHoldsUpOnlyTheSwap(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		t.Parallel()
		s := newShop(t, server, ordersTable)
		s.refresh(t, 1, 10)
		reader, err := s.DB.DB.Begin()
		tt.Check(t, err)
		defer func() { _ = reader.Rollback() }()
		tt.Check(t, reader.QueryRow("SELECT COUNT(*) FROM orders").Scan(new(int)))
		s.export(t, 2, 20)
		trap, wait := s.loadUpTo(t, before("RENAME TABLE"))
		trap.Release()
		s.wantNight(t, 1, 10) // It would wait for ever behind a RENAME that did not give up.
		if err := wait(); !conn.IsConflict(err) || !strings.Contains(err.Error(), "holds up the swap") {
			t.Fatal(err)
		}
		tt.Check(t, reader.Rollback())
		s.MustLoad(t, 0)
		s.wantDone(t, 2, 20)
	})
}

func TestARefusedRowSwapsNothing(t *testing.T) {
	s := newShop(t, mysqltest.One(t), ordersTable, "ALTER TABLE orders ADD CHECK (night < 3 AND (night = 1 OR id <> 7))")
	s.refresh(t, 1, 10)
	s.export(t, 2, 250)
	s.Options.KeepGoing = true
	s.MustFail(t, conn.ErrBadRows)
	s.wantNight(t, 1, 10)

	s.Options.SkipBadRows, s.Options.MaxRejects = true, ledger.DefaultRejectLimit
	s.MustFail(t, conn.ErrBadRows, "--max-rejects", "Or fix the export")
	s.Options.MaxRejects = ledger.RejectLimit{Count: 10}
	_, err := s.Load(t)
	tt.Check(t, err)
	s.wantDone(t, 2, 249)

	s.export(t, 3, 2)
	s.MustFail(t, conn.ErrBadRows, "no table is replaced")
	s.wantNight(t, 2, 249)

	s.export(t, 1, 30) // It supersedes that shadow.
	s.MustLoad(t, 30)
	s.wantDone(t, 1, 30)
}

func TestAnAlterOfTheTableIsNotLost(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		s := newShop(t, server, ordersTable)
		s.export(t, 1, 10)
		trap, wait := s.loadUpTo(t, before("LOAD DATA"))
		s.exec(t, "ALTER TABLE orders ADD COLUMN remark INT")
		want := s.definition(t)
		trap.Release()
		tt.Check(t, wait())
		s.wantDone(t, 1, 10)
		if got := s.definition(t); got != want {
			t.Errorf("the table is\n%s\nwant\n%s", got, want)
		}

		s.export(t, 2, 20)
		trap, wait = s.loadUpTo(t, before("RENAME TABLE"))
		s.exec(t, "ALTER TABLE orders ADD COLUMN late INT")
		trap.Release()
		refusal := wait()
		tt.WantError(t, refusal, stage.ErrRefused, "in the instant of the swap")
		s.follow(t, refusal)
		s.MustLoad(t, 0)
		s.wantDone(t, 2, 20)
	})
}

func TestLostRowsComeBackByANewShadow(t *testing.T) {
	s := newShop(t, mysqltest.One(t), ordersTable)
	s.refresh(t, 1, 10)
	s.export(t, 2, 250)
	s.dieAt(t, before("RENAME TABLE"))
	s.exec(t, "TRUNCATE stageload_new_orders")
	s.MustFail(t, stage.ErrRefused, "--reset")
	s.exec(t, "DROP TABLE stageload_new_orders")
	s.wantNight(t, 1, 10)
	s.MustLoad(t, 250)

	s.exec(t, "DELETE FROM orders WHERE id > 10", "UPDATE orders SET night = 1") // as a restore would
	s.MustFail(t, stage.ErrRefused, "--reset")
	s.Options.Reset = true
	s.MustLoad(t, 250)
	s.wantDone(t, 2, 250)
}

func TestAStaleStageNeverSwapsBack(t *testing.T) {
	s := newShop(t, mysqltest.One(t), ordersTable)
	s.refresh(t, 1, 10)
	stale := t.TempDir()
	tt.Check(t, os.CopyFS(stale, os.DirFS(s.StagePath)))
	s.refresh(t, 2, 20)
	s.exec(t, "DELETE FROM stageload_ledger") // The record of refreshes is enough.
	s.StagePath = stale
	for _, s.Options.Reset = range []bool{false, true} {
		s.MustFail(t, stage.ErrRefused, "another copy of the stage")
	}
	s.wantNight(t, 2, 20)
}

func TestAnOpenRefreshLeavesTheTablesAlone(t *testing.T) {
	s := newShop(t, mysqltest.One(t), ordersTable)
	s.Job.Refresh.IsWanted = false
	s.refresh(t, 1, 10) // appended
	s.Job.Refresh.IsWanted = true
	for night := 2; night <= 3; night++ {
		tt.Age(t, s.Write(t, "orders.csv", exportText(night, 10*night)))
		damaged := s.Write(t, "more.csv.gz", tt.Gzipped(exportText(night, 500))[:200])
		tt.Age(t, damaged)
		if _, err := s.Run(t); err == nil {
			t.Fatal("nothing is set aside")
		}
		s.MustLoad(t, 0)
		s.wantDone(t, night-1, 10*(night-1))
		tt.Check(t, os.Remove(damaged))
		s.refresh(t, night, 10*night)
		s.wantDone(t, night, 10*night)
	}
}
