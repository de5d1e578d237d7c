package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/errgroup"

	"stageload/scripts/benchmark/report"
)

const compressedFiles = 4

func compareGzip(ctx context.Context, t *trial) error { return t.compareCompressed(ctx, "gzip", 200e6) }

func compareBzip2(ctx context.Context, t *trial) error {
	return t.compareCompressed(ctx, "bzip2", 40e6)
}

// compareCompressed counts the cores that transform keeps busy with several files, each of which one core decompresses.
func (t *trial) compareCompressed(ctx context.Context, compressor string, totalBytes int) error {
	linesEach := t.scaled(totalBytes / t.shape.LineBytes / compressedFiles)
	logs := logFile{path: filepath.Join(t.dir, "logs"), lines: compressedFiles * linesEach}
	paths, err := writeLogs(logs.path, t.shape, compressedFiles, linesEach)
	if err != nil {
		return err
	}
	var group errgroup.Group
	for _, path := range paths {
		group.Go(exec.CommandContext(ctx, compressor, path).Run)
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("%s: %w", compressor, err)
	}
	syscall.Sync()
	runs, err := t.interleave(ctx, t.transformer("transform", logs))
	if err != nil {
		return err
	}
	return t.record(report.Finding{
		What: fmt.Sprintf("transform of %d %s files", compressedFiles, compressor), Unit: "cores busy", Ours: runs[0].each(sample.coresBusy), Target: atLeast(1.8),
	})
}
