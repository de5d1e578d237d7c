package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

// front is a serve of the table t, in 4 shards.
type front struct {
	*testing.T
	serve *process
	db    *mysqltest.Database
	dir   string
	flags []string // of the job, which other commands take too
	addr  string
}

const (
	frontShards   = 4
	frontPassword = "it's s3cret"
	frontPatience = 3 * time.Minute
)

// newFront makes the shards' tables, unless they have no definition. It does not start serve.
func newFront(t *testing.T, server *mysqltest.Server, definition string) *front {
	t.Helper()
	f := &front{T: t, db: server.Database(t), dir: t.TempDir()}
	f.flags = []string{"--dsn", f.db.DSN, "--table", "t", "--shards", fmt.Sprint(frontShards)}
	if definition != "" {
		f.eachShard("CREATE TABLE %s " + strings.ReplaceAll(definition, "%", "%%"))
	}
	f.write("pw", frontPassword+"\n")
	return f
}

func startFront(t *testing.T, definition string, flags ...string) *front {
	t.Helper()
	f := newFront(t, mysqltest.One(t), definition)
	f.start(flags...)
	return f
}

func (f *front) write(name, text string) string {
	path := filepath.Join(f.dir, name)
	tt.Check(f, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (f *front) eachShard(statement string) {
	for shard := range frontShards {
		f.db.Exec(f, fmt.Sprintf(statement, fmt.Sprint("t_", shard)))
	}
}

func (f *front) begin(args ...string) *process {
	binary := program(f.T)
	ctx, cancel := context.WithTimeout(f.Context(), frontPatience) // so that a serve which should have been refused ends
	f.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir = f.dir
	return startCommand(f.T, cmd)
}

var listening = regexp.MustCompile(`msg=listening address=\S*:(\d+)`)

func (f *front) start(flags ...string) {
	f.Helper()
	f.serve = f.begin(slices.Concat([]string{"serve", "--listen", "0", "--listen-user", "etl", "--listen-password-file", "pw"}, f.flags, flags)...)
	f.serve.untilItLogs(f.T, "msg=listening")
	f.addr = "127.0.0.1:" + listening.FindStringSubmatch(f.serve.stderr.String())[1]
}

func (f *front) stop() outcome {
	tt.Check(f, f.serve.Process.Signal(syscall.SIGTERM))
	return f.serve.wait()
}

// command runs another command on the stage, with the job's databases.
func (f *front) command(args ...string) outcome {
	var dsns []string
	for i, flag := range f.flags {
		if flag == "--dsn" {
			dsns = append(dsns, flag, f.flags[i+1])
		}
	}
	return f.begin(slices.Concat(args, dsns)...).wait()
}

// rows returns what all shards hold, with a space between the columns.
func (f *front) rows(columns string) []string {
	var selects []string
	for shard := range frontShards {
		selects = append(selects, fmt.Sprintf("SELECT %s FROM t_%d", columns, shard))
	}
	return rowsAsText(f.db.Rows(f, strings.Join(selects, " UNION ALL ")))
}

func rowsAsText(rows [][]sql.NullString) (texts []string) {
	for _, row := range rows {
		var values []string
		for _, value := range row {
			if !value.Valid {
				value.String = "<null>"
			}
			values = append(values, value.String)
		}
		texts = append(texts, strings.Join(values, " "))
	}
	slices.Sort(texts)
	return texts
}

func (f *front) wantRows(columns string, want ...string) {
	f.Helper()
	if got := f.rows(columns); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		f.Fatalf("the shards hold %q, want %q", got, want)
	}
}

// uploader is a connection of go-sql-driver/mysql.
type uploader struct {
	*testing.T
	*sql.Conn
}

func (f *front) dial(change func(*mysql.Config)) (uploader, error) {
	config := mysql.NewConfig()
	config.User, config.Passwd, config.Net, config.Addr, config.Logger = "etl", frontPassword, "tcp", f.addr, new(mysql.NopLogger)
	change(config)
	connector, err := mysql.NewConnector(config)
	tt.Check(f, err)
	pool := sql.OpenDB(connector)
	f.Cleanup(func() { pool.Close() })
	conn, err := pool.Conn(f.Context())
	if err == nil {
		f.Cleanup(func() { conn.Close() })
	}
	return uploader{f.T, conn}, err
}

func (f *front) connect() uploader {
	f.Helper()
	c, err := f.dial(func(*mysql.Config) {})
	tt.Check(f, err)
	return c
}

// send uploads a file under a name that has the test's. The statement goes on from that name.
func (c uploader) send(ctx context.Context, name, statement string, file io.Reader) (affected int64, err error) {
	name = c.Name() + "/" + name
	mysql.RegisterReaderHandler(name, func() io.Reader { return file })
	result, err := c.ExecContext(ctx, "LOAD DATA LOCAL INFILE 'Reader::"+name+"' "+statement)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// loads checks the rows that an upload affects, and that its warnings have some texts, one each and in order.
func (c uploader) loads(name, statement, file string, affected int64, warnings ...string) {
	c.Helper()
	got, err := c.send(c.Context(), name, statement, strings.NewReader(file))
	if err != nil || got != affected {
		c.Fatalf("%s: %d rows affected, want %d: %v; %q", name, got, affected, err, c.query("SHOW WARNINGS"))
	}
	if listed := c.query("SHOW WARNINGS"); !slices.EqualFunc(listed, warnings, strings.Contains) {
		c.Fatalf("%s has the warnings %q, want %q", name, listed, warnings)
	}
}

// isRefused checks that a statement fails before its file is asked for.
func (c uploader) isRefused(statement string, code uint16, text string) {
	c.Helper()
	file := strings.NewReader("1\n")
	_, err := c.send(c.Context(), "refused", statement, file)
	if wantError(c.T, err, code, text); file.Len() == 0 {
		c.Errorf("the file was sent for %s", statement)
	}
}

func wantError(t *testing.T, err error, code uint16, text string) {
	t.Helper()
	if failure, ok := errors.AsType[*mysql.MySQLError](err); !ok || failure.Number != code || !strings.Contains(failure.Message, text) {
		t.Errorf("the error is %v, want %d with %q", err, code, text)
	}
}

// query returns each row with a space between its columns.
func (c uploader) query(statement string) (texts []string) {
	c.Helper()
	rows, err := c.QueryContext(c.Context(), statement)
	tt.Check(c, err)
	defer rows.Close()
	names, _ := rows.Columns()
	for rows.Next() {
		row, into := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range row {
			into[i] = &row[i]
		}
		tt.Check(c, rows.Scan(into...))
		texts = append(texts, rowsAsText([][]sql.NullString{row})...)
	}
	tt.Check(c, cmp.Or(rows.Err(), rows.Close()))
	return texts
}

const peopleTable = "(id INT PRIMARY KEY, name VARCHAR(20) NOT NULL)"

// numberedPeople returns a file for peopleTable, and its rows.
func numberedPeople(first, count int) (file string, rows []string) {
	var text strings.Builder
	for id := first; id < first+count; id++ {
		fmt.Fprintf(&text, "%d\tperson%[1]d\n", id)
		rows = append(rows, fmt.Sprintf("%d person%[1]d", id))
	}
	return text.String(), rows
}
