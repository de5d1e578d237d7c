package main

import (
	"fmt"
	"strings"
	"testing"

	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

func TestServeTakesEachStatementAsItIs(t *testing.T) {
	t.Parallel()
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := newFront(t, server, "(id INT PRIMARY KEY, name VARCHAR(20) NOT NULL DEFAULT 'it''s \\\\', price DECIMAL(8,2) DEFAULT -1.5, flags BIT(4) DEFAULT b'101',"+
			" raw VARBINARY(4), seen DATETIME DEFAULT '2020-01-02 03:04:05', made DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3), twice INT AS (id * 2)) CHARSET utf8mb4")
		f.start()
		c := f.connect()
		c.loads("a", "INTO TABLE t CHARACTER SET utf8mb4 (id, name)", "1\tAnn\n", 1)
		c.loads("b", "INTO TABLE t CHARACTER SET latin1 FIELDS TERMINATED BY ',' ENCLOSED BY '\"' LINES TERMINATED BY '\\r\\n' IGNORE 1 ROWS (raw, @cents, name, id)"+
			" SET price = @cents / 100", "a header\r\n\xe9,1999,\"Jos\xe9, Jr\",2\r\n", 1)
		c.loads("c", "INTO TABLE `"+f.db.Name+"`.t CHARACTER SET utf8mb4", "3\tCy\t3\t\x01\tab\t2021-01-01\t2001-02-03\tcomputed\n", 1)
		c.loads("d", "INTO TABLE t CHARACTER SET utf8mb4 (id)", "4\n", 1)
		f.wantRows("id, name, price, flags + 0, HEX(raw), seen, ABS(TIMESTAMPDIFF(HOUR, made, UTC_TIMESTAMP())) < 15, twice",
			"1 Ann -1.50 5 <null> 2020-01-02 03:04:05 1 2", "2 José, Jr 19.99 5 E9 2020-01-02 03:04:05 1 4",
			"3 Cy 3.00 1 6162 2021-01-01 00:00:00 0 6", `4 it's \ -1.50 5 <null> 2020-01-02 03:04:05 1 8`)
		f.command("verify").want(t, 0)
		f.stop().want(t, 0, "msg=stopped")
	})
}

func TestServeCountsDuplicatesAndRejects(t *testing.T) {
	t.Parallel()
	f := startFront(t, "(id INT PRIMARY KEY, name VARCHAR(5) NOT NULL, CHECK (name != 'bad'))")
	c := f.connect()
	c.loads("a", "INTO TABLE t", "1\tAnn\nx\tBo\n3\tbad\n4\n1\tAgain\n5\tEd\n", 2,
		"Warning 1062 duplicate keys: 1 row skipped", `line 2: id is "x", not a whole number`, "line 3: t_", "line 4: the row has 1 fields")
	c.loads("b", "IGNORE INTO TABLE t", "1\tB\n6\tB\n", 1, "1 row skipped")
	c.loads("c", "REPLACE INTO TABLE t", "1\tC\n7\tC\n7\tLast\n", 5)
	c.loads("empty", "INTO TABLE t", "", 0)
	f.wantRows("*", "1 C", "5 Ed", "6 B", "7 Last")
	f.command("verify").want(t, 0)
	f.command("rejects").want(t, 0, "upload://Reader::"+t.Name()+"/a:2", "/a:3", "/a:4")

	_, err := c.send(t.Context(), "d", "INTO TABLE t", strings.NewReader("8\tOk\n"+strings.Repeat("x\ty\n", 11)))
	wantError(t, err, 1105, "this attempt has loaded nothing: 11 of its 12 lines are rejects, and --max-rejects allows 10; line 2:")
	f.connect().loads("d", "INTO TABLE t", "8\tOk\n", 1)
	f.command("status", "--check", "--max-age", "1ms").want(t, 0)
}

