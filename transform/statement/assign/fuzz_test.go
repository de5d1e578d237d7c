package assign_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"stageload/stage/specs"
	"stageload/transform/convert/converttest"
	"stageload/transform/statement"
	"stageload/transform/statement/assign"
)

func FuzzEvaluator(f *testing.F) {
	for seed := range uint64(60) {
		g := generator{rand.New(rand.NewPCG(seed, 1)), timeFormats[int(seed)%len(timeFormats)]}
		f.Add("v = "+g.expand(pick(g, families), 2), g.value("@a"), g.value("@n"), g.value("@t"), seed)
	}
	f.Fuzz(func(t *testing.T, set, text, number, time string, seed uint64) {
		g := generator{rand.New(rand.NewPCG(seed, 0)), timeFormats[0]}
		file, types := pick(g, fileCollations), maps.Clone(listTypes)
		types["v"], types["w"] = pick(g, converttest.Types), pick(g, converttest.Types)
		o := optionsFor(t, specs.Statement{Charset: file[0], Collation: file[1], Set: set}, columnList, types)
		e, err := assign.New(o)
		if err != nil {
			if !errors.Is(err, statement.ErrSyntax) && !errors.Is(err, statement.ErrUnsupported) {
				t.Errorf("the error is of no kind: %v", err)
			}
			return
		}
		line := []string{text, g.value("@b"), number, g.value("@m"), text, number, time}
		for _, field := range columnList[len(line):] {
			line = append(line, g.value(field))
		}
		result := func() string {
			record := recordOf(o, line)
			if err := e.Apply(record); err != nil {
				return err.Error()
			}
			return fmt.Sprintf("%#v", record)
		}
		first := result()
		_ = e.Apply(drawRecord(g, o))
		if second := result(); second != first {
			t.Errorf("a line gives %s, and after another line %s", first, second)
		}
	})
}
