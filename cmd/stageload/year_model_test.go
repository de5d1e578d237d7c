package main

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A logModel says what the tables must hold. It knows only the lines that were written, and uses no code of stageload's.
type logModel struct {
	shards uint32
	lines  []modelLine
}

type modelLine struct {
	task       int
	file, text string
	written    time.Time
	// dated and client are empty if the line is broken.
	dated  time.Time
	client string
}

var wholeLine = regexp.MustCompile(`^(\S+) - - \[([^]]+)\] "GET \S+ HTTP/1\.1" \d{3} \d+ "-" "[^"]*"$`)

const logTime = "02/Jan/2006:15:04:05 -0700"

func (m *logModel) add(task int, file, text string, written time.Time) {
	for text := range strings.Lines(text) {
		line := modelLine{task: task, file: file, text: strings.TrimSuffix(text, "\n"), written: written}
		if fields := wholeLine.FindStringSubmatch(line.text); fields != nil {
			line.client = fields[1]
			line.dated, _ = time.Parse(logTime, fields[2])
		}
		m.lines = append(m.lines, line)
	}
}

func (m *logModel) withdraw(task int, file string) {
	m.lines = slices.DeleteFunc(m.lines, func(line modelLine) bool { return line.task == task && line.file == file })
}

// rows returns the shard, the task and the line of each row from a time on, sorted.
func (m *logModel) rows(from time.Time) (rows []string) {
	for _, line := range m.lines {
		if !line.dated.IsZero() && !line.dated.Before(from) {
			rows = append(rows, fmt.Sprint(crc32.ChecksumIEEE([]byte(line.client))%m.shards, line.task, " ", line.text))
		}
	}
	slices.Sort(rows)
	return rows
}

// rejects returns the broken lines that a host has written from a time on, sorted.
func (m *logModel) rejects(task int, from time.Time) (rejects []string) {
	for _, line := range m.lines {
		if line.task == task && line.dated.IsZero() && !line.written.Before(from) {
			rejects = append(rejects, line.text)
		}
	}
	slices.Sort(rejects)
	return rejects
}

// without returns the items of a sorted list that another lacks, or has less often.
func without(list, other []string) (rest []string) {
	for _, item := range list {
		i, found := slices.BinarySearch(other, item)
		if found {
			other = other[i+1:]
		} else {
			rest = append(rest, item)
		}
	}
	return rest
}