func TestServeListsOnlyTheFirstRejects(t *testing.T) {
	t.Parallel()
	c := startFront(t, peopleTable, "--max-rejects", "100%").connect()
	_, err := c.send(t.Context(), "a", "INTO TABLE t", strings.NewReader(strings.Repeat("x\ty\n", 2000)))
	tt.Check(t, err)
	if listed, count := c.query("SHOW WARNINGS"), c.query("SHOW COUNT(*) WARNINGS"); len(listed) != 1024 || count[0] != "2000" {
		t.Errorf("%d warnings are listed of %s, want 1024 of 2000", len(listed), count)
	}
}

func TestServeKnowsARetry(t *testing.T) {
	t.Parallel()
	f := startFront(t, "(n INT, note VARCHAR(9))", "--clean")
	c := f.connect()
	c.loads("a", "INTO TABLE t", "1\tx\n2\tx\n", 2)
	c.loads("a", "INTO TABLE t", "1\tx\n2\tx\n", 0, "this is a retry, and adds nothing: the same name and bytes were loaded as file 1, with 2 rows")
	c.loads("a", "INTO TABLE t", "1\tx\n2\tx\n3\tx\n", 3)
	c.loads("b", "INTO TABLE t", "1\tx\n2\tx\n", 2)
	f.stop().want(t, 0)

	f.start()
	c = f.connect()
	c.loads("a", "INTO TABLE t", "1\tx\n2\tx\n", 0, "file 1")
	_, err := c.send(t.Context(), "a", "INTO TABLE t (n, @note) SET note = 'y'", strings.NewReader("1\tx\n2\tx\n"))
	wantError(t, err, 1105, "this attempt has loaded nothing: refused: the same name and bytes were loaded by another statement, as file 1")
	f.wantRows("n", "1", "1", "1", "2", "2", "2", "3")
}

func TestServeLetsAnUploadBeWithdrawn(t *testing.T) {
	t.Parallel()
	f := startFront(t, peopleTable)
	c, name := f.connect(), "Reader::"+t.Name()+"/"
	c.loads("a", "INTO TABLE t", "1\tx\n", 1)
	c.loads("a", "INTO TABLE t", "2\tx\n", 1)
	c.loads("b [1]", "INTO TABLE t", "3\tx\n", 1)
	f.command("withdraw", name+"a").want(t, 3, "has been several files", "--file 2", "--file 1")
	f.command("withdraw", name+"b [1]").want(t, 0)
	f.command("withdraw", "--file", "1").want(t, 0)
	f.wantRows("*", "2 x")
	c.loads("a", "INTO TABLE t (id, @name) SET name = CONCAT(@name, '!')", "1\tx\n", 1)
	f.wantRows("*", "1 x!", "2 x")
	f.command("verify").want(t, 0)

	// The ledger's copy knows the uploads too.
	f.stop().want(t, 0)
	f.command("recover", "--stage", "again", "--table", "t").want(t, 0)
	f.start("--stage", "again")
	f.connect().loads("a", "INTO TABLE t", "2\tx\n", 0, "retry")
}

func TestServeWritesRawRejectsForEachStatement(t *testing.T) {
	t.Parallel()
	f := startFront(t, peopleTable)
	c := f.connect()
	c.loads("a", "INTO TABLE t", "1\tx\nbad\ta\n", 1, "line 2")
	c.loads("b", "INTO TABLE t FIELDS TERMINATED BY ',' LINES TERMINATED BY ';' IGNORE 1 LINES", "id,name;2,x;bad,b;", 1, "line 3")
	f.command("rejects", "--raw").want(t, 3, "came with 2 statements", "--header 2 for that of upload://")
	for header, want := range []string{"bad\ta\n", "id,name;bad,b;"} {
		if got := f.command("rejects", "--raw", "--header", fmt.Sprint(header+1)).want(t, 0).stdout; got != want {
			t.Errorf("statement %d has the rejects %q, want %q", header+1, got, want)
		}
	}
}

