package plan_test

import (
	"context"
	"io/fs"
	"os"
	"strings"
	"testing"

	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/stage/store/disk"
	tt "stageload/transform/transformtest"
)

func TestAnInputThatIsSetAsideIsFollowedUntilItIsFixed(t *testing.T) {
	site, bad := tt.NewSite(t), tt.Lines("a", 1, 5)+strings.Repeat("junk\n", 11)
	site.Write(t, "other.log", tt.Lines("b", 1, 1))
	live := site.Write(t, "access.log", bad)
	tt.WantRun(t, site, 1, 0, ledger.SetAside)
	tt.Check(t, os.Remove(live))
	packed := site.Write(t, "access.log.1.gz", tt.Gzipped(bad))
	tt.WantSetAside(t, site, "--max-rejects")

	tt.Check(t, os.Remove(packed))
	tt.WantSetAside(t, site, "put it back")
	site.Write(t, "access.log.1.gz", tt.Gzipped(bad))
	tt.WantSetAside(t, site, "--max-rejects")

	site.Job.Inputs.Patterns = []string{site.Logs + "/other.log"}
	tt.WantSetAside(t, site, "--max-rejects")
	site.Job.Inputs.Patterns = []string{site.Logs}
	site.Write(t, "access.log.1.gz", tt.Gzipped(tt.Lines("a", 1, 5)))
	tt.WantRun(t, site, 5, 0)
}

func TestAFileThatIsSavedAgainProperlyIsFixed(t *testing.T) {
	site := tt.NewCSVSite(t)
	site.Write(t, "a.csv", tt.Prices(1, 3))
	site.Write(t, "b.csv", strings.ReplaceAll(tt.Prices(4, 6), ",", ";"))
	tt.WantRun(t, site, 3, 0, ledger.SetAside)
	site.Write(t, "b.csv", tt.Prices(4, 6))
	tt.WantRun(t, site, 3, 0)
}

type lockedDisk struct {
	disk.Store
	locked string
}

func (d lockedDisk) Open(ctx context.Context, path string) (store.Reader, error) {
	if path == d.locked {
		return nil, fs.ErrPermission
	}
	return d.Store.Open(ctx, path)
}

func TestAnOverwrittenInputIsNotTakenForFixed(t *testing.T) {
	t.Run("unreadable log, rotated and compressed away", func(t *testing.T) {
		site := tt.NewSite(t)
		site.Write(t, "other.log", tt.Lines("o", 1, 1))
		site.Job.Store = lockedDisk{locked: site.Write(t, "access.log", tt.Lines("w", 1, 50))}
		tt.WantRun(t, site, 1, 0, ledger.SetAside)
		site.Job.Store = disk.Store{}
		site.Write(t, "access.log", tt.Lines("w", 51, 60))
		rightOrStops(t, site, 61)
	})
	t.Run("next export has the same first row", func(t *testing.T) {
		site := tt.NewCSVSite(t)
		site.Write(t, "a.csv", tt.Prices(9000, 9001))
		site.Write(t, "delta.csv", tt.Prices(1, 50)+strings.Repeat("x,y,z\n", 11))
		tt.WantRun(t, site, 2, 0, ledger.SetAside)
		site.Write(t, "delta.csv", tt.Prices(1, 1)+tt.Prices(100, 120)[len("sku,price\n"):])
		rightOrStops(t, site, 2+50+22)
	})
}
