package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"stageload/cmd/stageload/job"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/mysqltest"
	"stageload/shards"
	tt "stageload/transform/transformtest"
)

// march returns a time in March 2024, or after it for days past its end.
func march(day, hour int) time.Time { return time.Date(2024, 3, day, hour, 0, 0, 0, time.UTC) }

// ofDays returns a log with three lines for each of some days of March 2024.
func ofDays(name string, days ...int) (log string) {
	for i, day := range days {
		log += onDay(march(day, 0).Format("02/Jan/2006"), tt.Lines(name, 3*i+1, 3*i+3))
	}
	return log
}

// at runs a command line while this host and the server agree on the time.
func (p scenario) at(now time.Time, line string, exit int, texts ...string) outcome {
	p.Helper()
	return p.atOdds(now, now, line, exit, texts...)
}

func (p scenario) atOdds(host, server time.Time, line string, exit int, texts ...string) outcome {
	p.Helper()
	args := strings.Fields(line)
	if args[0] != "transform" && args[0] != "plan" && !slices.Contains(args, "--dsn") {
		args = append(args, "--dsn", dsnAt(p.db.DSN, server))
	}
	return callAt(p.T, host, args...).want(p.T, exit, texts...)
}

// wantDays checks which days the shards have rows of.
func (p scenario) wantDays(days ...int) {
	p.Helper()
	var want []string
	for _, day := range days {
		want = append(want, march(day, 0).Format(time.DateOnly))
	}
	if got := p.db.Strings(p.T, "SELECT DISTINCT DATE_FORMAT(ts, '%Y-%m-%d') FROM "+allTables(p.T, p.db)+" ORDER BY 1"); !slices.Equal(got, want) {
		p.Errorf("the tables have rows of %s, want %s", got, want)
	}
}

func (p scenario) wantPartitions(want string) {
	p.Helper()
	got := p.db.Strings(p.T, "SELECT PARTITION_NAME FROM information_schema.PARTITIONS"+
		" WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = 'access_log' ORDER BY PARTITION_ORDINAL_POSITION")
	if strings.Join(got, " ") != want {
		p.Errorf("the partitions are %s, want %s", got, want)
	}
}

// userWith makes a user with privileges on the database, and returns its --dsn for a time.
func (p scenario) userWith(privileges string, now time.Time) string {
	p.sql("CREATE USER "+p.db.Name+" IDENTIFIED BY 'secret'", "GRANT "+privileges+" ON "+p.db.Name+".* TO "+p.db.Name)
	return " --dsn " + dsnAt(strings.Replace(p.db.DSN, "root", p.db.Name+":secret", 1), now)
}

const keepThree = " --partition-by day --keep 3d"

