package meter

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// Arg is the first argument on which the program must call Main with the rest. On Linux a child's peak memory starts at that
// of its parent, so a command is measured from a fresh, small process.
const Arg = "meter"

// killOrder has Main kill its command, and still report.
const killOrder = syscall.SIGUSR1

// A Reading is what a command cost and printed.
type Reading struct {
	Usage  Usage
	Stdout []byte
	Killed bool
}

// Command runs a command to its end.
func Command(ctx context.Context, command ...string) (Reading, error) {
	return CommandUntil(ctx, nil, command...)
}

// CommandUntil runs a command, and kills it once isDue holds.
func CommandUntil(ctx context.Context, isDue func() bool, command ...string) (r Reading, err error) {
	self, err := os.Executable()
	if err != nil {
		return r, err
	}
	var stdout, stderr bytes.Buffer
	cmd := politeCommand(ctx, append([]string{self, Arg}, command...))
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		return r, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for isDue != nil && len(ended) == 0 {
		time.Sleep(250 * time.Millisecond)
		if isDue() {
			_ = cmd.Process.Signal(killOrder)
			break
		}
	}
	if <-ended != nil {
		return r, fmt.Errorf("%v failed:\n%s", command, bytes.TrimSpace(stderr.Bytes()))
	}
	err = json.Unmarshal(stdout.Bytes(), &r)
	return r, err
}

// Main runs a command and prints its Reading.
func Main(ctx context.Context, command []string) error {
	ordered, stop := signal.NotifyContext(context.WithoutCancel(ctx), killOrder)
	defer stop()
	var stdout bytes.Buffer
	cmd := politeCommand(ctx, command)
	cmd.Stdout, cmd.Stderr = &stdout, os.Stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	context.AfterFunc(ordered, func() { _ = cmd.Process.Kill() })
	err := cmd.Wait()
	if err != nil && ordered.Err() == nil {
		return err
	}
	state := cmd.ProcessState
	u := Usage{Wall: time.Since(start), CPU: state.UserTime() + state.SystemTime()}
	u.PeakBytes = state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		u.PeakBytes *= 1024 // Only macOS counts it in bytes.
	}
	return json.NewEncoder(os.Stdout).Encode(Reading{Usage: u, Stdout: stdout.Bytes(), Killed: err != nil})
}

// politeCommand is cancelled with SIGTERM, which lets it stop its own children.
func politeCommand(ctx context.Context, command []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}
