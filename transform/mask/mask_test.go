package mask_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stageload/scripts/loggen"
	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/mask"
	"stageload/transform/shape"
	"stageload/transform/shape/funcs"
)

// job masks records that have some fields. It has a column for each, less those with the value "-", and for each other value.
type job struct {
	spec      specs.Spec
	format    logformat.Format
	rules     *mask.Rules
	evaluator *shape.Evaluator
	masker    *mask.Masker
	places    []int
}

func newJob(t testing.TB, isLog bool, fields []string, values ...string) (*job, error) {
	t.Helper()
	j := &job{format: logformat.Format{Tabular: !isLog}}
	for _, name := range fields {
		j.format.Columns = append(j.format.Columns, shards.Column{Name: name, Type: shards.MediumText})
	}
	names, expressions := slices.Clone(fields), map[string]string{}
	for _, value := range values {
		name, expression, _ := strings.Cut(value, ": ")
		if expressions[name] = expression; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		source := specs.Source{Value: expressions[name]}
		if source.Value == "" {
			source.Field = name
		}
		if source.Value != "-" {
			j.spec.Layout.Columns, j.spec.Sources = append(j.spec.Layout.Columns, shards.Column{Name: name, Type: shards.MediumText}), append(j.spec.Sources, source)
		}
	}
	files := &funcs.Files{KeyPath: filepath.Join(t.TempDir(), "key")}
	check(t, os.WriteFile(files.KeyPath, []byte("0123456789abcdef"), 0o600))
	env, err := keyEnv(files)
	check(t, err)
	j.evaluator, err = shape.New(j.spec, j.format, env)
	check(t, err)
	for column, source := range j.spec.Sources {
		place := slices.Index(fields, source.Field)
		if source.Value != "" {
			place, _ = j.evaluator.Field(column)
		}
		j.places = append(j.places, place)
	}
	if j.rules, err = mask.Find(j.spec, j.format); err != nil {
		return nil, err
	}
	j.masker, err = j.rules.NewMasker(env, j.places)
	return j, err
}

var sharedEnv *funcs.Env // as a key's fingerprint is slow

