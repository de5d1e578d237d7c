package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"stageload/loadinfile/mysqltest"
	"stageload/scripts/servertest"
	"stageload/stage/store/storetest"
	tt "stageload/transform/transformtest"
)

// A FIFO in a chunk's place is a mount that hangs half way through a file.
func TestFaultStageStallsLongerThanTheServerWaits(t *testing.T) {
	skipIfShort(t)
	r := stagedRig(t, mysqltest.One(t))
	chunks, err := filepath.Glob(stageFolder + "/parts/*/shard-*")
	tt.Check(t, err)
	rows, err := os.ReadFile(chunks[1])
	tt.Check(t, err)
	tt.Check(t, os.Rename(chunks[1], "chunk"))
	tt.Check(t, syscall.Mkfifo(chunks[1], 0o600))

	p := start(t, "load", "--json", "--dsn", r.db.DSN+"?net_read_timeout=1")
	var fifo *os.File
	p.until(t, "a reader of the FIFO", func() bool {
		fifo, err = os.OpenFile(chunks[1], os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return err == nil
	})
	defer fifo.Close()
	_, err = fifo.Write(rows[:len(rows)/2])
	tt.Check(t, err)
	r.untilMidChunk(t, p)
	p.until(t, "the server's rollback", func() bool { return r.written(t) == tally{chunkRows, 1} })

	tt.Check(t, os.Rename("chunk", chunks[1]))
	_, _ = fifo.Write(rows[len(rows)/2:]) // the loader may give up on it first
	fifo.Close()
	p.untilItLogs(t, "trying again")
	r.finish(t, p, 3*chunkRows)
}

func TestFaultSignalEndsAStallOfS3(t *testing.T) {
	s3 := storetest.S3(t)
	r := serialRig(t, mysqltest.One(t))
	t.Setenv("STAGELOAD_STAGE", s3.Folder(t))
	r.stage(t, "*.log")
	proxy := storetest.NewProxy(t, s3.Addr)
	storetest.UseS3(t, proxy.Addr)

	proxy.StallAfter(200_000) // the second chunk's middle
	p := r.load(t)
	p.until(t, "the stall", func() bool { return proxy.Faults() == 1 })
	r.wantCommitted(t, 1)
	tt.Check(t, p.Process.Signal(syscall.SIGTERM))
	p.wait().want(t, 143)
	r.finish(t, r.load(t), 2*chunkRows)
}

// onSmallDisk returns a command that sees a tmpfs of 256 KiB in the folder "small", and copies
// what it leaves there to "left". In a user namespace, a mount needs no privilege.
func onSmallDisk(t *testing.T, command ...string) *exec.Cmd {
	t.Helper()
	const script = `mount -t tmpfs -o size=256k tmpfs small || exit; "$@"; code=$?; cp -R small/. left && exit $code`
	return exec.CommandContext(t.Context(), "unshare",
		slices.Concat([]string{"--map-root-user", "--mount", "sh", "-c", script, "sh"}, command)...)
}

func TestFaultFullDisk(t *testing.T) {
	skipIfShort(t)
	for name, full := range map[string]struct {
		stage, tmpDir, partSize, advice string
	}{
		"stage":   {"small/staged", ".", "1", "stageload clean"},
		"tmp-dir": {stageFolder, "small", "1GiB", "choose another --tmp-dir"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, mysqltest.One(t), threeChunks)
			tt.Check(t, os.Mkdir("small", 0o700))
			if output, err := onSmallDisk(t, "true").CombinedOutput(); err != nil {
				servertest.Lacks(t, fmt.Sprintf("Linux's user namespaces, to mount a tmpfs: %v: %s", err, output))
			}
			t.Setenv("STAGELOAD_STAGE", full.stage)
			run := []string{"run", "--json", "--dsn", r.db.DSN, "--compression", "none",
				"--part-size", full.partSize, "--tmp-dir", full.tmpDir, "*.log"}
			shell := onSmallDisk(t, slices.Concat([]string{program(t)}, run)...)
			loaded := startCommand(t, shell).wait().want(t, 1, "no space left on device", full.advice).json(t).Rows

			tt.Check(t, os.Remove("small"))
			tt.Check(t, os.Rename("left", "small"))
			r.finish(t, start(t, run...), 3*chunkRows-loaded)
		})
	}
}
