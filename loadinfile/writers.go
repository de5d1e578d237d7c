package loadinfile

import (
	"cmp"
	"context"
	"math"
	"sync"
	"time"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/schedule"
	"stageload/stage"
)

const (
	// borrowInterval is how often a table asks for a spare connection.
	borrowInterval = 20 * time.Millisecond
	// borrowPause is how long it does without, after the server had no connection or slot to give.
	borrowPause = time.Second
)

// writer is a session that has one of its server's --connections slots.
type writer struct {
	session *conn.Session
	slot    int
}

// writerPool is the writers that load one round of a table's chunks. The lead holds the table's lock,
// and the helpers are on spare connections. Each takes the next chunk, and commits it in its turn.
type writerPool struct {
	load   *tableLoad
	lead   *writer
	order  schedule.Order
	shared bool       // helpers may join
	whole  *wholeLoad // nil if each chunk has its own transaction

	mu         sync.Mutex         // for the fields below
	chunks     []stage.TableChunk // not yet taken
	bytes      int64              // of those
	unfinished int                // chunks, taken or not
	writers    int
	notBefore  time.Time // for the next helper
}

func newWriterPool(load *tableLoad, lead *writer, chunks []stage.TableChunk) *writerPool {
	p := &writerPool{load: load, lead: lead, chunks: chunks, unfinished: len(chunks), writers: 1}
	for _, chunk := range chunks {
		p.bytes += chunk.Bytes
	}
	return p
}

// loadAlone has the lead take chunks until none is left, or one has failed.
func (p *writerPool) loadAlone(ctx context.Context) error {
	for p.loadNext(ctx, p.lead) {
		if p.lead.slot >= p.load.server.Limit() && p.dropRest() {
			return conn.ErrBusy // the limit has been lowered, so the table queues for a lower slot
		}
	}
	return p.order.Err()
}

// loadTogether is loadAlone with as many helpers as there are to be had.
//
// The server cannot see that a chunk waits for its turn. So it would not notice the deadlock in
// which an earlier chunk waits for a later one's rows, or behind an ALTER that waits for it, and
// all such waits must be short.
func (p *writerPool) loadTogether(ctx context.Context) error {
	if err := p.lead.session.ShortenLockWaits(ctx); err != nil {
		return err
	}
	p.shared = true
	leadIsDone, allAreDone := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(allAreDone)
		p.recruit(ctx, leadIsDone)
	}()
	err := p.loadAlone(ctx)
	close(leadIsDone)
	if p.order.Err() == nil {
		err = cmp.Or(p.lead.session.Await(ctx, allAreDone), err)
	}
	<-allAreDone
	if err := cmp.Or(p.order.Err(), err); err != nil {
		return err
	}
	return p.lead.session.RestoreLockWaits(ctx)
}

// recruit starts a helper on each connection that the table can borrow, and waits for them all.
func (p *writerPool) recruit(ctx context.Context, stop <-chan struct{}) {
	server, table := p.load.server, p.load.table.Shard
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer server.Borrow(table, 0)
	for {
		for server.Borrow(table, p.need()) {
			p.addWriters(+1)
			helpers.Go(func() {
				defer server.Return()
				p.help(ctx)
			})
		}
		select {
		case <-stop:
			return
		case <-time.After(borrowInterval):
		}
	}
}

// need returns the bytes that are left for each writer, or 0 if the table has no use for another.
func (p *writerPool) need() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.chunks) == 0 || p.writers >= min(p.unfinished, p.mostWriters()) || time.Now().Before(p.notBefore) {
		return 0
	}
	return p.bytes/int64(p.writers) + 1
}

func (p *writerPool) mostWriters() int {
	return cmp.Or(p.load.gate.Limits().TableConnections, math.MaxInt)
}

func (p *writerPool) addWriters(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.writers += n
}

// help loads chunks on a connection of its own. If it cannot have one, the others do without it.
func (p *writerPool) help(ctx context.Context) {
	w, err := p.connectHelper(ctx)
	if err != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.writers, p.notBefore = p.writers-1, time.Now().Add(borrowPause)
		return
	}
	defer w.session.Close()
	for working := true; p.stays(working); {
		working = p.loadNext(ctx, w) && p.mayKeepSlot(ctx, w)
	}
}

func (p *writerPool) connectHelper(ctx context.Context) (w *writer, err error) {
	s, err := p.load.db.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	// The address may have moved to another server since the table was locked. Markers there would
	// count earlier chunks as loaded that only the old one has.
	if same, err := s.Locks().IsTableLockedBy(ctx, p.load.table.Name, p.lead.session); !same {
		return nil, cmp.Or(err, conn.ErrBusy)
	}
	slot, err := s.Locks().LockSpareSlot(ctx, conn.Writing, p.load.server.Limit())
	if err != nil {
		return nil, err
	}
	return &writer{session: s, slot: slot}, s.ShortenLockWaits(ctx)
}

// mayKeepSlot reports whether a helper's slot is within the limit, and no table is waiting for it.
func (p *writerPool) mayKeepSlot(ctx context.Context, w *writer) bool {
	wanted, err := w.session.Locks().IsSlotWanted(ctx, conn.Writing, w.slot)
	return err == nil && !wanted && w.slot < p.load.server.Limit()
}

// stays reports whether a helper goes on, and counts it out if not.
func (p *writerPool) stays(able bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if able && p.writers <= p.mostWriters() {
		return true
	}
	p.writers--
	return false
}

// loadNext loads the next chunk, and reports whether there was one and it went well.
func (p *writerPool) loadNext(ctx context.Context, w *writer) bool {
	p.mu.Lock()
	if len(p.chunks) == 0 {
		p.mu.Unlock()
		return false
	}
	chunk := p.chunks[0]
	p.chunks, p.bytes = p.chunks[1:], p.bytes-chunk.Bytes
	ctx, turn := p.order.Join(ctx)
	p.mu.Unlock()

	work := chunkLoad{load: p.load, session: w.session, chunk: chunk, turn: turn, shared: p.shared, whole: p.whole}
	if err := work.run(ctx); err != nil {
		p.dropRest()
		turn.End(chunkError{chunk: chunk, cause: err})
		w.session.Close() // or an earlier chunk might wait for its rows
		return false
	}
	turn.End(nil)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unfinished--
	return true
}

// dropRest keeps any further chunk from being taken, and reports whether there was one.
func (p *writerPool) dropRest() (dropped bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	dropped, p.chunks = len(p.chunks) > 0, nil
	return dropped
}
