package funcs_test

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"stageload/stage/specs"
	"stageload/transform/shape/funcs"
	"stageload/transform/shape/funcs/geoip/geoiptest"
)

const (
	null   = "NULL"
	fails  = "an error"
	chrome = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36"
	iPhone = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1"
)

var (
	cities = geoiptest.Database{Type: "GeoLite2-City", Networks: []geoiptest.Network{
		{Prefix: "192.0.2.0/24", Country: "FR"},
		{Prefix: "198.51.100.0/24", Country: "CH", City: "Zürich"},
		{Prefix: "2001:db8::/32", Country: "JP", City: "Osaka"},
	}}
	systems = geoiptest.Database{Type: "GeoLite2-ASN", OnlyIPv4: true, Networks: []geoiptest.Network{{Prefix: "198.51.100.0/24", ASN: 4200000000}}}
)

func writeKey(t *testing.T, key string) string {
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, []byte(key), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func newEnv(t *testing.T, files *funcs.Files, functions ...string) *funcs.Env {
	env, err := files.Env(functions, "stage", specs.Resources{})
	if err != nil {
		t.Fatal(err)
	}
	return env
}

// bind takes a function's name and constants, such as "mask_ip 24 48".
func bind(env *funcs.Env, call string) (funcs.Func, funcs.Call, error) {
	words := strings.Split(call, " ")
	f, _ := funcs.Lookup(words[0])
	consts := make([]funcs.Constant, len(words)-1)
	for i, word := range words[1:] {
		consts[i].Text = []byte(word)
		_, _ = fmt.Sscan(word, &consts[i].Int)
	}
	bound, err := f.Bind(env, consts)
	return f, bound, err
}

func show(kind funcs.Kind, v funcs.Value, err error) string {
	switch {
	case err != nil:
		return fails
	case v.Null:
		return null
	case kind == funcs.Int:
		return fmt.Sprint(v.Int)
	case kind == funcs.Bool:
		return fmt.Sprint(v.Bool)
	case v.Text == nil:
		return "nil text"
	case kind == funcs.Bytes:
		return hex.EncodeToString(v.Text)
	default:
		return string(v.Text)
	}
}

// results has pairs of an argument and its result. The first of each must not allocate.
var results = map[string][][2]string{
	"url_path": {
		{"/a/b%2Fc?x=1#f", "/a/b%2Fc"}, {"https://u@Example.com:8443/a?b", "/a"}, {"http://example.com?a=/b", ""}, {"//wp-admin/x", "//wp-admin/x"},
		{"example.com:443", null}, {"*", "*"}, {"/%zz%", "/%zz%"}, {"/a#b?c", "/a"}, {"GET /a b?c HTTP/1.1", "/a b"}, {"a=1&b=/c", null},
		{"/r/http://other/x", "/r/http://other/x"}, {"photos/a.jpg", "photos/a.jpg"}, {"", ""},
	},
	"url_query": {{"/a?x=1&y=%zz#f", "x=1&y=%zz"}, {"/a", null}, {"/a?", ""}, {"/a#b?c", null}, {"a=1&next=/b?c", "a=1&next=/b?c"}, {"POST /a?b HTTP/2.0", "b"}},
	"url_host": {
		{"https://u:p@Example.COM:8443/a", "example.com"}, {"example.com:443", "example.com"}, {"[2001:db8::1]:443", "2001:db8::1"}, {"/a", null},
		{"//a/b", null}, {"/a?u=http://b/", null}, {"android-app://com.example.mail/", "com.example.mail"}, {"CONNECT a.test:443 HTTP/1.1", "a.test"}, {"*", null},
	},
	"url_param q": {
		{"/s?a=1&q=caf%C3%A9+noir&q=2", "café noir"}, {"/s?%71=1", "1"}, {"/s?Q=1&qq=2", null}, {"/s?q", ""}, {"/s?q=100%&b", "100%"}, {"q=1", "1"},
		{"/s?a=1;q=2;b=3", "2"}, {"/s?q=400;700", "400;700"}, {"/s#q=1", null}, {"/s?q=a=b#c", "a=b"}, {"/s?a=1&amp;q=2", "2"},
	},
	"url_without token key[]": {
		{"/a?x=%zz&token=S&y=+", "/a?x=%zz&y=+"}, {"/a?token=S", "/a"}, {"/a?token=S&x=1", "/a?x=1"}, {"/a?token=S&key=S&token=S#f", "/a#f"},
		{"/a?TOKEN=S&%74ok%65n=S&token[]=S&token%5B0%5D=S&token&key=&x", "/a?x"}, {"/a?x=1;token=S;y=2", "/a?x=1;y=2"}, {"/a?token=S;S S?S&x", "/a?x"},
		{"/a;token=S/b;v=1;token=S?x=1", "/a/b;v=1?x=1"}, {"/a#token=S&state=1", "/a#state=1"}, {"/a&token=S/S", "/a"},
		{"/in?next=/a?token=S&x=1", "/in?next=/a?x=1"}, {"/in?next=%2Fa%3Ftoken%3DS%26b%3D1%26key%255B%255D%3DS&x=1", "/in?next=%2Fa%3Fb%3D1&x=1"},
		{"/a?token=S%26S&x=1", "/a?x=1"}, {"token=S&x=1", "x=1"}, {"token=S", ""}, {"GET /a?token=S HTTP/1.1", "GET /a HTTP/1.1"},
		{"/token?tokens=1&my_token=2&x=token&&#token", "/token?tokens=1&my_token=2&x=token&&#token"}, {"token", "token"}, {"/a?", "/a?"},
	},
	"mask_ip 24 48": {
		{"198.51.100.7", "198.51.100.0"}, {"198.51.100.7:443", "198.51.100.0"}, {"2001:DB8:1:2::7", "2001:db8:1::"}, {"[2001:db8:1:2::7]:443", "2001:db8:1::"},
		{"2001:db8:1:2::7:54321", "2001:db8:1::"}, {"fe80::1%eth0", "fe80::"}, {"[fe80::1%25eth0]:80", "fe80::"}, {"::ffff:198.51.100.7", "::ffff:198.51.100.0"},
		{"::ffff:198.51.100.7:80", "::ffff:198.51.100.0"}, {"2002:c633:6407::1", "2002:c633:6400::"},
		{"198.51.100.7,host-7.example.com, ::1", "198.51.100.0, unknown, ::"}, {"7.100.51.198.example.com", null}, {"unix:", null}, {"a, b", null}, {"", null},
	},
	"mask_ip 0 128": {{"198.51.100.7", "0.0.0.0"}, {"2001:db8::7", "2001:db8::7"}},
	// Test case 1 of RFC 4231.
	"hmac":    {{"Hi There", "b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7"}, {"", ""}},
	"country": {{"198.51.100.7", "CH"}, {"::ffff:192.0.2.1", "FR"}, {"[2001:db8::1]:443", "JP"}, {"192.0.2.1, 198.51.100.7", "FR"}, {"203.0.113.1", null}, {"unix:", null}},
	"city":    {{"198.51.100.7", "Zürich"}, {"192.0.2.1", null}},
	"asn":     {{"198.51.100.7", "4200000000"}, {"::ffff:198.51.100.7", "4200000000"}, {"2001:db8::1", null}},
	"browser": {{chrome, "Chrome"}, {chrome + " Edg/131.0.0.0", "Edge"}, {iPhone, "Mobile Safari"}, {"curl/8.5.0", "curl"}, {"?", "Other"}, {"-", null}},
	"os":      {{chrome, "Windows"}, {iPhone, "iOS"}, {strings.ReplaceAll(iPhone, " ", "+"), "iOS"}, {"curl/8.5.0", "Other"}, {"", null}},
	"is_bot": {
		{chrome, "false"}, {iPhone, "false"}, {"Shop/4.2 (iPhone; iOS 17.5; Scale/3.00)", "false"},
		{"Mozilla/5.0 (Linux; Android 10; CUBOT X30) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Mobile Safari/537.36", "false"},
		{"Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", "true"},
		{"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)", "true"},
		{"Mozilla/5.0 (Linux; Android 5.0) AppleWebKit/537.36 (KHTML, like Gecko) Mobile Safari/537.36 (compatible; Bytespider; spider-feedback@bytedance.com)", "true"},
		{"Mozilla/5.0 (compatible; Yahoo! Slurp; http://help.yahoo.com/help/us/ysearch/slurp)", "true"},
		{strings.Replace(chrome, "Chrome", "HeadlessChrome", 1), "true"}, {"curl/8.5.0", "true"}, {"kube-probe/1.29", "true"}, {"Mozilla/5.0 zgrab/0.x", "true"},
	},
	"unhex": {{"00fF", "00ff"}, {"", ""}, {"abc", fails}, {"0x1f", fails}},
	"uuid": {
		{"6ccd780c-baba-1026-9564-5b8c656024db", "6ccd780cbaba102695645b8c656024db"}, {"6CCD780CBABA102695645B8C656024DB", "6ccd780cbaba102695645b8c656024db"},
		{"{6ccd780c-baba-1026-9564-5b8c656024db}", "6ccd780cbaba102695645b8c656024db"}, {"16ccd780c-baba-1026-9564-5b8c656024db2", fails}, {"6ccd780c", fails}, {"", null},
	},
}

func TestResults(t *testing.T) {
	dir := t.TempDir()
	files := &funcs.Files{
		KeyPath:       writeKey(t, strings.Repeat("\x0b", 20)+"\r\n"),
		DatabasePaths: []string{systems.Write(t, filepath.Join(dir, "asn")), cities.Write(t, filepath.Join(dir, "city"))},
	}
	env := newEnv(t, files, "hmac", "country", "city", "asn")
	geoiptest.Database{}.Write(t, files.DatabasePaths[1]) // as if it were replaced during a run
	tested := map[string]bool{}
	for name, pairs := range results {
		f, call, err := bind(env, name)
		if err != nil {
			t.Fatal(err)
		}
		tested[f.Name] = true
		for _, pair := range pairs {
			if v, err := call([]byte(pair[0])); show(f.Result, v, err) != pair[1] {
				t.Errorf("%s of %q is %q, want %q", name, pair[0], show(f.Result, v, err), pair[1])
			}
		}
		if v, err := call(nil); !v.Null || err != nil {
			t.Errorf("%s of NULL is %v, %v", name, v, err)
		}
		arg := []byte(pairs[0][0])
		if n := testing.AllocsPerRun(10, func() { _, _ = call(arg) }); n > 0 {
			t.Errorf("%s of %q allocates %v times", name, arg, n)
		}
	}
	if len(tested) != len(funcs.All) {
		t.Errorf("only these functions have cases: %v", tested)
	}
}

func TestWrongConstants(t *testing.T) {
	for _, call := range []string{"mask_ip 33 48", "mask_ip 48 24", "mask_ip -1 48", "mask_ip 24 129", "url_param ", "url_without a token=", "url_without a,b", "url_without utm_*"} {
		if _, _, err := bind(nil, call); err == nil {
			t.Errorf("%q is accepted", call)
		}
	}
}

func TestWrongFiles(t *testing.T) {
	dir := t.TempDir()
	asn := systems.Write(t, filepath.Join(dir, "asn"))
	for _, c := range []struct {
		function, key, database, want string
	}{
		{"hmac", "", "", "--hmac-key-file"},
		{"hmac", writeKey(t, "\n"), "", "16 to 4096 bytes"},
		{"hmac", writeKey(t, "SECRET-15-bytes\n"), "", "16 to 4096 bytes"},
		{"hmac", writeKey(t, strings.Repeat("SECRET", 1000)), "", "16 to 4096 bytes"},
		{"hmac", "SECRET-in-place-of-a-path", "", "cannot be read"},
		{"city", "", "", "GeoLite2-City with --geoip"},
		{"city", "", asn, `none of the databases ["GeoLite2-ASN"]`},
		{"asn", "", writeKey(t, "text"), "not a whole .mmdb file"},
	} {
		files := &funcs.Files{KeyPath: c.key, DatabasePaths: strings.Fields(c.database)}
		newEnv(t, files, "url_path") // which reads no file
		_, err := files.Env([]string{c.function}, "stage", specs.Resources{})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%v: %v", c, err)
		}
	}
}

func TestKeyFingerprint(t *testing.T) {
	const key = "0123456789abcdef"
	files := &funcs.Files{KeyPath: writeKey(t, key)}
	env := newEnv(t, files, "hmac")
	if err := newEnv(t, &funcs.Files{KeyPath: writeKey(t, key+"\n")}, "hmac").ChangedSince(env.Resources); err != nil {
		t.Error(err)
	}
	if other, _ := files.Env([]string{"hmac"}, "another stage", specs.Resources{}); other.Resources.Key == env.Resources.Key {
		t.Error("two stages have the same fingerprint")
	}
	if err := newEnv(t, files, "os").ChangedSince(specs.Resources{AgentRules: "older"}); err == nil {
		t.Error("other rules for agents go unnoticed")
	}
}
