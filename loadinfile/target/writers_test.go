package target_test

import (
	"cmp"
	"strings"
	"testing"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/mysqltest"
	"stageload/loadinfile/target"
	"stageload/shards"
	tt "stageload/transform/transformtest"
)

func TestWhichTablesGetOneWriter(t *testing.T) {
	layout := shards.Layout{Columns: []shards.Column{{Name: "k"}, {Name: "v"}}}
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.Empty(t, server, 1)
		f.DB.Exec(t, "CREATE TABLE audit (k INT)")
		ifMariaDB := func(reason string) string { return map[bool]string{true: reason}[server.MariaDB] }
		limited := loadtest.Grant(t, f, "INSERT, SELECT")
		for _, c := range []struct {
			name, columns, comment, trigger, dsn string
			rule                                 markers.OnDuplicate
			want                                 string
		}{
			{name: "natural_keys", columns: "k INT PRIMARY KEY, v INT NOT NULL UNIQUE", rule: markers.SkipOnDuplicate},
			{name: "ours", columns: "k INT PRIMARY KEY, v INT", comment: shards.TableComment, dsn: limited},
			{name: "stamped", columns: "k INT PRIMARY KEY, v INT, at DATETIME DEFAULT CURRENT_TIMESTAMP", want: "default"},
			{name: "constant", columns: "k INT PRIMARY KEY, v DATETIME DEFAULT CURRENT_TIMESTAMP, note CHAR(4) DEFAULT '(''x)', n DOUBLE DEFAULT -1.5, b BIT DEFAULT 1, z INT"},
			{name: "summed", columns: "k INT PRIMARY KEY, v INT, n INT DEFAULT (" + cmp.Or(ifMariaDB("@n := @n"), "k") + " + 1)", want: "default"},
			{name: "replaced", columns: "k INT PRIMARY KEY, v INT", rule: markers.ReplaceOnDuplicate, want: "replace"},
			{name: "keyless", columns: "k INT, v INT", want: "no primary key"},
			{name: "numbered", columns: "n INT AUTO_INCREMENT PRIMARY KEY, k INT, v INT", want: "numbers its rows"},
			{name: "staged_numbers", columns: "k INT AUTO_INCREMENT PRIMARY KEY, v INT", want: ifMariaDB("innodb_autoinc_lock_mode")},
			{name: "tree", columns: "k INT PRIMARY KEY, v INT, FOREIGN KEY (v) REFERENCES tree (k)", dsn: limited, want: "foreign key"},
			{name: "counted", columns: "k INT PRIMARY KEY, v INT", trigger: "SET NEW.v = @n := @n + 1", want: "trigger"},
			{name: "hidden_counter", columns: "k INT PRIMARY KEY, v INT", trigger: "SET NEW.v = @n := @n + 1", dsn: limited, want: "trigger"},
			{name: "hidden_audit", comment: shards.TableComment, columns: "k INT PRIMARY KEY, v INT", trigger: "INSERT INTO audit VALUES (NEW.k)", dsn: limited, want: "trigger"},
			{name: "hidden_count", comment: shards.TableComment, columns: "k INT PRIMARY KEY, v INT", trigger: "SET NEW.v = (SELECT COUNT(*) FROM hidden_count)", dsn: limited, want: "trigger"},
		} {
			f.DB.Exec(t, "CREATE TABLE "+c.name+" ("+c.columns+") COMMENT '"+c.comment+"'")
			if c.trigger != "" {
				f.DB.Exec(t, "CREATE TRIGGER "+c.name+" BEFORE INSERT ON "+c.name+" FOR EACH ROW "+c.trigger)
			}
			db, err := conn.ParseDSN(cmp.Or(c.dsn, f.DB.DSN))
			tt.Check(t, err)
			s, err := db.Connect(t.Context())
			tt.Check(t, err)
			t.Cleanup(s.Close)
			table := target.Table{Name: c.name}
			table.Info, err = catalog.ReadTable(t.Context(), s, c.name)
			tt.Check(t, err)
			got, err := table.WhyOneWriter(t.Context(), s, layout, c.rule)
			if err != nil || !strings.Contains(got, c.want) || c.want == "" && got != "" {
				t.Errorf("%s: got %q, want %q: %v", c.name, got, c.want, err)
			}
		}
	})
}
