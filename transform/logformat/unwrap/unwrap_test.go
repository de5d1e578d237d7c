package unwrap_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/formattest"
	"stageload/transform/logformat/registry"
	"stageload/transform/logformat/unwrap"
	tt "stageload/transform/transformtest"
)

const (
	stamp   = "2025-03-04T09:00:01.123456789Z"
	request = formattest.CombinedLine
	notice  = "2025/03/04 09:00:01 [notice] 1#1: start worker process 30"
	skipped = "the line holds no data"
)

// A runtime writes part of a stream, which ends a line or does not.
type runtime func(stream, text string, ends bool) string

func cri(stream, text string, ends bool) string {
	return fmt.Sprintf("%s %s %s %s\n", stamp, stream, map[bool]string{true: "F", false: "P"}[ends], text)
}

var jsonEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`, "&", `\u0026`)

// docker leaves half a character as it is, which Docker itself would replace.
func docker(stream, text string, ends bool) string {
	if ends {
		text += "\n"
	}
	return fmt.Sprintf(`{"log":"%s","stream":"%s","time":"%s"}`+"\n", jsonEscapes.Replace(text), stream, stamp)
}

var runtimes = map[string]runtime{unwrap.CRI: cri, unwrap.Docker: docker}

// wraps put each wrapper around a whole message.
var wraps = map[string]func(message string) string{
	unwrap.CRI:    func(m string) string { return cri("stdout", m, true) },
	unwrap.Docker: func(m string) string { return docker("stdout", m, true) },
	unwrap.Syslog: func(m string) string {
		return "Mar  4 10:00:01 web1 nginx: " + strings.ReplaceAll(m, "\t", "#011") + "\n"
	},
	unwrap.Compose: func(m string) string { return "web-1  | " + m + "\n" },
	unwrap.Kubectl: func(m string) string { return stamp + " " + m + "\n" },
}

func wrapAll(wrapper, text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString(wraps[wrapper](strings.TrimSuffix(line, "\n")))
	}
	return b.String()
}

func reading(wrapper string) specs.InputFormat {
	return specs.InputFormat{Format: "combined", Timezone: "UTC", Revision: specs.LatestRevision, Wrapping: specs.Wrapping{
		Wrapper: wrapper, Programs: []string{"nginx", "web"}, Others: []string{"api"}, Quotes: 6,
	}}
}

var (
	longStart = "192.0.2.1 - - " + formattest.Time + ` "GET /` + strings.Repeat("a", 1000) + ` HTTP/1.1" 200 51`
	veryLong  = request + " " + strings.Repeat("x", 16<<10-len(request)-1)
)

var cases = map[string][]formattest.LogCase{
	unwrap.CRI: {
		{Lines: stamp + " stdout F " + request, Want: "client=192.0.2.1 | vhost=NULL | wrapper_stream=stdout | wrapper_time=" + stamp + " | wrapper_host=absent"},
		{Lines: "2025-03-04T10:00:01.5+01:00 stdout F:x " + request + "\r\n", Want: "user_agent=t/1 | wrapper_time=2025-03-04T10:00:01.5+01:00"},
		{Lines: stamp + " stderr F " + request, Want: "the container wrote it to stderr"},
		{Lines: stamp + " stdout P " + request, Want: "the container runtime has split"},
		{Lines: stamp + " stdout F", Want: skipped},
		{Lines: stamp + " stdout F /docker-entrypoint.sh: Configuration complete; ready for start up", Want: skipped},
		{Lines: stamp + " stdout F [10.0.0.1] [04/Mar/2025:09:00:01 +0000] TCP 200 100 200 0.5", Want: skipped},
		{Lines: stamp + ` stdout F 127.0.0.1 -  04/Mar/2025:09:00:01 +0000 "GET /index.php" 200`, Want: skipped},
		{Lines: stamp + " stdout F junk", Want: "there is no time"},
		{Lines: stamp + " stdin F " + request, Want: "the line is not in the CRI format"},
		{Lines: request, Want: "the line is not in the CRI format"},
	},
	unwrap.Docker: {
		{Lines: docker("stdout", request+` a&b\\n`, true), Want: `extra=a&b\n | wrapper_stream=stdout | wrapper_time=` + stamp},
		{Lines: docker("stdout", request+` a\n`, false), Want: "the container runtime has split"},
		{Lines: strings.Replace(docker("stdout", request, true), `\n"`, `\r\n"`, 1), Want: "user_agent=t/1"},
		{Lines: strings.Replace(docker("stdout", request, true), `,"time"`, `,"attrs":{"tag":"web","stream":"stderr"},"time"`, 1), Want: "url=/ | wrapper_stream=stdout"},
		{Lines: strings.Replace(docker("stdout", request, true), `,"time"`, `,"pod":"web","time"`, 1), Want: "the line is not in Docker's"},
		{Lines: docker("stdout", request, true)[:40] + docker("stdout", request, true), Want: "the line is not in Docker's"},
	},
	unwrap.Syslog: {
		{Lines: "<190>Mar 14 10:00:01 web1 nginx[7]: " + request, Want: "vhost=NULL | wrapper_host=web1 | wrapper_app=nginx | wrapper_time=Mar 14 10:00:01"},
		{Lines: "Mar  4 10:00:01 nginx: " + request, Want: "client=192.0.2.1 | wrapper_host=NULL | wrapper_app=nginx | wrapper_time=Mar  4 10:00:01"},
		{Lines: "Mar  4 10:00:01 web1 nginx:" + request, Want: "client=192.0.2.1 | wrapper_host=web1 | wrapper_app=nginx"},
		{Lines: "Mar  4 10:00:01 nginx[7]:a.example " + request, Want: "vhost=a.example | wrapper_app=nginx"},
		{Lines: "Mar  4 10:00:01 web1 a.example:80 " + request, Want: "client=192.0.2.1 | wrapper_app=NULL"},
		{Lines: "Mar  4 10:00:01 web1 fd00:1::" + request[len("192.0.2.1"):], Want: "client=fd00:1:: | wrapper_app=NULL"},
		{Lines: "Mar  4 10:00:01 web1 " + request, Want: "client=192.0.2.1 | vhost=NULL | wrapper_host=web1 | wrapper_app=NULL"},
		{Lines: "Mar  4 10:00:01 10.0.0.1 " + request, Want: "client=192.0.2.1 | wrapper_host=10.0.0.1"},
		{Lines: "Mar  4 10:00:01 " + request, Want: "client=192.0.2.1 | wrapper_host=NULL | wrapper_app=NULL"},
		{Lines: "Mar  4 10:00:01 web1 2001:db8::" + request[len("192.0.2.1"):], Want: "client=2001:db8:: | wrapper_app=NULL"},
		{Lines: "2025-03-04T10:00:01.123456+01:00 web1 nginx: a.example " + request, Want: "vhost=a.example | wrapper_time=2025-03-04T10:00:01.123456+01:00"},
		{Lines: "<190>1 2025-03-04T10:00:01Z web1 nginx 7 - [a b=\"x\\\"] \"][c] \uFEFF" + request, Want: "client=192.0.2.1 | vhost=NULL | wrapper_app=nginx"},
		{Lines: "<190>1 - - - - - -  " + request, Want: "client=192.0.2.1 | wrapper_host=NULL | wrapper_time=NULL"},
		{Lines: `<190>1 - web1 nginx - - [a b="` + request, Want: "the line is not in syslog"},
		{Lines: "Mar  4 10:00:01 web1 nginx: " + strings.Replace(request, "t/1", "build #011", 1), Want: "user_agent=build #011"},
		{Lines: "Mar  4 10:00:01 web1 nginx: message repeated 3 times: [ " + request + "]", Want: "syslog has folded"},
		{Lines: "Mar  4 10:00:01 web1 shop: message repeated 3 times: [ " + request + "]", Want: "syslog has folded"},
		{Lines: "Mar  4 10:00:01 web1 last message repeated 3 times", Want: "syslog has folded"},
		{Lines: "Mar  4 10:00:01 web1 sshd[9]: message repeated 2 times: [ Failed password]", Want: skipped},
		{Lines: "Mar  4 10:00:01 web1 nginx: " + longStart, Want: "the message is long and has fewer fields"},
		{Lines: "Mar  4 10:00:01 web1 nginx: " + longStart + `2 "-" "t/1"`, Want: "bytes=512"},
		{Lines: "Mar  4 10:00:01 web1 nginx: junk", Want: "there is no time"},
		{Lines: "Mar  4 10:00:01 web1 nginx: " + notice + `, request: "GET / HTTP/1.1"`, Want: skipped},
		{Lines: "Mar  4 10:00:01 web1 CRON[9]: (root) CMD (true)", Want: skipped},
		{Lines: "Mar  4 10:00:01 web1 shop: " + request[:50], Want: "no closing quote"},
		{Lines: stamp + " " + request, Want: "the line is not in syslog"},
	},
	unwrap.Compose: {
		{Lines: "web-1  | " + request, Want: "vhost=NULL | wrapper_app=web-1 | wrapper_time=NULL"},
		{Lines: "\x1b[36mweb-1  | \x1b[0m" + stamp + " " + request, Want: "vhost=NULL | wrapper_app=web-1 | wrapper_time=" + stamp},
		{Lines: "\x1b[33;1mweb_2  |\x1b[0m " + request, Want: "client=192.0.2.1 | wrapper_app=web_2"},
		{Lines: "web-1  | " + stamp + " " + veryLong + stamp + " y", Want: "extra=" + veryLong[len(request)+1:] + "y"},
		{Lines: "web-2  | " + request[:50], Want: "no closing quote"},
		{Lines: "web-1  | PHP Warning: something", Want: skipped},
		{Lines: `api-1  | INFO: 172.18.0.3:4 - "GET / HTTP/1.1" 200 OK`, Want: skipped},
		{Lines: "web-1 exited with code 0", Want: skipped},
		{Lines: request, Want: "the line is not in the output of docker compose"},
	},
	unwrap.Kubectl: {
		{Lines: stamp + " " + request, Want: "vhost=NULL | wrapper_host=NULL | wrapper_time=" + stamp},
		{Lines: "[pod/web-5d4f/nginx] " + stamp + " " + request, Want: "vhost=NULL | wrapper_host=web-5d4f | wrapper_app=nginx | wrapper_time=" + stamp},
		{Lines: "[pod/web-5d4f/nginx] " + request, Want: "client=192.0.2.1 | wrapper_time=NULL"},
		{Lines: stamp + " " + notice, Want: skipped},
		{Lines: stamp + " stdout F " + request, Want: "the line is not in the output of kubectl"},
	},
}

