package custom_test

import (
	"testing"

	"stageload/stage/specs"
	"stageload/transform/logformat/formattest"
	"stageload/transform/logformat/registry"
)

var patternCases = map[string]formattest.LogCase{
	`^\[(?P<ts>.*?)\] (\w+) (?<status>\S+)(?: (?P<note>.*))?`: {Lines: "[2024-03-05 10:00:00,5] x -", Want: "ts=2024-03-05 09:00:00.5 | status=NULL | note=NULL | url=absent"},
	`a=(?P<n>\d+)|b=(?P<n>\d+)`:                               {Lines: "a=1", Want: "n=1 | ts=absent"},
	`(?P<ts>\S+)`:                                             {Lines: "20240305", Want: "the time"},
	`^(?P<n>\d+)$`:                                            {Lines: "x", Want: "the line does not match --pattern"},
	`(\d+)`:                                                   {Lines: "", Want: "--pattern has no named group"},
	`(?P<n>a)(?=b)`:                                           {Lines: "", Want: "--pattern is not in Go's syntax"},
}

func TestPatterns(t *testing.T) {
	for expression, c := range patternCases {
		c.Check(t, specs.InputFormat{Format: specs.FormatPattern, Pattern: expression, Timezone: "Europe/Berlin"})
	}
}

func FuzzPattern(f *testing.F) {
	for expression, c := range patternCases {
		f.Add(expression, []byte(c.Lines))
	}
	f.Fuzz(func(t *testing.T, expression string, line []byte) {
		if format, err := registry.New(specs.InputFormat{Format: specs.FormatPattern, Pattern: expression}); err == nil {
			formattest.CheckAnyLine(t, format, line)
		}
	})
}
