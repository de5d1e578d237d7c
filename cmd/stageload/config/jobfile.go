package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/parser"

	"stageload/shards/rule"
	"stageload/stage/specs"
	"stageload/transform/setup"
)

// jobFile is the settings that a job file gives.
type jobFile struct {
	path, text string
	settings   map[*setting]given
	columns    []specs.Column
	origins    []setup.Origin // of its expressions

	shardParams, databaseParams rule.Params
}

// readJobFile reads the YAML file at path, if there is a path. Its errors give a line's number
// and never its text, which may hold a password.
func readJobFile(path string) (*jobFile, error) {
	if path == "" {
		return new(jobFile), nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	return parseJobFile(path, data)
}

// parseJobFile returns the first mistake in the settings, and beside it those that could be read.
func parseJobFile(path string, data []byte) (*jobFile, error) {
	parsed, err := parser.ParseBytes([]byte(strings.TrimPrefix(string(data), "\uFEFF")), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, fmt.Errorf("%s line %d: %s", path, syntax.GetToken().Position.Line, syntax.GetMessage())
	} else if err != nil {
		return nil, fmt.Errorf("%s: it is not YAML; stageload init writes a job file to start from", path)
	}
	file := &jobFile{path: path, text: string(data), settings: map[*setting]given{}}
	var first error
	for _, doc := range parsed.Docs {
		if doc.Body == nil {
			continue
		}
		mapping, ok := doc.Body.(*ast.MappingNode)
		if !ok {
			return file, cmp.Or(first, fmt.Errorf("%s: write one setting to a line, like shards: 4", where(path, doc.Body)))
		}
		for _, entry := range mapping.Values {
			first = cmp.Or(first, file.add(entry))
		}
	}
	return file, first
}

func where(path string, node ast.Node) string {
	return fmt.Sprintf("%s line %d", path, node.GetToken().Position.Line)
}

func whereExactly(path string, node ast.Node) string {
	return fmt.Sprintf("%s, column %d", where(path, node), node.GetToken().Position.Column)
}

// keyOf returns an entry's key as flags are spelled.
func keyOf(entry *ast.MappingValueNode) string {
	return strings.ReplaceAll(strings.ToLower(entry.Key.GetToken().Value), "_", "-")
}

func (f *jobFile) add(entry *ast.MappingValueNode) (err error) {
	key, source := keyOf(entry), where(f.path, entry.Key)
	s := findSetting(key)
	_, twice := f.settings[s]
	switch {
	case twice || key == columnsKey && f.columns != nil:
		return fmt.Errorf("%s: %s: it is set twice", source, key)
	case key == columnsKey:
		return f.parseColumns(entry.Value)
	case key == shardParamsKey:
		return parseParams(f.path, entry, &f.shardParams)
	case key == databaseParamsKey:
		return parseParams(f.path, entry, &f.databaseParams)
	case s == nil || s == configSetting:
		return fmt.Errorf("%s: there is no setting %q; keys are named like the flags in stageload run --help", source, key)
	case s.flagOnly:
		return fmt.Errorf("%s: %s must be meant each time; remove it here, and give it as --%[2]s", source, key)
	}
	g := given{source: source + ": " + s.name}
	g.values, err = scalars(entry.Value, s.arity == many)
	if err != nil {
		return fmt.Errorf("%s: %w", g.source, err)
	}
	if s == whereSetting {
		g.source = whereExactly(f.path, entry.Value) + ": " + s.name
	}
	f.settings[s] = g
	return nil
}

// scalars returns a node's value, or if many are allowed those in its list.
func scalars(node ast.Node, many bool) ([]string, error) {
	nodes := []ast.Node{node}
	if list, ok := node.(*ast.SequenceNode); ok && many {
		nodes = list.Values
	}
	values := make([]string, len(nodes))
	for i, node := range nodes {
		value, ok := scalar(node)
		if !ok {
			return nil, errors.New("give a plain value, in quotes if it is empty or null, or has any of * & : # [ { %")
		}
		values[i] = value
	}
	return values, nil
}

// scalar returns a value as it was written, so that 010 or 1e3 stays what it is.
func scalar(node ast.Node) (string, bool) {
	switch node := node.(type) {
	case *ast.LiteralNode:
		return strings.TrimSpace(node.Value.Value), true
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
		return node.GetToken().Value, true
	default:
		return "", false
	}
}