func keyEnv(files *funcs.Files) (env *funcs.Env, err error) {
	if sharedEnv == nil {
		sharedEnv, err = files.Env([]string{"hmac"}, "test", specs.Resources{})
	}
	return sharedEnv, err
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (j *job) apply(t testing.TB, record logformat.Record) logformat.Record {
	shaped, err := j.evaluator.Shape(record)
	if err == nil && j.masker != nil {
		_, err = j.masker.Apply(shaped)
	}
	if err != nil {
		t.Fatal(err)
	}
	return shaped
}

func (j *job) row(t testing.TB, values map[string]string) map[string]string {
	record := make(logformat.Record, len(j.format.Columns))
	for i, c := range j.format.Columns {
		if value, ok := values[c.Name]; ok {
			record[i] = []byte(value)
		}
	}
	shaped, row := j.apply(t, record), map[string]string{}
	for column, place := range j.places {
		if shaped[place] != nil {
			row[j.spec.Layout.Columns[column].Name] = string(shaped[place])
		}
	}
	return row
}

func pseudonymOf(t *testing.T, text string) string {
	j, err := newJob(t, false, []string{"a"}, "a: hmac(a)")
	check(t, err)
	return j.row(t, map[string]string{"a": text})["a"]
}

const (
	maskClient  = "client: mask_ip(client, 24, 48)"
	removeToken = `url: url_without(url, "token")`
)

// Each cell is "column | as logged | as stored", where <text> is the pseudonym of text. Without its last part it must stay as it is.
var rowCases = []struct {
	name   string
	isData bool
	values []string
	cells  []string
}{
	{name: "IPv4", values: []string{maskClient, "first_hop: split(client_list, ',')[0]", "wide: mask_ip(client, 16, 32)"}, cells: []string{
		"client | 203.0.113.77 | 203.0.113.0",
		"client_list | 198.51.100.9, 203.0.113.77:4711,[2001:db8:a:b::9]:80 | 198.51.100.0, 203.0.113.0:4711,[2001:db8:a::]:80",
		"first_hop |  | 198.51.100.0", "wide |  | 203.0.0.0",
		`extra | "for=198.51.100.9;by=_x" at 12:30:45 Chrome/120.1.2.3 ip/203.0.113.77 1.2.3.4.5. | "for=198.51.100.0;by=_x" at 12:30:45 Chrome/120.1.2.3 ip/203.0.113.0 1.2.3.4.5.`,
		`request_headers | {"X-Real-Ip":["\n198.51.100.9"],"Ua":["\"C\";v=\"120.1.2.3\""],"F":["\u0022::ffff:198.51.100.9"]} | {"X-Real-Ip":["\n198.51.100.0"],"Ua":["\"C\";v=\"120.1.2.3\""],"F":["\u0022::ffff:198.51.100.0"]}`,
		`response_headers | {for=#22198.51.100.9#22|10.0.0.9,\x20198.51.100.9} | {for=#22198.51.100.0#22|10.0.0.0,\x20198.51.100.0}`,
		"http_cf_connecting_ip | 198.51.100.9 | 198.51.100.0",
		"url | /a?ip=203.0.113.77&b=203%2E0%2E113%2E77&c=x%20203.0.113.77&d=203.0.113.7&e=1203.0.113.77 | /a?ip=203.0.113.0&b=203.0.113.0&c=x%20203.0.113.0&d=203.0.113.7&e=1203.0.113.77",
		"user_agent | Chrome/120.1.2.3 (from 203.0.113.77.) | Chrome/120.1.2.3 (from 203.0.113.0.)",
		"upstream_addr | 10.1.2.3:8080", "target | 10.1.2.3:80", "host | 10.1.2.3", "http_x_forwarded_host | 10.1.2.3",
	}},
	{name: "an address in host names", values: []string{maskClient}, cells: []string{
		"client | 203.0.113.77 | 203.0.113.0",
		"referer | http://ec2-203-0-113-77.example.net/ip-203-0-113-77 | http://ec2-203-0-113-0.example.net/ip-203-0-113-0",
		"url | /?a=77.113.0.203.bl.example.net&b=203%2D000%2D113%2D077 | /?a=0.113.0.203.bl.example.net&b=203-000-113-000",
		"user_agent | h77-113-0-203.dyn.example.net | h0-113-0-203.dyn.example.net", "request | ::FFFF:cb00:714d | ::ffff:203.0.113.0",
		"extra | 77.113.0.203.in-addr.arpa 9.100.51.198.in-addr.arpa | 0.113.0.203.in-addr.arpa 0.100.51.198.in-addr.arpa",
		"path | /77.113.0.203/77-113-0-203.png/203-0-113-771/9-203-0-113-77/203-0-113-77-9",
	}},
	{name: "an address that looks like a date", values: []string{"client: hmac(client)"}, cells: []string{
		"client | 10.11.12.13 | <10.11.12.13>", "url | /10-11-12-13/10-11-12-13.png/2024-10-11-12-13.tar.gz",
		"referer | //ip-10-11-12-13/10-11-12-13.pod.local | //ip-<10.11.12.13>/<10.11.12.13>.pod.local",
	}},
	{name: "IPv6 in host names", values: []string{maskClient}, cells: []string{
		"client | 2001:db8:a:b::beef | 2001:db8:a::", "referer | //2001-DB8-a-b--beef.example.net/2001-db8-a-b--beef1 | //2001-db8-a--.example.net/2001-db8-a-b--beef1",
		"url | /2001-0db8-000a-000b-0000-0000-0000-beef | /2001-0db8-000a-0000-0000-0000-0000-0000",
		"user_agent | f.e.e.b.0.0.0.0.0.0.0.0.0.0.0.0.b.0.0.0.a.0.0.0.8.b.d.0.1.0.0.2.ip6.arpa | 0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.a.0.0.0.8.b.d.0.1.0.0.2.ip6.arpa",
	}},
	{name: "a mapped address alone", values: []string{maskClient}, cells: []string{"client | 203.0.113.77 | 203.0.113.0", "url | /%3A%3Affff%3Acb00%3A714d | /::ffff:203.0.113.0"}},
	{name: "an address alone", values: []string{maskClient, removeToken}, cells: []string{"client | 203.0.113.77 | 203.0.113.0", "url | /203.0.113.77 | /203.0.113.0"}},
	{name: "a parameter alone", values: []string{maskClient, removeToken}, cells: []string{"client | ::1 | ::", "url | /", "referer | /?token=x | /"}},
	{name: "IPv6", values: []string{maskClient}, cells: []string{
		"client | 2001:db8:a:b::beef | 2001:db8:a::",
		"referer | /?a=2001%3ADB8%3AA%3AB%3A0%3A0%3A0%3ABEEF&b=2001:db8:a:b::1 | /?a=2001:db8:a::&b=2001:db8:a:b::1",
		"extra | from:2001:db8:1:2:3:4:5:6:54321 std::bad 00:1a:2b:3c:4d:5e 2001:db8:9::1. | from:2001:db8:1:::54321 std::bad 00:1a:2b:3c:4d:5e 2001:db8:9::.",
	}},
	{name: "a host name", values: []string{maskClient}, cells: []string{
		"client | pc7.example.net | NULL", "client_list | pc7.example.net, 10.0.0.9 | masked, 10.0.0.0", "referer | http://pc7.example.net/ | http://masked/", "host | pc7.example.net",
	}},
	{name: "a proxy's client", values: []string{maskClient}, cells: []string{
		"client | 10.0.0.5 | 10.0.0.0", "client_list | 10.0.0.5, 5.6.7.8 | 10.0.0.0, 5.6.7.0", "url | /?ip=5.6.7.8 | /?ip=5.6.7.0", "upstream_addr | 5.6.7.8:80",
		"vhost | 203.0.113.71 | 203.0.113.0", `extra | {"app_version":"4.12.0.17","ip":"4.12.0.17"} | {"app_version":"4.12.0.17","ip":"4.12.0.0"}`,
	}},
	{name: "a forwarded address with its port", values: []string{maskClient}, cells: []string{
		"client | 10.0.0.5 | 10.0.0.0", "client_list | 10.0.0.5 | 10.0.0.0", "vhost | 203.0.113.71:5555 | 203.0.113.0:5555",
	}},
	{name: "a server's address", values: []string{maskClient}, cells: []string{"client | 10.0.0.5 | 10.0.0.0", "client_list | 10.0.0.5 | 10.0.0.0", "vhost | 203.0.113.71:443"}},
	{name: "a repeated parameter", values: []string{removeToken}, cells: []string{
		"url | /a?token=1&q=2&token=abc123 | /a?q=2", `extra | {"token":"abc123"} | {"token":"masked"}`,
	}},
	{name: "a parameter under a nested key", values: []string{removeToken}, cells: []string{
		"url | /a?token=abc123 | /a",
		`extra | {"q":{"token":"abc123","n":1},"l":[{"arg_token":[7]}],"s":"\"token\":"} | {"q":{"token":"masked","n":1},"l":[{"arg_token":"masked"}],"s":"\"token\":"}`,
	}},
	{name: "a blank", values: []string{"client: nil"}, cells: []string{"client | 203.0.113.77 | NULL", "extra | 203.0.113.77 | masked"}},
	{name: "a parameter's own fields", values: []string{`url: url_without(url, "token", "code")`}, cells: []string{
		"url | /s?token=a+b&q=what+is+a+token%3Dfoo&state=token%3Dx%26y%3D1&code=17 | /s?q=what+is+a+token%3Dfoo&state=y%3D1",
		"token | a+b | masked", "code | 200", "user_agent | App token=1 v2",
		`extra | {"x":[{"a":"}"}],"arg_token":"c","token":"a b","code":200,"arg_code":17} | {"x":[{"a":"}"}],"arg_token":"masked","token":"masked","code":200,"arg_code":"masked"}`,
	}},
	{name: "a query's own fields", values: []string{"url: url_path(url)"}, cells: []string{
		"url | /a?email=bob | /a", "arg_email | bob | NULL", `extra | {"arg_email":"bob","args":"bob","q":"email=bob","n":"a=b"} | {"arg_email":"masked","args":"masked","q":"masked","n":"a=b"}`,
	}},
	{name: "a user at the start of a path", values: []string{"remote_user: hmac(remote_user)"}, cells: []string{
		"remote_user | alice | <alice>", "url | /alice/d | /<alice>/d", "referer | https://alice.example.com/~alice | https://alice.example.com/~<alice>", "user_agent | alice/11",
	}},
	{name: "equal text in an export", isData: true, values: []string{"customer: hmac(customer)", "name: hmac(name)", "owner: hmac(owner)", "ip: mask_ip(ip, 24, 48)", `url: url_without(url, "code")`}, cells: []string{
		"customer | 10000002 | <10000002>", "order_id | 10000002", "amount | 10000002.50", "name | Florence | <Florence>", "city | Florence",
		"owner | CUST00001234 | <CUST00001234>", "sku | CUST00001234", "ip | 203.0.113.77 | 203.0.113.0", "gateway_ip | 10.0.0.9", "forwarded_for | 10.0.0.9 | 10.0.0.0",
		"url | /?code=17 | /", "note | failed with code=17 at /a?code=17 | failed with code=17 at /a",
		`extra | {"Name":"Bob","firm":{"name":"Acme"},"town":"Florence"} | {"Name":"<Bob>","firm":{"name":"Acme"},"town":"Florence"}`,
	}},
	{name: "other URLs in an export", isData: true, values: []string{"url: url_path(url)"}, cells: []string{"url | /a?b | /a", "image_url | /i?id=1", "referer | /a?b | /a"}},
	{name: "pseudonyms of addresses", values: []string{"client: hmac(client)"}, cells: []string{
		"client | 203.0.113.77 | <203.0.113.77>", "forwarded_for | 10.0.0.9, 203.0.113.77 | <10.0.0.9>, <203.0.113.77>",
	}},
	{name: "a mask under another name", values: []string{"client: -", "visitor: let c = client; c + user_agent | hmac()"}, cells: []string{
		"client | 203.0.113.77 | NULL", "user_agent | curl", "visitor |  | <203.0.113.77curl>", "remote_ip | 203.0.113.77 | <203.0.113.77>",
	}},
	{name: "a mask of the user's own", values: []string{"client: client[:3]"}, cells: []string{
		"client | 203.0.113.77 | 203", "extra | 10.0.0.9 | masked",
	}},
	{name: "an exception", values: []string{`client: client startsWith "10." ? client : mask_ip(client, 24, 48)`}, cells: []string{
		"client | 10.0.0.9", "extra | 203.0.113.77 | 203.0.113.0",
	}},
	{name: "no mask", values: []string{"client: forwarded_for ?? client", "page: url_without(url, 'token')"}, cells: []string{
		"client | 10.0.0.9 | 203.0.113.77", "forwarded_for | 203.0.113.77", "url | /?token=a", "page |  | /", "referer | /?token=b",
	}},
	{name: "a parameter", values: []string{removeToken, "query: url_query(url)", "next: url_param(url, 'next')"}, cells: []string{
		"url | /a?token=s3cretS3cret9&next=%2Fb%3Ftoken%3Dx | /a?next=%2Fb", "query |  | next=%2Fb", "next |  | /b",
		"referer | https://h/?a=1&TOKEN=x y&token[0]=z&mytoken=1#token=q | https://h/?a=1&mytoken=1",
		"redirect_url | /in?to=%252Fa%253Ftoken%253Dx%252526y%2526b%253D1&tok%65n=x | /in?to=%252Fa%253Fb%253D1",
		"args | token=x&token=y | ", "arg_token | x | NULL",
		`extra | "/a?token=x" cookie="a=1; token=x; b=2" Bearer s3cretS3cret9 | "/a" cookie="a=1;  b=2" Bearer masked`,
		`request_headers | {"Referer":["http:\/\/h\/?token=x\u0026a=1","/?a\u0026token=x"]} | {"Referer":["http:\/\/h\/?a=1","/?a"]}`,
		"response_headers | {/?token=x|h} | {/|h}", "cookie | a=1;+token=x;+b=2 | a=1;+b=2",
	}},
	{name: "a parameter that is no secret", values: []string{`url: url_without(url, "utm_source")`}, cells: []string{
		"url | /?utm_source=newsletter | /", "referer | https://newsletter.example.com/",
	}},
	{name: "a query", values: []string{"url: url_path(url)", "lang: url_param(url, 'lang')"}, cells: []string{
		"url | /a?lang=de&q=x | /a", "lang |  | de", "args | lang=de&q=x | NULL", "referer | https://h/b?q=y#z | https://h/b",
		`extra | "GET /a?q=x HTTP/1.1" why? | "GET /a HTTP/1.1" why?`,
	}},
	{name: "a split", values: []string{"url: url_path(url)", "query: url_query(url)"}, cells: []string{
		"url | /a?q=x | /a", "query |  | q=x", "referer | /b?q=y",
	}},
	{name: "a user", values: []string{"remote_user: hmac(remote_user)"}, cells: []string{
		"remote_user | bob | <bob>", "url | /home/bob/bobsleigh?bob=%62ob | /home/<bob>/bobsleigh?bob=<bob>", "vhost | bob.example.com",
	}},
	{name: "a numbered user", values: []string{"remote_user: hmac(remote_user)"}, cells: []string{
		"remote_user | 5551234567 | <5551234567>", `extra | {"a":5551234567,"b":"5551234567.50","c":1.5551234567} | {"a":"<5551234567>","b":"5551234567.50","c":1.5551234567}`,
	}},
	{name: "a role", values: []string{"remote_user: hmac(remote_user)"}, cells: []string{"remote_user | admin | <admin>", "url | /admin/login"}},
	{name: "an export", isData: true, values: []string{"email: hmac(email)", "name: hmac(name)", "uid: hmac(uid)", "rank: hmac(rank)"}, cells: []string{
		"email | ann@example.com | <ann@example.com>", "name | Paris | <Paris>", "uid | 3f2a9c1e7b4d8a60 | <3f2a9c1e7b4d8a60>", "rank | 42 | <42>",
		"city | Paris", "count | 42", "server_ip | 10.0.0.9",
		"notes | Ann@Example.com, ann%40example.com, joann@example.com | <ann@example.com>, <ann@example.com>, joann@example.com",
		`payload | {"by":"3f2a9c1e7b4d8a60"} | {"by":"<3f2a9c1e7b4d8a60>"}`,
	}},
}

func TestAMaskIsARuleForTheWholeRow(t *testing.T) {
	for _, c := range rowCases {
		t.Run(c.name, func(t *testing.T) {
			var fields []string
			logged, want := map[string]string{}, map[string]string{}
			for _, cell := range c.cells {
				parts := strings.Split(cell, " | ")
				if parts[1] != "" {
					fields, logged[parts[0]] = append(fields, parts[0]), parts[1]
				}
				want[parts[0]] = withPseudonyms(t, parts[len(parts)-1])
			}
			j, err := newJob(t, !c.isData, fields, c.values...)
			check(t, err)
			row := j.row(t, logged)
			for name, value := range want {
				if got, isThere := row[name]; isThere == (value == "NULL") || isThere && got != value {
					t.Errorf("%s is\n%s, want\n%s", name, got, value)
				}
			}
		})
	}
}

func withPseudonyms(t *testing.T, text string) string {
	before, rest, found := strings.Cut(text, "<")
	if !found {
		return text
	}
	inner, rest, _ := strings.Cut(rest, ">")
	return before + pseudonymOf(t, inner) + withPseudonyms(t, rest)
}

func TestWhichFieldsAreMasked(t *testing.T) {
	for values, want := range map[string]string{
		maskClient:                                        "[{client mask_ip(…, 24, 48) true [] false}]",
		"client: -, land: country(client)":                `[{client "masked" true [] false}]`,
		"client: -, net: hmac(mask_ip(client,8,8))":       "[{client hmac(mask_ip(…, 8, 8)) true [] false}]",
		"client: -":                                       "[]",
		"land: country(client), visitor: hmac(client)":    "[] [client]",
		"url: -, path: url_path(url)":                     "[]",
		"email: lower(email)":                             "[]",
		"email: email ?? 'none'":                          "[]",
		"email: int(email) * 2":                           "[]",
		"email: email == 'Y'":                             "[]",
		"email: email[:3]":                                "[{email  false [] false}]",
		"client: hmac(client), ip: client":                "the column ip holds the whole value, which the job masks in client",
		"email: hmac(email), to: email + '!'":             "the column to holds the whole value",
		"url: url_without(url,'a'), n: split(url,'=')[1]": `the column n may cut the parameter a out of url, in which the job masks it; in its value, write url_without(url, "a")`,
		"url: url_without(url,'a'), n: split(url_without(url,'a'),'=')[1]": "[{url  false [a] false}]",
		"url: -, id: hmac(url_param(url,'id'))":                            "[{url  false [id] false}]",
		"url: url_without(url,'a'), a: url_param(url,'A')":                 "the column a holds the parameter a, which the job masks in url",
		"email: hmac(email), mail: upper(email)":                           "the column mail holds the whole value, which the job masks in email",
		"url: url_path(url), q: url_query(email)":                          "the column q holds a URL's query, which the job masks in url",
	} {
		split := strings.Split(values, ", ")
		if values == maskClient {
			split = []string{values}
		}
		j, err := newJob(t, true, []string{"client", "url", "email"}, split...)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(j.rules.Masks, j.rules.Exposed)
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s gives %s, want %s", values, got, want)
		}
	}
}

