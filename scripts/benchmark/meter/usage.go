// Package meter measures what a command, or some work in this process, costs.
package meter

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Usage is what one run cost.
type Usage struct {
	Wall, CPU time.Duration
	PeakBytes int64 // of a command
}

// Plus adds a run that followed.
func (u Usage) Plus(next Usage) Usage {
	return Usage{Wall: u.Wall + next.Wall, CPU: u.CPU + next.CPU, PeakBytes: max(u.PeakBytes, next.PeakBytes)}
}

// Self measures work in this process.
func Self(work func() error) (Usage, error) {
	start, startCPU := time.Now(), ownCPU()
	err := work()
	return Usage{Wall: time.Since(start), CPU: ownCPU() - startCPU}, err
}

func ownCPU() time.Duration {
	var r syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &r) // It fails only on a bad argument.
	return time.Duration(r.Utime.Nano() + r.Stime.Nano())
}

// ProcessCPU returns the CPU time of a running process so far, or 0 where there is no /proc.
func ProcessCPU(pid int) time.Duration {
	const userField, systemField, tick = 11, 12, 10 * time.Millisecond // the fields count from the end of the name
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[systemField])
	return time.Duration(user+system) * tick
}
