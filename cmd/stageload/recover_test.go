package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"stageload/loadinfile/mysqltest"
	"stageload/stage"
	tt "stageload/transform/transformtest"
)

func (p scenario) loseStage() { tt.Check(p, os.RemoveAll(stageFolder)) }

// saveStage copies the stage, and returns what puts the copy in its place.
func (p scenario) saveStage() (restore func()) {
	saved := filepath.Join(p.TempDir(), "saved")
	tt.Check(p, os.CopyFS(saved, os.DirFS(stageFolder)))
	return func() {
		p.loseStage()
		tt.Check(p, os.CopyFS(stageFolder, os.DirFS(saved)))
	}
}

// rotate compresses a log away, and starts a new one.
func (p scenario) rotate(name, text string) {
	p.write(name+".1.gz", tt.Gzipped(string(fileBytes(p.T, name))))
	tt.Check(p, os.Remove(name))
	p.write(name, text)
}

// wantLines checks that some databases hold each line of tt.Lines up to the last exactly once.
func (p scenario) wantLines(last int, dbs ...*mysqltest.Database) {
	p.Helper()
	counts := map[string]int{}
	for _, db := range append(dbs, p.db) {
		for _, table := range db.Strings(p.T, "SHOW TABLES LIKE 'access%'") {
			for _, line := range db.Strings(p.T, "SELECT bytes FROM "+table) {
				counts[line]++
			}
		}
	}
	for line := 1; line <= last; line++ {
		if n := counts[fmt.Sprint(line)]; n != 1 || len(counts) != last {
			p.Fatalf("line %d is there %d times, among %d lines; want %d lines", line, n, len(counts), last)
		}
	}
}

func TestRecoverALostStage(t *testing.T) {
	onEachServer(t, map[string]func(scenario){"with tables that had got unequally far": func(p scenario) {
		second := mysqltest.One(p.T).Database(p.T)
		first := " --dsn " + second.DSN
		addToFile(p.T, "a.log", "junk\n")
		p.call("run a.log --shards 4 --shard-by client"+first, 0)
		addToFile(p.T, "a.log", tt.Lines("a", 101, 150))
		p.call("run a.log --only access_log_1"+first, 0)
		addToFile(p.T, "a.log", tt.Lines("a", 151, 160))
		p.call("transform a.log", 0)
		p.loseStage()
		p.rotate("a.log", tt.Lines("a", 161, 170))

		p.call("run a.log* --shards 4 --shard-by client"+first, 3, "stageload recover", "second host")
		p.call("status"+first, 3, "stageload recover")
		p.call("recover", 3, "was --dsn 2 of 2")
		call(p.T, "recover", "--dsn", p.db.DSN, "--dsn", second.DSN).want(p.T, 3, "same order")
		p.call("recover --dsn "+mysqltest.One(p.T).Database(p.T).DSN, 3, "--reset")
		p.call("recover --dry-run"+first, 0, "would recover 4 files")
		wantInStage(p.T, "*", 0)
		p.call("recover --json"+first, 0, `"batches":2,"restored":4,"changed":true`)
		p.call("recover"+first, 0, "current")
		p.call("run a.log*"+first, 0, "rebuilt")
		p.wantLines(170, second)
		p.call("verify"+first, 0, "170 rows")
		p.call("rejects"+first, 4, "1 line", "recover", "transform --repair")
		p.call("transform --repair a.log*", 0, "rebuilt   1 file")
		p.call("rejects"+first, 0, "junk")
		p.call("clean"+first, 0)
		p.loseStage()
		p.call("recover"+first, 0)
		p.call("run a.log*"+first, 0, "nothing new")
	}})
	onOneServer(t, map[string]func(scenario){
		"among several": func(p scenario) {
			p.call("recover", 3, "no stage has loaded")
			p.call("run a.log --stage one", 0)
			p.call("run b.log --stage two --task 1", 0)
			p.call("run b.log --stage three --table other", 0)
			p.call("recover", 3, "--task 0 --table access_log", "--task 1 --table access_log", "--task 0 --table other")
			p.call("recover --task 2", 3, "no stage with that")
			p.call("recover --task 0 --table access_log --stage three", 3, "holds another stage")
			p.call("recover --task 1", 0, "task 1")
			p.call("run b.log", 0, "nothing new")
			tt.Check(p, os.RemoveAll("one"))
			p.call("recover --stage one", 0, "task 0, table access_log")
		},
		"whose input is gone": func(p scenario) {
			p.call("run a.log --shards 2 --shard-by client --only access_log_0", 0)
			loaded := p.db.Int(p.T, "SELECT COUNT(*) FROM access_log_0")
			p.loseStage()
			tt.Check(p, os.Remove("a.log"))
			p.call("recover", 0)
			p.call("run b.log", 4, "a.log is gone", "withdraw --lost")
			p.call("withdraw --lost", 0)
			p.call("run b.log", 0)
			p.wantRows(loaded+100, allTables(p.T, p.db))
			p.loseStage()
			p.call("recover", 0)
			p.call("run b.log", 0, "nothing new")
			p.call("verify", 0, "withdrawn")
		},
		"by a user who was granted the first tables alone": func(p scenario) {
			p.call("run a.log", 0)
			p.sql("DROP TABLE stageload_ledger", "CREATE USER "+p.db.Name)
			for _, table := range p.db.Strings(p.T, "SHOW TABLES") {
				p.sql("GRANT INSERT, SELECT ON " + table + " TO " + p.db.Name)
			}
			_, address, _ := strings.Cut(p.db.DSN, "@")
			dsn := "mysql://" + p.db.Name + "@" + address
			warned := call(p.T, "run", "b.log", "--dsn", dsn).want(p.T, 0, "100 rows").stderr
			if strings.Count(warned, "GRANT") != 1 {
				p.Fatalf("want one GRANT in:\n%s", warned)
			}
			p.call("recover --stage new", 3, "no copy of its ledger", "stageload load")
			p.call("recover", 0, "current")
			p.sql(regexp.MustCompile(`GRANT[^"]*`).FindString(warned))
			call(p.T, "load", "--dsn", dsn).want(p.T, 0, "nothing new")
			p.loseStage()
			p.sql("REVOKE CREATE, INSERT ON stageload_ledger FROM " + p.db.Name)
			call(p.T, "recover", "--dsn", dsn).want(p.T, 0, "2 batches")
		},
	})
}

