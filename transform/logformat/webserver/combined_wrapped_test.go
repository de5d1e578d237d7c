package webserver_test

import (
	"testing"

	"stageload/stage/specs"
	"stageload/transform/logformat/registry"
)

func TestCombinedTakesNoWrapperForAHost(t *testing.T) {
	format, err := registry.New(specs.InputFormat{Format: "combined", Revision: 1})
	if err != nil {
		t.Fatal(err)
	}
	reader := format.NewReader()
	for start, isWrapped := range map[string]bool{
		"2025-03-04T09:00:01.123456789Z 192.0.2.1 - -": true,
		"[pod/web/nginx] 192.0.2.1 - -":                true,
		"[pod/web/nginx] 192.0.2.1 -":                  true,
		"web-1  | - -":                                 true,
		"<190>192.0.2.1 - -":                           true,
		"nginx: 192.0.2.1 - -":                         true,
		"example.com:443 192.0.2.1 - -":                false,
		"2025.example proxy.example - ann":             false,
		"[2001:db8::1]:80 - ann":                       false,
	} {
		line := []byte(start + ` [05/Mar/2024:10:00:00 +0000] "GET / HTTP/1.1" 200 5` + "\n")
		if _, err := reader.Parse(line); err != nil {
			t.Errorf("%s: %v", start, err)
		} else if err := reader.Review(line, nil); (err != nil) != isWrapped {
			t.Errorf("%s: got %v", start, err)
		}
	}
}
