package formattest

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
)

// ReadData returns an input's rows and rejects, with ∅ for NULL, or what sets it aside.
func ReadData(format logformat.Format, input string) (rows []string, err error) {
	r := format.NewReader()
	for text := []byte(input); len(text) > 0; {
		record, _ := r.Next(text)
		text = text[len(record):]
		before, mayChange := r.State(), r.MayChange(record)
		values, err := r.Parse(record)
		err = r.Review(record, err)
		switch {
		case !mayChange && r.State() != before:
			panic("the state changed unannounced")
		case errors.Is(err, logformat.ErrSkipped):
		case errors.As(err, new(logformat.InputError)):
			return rows, err
		case err != nil:
			rows = append(rows, "reject")
		default:
			texts := make([]string, len(format.Columns))
			for i := range texts {
				texts[i] = string(values[i])
				if values[i] == nil {
					texts[i] = "∅"
				}
			}
			rows = append(rows, strings.Join(texts, "¦"))
		}
		if state := r.State(); state != before { // as if another worker went on
			r = format.NewReader()
			r.SetState(state)
		}
	}
	return rows, r.Finish()
}

// InferData returns the format that is inferred from a sample.
func InferData(r specs.InputFormat, sample string) (logformat.Format, error) {
	r.Revision = specs.LatestRevision
	r, err := registry.Infer(r, []byte(sample))
	if err != nil {
		return logformat.Format{}, err
	}
	return registry.New(r)
}

// DataCase reads input, in the format inferred from first or else from itself. It wants the
// columns and the rows, or an error with some words. The answers are model-labelled.
type DataCase struct {
	Name, First, Input string
	Chosen             []string
	Dialect            specs.Dialect
	Want, Fails        string
}

// CheckData checks the cases of a format.
func CheckData(t *testing.T, name string, cases []DataCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			format, err := InferData(specs.InputFormat{Format: name, Dialect: c.Dialect, Fields: c.Chosen, Chosen: c.Chosen != nil}, cmp.Or(c.First, c.Input))
			var rows, names []string
			if err == nil {
				rows, err = ReadData(format, c.Input)
			}
			for _, column := range format.Columns {
				names = append(names, column.Name)
			}
			got := strings.Join(names, "¦") + " = " + strings.Join(rows, " / ")
			if c.Fails == "" && (err != nil || got != c.Want) || !strings.Contains(fmt.Sprint(err), c.Fails) {
				t.Errorf("got %q and %v, want %q", got, err, c.Want+c.Fails)
			}
		})
	}
}

// CheckAnyData reads anything, and checks that where a record ends does not depend on what follows.
func CheckAnyData(t *testing.T, reading specs.InputFormat, input string) (rows []string) {
	t.Helper()
	format, err := InferData(reading, input)
	if err != nil {
		return nil
	}
	r := format.NewReader()
	if record, ended := r.Next([]byte(input)); ended {
		for n := range min(len(record), 200) {
			if _, early := r.Next(record[:len(record)-1-n]); early {
				t.Fatalf("a start of the record %q passes for whole", record)
			}
		}
		if again, ended := r.Next(record); !ended || len(again) != len(record) {
			t.Fatalf("the record %q is not whole alone", record)
		}
	}
	rows, _ = ReadData(format, input)
	return rows
}
