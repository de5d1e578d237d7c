package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	tt "stageload/transform/transformtest"
)

// rows has the server write each row as a log line again, in the form of logModel.rows.
func (s *site) rows() (rows []string) {
	s.Helper()
	for shard := range recipeShards {
		rows = append(rows, s.admin.Strings(s, fmt.Sprintf(`SELECT CONCAT('%d ', id DIV 10000000000000000, ' ', client, ' - - [',
			DATE_FORMAT(ts, '%%d/%%b/%%Y:%%T'), ' +0000] "', method, ' ', url, ' ', protocol, '" ', status, ' ', bytes, ' "-" "', user_agent, '"')
			FROM logs.access_log_%[1]d`, shard))...)
	}
	slices.Sort(rows)
	return rows
}

// firstKept returns the day from which the tables must have every line. That is 30 days ago if runs come
// at a steady pace. After any other pause, the manual lets expiry stay as it was due before the pause.
func (s *site) firstKept() time.Time {
	s.Helper()
	due := s.now.Add(-recipeKeep).Truncate(oneDay)
	if s.pauses[0] == s.pauses[1] {
		return due
	}
	oldest := time.Unix(s.admin.Int(s, "SELECT TIMESTAMPDIFF(SECOND, '1970-01-01', DATE(MIN(ts))) FROM logs.access_log"), 0)
	earliest := s.now.Add(-s.pauses[1] - recipeKeep).Truncate(oneDay)
	return slices.MinFunc([]time.Time{due, slices.MaxFunc([]time.Time{oldest, earliest}, time.Time.Compare)}, time.Time.Compare)
}

// differences compares the tables with the model.
func (s *site) differences() (missing, extra []string) {
	s.Helper()
	got, want := s.rows(), s.model.rows(s.firstKept())
	return without(want, got), without(got, want)
}

func (s *site) wantModel() {
	s.Helper()
	if missing, extra := s.differences(); len(missing)+len(extra) > 0 {
		s.Fatalf("the tables lack %d rows, such as %q, and have %d too many, such as %q",
			len(missing), missing[:min(len(missing), 3)], len(extra), extra[:min(len(extra), 3)])
	}
}

// wantHealthy checks all that an operator would look at after a run.
func (s *site) wantHealthy() {
	s.Helper()
	s.wantModel()
	if got, want := s.admin.Int(s, "SELECT COUNT(*) FROM logs.access_log"), len(s.rows()); int(got) != want {
		s.Fatalf("the view has %d rows, want %d", got, want)
	}
	for _, h := range s.hosts {
		verify := s.start(h, "verify")
		s.call(h, "status --check", 0)
		verify.wait().want(s.T, 0)
		s.wantMetric(h, "last_run_exit_code", 0)
		s.wantMetric(h, "last_success_timestamp_seconds", s.now.Add(s.hostsAhead).Unix())
		s.wantMetric(h, "backlog_rows", 0)
		s.wantMetric(h, "inputs_set_aside", 0)
	}
	s.wantSmall()
}

// wantMetric checks the highest value among a gauge's series.
func (s *site) wantMetric(h host, name string, want int64) {
	s.Helper()
	text := readText(s.T, s.path(h.name, recipeStage+".prom"))
	var values []float64
	for _, series := range regexp.MustCompile(`(?m)^stageload_`+name+`\{.*\} (\S+)$`).FindAllStringSubmatch(text, -1) {
		value, err := strconv.ParseFloat(series[1], 64)
		tt.Check(s, err)
		values = append(values, value)
	}
	if len(values) == 0 || int64(slices.Max(values)) != want {
		s.Fatalf("%s of %s is %v, want %d:\n%s", name, h.name, values, want, text)
	}
}

// wantSmall holds what grows with each run to limits that do not.
func (s *site) wantSmall() {
	s.Helper()
	const mostFiles, mostMarkers, mostPartitions = 120, 2 * recipeShards * 50, recipeShards * 50
	for _, h := range s.hosts {
		var files []string
		tt.Check(s, filepath.WalkDir(s.path(h.name, recipeStage), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files = append(files, strings.TrimPrefix(path, s.path(h.name, recipeStage)))
			}
			return err
		}))
		if len(files) > mostFiles || slices.ContainsFunc(files, func(file string) bool { return strings.HasSuffix(file, ".tsv.zst") }) {
			s.Fatalf("the stage of %s has chunks, or over %d files: %q", h.name, mostFiles, files)
		}
	}
	if got := s.admin.Int(s, "SELECT COUNT(*) FROM logs.stageload_chunks"); got > mostMarkers {
		s.Fatalf("there are %d markers, want at most %d", got, mostMarkers)
	}
	if got := s.admin.Int(s, "SELECT COUNT(PARTITION_NAME) FROM information_schema.PARTITIONS WHERE TABLE_SCHEMA = 'logs'"); got > mostPartitions {
		s.Fatalf("there are %d partitions, want at most %d", got, mostPartitions)
	}
}

// wantRejects checks that each host lists the broken lines of the kept days, and no others.
func (s *site) wantRejects() {
	s.Helper()
	for _, h := range s.hosts {
		got := strings.Split(strings.TrimSuffix(s.call(h, "rejects --raw", 0).stdout, "\n"), "\n")
		slices.Sort(got)
		if want := s.model.rejects(h.task, s.firstKept()); !slices.Equal(got, want) {
			s.Fatalf("the rejects of %s are %q, want %q", h.name, got, want)
		}
	}
}