func TestServeLeavesToTheServerWhatOnlyItCanFill(t *testing.T) {
	t.Parallel()
	f := startFront(t, "(id INT AUTO_INCREMENT PRIMARY KEY, line_id INT, n INT NOT NULL, token CHAR(36) DEFAULT (UUID()), place POINT)")
	c := f.connect()
	c.isRefused("INTO TABLE t (id)", 1235, "it leaves out n, which is NOT NULL and has no default")
	c.isRefused("INTO TABLE t", 1235, "the column place is point")
	c.loads("a", "INTO TABLE t (n) SET id = NULL, token = DEFAULT", "1\n2\n", 2)
	c.isRefused("INTO TABLE t (n, id)", 1235, "the stage's first upload left id to the server")
	c.isRefused("INTO TABLE t (n, token)", 1235, "the stage's first upload left token to the server")
	f.wantRows("n, id > 0, line_id, LENGTH(token)", "1 1 <null> 36", "2 1 <null> 36")

	f = startFront(t, "(id INT AUTO_INCREMENT PRIMARY KEY, n INT)")
	c = f.connect()
	c.loads("a", "INTO TABLE t", "7\t1\n0\t2\n\\N\t3\n", 1, "line 2: id", "line 3: id")
	c.isRefused("INTO TABLE t (n)", 1235, "it leaves out id, which the stage loads and only the server can fill")
}

func TestServeAppliesTheJobsOwnColumns(t *testing.T) {
	t.Parallel()
	f := newFront(t, mysqltest.One(t), "")
	f.write("job.yaml", `
format: csv
where: n > 0
columns:
  - {name: n, type: INT, source: Number, default: 9}
  - {name: ip, type: VARCHAR(45), value: "mask_ip(ip, 24, 48)"}
  - {name: shop, type: INT, constant: 3}`)
	f.start("--config", "job.yaml")
	c := f.connect()
	c.loads("a", "INTO TABLE t", "1\t10.1.2.3\n-1\t10.1.2.4\n", 1, "Note 1105 the job's where: 1 row left out")
	c.loads("b", "INTO TABLE t (@ip, n) SET ip = TRIM(@ip)", " 10.9.8.7 \t2\n", 1)
	c.isRefused("INTO TABLE t (n, ip, shop)", 1235, "the job gives shop its values")
	f.wantRows("n, ip, shop", "1 10.1.2.0 3", "2 10.9.8.0 3")
	f.command("verify", "--config", "job.yaml").want(t, 0)
	f.command("run", f.write("more.csv", "Number,ip\n3,10.0.0.1\n"), "--config", "job.yaml").want(t, 3, "holds uploads, and takes no files")
}

func TestServeUpdatesIfTheJobSaysSo(t *testing.T) {
	t.Parallel()
	f := startFront(t, "(id INT PRIMARY KEY, a INT, b INT, c INT)", "--on-duplicate", "update")
	c := f.connect()
	c.loads("a", "INTO TABLE t (id, a, b)", "1\t1\t1\n", 1)
	f.eachShard("UPDATE %s SET c = 7")
	c.loads("b", "INTO TABLE t (id, a, b)", "1\t2\t2\n", 1)
	c.isRefused("INTO TABLE t (id, a)", 1235, "it leaves out b, whose default would overwrite")
	f.wantRows("*", "1 2 2 7")
}

func TestServeRefusesAllElse(t *testing.T) {
	t.Parallel()
	f := startFront(t, peopleTable)
	c := f.connect()
	c.isRefused("INTO TABLE other", 1146, "it loads only `t`, and not `other`")
	c.isRefused("INTO TABLE other.t", 1146, "and not `other`")
	c.isRefused("INTO TABLE t (id, nope)", 1054, "unknown column `nope`")
	c.isRefused("INTO TABLE t (id, name, ID)", 1064, "has ID twice")
	c.isRefused("INTO TABLE t (id, @x) SET name = MD5(@x)", 1235, "SET has no function MD5")
	c.isRefused("INTO TABLE t (id) SET name = @elsewhere", 1235, "@elsewhere")
	c.isRefused("INTO TABLE t CHARACTER SET ucs2", 1235, "ucs2")
	c.isRefused("INTO TABLE t FIELDS TERMINATED BY ''", 1105, "rows of fixed width are not read")
	c.isRefused("INTO t", 1064, "expected TABLE")
	for statement, code := range map[string]uint16{
		"LOAD DATA INFILE '" + f.write("own", "1\tx\n") + "' INTO TABLE t": 1290, "SELECT * FROM t": 1235, "SELECT LOAD_FILE('pw')": 1235, "DELETE FROM t": 1235,
		"BEGIN": 1235, "SET foreign_key_checks = 0": 1235, "SET sql_mode = 'ANSI_QUOTES'": 1235, "SET @a = 1": 1235, "SELECT @@datadir": 1193, "USE other": 1146,
	} {
		_, err := c.ExecContext(t.Context(), statement)
		wantError(t, err, code, "")
	}
	_, err := c.ExecContext(t.Context(), "SELECT ?", 1)
	wantError(t, err, 1295, "prepares no statements")

	c.query("SET time_zone = '+08:00'")
	c.isRefused("INTO TABLE t", 1235, `time_zone to "+08:00"`)
	c.query("SET time_zone = '+00:00', autocommit = 0, NAMES latin1")
	c.isRefused("INTO TABLE t (id) SET name = 'é'", 1235, "the connection is not in UTF-8")
	c.query("ROLLBACK")
	c.loads("a", "INTO TABLE t", "1\tx\n", 1)
	_, err = c.ExecContext(t.Context(), "ROLLBACK")
	wantError(t, err, 1235, "ROLLBACK cannot undo it")
	f.wantRows("*", "1 x")
}

