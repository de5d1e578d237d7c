package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"stageload/scripts/loggen"
)

// The spreads of clients.
const (
	skewed = "skewed"
	even   = "even"
)

// A logFile is a generated input.
type logFile struct {
	path  string
	lines int
}

func logName(shape loggen.Shape) string {
	if shape.EvenClients {
		return shape.Name + ", " + even
	}
	return shape.Name + ", " + skewed
}

// logOf returns a log of about size bytes at the default -size. It is written once, and must not be changed.
func (t *trial) logOf(size int) (logFile, error) {
	lines := t.scaled(size / t.shape.LineBytes)
	log := logFile{path: filepath.Join(t.scratch, fmt.Sprintf("%s-%t-%d.log", t.shape.Name, t.shape.EvenClients, lines)), lines: lines}
	if _, err := os.Stat(log.path); err == nil {
		return log, nil
	}
	return log, loggen.New(t.shape, 1).WriteFile(log.path, lines)
}

// writeLogs makes a folder of files that continue one another, and returns their paths.
func writeLogs(folder string, shape loggen.Shape, files, linesEach int) (paths []string, err error) {
	if err := os.Mkdir(folder, 0o700); err != nil {
		return nil, err
	}
	log := loggen.New(shape, 1)
	for n := range files {
		paths = append(paths, filepath.Join(folder, fmt.Sprint(n, ".log")))
		if err := log.WriteFile(paths[n], linesEach); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// The functions below pick a comparison's logs from those that the flags choose.

func everyLog(chosen []loggen.Shape) []loggen.Shape { return chosen }

// eitherClients is for work that the spread of clients does not change.
func eitherClients(chosen []loggen.Shape) []loggen.Shape {
	return slices.CompactFunc(chosen, func(a, b loggen.Shape) bool { return a.Name == b.Name })
}

func evenClients(chosen []loggen.Shape) []loggen.Shape {
	for i := range chosen {
		chosen[i].EvenClients = true
	}
	return eitherClients(chosen)
}

// firstLog is for a comparison that goes through the logs by itself.
func firstLog(chosen []loggen.Shape) []loggen.Shape { return evenClients(chosen)[:1] }

func only(shape loggen.Shape) func([]loggen.Shape) []loggen.Shape {
	return func([]loggen.Shape) []loggen.Shape { return []loggen.Shape{shape} }
}
