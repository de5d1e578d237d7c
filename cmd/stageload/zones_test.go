package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/google/go-cmp/cmp"

	"stageload/loadinfile/mysqltest"
	"stageload/scripts/servertest"
	"stageload/stage/specs"
	tt "stageload/transform/transformtest"
)

// zoneTest is a folder, and a database with a table "events" in which the session's zone shows in
// every way that it can.
type zoneTest struct {
	*testing.T
	db *mysqltest.Database
}

func newZoneTest(t *testing.T, server *mysqltest.Server, rows ...string) zoneTest {
	t.Helper()
	z := zoneTest{T: t, db: server.Database(t)}
	inFolder(t, "a.csv", "k,dt,ts\n"+strings.Join(rows, "\n")+"\n", "job.yaml", "table: events\nprimary-key: k\n"+
		`columns: [{name: k, type: INT}, {name: dt, type: DATETIME(3)}, {name: ts, type: TIMESTAMP(3)}]`+"\n")
	z.createTable("events")
	return z
}

func (z zoneTest) createTable(name string) {
	z.db.Exec(z.T, "CREATE TABLE "+name+" (k INT PRIMARY KEY, dt DATETIME(3), ts TIMESTAMP(3) NULL,"+
		" made DATETIME DEFAULT CURRENT_TIMESTAMP, made_ts TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP,"+
		" ts_hour INT AS (HOUR(ts)) STORED, seen VARCHAR(30))")
	z.db.Exec(z.T, "CREATE TRIGGER see_"+name+" BEFORE INSERT ON "+name+" FOR EACH ROW BEGIN"+
		" IF NEW.k < 0 THEN SIGNAL SQLSTATE '45000'; END IF; SET NEW.seen = CONCAT(NEW.ts); END")
}

func (z zoneTest) call(exit int, args ...string) outcome {
	z.Helper()
	if args[0] != "transform" {
		args = append(args, "--dsn", z.db.DSN)
	}
	return call(z.T, append(args, "--config", "job.yaml")...).want(z.T, exit)
}

// want checks what an expression gives for each row. The test's own sessions are in UTC.
func (z zoneTest) want(expression string, want ...string) {
	z.Helper()
	if diff := cmp.Diff(want, z.db.Strings(z.T, "SELECT "+expression+" FROM events ORDER BY k")); diff != "" {
		z.Errorf("%s: -want +got:\n%s", expression, diff)
	}
}

// defaultsOffset is how many minutes east of UTC the column's default was.
const defaultsOffset = "TIMESTAMPDIFF(MINUTE, made_ts, made)"

// wantAsLoadData compares the table with one that a plain LOAD DATA of a.csv has filled.
func (z zoneTest) wantAsLoadData() {
	z.Helper()
	z.createTable("plain")
	conn, err := z.db.DB.Conn(z.Context())
	tt.Check(z.T, err)
	defer conn.Close()
	text, err := os.ReadFile("a.csv")
	tt.Check(z.T, err)
	mysql.RegisterReaderHandler("plain", func() io.Reader { return strings.NewReader(string(text)) })
	defer mysql.DeregisterReaderHandler("plain")
	for _, statement := range []string{
		"SET time_zone = @@global.time_zone",
		"LOAD DATA LOCAL INFILE 'Reader::plain' INTO TABLE plain FIELDS TERMINATED BY ',' IGNORE 1 LINES (k, dt, ts)",
		"SET time_zone = '+00:00'",
	} {
		_, err := conn.ExecContext(z.Context(), statement)
		tt.Check(z.T, err)
	}
	const row = "CONCAT_WS('|', k, dt, ts, ts_hour, seen, " + defaultsOffset + ")"
	z.want(row, z.db.Strings(z.T, "SELECT "+row+" FROM plain ORDER BY k")...)
}

// plainTimes name no zone. In Berlin the DATETIME of the third is in the hour that is skipped, and
// the last is in the one that repeats.
var plainTimes = []string{
	"1,2024-01-05 00:30:00,2024-01-05 00:30:00",
	"2,2024-07-05 23:59:59.125,2024-07-05 23:59:59.125",
	"3,2024-03-31 02:30:00,1988-07-01 12:00:00",
	"4,0001-01-01,2024-03-05",
	"5,2024-10-27 02:30:00,2024-10-27 02:30:00",
}