func TestAMaskNeverChangesAKey(t *testing.T) {
	j, err := newJob(t, false, []string{"id", "mail"}, "mail: hmac(mail)")
	check(t, err)
	j.spec.Layout.PrimaryKey = []string{"id"}
	rules, err := mask.Find(j.spec, j.format)
	check(t, err)
	masker, err := rules.NewMasker(sharedEnv, j.places)
	check(t, err)
	for id, isRefused := range map[string]bool{"ann@example.com": true, "bob@example.com": false} {
		shaped, err := j.evaluator.Shape(logformat.Record{[]byte(id), []byte("ann@example.com")})
		check(t, err)
		if _, err := masker.Apply(shaped); (err != nil) != isRefused {
			t.Errorf("the key %s gives %v", id, err)
		}
	}
}

var logFields = []string{"client", "remote_user", "url", "referer", "user_agent", "extra"}

// Whatever stands around the secrets in a JSON string, they go, and the JSON stays valid.
func FuzzMasks(f *testing.F) {
	for _, seed := range []string{"", "%", "%25", `\`, `"`, "token=", "?token[", "::", "1.", "/?a=%2F%3F", "\x00é"} {
		f.Add(seed, seed)
	}
	j, err := newJob(f, true, logFields, maskClient, removeToken, "remote_user: hmac(remote_user)")
	check(f, err)
	f.Fuzz(func(t *testing.T, before, after string) {
		secrets := []string{"203.0.113.77", "ann@example.com", "s3cret"}
		if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(before+" "+after, secret) }) {
			t.Skip()
		}
		text := before + "  203.0.113.77 ann@example.com /?token=s3cret&" + after
		extra, err := json.Marshal(map[string][]string{"a": {text, after}})
		check(t, err)
		row := j.row(t, map[string]string{"client": secrets[0], "remote_user": secrets[1], "url": after, "referer": text, "user_agent": cmp.Or(before, "-"), "extra": string(extra)})
		for _, secret := range secrets {
			if strings.Contains(row["referer"]+" "+row["extra"], secret) || !json.Valid([]byte(row["extra"])) {
				t.Fatalf("%q gives %q and %s", text, row["referer"], row["extra"])
			}
		}
	})
}