func TestRecoverAStageThatIsOldOrDamaged(t *testing.T) {
	grow := func(p scenario, first, last int) {
		for line := first; line <= last; line++ {
			addToFile(p.T, "a.log", tt.Lines("a", line, line))
			p.call("transform a.log", 0)
		}
	}
	onOneServer(t, map[string]func(scenario){
		"that lacks only a batch with no chunks": func(p scenario) {
			p.call("run a.log", 0)
			old := p.saveStage()
			tt.Check(p, os.Rename("a.log", "a.log.1"))
			p.call("run a.log.1", 0, "nothing new")
			old()
			p.call("run a.log.1", 3, "lacks batch 2", "stageload recover")
			p.call("recover", 0, "recovered 1 file")
			p.call("run a.log.1", 0, "nothing new")
		},
		"that has gone its own way": func(p scenario) {
			p.call("run a.log", 0)
			old := p.saveStage()
			addToFile(p.T, "a.log", tt.Lines("a", 101, 110))
			p.call("run a.log", 0)
			old()
			grow(p, 111, 130)
			p.write("c.log", tt.Lines("c", 1, 3))
			p.call("transform c.log", 0)
			tt.Check(p, os.Remove("c.log"))
			p.call("clean", 3, "stageload recover")
			call(p.T, "clean").want(p.T, 0)
			wantInStage(p.T, "packs/*", 1)
			p.call("run a.log", 3, "stageload recover")
			p.call("recover", 0, "21 batches that only this stage had", "again     a.log", "gone      c.log")
			wantInStage(p.T, "replaced/*/parts/00000022-00001/*", 1)
			p.call("run a.log", 0, "20 rows")
			p.wantLines(130)
			p.call("verify", 0)
		},
		"that was begun anew": func(p scenario) {
			p.call("run a.log", 0)
			p.loseStage()
			p.call("transform a.log b.log", 0)
			p.call("load", 3, "stageload recover")
			p.call("recover", 0, "1 batch that only this stage had")
			p.call("run a.log b.log", 0, "100 rows")
			p.wantLines(200)
		},
		"when both ways were loaded": func(p scenario) {
			p.call("run a.log", 0)
			old := p.saveStage()
			p.write("a.log.1", string(fileBytes(p.T, "a.log")))
			p.call("run a.log.1", 0, "nothing new")
			otherCopy := p.backUp("stageload_ledger")
			old()
			p.sql("DELETE FROM stageload_ledger")
			p.call("run b.log", 0)
			otherCopy()
			p.call("recover", 3, "both were loaded")
			wantInStage(p.T, "replaced", 0)
		},
		"in each of its files": func(p scenario) {
			p.call("run a.log", 0)
			grow(p, 101, 117)
			p.call("run a.log --clean", 0)
			grow(p, 118, 118)
			whole := p.saveStage()
			for _, pattern := range []string{"packs/*", "ledger/00000017.json", "manifests/00000018/*", "cleaned/*"} {
				for _, spoil := range []func(string) error{os.Remove, func(path string) error { return os.Truncate(path, 40) }} {
					whole()
					tt.Check(p, spoil(inStage(pattern)[0]))
					p.call("recover", 0)
					p.call("recover", 0, "current", "19 batches")
					p.call("status", 0, "118 rows")
				}
			}
			tt.Check(p, os.Truncate("staged/ledger/00000019.json", 40))
			p.call("run a.log", 4, "stageload recover")
			p.call("recover", 0)
			p.call("run a.log", 0, "1 row")
			p.wantLines(118)
		},
	})
}

