package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"stageload/scripts/benchmark/report"
	"stageload/scripts/loggen"
)

// compareFormats sets the speed of transform on each format beside that on combined, for the same requests.
func compareFormats(ctx context.Context, t *trial) error {
	combined, err := t.logOf(transformLogBytes)
	if err != nil {
		return err
	}
	names := slices.Concat([]string{"combined", "log-format"}, slices.DeleteFunc(loggen.Formats(), func(name string) bool { return name == "combined" }))
	contenders, megabytes := make([]contender, len(names)), make([]float64, len(names))
	for i, name := range names {
		log, flags := combined, []string{"--format", name}
		switch name {
		case "combined":
		case "log-format":
			flags = []string{"--log-format", loggen.NginxLogFormat}
		default:
			log.path = filepath.Join(t.dir, name)
			if err := loggen.New(t.shape, 1).In(name).WriteFile(log.path, log.lines); err != nil {
				return err
			}
		}
		info, err := os.Stat(log.path)
		if err != nil {
			return err
		}
		megabytes[i] = float64(info.Size()) / 1e6
		contenders[i] = t.transformer(name, log, append(flags, "--shards", "4")...)
	}
	runs, err := t.interleave(ctx, contenders...)
	if err != nil {
		return err
	}
	speeds := func(i int) []float64 {
		return runs[i].each(func(s sample) float64 { return megabytes[i] / s.seconds() })
	}
	var findings []report.Finding
	for i := 1; i < len(names); i++ {
		findings = append(findings, report.Finding{
			What: "transform, " + names[i], Beside: "combined", Unit: "MB/s", Ours: speeds(i), Baseline: speeds(0), Target: atLeast(0.5),
		})
	}
	return t.record(findings...)
}
