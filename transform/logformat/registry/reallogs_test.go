package registry_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"stageload/stage/specs"
	"stageload/transform/logformat/registry"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

// realLog is what a public log must give.
type realLog struct {
	format  string
	rows    int
	rejects int64
	bytes   int // the sum of that column, if it is known
}

var realLogs = map[string]realLog{
	"elastic-examples/apache_logs.log":             {"combined", 9999, 1, 2_747_282_505}, // line 8899 is cut off
	"nasa-http/nasa-jul95-xaa.log":                 {"combined", 13376, 0, 318_622_211},
	"nasa-http/nasa-jul95-xai.log":                 {"combined", 13259, 0, 339_826_762},
	"aws-centralized-logging/cloudfront.log":       {"cloudfront", 2, 0, 698},
	"aws-centralized-logging/elb.log":              {"alb", 2, 0, 361},
	"aws-centralized-logging/s3.log":               {format: "s3", rows: 6},
	"lnav/logfile_caddy_log.1":                     {"caddy", 4, 0, 252_148},
	"lnav/logfile_haproxy.0":                       {format: "haproxy", rows: 14, rejects: 3}, // three say that a proxy started
	"lnav/logfile_w3c.3":                           {format: "w3c", rows: 2, rejects: 1},      // one has words for a substatus
	"lnav/logfile_w3c_big.0":                       {format: "w3c", rows: 210},
	"filebeat/apache/darwin-2.4.23.log":            {format: "combined", rows: 6},
	"filebeat/apache/ssl-request.log":              {format: specs.FormatTemplate, rows: 2},
	"filebeat/apache/test-vhost.log":               {format: "combined", rows: 1},
	"filebeat/apache/test.log":                     {format: "combined", rows: 6},
	"filebeat/apache/ubuntu-2.2.22.log":            {format: "combined", rows: 9},
	"filebeat/haproxy/haproxy.log":                 {format: "haproxy", rows: 1},
	"filebeat/haproxy/httplog-no-headers.log":      {format: "haproxy", rows: 3},
	"filebeat/iis/test-ipv6zone.log":               {format: "w3c", rows: 1},
	"filebeat/iis/test-x-forward-for-extended.log": {format: "w3c", rows: 6},
	"filebeat/iis/test-x-forward-for.log":          {format: "w3c", rows: 9},
	"filebeat/iis/test.log":                        {format: "w3c", rows: 3, rejects: 2}, // Filebeat ignores #Fields, which the last two contradict
	"filebeat/ingress-nginx/test.log":              {format: "ingress-nginx", rows: 23},
	"filebeat/nginx/access.log":                    {format: "combined", rows: 12},
	"filebeat/nginx/test-with-host.log":            {format: "combined", rows: 10},
	"filebeat/nginx/test.log":                      {format: "combined", rows: 10},
}

func TestRealLogs(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads many real logs")
	}
	root := os.Getenv("STAGELOAD_REAL_LOGS")
	if root == "" {
		t.Skip("STAGELOAD_REAL_LOGS is not set")
	}
	paths, err := fs.Glob(os.DirFS(root), "*/*")
	tt.Check(t, err)
	nested, err := fs.Glob(os.DirFS(root), "*/*/*")
	tt.Check(t, err)
	paths = slices.DeleteFunc(append(paths, nested...), func(path string) bool {
		return !strings.HasSuffix(path, ".log") && !strings.HasPrefix(filepath.Base(path), "logfile_")
	})
	if len(paths) != len(realLogs) {
		t.Errorf("found %d logs, and have answers for %d", len(paths), len(realLogs))
	}
	for _, path := range paths {
		t.Run(path, func(t *testing.T) { checkRealLog(t, filepath.Join(root, path), realLogs[path]) })
	}
}

