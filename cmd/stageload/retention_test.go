package main

import (
	"strings"
	"testing"

	"stageload/loadinfile/mysqltest"
	"stageload/shards"
	tt "stageload/transform/transformtest"
)

// onDay moves the lines of a log to another day.
func onDay(day, lines string) string { return strings.ReplaceAll(lines, march5, day) }

func TestRetentionIsNoLoss(t *testing.T) {
	skipIfShort(t)
	goesOn := func(p scenario, flags string, rows int64, from string) {
		p.Helper()
		p.call("load "+flags, 0, "nothing new")
		p.call("load --reset "+flags, 0, "nothing new")
		p.call("status", 0, "next      stageload verify")
		p.call("clean", 0)
		wantInStage(p.T, "parts/*/*.tsv.zst", 0)
		p.wantRows(rows, from)
	}
	quietShard := func(partitions string) func(scenario) {
		return func(p scenario) {
			p.write("b.log", onDay(march7, strings.Repeat(tt.Line(1, "/b"), 10)))
			p.call("run a.log b.log --part-size 1 --partition-by day --shards 2 --shard-by client", 0)
			p.sql("ALTER TABLE access_log_0 DROP PARTITION "+partitions, "ALTER TABLE access_log_1 DROP PARTITION "+partitions)
			p.call("status", 0, "2 done", "expired   all the rows of 1 table")
			goesOn(p, "", 10, allTables(p.T, p.db))
			p.write("c.log", onDay(march7, tt.Lines("c", 1, 100)))
			p.call("run c.log", 0)
			p.wantRows(110, allTables(p.T, p.db))
		}
	}
	onEachServer(t, map[string]func(scenario){"a quiet shard": quietShard("p20240305")})
	onOneServer(t, map[string]func(scenario){
		"a quiet shard with no partition left": quietShard("before_20240305, p20240305"),
		"the oldest rows": func(p scenario) {
			p.call("run a.log b.log", 0)
			p.sql("DELETE FROM access_log WHERE bytes <= 120")
			goesOn(p, "", 80, "access_log")
		},
		"old rows that were loaded late": func(p scenario) {
			p.write("a.log", onDay(march7, tt.Lines("a", 1, 100)))
			p.write("c.log", onDay(march7, tt.Lines("c", 1, 10)))
			p.call("run a.log", 0)
			p.call("run b.log", 0)
			p.call("run c.log", 0)
			p.sql("DELETE FROM access_log WHERE ts < '2024-03-06'")
			goesOn(p, "", 110, "access_log")
		},
		"most rows of a table with a key": func(p scenario) {
			p.people("k", "", "a,1 b,1", "c,1 d,1 e,1")
			p.call("run 1.csv 2.csv --config job.yaml --part-size 1", 0)
			p.sql("DELETE FROM t WHERE k != 'd'", "UPDATE t SET v = 'theirs'")
			goesOn(p, "", 1, "t")
		},
		"rows that later ones have replaced": func(p scenario) {
			p.write("b.log", tt.Lines("b", 1, 100))
			p.call("run a.log b.log --part-size 1 --primary-key client --on-duplicate replace", 0)
			goesOn(p, "--on-duplicate replace", 100, "access_log WHERE url LIKE '/b/%'")
		},
		"a reset leaves dropped partitions out": func(p scenario) {
			p.write("b.log", tt.Lines("b", 1, 5)+onDay(march6, tt.Lines("b", 6, 20)))
			p.call("run a.log b.log --part-size 1 --partition-by day", 0)
			p.sql("ALTER TABLE access_log DROP PARTITION p20240305", "TRUNCATE access_log")
			p.call("load", 3, "lacking 15 rows")
			p.call("load --reset", 0, "loaded    15 rows")
			goesOn(p, "", 15, "access_log")
		},
		"rows deleted on purpose": func(p scenario) {
			p.call("run a.log b.log --part-size 1", 0)
			p.sql("DELETE FROM access_log WHERE url LIKE '/b/%'")
			p.call("load", 3, "--accept-deleted")
			p.call("load --accept-deleted --reset", 3, "one of the two")
			p.call("load --accept-deleted", 0, "withdrawn 100 rows")
			goesOn(p, "", 100, "access_log")
			p.call("verify", 0, "verified  100 rows", "of access_log: among b.log lines 1 to")
		},
		"a shard emptied after clean": func(p scenario) {
			p.write("b.log", strings.Repeat(tt.Line(1, "/b"), 10))
			p.call("run a.log b.log --shards 2 --shard-by client", 0)
			p.call("clean", 0)
			quiet, busy := "access_log_0", "access_log_1"
			if p.db.Int(p.T, "SELECT COUNT(*) FROM access_log_0 WHERE url = '/b'") > 0 {
				quiet, busy = busy, quiet
			}
			p.sql("DELETE FROM " + quiet)
			p.call("load", 3, quiet+": lacking")
			p.sql("DELETE FROM " + busy + " WHERE url != '/b'")
			p.call("load", 0)
			p.call("status", 0, "2 done", "expired   all the rows of 1 table")
		},
		"a table dropped after clean": func(p scenario) {
			p.call("run a.log", 0)
			p.call("clean", 0)
			p.sql("DROP TABLE access_log")
			p.call("run b.log", 3, "lacking 100 rows", "--accept-deleted")
			p.call("run b.log --accept-deleted", 0)
			p.call("verify", 0, "verified  100 rows", "among a.log")
		},
	})
}

