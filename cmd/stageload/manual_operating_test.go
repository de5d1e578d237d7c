package main

import (
	"path/filepath"
	"strings"
	"testing"

	tt "stageload/transform/transformtest"
)

func followMonitoring(t *testing.T, r *reader, page string) {
	r.write(t, "web1", "/var/log/nginx/access.log", tt.Lines("a", 1, 100))
	r.follow(t, page)
	if metrics := readText(t, r.path("web1", "/var/lib/stageload/web.prom")); !strings.Contains(metrics, "} 100\n") {
		t.Errorf("the metrics do not count 100 rows:\n%s", metrics)
	}
}

// followQuerying rotates the log where the page asks its reader to, with lines that the old job has yet to see.
func followQuerying(t *testing.T, r *reader, page string) {
	before, after, _ := strings.Cut(readText(t, filepath.Join(manualFolder, page)), "and then rotate the log")
	r.write(t, "web1", "/var/log/nginx/access.log", tt.Lines("a", 1, 100))
	r.followSection(t, page, before)
	r.write(t, "web1", "/var/log/nginx/access.log.1", tt.Lines("a", 1, 150))
	r.write(t, "web1", "/var/log/nginx/access.log", tt.Lines("b", 1, 30))
	r.followSection(t, page, after)
	r.wantRows(t, "SELECT CONCAT(COUNT(*), ' ', COUNT(DISTINCT url)) FROM logs.hits", "180 180")

	// The job goes on beside the rows that were copied.
	r.write(t, "web1", "/var/log/nginx/access.log", tt.Lines("b", 1, 40))
	r.shell(t, "web1", "for command in run verify 'status --check'; do stageload $command --config /etc/stageload/hits.yaml; done")
	r.wantRows(t, "SELECT COUNT(*) FROM logs.hits", "190")
}
