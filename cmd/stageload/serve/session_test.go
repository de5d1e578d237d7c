package serve

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"

	"stageload/cmd/stageload/job"
	"stageload/loadinfile/conn"
)

// newSession returns that of a client which may not send files, so that no statement needs a database.
func newSession() *session {
	j := job.New()
	j.Load.Databases = []*conn.Database{{Name: "shop"}}
	return &session{server: &Server{job: j, options: Options{IdleTimeout: DefaultIdleTimeout}}, log: slog.New(slog.DiscardHandler), client: new(server.Conn)}
}

// answers has what drivers send as they connect, and each answer as its rows or its error's code.
var answers = []struct{ statement, want string }{
	{"select @@version_comment limit 1", "stageload, which takes only LOAD DATA LOCAL INFILE"},
	{"select $$", "1064"},
	{"/* mysql-connector-j-9.1.0 */SELECT  @@session.auto_increment_increment AS auto_increment_increment, @@init_connect AS init_connect, @@wait_timeout", "1||600"},
	{"SELECT DATABASE(), VERSION(), 1", "NULL|8.4.0-stageload|1"},
	{"USE `shop`", ""},
	{"SELECT SCHEMA();", "shop"},
	{"SET NAMES 'utf8mb4' COLLATE 'utf8mb4_general_ci'", ""},
	{"SET character_set_results = NULL, @@session.autocommit = OFF", ""},
	{"SHOW VARIABLES LIKE 'auto%'", "auto_increment_increment|1 autocommit|OFF"},
	{"SET autocommit = 1, sql_log_bin = 0", "1235"},
	{"SELECT @@autocommit", "0"},
	{"SHOW ERRORS LIMIT 0", ""},
	{"SELECT @@warning_count, ROW_COUNT()", "1|-1"},
	{"/*!40101 set @@character_set_database=binary */", ""},
	{"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", ""},
	{"SET GLOBAL local_infile = 1", "1235"},
	{"COMMIT WORK", ""},
	{"ROLLBACK TO s", "1064"},
	{"-- nothing", ""},
	{"SELECT 1 FROM t", "1235"},
	{"SHOW TABLES", "1235"},
	{"LOAD DATA LOCAL INFILE 'a' INTO TABLE t; DROP TABLE t", "1064"},
	{"LOAD DATA LOCAL INFILE 'a' INTO TABLE t", "3948"},
}

func answerOf(t *testing.T, c *session, statement string) string {
	result, err := c.HandleQuery(statement)
	if err != nil {
		return fmt.Sprint(err.(*mysql.MyError).Code) //nolint:errorlint // any other error is to panic
	}
	var rows []string
	for i := 0; result != nil && i < len(result.RowDatas); i++ {
		values, err := result.RowDatas[i].ParseText(result.Fields, nil)
		if err != nil {
			t.Fatalf("the answer to %q cannot be read: %v", statement, err)
		}
		var texts []string
		for _, value := range values {
			texts = append(texts, strings.Trim(value.String(), "'"))
		}
		rows = append(rows, strings.Join(texts, "|"))
	}
	return strings.Join(rows, " ")
}

func TestWhatClientsSendAsTheyConnect(t *testing.T) {
	c := newSession()
	for _, a := range answers {
		if got := answerOf(t, c, a.statement); got != a.want {
			t.Errorf("%s gives %q, want %q", a.statement, got, a.want)
		}
	}
	if c.databaseCharset != "binary" || !c.speaksUTF8 {
		t.Errorf("the session has the settings %+v", c.settings)
	}
}

func FuzzSession(f *testing.F) {
	for _, a := range answers {
		f.Add(a.statement)
	}
	f.Fuzz(func(t *testing.T, statement string) {
		c := newSession()
		answerOf(t, c, statement)
		if c.rowCount < 0 && c.settings != (settings{}) {
			t.Errorf("%q has failed, and has set %+v", statement, c.settings)
		}
	})
}
