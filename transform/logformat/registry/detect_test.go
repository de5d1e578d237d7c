package registry_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"stageload/scripts/loggen"
	"stageload/stage/specs"
	"stageload/transform/logformat/formattest"
	"stageload/transform/logformat/registry"
)

// detected returns the name of a sample's format, or the error.
func detected(sample string) string {
	r, err := registry.Infer(specs.InputFormat{Format: registry.Auto, Revision: specs.LatestRevision}, []byte(sample))
	if err != nil {
		return err.Error()
	}
	return r.Format
}

func TestDetectWhereverTheSampleEnds(t *testing.T) {
	for _, format := range loggen.Formats() {
		log := generated(format, 4)
		for end := bytes.LastIndexByte(log[:len(log)-1], '\n'); end <= len(log); end += 37 {
			if got := detected(string(log[:end])); got != format {
				t.Fatalf("%s, cut at byte %d: got %s", format, end, got)
			}
		}
		if got := detected("\uFEFF" + strings.ReplaceAll(string(log), "\n", "\r\n")); got != format {
			t.Errorf("%s, as Windows saves it: got %s", format, got)
		}
	}
}

const (
	combinedLine = formattest.CombinedLine + "\n"
	ingressLine  = formattest.CombinedLine + " 80 0.030 [web] [] a:80 9 0.010 200 id\n"
	syslogLine   = "Mar  5 10:00:00 lb cron[1]: ran\n"
)

var detectCases = map[string]string{
	"":                                      "combined",
	"junk\n" + formattest.CombinedLine:      "combined",
	syslogLine + ingressLine:                "ingress-nginx",
	ingressLine + combinedLine:              "combined",
	formattest.CombinedLine + " 80 0.030\n": "combined",
	"#Fields: date time c-ip\n":             "w3c",
	formattest.IISLine:                      "w3c",
	formattest.Time + ` ::1 TLSv1.3 AES "GET / HTTP/1.1" 5`: specs.FormatTemplate,
	`{"ts":1709632800,"msg":"hello"}`:                       "json",
	"Name;Price\r\nTea;1,5\r\n":                             "csv",
	"id,note\n1,\"a\nb\"\n2,\"cut":                          "csv",
	"id\tnote, long\n1\ta, b\n":                             "tsv",

	syslogLine + syslogLine + combinedLine:                                     "only 1 of the first 3 lines are combined",
	"web.example 192.0.2.1 - " + formattest.Time + formattest.Tail:             `"192.0.2.1" as its identity`,
	"192.0.2.9 " + combinedLine:                                                `"192.0.2.9" as its virtual host`,
	"0.227 - - " + formattest.Time + formattest.Tail:                           `"0.227" as its client`,
	"::1 - - " + formattest.Time + ` "GET / HTTP/1.1" 5120 200`:                `"5120" as its status`,
	"::1 - - " + formattest.Time + ` "shop.example" 200 5`:                     `"shop.example" as its request`,
	"::1 - - " + formattest.Time + ` "GET / HTTP/1.1" 200 0.003`:               `"0.003" as its size`,
	"::1 - - " + formattest.Time + ` "GET / HTTP/1.1" 200 5 "Mozilla/5.0" "-"`: `"Mozilla/5.0" as its referer`,
	"::1 - - " + formattest.Time + ` "\x16\x03\x01" 200 5`:                     "combined",
	"::1 - - " + formattest.Time + ` "quit" 400 5`:                             "combined",
	"web.example - - " + formattest.Time + formattest.Tail:                     "combined",

	"some words\nand more of them\n":                                 "one column",
	"Dear all, hello\nthis is a letter\nand no table\nof any kind\n": "--format",
	"1,tea\n2,milk\n":               "not a header",
	"country,2023,2024\nPeru,1,2\n": "csv",
	strings.Repeat("2024-03-05 10:00:00,123 INFO started\n", 3):        "--log-format",
	strings.Repeat("192.0.2.1|GET /|Mozilla (KHTML, like Gecko)\n", 3): "--log-format",
	strings.Repeat("level=info msg=a,b\n", 3):                          "--log-format",
	"[\n {\"a\": 1,\n  \"b\": 2}\n]\n":                                 "one object on each line",
	"\xFF\xFEa\x00,\x00b\x00\n\x00":                                    "UTF-16",
	"PK\x03\x04\x00\x00":                                               "binary",
}

func TestDetect(t *testing.T) {
	for sample, want := range detectCases {
		got := detected(sample)
		if isName := want == specs.FormatTemplate || slices.Contains(registry.Names(), want); isName && got != want || !strings.Contains(got, want) {
			t.Errorf("%q\n got %s\nwant %s", sample, got, want)
		}
	}
}

func FuzzDetect(f *testing.F) {
	for sample := range detectCases {
		f.Add([]byte(sample))
	}
	f.Fuzz(func(t *testing.T, sample []byte) {
		if r, err := registry.Infer(specs.InputFormat{Format: registry.Auto}, sample); err == nil {
			if _, err := registry.New(r); err != nil || r.Format == "mysql" {
				t.Fatalf("chose %+v: %v", r, err)
			}
		}
	})
}