func TestServeRefusesBytesThatTheServerWouldReadOtherwise(t *testing.T) {
	t.Parallel()
	f := startFront(t, "(id INT PRIMARY KEY, old VARCHAR(9) CHARSET latin1, new VARCHAR(9) CHARSET utf8mb4, raw BLOB)")
	c := f.connect()
	c.isRefused("INTO TABLE t (id, @x) SET old = TRIM(UNHEX(@x))", 1235, "SET gives bytes to old")
	c.isRefused("INTO TABLE t CHARACTER SET binary", 1235, "old would be read as latin1 and new as UTF-8")
	c.isRefused("INTO TABLE t CHARACTER SET gbk", 1235, "the column raw cannot take a field's own bytes")
	c.loads("gbk", "INTO TABLE t CHARACTER SET gbk (id, @x) SET raw = @x", "7\tplain\n8\t\x96|\n", 1, "line 2")
	c.loads("a", "INTO TABLE t CHARACTER SET binary (id, old, raw)", "1\t\xc3\xa9\t\xff\n", 1)
	f.wantRows("HEX(old), HEX(raw)", "C3A9 FF", "<null> 706C61696E")
	_, err := c.send(t.Context(), "marked", "INTO TABLE t CHARACTER SET latin1 (id, new)", strings.NewReader("\uFEFF2\té\n"))
	wantError(t, err, 1105, "it starts with the byte-order mark of Unicode, and is to be read as latin1")
}

func TestServeChecksItsJobAtTheStart(t *testing.T) {
	t.Parallel()
	f := newFront(t, mysqltest.One(t), peopleTable)
	const login = "--listen 0 --listen-user etl --listen-password-file pw "
	f.write("refresh.yaml", "replace-table: true")
	f.command("run", f.write("a.csv", "id,name\n1,x\n"), "--table", "files", "--stage", "files").want(t, 0)
	for flags, want := range map[string]outcome{
		"--listen 0":                                    {exit: 2, stderr: "give --listen-user and --listen-password-file"},
		login + "--listen 0.0.0.0:0":                    {exit: 2, stderr: "is beyond loopback, and so needs TLS"},
		login + "--listen-tls-key pw":                   {exit: 2, stderr: "give both"},
		login + "--on-duplicate error":                  {exit: 2, stderr: "serve cannot fail an upload for a duplicate"},
		login + "--config refresh.yaml":                 {exit: 2, stderr: "would add each upload to the tables"},
		login + "--table none":                          {exit: 3, stderr: "there is no table none to take the columns from"},
		login + "--stage files":                         {exit: 3, stderr: "holds files, and takes no uploads"},
		login + "--table t --shards 4 --shard-by nope":  {exit: 2, stderr: "nope"},
		"--listen-user etl --listen-password-file none": {exit: 2, stderr: "--listen-password-file: no such file"},
	} {
		f.command(strings.Fields("serve "+flags)...).want(t, want.exit, want.stderr)
	}
}
