package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"stageload/stage/store"
	_ "stageload/stage/store/s3" // registers s3://
	"stageload/stage/store/storetest"

	"golang.org/x/sync/errgroup"

	"stageload/scripts/benchmark/meter"
	"stageload/scripts/benchmark/report"
	"stageload/scripts/loggen"
)

const addedLatency = 30 * time.Millisecond

// A bucket is a folder on a throwaway S3 server, behind a proxy that can add latency.
type bucket struct {
	server *storetest.S3Server
	proxy  *storetest.Proxy
	files  store.Store
	url    string
}

// openBucket also points this process, and so every stageload that it starts, at the proxy.
func (t *trial) openBucket() (b *bucket, err error) {
	b = &bucket{files: store.New()}
	if b.server, err = storetest.StartS3(t.weed); err != nil {
		return nil, err
	}
	if b.proxy, err = storetest.StartProxy(b.server.Addr); err != nil {
		return nil, err
	}
	b.url = b.server.NewFolder()
	for _, variable := range storetest.S3Env(b.proxy.Addr) {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *bucket) put(ctx context.Context, name string, text []byte) error {
	return b.files.Put(ctx, store.Join(b.url, name), io.NewSectionReader(bytes.NewReader(text), 0, int64(len(text))))
}

func (b *bucket) close() {
	b.proxy.Stop()
	b.server.Stop()
}

// compareS3 shows whether reading ahead hides the latency of one big object.
func compareS3(ctx context.Context, t *trial) error {
	b, err := t.openBucket()
	if err != nil {
		return err
	}
	defer b.close()
	log, err := t.logOf(transformLogBytes)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(log.path)
	if err != nil {
		return err
	}
	if err := b.put(ctx, "big.log", text); err != nil {
		return err
	}
	through := func(delay time.Duration) contender {
		return timed(fmt.Sprint(delay, " away"), func(ctx context.Context) (meter.Usage, error) {
			if err := b.proxy.Delay(delay); err != nil {
				return meter.Usage{}, err
			}
			return t.transform(ctx, logFile{path: b.url, lines: log.lines}, fourTables.flags()...)
		})
	}
	runs, err := t.interleave(ctx, through(addedLatency), through(0))
	if err != nil {
		return err
	}
	return t.record(report.Finding{
		What: "transform from S3, 30 ms away", Beside: "no added latency", Unit: "s",
		Ours: runs[0].seconds(), Baseline: runs[1].seconds(), Target: atMost(1.3),
	})
}

// compareSmallObjects shows that small objects share parts and chunks, and are fetched together.
func compareSmallObjects(ctx context.Context, t *trial) error {
	const objects, linesEach = 20_000, 5
	b, err := t.openBucket()
	if err != nil {
		return err
	}
	defer b.close()
	uploads, uploading := errgroup.WithContext(ctx)
	uploads.SetLimit(8)
	for n, log := 0, loggen.New(loggen.Narrow, 1); n < objects; n++ {
		var text []byte
		for range linesEach {
			text = log.AppendLine(text)
		}
		uploads.Go(func() error { return b.put(uploading, fmt.Sprint(n, ".log"), text) })
	}
	if err := uploads.Wait(); err != nil {
		return err
	}
	if err := b.proxy.Delay(addedLatency); err != nil {
		return err
	}
	u, err := t.transform(ctx, logFile{path: b.url, lines: objects * linesEach}, fourTables.flags()...)
	if err != nil {
		return err
	}
	chunks, err := t.chunks()
	if err != nil {
		return err
	}
	return t.record(report.Finding{
		What: "20,000 small objects, chunks", Beside: "one for each", Unit: "chunks",
		Ours: []float64{float64(len(chunks))}, Baseline: []float64{objects}, Target: atMost(0.01),
	}, report.Finding{
		What: "20,000 small objects, 30 ms away", Beside: "the latency of one at a time", Unit: "s",
		Ours: []float64{u.Wall.Seconds()}, Baseline: []float64{(objects * addedLatency).Seconds()}, Target: atMost(0.1),
	})
}
