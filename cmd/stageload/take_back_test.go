package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

// wantPeople checks the rows of the table t, each as its key and value.
func (p scenario) wantPeople(want string) {
	p.Helper()
	if got := p.db.Strings(p.T, "SELECT CONCAT(k, ',', v) FROM t ORDER BY k"); !slices.Equal(got, strings.Fields(want)) {
		p.Errorf("t has %s, want %s", got, want)
	}
}

func TestTakeBackALog(t *testing.T) {
	takeBack := func(flags string) func(scenario) {
		return func(p scenario) {
			p.write("a.log", tt.Lines("a", 1, 2100)+"junk\n")
			p.write("c.log", tt.Lines("c", 1, 10))
			call(p.T, strings.Fields("run a.log b.log --dsn "+p.db.DSN+" "+flags)...).want(p.T, 0)
			p.call("run c.log --stage other --task 1 "+flags, 0)
			p.call("clean", 0)
			restore := p.backUpAll()
			p.call("withdraw a.log --dry-run", 0, "would withdraw a.log (file 1), lines 1 to 2101: 2,100 rows and 1 reject", "2,100 rows to delete")
			p.call("withdraw a.log", 0, "deleted   2,100 rows")
			p.call("withdraw a.log", 0, "withdrawn before", "deleted   0 rows")
			restore()
			p.call("status", 0, "may still have rows of withdrawn inputs")
			p.call("run a.log b.log", 0, "deleted   2,100 rows")
			p.wantRows(110, "access_log")
			p.wantRows(0, "access_log WHERE url LIKE '/a/%'")
			p.call("verify", 0, "100 rows")
		}
	}
	onEachServer(t, map[string]func(scenario){"by a key that ends in the id": takeBack("--primary-key client,ts,id")})
	onOneServer(t, map[string]func(scenario){
		"by id":           takeBack(""),
		"from partitions": takeBack("--partition-by day"),
		"from a side table": func(p scenario) {
			p.call("run a.log b.log --partition-by day --exchange-partitions --no-index", 0)
			p.call("withdraw a.log", 0, "deleted   100 rows")
			p.call("load --exchange-partitions", 0, "swapped")
			p.wantRows(100, "access_log WHERE url LIKE '/b/%'")
			p.call("verify", 0, "100 rows")
		},
		"that is stuck": func(p scenario) {
			p.call("run a.log", 0)
			p.sql("ALTER TABLE access_log ADD CHECK (bytes != 190)")
			p.call("run b.log", 4, "stageload withdraw --file 2")
			p.write("c.log", tt.Lines("c", 1, 10))
			p.call("run c.log", 4)
			p.call("withdraw b.log", 0, "never to load")
			p.call("status", 0, "1 waiting")
			p.call("run a.log b.log c.log", 0, "loaded    10 rows")
			p.wantRows(110, "access_log")
			p.call("verify", 0, "110 rows")
		},
		"with its refused rows": func(p scenario) {
			p.call("run a.log", 0)
			p.sql("ALTER TABLE access_log ADD CHECK (bytes != 190)")
			p.call("run b.log --skip-bad-rows", 0)
			p.call("rejects", 0, "/b/190")
			p.call("withdraw b.log", 0, "deleted   99 rows")
			if text := p.call("rejects", 0).stdout + p.call("status", 0, "loaded    100 of").stdout; strings.Contains(text, "/b/190") || strings.Contains(text, "refused ") {
				p.Error(text)
			}
			p.call("verify", 0, "100 rows")
		},
		"after a kill": func(p scenario) {
			p.write("a.log", tt.Lines("a", 1, 2500))
			call(p.T, "run", "a.log", "b.log", "--dsn", p.db.DSN).want(p.T, 0)
			slow := start(p.T, "withdraw", "a.log", "--max-rate", "10KB", "--dsn", p.db.DSN)
			slow.until(p.T, "the first deletion", func() bool { return p.db.Int(p.T, "SELECT COUNT(*) FROM access_log") < 2600 })
			slow.kill()
			p.wantRows(1600, "access_log")
			p.call("load", 0, "deleted   1,500 rows")
			p.call("verify", 0, "100 rows")
		},
		"without DELETE": func(p scenario) {
			p.call("run a.log", 0)
			restore := p.backUpAll()
			user := fmt.Sprintf("'%s'@'%%'", p.db.Name)
			p.sql("CREATE USER "+user, "GRANT CREATE, INSERT, SELECT, ALTER ON "+p.db.Name+".* TO "+user)
			weak := "mysql://" + p.db.Name + "@" + p.db.DSN[strings.LastIndexByte(p.db.DSN, '@')+1:]
			call(p.T, "withdraw", "a.log", "--dsn", weak).want(p.T, 3, "GRANT DELETE")
			call(p.T, "run", "b.log", "--on-change", "replace", "--dsn", weak).want(p.T, 3, "GRANT DELETE")
			call(p.T, "withdraw", "a.log").want(p.T, 3, "pass --dsn")
			wantInStage(p.T, "ledger/*", 1)
			p.call("withdraw a.log", 0)
			restore()
			call(p.T, "run", "b.log", "--dsn", weak).want(p.T, 3, "GRANT DELETE", "loaded    100 rows")
			p.call("load", 0, "deleted   100 rows")
			p.call("verify", 0, "100 rows")
		},
	})
}