func TestLines(t *testing.T) {
	for wrapper, all := range cases {
		for _, c := range all {
			c.Check(t, reading(wrapper))
		}
	}
}

func newReader(t testing.TB, r specs.InputFormat) *logformat.Reader {
	format, err := registry.New(r)
	tt.Check(t, err)
	return format.NewReader()
}

// Every wrapped line that gives a row is read by every other wrapper, and with none.
func TestNoPrefixIsTakenForAHostOrClient(t *testing.T) {
	lines := []string{"<190>nginx: " + request, "nginx: " + request, "web_1| " + request, "<190>" + request}
	for _, all := range cases {
		for _, c := range all {
			if strings.HasSuffix(c.Lines, request) && !strings.Contains(c.Lines, "a.example") {
				lines = append(lines, c.Lines)
			}
		}
	}
	for _, wrapper := range append(unwrap.Names(), "") {
		reader := newReader(t, reading(wrapper))
		client, vhost := logformat.IndexOfColumn(reader.Columns, "client"), logformat.IndexOfColumn(reader.Columns, "vhost")
		for _, line := range lines {
			values, err := reader.Parse([]byte(line))
			if reader.Review([]byte(line), err) == nil && (string(values[client]) != "192.0.2.1" || values[vhost] != nil) {
				t.Errorf("with the wrapper %q, %q has the client %q and the host %q", wrapper, line, values[client], values[vhost])
			}
		}
	}
}

