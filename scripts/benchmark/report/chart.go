package report

import (
	"errors"
	"fmt"
	"html"
	"os"
	"slices"
	"strings"
)

// The chart's measures, in pixels.
const (
	chartWidth  = 860
	margin      = 12
	logsLeft    = 300
	barsLeft    = 410
	barsWidth   = 390
	barHeight   = 16
	groupGap    = 10
	titleHeight = 30
)

// A Section of the chart has a group of bars for each of its baselines.
type Section struct {
	Title     string
	Baselines []Baseline
}

// A Baseline names the findings of a row, and has a bar for each of their logs.
type Baseline struct {
	Row, Label string
}

// WriteChart draws how many times as fast stageload is into an SVG file. It leaves out what has no findings.
func WriteChart(path string, sections []Section, findings []Finding) error {
	c := chart{byRow: map[string][]Finding{}, y: titleHeight / 2}
	for _, f := range findings {
		if f.BySpeed {
			c.byRow[f.Row] = append(c.byRow[f.Row], f)
		}
	}
	for _, s := range sections {
		c.drawSection(s)
	}
	if c.body.Len() == 0 {
		return errors.New("none of the findings belongs in the chart")
	}
	c.y += titleHeight / 2
	c.drawText(margin, `fill="#555"`, "Bars show how many times as fast stageload is. The dark line is the baseline's speed, and each section has its own scale.")
	c.y += barHeight
	c.drawText(margin, `fill="#555"`, "Wide lines have 1 KB, and narrow ones 220 bytes. Clients are skewed towards a few, or evenly spread.")
	return os.WriteFile(path, fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13">
<rect width="100%%" height="100%%" fill="#fff"/>
%s</svg>
`, chartWidth, c.y+margin, &c.body), 0o644) //nolint:gosec // It is for the docs.
}

// A chart is drawn from top to bottom.
type chart struct {
	byRow map[string][]Finding
	body  strings.Builder
	y     int // of the next text's baseline
}

func (c *chart) drawSection(s Section) {
	var fastest float64
	for _, b := range s.Baselines {
		for _, f := range c.byRow[b.Row] {
			fastest = max(fastest, f.ratio(), 1)
		}
	}
	if fastest == 0 {
		return
	}
	c.y += groupGap
	c.drawText(margin, `font-size="15" font-weight="bold"`, s.Title)
	c.y += titleHeight - groupGap/2
	for _, b := range s.Baselines {
		c.drawBars(b, barsWidth/fastest)
	}
}

func (c *chart) drawBars(b Baseline, unit float64) {
	findings := c.byRow[b.Row]
	if len(findings) == 0 {
		return
	}
	slices.SortFunc(findings, func(a, b Finding) int { return strings.Compare(b.Log, a.Log) })
	c.drawText(margin, `fill="#222"`, b.Label)
	for _, f := range findings {
		top := c.y - barHeight*3/4
		c.drawText(logsLeft, `fill="#555"`, f.Log)
		fmt.Fprintf(&c.body, `<rect x="%d" y="%d" width="%.0f" height="%d" fill="#2f7fc1"/>`, barsLeft, top+1, f.ratio()*unit, barHeight-2)
		fmt.Fprintf(&c.body, `<rect x="%.0f" y="%d" width="2" height="%d" fill="#222"/>`, barsLeft+unit-1, top, barHeight)
		c.drawText(barsLeft+int(max(f.ratio(), 1)*unit)+margin/2, `fill="#222"`, fmt.Sprintf("%.2f×", f.ratio()))
		c.y += barHeight
	}
	c.y += groupGap
}

func (c *chart) drawText(x int, style, text string) {
	fmt.Fprintf(&c.body, `<text x="%d" y="%d" %s>%s</text>`+"\n", x, c.y, style, html.EscapeString(text))
}