func TestTakeBackByKey(t *testing.T) {
	const job = " --config job.yaml"
	replace := func(p scenario) {
		p.call("run 1.csv 2.csv"+job, 0)
		p.call("clean", 0)
		restore := p.backUpAll()
		p.write("1.csv", "k,v,w\na,1,new\nb,2,new\né',1,new\n")
		p.call("run 1.csv 2.csv"+job, 4, "--on-change replace")
		p.call("run 1.csv 2.csv --on-change replace"+job, 0, "replaced  the earlier version of 1.csv", "deleted   3 rows", "loaded    3 rows")
		p.wantPeople("a,1 b,2 d,1 é',1")
		p.sql("DELETE FROM stageload_withdrawals") // as if the deletion had never been finished
		p.call("load", 0)
		p.wantPeople("a,1 b,2 d,1 é',1")
		restore()
		p.call("load", 0, "deleted   3 rows")
		p.wantPeople("a,1 b,2 d,1 é',1")
		p.call("verify", 0, "4 rows")
	}
	onEachServer(t, map[string]func(scenario){
		"a version that brings its keys again": func(p scenario) {
			p.people("k", "", "a,1 b,1 é',2", "d,1")
			replace(p)
		},
		"effects": func(p scenario) {
			p.people("k", "", "a,1 b,1")
			p.sql("CREATE TABLE t (k VARCHAR(9) PRIMARY KEY, v VARCHAR(9))")
			p.call("run 1.csv"+job, 0)
			p.sql("CREATE TABLE child (k VARCHAR(9), FOREIGN KEY (k) REFERENCES t (k) ON DELETE CASCADE)")
			p.call("withdraw 1.csv", 3, "would change rows of")
			p.sql("DROP TABLE child", "CREATE TRIGGER gone AFTER DELETE ON t FOR EACH ROW SET @gone = 1")
			p.call("withdraw 1.csv", 3, "trigger")
			p.sql("DROP TRIGGER gone", "CREATE TABLE child (k VARCHAR(9), FOREIGN KEY (k) REFERENCES t (k))", "INSERT INTO child VALUES ('b')")
			p.call("withdraw 1.csv", 3, "refer to them")
			wantInStage(p.T, "ledger/*", 1)
			p.sql("DELETE FROM child")
			p.call("withdraw 1.csv", 0, "deleted   2 rows")
		},
	})
	onOneServer(t, map[string]func(scenario){
		"a key that only the table knows": func(p scenario) {
			p.people("id", "", "a,1 b,1 é',2", "d,1")
			p.write("job.yaml", "format: csv\ntable: t\ncolumns:\n  - {name: k, type: VARCHAR(9)}\n  - {name: v, type: VARCHAR(9)}\n")
			p.sql("CREATE TABLE t (n INT AUTO_INCREMENT PRIMARY KEY, k VARCHAR(9) CHARACTER SET latin1 UNIQUE, v VARCHAR(9))")
			replace(p)
			p.sql("UPDATE t SET v = 'mine' WHERE k = 'a'")
			p.call("withdraw 1.csv", 3, "changed or deleted")
			p.sql("ALTER TABLE t DROP INDEX k")
			p.call("withdraw 2.csv", 3, "cannot be told apart")
			p.call("run 1.csv --on-change replace"+job, 3, "cannot be told apart")
		},
		"after the stage was lost": func(p scenario) {
			p.people("k", "", "a,1 b,1", "c,1", "d,1")
			for _, name := range []string{"1.csv", "2.csv", "3.csv"} {
				p.call("run "+name+job, 0)
			}
			p.call("withdraw 3.csv", 0)
			tt.Check(p, os.RemoveAll(stageFolder))
			p.call("recover", 0)
			p.call("withdraw 2.csv", 0, "deleted   1 row")
			p.write("1.csv", "k,v,w\na,2,new\n")
			p.write("4.csv", "k,v,w\ne,1,new\n")
			p.call("run 1.csv 2.csv 3.csv 4.csv --on-change replace"+job, 0, "deleted   2 rows")
			p.wantPeople("a,2 e,1")
			p.call("verify", 0, "2 rows")
		},
		"duplicates and changes": func(p scenario) {
			p.people("k", "", "a,1 b,1", "b,2 c,1", "x,1 x,2 y,1")
			for _, name := range []string{"1.csv", "2.csv", "3.csv"} {
				p.call("run --on-duplicate skip "+name+job, 0)
			}
			p.call("withdraw 1.csv", 3, "1.csv line 3 and", "2.csv line 2 have the same key")
			p.call("withdraw 2.csv", 3, "were skipped for rows that it already had")
			p.write("2.csv", "k,v,w\nq,1,new\n")
			p.call("run 2.csv --on-change replace"+job, 4, "it cannot replace file 2")
			p.sql("UPDATE t SET v = 'mine' WHERE k = 'y'")
			p.call("withdraw 3.csv", 3, "3.csv line 4 has been changed")
			p.sql("UPDATE t SET v = '1' WHERE k = 'y'")
			p.call("withdraw 3.csv", 0, "deleted   2 rows")
			p.wantPeople("a,1 b,1 c,1")
			p.call("withdraw --file 1 --file 2", 0, "deleted   3 rows")
			p.call("run 2.csv"+job, 0)
			p.wantPeople("q,1")
			p.call("verify", 0, "1 row")
		},
	})
}

func TestTakeBackFromAReleasedJob(t *testing.T) {
	t.Run("a log", func(t *testing.T) {
		inReleasedJob(t, "web")
		p := scenario{t, releasedDatabase(t, mysqltest.One(t))}
		p.call("withdraw in/access.log.2.gz", 0, "deleted   ")
		p.call("run in/access.log*", 0, "loaded    5 rows")
		p.wantRows(0, "access_log_0 WHERE bytes <= 60")
		p.call("verify", 0)
	})
	t.Run("an export", func(t *testing.T) {
		inReleasedJob(t, "orders")
		p := scenario{t, releasedDatabase(t, mysqltest.One(t))}
		p.call("withdraw in/day1.csv in/day3.csv in/day4.csv", 0, "deleted   5 rows")
		p.write("in/day2.csv", strings.Replace(string(fileBytes(t, "in/day2.csv")), "\n201", "\n0201", 1))
		p.call("run --config job.yaml --on-change replace", 0, "deleted   5 rows", "loaded    5 rows")
		wantOrders(t, p.db, 2)
		p.call("verify", 0, "5 rows")
	})
}
