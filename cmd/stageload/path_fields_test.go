package main

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/stage/store/storetest"
	tt "stageload/transform/transformtest"
)

func TestEqualObjectsWithOtherValuesInTheirPathsAllLoad(t *testing.T) {
	for name, folder := range remoteFolders {
		t.Run(name, func(t *testing.T) {
			site, top := tt.NewSite(t), folder(t)
			site.Job.Store, site.Job.Inputs.Patterns, site.Job.Settings.FromPath = store.New(), []string{top}, `/(?P<host>east|west)/`
			for _, name := range []string{"host", "at", "file_name"} {
				site.Job.Settings.Columns = append(site.Job.Settings.Columns, specs.Column{Column: shards.Column{Name: name}})
			}
			for _, host := range []string{"east", "west"} {
				storetest.Put(t, site.Job.Store, top+"/at=10%3A00/"+host+"/access.log", []byte(tt.Lines("w", 1, 1)))
				tt.WantRun(t, site, 1, 0)
			}
			storetest.Put(t, site.Job.Store, top+"/at=10%3A00/east/access.log.1.gz", gzipped(tt.Lines("w", 1, 2)))
			tt.WantRun(t, site, 1, 0)
			var got []string
			for _, row := range site.Rows(t) {
				got = append(got, row["host"]+" "+row["at"]+" "+row["file_name"])
			}
			if diff := cmp.Diff([]string{"east 10:00 access.log", "west 10:00 access.log", "east 10:00 access.log"}, got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}