func checkRealLog(t *testing.T, path string, want realLog) {
	text, err := os.ReadFile(path)
	tt.Check(t, err)
	site := tt.NewSite(t)
	site.Job.Settings = setup.Settings{Format: registry.Auto, MachineZone: time.UTC}
	site.Write(t, "input", string(text))
	result, rows := site.MustRun(t), site.Rows(t)
	_, sum := site.Open(t)
	got := realLog{format: sum.Spec.InputFormat.Format, rows: len(rows), rejects: result.Rejects}
	for _, row := range rows {
		if size, set := row["bytes"]; set && want.bytes > 0 {
			n, err := strconv.Atoi(size)
			tt.Check(t, err)
			got.bytes += n
		}
	}
	if got != want {
		t.Fatalf("got %+v, want %+v; rejects: %v", got, want, site.Rejects(t))
	}
	published, err := os.ReadFile(path + "-expected.json")
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	tt.Check(t, err)
	var events []map[string]answer
	tt.Check(t, json.Unmarshal(published, &events))
	if len(events) != len(rows)+int(want.rejects) {
		t.Fatalf("Filebeat has %d events", len(events))
	}
	for i, event := range events[:len(rows)] {
		offset, err := strconv.Atoi(event["log.offset"].text)
		tt.Check(t, err)
		line := 1 + bytes.Count(text[:offset], []byte("\n"))
		if rows[i]["id"] != strconv.Itoa(1e9+line) {
			t.Fatalf("row %s is not line %d", rows[i]["id"], line)
		}
		compareWithFilebeat(t, rows[i], event)
	}
}

// filebeatFields are the columns for Filebeat's fields. The others it derives, or takes apart further.
var filebeatFields = map[string]string{
	"@timestamp": "ts", "source.address": "client", "source.port": "client_port", "user.name": "remote_user",
	"http.request.method": "method", "url.original": "url", "url.path": "path", "url.query": "query", "http.version": "version",
	"http.response.status_code": "status", "http.response.body.bytes": "bytes", "http.response.bytes": "bytes",
	"http.request.referrer": "referer", "user_agent.original": "user_agent", "http.request.body.bytes": "received_bytes",
	"http.request.id": "request_id", "network.forwarded_ip": "forwarded_for", "destination.address": "server_ip",

	"apache.access.ssl.cipher": "ssl_cipher", "apache.access.ssl.protocol": "ssl_protocol",

	"iis.access.cookie": "cookie", "iis.access.server_name": "server_name", "iis.access.site_name": "site_name",
	"iis.access.sub_status": "substatus", "iis.access.win32_status": "win32_status",

	"nginx.ingress_controller.http.request.length": "request_length", "nginx.ingress_controller.http.request.time": "request_time",
	"nginx.ingress_controller.upstream.name": "upstream_name", "nginx.ingress_controller.upstream.alternative_name": "alternative_upstream_name",

	"haproxy.frontend_name": "frontend", "haproxy.backend_name": "backend", "haproxy.server_name": "server",
	"haproxy.http.request.time_wait_ms": "request_ms", "haproxy.total_waiting_time_ms": "queue_ms",
	"haproxy.connection_wait_time_ms": "connect_ms", "haproxy.http.request.time_wait_without_data_ms": "response_ms",
	"haproxy.termination_state": "termination_state", "haproxy.connections.active": "active_connections",
	"haproxy.connections.frontend": "frontend_connections", "haproxy.connections.backend": "backend_connections",
	"haproxy.connections.server": "server_connections", "haproxy.connections.retries": "retries",
	"haproxy.server_queue": "server_queue", "haproxy.backend_queue": "backend_queue", "haproxy.http.request.raw_request_line": "request",
}

func compareWithFilebeat(t *testing.T, row tt.Row, event map[string]answer) {
	t.Helper()
	row["path"], row["query"], _ = strings.Cut(row["url"], "?")
	row["version"] = strings.TrimPrefix(row["protocol"], "HTTP/")
	row["request"] = row["method"] + " " + row["url"] + " " + row["protocol"]
	ts, err := time.Parse(time.DateTime, row["ts"])
	tt.Check(t, err)
	row["ts"] = ts.Format("2006-01-02T15:04:05.000Z")
	for field, column := range filebeatFields {
		want, published := event[field]
		got, set := row[column]
		if published && got != want.text && (set || want.text != "-") && difference(row, column, want.text) == "" {
			t.Errorf("row %s has %s = %q, and Filebeat %q", row["id"], column, got, want.text)
		}
	}
}

// difference returns why a column is meant to differ from Filebeat's answer, or "".
func difference(row tt.Row, column, published string) string {
	switch got := row[column]; {
	case column == "client" && strings.Contains(row["client_list"], published):
		return "of a list of addresses Filebeat takes the first public one, and stageload the first"
	case column == "user_agent" && strings.ReplaceAll(got, "+", " ") == published:
		return "IIS logs both a space and a plus as a plus, so stageload keeps them"
	case column == "request_time" && strings.TrimRight(got, "0") == strings.TrimRight(published, "0"):
		return "DECIMAL has all its digits"
	default:
		return ""
	}
}
