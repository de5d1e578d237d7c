package plan

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"stageload/stage/ledger"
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

// Deleted returns the outcome of an unsettled input that is gone, and reports whether that settles it: case
// "deleted". Containers' logs go without notice and cannot be put back, so a last line that waited becomes a
// reject. A person is still asked about a log that was set aside, or of which whole lines were left for later.
func Deleted(o ledger.Outcome) (ledger.Outcome, bool) {
	gone := o.Judged(ledger.GivenUp, "it was deleted, as containers' logs are, while it was waiting")
	gone.File, gone.From, gone.Piece, gone.Lost = 0, ledger.Extent{}, ledger.Piece{}, true
	if o.Verdict == ledger.Partial {
		gone.File, gone.DeletedLine, gone.Counts = o.File, o.To.Lines+1, ledger.Counts{Lines: 1, Rejects: 1}
		if o.Lines == 0 { // its own number may have passed to another input
			gone.File = o.To.Origin
		}
		gone.Note = fmt.Sprintf("it was deleted, as containers' logs are, before line %d was whole; that is a reject", gone.DeletedLine)
	}
	return gone, o.Verdict != ledger.SetAside && !o.Cut && ParseName(o.URL).IsContainerLog()
}
