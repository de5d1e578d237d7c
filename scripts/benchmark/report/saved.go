package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
)

// Save appends a finding to a file, as a line of JSON.
func Save(path string, f Finding) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(f), file.Close())
}

// Read returns the findings that some files hold. Of several for the same measure and log, the last counts.
func Read(paths ...string) ([]Finding, error) {
	var findings []Finding
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for line := range bytes.Lines(text) {
			var f Finding
			if err := json.Unmarshal(line, &f); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			findings = append(slices.DeleteFunc(findings, f.replaces), f)
		}
	}
	return findings, nil
}

func (f Finding) replaces(earlier Finding) bool {
	return f.Row == earlier.Row && f.Log == earlier.Log && f.What == earlier.What && f.Beside == earlier.Beside
}
