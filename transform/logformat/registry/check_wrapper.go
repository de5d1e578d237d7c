package registry

import (
	"fmt"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/unwrap"
)

// checkedLines is how many lines at the start of an input show whether it has the stage's wrapper.
const checkedLines = 50

// CheckWrapper says why an input seems to have another wrapper than the stage's, or returns "". That is certain if its
// lines give wrong rows. If they give none, they may be only messages before the log's own. It changes the reader's state.
func CheckWrapper(r *logformat.Reader, inputFormat specs.InputFormat, text []byte) (why logformat.InputError, isCertain bool) {
	if inputFormat.Wrapping.Wrapper == "" && (inputFormat.Wrapping.IsGiven || kindOf(inputFormat).takesPrefix) {
		return "", false
	}
	for rest, n := text, 0; len(rest) > 0 && n < checkedLines; n++ {
		record, _ := r.Next(rest)
		rest = rest[len(record):]
		values, err := r.Parse(record)
		if r.Review(record, err) != nil {
			continue
		}
		if !hasPrefixAsClient(r.Format, inputFormat, values) {
			return "", false
		}
		isCertain = true
	}
	found := unwrap.Sniff(text)
	own, _ := unwrap.Lookup(inputFormat.Wrapping.Wrapper)
	if found == own || own != nil && own.Wraps(text) && (own.Name != unwrap.Kubectl || found.Name != unwrap.Syslog) {
		return "", false
	}
	has, name := "have no wrapper", specs.NoWrapper
	if found != nil {
		has, name = "seem to be in "+found.Title, found.Name
	}
	return logformat.InputError(fmt.Sprintf("its lines %s, and the stage was made with --unwrap %s; "+
		"load it into another stage with --unwrap %s, and leave it out here with --exclude", has, inputFormat.Wrapping.Name(), name)), isCertain
}

// hasPrefixAsClient knows a --log-format whose first variable has swallowed a wrapper.
func hasPrefixAsClient(f logformat.Format, r specs.InputFormat, values logformat.Record) bool {
	if r.Format != specs.FormatTemplate {
		return false
	}
	for _, name := range []string{"client", "vhost", "host"} {
		if at := logformat.IndexOfColumn(f.Columns, name); at >= 0 && unwrap.Sniff(values[at]) != nil {
			return true
		}
	}
	return false
}
