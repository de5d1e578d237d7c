package plan

import (
	"fmt"
	"path"

	"stageload/stage/ledger"
	"stageload/transform/filename"
)

// splitName is the same for the files that splitting a log gives, like xaa and xab.
type splitName struct {
	folder string
	first  byte
	length int
}

func splitNameOf(url string) splitName {
	folder, name := path.Split(url)
	return splitName{folder: folder, first: name[0], length: len(name)}
}

// stopSplits sets aside the files that a staged log may have been split into: case "joined or split".
// The first of them is the start of that log. The others may be too short to hold a line of its sample,
// so they are known by their names.
func (j *judge) stopSplits(probes []Probe, best []*pair, outcomes []ledger.Outcome) {
	type split struct {
		first int
		log   *Log
	}
	splits := map[splitName]split{}
	for i, probe := range probes {
		p := best[i]
		isStart := p != nil && (p.match == Prefix || p.match == Shorter) && !p.samePath
		if isStart && !p.names.Related && !p.names.Numbered && probe.Identity != ledger.ByPath && !j.history.isData(probe.URL) {
			splits[splitNameOf(probe.URL)] = split{first: i, log: p.log}
		}
	}
	for i, o := range outcomes {
		found, hasSplitName := splits[splitNameOf(o.URL)]
		if !hasSplitName || o.Verdict != "" || o.From.Origin != 0 || o.Head == "" || o.Size > found.log.To.Size() {
			continue
		}
		if filename.Relate(found.log.name(), filename.Parse(o.URL)).Related {
			continue // it is the next log of that name
		}
		first, log := probes[found.first].Input, found.log.At.URL
		outcomes[i] = setAsideAsRepeat(o.Input, fmt.Sprintf("it may be a part of %s, which %s is the start of", log, first.URL))
		outcomes[found.first] = setAsideAsRepeat(first, fmt.Sprintf("it is the start of %s, which seems to have been split", log))
	}
}