func TestRowsAndStderrAllocateNothing(t *testing.T) {
	for wrapper, wrap := range wraps {
		text := wrap(request + " a&b")
		if write := runtimes[wrapper]; write != nil {
			text += write("stdout", request[:30], false) + write("stderr", notice, true) + write("stdout", request[30:], true)
		}
		reader, all, rows := newReader(t, reading(wrapper)), []byte(text), 0
		allocations := testing.AllocsPerRun(3, func() {
			for rest := all; len(rest) > 0; {
				record, _ := reader.Next(rest)
				rest = rest[len(record):]
				for _, message := range reader.Messages(record) {
					if _, err := reader.Parse(message.Text); reader.Review(message.Text, err) == nil {
						rows++
					}
				}
			}
		})
		if allocations > 0 || rows != 4*strings.Count(text, "192.0.2.1") {
			t.Errorf("%s: %v allocations for %d rows", wrapper, allocations, rows)
		}
	}
}

// fuzz checks that any text is cut the same way however much of it has come, that each line is in one
// message, and that no message depends on the one before.
func fuzz(f *testing.F, wrapper string) {
	for _, c := range cases[wrapper] {
		f.Add([]byte(c.Lines[:min(len(c.Lines), 400)]))
	}
	if write := runtimes[wrapper]; write != nil {
		f.Add([]byte(write("stdout", request[:30], false) + write("stderr", "a", false) + write("stdout", request[30:], true) + write("stderr", "b", true)))
	}
	r := reading(wrapper)
	r.Wrapping.Stderr = specs.ReadStderr
	reader := newReader(f, r)
	f.Fuzz(func(t *testing.T, text []byte) {
		if w := unwrap.Sniff(text); w != nil {
			w.Outputs(text)
		}
		for len(text) > 0 {
			record, ended := reader.Next(text)
			text = text[len(record):]
			if again, endedAgain := reader.Next(record); len(again) != len(record) || endedAgain != ended {
				t.Fatalf("%q is cut elsewhere without what follows it", record)
			}
			size := 0
			for _, message := range reader.Messages(record) {
				size += len(message.Text)
				original := bytes.Clone(message.Text)
				got, err := reader.Parse(message.Text)
				want, freshErr := reader.NewReader().Parse(original)
				if (err == nil) != (freshErr == nil) || !slices.EqualFunc(got, want, bytes.Equal) || !bytes.Equal(original, message.Text) {
					t.Fatalf("%q gave %q (%v), and to a new parser %q (%v)", original, got, err, want, freshErr)
				}
			}
			if size != len(record) {
				t.Fatalf("the messages of %q have %d bytes", record, size)
			}
		}
	})
}

