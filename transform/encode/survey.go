package encode

import (
	"stageload/stage/specs"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
	"stageload/transform/mask"
	"stageload/transform/shape/funcs"
)

// NewSampleCheck returns a check that refuses a sample whose rows may keep a masked name or number in another
// column. It returns nil if the spec masks none.
func NewSampleCheck(spec specs.Spec, env *funcs.Env) (func(sample []byte) error, error) {
	format, err := registry.New(spec.InputFormat)
	if err != nil {
		return nil, err
	}
	withPath, err := WithPathFields(format, spec.InputFormat.Path)
	if err != nil {
		return nil, err
	}
	noPath := make(logformat.Record, len(spec.InputFormat.Path.Used))
	if len(noPath) > 0 {
		spec.Where = "" // which may pass no row without the path's values
	}
	columns, expressions, err := newFillers(spec, withPath, env)
	if err != nil {
		return nil, err
	}
	assigner, err := newAssigner(spec, withPath)
	if err != nil {
		return nil, err
	}
	rules, err := mask.Find(spec, withPath)
	if err != nil {
		return nil, err
	}
	survey, err := rules.NewSurvey(env, positionsOf(columns))
	if survey == nil || err != nil {
		return nil, err
	}
	return func(sample []byte) error {
		for records := format.NewReader(); len(sample) > 0; {
			record, _ := records.Next(sample)
			sample = sample[len(record):]
			values, err := records.Parse(record)
			if err == nil && !assigner.IsIdle() {
				err = assigner.Apply(values)
			}
			if err == nil {
				values, err = expressions.Shape(append(values[:len(values):len(values)], noPath...))
			}
			if err == nil && values != nil { // the run reports what is wrong with a line
				survey.Add(values)
			}
		}
		return survey.Finish()
	}, nil
}
