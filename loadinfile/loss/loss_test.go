package loss_test

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"stageload/loadinfile"
	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/mysqltest"
	"stageload/stage"
	"stageload/stage/upkeep"
	tt "stageload/transform/transformtest"
)

func TestAnEmptiedTableIsRefusedUntilReset(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.New(t, server, 3)
		f.Dsns[0] = loadtest.Grant(t, f, "CREATE, INSERT, SELECT, ALTER")
		f.MustLoad(t, 300)
		f.DB.Exec(t, "TRUNCATE access_log_0")
		f.DB.Exec(t, "DROP TABLE access_log_1")
		f.Rival(t, 1).MustLoad(t, 50) // its rows must not pass for ours
		f.MustFail(t, stage.ErrRefused, "access_log_0, access_log_1", "--reset")
		if status := f.Status(t); status[0].Loaded.Rows > 0 || status[0].Refusal == "" || status[2].Refusal != "" {
			t.Errorf("the status is %+v", status)
		}
		_, sum := f.Open(t)
		f.Options.Reset = true
		f.MustLoad(t, 300-sum.Tables[2].Rows)
		f.MustLoad(t, 0)
		for shard := range 3 {
			f.DB.Exec(t, fmt.Sprintf("DELETE FROM access_log_%d WHERE url LIKE '/b/%%'", shard))
		}
		f.WantComplete(t)
	})
}

func TestACopyOfTheStageThatWentItsOwnWayIsRefused(t *testing.T) {
	f := loadtest.New(t, mysqltest.One(t), 1)
	other := *f
	other.Site = tt.NewSite(t)
	tt.Check(t, os.CopyFS(other.StagePath, os.DirFS(f.StagePath)))
	f.Write(t, "b.log", tt.Lines("b", 1, 5))
	f.MustRun(t)
	f.MustLoad(t, 305)
	other.MustFail(t, stage.ErrRefused, "another copy")
	other.Write(t, "c.log", tt.Lines("c", 1, 5))
	other.MustRun(t)
	other.MustFail(t, stage.ErrRefused, "another copy")
}

// truncator empties a table as soon as some of it is committed.
type truncator struct {
	tt.NoMeter
	db   *mysqltest.Database
	once sync.Once
	done chan error
}

func (m *truncator) Advance(n int64) {
	if n == 0 {
		return
	}
	m.once.Do(func() {
		// It waits behind the first chunk's transaction, and the second chunk behind it.
		go func() {
			_, err := m.db.DB.Exec("TRUNCATE access_log")
			m.done <- err
		}()
		for waiting := 0; waiting == 0; {
			_ = m.db.DB.QueryRow("SELECT COUNT(*) FROM information_schema.PROCESSLIST" +
				" WHERE DB = DATABASE() AND INFO LIKE 'TRUNCATE%' AND STATE LIKE 'Waiting%'").Scan(&waiting)
		}
	})
}

func TestATableEmptiedDuringTheLoadIsNoticed(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		f := loadtest.New(t, server, 1)
		meter := &truncator{db: f.DB, done: make(chan error, 1)}
		f.Options.Loading = meter
		f.MustFail(t, stage.ErrRefused, "--reset")
		tt.Check(t, <-meter.done)
		f.Options.Reset = true
		f.MustLoad(t, 300)
		f.WantComplete(t)
	})
}

func TestAnEmptiedTableIsRefusedAlsoAfterClean(t *testing.T) {
	f := loadtest.New(t, mysqltest.One(t), 1)
	f.MustLoad(t, 300)
	st, sum := f.Open(t)
	cleaning, err := upkeep.NewCleaning(t.Context(), st, sum, false)
	tt.Check(t, err)
	_, err = loadinfile.Clean(t.Context(), cleaning, sum.Spec, f.Databases(t), nil, loadinfile.AllTables)
	tt.Check(t, err)
	f.DB.Exec(t, "TRUNCATE access_log")
	f.Add(t, "b", 1, 100)
	f.MustFail(t, stage.ErrRefused, "--restore-cleaned", "--accept-deleted")
	f.DB.Exec(t, "DROP TABLE access_log")
	f.MustFail(t, stage.ErrRefused, "load --reset")
	f.Options.Reset = true
	f.MustFail(t, stage.ErrDamaged, "chunk 1", "withdraw --lost")
	f.Options.Reset = false
	f.MustFail(t, stage.ErrDamaged, "chunk 1")
	_, err = loadinfile.WithdrawLost(t.Context(), st, sum.Spec, f.Databases(t), noInputs, false)
	tt.Check(t, err)
	f.MustLoad(t, 100)
	f.WantInt(t, 100, "SELECT COUNT(*) FROM access_log WHERE url LIKE '/b/%'")
}

// noInputs is the salvage of a stage whose inputs are all gone.
func noInputs(context.Context, upkeep.Inspection) (upkeep.Salvaged, error) {
	return upkeep.Salvaged{}, nil
}
