package transform_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"stageload/stage/specs"
	"stageload/transform/shape/funcs"
	"stageload/transform/shape/funcs/geoip/geoiptest"
	tt "stageload/transform/transformtest"
)

// A database that changes during a run does not matter to it, and the run after it takes the rest of the pieces anew.
func TestPiecesGoOnWithAnotherDatabase(t *testing.T) {
	site, database := tt.NewSite(t), filepath.Join(t.TempDir(), "geo.mmdb")
	putClientsIn := func(country string) {
		geoiptest.Database{Networks: []geoiptest.Network{{Prefix: "10.0.0.0/8", Country: country}}}.Write(t, database)
	}
	site.Job.Settings.Columns = []specs.Column{tt.Column(t, "url", "", specs.Source{}), tt.Column(t, "country", "", specs.Source{Value: "country(client)"})}
	site.Job.MaxStageSize = smallStage
	parts, errStop := 0, errors.New("stop")
	site.Job.WaitForSpace = func(context.Context, int64) error {
		putClientsIn("DE")
		if parts++; parts == 4 {
			return errStop
		}
		return nil
	}
	site.Write(t, "a.log", tt.Lines("a", 1, 900))
	putClientsIn("FR")
	site.Job.Resources = &funcs.Files{DatabasePaths: []string{database}}
	_, err := site.Run(t)
	tt.WantError(t, err, errStop, "stop")
	_, sum := site.Open(t)
	before := int(sum.Staged().Rows)

	site.Job.Resources = &funcs.Files{DatabasePaths: []string{database}}
	tt.WantRun(t, site, int64(900-before), 0)
	var urls []string
	for n := 1; n <= 900; n++ {
		urls = append(urls, fmt.Sprint("/a/", n))
	}
	tt.WantColumn(t, site, "url", urls...)
	tt.WantColumn(t, site, "country", slices.Concat(slices.Repeat([]string{"FR"}, max(before, 1)), slices.Repeat([]string{"DE"}, 900-before))...)
}

func TestADamagedRecordStopsTheRun(t *testing.T) {
	site, database := tt.NewSite(t), filepath.Join(t.TempDir(), "geo.mmdb")
	geoiptest.Database{Networks: []geoiptest.Network{{Prefix: "10.0.0.0/30", Country: "FR"}, {Prefix: "10.0.0.4/32", Country: "DE"}}}.Write(t, database)
	whole, err := os.ReadFile(database)
	tt.Check(t, err)
	const asText, asNumber = "\x42DE", "\xa2DE"
	tt.Check(t, os.WriteFile(database, bytes.Replace(whole, []byte(asText), []byte(asNumber), 1), 0o600))
	site.Job.Settings.Columns = []specs.Column{tt.Column(t, "country", "", specs.Source{Value: "country(client)"})}
	site.Job.Resources = &funcs.Files{DatabasePaths: []string{database}}
	site.Write(t, "a.log", tt.Lines("a", 1, 9))
	_, err = site.Run(t)
	tt.WantError(t, err, funcs.ErrDamagedDatabase, "--geoip")

	tt.Check(t, os.WriteFile(database, whole, 0o600))
	site.Job.Resources = &funcs.Files{DatabasePaths: []string{database}}
	tt.WantRun(t, site, 9, 0)
}
