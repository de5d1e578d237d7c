package registry

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/accesslog"
	"stageload/transform/logformat/haproxy"
	"stageload/transform/logformat/tabular"
	"stageload/transform/logformat/w3c"
)

// stockTemplates are formats that servers ship with, and that need no scanner of their own.
var stockTemplates = []string{
	`%t %h %{SSL_PROTOCOL}x %{SSL_CIPHER}x "%r" %b`, // Apache's ssl_request_log
}

// ErrOnlyHeader is returned for a sample that may be a table with no rows yet.
var ErrOnlyHeader = errors.New("it has no rows, and only what may be a header")

const askForFormat = "name it with --format, or paste the server's own line into --log-format"

var (
	fieldsLine = regexp.MustCompile(`(?m)^\x{FEFF}?` + w3c.FieldsDirective + `.*\b(?:c|cs|sc|x-edge|x-host)-.*`)
	// A header has no time of day, IP address, request, key=value or markup in a name.
	valueSyntax = regexp.MustCompile(`\d:\d\d|\d+\.\d+\.\d+\.\d+|HTTP/\d|\w=\S|^\s*[\[{<]`)
)

// detect chooses the format that a sample is in.
func detect(r specs.InputFormat, sample []byte) (specs.InputFormat, error) {
	switch fields := fieldsLine.Find(sample); {
	case len(bytes.TrimSpace(logformat.Trim(sample))) == 0: // any format reads nothing alike
		return withFormat(r, "combined"), nil
	case fields != nil:
		return withFormat(r, w3c.FormatOf(fields)), nil
	}
	log := bestLog(inUTC(r), sample)
	if log.err == nil && log.rows > 0 && log.rows >= log.rejects && !isPlainJSON(log.inputFormat, sample) {
		log.inputFormat.TimezoneOrigin = r.TimezoneOrigin
		return log.inputFormat, checkFields(log.inputFormat, sample)
	}
	data := bestData(r, sample)
	if data.err == nil {
		return data.inputFormat, nil
	}
	if err := tabular.DoubtHive(r.Dialect, sample); err != nil && log.rows == 0 && bytes.IndexByte(sample, 0) < 0 {
		return r, err
	}
	if log.rows == 0 && (errors.Is(data.err, ErrOnlyHeader) || errors.Is(data.err, tabular.ErrWrongSource)) {
		return r, data.err
	}
	return r, fmt.Errorf("cannot tell the format: %w", whyNot(sample, log, data))
}

// isPlainJSON reports whether objects with a log's keys are data after all: their values are not a
// log's, or the job asks for a key that is no field of the log's format.
func isPlainJSON(log specs.InputFormat, sample []byte) bool {
	if k, err := lookup(log.Format); err != nil || !k.isJSON {
		return false
	}
	format, err := New(log)
	return err != nil || checkFields(log, sample) != nil || slices.ContainsFunc(log.Fields, func(field string) bool {
		key, _, _ := strings.Cut(field, ".")
		_, err := format.FieldIndex(field)
		return err != nil && bytes.Contains(sample, []byte(`"`+key+`"`))
	})
}

func withFormat(r specs.InputFormat, format string) specs.InputFormat {
	r.Format = format
	return r
}

// CheckZone returns an error if a sample's times need a zone that the input format lacks.
func CheckZone(r specs.InputFormat, sample []byte) error {
	switch t := try(r, sample); {
	case errors.Is(t.err, accesslog.ErrNoZone):
		return accesslog.ErrNoZone
	case errors.Is(t.reject, haproxy.ErrOtherZone) && t.rejects > t.rows:
		return haproxy.ErrOtherZone
	default:
		return nil
	}
}

// trial is what a format made of a sample.
type trial struct {
	inputFormat   specs.InputFormat
	rows, rejects int
	reject        error // the first
	err           error // rules the format out
}

// try reads a sample in a format. Its last record may be cut off, and so counts only as a row.
func try(r specs.InputFormat, sample []byte) trial { return tryWithin(r, sample, len(sample)) }

// tryWithin is try, but stops once there are more rejects than a limit.
func tryWithin(r specs.InputFormat, sample []byte, mostRejects int) (t trial) {
	t.inputFormat, t.err = Infer(r, sample)
	if t.err != nil {
		return t
	}
	var format logformat.Format
	format, t.err = New(t.inputFormat)
	if t.err != nil {
		return t
	}
	for reader := format.NewReader(); len(sample) > 0 && t.rejects <= mostRejects; {
		record, ended := reader.Next(sample)
		sample = sample[len(record):]
		if !ended && t.rows > 0 {
			break
		}
		switch _, err := reader.Parse(record); {
		case err == nil, errors.Is(err, accesslog.ErrTwoReadings): // a looser format would misread that
			t.rows++
		case errors.Is(err, logformat.ErrSkipped):
		case errors.As(err, new(logformat.InputError)):
			t.err = reader.Review(record, err) // which may know the cause better
			return t
		default:
			t.rejects++
			if t.reject == nil {
				t.reject = reader.Review(record, err)
			}
		}
	}
	return t
}