func TestTimeZones(t *testing.T) {
	skipIfShort(t)
	t.Log("it is", time.Now()) // this process reads TZ only once, and must do so before the servers get theirs
	t.Setenv("TZ", "Europe/Berlin")
	mysqltest.EachOwn(t, nil, func(t *testing.T, server *mysqltest.Server) {
		admin := server.Database(t)
		in := func(zone, name string, test func(*testing.T, *mysqltest.Server)) {
			t.Run(name+" in "+zone, func(t *testing.T) {
				admin.Exec(t, "SET GLOBAL time_zone = ?", zone)
				if zone == "SYSTEM" && admin.Int(t, "SELECT HOUR(CONVERT_TZ('2024-01-01', '+00:00', 'SYSTEM'))") != 1 {
					servertest.Lacks(t, "the system's time zone database")
				}
				test(t, server)
			})
		}
		in("+08:00", "plain times", testPlainTimes)
		in("+08:00", "instants", testInstants)
		in("+08:00", "instants staged apart", testInstantsStagedApart)
		in("+08:00", "logs", testLogTimes)
		in("+08:00", "a released stage", testReleasedStageStaysInUTC)
		in("+08:00", "shards and partitions", testPlacedByTime)
		in("+08:00", "another zone", func(t *testing.T, server *mysqltest.Server) { testAnotherZone(t, server, admin) })
		for _, zone := range []string{"SYSTEM", "Europe/Berlin"} { // the last test has loaded its rules
			in(zone, "plain times", testPlainTimes)
			in(zone, "summer time", testSummerTime)
		}
	})
}

func testPlainTimes(t *testing.T, server *mysqltest.Server) {
	rows := plainTimes
	if server.Database(t).Strings(t, "SELECT @@global.time_zone")[0] == "SYSTEM" {
		rows = rows[:len(rows)-1] // which pass the server takes depends on the season in which it was started
	}
	for _, commands := range [][][]string{
		{{"run", "a.csv"}},
		{{"transform", "a.csv"}, {"load"}},
	} {
		z := newZoneTest(t, server, rows...)
		for _, command := range commands {
			z.call(0, command...)
		}
		z.wantAsLoadData()
		z.call(0, "verify")
		z.db.Exec(t, "UPDATE events SET ts = ts + INTERVAL 1 HOUR WHERE k = 1")
		z.call(4, "verify")
	}
}

func testInstants(t *testing.T, server *mysqltest.Server) {
	z := newZoneTest(t, server, "1,2024-03-05T20:00:00Z,2024-03-05T20:00:00Z", "2,2024-03-05 10:00:00-05:00,2024-03-05 10:00:00-05:00",
		"3,2024-03-05 10:00:00,2024-03-05 10:00:00", "-1,2024-03-05,2024-03-05")
	z.call(0, "run", "a.csv", "--skip-bad-rows") // the refused row has the others go by INSERT
	z.want("CONCAT_WS('|', dt, ts, ts_hour, "+defaultsOffset+")", "2024-03-06 04:00:00.000|2024-03-05 20:00:00.000|4|480",
		"2024-03-05 23:00:00.000|2024-03-05 15:00:00.000|23|480", "2024-03-05 10:00:00.000|2024-03-05 02:00:00.000|10|480")
	z.call(0, "verify")
	z.call(3, "run", "a.csv", "--timezone", "UTC").want(t, 3, "no --timezone")
	if late := z.db.Int(t, "SELECT MAX(ABS(TIMESTAMPDIFF(MINUTE, loaded_at, UTC_TIMESTAMP()))) FROM stageload_chunks"); late > 30 {
		t.Errorf("the markers are %d minutes from UTC", late)
	}

	z = newZoneTest(t, server, "1,2024-07-05 10:00:00,2024-07-05 10:00:00")
	z.call(0, "run", "a.csv", "--timezone", "Europe/Berlin")
	z.want("CONCAT_WS('|', dt, ts)", "2024-07-05 16:00:00.000|2024-07-05 08:00:00.000")
}

