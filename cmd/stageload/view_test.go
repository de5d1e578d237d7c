package main

import (
	"fmt"
	"testing"

	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

func TestView(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		inFolder(t, "a.log", tt.Lines("a", 1, 100), "b.log", tt.Lines("b", 101, 200))
		db, second := server.Database(t), server.Database(t)
		p := scenario{t, db}
		account := func(name, privileges string) (dsn string) {
			user := db.Name + name
			p.sql("CREATE USER IF NOT EXISTS "+user, fmt.Sprintf("GRANT %s ON %s.* TO %s", privileges, db.Name, user))
			return fmt.Sprintf("mysql://%s@%s/%s", user, server.Addr, db.Name)
		}
		run := func(dsn string, more ...string) outcome {
			return call(t, append([]string{"run", "a.log", "--view", "--shards=4", "--shard-by=client", "--dsn", dsn, "--dsn", second.DSN}, more...)...)
		}

		// Nothing is loaded while the view could not be made.
		loader := account("a", "CREATE, INSERT, SELECT, ALTER")
		run(loader).want(t, 3, "lacks CREATE VIEW; run GRANT CREATE VIEW")
		account("a", "CREATE VIEW")
		p.sql("CREATE TABLE access_log (mine INT)")
		run(loader).want(t, 3, "a table has that name")
		p.sql("DROP TABLE access_log", "CREATE VIEW access_log AS SELECT 1 AS mine")
		run(db.DSN).want(t, 3, "a view that stageload did not make")
		p.sql("SELECT mine FROM access_log", "DROP VIEW access_log")
		p.wantRows(0, "information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE()")

		// Two hosts start at once.
		other := start(t, "run", "b.log", "--view", "--shards=4", "--shard-by=client", "--task=1", "--stage=b", "--dsn", loader, "--dsn", second.DSN)
		run(loader).want(t, 0)
		other.wait().want(t, 0)
		p.wantRows(200, "(SELECT url FROM access_log UNION ALL SELECT url FROM "+second.Name+".access_log) AS both_views")
		p.wantRows(1, "information_schema.VIEWS WHERE TABLE_SCHEMA = DATABASE() AND SECURITY_TYPE = 'INVOKER'")
		run(account("b", "CREATE, INSERT, SELECT, ALTER")).want(t, 3, "lacks SHOW VIEW")
		run(account("b", "SHOW VIEW")).want(t, 0) // which shows that a view that is right is not made again

		// It follows a column once all its tables have that.
		tables := db.Strings(t, `SHOW TABLES LIKE 'access\_log\__'`)
		p.sql("ALTER TABLE " + tables[0] + " ADD COLUMN `a``b` INT")
		run(loader).want(t, 0)
		p.sql("ALTER TABLE " + tables[1] + " ADD COLUMN `a``b` INT")
		run(loader).want(t, 3, "lacks DROP")
		run(account("b", "CREATE VIEW, DROP")).want(t, 0)
		p.wantRows(0, "access_log WHERE `a``b` IS NOT NULL")

		// A table that was dropped breaks the view, and not the load that makes it again.
		p.sql("DROP TABLE " + tables[1])
		run(db.DSN, "--reset").want(t, 0)
		p.sql("SELECT * FROM access_log")

		p.call("run b.log --view --stage=more --shards=16", 3, "another job keeps it")
		p.call("run b.log --view --stage=one --table=single", 0)
		p.wantRows(100, "single")
	})
}
