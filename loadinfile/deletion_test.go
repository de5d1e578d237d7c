package loadinfile_test

import (
	"sync"
	"testing"

	"stageload/loadinfile/loadtest"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/mysqltest"
	"stageload/stage/ledger"
	tt "stageload/transform/transformtest"
	"stageload/transform/withdraw"
)

// interruption is a meter that calls a function once, after a load's checks and before it locks any table.
type interruption struct {
	tt.NoMeter
	once func()
}

func (i interruption) Remaining(int64) { i.once() }

func TestALoaderWithAnOlderSummaryHeedsAWithdrawal(t *testing.T) {
	f := loadtest.New(t, mysqltest.One(t), 1)
	f.Options.Loading = interruption{once: sync.OnceFunc(func() {
		tt.Withdraw(t, f.Site, withdraw.Request{Files: []int{1}})
		st, _ := f.Open(t)
		tt.Check(t, f.NewLoader(t, st).DeleteWithdrawn(t.Context()))
	})}
	f.Add(t, "b", 1, 10)
	f.MustLoad(t, 10)
	f.WantInt(t, 10, "SELECT COUNT(*) FROM access_log")
}

func TestALoaderWithAnOlderSummaryDeletesBeforeANewVersion(t *testing.T) {
	f := loadtest.WithUserTable(t, mysqltest.One(t), "ADD UNIQUE (bytes)")
	f.MustLoad(t, 300)
	f.Add(t, "b", 1001, 1010)
	f.Options.OnDuplicate = markers.SkipOnDuplicate
	f.Options.Loading = interruption{once: sync.OnceFunc(func() {
		f.Job.OnChange = ledger.ReplaceOnChange
		f.Add(t, "a", 2, 301)
	})}
	f.MustLoad(t, 310)
	f.WantInt(t, 300, "SELECT COUNT(*) FROM access_log WHERE bytes BETWEEN 2 AND 301")
	f.WantInt(t, 310, "SELECT COUNT(*) FROM access_log")
}

func TestIdleTablesLoseWithdrawnRows(t *testing.T) {
	f := loadtest.New(t, mysqltest.One(t), 20)
	f.Add(t, "b", 1, 40)
	f.Options.CheckAllUpTo = 1
	f.MustLoad(t, 340)
	tt.Withdraw(t, f.Site, withdraw.Request{Files: []int{1}})
	if deleted := f.MustLoad(t, 0).WithdrawnDeleted; deleted != 300 {
		t.Errorf("deleted %d rows, want 300", deleted)
	}
}
