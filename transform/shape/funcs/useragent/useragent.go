// Package useragent tells the browser and the system of a User-Agent header by the rules of
// ua-parser, and whether it is a bot's. It loads the rules when they are first needed.
package useragent

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/ua-parser/uap-go/uaparser"
)

const (
	// Other is the browser or the system of an agent that no rule knows.
	Other = "Other"

	// revision counts the changes to what this package adds to the library's rules.
	revision = 1

	// maxAgent is how many bytes of an agent are read. The rules take long on more.
	maxAgent = 512
	// The bounds of the caches, in agents: one for each question, and one in each Reader.
	sharedAgents = 1 << 15
	ownAgents    = 1 << 10
)

// Fingerprint tells the rules of this program from those of other versions.
func Fingerprint() string {
	sum := sha256.Sum256(uaparser.DefinitionYaml)
	return fmt.Sprintf("%x-%d", sum[:6], revision)
}

// Question is one thing to ask about agents. It remembers its latest answers for all goroutines.
type Question[T string | bool] struct {
	ask     func(agent string) T
	answers func() *lru.Cache[string, T]
}

// The questions.
var (
	Browser = newQuestion(browser)
	OS      = newQuestion(system)
	IsBot   = newQuestion(isBot)
)

func newQuestion[T string | bool](ask func(string) T) Question[T] {
	return Question[T]{ask: ask, answers: sync.OnceValue(func() *lru.Cache[string, T] {
		cache, _ := lru.New[string, T](sharedAgents) // it fails only for a size below 1
		return cache
	})}
}

func browser(agent string) string { return allRules().browsers.family(agent) }

func system(agent string) string { return allRules().systems.family(agent) }

// botWords are in the names of programs that the rules know, but do not all count as spiders.
var botWords = []string{"bot", "spider", "crawler", "headless", "phantomjs"}

// isBot is true for crawlers, and for tools and probes, which name neither a system nor a browser.
func isBot(agent string) bool {
	name := browser(agent)
	if system(agent) == Other && (name == Other || !strings.HasPrefix(agent, "Mozilla/") && !strings.HasPrefix(agent, "Opera/")) {
		return true
	}
	return containsAny(strings.ToLower(name), botWords) || allRules().devices.family(agent) == "Spider"
}

// Reader answers a question on one goroutine. For a recent agent it neither locks nor allocates.
type Reader[T string | bool] struct {
	question Question[T]
	answers  map[string]T
}

// NewReader returns a reader for the question.
func (q Question[T]) NewReader() *Reader[T] { return &Reader[T]{question: q, answers: map[string]T{}} }

// Read returns the answer for an agent.
func (r *Reader[T]) Read(header []byte) T {
	header = header[:min(len(header), maxAgent)]
	if answer, ok := r.answers[string(header)]; ok {
		return answer
	}
	agent, shared := string(header), r.question.answers()
	answer, ok := shared.Get(agent)
	if !ok {
		answer = r.question.ask(withSpaces(header))
		shared.Add(agent, answer)
	}
	if len(r.answers) == ownAgents {
		clear(r.answers)
	}
	r.answers[agent] = answer
	return answer
}

// withSpaces undoes the spellings of a space that IIS and CloudFront use.
func withSpaces(header []byte) string {
	if bytes.IndexByte(header, ' ') >= 0 {
		return string(header)
	}
	return strings.NewReplacer("+", " ", "%20", " ").Replace(string(header))
}
