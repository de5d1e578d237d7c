package preflight_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/mysqltest"
	"stageload/stage"
	tt "stageload/transform/transformtest"
)

// withIdleTables loads 300 lines into more tables than a load checks in full.
func withIdleTables(t *testing.T, server *mysqltest.Server, tables int) *loadtest.Fixture {
	t.Helper()
	if testing.Short() {
		t.Skip("slow")
	}
	f := loadtest.New(t, server, tables)
	f.Options.CheckAllUpTo = 1
	f.MustLoad(t, 300)
	return f
}

// emptyTables truncates the first few tables, and returns how many rows they had.
func emptyTables(t *testing.T, f *loadtest.Fixture, tables int) (rows int64) {
	t.Helper()
	for shard := range tables {
		rows += f.DB.Int(t, fmt.Sprintf("SELECT COUNT(*) FROM access_log_%02d", shard))
		f.DB.Exec(t, fmt.Sprintf("TRUNCATE access_log_%02d", shard))
	}
	return rows
}

func TestStatementsDoNotGrowWithIdleTables(t *testing.T) {
	server := mysqltest.Own(t)
	statements := func(f *loadtest.Fixture) int64 {
		const questions = "SELECT VARIABLE_VALUE FROM performance_schema.global_status WHERE VARIABLE_NAME = 'Questions'"
		f.Add(t, "b", 1, 1)
		before := f.DB.Int(t, questions)
		f.MustLoad(t, 1)
		return f.DB.Int(t, questions) - before
	}
	few := withIdleTables(t, server, 16)
	few.Options.CheckAllUpTo = 16
	full, narrowed := statements(few), statements(withIdleTables(t, server, 50))
	if narrowed > full {
		t.Errorf("one new line takes %d statements with 50 tables, and %d where 16 are checked in full", narrowed, full)
	}
}

// Each kind of damage is also done to a table whose group is not due.
func TestEveryIdleTableIsInTheOverview(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := withIdleTables(t, server, 17) // 2 groups, so at least one of any 3 tables in a row is not due
		eachOfThree := func(statement string) {
			for shard := range 3 {
				f.DB.Exec(t, strings.ReplaceAll(statement, "$T", fmt.Sprintf("access_log_%02d", shard)))
			}
		}
		eachOfThree("ALTER TABLE $T DROP INDEX by_ts")
		if indexed := f.MustLoad(t, 0).Indexed; indexed != 3 {
			t.Errorf("%d tables got their index back, want 3", indexed)
		}

		eachOfThree("INSERT INTO stageload_indexes VALUES (NULL, '$T', 'KEY `own` (`status`)', 'killed', NOW())")
		f.MustLoad(t, 0)
		f.WantInt(t, 3, "SELECT COUNT(*) FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = DATABASE() AND INDEX_NAME = 'own'")
		eachOfThree("ALTER TABLE $T DROP INDEX own")

		eachOfThree("DELETE FROM stageload_chunks WHERE table_name = '$T'")
		f.MustLoad(t, emptyTables(t, f, 3))
		f.WantComplete(t)

		for _, damage := range []struct{ do, undo, message string }{
			{"RENAME TABLE $T TO gone", "RENAME TABLE gone TO $T", "--reset"},
			{"INSERT INTO stageload_claims VALUES (NULL, '$T', 0, 'other', 'elsewhere', 1, 1, NOW())",
				"DELETE FROM stageload_claims WHERE stage_id = 'other'", "another stage"},
			{"UPDATE stageload_chunks SET hash = REVERSE(hash), loader = REPLACE(loader, 'digest=', 'digest=1') WHERE table_name = '$T'",
				"UPDATE stageload_chunks SET hash = REVERSE(hash), loader = REPLACE(loader, 'digest=1', 'digest=') WHERE table_name = '$T'", "another copy"},
		} {
			for shard := range 3 {
				table := fmt.Sprintf("access_log_%02d", shard)
				f.DB.Exec(t, strings.ReplaceAll(damage.do, "$T", table))
				f.MustFail(t, stage.ErrRefused, table, damage.message)
				f.DB.Exec(t, strings.ReplaceAll(damage.undo, "$T", table))
			}
		}
	})
}

func TestAnEmptiedTableAmongIdleOnes(t *testing.T) {
	f := withIdleTables(t, mysqltest.One(t), 17)

	t.Log("a refusal names all the tables, and a reset finds them")
	lost := emptyTables(t, f, 5)
	f.MustFail(t, stage.ErrRefused, "and 2 more")
	f.Options.Reset = true
	f.MustLoad(t, lost)
	f.Options.Reset = false

	t.Log("the table's group comes due as the ledger grows")
	f.DB.Exec(t, "TRUNCATE access_log_16")
	var err error
	for batch := 1; batch <= 3 && err == nil; batch++ {
		f.Write(t, "b.log", tt.Lines("b", 1, batch))
		f.MustRun(t)
		_, err = f.Load(t)
	}
	if !errors.Is(err, stage.ErrRefused) || !strings.Contains(err.Error(), "access_log_16") {
		t.Errorf("after all groups were due, got %v", err)
	}

	t.Log("trying again does not make the refusal go away")
	for range 5 {
		f.MustFail(t, stage.ErrRefused, "access_log_16")
	}
}
