package encode

import (
	"testing"

	"stageload/scripts/loggen"
	"stageload/shards"
	"stageload/stage/specs"
)

// shapedBlock is testBlock for a job that drops health checks, masks addresses and strips a token.
func shapedBlock(tb testing.TB, shape loggen.Shape, shardCount int) (*encoder, func() *block) {
	tb.Helper()
	e, fill := testBlock(tb, shape, shardCount)
	spec := &e.part.Batch.Spec
	spec.Where = `not (url startsWith "/healthz") and status != 599`
	spec.Sources[spec.Layout.ColumnIndex("client")] = specs.Source{Value: "mask_ip(client, 24, 48)"}
	spec.Sources[spec.Layout.ColumnIndex("url")] = specs.Source{Value: `url_without(url, "token")`}
	spec.Layout.Columns = append(spec.Layout.Columns, shards.Column{Name: "path", Type: shards.PlainText})
	spec.Sources = append(spec.Sources, specs.Source{Value: "url_path(url)"})
	e, err := newEncoder(e.part, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return e, fill
}

func TestShapingAllocatesNothing(t *testing.T) {
	e, fill := shapedBlock(t, loggen.Narrow, 100)
	if counts, allocations := measureEncoding(e, fill); allocations > 0 || counts.Rows < 4000 || counts.Rejects > 0 {
		t.Errorf("%v allocations for %+v", allocations, counts)
	}
}