func TestRunHealsARestoredDatabase(t *testing.T) {
	onOneServer(t, map[string]func(scenario){"after clean": func(p scenario) {
		p.call("run a.log --shards 3 --shard-by client", 0)
		restore := p.backUpAll()
		for line := 101; line < 130; line += 10 {
			addToFile(p.T, "a.log", tt.Lines("a", line, line+9))
			p.call("run a.log --clean", 0)
		}
		p.rotate("a.log", tt.Lines("a", 131, 140))
		restore()
		p.call("run a.log", 0, "rebuilt", "40 rows")
		p.wantLines(140)
		p.loseStage()
		p.call("recover", 0, "5 batches")
		p.call("verify", 0, "140 rows")
	}})
}

func TestVerifyARecoveredStageWithoutRowHashes(t *testing.T) {
	recovered := func(columns, key, flags, second string, bySums func(scenario)) func(scenario) {
		return func(p scenario) {
			p.sql("CREATE TABLE t (" + columns + ") CHARACTER SET utf8mb4")
			p.people(key, "", "a,1 b,1", second, "x,1")
			p.call("run 1.csv --config job.yaml"+flags, 0)
			p.call("run 2.csv --config job.yaml"+flags, 0)
			p.loseStage()
			p.call("recover --config job.yaml", 0)
			p.call("run 1.csv 2.csv 3.csv --config job.yaml"+flags, 0, "1 row")
			bare := p.saveStage()
			p.write("1.csv.gz", tt.Gzipped(string(fileBytes(p.T, "1.csv"))))
			tt.Check(p, os.Remove("1.csv"))
			p.call("verify", 0, "rebuilt")
			bare()
			p.sql("UPDATE t SET v = 9 WHERE k = 'a'")
			p.call("verify", 4, "1.csv line 2")
			bare()
			tt.Check(p, os.Remove("1.csv.gz"))
			p.sql("UPDATE t SET v = 1 WHERE k = 'a'")
			bySums(p)
			p.call("verify --since 2", 0)
		}
	}
	decides := func(p scenario) {
		p.call("verify", 0, "4 rows", "cannot name lines")
		p.sql("UPDATE t SET v = 9 WHERE k = 'a'")
		p.call("verify", 4, "at least 1 row changed")
		p.sql("DELETE FROM t WHERE k = 'a'")
		p.call("verify", 4, "at least 1 row missing")
		p.sql("INSERT INTO t VALUES ('a', 1), ('mine', 1)")
		p.call("verify", 4, "sums cannot tell", "another program's", "1.csv is gone", "--since 2")
	}
	hasDuplicates := func(p scenario) { p.call("verify", 4, "sums cannot tell", "1 row gave way", "--since 2") }
	onOneServer(t, map[string]func(scenario){
		"no key":        recovered("k VARCHAR(9), v VARCHAR(9)", "id", "", "c,1", decides),
		"a natural key": recovered("k VARCHAR(9) PRIMARY KEY, v VARCHAR(9)", "k", "", "c,1", decides),
		"duplicates":    recovered("k VARCHAR(9) PRIMARY KEY, v VARCHAR(9)", "k", " --on-duplicate replace", "b,2 c,1", hasDuplicates),
	})
}

// copiedText returns all that the copy of the ledger says.
func (p scenario) copiedText() (text string) {
	decoder, err := zstd.NewReader(nil)
	tt.Check(p, err)
	defer decoder.Close()
	body, err := decoder.DecodeAll([]byte(strings.Join(p.db.Strings(p.T, "SELECT body FROM stageload_ledger ORDER BY batch, part, fragment"), "")), nil)
	tt.Check(p, err)
	return string(body)
}

