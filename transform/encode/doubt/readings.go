package doubt

import (
	"fmt"
	"slices"
	"strings"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/convert"
)

// reading is a way to read a column's text.
type reading struct {
	keys      string // that ask for it in a job file
	converter *convert.Converter
}

func (r reading) takes(value []byte) bool {
	_, _, err := r.converter.Convert(value)
	return err == nil
}

// readings are a column's own reading, and those that its text could be mistaken for.
type readings struct {
	own    reading
	rivals []reading
}

var swapDayAndMonth = strings.NewReplacer("%d", "%m", "%m", "%d")

// newReadings returns nil if a reading has no rival. They judge only how a value is spelled, and not whether it fits.
func newReadings(input specs.InputFormat, t shards.Type, source specs.Source) *readings {
	own := specs.Source{Layout: source.Layout, DecimalComma: source.DecimalComma, Thousands: source.Thousands, Bits: source.Bits}
	var rivals []specs.Source
	switch {
	case t.IsNumber():
		t, rivals = shards.Double, []specs.Source{{}, {DecimalComma: true}, {Thousands: ","}}
	case source.Layout != "":
		t, rivals = shards.DateTimeOf(6), []specs.Source{{Layout: swapDayAndMonth.Replace(source.Layout)}}
	case source.Bits != "" && input.Format != specs.FormatParquet:
		rivals = []specs.Source{{Bits: specs.BitsDecimal}, {Bits: specs.BitsBinary}}
		if input.Format == "mysql" {
			rivals = append(rivals, specs.Source{Bits: specs.BitsBytes})
		}
	default:
		return nil
	}
	var all []reading
	for _, s := range slices.Insert(rivals, 0, own) {
		s.Round = true
		converter, err := convert.New(shards.Column{Type: t}, s, shards.PlainText, convert.Options{})
		if err != nil {
			return nil // the column's own converter reports it
		}
		all = append(all, reading{keysOf(s), converter})
	}
	return &readings{all[0], all[1:]}
}

// keysOf returns what a job file says to ask for a source's reading of a time, a BIT or else a number.
func keysOf(s specs.Source) string {
	switch {
	case s.Layout != "":
		return "`layout: '" + s.Layout + "'`"
	case s.Bits != "":
		return "`bits: " + string(s.Bits) + "`"
	case s.Thousands != "":
		return "`thousands: '" + s.Thousands + "'`"
	default:
		return fmt.Sprintf("`decimal-comma: %t`", s.DecimalComma)
	}
}

// Guesses names the columns that are read in a way which only a sample has suggested, each with that way.
func Guesses(spec specs.Spec) (guesses []string) {
	for i, s := range spec.Sources {
		if s.Guessed && (s.Layout != "" || s.Bits != "" || s.Thousands != "" || s.DecimalComma) {
			guesses = append(guesses, keysOf(s)+" for the column "+spec.Layout.Columns[i].Name)
		}
	}
	return guesses
}

// lookForRival notes a value that the column's reading refuses, and another takes.
func (c *column) lookForRival(value []byte) {
	if c.evidence[isGuessWrong].doubt != "" || c.readings.own.takes(value) {
		return
	}
	var keys []string
	for _, rival := range c.readings.rivals {
		if rival.takes(value) {
			keys = append(keys, rival.keys)
		}
	}
	switch {
	case keys == nil:
	case c.source.Guessed:
		c.contradict(value, strings.Join(keys, " or "))
	default:
		c.evidence[isPointThousands].isConfirmed = true
	}
}

func (c *column) contradict(value []byte, rivals string) {
	c.raise(isGuessWrong, value, fmt.Sprintf("which is not written as a sample of the first input suggested, so other rows may be misread; "+
		"set %s if the whole file is written so, or %s if this value is a mistake", rivals, c.readings.own.keys))
}
