package unwrap_test

import (
	"fmt"
	"os"
	"testing"

	"stageload/scripts/loggen"
	"stageload/stage/specs"
	"stageload/transform/logformat/unwrap"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

// BenchmarkRun stages the same lines in each wrapper. It is for profiles; scripts/bench has the figures to compare.
func BenchmarkRun(b *testing.B) {
	for _, shape := range []loggen.Shape{loggen.Wide, loggen.Narrow} {
		var log []byte
		for lines := loggen.New(shape, 1); len(log) < 100<<20; {
			log = lines.AppendLine(log)
		}
		for _, wrapper := range append([]string{specs.NoWrapper}, unwrap.Names()...) {
			b.Run(fmt.Sprint(shape.Name, "/", wrapper), func(b *testing.B) {
				site, text := tt.NewSiteWith(b, setup.Settings{Shards: 4, ShardBy: "client"}), string(log)
				if wrapper != specs.NoWrapper {
					text = wrapAll(wrapper, text)
				}
				site.Write(b, "a.log", text)
				b.SetBytes(int64(len(log)))
				for b.Loop() {
					site.MustRun(b)
					tt.Check(b, os.RemoveAll(site.StagePath))
				}
			})
		}
	}
}
