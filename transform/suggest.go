package transform

import (
	"slices"
	"strings"

	"stageload/shards"
	"stageload/stage/specs"
	"stageload/transform/convert"
	"stageload/transform/logformat/registry"
	"stageload/transform/shape"
)

// maxVarChars is how many of the 65,535 bytes that MySQL allows a row go to VARCHAR columns.
const maxVarChars = 48 << 10

// Suggestion is a column for a job file.
type Suggestion struct {
	specs.Column
	Note string
}

// Suggest returns the columns, with types that suit the sample where the format has only text.
// The fields that expressions read stay text, as that is what those were written for.
func (p *Preview) Suggest() []Suggestion {
	var suggestions []Suggestion
	var varChars int64
	inputFormat := p.Spec.InputFormat
	untyped := !inputFormat.Chosen && (registry.NamesItsFields(inputFormat.Format) || inputFormat.Format == specs.FormatPattern)
	read, _ := shape.FieldNames(shape.Expressions(p.Spec.Asked, p.Spec.Where)...) // the spec has compiled
	for i, column := range p.Spec.Layout.Columns {
		if column.LineID {
			continue
		}
		s := Suggestion{Column: specs.Column{Column: column, Source: p.Spec.Sources[i]}}
		values := make([][]byte, len(p.Rows))
		for n, row := range p.Rows {
			values[n] = row[i]
			if s.Note == "" && len(row[i]) > 0 {
				s.Note = "like " + shards.Excerpt(row[i])
			}
		}
		isRead := func(name string) bool {
			return strings.EqualFold(name, column.Name) || strings.EqualFold(name, s.Source.Field)
		}
		isDeclared := inputFormat.Format == specs.FormatParquet && !slices.Contains(inputFormat.Path.Used, s.Field())
		if untyped && !isDeclared && column.Type.IsText() && s.Note != "" && s.Field() != "" && !slices.ContainsFunc(read, isRead) {
			field := s.Source.Field
			s.Type, s.Source = convert.Suggest(values)
			s.Source.Field = field
			if s.Type.Kind == shards.VarChar {
				varChars += s.Type.MaxBytes()
				if varChars > maxVarChars {
					s.Type = shards.PlainText
				}
			}
		}
		suggestions = append(suggestions, s)
	}
	return suggestions
}
