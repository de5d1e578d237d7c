package report

import (
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"stageload/cmd/stageload/job"
	"stageload/loadinfile"
	"stageload/loadinfile/verify"
)

// How often progress shows.
const (
	barInterval = 150 * time.Millisecond
	logInterval = 10 * time.Second
)

// indexSpeedup is how many times as fast as it loads rows a server tends to index them. It
// serves only to guess the time left before the first table is done.
const indexSpeedup = 3

// Progress shows a command's steps: as bars on a terminal, and elsewhere as a log line now and
// then.
type Progress struct {
	transform, load, index, verify *meter
	log                            *slog.Logger

	bars    *mpb.Progress // nil off a terminal
	shown   map[*meter]*mpb.Bar
	done    chan struct{}
	ticking sync.WaitGroup
}

// StartProgress shows progress on standard error, until Stop is called.
func (c Console) StartProgress() *Progress {
	p := &Progress{
		transform: &meter{name: "transform", amount: size},
		load:      &meter{name: "load", amount: size},
		index:     &meter{name: "index", amount: func(n int64) string { return count(n, "row") }},
		verify:    &meter{name: "verify", amount: func(n int64) string { return count(n, "row") }},
		shown:     map[*meter]*mpb.Bar{},
		done:      make(chan struct{}),
	}
	interval, show := logInterval, p.logLine
	p.log = c.Logger()
	if c.stderr.isTerminal() {
		p.bars = mpb.New(mpb.WithOutput(c.stderr.raw), mpb.WithRefreshRate(barInterval))
		p.log = slog.New(plainHandler{w: printer{p.bars}})
		interval, show = barInterval, p.drawBar
	}
	p.every(interval, func() {
		for _, m := range []*meter{p.transform, p.load, p.index, p.verify} {
			show(m)
		}
	})
	return p
}

// Follow gives a job the meters, the logger and the callbacks by which its progress shows.
func (p *Progress) Follow(j *job.Job) {
	j.Transform.Meter, j.OnPause = p.transform, p.transform.pause
	j.Load.Loading, j.Load.Indexing, j.Load.Log = p.load, p.index, p.log
	j.OnLoader = func(loader *loadinfile.Loader) {
		p.index.guess = func() float64 { return indexSpeedup * float64(loader.Result().Rows) / p.load.busy().Seconds() }
		p.every(barInterval, func() { p.load.pause(loader.Paused()) })
	}
}

// VerifyMeter returns the meter for the rows that verify reads.
func (p *Progress) VerifyMeter() verify.Meter { return p.verify }

// every repeats a step until progress stops.
func (p *Progress) every(interval time.Duration, step func()) {
	p.ticking.Go(func() {
		for tick := time.Tick(interval); ; {
			select {
			case <-p.done:
				return
			case <-tick:
				step()
			}
		}
	})
}

func (p *Progress) logLine(m *meter) {
	if m.isActive() {
		p.log.Info(m.name, "progress", m.String())
	}
}

func (p *Progress) drawBar(m *meter) {
	if p.shown[m] == nil && m.isActive() {
		p.shown[m] = p.bars.AddBar(0, mpb.BarWidth(20),
			mpb.PrependDecorators(decor.Name(fmt.Sprintf("%-9s", m.name))),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return m.String() })))
	}
	if bar := p.shown[m]; bar != nil {
		done, total := m.position()
		bar.SetTotal(total, false)
		bar.SetCurrent(done)
	}
}

// Stop takes the bars off the screen; the summary says the rest.
func (p *Progress) Stop() {
	close(p.done)
	p.ticking.Wait()
	for _, bar := range p.shown {
		bar.Abort(true)
	}
	if p.bars != nil {
		p.bars.Wait()
	}
}