func TestALossThatLooksLikeRetention(t *testing.T) {
	skipIfShort(t)
	backfill := func(flags string) func(scenario) {
		return func(p scenario) {
			p.write("a.log", onDay(march7, tt.Lines("a", 1, 100)))
			p.restoredAlone("access_log", "a.log", "b.log", flags, 200)
		}
	}
	recreate := func(p scenario, table string) {
		p.sql("TRUNCATE "+table, "ALTER TABLE "+table+" "+shards.PartitionClause())
	}
	// twoDatabases gives the second one a shard that has rows of a.log only.
	twoDatabases := func(p scenario, flags string) (quiet, busy scenario, second string) {
		quiet, busy = scenario{p.T, mysqltest.One(p.T).Database(p.T)}, p
		second = " --dsn " + quiet.db.DSN
		p.write("b.log", onDay(march7, strings.Repeat(tt.Line(1, "/b"), 10)))
		p.call("run a.log b.log --part-size 1 --shards 2 --shard-by client "+flags+second, 0)
		if quiet.db.Int(p.T, "SELECT COUNT(*) FROM "+quiet.dataTable()+" WHERE url = '/b'") > 0 {
			quiet, busy = busy, quiet
		}
		return quiet, busy, second
	}
	onOneServer(t, map[string]func(scenario){
		"older rows, loaded last":                  backfill(""),
		"older rows, loaded last, with partitions": backfill("--partition-by day"),
		"a table made again without its partitions": func(p scenario) {
			p.call("run a.log --partition-by day", 0)
			recreate(p, "access_log")
			p.call("load", 3, "lacking 100 rows", "--reset", "--accept-deleted")
			p.call("clean", 4, " 0 loaded chunks")
			p.call("load --reset", 0)
			p.call("verify", 0, "100 rows")
		},
		"a shard made again without its partitions": func(p scenario) {
			quiet, _, second := twoDatabases(p, "--partition-by day")
			recreate(quiet, quiet.dataTable())
			p.call("load"+second, 3, "lacking")
			p.call("load --reset"+second, 0)
			p.call("verify"+second, 0, "110 rows")
		},
		"and not if another database has dropped them too": func(p scenario) {
			quiet, busy, second := twoDatabases(p, "--partition-by day")
			for _, q := range []scenario{quiet, busy} {
				q.sql("ALTER TABLE " + q.dataTable() + " DROP PARTITION before_20240305, p20240305")
			}
			p.call("load --reset"+second, 0, "nothing new")
			p.write("c.log", onDay(march7, tt.Lines("c", 1, 100)))
			p.call("run c.log"+second, 0, "loaded    100 rows")
			p.call("clean"+second, 0)
		},
		"a shard emptied after clean, alone in its database": func(p scenario) {
			quiet, busy, second := twoDatabases(p, "")
			p.call("clean"+second, 0)
			quiet.sql("TRUNCATE " + quiet.dataTable())
			p.call("load"+second, 3, "lacking")
			busy.sql("DELETE FROM " + busy.dataTable() + " WHERE url != '/b'")
			p.call("load"+second, 0)
		},
		"a busy shard emptied after clean and retention": func(p scenario) {
			p.write("b.log", onDay(march6, tt.Lines("b", 1, 20)))
			p.write("c.log", onDay(march7, tt.Lines("c", 1, 20)))
			for _, log := range []string{"a.log", "b.log", "c.log"} {
				p.call("run "+log+" --shards 2 --shard-by client --partition-by day", 0)
			}
			p.call("clean", 0)
			p.sql("ALTER TABLE access_log_0 DROP PARTITION p20240305", "ALTER TABLE access_log_1 DROP PARTITION p20240305", "TRUNCATE access_log_1")
			p.call("load", 3, "access_log_1: lacking")
			p.call("transform --repair --restore-cleaned", 0)
			p.call("load --reset", 0)
			p.wantRows(40, allTables(p.T, p.db))
		},
		"a shard that has passed for expired, and has gone on": func(p scenario) {
			quiet, busy, second := twoDatabases(p, "--clean")
			rows := quiet.db.Int(p.T, "SELECT COUNT(*) FROM "+quiet.dataTable())
			quiet.sql("TRUNCATE " + quiet.dataTable())
			busy.sql("DELETE FROM " + busy.dataTable() + " WHERE url != '/b'")
			p.write("c.log", onDay(march7, tt.Lines("c", 1, 100)))
			p.call("run c.log"+second, 0)
			p.call("load --reset"+second, 0, "nothing new")
			p.call("transform --repair --restore-cleaned", 0)
			p.call("load --reset"+second, 0)
			quiet.wantRows(rows, quiet.dataTable()+" WHERE url LIKE '/a/%'")
		},
		"an emptied table whose chunks are missing, and not cleaned": func(p scenario) {
			p.call("run a.log", 0)
			p.remove("*.zst")
			p.sql("TRUNCATE access_log")
			p.call("load", 3, "lacking 100 rows")
			p.call("transform --repair --restore-cleaned", 0)
			p.call("load --reset", 0, "loaded    100 rows")
		},
		"an emptied table whose older chunks are staged again": func(p scenario) {
			p.call("run a.log b.log --part-size 1", 0)
			p.call("clean", 0)
			p.sql("TRUNCATE access_log")
			p.write("b.log", "")
			p.call("transform --repair --restore-cleaned", 4)
			p.call("load", 3, "lacking 200 rows")
			p.call("withdraw --lost", 0, "among b.log")
			p.call("load --reset", 0, "loaded    100 rows")
		},
	})
}
