package registry_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"stageload/stage/specs"
	"stageload/transform/logformat/formattest"
	"stageload/transform/logformat/registry"
)

const (
	clfStart     = "192.0.2.1 - - " + formattest.Time
	envoyStart   = `[2024-03-05T10:00:00.310Z] "GET /a?b HTTP/2" 200 `
	twoReadings  = "a quote in a header"
	envoyID      = "84961386-6d84-929d-98bd-c5aee93b5c88"
	managerEnd   = ` [Client 2001:db8::1] [Length 5] [Gzip 2.50]`
	consoleEnd   = "\thttp.log.access.log0\thandled request\t" + `{"request": {"remote_ip": "::1", "uri": "/", "headers": {"User-Agent": ["a"]}}, "status": 200}`
	googleStart  = `{"insertId":"i","timestamp":"2024-03-05T10:00:00.123456Z",`
	helpDeskLine = `{"time":"2024-03-05T10:00:00Z","status":200,"request":"GET /","url":"/","client":"192.0.2.1"}`
)

// makersCases has lines as their makers write them. Those that give a row must also be detected.
var makersCases = map[string][]formattest.LogCase{
	"haproxy-clf": {
		{
			Lines: "<134>Mar  5 10:00:00 lb haproxy[5]: " + clfStart + ` "GET /#22\x41 HTTP/1.1" 200 +135 "" "" 4000 090 "fe~" "be" "s" 1 2 3 4 +5 --NI 6 7 8 9 +1 10 11 "a=1" "" "h" "\"`,
			Want: `ts=2024-03-05 10:00:00 | syslog_prefix=<134>Mar  5 10:00:00 lb haproxy[5]: | client=192.0.2.1 | url=/"\x41 | bytes=135 | referer=NULL | client_port=4000 | ` +
				"accept_ms=090 | frontend=fe~ | backend=be | server=s | request_ms=1 | response_ms=4 | total_ms=5 | logged_early=1 | termination_state=--NI | " +
				`active_connections=6 | retries=1 | redispatched=1 | backend_queue=11 | request_cookie=a=1 | response_cookie=NULL | extra="h" "\"`,
		},
		{Lines: clfStart + ` "<BADREQ>" -1 0 "" "" 1 375 "fe" "fe" "<NOSRV>" -1 -1 -1 -1 0 CR-- 1 1 0 0 0 0 0 "" "" `, Want: "url=<BADREQ> | status=NULL | queue_ms=-1 | extra=NULL"},
		{
			Lines: clfStart + ` "TCP " 000 9 "" "" 1 375 "fe" "be" "s" 0 0 0 1 2 ---- 1 1 0 0 0 0 0 "" "" ` + "\n192.0.2.1:4000 [05/Mar/2024:10:00:00.100] fe/1: SSL handshake failure",
			Want:  "ts=2024-03-05 09:00:00.1 | connection_error=SSL handshake failure | accept_ms=NULL",
		},
		{Lines: clfStart + ` "GET / HTTP/1.1" 200 5 "" "" 1 375 "fe" "be" "s" 0 0 0 1 2 ---- 1 1`, Want: "the line is not like client"},
	},
	"traefik": {
		{
			Lines: "192.0.2.1, ::1 - bob " + formattest.Time + ` "GET /?q="x" HTTP/2.0" 200 5 "r" "q" z\x41 5ms \" 7 "web@file" "http://10.0.0.1:80" 12ms x`,
			Want: `client=192.0.2.1 | client_list=192.0.2.1, ::1 | remote_user=bob | url=/?q="x" | bytes=5 | referer=r | user_agent=q" z\x41 5ms \ | request_count=7 | ` +
				"route_name=web@file | upstream_addr=http://10.0.0.1:80 | total_ms=12 | extra=x",
		},
		{Lines: clfStart + ` "GET / HTTP/1.1" - - - "a" 3 - - 0ms`, Want: "status=NULL | referer=NULL | user_agent=a | route_name=NULL | extra=NULL"},
		{Lines: formattest.CombinedLine + " 12ms", Want: "the line does not end like"},
		{Lines: clfStart + ` "GET / HTTP/1.1" 200 5 "r" "q" "a" 3 - - 0ms`, Want: twoReadings},
	},
	"nginx-proxy-manager": {
		{
			Lines: formattest.Time + ` MISS 502, 200 200 - GET https a.example "/\x22"` + managerEnd + ` [Sent-to app] "a" "r" x`,
			Want: `client=2001:db8::1 | method=GET | url=/" | status=200 | bytes=5 | user_agent=a | referer=r | upstream_cache_status=MISS | upstream_status=502, 200 | ` +
				"scheme=https | host=a.example | gzip_ratio=2.50 | server=app | extra=x",
		},
		{Lines: formattest.Time + ` 400 - - http localhost "-"` + managerEnd + ` "-" "-"`, Want: "status=400 | method=NULL | url=NULL | server=NULL | upstream_status=NULL"},
		{Lines: formattest.Time + ` 301 - GET http h "/"` + managerEnd + ` "a"`, Want: "no [Client], [Length], [Gzip]"},
	},
	"envoy": {
		{
			Lines: envoyStart + `UF,URX 1 2 3 - "192.0.2.1,10.0.0.1" "a" b "c\" "id" "h" "10.0.0.2:80" x`,
			Want: `ts=2024-03-05 10:00:00.31 | client=192.0.2.1 | url=/a?b | protocol=HTTP/2 | response_flags=UF,URX | received_bytes=1 | bytes=2 | total_ms=3 | upstream_ms=NULL | ` +
				`forwarded_for=192.0.2.1,10.0.0.1 | user_agent=a" b "c\ | request_id=id | host=h | upstream_addr=10.0.0.2:80 | extra=x`,
		},
		{Lines: envoyStart + `- 1 2 3 4 "unknown" "a" "` + envoyID + `" "h" "-" "x" "y"`, Want: `client=NULL | user_agent=a | upstream_addr=NULL | extra="x" "y"`},
		{Lines: envoyStart + `- 1 2 3 4 "-" "a" "` + envoyID + `" "h" "-" "x" "y:1"`, Want: twoReadings},
		{Lines: envoyStart + `- 1 2 3 4 "-" "a" "id" "h" "10.0.0.9:80" x" "id" "h" "10.0.0.2:80"`, Want: twoReadings},
		{Lines: envoyStart + `- 1 2 3 4 "-" "a" " "id" "h" "10.0.0.2:80"`, Want: twoReadings},
		{Lines: envoyStart + `- 1 2 3 4 "192.0.2.9 HTTP/2" 404 - 0 0 1 - "-" "a" "id" "h" "-"`, Want: twoReadings},
		{Lines: envoyStart + `- 1 2 3 4 "-" "a" "id"`, Want: "the forwarded addresses"},
	},
	"istio": {
		{
			Lines: envoyStart + `- via_upstream - "TLS error: 1" 1 2 3 4 "192.0.2.9" "a"b" "id" "h:80" "-" outbound|80||h 10.0.0.1:1 10.0.0.2:80 [2001:db8::1]:4000 - default x`,
			Want: `client=2001:db8::1 | client_port=4000 | forwarded_for=192.0.2.9 | response_code_details=via_upstream | upstream_failure=TLS error: 1 | bytes=2 | user_agent=a"b | ` +
				"host=h:80 | upstream_name=outbound|80||h | upstream_local_addr=10.0.0.1:1 | local_addr=10.0.0.2:80 | server_name=NULL | route_name=default | extra=x",
		},
		{Lines: `[2024-03-05T10:00:00.000Z] "- - -" 0 - - - "-" 1 2 3 - "-" "-" "-" "-" "10.0.0.3:3306" c 10.0.0.1:1 10.0.0.2:80 10.0.0.1:2 - -`, Want: "url=NULL | status=0"},
		{Lines: envoyStart + `- via_upstream - "-" 1 2 3 4 "-" "a" "id" "h" "-" c 10.0.0.1:1 10.0.0.2:80 10.0.0.1:2`, Want: "the cluster, three addresses"},
		{Lines: envoyStart + `- via_upstream - "-" 1 2 3 4 "-" "a" "b" "id" "h" "-" c 10.0.0.1:1 10.0.0.2:80 10.0.0.1:2 - -`, Want: twoReadings},
	},
	"envoy-json": {{
		Lines: `{"start_time":"2024-03-05T10:00:00.310Z","method":"GET","path":"/","response_code":200,"response_flags":"-","upstream_service_time":"4",` +
			`"route_name":null,"downstream_remote_address":"192.0.2.1:4000",":authority":"h","new":1}`,
		Want: `ts=2024-03-05 10:00:00.31 | client=192.0.2.1 | client_port=4000 | upstream_ms=4 | response_flags=NULL | route_name=NULL | host=h | extra={"new":1}`,
	}},
	"traefik-json": {
		{
			Lines: `{"ClientHost":"192.0.2.1, ::1","ClientUsername":"-","DownstreamStatus":404,"Duration":19908,"OriginStatus":0,"RequestMethod":"GET","RequestPath":"/?a\u0026b",` +
				`"StartUTC":"2024-03-05T10:00:00.123456789Z","request_User-Agent":"a","time":"2024-03-05T10:00:01Z"}`,
			Want: "ts=2024-03-05 10:00:00.123456 | client=192.0.2.1 | client_list=192.0.2.1, ::1 | remote_user=NULL | status=404 | url=/?a&b | total_ns=19908 | user_agent=a | " +
				`extra={"StartUTC":"2024-03-05T10:00:00.123456789Z","time":"2024-03-05T10:00:01Z"}`,
		},
		{Lines: `{"level":"info","time":"2024-03-05T10:00:01Z","entryPointName":"web"}`, Want: "the object lacks a time, or keys like DownstreamStatus"},
	},
	"caddy-console": {
		{Lines: "2024/03/05 10:00:00.123\t\x1b[34mINFO\x1b[0m" + consoleEnd, Want: "ts=2024-03-05 09:00:00.123 | level=INFO | logger=http.log.access.log0 | client=::1 | user_agent=a"},
		{Lines: "2024-03-05T10:00:00.123Z\tinfo" + consoleEnd, Want: "ts=2024-03-05 10:00:00.123 | level=info | message=handled request | status=200"},
		{Lines: "2024/03/05 10:00:00.123\tINFO\tserving initial configuration", Want: "the line does not have a time, level"},
	},
	"cloudflare": {
		{
			Lines: `{"ClientIP":"::1","ClientRequestPath":"/a","ClientRequestURI":"/a?b","ClientRequestReferer":"","EdgeResponseStatus":200,"EdgeStartTimestamp":1709632800044000000,"RayID":"r","Tags":["x"]}`,
			Want:  `ts=2024-03-05 10:00:00.044 | client=::1 | url=/a?b | referer=NULL | status=200 | request_id=r | extra={"ClientRequestPath":"/a","Tags":["x"]}`,
		},
		{Lines: `{"EdgeStartTimestamp":1709632800,"RayID":"r"}`, Want: "ts=2024-03-05 10:00:00 | extra=NULL"},
		{Lines: `{"EdgeStartTimestamp":"2024-03-05T10:00:00Z","RayID":"r"}`, Want: "ts=2024-03-05 10:00:00"},
		{Lines: `{"EdgeStartTimestamp":"2024-03-05T11:00:00+0100"}`, Want: "ts=2024-03-05 10:00:00"},
		{Lines: `{"Datetime":"2024-03-05T10:00:00Z","ClientIP":"::1"}`, Want: "the object has no EdgeStartTimestamp"},
	},
	"google-cloud": {
		{
			Lines: googleStart + `"httpRequest":{"requestMethod":"GET","requestUrl":"https://h/a","status":200,"responseSize":"5","remoteIp":"192.0.2.1:4000","latency":"0.000123456s","cacheHit":true},` +
				`"jsonPayload":{"statusDetails":"response_from_cache","policy":{"a":1}},"resource":{"type":"http_load_balancer","labels":{"backend_service_name":"","zone":"global"}}}`,
			Want: "ts=2024-03-05 10:00:00.123456 | client=192.0.2.1 | client_port=4000 | url=https://h/a | bytes=5 | request_time=0.000123456 | status_details=response_from_cache | " +
				`backend=NULL | extra={"httpRequest.cacheHit":true,"jsonPayload.policy":{"a":1},"resource.labels.zone":"global"}`,
		},
		{Lines: googleStart + `"httpRequest":{"remoteIp":"2001:db8::1"}}`, Want: "client=2001:db8::1 | client_port=NULL | request_time=NULL"},
		{Lines: googleStart + `"textPayload":"started"}`, Want: "the object is no LogEntry"},
	},
	"cloudfront-v2": {
		{
			Lines: "#Fields: date time x-edge-location asn timestamp(ms) cs-uri-stem\n2024-03-05\t10:00:00\tFRA1\t64500\t1709632800421\t/a%2520b",
			Want:  "ts=2024-03-05 10:00:00.421 | url=/a%20b | extra=asn=64500",
		},
		{Lines: "#Fields: timestamp(ms) c-ip\n1709632800421\t::1", Want: "ts=2024-03-05 10:00:00.421 | client=::1 | extra=NULL"},
		{Lines: "timestamp DistributionId date c-ip\n1709632800 E1 2024-03-05 ::1", Want: "ts=2024-03-05 10:00:00 | client=::1 | extra=DistributionId=E1 date=2024-03-05"},
		{Lines: "x-edge-location\tdate\ttime\nFRA1\t2024-03-05\t10:00:00", Want: "ts=2024-03-05 10:00:00 | edge_location=FRA1"},
	},
	"cloudfront-json": {
		{
			Lines: `{"date":"2024-03-05","time":"10:00:00","x-edge-location":"FRA1","timestamp(ms)":"1709632800421","cs-uri-stem":"/a%2520b","cs-uri-query":"q","cs(Cookie)":"a=%22","cs(Referer)":"-","asn":"1"}`,
			Want:  `ts=2024-03-05 10:00:00.421 | url=/a%20b?q | cookie=a=" | referer=NULL | extra={"asn":"1"}`,
		},
		{Lines: `{"timestamp":1709632800,"date":"2024-03-05","time":"10:00:00","x-edge-location":"FRA1"}`, Want: `ts=2024-03-05 10:00:00 | extra={"timestamp":1709632800}`},
		{Lines: `{"timestamp":1709632800,"x-host-header":"h"}`, Want: "ts=2024-03-05 10:00:00 | host=h | extra=NULL"},
		{Lines: `{"timestamp(ms)":1709632800421,"speed":3}`, Want: "the object lacks a time, or keys like x-edge-location"},
	},
	"nginx-json": {
		{Lines: `{"time_iso8601":"2024-03-05T10:00:00+00:00","path":"/f","query_string":"?x=1","status":200}`, Want: "url=/f?x=1"},
		{
			Lines: `{"time_local":"05/Mar/2024:10:00:00 +0100","remote_addr":"::1","remote_user":"","request":"GET /\x22 HTTP/1.1","request_method":"GET","uri":"/b","status":"200",` +
				`"body_bytes_sent":5,"bytes_sent":"90","http_referer":"-","http_user_agent":"\xC3\xA9\"","request_time":0.003,"upstream_status":"502, 200","x":"\x22"}`,
			Want: `ts=2024-03-05 09:00:00 | client=::1 | remote_user=NULL | method=GET | url=/" | protocol=HTTP/1.1 | status=200 | bytes=5 | referer=NULL | user_agent=é" | ` +
				`request_time=0.003 | upstream_status=502, 200 | extra={"uri":"/b","bytes_sent":"90","x":"\""}`,
		},
		{
			Lines: `{"time":"2024-03-05T10:00:00+00:00","msec":"1709632800.120","http_x_forwarded_for":"192.0.2.1, ::1","uri":"/a","args":"b","status":200,"http_user_agent":""}`,
			Want:  `ts=2024-03-05 10:00:00.12 | client=192.0.2.1 | url=/a?b | user_agent=NULL | extra={"time":"2024-03-05T10:00:00+00:00"}`,
		},
		{Lines: `{"time_iso8601":"2024-03-05T10:00:00Z","request":"","status":400,"status":401}`, Want: `url=NULL | status=400 | extra={"status":401}`},
		{Lines: helpDeskLine, Want: "the object lacks a time, a status"},
	},
}

