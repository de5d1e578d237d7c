package filename

import (
	"path"
	"regexp"
	"strconv"
	"strings"
)

var (
	// Kubelet names a container's log NAMESPACE_POD_UID/CONTAINER/RESTARTS.log.
	kubeletLog = regexp.MustCompile(`/[^/_]+_[^/_]+_[^/_]+/[^/]+/(\d+)\.log$`)
	dockerLog  = regexp.MustCompile(`^[0-9a-f]{64}-json\.log$`)
)

// Restarts returns how often a container had restarted when kubelet began a log, and reports whether it is kubelet's.
func (n Name) Restarts() (count int, isKubelets bool) {
	if !strings.HasSuffix(n.Live, ".log") || n.Live[0] > '9' {
		return 0, false
	}
	m := kubeletLog.FindStringSubmatch(n.LiveURL())
	if m == nil {
		return 0, false
	}
	count, err := strconv.Atoi(m[1])
	return count, err == nil
}

// IsContainerLog reports whether kubelet or Docker keeps a log, or a rotation of one, under this name.
func (n Name) IsContainerLog() bool {
	_, isKubelets := n.Restarts()
	return isKubelets || dockerLog.MatchString(n.Live) && strings.HasPrefix(n.Live, path.Base(n.Folder))
}