func testInstantsStagedApart(t *testing.T, server *mysqltest.Server) {
	const instant, row = "9,2024-03-05T20:00:00Z,2024-03-05T20:00:00Z", "CONCAT_WS('|', dt, ts, " + defaultsOffset + ")"
	z := newZoneTest(t, server, instant)
	z.call(0, "transform", "a.csv")
	z.call(3, "load").want(t, 3, "pass --table-timezone +08:00 and stage the inputs again in a new --stage")
	z.call(0, "transform", "a.csv", "--table-timezone", "+08:00", "--stage", "new")
	z.call(0, "load", "--stage", "new")
	z.want(row, "2024-03-06 04:00:00.000|2024-03-05 20:00:00.000|480")

	z = newZoneTest(t, server, instant)
	z.call(0, "transform", "a.csv")
	z.call(3, "load").want(t, 3, "pass --table-timezone UTC")
	z.call(0, "load", "--table-timezone", "UTC")
	z.want(row, "2024-03-05 20:00:00.000|2024-03-05 20:00:00.000|0")
	z.call(0, "verify")

	// The first instant comes in a later input.
	z = newZoneTest(t, server, plainTimes[0])
	z.call(0, "transform", "a.csv")
	tt.Check(t, os.WriteFile("b.csv", []byte("k,dt,ts\n"+instant+"\n"), 0o600))
	z.call(0, "transform", "b.csv")
	z.call(3, "load").want(t, 3, "b.csv, and the inputs after that) in a new --stage, with another --task")
	z.call(0, "run", "b.csv", "--table-timezone", "+08:00", "--stage", "new", "--task", "1")
	z.want(row, "2024-01-05 00:30:00.000|2024-01-04 16:30:00.000|480", "2024-03-06 04:00:00.000|2024-03-05 20:00:00.000|480")

	z = newZoneTest(t, server, instant)
	call(t, "init", "a.csv", "--table", "events", "--dsn", z.db.DSN, "--output", "new.yaml").want(t, 0)
	call(t, "transform", "--config", "new.yaml").want(t, 0)
	call(t, "load", "--dsn", z.db.DSN).want(t, 0)
	z.want(row, "2024-03-06 04:00:00.000|2024-03-05 20:00:00.000|480")
}

func testLogTimes(t *testing.T, server *mysqltest.Server) {
	db := server.Database(t)
	inFolder(t, "a.log", `10.0.0.1 - - [05/Mar/2024:21:00:00 +0100] "GET / HTTP/1.1" 200 5 "-" "-"`+"\n",
		"job.yaml", "columns: [ts, {name: day, source: ts, type: DATE, cut: true}]\n")
	db.Exec(t, "CREATE TABLE mine (ts DATETIME, day DATE)")
	for table, want := range map[string]string{"access_log": "2024-03-05 20:00:00|2024-03-05", "mine": "2024-03-06 04:00:00|2024-03-06"} {
		for range 2 {
			call(t, "run", "a.log", "--config", "job.yaml", "--table", table, "--stage", table, "--dsn", db.DSN).want(t, 0)
		}
		call(t, "verify", "--stage", table, "--dsn", db.DSN).want(t, 0)
		if got := db.Strings(t, "SELECT CONCAT_WS('|', ts, day) FROM "+table); !slices.Equal(got, []string{want}) {
			t.Errorf("%s has %q, want %q", table, got, want)
		}
	}
}

func testReleasedStageStaysInUTC(t *testing.T, server *mysqltest.Server) {
	inReleasedJob(t, "web")
	db := releasedDatabase(t, server)
	tables := db.Strings(t, "SHOW TABLES LIKE 'access_log%'")
	for _, table := range tables {
		db.Exec(t, "ALTER TABLE "+table+" COMMENT 'now the user''s'")
	}
	addToFile(t, "in/access.log", `10.0.0.1 - - [05/Mar/2024:21:00:00 +0100] "GET /new HTTP/1.1" 200 5 "-" "-"`+"\n")
	call(t, "run", "in/access.log*", "--dsn", db.DSN).want(t, 0)
	call(t, "verify", "--dsn", db.DSN).want(t, 0)
	var got []string
	for _, table := range tables {
		got = append(got, db.Strings(t, "SELECT ts FROM "+table+" WHERE url = '/new'")...)
	}
	if fmt.Sprint(got) != "[2024-03-05 20:00:00]" {
		t.Errorf("the new line has the time %v", got)
	}
}

