package useragent

import (
	"fmt"
	"sync"
	"testing"

	"github.com/ua-parser/uap-go/uaparser"
)

var agents = []string{
	"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36",
	"Mozilla/5.0 (Linux; Android 14; SM-S921B) AppleWebKit/537.36 (KHTML, like Gecko) SamsungBrowser/25.0 Chrome/121.0.0.0 Mobile Safari/537.36",
	"Mozilla/5.0 (Macintosh; Intel Mac OS X 10.15; rv:133.0) Gecko/20100101 Firefox/133.0",
	"Mozilla/5.0 (compatible; MSIE 9.0; Windows NT 6.1; Trident/5.0)", "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)",
	"Opera/9.80 (J2ME/MIDP; Opera Mini/9.80; U; en) Presto/2.5.25 Version/10.54", "Shop/42 CFNetwork/1496.0.7 Darwin/23.5.0", "SOME-CRAWLER", "Wget/1.21", "\xff",
}

var library = sync.OnceValues(func() (*uaparser.Parser, error) { return uaparser.New() })

// FuzzRules checks that skipping rules by their words changes none of the library's answers.
func FuzzRules(f *testing.F) {
	for _, agent := range agents {
		f.Add(agent)
	}
	f.Fuzz(func(t *testing.T, agent string) {
		parser, _ := library()
		client := parser.Parse(agent)
		got, want := [...]string{browser(agent), system(agent), allRules().devices.family(agent)}, [...]string{client.UserAgent.Family, client.Os.Family, client.Device.Family}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestCachesAreBounded(t *testing.T) {
	question := newQuestion(func(agent string) string { return agent })
	reader := question.NewReader()
	for n := range sharedAgents + 10 {
		if agent := fmt.Sprint("agent ", n); reader.Read([]byte(agent)) != agent {
			t.Fatalf("%s has another's answer", agent)
		}
	}
	if len(reader.answers) > ownAgents || question.answers().Len() > sharedAgents {
		t.Errorf("the caches hold %d and %d", len(reader.answers), question.answers().Len())
	}
}

func BenchmarkNewAgent(b *testing.B) {
	allRules()
	for b.Loop() {
		isBot(agents[0])
	}
}
