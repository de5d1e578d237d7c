package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

// A scenario is a folder with a stage, and the database that it loads into.
type scenario struct {
	*testing.T
	db *mysqltest.Database
}

// onEachServer runs each case on each server, in a folder and a database of its own.
func onEachServer(t *testing.T, cases map[string]func(scenario)) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		for name, test := range cases {
			t.Run(name, func(t *testing.T) {
				inFolder(t, "a.log", tt.Lines("a", 1, 100), "b.log", tt.Lines("b", 101, 200))
				test(scenario{t, server.Database(t)})
			})
		}
	})
}

// onOneServer is like onEachServer, on the first server alone.
func onOneServer(t *testing.T, cases map[string]func(scenario)) {
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			inFolder(t, "a.log", tt.Lines("a", 1, 100), "b.log", tt.Lines("b", 101, 200))
			test(scenario{t, mysqltest.One(t).Database(t)})
		})
	}
}

// call runs a command line on the database. In its output, inputs have no folder.
func (p scenario) call(line string, exit int, texts ...string) outcome {
	p.Helper()
	args := strings.Fields(line)
	if args[0] == "run" || args[0] == "transform" {
		args = append(args, "--chunk-size", "4KB")
	}
	if args[0] != "transform" {
		args = append(args, "--dsn", p.db.DSN)
	}
	o := call(p.T, args...)
	folder, _ := os.Getwd()
	folder, _ = filepath.EvalSymlinks(folder)
	o.stdout = strings.ReplaceAll(o.stdout, folder+"/", "")
	return o.want(p.T, exit, texts...)
}

func (p scenario) sql(statements ...string) {
	p.Helper()
	for _, statement := range statements {
		p.db.Exec(p.T, statement)
	}
}

func (p scenario) write(name, text string) { tt.Check(p, os.WriteFile(name, []byte(text), 0o600)) }

func (p scenario) remove(pattern string) {
	p.Helper()
	files, _ := filepath.Glob("staged/parts/*/" + pattern)
	if len(files) == 0 {
		p.Fatalf("the stage has no %s", pattern)
	}
	for _, file := range files {
		tt.Check(p, os.Remove(file))
	}
}

// people writes a job for rows of a key and a value, and each text as an input 1.csv, 2.csv...
func (p scenario) people(key, moreColumns string, texts ...string) {
	p.write("job.yaml", "format: csv\ntable: t\nprimary-key: "+key+"\ncolumns:\n  - {name: k, type: VARCHAR(9)}\n  - {name: v, type: VARCHAR(9)}\n"+moreColumns)
	for i, text := range texts {
		p.write(fmt.Sprint(i+1, ".csv"), "k,v,w\n"+strings.ReplaceAll(text, " ", ",new\n")+",new\n")
	}
}

// backUp copies tables, and returns what puts the copies in their places.
func (p scenario) backUp(tables ...string) (restore func()) {
	for _, table := range tables {
		p.sql("CREATE TABLE old_"+table+" LIKE "+table, "INSERT INTO old_"+table+" SELECT * FROM "+table)
	}
	return func() {
		for _, table := range tables {
			p.sql("DROP TABLE "+table, "RENAME TABLE old_"+table+" TO "+table)
		}
	}
}

func (p scenario) wantRows(want int64, from string) {
	p.Helper()
	if got := p.db.Int(p.T, "SELECT COUNT(*) FROM "+from); got != want {
		p.Errorf("%s has %d rows, want %d", from, got, want)
	}
}

// dataTable returns the name of the one shard in a database.
func (p scenario) dataTable() string { return p.db.Strings(p.T, "SHOW TABLES LIKE 'access%'")[0] }

// backUpAll is backUp for every table of the database.
func (p scenario) backUpAll() (restore func()) { return p.backUp(p.db.Strings(p.T, "SHOW TABLES")...) }