func TestKeep(t *testing.T) {
	skipIfShort(t)
	onEachServer(t, map[string]func(scenario){
		"old days leave the tables and the stage for good": func(p scenario) {
			p.write("a.log", ofDays("a", 1, 7)+"junk\n"+ofDays("aa", 8))
			p.write("b.log", ofDays("b", 2, 3))
			p.write("c.log", ofDays("c", 7))
			const run = "run a.log b.log c.log --shards 2 --part-size 1 --max-rejects 1"
			var first struct {
				Transform struct{ Rows, Rejects, Expired int }
				Retention struct{ Horizon string }
			}
			tt.Check(p, json.Unmarshal([]byte(p.at(march(9, 23), run+keepThree+" --json", 0).stdout), &first))
			if got := fmt.Sprint(first); got != "{{9 1 9} {2024-03-06}}" {
				p.Errorf("the first run gives %s", got)
			}
			p.wantRows(6, allTables(p.T, p.db)+" WHERE id IN (1000000004, 1000000005, 1000000006, 1000000008, 1000000009, 1000000010)")
			p.at(march(10, 23), run+keepThree, 0, "nothing new")
			p.wantDays(7, 8)
			p.at(march(11, 0), run+keepThree, 0, "held back")
			p.at(march(11, 23), run+keepThree, 0, "expired   all before 2024-03-08: dropped")
			p.wantDays(8)
			wantInStage(p.T, "parts/*-00003/*", 0)

			p.remove("shard*")
			p.write("d.log", ofDays("d", 7))
			p.at(march(11, 23), "transform --repair --restore-cleaned", 0, "expired   ")
			p.at(march(11, 23), "run d.log --keep 30d --reset", 0, "+ 3 expired")
			p.at(march(11, 23), "rejects", 0, "junk")
			p.at(march(11, 23), "verify", 0)
			p.wantDays(8)

			p.at(march(12, 23), "load --keep 3d", 0)
			p.at(march(13, 23), "load --keep 3d", 0)
			p.wantDays()
			wantInStage(p.T, "parts/*/*", 0)
			if listed := p.at(march(13, 23), "rejects", 0).stdout; strings.Contains(listed, "junk") {
				p.Errorf("an expired reject is listed: %s", listed)
			}
			p.at(march(13, 23), "transform --repair --restore-cleaned", 0, "rebuilt   0 files")
			p.at(march(13, 23), "status", 0, "0 rejects", "before 2024-03-10", "2 done")
			p.at(march(13, 23), "verify", 0)
		},
		"a table of the user's": func(p scenario) {
			p.write("job.yaml", "format: csv\ntable: access_log\nprimary-key: k\nindex: none\npartition-by: day\nkeep: 3d\nskip-bad-rows: true\n"+
				"table-timezone: '+08:00'\ncolumns:\n  - {name: k, type: INT}\n  - {name: ts, type: DATETIME}\n")
			p.sql("CREATE TABLE access_log (k INT CHECK (k < 90), ts DATETIME, PRIMARY KEY (k, ts)) PARTITION BY RANGE (TO_DAYS(ts))"+
				" (PARTITION feb VALUES LESS THAN (TO_DAYS('2024-03-01')), PARTITION mar VALUES LESS THAN (TO_DAYS('2024-04-01')))",
				"INSERT INTO access_log VALUES (1, '2024-02-01'), (2, '2024-03-06 23:59:59'), (3, '2024-03-07')")
			p.write("1.csv", "k,ts\n4,2024-03-06 23:59:59\n5,2024-03-08 00:00:00\n91,2024-03-07 00:00:00\n92,2024-03-08 00:00:00\n")
			p.at(march(9, 16), "run 1.csv --config job.yaml", 0, "+ 1 expired", "before 2024-03-07")
			p.wantDays(7, 8)
			p.wantRows(2, "stageload_rejects")
			p.at(march(9, 16), "load --config job.yaml --keep 2d", 0)
			p.wantDays(8)
			p.wantRows(1, "stageload_rejects WHERE row_text LIKE '92%'")
			p.wantRows(1, "stageload_rejects")
			p.at(march(50, 0), "load --config job.yaml", 0, "held back")
			p.at(march(51, 0), "load --config job.yaml", 0)
			p.wantPartitions("p20240416")
			p.at(march(51, 0), "verify", 0)
		},
		"privileges": func(p scenario) {
			p.write("a.log", ofDays("a", 5, 8))
			user := p.userWith("CREATE, INSERT, SELECT, ALTER", march(9, 0))
			p.at(march(9, 0), "run a.log --keep 3d", 2, "--partition-by")
			p.at(march(9, 0), "run a.log --partition-by day"+user, 0)
			p.at(march(9, 0), "load --keep 3d"+user, 3, "run GRANT DROP ON")
			if horizon := readStage(p.T).Removals.Horizon; horizon != 0 {
				p.Errorf("a load that was refused has recorded the horizon %s", horizon)
			}
			p.sql("GRANT DROP ON " + p.db.Name + ".access_log TO " + p.db.Name)
			p.at(march(9, 0), "load --keep 3d"+user, 0)
			p.wantDays(8)
		},
	})
	onOneServer(t, map[string]func(scenario){
		"hosts that share the tables": func(p scenario) {
			p.write("a.log", ofDays("a", 5, 8))
			p.write("b.log", ofDays("b", 5, 8))
			p.write("c.log", ofDays("c", 4, 9))
			now, other := march(9, 0), " --stage other --task 1 --partition-by day"
			p.at(now, "run b.log"+other, 0)
			p.at(now, "transform c.log"+other, 0)
			p.at(now, "run a.log"+keepThree, 0)
			p.at(now, "status"+other, 0, "before 2024-03-06")
			p.at(now, "load"+other+p.userWith("INSERT, SELECT, ALTER", now), 0, "before 2024-03-06")
			p.wantDays(8, 9)
			p.write("d.log", ofDays("d", 5))
			p.at(now, "run d.log --clean"+other, 0)
			p.wantDays(8, 9)
			p.at(now, "withdraw c.log"+other, 0)
			p.at(now, "status --check"+other, 0)
			p.write("e.log", ofDays("e", 9))
			p.at(now, "run e.log --clean"+other, 0)
			p.at(now, "load --keep 0d", 2, "like 30d")
			p.at(march(10, 0), "load --keep 1d", 0)
			p.at(march(11, 0), "run e.log"+other, 0)
			p.at(march(11, 0), "load --keep 2d", 0)
			p.at(march(11, 0), "status --check"+other, 0)
			p.at(march(11, 1), "status --check"+other, 4, "partitions that expired over")
			p.wantDays(9)
			p.at(march(11, 0), "verify"+other, 0)
		},
		"a horizon stays in its database": func(p scenario) {
			p.write("a.log", ofDays("a", 1, 8))
			p.write("b.log", ofDays("b", 2, 8))
			p.write("c.log", ofDays("c", 3))
			now := march(9, 0)
			scratch := " --dsn " + dsnAt(mysqltest.One(p.T).Database(p.T).DSN, now)
			p.at(now, "run b.log --stage try --task 1 --partition-by day --keep 1d"+scratch, 0)
			p.at(now, "run a.log --partition-by day", 0)
			p.at(now, "run c.log"+scratch, 0, "before 2024-03-08")
			p.at(now, "load", 0)
			p.wantDays(1, 3, 8)
			p.at(now, "verify", 0)
			p.at(now, "verify"+scratch, 0)
		},
		"a database restored from a backup": func(p scenario) {
			p.write("a.log", ofDays("a", 5, 8))
			p.write("b.log", ofDays("b", 5, 9))
			p.at(march(9, 0), "run a.log --partition-by day", 0)
			restore := p.backUp(p.db.Strings(p.T, "SHOW TABLES")...)
			p.at(march(9, 0), "run b.log", 0)
			p.at(march(9, 0), "load --keep 3d", 0)
			restore()
			p.at(march(9, 0), "load"+p.userWith("INSERT, SELECT, ALTER", march(9, 0)), 0, "run GRANT DROP")
			p.at(march(9, 0), "status", 0, "1 expiring", "stageload load")
			p.at(march(9, 0), "load", 0)
			p.wantDays(8, 9)
			p.at(march(9, 0), "verify", 0)
		},
		"side tables and chunks that were never loaded": func(p scenario) {
			p.write("a.log", ofDays("a", 5, 8))
			p.write("b.log", ofDays("b", 4))
			p.at(march(9, 0), "run a.log --partition-by day --exchange-partitions --no-index", 0)
			p.at(march(9, 0), "transform b.log", 0)
			p.at(march(9, 0), "load --keep 3d", 0)
			p.wantDays(8)
			p.wantPartitions("before_20240308 p20240308 later")
			wantInStage(p.T, "parts/*/shard*", 1)
			p.at(march(9, 0), "verify", 0)
		},
		"idle tables": func(p scenario) {
			p.write("a.log", ofDays("a", 5, 8))
			p.at(march(9, 0), "run a.log --partition-by day --shards 4", 0)
			db, err := conn.ParseDSN(dsnAt(p.db.DSN, march(9, 0)))
			tt.Check(p, err)
			j := job.New()
			j.Now = func() time.Time { return march(9, 0) }
			j.Load.Databases, j.Load.Keep, j.Load.CheckAllUpTo = []*conn.Database{db}, shards.Age{Days: 3}, 1
			_, err = job.Load(p.Context(), j)
			tt.Check(p, err)
			p.wantDays(8)
			p.wantRows(4, "stageload_horizons WHERE dropped")
		},
		"a worker stages by the horizon of its plan": func(p scenario) {
			p.write("a.log", ofDays("a", 9))
			p.write("b.log", ofDays("b", 5, 7))
			p.at(march(9, 0), "run a.log"+keepThree, 0)
			p.at(march(9, 0), "plan b.log", 0)
			p.at(march(9, 0), "load --keep 1d", 1, "not staged yet")
			p.at(march(9, 0), "transform --worker 0/1", 0, "3 rows + 3 expired")
			p.at(march(9, 0), "load", 0, "deleted 1 file")
			p.wantDays(9)
		},
		"bundled rejects": func(p scenario) {
			for n := range 16 {
				p.write(fmt.Sprint("many", n, ".log"), ofDays(fmt.Sprint("m", n), 5)+"junk\n")
			}
			p.at(march(5, 23), "run many*.log --partition-by day --part-size 1 --format combined --clean", 0)
			wantInStage(p.T, "bundles/*", 1)
			p.at(march(9, 0), "load --keep 3d", 0)
			p.at(march(12, 0), "load --keep 3d", 0)
			wantInStage(p.T, "bundles/*", 0)
			wantInStage(p.T, "parts/*", 0)
		},
		"bundles of batches that recover has replaced": func(p scenario) {
			p.write("a.log", ofDays("a", 8))
			p.at(march(9, 0), "run a.log"+keepThree, 0)
			p.loseStage()
			for n := range 16 {
				p.write(fmt.Sprint("many", n, ".log"), ofDays(fmt.Sprint("m", n), 8)+"junk\n")
			}
			p.at(march(9, 0), "transform many*.log --partition-by day --part-size 1 --format combined", 0)
			callAt(p.T, march(9, 0), "clean").want(p.T, 0)
			wantInStage(p.T, "bundles/*", 1)
			p.at(march(9, 0), "recover", 0)
			p.at(march(10, 0), "load --keep 1d", 0)
			p.at(march(11, 0), "load --keep 1d", 0)
			wantInStage(p.T, "bundles/*", 0)
		},
		"a batch that records the time hides no failure": func(p scenario) {
			p.write("a.log", ofDays("a", 9))
			p.write("b.log", ofDays("b", 9)+strings.Repeat("junk\n", 20))
			p.at(march(9, 0), "plan a.log b.log --partition-by day --format combined", 0)
			p.at(march(9, 0), "transform --worker 0/1", 4, "b.log")
			p.at(march(9, 1), "load --keep 3d", 0)
			p.at(march(9, 1), "transform --worker 0/1", 4, "b.log")
			p.at(march(9, 1), "status --check", 4, "no successful run is on record")
		},
		"a job of the first release": func(p scenario) {
			inReleasedJob(p.T, "orders")
			p.db = releasedDatabase(p.T, mysqltest.One(p.T))
			now := readStage(p.T).Clock.Last
			keep := fmt.Sprintf(" --keep %dd", now.Sub(march(2, 0))/(24*time.Hour))
			p.at(now, "withdraw in/day3.csv", 0)
			p.at(now, "run --config job.yaml"+keep, 0, "before 2024-03-02")
			wantOrders(p.T, p.db, 2, 4)
			p.at(now, "verify", 0, "10 rows")
			wantRebuilt(p.T)
		},
		"future dates": func(p scenario) {
			p.write("a.log", ofDays("a", 8))
			p.write("b.log", ofDays("b", 40, 41, 3000))
			p.at(march(9, 0), "run a.log"+keepThree, 0)
			p.at(march(9, 0), "run b.log"+keepThree, 0)
			p.wantPartitions("before_20240308 p20240308 later")
			p.at(march(44, 0), "load --keep 3d", 0, "held back")
			p.at(march(45, 0), "load --keep 3d", 0)
			p.wantDays(41, 3000)
			p.wantPartitions("later")
			p.at(march(45, 0), "verify", 0)
		},
		"months": func(p scenario) {
			p.write("a.log", ofDays("a", -40, -1, 8))
			p.at(march(31, 0), "run a.log --partition-by month", 0)
			p.at(march(31, 0), "load --keep 1mo", 0)
			p.wantDays(-1, 8)
		},
	})
}

