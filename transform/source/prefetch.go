package source

import (
	"cmp"
	"context"

	"golang.org/x/sync/semaphore"

	"stageload/stage/ledger"
	"stageload/stage/store"
	"stageload/transform/filename"
	"stageload/transform/logformat"
	"stageload/transform/source/readahead"
)

// Opening an object fetches up to its first 4 MiB. So up to 64 small ones are open at a time, or
// 8 large ones, or one for each thread if that is more.
const (
	prefetchBytes = 32 << 20
	leastPrefetch = prefetchBytes / 64
	mostPrefetch  = 4 << 20
)

// Prefetcher hands out planned inputs in order. Meanwhile it opens those that follow, and
// decompresses those whose names say that they need it.
type Prefetcher struct {
	Store    store.Store
	Records  *logformat.Reader
	Progress func(int64) // it must be safe for concurrent use
	// Threads is how many inputs are decompressed at a time, and Memory how much of their text may wait.
	Threads int
	Memory  int64
}

// opening is an input on its way to being open.
type opening struct {
	ledger.Input
	position int
	weight   int64
	// started is closed once it and all inputs before it have the threads that they need, and ready
	// once the fields below are set.
	started, ready chan struct{}

	file   store.Reader
	cursor *Cursor           // only of a compressed input until it is handed out
	ahead  *readahead.Reader // only of a compressed input
	err    error
}

// ForEach calls use with each input that has no verdict yet, or with why it could not be opened.
// It stops at the first error from use.
func (p Prefetcher) ForEach(ctx context.Context, inputs []ledger.Outcome, use func(input int, c *Cursor, err error) error) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	size := max(prefetchBytes, int64(p.Threads)*mostPrefetch)
	budget, queue := semaphore.NewWeighted(size), make(chan *opening, size/leastPrefetch)
	var stopped error
	go func() {
		defer close(queue)
		stopped = p.openAll(ctx, inputs, budget, queue)
	}()
	for o := range queue {
		<-o.ready
		if err == nil {
			c, openErr := p.start(ctx, o)
			err = use(o.position, c, openErr)
		}
		if err != nil {
			cancel()
		}
		o.close()
		budget.Release(o.weight)
	}
	return cmp.Or(err, stopped)
}

func (p Prefetcher) openAll(ctx context.Context, inputs []ledger.Outcome, budget *semaphore.Weighted, queue chan<- *opening) error {
	threads, memory := semaphore.NewWeighted(int64(p.Threads)), readahead.NewMemory(p.Memory, p.Threads)
	previousStarted := make(chan struct{})
	close(previousStarted)
	for i, in := range inputs {
		if in.Verdict != "" {
			continue
		}
		o := &opening{Input: in.Input, position: i, weight: min(max(in.Size, leastPrefetch), mostPrefetch), ready: make(chan struct{})}
		if err := budget.Acquire(ctx, o.weight); err != nil {
			return err
		}
		if filename.IsCompressed(in.URL) {
			o.started = make(chan struct{})
			go p.openAhead(ctx, o, previousStarted, threads, memory)
			previousStarted = o.started
		} else {
			go func() {
				defer close(o.ready)
				o.open(ctx, p.Store)
			}()
		}
		queue <- o
	}
	return nil
}

// openAhead opens an input and decompresses it. Inputs take threads in order, or later ones could
// hold them all while they wait for memory.
func (p Prefetcher) openAhead(ctx context.Context, o *opening, previousStarted <-chan struct{}, threads *semaphore.Weighted, memory *readahead.Memory) {
	o.open(ctx, p.Store)
	<-previousStarted
	if o.err == nil {
		o.err = threads.Acquire(ctx, 1)
	}
	close(o.started)
	if o.err == nil {
		defer threads.Release(1)
		o.cursor, o.err = openPlanned(ctx, p.Store, o.file, o.Input, p.Records.Encoding, p.Progress)
	}
	if o.err != nil || o.cursor.IsParquet() { // whose name tells the compression within it
		close(o.ready)
		return
	}
	text := o.cursor.text
	o.ahead = readahead.NewReader(ctx, memory)
	o.cursor.text = o.ahead
	close(o.ready)
	o.ahead.Fill(text)
}

// start returns the cursor of the input that is handed out next.
func (p Prefetcher) start(ctx context.Context, o *opening) (c *Cursor, err error) {
	c, err = o.cursor, o.err
	if c == nil && err == nil {
		c, err = openPlanned(ctx, p.Store, o.file, o.Input, p.Records.Encoding, p.Progress)
	}
	if err != nil {
		return nil, err
	}
	o.cursor = c
	return c, c.startPlanned(o.Input, p.Records)
}

func (o *opening) open(ctx context.Context, files store.Store) {
	file, err := files.Open(ctx, o.URL)
	o.err = err
	if err == nil {
		o.file = file
	}
}

func (o *opening) close() {
	if o.cursor != nil {
		o.cursor.parquet.stop()
	}
	if o.ahead != nil {
		o.ahead.Close()
	}
	if o.file != nil {
		o.file.Close()
	}
}
