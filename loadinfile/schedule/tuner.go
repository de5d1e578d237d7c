package schedule

import "time"

// The bounds of --connections auto.
const (
	StartWriters = 4
	MostWriters  = 16
)

const (
	// worthwhileGain is how many times as fast twice the writers must be. Less may be noise.
	worthwhileGain = 1.25
	// shortestWindow is the least time over which throughput is measured.
	shortestWindow = 300 * time.Millisecond
	// A trial is followed by a rest of restFactor times its length, and at least shortestRest.
	restFactor   = 20
	shortestRest = 10 * time.Second
)

// Sample is how one chunk's load went.
type Sample struct {
	Started, Ended time.Time
	Bytes          int64
	// Writers is how many its server had at its end, over all processes.
	Writers int
	// Paused says that a throttle held the load back meanwhile.
	Paused bool
}

// window measures a server's throughput from the chunks that start after some time.
//
// It goes by how long whole chunks take, and not by bytes sent, for the buffers of a new connection
// swallow megabytes at once. A chunk's share of the time is its own divided among the writers, so
// that a process does not count it as a gain to have crowded out another.
type window struct {
	opens           time.Time
	chunks, writers int
	bytes           int64
	time            time.Duration
}

func (w *window) add(s Sample) {
	w.chunks++
	w.writers += s.Writers
	w.bytes += s.Bytes
	w.time += s.Ended.Sub(s.Started) / time.Duration(max(s.Writers, 1))
}

func (w *window) throughput() float64 { return float64(w.bytes) / w.time.Seconds() }

// hasUsed reports whether nearly all of some number of writers were at work.
func (w *window) hasUsed(writers int) bool { return 4*w.writers >= 3*writers*w.chunks }

// tuner finds how many writers a server has use for. It doubles them for as long as that pays, and
// then tries half and twice as many by turns, with long rests between.
type tuner struct {
	writers int // in force
	settled int // differs from writers during a trial
	// toBeat is the throughput of the settled writers.
	toBeat    float64
	window    window
	triedMore bool
}

func newTuner() tuner { return tuner{writers: StartWriters, settled: StartWriters} }

func (t *tuner) observe(s Sample) {
	if s.Paused {
		*t = newTuner()
		t.rest(s.Ended, s.Ended.Sub(s.Started))
	}
	if s.Started.Before(t.window.opens) {
		return
	}
	t.window.add(s)
	if t.window.chunks < max(t.writers/2, StartWriters) || t.window.time < shortestWindow {
		return
	}
	measured := t.window
	t.window = window{opens: s.Ended}
	if t.writers == t.settled {
		t.startTrial(measured)
		return
	}
	if t.isBetter(measured) {
		t.goOn(measured)
	} else {
		t.writers = t.settled
	}
	if t.writers == t.settled {
		t.rest(s.Ended, measured.time)
	}
}

func (t *tuner) startTrial(measured window) {
	t.toBeat = measured.throughput()
	mayTryMore := t.writers < MostWriters && measured.hasUsed(t.writers)
	mayTryFewer := t.writers > StartWriters
	t.triedMore = mayTryMore && (!t.triedMore || !mayTryFewer)
	if t.triedMore {
		t.writers *= 2
	} else if mayTryFewer {
		t.writers /= 2
	}
}

// isBetter reports whether the writers on trial are a better number than the settled ones.
func (t *tuner) isBetter(measured window) bool {
	if t.triedMore {
		return measured.throughput() >= worthwhileGain*t.toBeat && measured.writers > t.settled*measured.chunks
	}
	return t.toBeat < worthwhileGain*measured.throughput()
}

// goOn settles on the writers on trial, and tries a further step in the same direction.
func (t *tuner) goOn(measured window) {
	t.settled, t.toBeat = t.writers, measured.throughput()
	if t.triedMore {
		t.writers = min(2*t.writers, MostWriters)
	} else {
		t.writers = max(t.writers/2, StartWriters)
	}
}

func (t *tuner) rest(now time.Time, trial time.Duration) {
	t.window = window{opens: now.Add(max(restFactor*trial, shortestRest))}
}