func TestTheCopyHasNoLinesAndDoesWithoutThem(t *testing.T) {
	wantNoCanary := func(p scenario) {
		p.Helper()
		var local string
		for _, path := range inStage("manifests/*/*") {
			local += string(fileBytes(p.T, path))
		}
		if copied := p.copiedText(); !strings.Contains(local, "canary") || strings.Contains(copied, "canary") || !strings.Contains(copied, `"manifest"`) {
			p.Fatalf("the stage has:\n%s\nand the copy:\n%s", local, copied)
		}
	}
	onOneServer(t, map[string]func(scenario){
		"keys and causes": func(p scenario) {
			p.people("k", "", "canary1,1 canary2,1", "canary3,1", "canary-is-too-long,1")
			p.call("run 1.csv --config job.yaml", 0)
			restore := p.backUp("t")
			p.call("run 2.csv 3.csv --max-rejects 0 --config job.yaml", 4)
			wantNoCanary(p)
			p.loseStage()
			p.call("recover", 0)
			p.call("status", 0, "set aside", "3.csv")
			p.call("run 2.csv 3.csv --max-rejects 0 --config job.yaml", 4, "line 2")
			restore()
			p.call("load", 3, "lacking 1 row")
		},
		"headers in the middle of a log": func(p scenario) {
			p.write("w.log", "#Fields: date time c-ip sc-status\n2024-03-05 10:00:00 10.0.0.1 200\n"+
				"#Fields: date time sc-status canary c-ip\n2024-03-05 10:00:01 201 x 10.0.0.2\n")
			p.call("run w.log --format w3c", 0)
			addToFile(p.T, "w.log", "2024-03-05 10:00:02 202 x 10.0.0.3\n")
			p.call("run w.log", 0)
			wantNoCanary(p)
			p.sql("DELETE FROM stageload_chunks WHERE chunk = 2", "DELETE FROM access_log WHERE status = 202")
			p.loseStage()
			p.call("recover", 0)
			addToFile(p.T, "w.log", "2024-03-05 10:00:03 203 x 10.0.0.4\n")
			p.call("run w.log", 0, "rebuilt")
			wantSelected(p.T, p.db, "SELECT CONCAT(client, ' ', status) FROM access_log ORDER BY id",
				[]string{"10.0.0.1 200", "10.0.0.2 201", "10.0.0.3 202", "10.0.0.4 203"})
		},
		"fields that fill no column": func(p scenario) {
			p.sql("CREATE TABLE t (k VARCHAR(9) PRIMARY KEY, v VARCHAR(9), Canary VARCHAR(9)) CHARACTER SET utf8mb4")
			p.people("k", "")
			p.write("1.csv", "k,v,canary\na,1,x\n")
			p.call("transform 1.csv --config job.yaml", 0)
			p.call("load", 3, "--ignore-fields Canary")
			wantNoCanary(p)
			p.loseStage()
			p.call("recover", 0)
			p.call("transform --repair", 0)
			p.call("load", 3, "--ignore-fields Canary")
		},
	})
}

func TestRecoverTheStagesOfTheFirstRelease(t *testing.T) {
	for name, inputs := range map[string]string{"web": "in/access.log*", "zeros": "in --config job.yaml"} {
		t.Run(name, func(t *testing.T) {
			inReleasedJob(t, name)
			p := scenario{t, releasedDatabase(t, mysqltest.One(t))}
			table := " --table " + readStage(t).Spec.Layout.Table
			p.call("recover --stage new"+table, 3, "no copy of its ledger")
			p.call("run "+inputs, 0)
			readWhole := func() *stage.Summary {
				for _, path := range inStage("checkpoint*") {
					tt.Check(t, os.Remove(path))
				}
				return readStage(t)
			}
			before, rows := readWhole(), p.call("verify --json", 0).json(t).Rows
			p.loseStage()
			p.call("recover"+table, 0)
			after := readWhole()
			for i, o := range before.Inputs {
				if got := after.Inputs[i]; got.Head != o.Head || got.Verdict != o.Verdict || got.Counts != o.Counts {
					t.Errorf("input %d is %+v, want %+v", i, got, o)
				}
			}
			if !after.Spec.Equal(before.Spec) || fmt.Sprint(after.Digests, after.Misread) != fmt.Sprint(before.Digests, before.Misread) {
				t.Errorf("the stage is %+v, want %+v", after, before)
			}
			p.call("run "+inputs, 0, "nothing new")
			if got := p.call("verify --json", 0).json(t).Rows; got != rows {
				t.Errorf("verify matched %d rows, want %d", got, rows)
			}
			wantRebuilt(t, strings.Fields(inputs)...)
		})
	}
}
