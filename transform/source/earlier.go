package source

import (
	"slices"

	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
	"stageload/transform/plan"
)

// candidates returns the logs that a file may be, by the start that it has now or had under fewer formats.
func (p *Prober) candidates(probe *plan.Probe, c *Cursor) ([]*plan.Log, []*plan.HeadGroup, error) {
	logs, groups := p.History.Candidates(probe.Input, c.head.start)
	starts, err := p.earlierStarts(c)
	for _, start := range starts {
		then := probe.Input
		then.Head = start.Head()
		moreLogs, moreGroups := p.History.Candidates(then, start)
		moreLogs = slices.DeleteFunc(moreLogs, func(log *plan.Log) bool { return slices.Contains(logs, log) })
		logs, groups = append(logs, moreLogs...), append(groups, moreGroups...)
		probe.Resembles = append(probe.Resembles, p.History.Resembled(probe.URL, start)...)
	}
	return logs, groups, err
}

// earlierStarts returns the other starts that a file had before the stage gained each of its further formats.
// A head starts at the first line that parses, and such a format may read one that was a reject.
func (p *Prober) earlierStarts(c *Cursor) (starts []plan.Start, err error) {
	records, now := c.Records, c.head
	defer func() {
		c.Records, c.head = records, now
		records.SetState("")
	}()
	formats, err := p.earlierFormats()
	if err != nil {
		return nil, err
	}
	for _, format := range formats {
		c.Records, c.head = format.NewReader(), head{}
		if err := c.readHead(); err != nil {
			return nil, err
		}
		if c.head.start != now.start {
			starts = append(starts, c.head.start)
		}
	}
	return starts, nil
}

// earlierFormats returns the stage's format as it was before each of the further ones. It builds each once.
func (p *Prober) earlierFormats() ([]logformat.Format, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for inputFormat := p.InputFormat; len(p.earlier) < len(p.InputFormat.FurtherLogFormats); {
		inputFormat.FurtherLogFormats = p.InputFormat.FurtherLogFormats[:len(p.earlier)]
		format, err := registry.New(inputFormat)
		if err != nil {
			return nil, err
		}
		p.earlier = append(p.earlier, format)
	}
	return p.earlier, nil
}
