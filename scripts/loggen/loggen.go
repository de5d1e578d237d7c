// Package loggen makes up access logs, in the combined format or another, for benchmarks, the demo and tests.
//
// The logs resemble real ones where that affects speed: a few clients and pages get most of the requests, visitors come
// in bursts, time only goes forward, and the rows compress about as well. The same shape and seed give the same bytes.
package loggen

import (
	"bufio"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"time"
)

// A Shape is a kind of traffic.
type Shape struct {
	Name      string
	LineBytes int // the mean length of a line, roughly
	// EvenClients makes each client as likely as any other, so that an index on them has no busy pages.
	EvenClients bool

	query []parameter // of each URL and referer
}

var (
	// Narrow is a plain web site. Its rows compress about 6 times with the fastest zstd.
	Narrow = Shape{Name: "narrow", LineBytes: 220, query: versionQuery}
	// Wide has advertising parameters and random tokens in each URL and referer. Its rows compress about 3 times.
	Wide = Shape{Name: "wide", LineBytes: 1000, query: trackingQuery}
)

const (
	concurrentVisits = 12
	requestsPerVisit = 8
	meanGap          = 20 * time.Millisecond
)

// A Generator is one endless log.
type Generator struct {
	shape  Shape
	rand   *rand.Rand
	site   *site
	now    time.Time
	visits [concurrentVisits]visit

	format  format
	started bool // the header is out
	request request
}

// A visit is one client's burst of requests.
type visit struct {
	visitor *visitor
	from    *page
}

// New returns a generator at the start of its log.
func New(shape Shape, seed uint64) *Generator {
	r := rand.New(rand.NewPCG(seed, 0))
	return &Generator{shape: shape, rand: r, site: newSite(r), now: time.Date(2025, time.March, 1, 0, 0, 0, 0, time.UTC), format: formats[0]}
}

// NextDay goes on at the next midnight.
func (g *Generator) NextDay() { g.now = g.now.Truncate(24*time.Hour).AddDate(0, 0, 1) }

// WriteFile writes the next lines to a new file, and syncs it so that no write-back disturbs a measurement.
func (g *Generator) WriteFile(path string, lines int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(g.Write(file, lines), file.Sync(), file.Close())
}

// Write writes the next lines to w.
func (g *Generator) Write(w io.Writer, lines int) error {
	buffered := bufio.NewWriterSize(w, 1<<20)
	for range lines {
		if _, err := buffered.Write(g.AppendLine(buffered.AvailableBuffer())); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// AppendLine appends the next line, with its newline, to b. Before the first comes the format's header, if it has one.
func (g *Generator) AppendLine(b []byte) []byte {
	if !g.started {
		b, g.started = append(b, g.format.header...), true
	}
	return append(g.format.appendLine(b, g.nextRequest()), '\n')
}

// A request is what every format logs. None of its text has a quote, a backslash or a tab.
type request struct {
	time                          time.Time
	client, method, status, agent string
	url, referer                  []byte // no referer is empty
	bytes                         int64  // 0 for no body
}

func (g *Generator) nextRequest() *request {
	g.now = g.now.Add(time.Duration(g.rand.Int64N(int64(2 * meanGap))))
	v, to := g.nextVisit(), g.site.page()
	status, hasBody := g.nextStatus()

	r := &g.request
	*r = request{
		time: g.now, client: v.visitor.address, method: to.method, status: status, agent: v.visitor.agent,
		url: g.appendURL(r.url[:0], to), referer: r.referer[:0],
	}
	if hasBody {
		r.bytes = to.bytes + g.rand.Int64N(to.bytesSpread)
	}
	if v.from != nil {
		r.referer = g.appendURL(append(r.referer, "https://www.example.com"...), v.from)
	}
	v.from = to
	return r
}

func (g *Generator) nextVisit() *visit {
	v := &g.visits[g.rand.IntN(len(g.visits))]
	if v.visitor == nil || g.rand.IntN(requestsPerVisit) == 0 {
		*v = visit{visitor: g.nextVisitor()}
	}
	return v
}

func (g *Generator) nextVisitor() *visitor {
	if g.shape.EvenClients {
		return &g.site.visitors[g.rand.IntN(visitorCount)]
	}
	return g.site.visitor()
}

func (g *Generator) nextStatus() (status string, hasBody bool) {
	switch perMille := g.rand.IntN(1000); {
	case perMille < 870:
		return "200", true
	case perMille < 940:
		return "304", false
	case perMille < 965:
		return "302", false
	case perMille < 993:
		return "404", true
	case perMille < 997:
		return "403", true
	default:
		return "500", true
	}
}

func (g *Generator) appendURL(b []byte, p *page) []byte {
	return appendQuery(append(b, p.path...), g.shape.query, g.rand)
}