func testPlacedByTime(t *testing.T, server *mysqltest.Server) {
	z := newZoneTest(t, server, "1,2024-03-05,2024-03-05T15:00:00Z", "2,2024-03-05,2024-03-05T17:00:00Z")
	z.createTable("events_0")
	z.createTable("events_1")
	job, err := os.ReadFile("job.yaml")
	tt.Check(t, err)
	tt.Check(t, os.WriteFile("job.yaml", append(job, "shards: 2\nshard-by: ts\nshard-rule: date\nshard-params: {begin: 2024-03-05, days: 1}\n"...), 0o600))
	z.call(0, "run", "a.csv")
	tt.Check(t, os.WriteFile("b.csv", []byte("k,dt,ts\n3,2024-03-05,2024-03-06 00:00:01\n"), 0o600))
	z.call(0, "run", "b.csv") // the routing check now finds row 2, which is of 5 March in UTC
	if got := z.db.Strings(t, "SELECT k FROM events_1 ORDER BY k"); fmt.Sprint(got) != "[2 3]" {
		t.Errorf("6 March has %v", got)
	}

	z.db.Exec(t, "CREATE TABLE days (k INT, ts DATETIME, PRIMARY KEY (k, ts)) PARTITION BY RANGE COLUMNS (ts) (PARTITION later VALUES LESS THAN (MAXVALUE))")
	tt.Check(t, os.WriteFile("job.yaml", []byte("table: days\nstage: days\nprimary-key: k\ncolumns: [{name: k, type: INT}, {name: ts, type: DATETIME}]\n"), 0o600))
	z.call(0, "run", "a.csv", "--partition-by", "day", "--exchange-partitions").want(t, 0, "swapped   2 partitions")
	if got := z.db.Strings(t, "SELECT ts FROM days PARTITION (p20240306)"); fmt.Sprint(got) != "[2024-03-06 01:00:00]" {
		t.Errorf("6 March has %v", got)
	}
}

func testAnotherZone(t *testing.T, server *mysqltest.Server, admin *mysqltest.Database) {
	// The server's zone changes under a stage.
	z := newZoneTest(t, server, plainTimes[0])
	z.call(0, "run", "a.csv")
	admin.Exec(t, "SET GLOBAL time_zone = '-03:00'")
	tt.Check(t, os.WriteFile("b.csv", []byte("k,dt,ts\n2,2024-03-05,2024-03-05 10:00:00\n"), 0o600))
	z.call(3, "run", "b.csv").want(t, 3, "pass --table-timezone +08:00")
	z.call(0, "run", "b.csv", "--table-timezone", "+08:00")
	z.want("ts", "2024-01-04 16:30:00.000", "2024-03-05 02:00:00.000")
	z.call(0, "verify")

	// The user names a zone for which the server has no rules.
	z = newZoneTest(t, server, plainTimes[1])
	z.call(3, "run", "a.csv", "--table-timezone", "Europe/Berlin").want(t, 3, "load current zone tables")
	loadZoneTables(t, admin, "Europe/Berlin")
	z.call(0, "run", "a.csv", "--table-timezone", "Europe/Berlin")
	z.want("ts", "2024-07-05 21:59:59.125")
}

// loadZoneTables does for one zone what mysql_tzinfo_to_sql does.
func loadZoneTables(t *testing.T, db *mysqltest.Database, name string) {
	t.Helper()
	zone, err := specs.LoadZone(name)
	tt.Check(t, err)
	var changes []string
	for at := time.Unix(0, 0).In(zone); at.Year() < 2038; at = at.AddDate(0, 1, 0) {
		if at.IsDST() != at.AddDate(0, -1, 0).IsDST() {
			start, _ := at.ZoneBounds()
			changes = append(changes, fmt.Sprintf("(1, %d, %t)", start.Unix(), at.IsDST()))
		}
	}
	db.Exec(t, "INSERT INTO mysql.time_zone VALUES (1, 'N')")
	db.Exec(t, "INSERT INTO mysql.time_zone_name VALUES (?, 1)", name)
	db.Exec(t, "INSERT INTO mysql.time_zone_transition_type VALUES (1, 0, 3600, 0, 'CET'), (1, 1, 7200, 1, 'CEST')")
	db.Exec(t, "INSERT INTO mysql.time_zone_transition VALUES "+strings.Join(changes, ", "))
}