func FuzzCRI(f *testing.F)     { fuzz(f, unwrap.CRI) }
func FuzzDocker(f *testing.F)  { fuzz(f, unwrap.Docker) }
func FuzzSyslog(f *testing.F)  { fuzz(f, unwrap.Syslog) }
func FuzzCompose(f *testing.F) { fuzz(f, unwrap.Compose) }
func FuzzKubectl(f *testing.F) { fuzz(f, unwrap.Kubectl) }

// FuzzDockersEscapes holds the decoder against encoding/json.
func FuzzDockersEscapes(f *testing.F) {
	f.Add("a<b>&\"\\\t\x01é\u2028😀 and some more\\n")
	r := reading(unwrap.Docker)
	r.Format, r.Pattern = specs.FormatPattern, `(?s)(?P<all>.*)`
	reader := newReader(f, r)
	f.Fuzz(func(t *testing.T, message string) {
		body, err := json.Marshal(message + "\n")
		tt.Check(t, err)
		tt.Check(t, json.Unmarshal(body, &message))
		line := fmt.Appendf(nil, `{"log":%s,"stream":"stdout","time":"%s"}`+"\n", body, stamp)
		_, _ = reader.Parse(line)
		if _, ended := reader.Next(line); !ended || !bytes.Equal(reader.Unwrapped(line), []byte(message[:len(message)-1])) {
			t.Fatalf("%s gave %q", line, reader.Unwrapped(line))
		}
	})
}
