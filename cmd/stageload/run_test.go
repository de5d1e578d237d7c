package main

import (
	"errors"
	"fmt"
	"os/exec"
	"testing"

	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/job/space"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/mysqltest"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/transform"
	tt "stageload/transform/transformtest"
)

// failInserts makes the table answer each row with a lock wait timeout, until the returned function is called.
func failInserts(t *testing.T, db *mysqltest.Database) (fix func()) {
	t.Helper()
	db.Exec(t, "CREATE TRIGGER outage BEFORE INSERT ON access_log FOR EACH ROW SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1205, MESSAGE_TEXT = 'an outage'")
	return func() { db.Exec(t, "DROP TRIGGER outage") }
}

func TestRunShowsAFailedLoadAndRetriesItWhileTransformGoesOn(t *testing.T) {
	db, w := mysqltest.One(t).Database(t), workload{files: 2, lines: 5, indexes: 1}
	w.write(t)
	call(t, "run", "1.log", "--dsn", db.DSN).want(t, 0)
	call(t, "plan", "2.log").want(t, 0)
	fix := failInserts(t, db)

	// Transform stages the planned part, and then waits for its standard input.
	cmd := exec.CommandContext(t.Context(), program(t), "run", "-", "--dsn", db.DSN, "--retry-for", "0s")
	stdin, err := cmd.StdinPipe()
	tt.Check(t, err)
	p := startCommand(t, cmd)
	p.untilItLogs(t, "an outage")
	fix()
	p.until(t, "the rows of 2.log", func() bool { return db.Int(t, "SELECT COUNT(*) FROM access_log") == 10 })

	w.files++
	fmt.Fprint(stdin, w.text(3, 1, w.lines))
	tt.Check(t, stdin.Close())
	p.wait().want(t, 0, "10 rows in 2 chunks")
	w.wantIn(t, db)
}

func TestATransientFailureDecidesTheExitCode(t *testing.T) {
	db, w := mysqltest.One(t).Database(t), workload{files: 2, lines: 5, indexes: 1}
	w.write(t)
	call(t, "run", "1.log", "--dsn", db.DSN).want(t, 0)
	addToFile(t, "junk.log", "junk\n")
	fix := failInserts(t, db)
	call(t, "run", "*.log", "--dsn", db.DSN, "--retry-for", "0s").want(t, 1, "junk.log", "an outage")
	fix()
	call(t, "run", "*.log", "--dsn", db.DSN).want(t, 4, "junk.log")
	w.wantIn(t, db)
}

func TestExitCodeOfSeveralFailures(t *testing.T) {
	outage := errors.New("an outage")
	for _, c := range []struct {
		err  error
		want int
	}{
		{nil, 0},
		{errors.Join(transform.ErrSetAside, errors.Join(conn.ErrBadRows, outage)), 1},
		{errors.Join(conn.ErrBadRows, ledger.ErrUnfinished), 1},
		{errors.Join(outage, stage.ErrRefused), 3},
		{errors.Join(stage.ErrRefused, job.Usagef("%w", outage)), 2},
		{fmt.Errorf("%w: %w", stage.ErrDamaged, errors.Join(outage, outage)), 4}, // one failure, told in two lines
		{errors.Join(space.ErrFull, conn.ErrBadRows, ledger.ErrUnfinished), 4},
		{space.ErrFull, 1},
	} {
		if got := exitCode(c.err); got != c.want {
			t.Errorf("%q gives %d, want %d", c.err, got, c.want)
		}
	}
}