func TestKeepWithWrongClocks(t *testing.T) {
	skipIfShort(t)
	const run = "run a.log" + keepThree
	started := func(test func(p scenario)) func(scenario) {
		return func(p scenario) {
			p.write("a.log", ofDays("a", 6, 7, 8, 9))
			p.at(march(9, 22), run, 0)
			test(p)
		}
	}
	onOneServer(t, map[string]func(scenario){
		"the server is ahead": started(func(p scenario) {
			p.atOdds(march(9, 23), march(400, 0), run, 0, "expiry is held back", "the clock of this host")
			p.wantDays(6, 7, 8, 9)
		}),
		"the host is ahead for days": started(func(p scenario) {
			p.write("b.log", ofDays("b", 9)+"junk\n")
			p.at(march(400, 0), "transform b.log", 0)
			for day := range 3 {
				p.atOdds(march(400+day, 0), march(9, 23), run+" --json", 0, "expiry is held back", `"held_back":"the `)
			}
			p.wantDays(6, 7, 8, 9)
			p.at(march(10, 0), run, 0)
			p.wantDays(7, 8, 9)
			p.at(march(11, 0), "load --keep 1d", 0)
			p.at(march(12, 0), "load --keep 1d", 0)
			wantInStage(p.T, "parts/*", 0)
		}),
		"both are ahead for some hours": started(func(p scenario) {
			p.write("b.log", ofDays("b", 9)+"junk\n")
			p.at(march(400, 0), "transform b.log", 0)
			for hour := range 2 {
				p.at(march(400, hour), run, 0, "held back further expiry, as the time has jumped")
			}
			p.wantDays(6, 7, 8, 9)
			p.wantRows(15, "access_log")
			p.at(march(9, 23), run, 0)
			p.at(march(10, 0), run, 0)
			p.wantDays(7, 8, 9)
		}),
		"both are ahead when a second stage starts": started(func(p scenario) {
			p.write("b.log", ofDays("b", 9))
			for hour := range 2 {
				p.at(march(400, hour), "run b.log --stage other --task 1"+keepThree, 0, "held back")
			}
			p.wantRows(15, "access_log")
		}),
		"both are a few hours ahead": started(func(p scenario) {
			p.at(march(10, 3), run, 0, "held back")
			p.wantDays(6, 7, 8, 9)
		}),
		"both are in the past": started(func(p scenario) {
			p.write("b.log", ofDays("b", 9)+"junk\n")
			p.at(march(-9000, 0), "run b.log"+keepThree, 0, "loaded    3 rows")
			p.at(march(-8998, 0), run, 0, "check the clock")
			p.at(march(9, 23), run, 0)
			p.at(march(10, 23), run, 0)
			p.at(march(11, 23), run, 0)
			p.wantDays(8, 9)
			p.at(march(11, 23), "rejects", 0, "junk")
		}),
		"a weekly job": started(func(p scenario) {
			p.at(march(16, 22), run, 0, "held back")
			p.write("b.log", ofDays("b", 19, 20))
			p.at(march(23, 22), "run b.log"+keepThree, 0, "before 2024-03-20")
			p.wantDays(20)
		}),
	})
}

