package mysqldump_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"stageload/stage/specs"
	"stageload/transform/logformat/formattest"
	"stageload/transform/logformat/loaddata/mysqldump"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

const (
	inUTC    = "/*!40103 SET TIME_ZONE='+00:00' */;\n"
	settings = "/*!50503 SET NAMES utf8mb4 */;\n/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='' */;\n"
	table    = "/*!40101 SET @saved_cs_client     = @@character_set_client */;\nCREATE TABLE `t` (\n" +
		"  `a``b` timestamp NULL,\n  `KEY` enum('x) CHARACTER SET gbk') COMMENT 'CHARACTER SET gbk',\n" +
		"  `c` text CHARACTER SET utf8mb4 GENERATED ALWAYS AS (`KEY`) VIRTUAL,\n  KEY `k` (`KEY`)\n) ENGINE=InnoDB DEFAULT CHARSET=latin1;\n"
)

func TestParse(t *testing.T) {
	for sql, want := range map[string]string{
		inUTC + settings + table:                "t: a`b,true,false, KEY,false,false,latin1 c,false,true,",
		settings + table:                        "t: a`b,false,false, KEY,false,false,latin1 c,false,true,",
		table:                                   "t: a`b,true,false, KEY,false,false,latin1 c,false,true,",
		strings.ReplaceAll(table, "\n", "\r\n"): "t: a`b,true,false, KEY,false,false,latin1 c,false,true,",
		strings.Replace(settings, "utf8mb4", "cp1251", 1) + table: "t: a`b,false,false, KEY,false,false,cp1251 c,false,true,cp1251",

		strings.Replace(settings, "''", "'NO_AUTO_VALUE_ON_ZERO'", 1) + table: ":",
		"CREATE TABLE t (\n  a int\n);\n":                                     ":",
	} {
		parsed, ok := mysqldump.Parse([]byte(sql))
		got := parsed.Name + ":"
		for _, c := range parsed.Columns {
			got += fmt.Sprintf(" %s,%t,%t,%s", c.Name, c.InUTC, c.Generated, c.Charset)
		}
		if got != want || ok != (want != ":") {
			t.Errorf("got %s, want %s for\n%s", got, want, sql)
		}
	}
}

func newSite(t *testing.T, charset, rows string) *tt.Site {
	t.Helper()
	site := tt.NewSiteWith(t, setup.Settings{Table: "t"})
	site.Write(t, "t.sql", "SET @saved_cs_client\nCREATE TABLE `t` (\n  `k` int,\n  `v` text\n) CHARSET="+charset+";\n")
	site.Write(t, "t.txt", rows)
	return site
}

func TestTextThatReadsInTwoCharacterSets(t *testing.T) {
	for encoding, want := range map[string]string{"utf-8": "é", specs.BinaryEncoding: "Ã©"} {
		site := newSite(t, "latin1", "1\té\n")
		tt.WantStop(t, site, "--encoding "+encoding)
		site.Job.Settings.Encoding = encoding
		site.MustRun(t)
		tt.WantColumn(t, site, "v", want)
	}
	tt.WantStop(t, newSite(t, "gbk", "1\t\xb0\xa1\n"), "gbk, which is not read")
}

func TestColumnsGoByNameOrElseByOrder(t *testing.T) {
	for names, column := range map[string]string{"v": "v", "V,k": "V", "one,two": "two"} {
		site := newSite(t, "utf8mb4", "1\tx\n")
		for name := range strings.SplitSeq(names, ",") {
			site.Job.Settings.Columns = append(site.Job.Settings.Columns, tt.Column(t, name, "TEXT", specs.Source{}))
		}
		site.MustRun(t)
		site.Write(t, "more.txt", "2\ty\n")
		site.MustRun(t)
		tt.WantColumn(t, site, column, "x", "y")
	}
}

func TestAnotherTableInTheFolderIsRefused(t *testing.T) {
	site := newSite(t, "utf8mb4", "1\tx\n")
	site.Write(t, "old.sql", "SET @saved_cs_client\nCREATE TABLE `old` (\n  `k` int,\n  `v` text\n);\n")
	site.Write(t, "old.txt", "2\ty\n")
	if _, err := site.Run(t); !errors.Is(err, setup.ErrSettings) || !strings.Contains(err.Error(), "name only "+site.Logs+"/t.txt") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(inUTC + settings + table))
	f.Fuzz(func(t *testing.T, sql []byte) {
		parsed, _ := mysqldump.Parse(sql)
		for _, c := range parsed.Columns {
			if c.Name == "" {
				t.Errorf("a column of %q has no name", sql)
			}
		}
	})
}

func FuzzRows(f *testing.F) {
	dumped, _ := mysqldump.Parse([]byte("-- Server version 8.4.2\nSET @saved_cs_client\nCREATE TABLE t (\n  a bit(8),\n  b text,\n  c bit(24)\n) CHARSET=latin1;\n"))
	f.Add("\n\t\xe9\t\t\n\\\n\\N\t\t\\N\n", "")
	f.Add("\"\"\"\t\"x\"\t\"abc\"\n", `"`)
	f.Add("\"\n00", `"`)
	f.Fuzz(func(t *testing.T, rows, quote string) {
		formattest.CheckAnyData(t, specs.InputFormat{
			Format: "mysql", Dump: dumped.Dump, Fields: []string{"a", "b", "c"}, Dialect: specs.Dialect{FieldsEnclosedBy: &quote},
		}, rows)
	})
}
