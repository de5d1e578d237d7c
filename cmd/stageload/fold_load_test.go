package main

import (
	"testing"

	tt "stageload/transform/transformtest"
)

func TestMarkersFoldDuringALoad(t *testing.T) {
	skipIfShort(t)
	onOneServer(t, map[string]func(scenario){"by clean": func(p scenario) {
		p.write("a.log", tt.Lines("a", 1, 2000))
		call(p.T, "transform", "a.log", "--chunk-size", "1KB").want(p.T, 0)
		load := start(p.T, "load", "--max-rate", "100KB", "--connections", "2", "--dsn", p.db.DSN)
		load.until(p.T, "the first rows", func() bool {
			return len(p.db.Strings(p.T, "SHOW TABLES LIKE 'access_log'")) > 0 && p.db.Int(p.T, "SELECT COUNT(*) FROM access_log") > 0
		})
		load.until(p.T, "a fold", func() bool {
			p.call("clean", 0)
			return p.db.Int(p.T, "SELECT MAX(chunk) - COUNT(*) FROM stageload_chunks") > 10
		})
		load.wait().want(p.T, 0)
		p.wantLines(2000)
		p.call("verify", 0, "2,000 rows")
		p.call("load", 0, "nothing new")
	}})
}
