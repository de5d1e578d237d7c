package registry

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/custom"
	"stageload/transform/logformat/formatlist"
)

// buildList returns the stage's format, with any further ones beside it.
func (k kind) buildList(r specs.InputFormat, zone *time.Location) (logformat.Format, error) {
	first, err := k.build(r, zone)
	if err != nil || len(r.FurtherLogFormats) == 0 {
		return first, err
	}
	if !TakesFurtherFormats(r) {
		return first, fmt.Errorf("--log-format cannot be added to the format %s; leave it out, or use another --stage", r.Format)
	}
	members, err := listMembers(r, first, zone)
	if err != nil {
		return first, err
	}
	return formatlist.New(members), nil
}

// listMembers returns the stage's first format and its further ones.
func listMembers(r specs.InputFormat, first logformat.Format, zone *time.Location) (members []formatlist.Member, err error) {
	for i, template := range templatesOf(r) {
		m := formatlist.Member{Format: first, IsStrict: i > 0 || r.Format == specs.FormatTemplate}
		if i > 0 {
			further := r
			further.LogFormat = template
			m.Format, err = custom.Template(further, zone)
		}
		if err == nil && template != "" {
			m.Fit, err = custom.FitOf(template)
		}
		if err != nil {
			return nil, err
		}
		members = append(members, m)
	}
	return members, nil
}

// templatesOf returns the format string that describes each of the stage's formats. The first may have none.
func templatesOf(r specs.InputFormat) []string {
	first := r.LogFormat
	if r.Format == "combined" {
		first = custom.CombinedTemplate
	}
	return append([]string{first}, r.FurtherLogFormats...)
}

// TakesFurtherFormats reports whether --log-format can be added to an input format.
func TakesFurtherFormats(r specs.InputFormat) bool {
	return slices.ContainsFunc(logKinds, func(k kind) bool {
		return k.name == r.Format && !k.hasHeaders
	})
}

// ErrLookAlike is for a further format that no line would reach.
var ErrLookAlike = errors.New("so they would get the wrong columns; " +
	"add a word of its own to it, in the server and in --log-format, or give its logs another --stage")

// AddLogFormats returns an input format that has some format strings too. One that it has already, however spelled,
// changes nothing, and nor does one that describes its built-in format.
func AddLogFormats(r specs.InputFormat, templates []string) (specs.InputFormat, error) {
	for _, template := range templates {
		if slices.ContainsFunc(templatesOf(r), func(other string) bool { return custom.AreSame(other, template) }) {
			continue
		}
		more := r
		more.FurtherLogFormats = append(slices.Clip(r.FurtherLogFormats), template)
		members, line := membersOrNone(more), custom.ExampleLine(template)
		switch at := slices.IndexFunc(members, func(m formatlist.Member) bool { return m.ReadsWhole(line) }); {
		case at < 0 || at == len(members)-1:
			r = more
		case members[at].IsStrict || !members[at].AgreesWith(members[len(members)-1], line):
			return r, fmt.Errorf("the lines of %s look like those of the earlier format %s, %w",
				logformat.ShellWord(template), logformat.ShellWord(cmp.Or(templatesOf(r)[at], r.Pattern, r.Format)), ErrLookAlike)
		}
	}
	return r, nil
}

// membersOrNone returns the stage's formats, or none if one has a mistake, which New reports.
func membersOrNone(r specs.InputFormat) []formatlist.Member {
	k, err := lookup(r.Format)
	if err != nil || !TakesFurtherFormats(r) {
		return nil
	}
	first, err := k.build(r, time.UTC)
	if err != nil {
		return nil
	}
	members, _ := listMembers(r, first, time.UTC)
	return members
}
