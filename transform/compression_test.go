package transform

import (
	"testing"

	"stageload/stage"
	"stageload/stage/chunk"
)

func TestCompressionFollowsTheStage(t *testing.T) {
	for name, c := range map[string]struct {
		url         string
		limit       int64
		asked, want chunk.Compression
	}{
		"disk":         {url: "/staged", want: chunk.ZstdFast},
		"limited disk": {url: "/staged", limit: 1 << 30, want: chunk.Zstd},
		"S3":           {url: "s3://bucket/staged", want: chunk.Zstd},
		"HDFS":         {url: "hdfs://namenode/staged", want: chunk.Zstd},
		"asked for":    {url: "/staged", asked: chunk.Zstd, want: chunk.Zstd},
	} {
		job := Job{Stage: &stage.Stage{URL: c.url}, MaxStageSize: c.limit, Compression: c.asked}
		if got := job.withDefaults().Compression; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
