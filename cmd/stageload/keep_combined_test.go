package main

import (
	"os"
	"strings"
	"testing"

	"stageload/loadinfile/mysqltest"
	"stageload/stage/store"
	"stageload/stage/store/storetest"
	tt "stageload/transform/transformtest"
)

func TestKeepBesideOtherCommands(t *testing.T) {
	skipIfShort(t)
	onOneServer(t, map[string]func(scenario){
		"a dry run": func(p scenario) {
			p.write("a.log", ofDays("a", 8))
			p.at(march(9, 0), "run a.log"+keepThree, 0)
			p.write("b.log", ofDays("b", 1, 2, 7))
			p.at(march(9, 0), "plan b.log --dry-run", 0, "6 lines of the sample would be left out, as from before 2024-03-06")
			p.at(march(9, 0), "plan b.log --dry-run --json", 0, `"sampled_expired":6`, `"table":"access_log","rows":3`)
			p.at(march(9, 0), "run b.log", 0, "+ 6 expired")
		},
		"a partition that is too large to split": func(p scenario) {
			p.write("job.yaml", "format: csv\ntable: access_log\nindex: none\npartition-by: day\ncolumns:\n  - {name: ts, type: DATETIME}\n")
			p.sql("CREATE TABLE access_log (ts DATETIME) PARTITION BY RANGE (TO_DAYS(ts))"+
				" (PARTITION mar VALUES LESS THAN (TO_DAYS('2024-04-01')), PARTITION apr VALUES LESS THAN (TO_DAYS('2024-05-01')))",
				"INSERT INTO access_log WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) SELECT '2024-03-01' FROM n a, n b",
				"INSERT INTO access_log VALUES ('2024-03-05')")
			p.write("1.csv", "ts\n2024-03-08 00:00:00\n")
			p.at(march(9, 0), "run 1.csv --config job.yaml --keep 3d", 0, "too large to split")
			p.at(march(9, 0), "verify", 0, "1,000,001 rows from before 2024-03-06 in the partition `mar`")
			p.at(march(9, 1), "status --check --max-age 2h", 0)
			p.sql("ALTER TABLE access_log TRUNCATE PARTITION mar", "INSERT INTO access_log VALUES ('2024-03-01'), ('2024-03-08')")
			p.at(march(9, 0), "verify", 4, "1 row expired but there")
		},
		"recover from two databases": func(p scenario) {
			second := scenario{p.T, mysqltest.One(p.T).Database(p.T)}
			at := func(day int, line string, texts ...string) {
				now := march(day, 0)
				p.at(now, line+" --dsn "+dsnAt(p.db.DSN, now)+" --dsn "+dsnAt(second.db.DSN, now), 0, texts...)
			}
			const run = "run a.log --shards 2 --shard-by bytes" + keepThree
			p.write("a.log", ofDays("a", 6, 7, 8, 9))
			at(9, run)
			at(10, run, "held back")
			at(11, run, "all before 2024-03-08")
			p.loseStage()
			at(11, "recover")
			addToFile(p.T, "a.log", ofDays("b", 7, 10))
			at(12, run, "+ 3 expired", "all before 2024-03-09")
			p.wantDays(10)
			second.wantDays(9)
			at(12, "verify", "6 rows")
			at(12, "status --check")
		},
		"a stage on S3": func(p scenario) {
			folder := storetest.S3(p.T).Folder(p.T)
			lost, found := " --stage "+store.Join(folder, "lost"), " --stage "+store.Join(folder, "found")
			p.write("a.log", ofDays("a", 6, 8))
			p.write("b.log", ofDays("b", 9))
			p.write("c.log", ofDays("c", 6))
			p.at(march(9, 0), "run a.log b.log"+keepThree+lost, 0)
			p.at(march(9, 0), "recover"+found, 0, "recovered")
			p.at(march(9, 0), "withdraw b.log"+found, 0, "deleted   3 rows")
			p.at(march(9, 0), "run a.log b.log c.log"+keepThree+found, 0, "loaded    3 rows")
			p.at(march(9, 0), "load --keep 2d"+found, 0, "all before 2024-03-07", "1 file")
			p.wantDays(8)
			p.at(march(9, 0), "verify"+found, 0, "3 rows")
		},
	})
}

func TestKeepOnAReleasedJob(t *testing.T) {
	inReleasedJob(t, "orders")
	p := scenario{t, releasedDatabase(t, mysqltest.One(t))}
	tt.Check(t, os.WriteFile("in/day3.csv", []byte(strings.Replace(string(fileBytes(t, "in/day3.csv")), "Sum", "Total", 1)), 0o600))
	p.at(march(5, 12), "run --config job.yaml --keep 3d", 0, "all before 2024-03-02")
	p.at(march(5, 12), "withdraw in/day2.csv", 0, "deleted   5 rows")
	wantSelected(t, p.db, "SELECT DISTINCT DAY(ts) FROM orders ORDER BY 1", []string{"3", "4"})
	p.at(march(5, 12), "verify", 0, "10 rows")
}
