package custom_test

import (
	"testing"

	"stageload/stage/specs"
	"stageload/transform/logformat/formattest"
	"stageload/transform/logformat/registry"
)

func templateReading(config string) specs.InputFormat {
	return specs.InputFormat{Format: specs.FormatTemplate, LogFormat: config, Timezone: "Europe/Berlin"}
}

func TestEveryWayToPasteAFormat(t *testing.T) {
	c := formattest.LogCase{Lines: `::1 ` + formattest.Time + ` "GET /a HTTP/1.1" 200 "a \"b\""`, Want: `client=::1 | ts=2024-03-05 10:00:00 | url=/a | status=200 | user_agent=a "b" | extra=NULL`}
	for _, config := range []string{
		`$remote_addr [$time_local] "$request" $status "$http_user_agent"`,
		`${remote_addr} [$time_local] "$request" $status "$http_user_agent";`,
		`'$remote_addr [$time_local] "$request" $status "$http_user_agent"'`,
		`main '$remote_addr [$time_local] ' '"$request" $status "$http_user_agent"';`,
		`escape=json "$remote_addr [$time_local] \"$request\" $status \"$http_user_agent\""`,
		"# ours\r\n  log_format  main  escape=default\r\n '$remote_addr [$time_local] ' # it's the start\r\n\t'\"$request\" $status '\r\n '\"$http_user_agent\"' ; # done\r\n",
		`%h %t "%r" %>s "%{User-Agent}i"`,
		`%a %t \"%r\" %s \"%!200,304{User-agent}i\"`,
		`"%h %t \"%r\" %>s \"%{User-Agent}i\"" mine`,
		"LogFormat \"%h %t \\\"%r\\\" \\\n%>s \\\"%{User-Agent}i\\\"\" mine\n",
		`CustomLog "${APACHE_LOG_DIR}/a.log" "%h %t \"%r\" %>s \"%{User-Agent}i\"" env=!quiet`,
	} {
		t.Run(config, func(t *testing.T) { c.Check(t, templateReading(config)) })
	}
}

var templateCases = []struct {
	config string
	formattest.LogCase
}{
	{`"$host" "$status"`, formattest.LogCase{Lines: `"a b" "200"`, Want: "host=a b | status=200 | ts=absent"}},
	{`"%v" "%s"`, formattest.LogCase{Lines: `"a b" "200"`, Want: "server_name=a b | status=200"}},
	{`$time_local $request $status`, formattest.LogCase{Lines: `05/Mar/2024:10:00:00 +0000 GET / HTTP/1.1 200 x y`, Want: "url=/ | status=200 | extra=x y"}},
	{`$remote_addr:$remote_port\t$msec`, formattest.LogCase{Lines: "2001:db8::1:4000\t1709632800.120", Want: "client=2001:db8::1 | remote_port=4000 | ts=2024-03-05 10:00:00.12"}},
	{`$msec $time_iso8601 $bytes_sent $body_bytes_sent`, formattest.LogCase{Lines: "1.5 2024-03-05T10:00:00+02:00 9 5", Want: "ts=2024-03-05 08:00:00 | msec=1.5 | bytes=5 | bytes_sent=9"}},
	{`$http_x_forwarded_for $upstream_status $id`, formattest.LogCase{Lines: "a, b 502, 404 : 200 7", Want: "client=a | http_x_forwarded_for=a, b | upstream_status=502, 404 : 200 | id_2=7"}},
	{`$uri $args`, formattest.LogCase{Lines: "/a b=1", Want: "url=/a?b=1 | args=absent"}},
	{`$uri $args $request_uri`, formattest.LogCase{Lines: "/a b=1 /c", Want: "url=/c | uri=/a | args=b=1"}},
	{`$uri "$request" $request_method`, formattest.LogCase{Lines: `/a "GET /b HTTP/1.1" PUT`, Want: "url=/b | uri=/a | method=GET | request_method=PUT"}},
	{`$scheme://$host$request_uri $status`, formattest.LogCase{Lines: "https://h/a?b 200", Want: "scheme=https | url=h/a?b"}},
	{`escape=json '{"u":"$uri","n":"$request_length"}'`, formattest.LogCase{Lines: `{"u":"/\u001b\"\\","n":""}`, Want: "url=/\x1b\"\\ | request_length=NULL"}},
	{`escape=none '"$http_user_agent"'`, formattest.LogCase{Lines: `"a\x41 "b"c\"`, Want: `user_agent=a\x41 "b"c\`}},
	{`%m %U%q %H %D %{ms}T %{X-Id}o 100%%`, formattest.LogCase{Lines: "GET /a?b HTTP/1.1 7 8 x 100%", Want: "url=/a?b | request_time_us=7 | request_time_ms=8 | sent_http_x_id=x"}},
	{`%s %>s`, formattest.LogCase{Lines: "302 200", Want: "status=200 | status_2=302"}},
	{`%{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t %h`, formattest.LogCase{Lines: "05/Mar/2024 10:00:00.250 -0100 a", Want: "ts=2024-03-05 11:00:00.25 | client=a"}},
	{`%{%F}t %{%T}t %h`, formattest.LogCase{Lines: "2024-03-05 10:00:00 a", Want: "ts=2024-03-05 09:00:00 | client=a"}},
	{`%{end:usec}t`, formattest.LogCase{Lines: "1709632800000001", Want: "ts=2024-03-05 10:00:00.000001"}},
	{`%{%T}t %h`, formattest.LogCase{Lines: "10:00:00 a", Want: "ts=absent | time=10:00:00"}},
	{`$remote_addr [$time_local]`, formattest.LogCase{Lines: "a b", Want: `" [" does not follow remote_addr`}},
	{`$remote_addr [$time_local]`, formattest.LogCase{Lines: "vhost a " + formattest.Time, Want: "remote_addr has a space"}},
	{` - [] ""`, formattest.LogCase{Lines: "", Want: "--log-format: it has no variable"}},
	{`%h %J`, formattest.LogCase{Lines: "", Want: "--log-format: %J is no directive"}},
	{`log_format main '$status;`, formattest.LogCase{Lines: "", Want: "--log-format: no format in matching quotes"}},
	{`log_format main escape=xml '$status';`, formattest.LogCase{Lines: "", Want: "--log-format: nginx has no escape=xml"}},
}

func TestTemplates(t *testing.T) {
	for _, c := range templateCases {
		t.Run(c.config, func(t *testing.T) { c.Check(t, templateReading(c.config)) })
	}
}

func FuzzTemplate(f *testing.F) {
	for _, c := range templateCases {
		f.Add(c.config, []byte(c.Lines))
	}
	f.Fuzz(func(t *testing.T, config string, line []byte) {
		if format, err := registry.New(specs.InputFormat{Format: specs.FormatTemplate, LogFormat: config}); err == nil {
			formattest.CheckAnyLine(t, format, line)
		}
	})
}