func TestKeepUnderFaults(t *testing.T) {
	skipIfShort(t)
	// held starts a load, and returns once it has come to a point.
	held := func(p scenario, point mysqltest.Point, flags ...string) (*process, *mysqltest.Trap) {
		server := mysqltest.One(p.T)
		proxy := mysqltest.NewProxy(p.T, server.Addr)
		trap, dsn := proxy.Trap(point), strings.Replace(p.db.DSN, server.Addr, proxy.Addr, 1)
		load := startAt(p.T, march(9, 0), append([]string{"load", "--dsn", dsnAt(dsn, march(9, 0)), "--ssl-mode", "DISABLED"}, flags...)...)
		load.until(p.T, fmt.Sprint(point.Statements), trap.Sprung)
		return load, trap
	}
	cases := map[string]func(scenario){
		"a slow loader with an older horizon": func(p scenario) {
			p.write("a.log", ofDays("a", 5, 8))
			p.write("b.log", ofDays("b", 4, 9))
			p.at(march(9, 0), "run a.log --partition-by day", 0)
			p.at(march(9, 0), "transform b.log --stage other --task 1 --partition-by day", 0)
			slow, trap := held(p, mysqltest.Point{Statements: []string{"COMMIT", "stageload:table:"}}, "--stage", "other")
			p.at(march(9, 0), "load --keep 3d", 0)
			trap.Release()
			slow.wait().want(p.T, 0, "before 2024-03-06")
			p.wantDays(8, 9)
		},
	}
	for name, point := range map[string]mysqltest.Point{
		"the ledger's record":   {Statements: []string{"stageload_horizons` (table_name"}},
		"the database's record": {Statements: []string{"stageload_horizons` (table_name"}, Answered: true},
		"the split":             {Statements: []string{"REORGANIZE PARTITION"}, Answered: true},
		"the drop":              {Statements: []string{"DROP PARTITION `"}, Answered: true},
	} {
		cases["a kill after "+name] = func(p scenario) {
			p.write("a.log", ofDays("a", 2, 8))
			p.at(march(9, 0), "run a.log --partition-by day", 0)
			p.sql("INSERT INTO access_log (id, ts, client) VALUES (1e18, '2024-03-04', 'theirs')")
			load, trap := held(p, point, "--keep", "3d")
			load.kill()
			trap.Cut()
			p.at(march(9, 0), "load", 0)
			p.wantDays(8)
			p.wantPartitions("before_20240308 p20240308 later")
			p.at(march(9, 0), "verify", 0)
		}
	}
	onOneServer(t, cases)
}
