package main

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

func TestALoadReadsNoOldManifest(t *testing.T) {
	skipIfShort(t)
	onOneServer(t, map[string]func(scenario){"and verify names one that is missing": func(p scenario) {
		for i := range 12 {
			p.write(fmt.Sprint(i, ".log"), tt.Lines(fmt.Sprint(i), 1, 2))
			p.call(fmt.Sprint("transform ", i, ".log"), 0)
		}
		p.call("load", 0, "24 rows")
		tt.Check(p, os.Remove(stageFolder+"/manifests/00000002/00001.json"))
		p.call("run a.log", 0, "loaded    100 rows")
		p.call("verify", 4, "00001.json is missing; run stageload recover", "checkpoint-2, then run transform")
		tt.Check(p, os.Remove(stageFolder+"/checkpoint-2"))
		p.call("transform 1.log", 0)
		p.call("load", 0, "nothing new")
		p.call("verify", 0, "124 rows")
	}})
}

func TestZeroSettingsOutlastTheCheckpoint(t *testing.T) {
	db := mysqltest.One(t).Database(t)
	job := string(fileBytes(t, releasedJobs+"/zeros/job.yaml")) + "  - {name: blank, type: VARCHAR(5), constant: \"\"}\nignore-lines: 0\n"
	inFolder(t, "job.yaml", job)
	var want []string
	for n := 1001; n <= 1011; n++ {
		addToFile(t, fmt.Sprint(n, ".txt"), fmt.Sprintf("%d\tC:\\temp\t-\n", n))
		want = append(want, fmt.Sprintf(`%d C:\temp <><>`, n))
		if n == 1001 || n == 1011 {
			call(t, "run", "*.txt", "--dsn", db.DSN, "--config", "job.yaml").want(t, 0)
		} else {
			call(t, "transform", "*.txt").want(t, 0)
		}
	}
	wantSelected(t, db, "SELECT CONCAT(n, ' ', path, ' <', note, '><', blank, '>') FROM files_0 ORDER BY n", want)
	wantSameWithoutCheckpoint(t)
}

// wantSameWithoutCheckpoint deletes the checkpoint, which must be today's alone.
func wantSameWithoutCheckpoint(t *testing.T) {
	t.Helper()
	found, _ := filepath.Glob(stageFolder + "/checkpoint*")
	if !slices.Equal(found, []string{stageFolder + "/checkpoint-2"}) {
		t.Fatalf("the checkpoints are %q", found)
	}
	with := readStage(t)
	tt.Check(t, os.Remove(found[0]))
	if without := readStage(t); !reflect.DeepEqual(with, without) {
		t.Errorf("with the checkpoint: %+v\nwithout: %+v", with, without)
	}
}
