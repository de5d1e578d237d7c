package main

import (
	"strings"
	"testing"

	"stageload/loadinfile/mysqltest"
)

func TestServeFillsOnlyTheDefaultsThatItKnowsExactly(t *testing.T) {
	t.Parallel()
	f := startFront(t, "(id INT PRIMARY KEY, zero FLOAT DEFAULT 0, f FLOAT DEFAULT 1.0000001, at TIMESTAMP NULL DEFAULT '2020-01-02 03:04:05', n INT DEFAULT 1)")
	f.db.Exec(t, "ALTER TABLE t_3 ALTER n SET DEFAULT 2")
	c := f.connect()
	c.loads("a", "INTO TABLE t", "1\t1\t1\t2021-01-01\t1\n", 1)
	c.isRefused("INTO TABLE t (id, at, n)", 1235, "it leaves out f, which")
	c.isRefused("INTO TABLE t (id, f, n)", 1235, "it leaves out at, which")
	c.isRefused("INTO TABLE t (id, f, at)", 1235, "it leaves out n, which")
	c.loads("b", "INTO TABLE t (id, f, at, n)", "2\t1\t2021-01-01\t1\n", 1)
	f.wantRows("id, zero", "1 1", "2 0")
}

func TestServeTakesNoColumnsFromAnUploadThatIsLeftOut(t *testing.T) {
	t.Parallel()
	f := startFront(t, "(id INT PRIMARY KEY, n INT)", "--on-duplicate", "update")
	c := f.connect()
	c.loads("a", "INTO TABLE t (id)", "1\n", 1)
	_, err := c.send(t.Context(), "b", "INTO TABLE t (id, n)", strings.NewReader(strings.Repeat("x\ty\n", 11)))
	wantError(t, err, 1105, "this attempt has loaded nothing")
	f.connect().loads("c", "INTO TABLE t (id)", "2\n", 1)
	f.command("verify").want(t, 0)
}

func TestServeRefusesAKeyThatNoShardCouldCheck(t *testing.T) {
	t.Parallel()
	f := newFront(t, mysqltest.One(t), "(id INT PRIMARY KEY, mail VARCHAR(20), UNIQUE (mail))")
	f.begin(append([]string{"serve", "--listen", "0", "--listen-user", "etl", "--listen-password-file", "pw"}, f.flags...)...).wait().want(t, 3, "--unique-per-shard")
}

func TestServeKeepsSetFromPassingAMaskOrAZone(t *testing.T) {
	t.Parallel()
	f := newFront(t, mysqltest.One(t), "")
	f.write("job.yaml", `
timezone: Asia/Tokyo
columns:
  - {name: ip, type: VARCHAR(45), value: "mask_ip(ip, 24, 48)"}
  - {name: peer, type: VARCHAR(45), value: "mask_ip(peer, 32, 128)"}
  - {name: note, type: VARCHAR(45)}
  - {name: at, type: DATETIME}`)
	f.start("--config", "job.yaml")
	c := f.connect()
	c.isRefused("INTO TABLE t (ip) SET note = ip", 1105, "note may hold what the mask of ip hides")
	c.isRefused("INTO TABLE t (@v) SET ip = @v, note = TRIM(@v)", 1105, "note may hold what the mask of ip hides")
	c.isRefused("INTO TABLE t (note) SET ip = note", 1105, "note may hold what the mask of ip hides")
	c.isRefused("INTO TABLE t (ip) SET peer = ip", 1105, "peer may hold what the mask of ip hides")
	c.isRefused("INTO TABLE t (@v) SET ip = @v, peer = @v", 1105, "may hold what the mask of")
	c.isRefused("INTO TABLE t (@v) SET at = TRIM(@v)", 1105, "may be in Asia/Tokyo")
	c.loads("a", "INTO TABLE t (note, @v) SET at = FROM_UNIXTIME(@v)", "unix\t86400\n", 1)
	c.loads("b", "INTO TABLE t (note, at)", "local\t1970-01-02 09:00:00\n", 1)
	f.wantRows("note, at", "unix 1970-01-02 00:00:00", "local 1970-01-02 00:00:00")
}

