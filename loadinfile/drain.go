package loadinfile

import (
	"context"
	"errors"
	"slices"
	"sync"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/schedule"
	"stageload/loadinfile/target"
	"stageload/stage/ledger"
)

// server returns what shares out the connections to a database's server.
func (l *Loader) server(db *conn.Database) *schedule.Server {
	address := db.Server()
	if l.servers[address] == nil {
		given := func() int { return l.gate.Limits().Connections }
		l.servers[address] = schedule.NewServer(given, l.Options.Log.With("server", address))
	}
	return l.servers[address]
}

// drainAll works through all servers at once, and reports whether any had a table to work on.
func (l *Loader) drainAll(ctx context.Context, queues [][]*tableLoad) (worked bool) {
	queues = slices.DeleteFunc(queues, func(queue []*tableLoad) bool { return len(queue) == 0 })
	for _, queue := range queues {
		queue[0].server.AddTables(len(queue))
	}
	var drains sync.WaitGroup
	for _, queue := range queues {
		drains.Go(func() { l.drain(ctx, queue[0].server, queue) })
	}
	drains.Wait()
	return len(queues) > 0
}

// drain works through the tables of one database.
func (l *Loader) drain(ctx context.Context, server *schedule.Server, queue []*tableLoad) {
	unfinished := len(queue)
	schedule.Scheduler[*tableLoad]{
		Limit: server.Limit,
		Work:  l.work,
		Done: func(t *tableLoad, err error) {
			unfinished--
			server.AddTables(-1)
			if ctx.Err() == nil {
				l.troubles[t.table.Shard].stopped = err
			}
		},
	}.Drain(ctx, queue)
	server.AddTables(-unfinished)
}

// work runs a table, and shows its failure at once, as the other tables may go on for hours.
func (l *Loader) work(ctx context.Context, t *tableLoad) error {
	err := t.run(ctx)
	goesOnLater := errors.Is(err, conn.ErrBusy) || errors.Is(err, target.ErrChanged) || errors.Is(err, ledger.ErrUnfinished)
	if err != nil && !goesOnLater && ctx.Err() == nil {
		l.Options.Log.Error("loading has stopped for a table", "table", t.table.Label, "error", err)
	}
	return err
}