func testSummerTime(t *testing.T, server *mysqltest.Server) {
	berlin, err := specs.LoadZone("Europe/Berlin")
	tt.Check(t, err)
	_, offset := time.Now().In(berlin).Zone()
	rows := []string{
		"1,2024-07-05T10:00:00Z,2024-10-27T00:30:00Z", "2,2024-01-05T10:00:00Z,2024-10-27T01:30:00.5Z",
		"3,2024-10-27T01:30:00Z,2024-10-27T02:00:00Z", "4,,2024-10-27T01:00:00Z", "4,,2024-10-27T01:59:59Z", "5,,2024-03-31 02:30:00",
		"6,,2024-10-27 02:00:00",
	}
	for _, refused := range [][]string{nil, {"-1,,2024-10-27T01:30:00Z"}} {
		z := newZoneTest(t, server, slices.Concat(rows, refused)...)
		z.call(0, "run", "a.csv", "--on-duplicate", "replace", "--skip-bad-rows").want(t, 0, "1 reject", "replaced  1 row")
		z.want("CONCAT_WS('|', dt, ts)", "2024-07-05 12:00:00.000|2024-10-27 00:30:00.000", "2024-01-05 11:00:00.000|2024-10-27 01:30:00.500",
			"2024-10-27 02:30:00.000|2024-10-27 02:00:00.000", "2024-10-27 01:59:59.000", "2024-10-27 00:00:00.000")
		z.want(defaultsOffset, slices.Repeat([]string{fmt.Sprint(offset / 60)}, 5)...)
		if rejects := z.call(0, "rejects").stdout; !regexp.MustCompile(`2024-03-31 02:30:00.*clocks skipped`).MatchString(rejects) {
			t.Errorf("the rejects are %s", rejects)
		}
		z.call(0, "verify")
		z.db.Exec(t, "UPDATE events SET ts = ts - INTERVAL 1 HOUR WHERE k = 2") // Berlin's clocks read the same
		z.call(4, "verify")
	}

	z := newZoneTest(t, server, rows[5])
	z.call(0, "transform", "a.csv")
	z.call(4, "load").want(t, 4, "line 2", "--skip-bad-rows")

	z = newZoneTest(t, server, rows[1])
	z.db.Exec(t, "ALTER TABLE events MODIFY ts DATETIME(3)")
	z.call(3, "run", "a.csv").want(t, 3, "give the column the table's type")
	job, err := os.ReadFile("job.yaml")
	tt.Check(t, err)
	tt.Check(t, os.WriteFile("job.yaml", []byte(strings.Replace(string(job), "TIMESTAMP", "DATETIME", 1)), 0o600))
	z.call(0, "run", "a.csv", "--stage", "new")
	z.want("ts", "2024-10-27 02:30:00.500")
}

func TestServersInDifferentZonesNeedTheTablesZone(t *testing.T) {
	skipIfShort(t)
	utc, east := mysqltest.One(t).Database(t), mysqltest.Own(t, "--default-time-zone=+08:00").Database(t)
	utc.Exec(t, "CREATE TABLE events_0 (k INT PRIMARY KEY, ts TIMESTAMP NULL)")
	east.Exec(t, "CREATE TABLE events_1 (k INT PRIMARY KEY, ts TIMESTAMP NULL)")
	inFolder(t, "a.csv", "k,ts\n0,2024-03-05 10:00:00\n1,2024-03-05 10:00:00\n", "job.yaml",
		"table: events\nshards: 2\nshard-rule: mod\nprimary-key: k\ncolumns: [{name: k, type: INT}, {name: ts, type: TIMESTAMP}]\n")
	run := []string{"run", "a.csv", "--config", "job.yaml", "--dsn", utc.DSN, "--dsn", east.DSN}
	call(t, run...).want(t, 3, "its time zone is not that of", "--table-timezone")
	call(t, append(run, "--table-timezone", "+08:00")...).want(t, 0)
	if got := slices.Concat(utc.Strings(t, "SELECT ts FROM events_0"), east.Strings(t, "SELECT ts FROM events_1")); fmt.Sprint(got) != "[2024-03-05 02:00:00 2024-03-05 02:00:00]" {
		t.Errorf("the tables have %v in UTC", got)
	}
}