func TestMakersLogs(t *testing.T) { formattest.CheckLogs(t, makersCases) }

func TestMakersLogsAreDetectedAndDoNotAllocate(t *testing.T) {
	for name, cases := range makersCases {
		for _, c := range cases {
			if !strings.Contains(c.Want, "=") {
				continue
			}
			if got := detected(c.Lines + "\n"); got != name {
				t.Errorf("%s\n got %s, want %s", c.Lines, got, name)
			}
			reader := formattest.MustFormat(t, name, "UTC").NewReader()
			var last []byte
			for line := range strings.Lines(c.Lines) {
				last = []byte(line)
				_, _ = reader.Parse(last)
			}
			if allocations := testing.AllocsPerRun(3, func() { _, _ = reader.Parse(last) }); allocations > 0 {
				t.Errorf("%s\n allocates %v times", c.Lines, allocations)
			}
		}
	}
}

func TestOtherJSONIsNoAccessLog(t *testing.T) {
	const nginxLine = `{"time_iso8601":"2024-03-05T10:00:00Z","remote_addr":"::1","request":"GET / HTTP/1.1","status":200}`
	for _, c := range []struct {
		line, want string
		fields     []string
	}{
		{helpDeskLine, "json", nil},
		{`{"time":"2024-03-05T10:00:00Z","remote_addr":"::1","request":"a new chair","status":"open"}`, "json", nil},
		{`{"time":"2024-03-05T10:00:00Z","remote_addr":"::1","request":{"id":1},"status":200}`, "json", nil},
		{nginxLine, "json", []string{"remote_addr", "status"}},
		{nginxLine, "nginx-json", []string{"client", "status"}},
	} {
		r, err := registry.Infer(specs.InputFormat{Format: registry.Auto, Fields: c.fields}, []byte(c.line+"\n"))
		if err != nil || r.Format != c.want {
			t.Errorf("%s with the fields %q: got %s, %v", c.line, c.fields, r.Format, err)
		}
	}
}

func FuzzMakersLogs(f *testing.F) {
	names := slices.Sorted(maps.Keys(makersCases))
	for i, name := range names {
		for _, c := range makersCases[name] {
			for line := range strings.SplitSeq(c.Lines, "\n") {
				f.Add(uint8(i), []byte(line))
			}
		}
	}
	f.Fuzz(func(t *testing.T, i uint8, line []byte) {
		formattest.CheckAnyLine(t, formattest.MustFormat(t, names[int(i)%len(names)], "UTC"), line)
	})
}

func TestAQuoteInAHeaderDoesNotHideTraefik(t *testing.T) {
	line := func(agent string) string {
		return clfStart + ` "GET / HTTP/1.1" 200 5 "-" "` + agent + `" 3 "r" "s" 0ms` + "\n"
	}
	got, err := registry.Infer(specs.InputFormat{Format: registry.Auto}, []byte(line("a")+line(`a" "b`)+line("b")))
	if err != nil || got.Format != "traefik" {
		t.Errorf("the format is %q: %v", got.Format, err)
	}
}
