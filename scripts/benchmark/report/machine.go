package report

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Machine describes the processor, the memory and the platform.
func Machine() string {
	processor, memory := "unknown processor", uint64(0)
	switch runtime.GOOS {
	case "linux":
		processor = procField("/proc/cpuinfo", "model name")
		kib, _ := strconv.ParseUint(strings.TrimSuffix(procField("/proc/meminfo", "MemTotal"), " kB"), 10, 64)
		memory = kib << 10
	case "darwin":
		processor = sysctl("machdep.cpu.brand_string")
		memory, _ = strconv.ParseUint(sysctl("hw.memsize"), 10, 64)
	}
	return fmt.Sprintf("%d cores (%s), %s of memory, %s/%s, %s",
		runtime.NumCPU(), processor, humanize.IBytes(memory), runtime.GOOS, runtime.GOARCH, runtime.Version())
}

func procField(file, name string) string {
	text, _ := os.ReadFile(file)
	if match := regexp.MustCompile(name + `\s*:\s*(.*)`).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return "unknown"
}

func sysctl(name string) string {
	value, _ := exec.Command("sysctl", "-n", name).Output()
	return strings.TrimSpace(string(value))
}
