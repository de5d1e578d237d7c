package preflight_test

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/mysqltest"
	"stageload/stage"
	tt "stageload/transform/transformtest"
)

func TestEachMissingPrivilegeIsNamed(t *testing.T) {
	all := []string{"CREATE", "INSERT", "SELECT", "ALTER"}
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		for i, missing := range all {
			f := loadtest.New(t, server, 1)
			f.Dsns[0] = loadtest.Grant(t, f, strings.Join(slices.Delete(slices.Clone(all), i, i+1), ", "))
			f.MustFail(t, stage.ErrRefused, "lacks "+missing+";")
			f.WantUntouched(t)
			loadtest.Follow(t, f)
			f.MustLoad(t, 300)
		}
	})
}

func TestALaterLoadNeedsOnlyInsertAndSelectOnItsTables(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.New(t, server, 1)
		f.MustLoad(t, 300)
		f.Write(t, "b.log", tt.Lines("b", 1, 5))
		f.MustRun(t)
		f.Dsns[0] = loadtest.Grant(t, f, "USAGE")
		for _, table := range f.DB.Strings(t, "SHOW TABLES") {
			f.DB.Exec(t, fmt.Sprintf("GRANT INSERT, SELECT ON %s TO '%s'@'%%'", table, f.DB.Name))
		}
		f.MustLoad(t, 5)
	})
}

func TestEveryServerIsCheckedBeforeAnyIsChanged(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	tt.Check(t, err)
	tt.Check(t, closed.Close())
	mysqltest.EachOwn(t, []string{"--local-infile=0"}, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.New(t, mysqltest.One(t), 2)
		for dsn, want := range map[string]string{
			server.DSN("logs"): "SET GLOBAL local_infile=1",
			"mysql://root:secret@" + server.Addr + "/logs":       "check the user and password",
			"root@tcp(" + f.Server.Addr + ")/" + f.DB.Name + "?": "two --dsn",
		} {
			f.Dsns = []string{f.DB.DSN, dsn}
			f.MustFail(t, stage.ErrRefused, want)
			f.WantUntouched(t)
		}
		f.Dsns[1] = "mysql://root@" + closed.Addr().String() + "/logs"
		if _, err := f.Load(t); errors.Is(err, stage.ErrRefused) || !strings.Contains(fmt.Sprint(err), "that the server is running") {
			t.Errorf("a server that is away gave %v", err)
		}
		f.WantUntouched(t)
	})
}

func TestATableThatWouldChangeRowsIsRefusedWithItsFix(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		for alteration, want := range map[string]string{
			"DROP referer":                               "no column referer",
			"MODIFY url VARCHAR(2000)":                   "url is varchar(2000)",
			"MODIFY method CHAR(32)":                     "method is char(32)",
			"MODIFY ts TIMESTAMP NULL":                   "ts is timestamp",
			"MODIFY status SMALLINT":                     "status is smallint",
			"MODIFY extra MEDIUMTEXT CHARACTER SET sjis": "extra is in sjis",
			"MODIFY id BIGINT UNSIGNED AUTO_INCREMENT":   "id gets its values from the server",
			"ADD site INT NOT NULL":                      "site is not staged",
			"DROP PRIMARY KEY":                           "primary key",
			"ROW_FORMAT=DEFAULT, ENGINE=MyISAM":          "MyISAM",
		} {
			f := loadtest.New(t, server, 1)
			f.CreateTable(t, "access_log", alteration)
			f.MustFail(t, stage.ErrRefused, want)
			f.WantUntouched(t)
			loadtest.Follow(t, f)
			f.MustLoad(t, 300)
		}
	})
}

func TestAWiderTableIsTakenWithItsIndexes(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.New(t, server, 1)
		f.CreateTable(t, "access_log", "MODIFY status INT FIRST, CHANGE url URL LONGTEXT, ADD note INT NOT NULL DEFAULT 1, ADD INDEX mine (ts)")
		f.MustLoad(t, 300)
		f.WantComplete(t)
	})
}

func TestASecondStageNeedsAnotherTaskOrEmptyTables(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.New(t, server, 2)
		f.MustLoad(t, 300)
		rival := f.Rival(t, 0)
		rival.Options.Reset = true
		rival.MustFail(t, stage.ErrRefused, f.StagePath, "would load the same ones twice")

		f.DB.Exec(t, "DROP TABLE access_log_0")
		rival.MustFail(t, stage.ErrRefused, "access_log_1")
		f.DB.Exec(t, "TRUNCATE access_log_1")
		rival.MustLoad(t, 50)
		rival.WantComplete(t)
		f.MustFail(t, stage.ErrRefused, rival.StagePath)
		f.Rival(t, 1).MustLoad(t, 50)
	})
}

func TestAChangedListOfDatabasesIsRefused(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.New(t, server, 4)
		a, b, c := f.DB, f.AddDatabase(t), server.Database(t)
		use := func(dbs ...*mysqltest.Database) {
			f.Dbs, f.Dsns = dbs, nil
			for _, db := range dbs {
				f.Dsns = append(f.Dsns, db.DSN)
			}
		}
		f.MustLoad(t, 300)
		for _, dbs := range [][]*mysqltest.Database{{b, a}, {a}, {a, b, c}, {a, c}, {c, b}} {
			use(dbs...)
			f.MustFail(t, stage.ErrRefused, "--dsn")
		}
		if tables := c.Strings(t, "SHOW TABLES"); len(tables) > 0 {
			t.Errorf("the stranger has gained %s", tables)
		}

		f.Options.Reset = true
		use(b, a)
		f.MustFail(t, stage.ErrRefused, "--dsn 2 of 2")
		use(a, c) // b is lost
		_, sum := f.Open(t)
		f.MustLoad(t, sum.Tables[2].Rows+sum.Tables[3].Rows)
		f.WantComplete(t)

		a.Exec(t, "DROP TABLE access_log_0, access_log_1")
		use(a)
		f.MustLoad(t, 300)
		f.Options.Reset = false
		f.MustLoad(t, 0)
		f.WantComplete(t)
	})
}

func TestRowsWithNoClaimAreNotLoadedOver(t *testing.T) {
	f := loadtest.New(t, mysqltest.One(t), 1)
	f.MustLoad(t, 300)
	f.DB.Exec(t, "DROP TABLE "+strings.Join(markers.AllTableNames(), ", "))
	f.Rival(t, 0).MustFail(t, stage.ErrRefused, "restore the stageload_ tables")
	f.WantUntouched(t)
}