func wideRecord() logformat.Record {
	line := string(loggen.New(loggen.Wide, 1).AppendLine(nil))
	quoted := strings.Split(line, `"`)
	return logformat.Record{[]byte("203.0.113.77"), nil, []byte(quoted[1]), []byte(quoted[3]), []byte(quoted[5]), nil}
}

func TestMaskingAllocatesNothing(t *testing.T) {
	j, err := newJob(t, true, logFields, maskClient, removeToken, "remote_user: hmac(remote_user)")
	check(t, err)
	record := wideRecord()
	record[1], record[3] = []byte("ann@example.com"), []byte("/?to=%2F%3Ftoken%3Dx&ip=203.0.113.77&h=203-0-113-77&u=ann%40example.com")
	record[5] = []byte(`{"a":"12:30:45 2001:db8::1, 9.0.0.10.in-addr.arpa, 10.0.0.9:80"}`)
	if n := testing.AllocsPerRun(20, func() { j.apply(t, record) }); n > 0 {
		t.Errorf("a row takes %v allocations", n)
	}
}

func BenchmarkApply(b *testing.B) {
	j, err := newJob(b, true, logFields, maskClient, removeToken)
	check(b, err)
	shaped := j.apply(b, wideRecord())
	for b.Loop() {
		_, _ = j.masker.Apply(shaped)
	}
}
