package config

import (
	"bytes"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	tt "stageload/transform/transformtest"
)

func FuzzRate(f *testing.F) {
	f.Add("50MB")
	f.Add("1.5 GiB/s")
	f.Fuzz(func(t *testing.T, text string) {
		if rate, err := parseRate(text); err == nil && rate < 1 {
			t.Errorf("%q gives %d", text, rate)
		}
	})
}

func TestEditsOfTheJobFile(t *testing.T) {
	const head, replica = "connections: 8\nindex-builds: 8\nstage: there\n", "replica: mysql://watcher:S3CRET@db2\n" // never dialled
	inFolder(t, "job.yaml", head+"max-rate: 50MB\n", "password", "S3CRET")
	t.Setenv("STAGELOAD_INDEX_BUILDS", "1")
	var log bytes.Buffer
	r := newReloader(configured(t, t.Output(), Load, "--config", "job.yaml", "--connections", "3", "--password-file", "password"), slog.New(slog.NewTextHandler(&log, nil)))
	for _, edit := range []struct{ text, limits, logs string }{
		{head + "max-rate: 50", "3|auto|1|50 MB/s|none|10s|none", "cut short"},
		{"connections: 8\n", "3|auto|1|50 MB/s|none|10s|none", "cut short"},
		{"", "3|auto|1|50 MB/s|none|10s|none", "empty"},
		{head + "max-rate: fast\n", "3|auto|1|50 MB/s|none|10s|none", "job.yaml line 4: max-rate"},
		{head + "max-lag: 5s\n", "3|auto|1|50 MB/s|none|10s|none", "needs a replica"},
		{head + `replica: "mysql://watcher:S3CRET@db2`, "3|auto|1|50 MB/s|none|10s|none", "job.yaml line 4"},
		{head + "max-rate: 1MB/s\n", "3|auto|1|1 MB/s|none|10s|none", `limit=max-rate from="50 MB/s" to="1 MB/s"`},
		{head, "3|auto|1|none|none|10s|none", "to=none"},
		{head + replica, "3|auto|1|none|[db2:3306]|10s|none", "limit=replica from=none to=[db2:3306]"},
		{head + replica + "max-lag: 1m\n", "3|auto|1|none|[db2:3306]|1m0s|none", "limit=max-lag"},
		{"connections: 9\nindex-builds: 8\n" + replica + "max-lag: 1m\n", "3|auto|1|none|[db2:3306]|1m0s|none", "overridden_by=--connections"},
	} {
		before := r.limits.Replicas
		log.Reset()
		tt.Check(t, os.WriteFile("job.yaml", []byte(edit.text), 0o600))
		if r.poll() {
			t.Errorf("%q counted at first sight", edit.text)
		}
		for range 3 {
			r.poll()
		}
		limits, logged := strings.Join(describeLimits(r.limits), "|"), log.String()
		if limits != edit.limits || strings.Count(logged, "\n") != 1 || !strings.Contains(logged, edit.logs) || strings.Contains(logged, "S3CRET") {
			t.Errorf("after %q the limits are %s, and the log is:\n%s", edit.text, limits, logged)
		}
		if len(before) > 0 && !slices.Equal(before, r.limits.Replicas) {
			t.Errorf("after %q the replica has lost its login", edit.text)
		}
	}
	tt.Check(t, os.WriteFile("job.yaml", []byte("replica: mysql://watcher@db3\n"), 0o600))
	r.poll()
	if !r.poll() || r.limits.Replicas[0].Login.Password.Source != "--password-file" {
		t.Error("a new replica does not get the command's options for connecting")
	}
}