// beats reports whether a format takes the place of a stricter one, which may lose one line in a hundred.
func (t trial) beats(stricter trial) bool {
	return t.rows > stricter.rows+stricter.rows/100 || t.rows > 0 && t.rows == stricter.rows && t.rejects < stricter.rejects
}

// bestLog returns the log format that reads the most lines.
func bestLog(r specs.InputFormat, sample []byte) (best trial) {
	var inputFormats []specs.InputFormat
	for _, k := range logKinds {
		if k.name != specs.FormatTemplate && k.name != specs.FormatPattern {
			inputFormats = append(inputFormats, withFormat(r, k.name))
		}
	}
	for _, r.LogFormat = range stockTemplates {
		inputFormats = append(inputFormats, withFormat(r, specs.FormatTemplate))
	}
	whole := sample
	if end := bytes.LastIndexByte(sample, '\n'); end >= 0 && len(bytes.TrimSpace(sample[:end])) > 0 {
		whole = sample[:end+1] // the start of a line may be a whole one of another format
	}
	for _, text := range [...][]byte{whole, sample} {
		lines := bytes.Count(text, []byte("\n")) + 1
		for _, inputFormat := range inputFormats {
			// A format that has rejected too many lines to read as many as the best cannot beat it.
			if t := tryWithin(inputFormat, text, lines-best.rows); t.err == nil && t.beats(best) {
				best = t
			}
		}
		if best.rows > 0 {
			break
		}
	}
	return best
}

// bestData returns the data format of a sample, or with err why the likeliest is not.
func bestData(r specs.InputFormat, sample []byte) trial {
	start := bytes.TrimSpace(logformat.Trim(sample))
	objects := try(withFormat(r, "json"), sample)
	if objects.err == nil && objects.rows > 0 && objects.rows >= objects.rejects || errors.Is(objects.err, tabular.ErrWrongSource) {
		return objects
	}
	if start[0] == '{' || bytes.HasPrefix(bytes.TrimSpace(bytes.TrimPrefix(start, []byte("["))), []byte("{")) {
		return trial{err: errors.New("it starts like JSON, but does not have one object on each line; jq -c converts it")}
	}
	first, second := "csv", "tsv"
	if header, _, _ := bytes.Cut(start, []byte("\n")); bytes.IndexByte(header, '\t') >= 0 {
		first, second = second, first
	}
	likeliest := tryTable(withFormat(r, first), sample)
	if likeliest.err != nil {
		if other := tryTable(withFormat(r, second), sample); other.err == nil {
			return other
		}
	}
	return likeliest
}

// tryTable is try for csv and tsv. Any text is a table of sorts, so it asks for more: several
// columns, a header, and rows that agree with it.
func tryTable(r specs.InputFormat, sample []byte) trial {
	t := try(r, sample)
	names := t.inputFormat.Fields
	switch value := slices.IndexFunc(names, valueSyntax.MatchString); {
	case t.err != nil:
		t.err = fmt.Errorf("as %s, %w", r.Format, t.err)
	case len(r.Fields) == 0 && len(names) < 2:
		t.err = fmt.Errorf("as %s it would have one column", r.Format)
	case len(r.Fields) == 0 && value >= 0:
		t.err = fmt.Errorf("as %s it would have no header, since %s looks like a value", r.Format, shards.Excerpt([]byte(names[value])))
	case t.rows == 0 && t.rejects == 0:
		t.err = ErrOnlyHeader
	case t.rows < 2*t.rejects:
		t.err = fmt.Errorf("as %s, %d of its first %d rows do not fit: %w", r.Format, t.rejects, t.rows+t.rejects, t.reject)
	}
	return t
}

// whyNot explains a sample that no format took.
func whyNot(sample []byte, log, data trial) error {
	line, _, _ := bytes.Cut(bytes.TrimSpace(logformat.Trim(sample)), []byte("\n"))
	switch {
	case log.rows > 0 && log.inputFormat.Format != specs.FormatTemplate:
		return fmt.Errorf("only %d of the first %d lines are %s; to take those, pass --format %[3]s --max-rejects 100%%, or else paste the server's own line into --log-format",
			log.rows, log.rows+log.rejects, log.inputFormat.Format)
	case bytes.HasPrefix(sample, []byte("\xFF\xFE")) || bytes.HasPrefix(sample, []byte("\xFE\xFF")):
		return errors.New("the file is UTF-16; add --encoding utf-16")
	case bytes.IndexByte(line, 0) >= 0:
		return errors.New("the file has zero bytes, so it is binary or UTF-16; for the latter add --encoding utf-16le")
	default:
		return fmt.Errorf("the line %s is in no known log format, and %w; %s", shards.Excerpt(line), data.err, askForFormat)
	}
}
