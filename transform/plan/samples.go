package plan

import (
	"cmp"

	"stageload/stage"
	"stageload/stage/fingerprint"
	"stageload/stage/ledger"
)

// mostOwners bounds how many logs are found by one line that they share. The latest are found.
const mostOwners = 8

// Samples finds staged logs by the lines of their samples.
type Samples struct {
	history *History
	dormant *stage.DormantInputs // whose logs it lacks so far
	logs    []*sampled
	latest  map[int]*sampled // by origin
	// The index is built when a file first needs it, and covers logs[:indexed].
	indexed int
	heads   map[fingerprint.RecordHash]int32 // starts a linked list in lines, of the logs with that hash; from 1
	lines   []sampledLine
	// only, if set, keeps the index to the hashes that pass it. narrowed counts the indexes of that kind so far.
	only     *hashFilter
	narrowed int
}

// sampled is a log with its sample.
type sampled struct {
	Log
	isStale bool // the log has gone on since
}

type sampledLine struct {
	log  int32
	next int32 // the previous log with the hash, counted as in heads
}

// NewSamples returns the samples of all the history's logs.
func NewSamples(h *History) *Samples {
	s := &Samples{history: h, dormant: h.recent.dormant, latest: make(map[int]*sampled, len(h.recent.logs))}
	for _, log := range h.recent.logs {
		s.add(*log)
	}
	return s
}

// wake puts the logs of the dormant inputs before the others.
func (s *Samples) wake() {
	var older []*sampled
	for _, log := range s.history.all().logs {
		if s.latest[log.To.Origin] == nil {
			older = append(older, &sampled{Log: *log})
			s.latest[log.To.Origin] = older[len(older)-1]
		}
	}
	s.logs, s.dormant = append(older, s.logs...), nil
}

// log returns the log that has an origin, or nil.
func (s *Samples) log(origin int) *sampled {
	if s.latest[origin] == nil && s.dormant.Has(stage.OriginKey(origin)) {
		s.wake()
	}
	return s.latest[origin]
}

// scratch returns samples that start with no log, for those that may not be staged after all.
func (s *Samples) scratch() *Samples { return &Samples{history: s.history, latest: map[int]*sampled{}} }

// Add takes in an input that has advanced a log.
func (s *Samples) Add(o *ledger.Outcome) { s.add(Log{Outcome: o, At: o.FileVersion()}) }

// addTentative takes in an input that has been read, and is not judged yet.
func (s *Samples) addTentative(in ledger.Input, sample fingerprint.Sample) {
	s.Add(&ledger.Outcome{Input: in, To: ledger.Extent{Origin: cmp.Or(in.From.Origin, in.File), Rows: sample.Records}, Sample: sample})
}

func (s *Samples) add(log Log) {
	if earlier := s.log(log.To.Origin); earlier != nil {
		if earlier.To.Size() > log.To.Size() || earlier.To == log.To {
			return
		}
		earlier.isStale = true
	}
	s.latest[log.To.Origin] = &sampled{Log: log}
	s.logs = append(s.logs, s.latest[log.To.Origin])
}

// Before returns the sample of what is staged of an input's log.
func (s *Samples) Before(in ledger.Input) fingerprint.Sample {
	if log := s.log(in.From.Origin); log != nil && log.To == in.From && (log.Sample.Records > 0 || log.Sample.Shifted) {
		return log.Sample
	}
	return fingerprint.Sample{Shifted: in.From.Records() > 0}
}

// hashFilter is a set of hashes, and of those that share some bits with them.
type hashFilter [1 << 16]bool

func (f *hashFilter) at(hash fingerprint.RecordHash) *bool { return &f[uint16(hash>>1)] }

// indexFor returns samples whose index has some hashes. For the first few, an index of those alone is
// far cheaper than one of all, and a run from cron asks for no more.
func (s *Samples) indexFor(hashes []fingerprint.RecordHash) *Samples {
	const mostNarrowed, mostHashes = 3, 8 << 10
	isNarrowed := s.narrowed < mostNarrowed && len(hashes) <= mostHashes && s.heads == nil
	if s.dormant != nil && (!isNarrowed || s.dormant.HasAnyRow(hashes)) {
		s.wake()
	}
	if isNarrowed {
		s.narrowed++
		s = &Samples{logs: s.logs, only: new(hashFilter)}
		for _, hash := range hashes {
			*s.only.at(hash) = true
		}
	}
	s.index()
	return s
}

func (s *Samples) index() {
	if s.heads == nil {
		s.heads = map[fingerprint.RecordHash]int32{}
	}
	for ; s.indexed < len(s.logs); s.indexed++ {
		if log := s.logs[s.indexed]; !log.isStale && log.HasRows() {
			s.indexLog(log)
		}
	}
}

func (s *Samples) indexLog(log *sampled) {
	add := func(hash fingerprint.RecordHash) {
		head := s.heads[hash]
		if isRepeated := head > 0 && s.lines[head-1].log == int32(s.indexed); hash.IsRow() && !isRepeated {
			s.lines = append(s.lines, sampledLine{log: int32(s.indexed), next: head})
			s.heads[hash] = int32(len(s.lines))
		}
	}
	for _, hash := range log.Sample.All() {
		if s.only == nil || *s.only.at(hash) {
			add(hash)
		}
	}
	if log.lacksSample() {
		add(log.LogHead().First().Hash())
	}
}

// eachOwner calls use with the latest logs whose samples have a row.
func (s *Samples) eachOwner(hash fingerprint.RecordHash, use func(*sampled)) {
	for at, n := s.heads[hash], 0; at > 0 && n < mostOwners; at, n = s.lines[at-1].next, n+1 {
		if log := s.logs[s.lines[at-1].log]; !log.isStale {
			use(log)
		}
	}
}