func TestServeDoesNotCallItARetryIfTheRowsAreGone(t *testing.T) {
	t.Parallel()
	f := startFront(t, peopleTable, "--clean")
	c := f.connect()
	file, rows := numberedPeople(1, 20)
	c.loads("a", "INTO TABLE t", file, 20)
	f.eachShard("TRUNCATE %s")
	_, err := c.send(t.Context(), "a", "INTO TABLE t", strings.NewReader(file))
	if err == nil || !strings.Contains(err.Error(), "--accept-deleted") {
		t.Errorf("the error is %v, want one with --accept-deleted", err)
	}
	f.command("load", "--accept-deleted").want(t, 0)
	_, err = f.connect().send(t.Context(), "a", "INTO TABLE t", strings.NewReader(file))
	wantError(t, err, 1105, "first run stageload withdraw --file 1")
	f.command("withdraw", "--file", "1").want(t, 0)
	f.connect().loads("a", "INTO TABLE t", file, 20)
	f.wantRows("*", rows...)
}

func TestServeWithdrawsOnlyTheUploadOfAName(t *testing.T) {
	t.Parallel()
	f := startFront(t, peopleTable)
	c := f.connect()
	c.loads("x[1]", "INTO TABLE t", "1\tx\n", 1)
	c.loads("x1", "INTO TABLE t", "2\tx\n", 1)
	f.command("withdraw", "x1").want(t, 3, "name an upload as its statement did")
	f.command("withdraw", "Reader::"+t.Name()+"/x[1]").want(t, 0)
	f.wantRows("*", "2 x")
	f.command("withdraw", "**/x1").want(t, 0)
	f.wantRows("*")
}

func TestServeKeepsTheRejectsOfAFirstUploadWithoutRows(t *testing.T) {
	t.Parallel()
	f := startFront(t, "(id INT PRIMARY KEY, n INT)", "--max-rejects", "100%")
	c := f.connect()
	c.loads("a", "INTO TABLE t", "unfit\t1\n", 0, "line 1")
	c.loads("b", "INTO TABLE t FIELDS TERMINATED BY ',' (id)", "1\n", 1)
	f.wantRows("id", "1")
	if listed := f.command("rejects"); !strings.Contains(listed.stdout, "unfit") {
		t.Errorf("rejects lacks the line of the first upload:\n%s", listed.stdout)
	}
	f.command("verify").want(t, 0)
}

func TestServeGoesOnAfterItsOnlyUploadIsWithdrawn(t *testing.T) {
	t.Parallel()
	f := startFront(t, "(id INT PRIMARY KEY, n INT)", "--max-rejects", "100%")
	c := f.connect()
	c.loads("a", "INTO TABLE t", "unfit\t1\n", 0, "line 1")
	f.command("withdraw", "--file", "1").want(t, 0)
	c.loads("b", "INTO TABLE t (id)", "1\n", 1)
	f.command("verify").want(t, 0)
}

func TestRepairFindsEachUploadByItsOwnStatement(t *testing.T) {
	t.Parallel()
	f := startFront(t, "(id INT PRIMARY KEY)", "--clean")
	c := f.connect()
	c.loads("a", "INTO TABLE t IGNORE 1 LINES", "id\n1\n2\n", 2)
	c.loads("b", "INTO TABLE t", "3\n4\n", 2)
	f.stop()
	f.eachShard("TRUNCATE %s")
	f.begin("transform", "--repair", "--restore-cleaned", f.write("a", "id\n1\n2\n"), f.write("b", "3\n4\n")).wait().want(t, 0)
	f.command("load", "--reset").want(t, 0)
	f.wantRows("id", "1", "2", "3", "4")
}

func TestServeKeepsSetFromReadingAColumnOtherwiseThanItIsStored(t *testing.T) {
	t.Parallel()
	f := newFront(t, mysqltest.One(t), "")
	f.write("job.yaml", `
timezone: Asia/Tokyo
columns:
  - {name: price, type: "DECIMAL(9,3)", decimal-comma: true}
  - {name: n, type: INT, nulls: ["-999"]}
  - {name: at, type: DATETIME}
  - {name: copy, type: VARCHAR(45)}`)
	f.start("--config", "job.yaml")
	c := f.connect()
	c.isRefused("INTO TABLE t (price) SET copy = price * 2", 1105, "SET reads the column price")
	c.isRefused("INTO TABLE t (n) SET copy = n + 1", 1105, "SET reads the column n")
	c.isRefused("INTO TABLE t (at) SET copy = at", 1105, "SET reads the column at")
	c.loads("a", "INTO TABLE t (price, n, @v) SET copy = @v * 2", "1.234\t-999\t2\n", 1)
	f.wantRows("price, n IS NULL, copy", "1234.000 1 4")
}
