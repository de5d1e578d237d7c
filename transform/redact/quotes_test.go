package redact_test

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// readsLines matches the packages whose errors may tell of a line.
var readsLines = regexp.MustCompile(`^stageload/(shards|transform/(logformat|convert|shape|mask|encode|jsonstring|source|setup|statement/assign|charset))`)

// Message finds only what is in Go's quotes. Lines are bytes, so no bytes may get into an error without them.
func TestErrorsQuoteTheTextOfLines(t *testing.T) {
	listing, err := exec.Command("go", "list", "-export", "-deps", "-json=ImportPath,Dir,GoFiles,Export", "stageload/transform").Output()
	check(t, err)
	files, exports, sources := token.NewFileSet(), map[string]string{}, map[string][]*ast.File{}
	for packages := json.NewDecoder(bytes.NewReader(listing)); packages.More(); {
		var p struct {
			ImportPath, Dir, Export string
			GoFiles                 []string
		}
		check(t, packages.Decode(&p))
		exports[p.ImportPath] = p.Export
		for _, name := range p.GoFiles {
			if readsLines.MatchString(p.ImportPath) {
				file, err := parser.ParseFile(files, filepath.Join(p.Dir, name), nil, 0)
				check(t, err)
				sources[p.ImportPath] = append(sources[p.ImportPath], file)
			}
		}
	}
	config := types.Config{Importer: importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	unquotedIn := func(path string, source ...*ast.File) []token.Pos {
		finder := leakFinder{Info: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}, texts: map[types.Object]bool{}}
		_, err := config.Check(path, files, source, finder.Info)
		check(t, err)
		for _, file := range source {
			ast.Inspect(file, finder.visit)
		}
		return finder.found
	}
	for path, source := range sources {
		for _, at := range unquotedIn(path, source...) {
			t.Errorf("%s: a line's text may get into a message unquoted; print it with %%q or shards.Excerpt", files.Position(at))
		}
	}

	careless, err := parser.ParseFile(files, "careless.go", careless, 0)
	check(t, err)
	if found := unquotedIn("careless", careless); len(found) != 5 || len(sources) < 10 {
		t.Errorf("the check finds %d of 5 forgotten quotes, and has read %d packages", len(found), len(sources))
	}
}

const careless = `package careless
import ("errors"; "fmt")
func all(line []byte, value any) []error {
	text := string(line[1:])
	return []error{
		fmt.Errorf("%d%% of %s", 1, line), fmt.Errorf("%[1]q, %[1]v", text), errors.New("is " + string(line)), fmt.Errorf("%v", value), errors.New(fmt.Sprintf("%s", line)),
		fmt.Errorf("%.9q has %d: %w", text, len(line), errors.New("fine")),
	}
}`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// leakFinder follows bytes into the strings that one function makes of them.
type leakFinder struct {
	*types.Info
	texts map[types.Object]bool
	found []token.Pos
}

var verbPattern = regexp.MustCompile(`%[-+#0-9.]*(?:\[(\d+)\])?(.)`)

func (f *leakFinder) visit(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.AssignStmt:
		for i, value := range node.Rhs {
			if name, ok := node.Lhs[i].(*ast.Ident); ok && f.isText(value) {
				f.texts[f.ObjectOf(name)] = true
			}
		}
	case *ast.CallExpr:
		switch name := types.ExprString(node.Fun); {
		case name == "fmt.Errorf" && f.printsText(node), (name == "errors.New" || strings.HasSuffix(name, "Error")) && slices.ContainsFunc(node.Args, f.isText):
			f.found = append(f.found, node.Pos())
		}
	}
	return true
}

// isText reports whether an expression is bytes, an expression's value, or a string that has those unquoted.
func (f *leakFinder) isText(e ast.Expr) bool {
	if f.TypeOf(e) == nil {
		return false
	}
	switch kind := f.TypeOf(e).Underlying().String(); {
	case kind == "[]byte" || kind == "any" || kind == "interface{}":
		return true
	case kind != "string":
		return false
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return f.texts[f.ObjectOf(e)]
	case *ast.SliceExpr:
		return f.isText(e.X)
	case *ast.TypeAssertExpr:
		return true
	case *ast.BinaryExpr:
		return f.isText(e.X) || f.isText(e.Y)
	case *ast.CallExpr:
		name := types.ExprString(e.Fun)
		return name == "fmt.Sprintf" && f.printsText(e) || (f.Types[e.Fun].IsType() || strings.HasPrefix(name, "strings.")) && slices.ContainsFunc(e.Args, f.isText)
	}
	return false
}

func (f *leakFinder) printsText(call *ast.CallExpr) bool {
	format := f.Types[call.Args[0]].Value
	if format == nil {
		return slices.ContainsFunc(call.Args, f.isText)
	}
	arg := 0
	for _, verb := range verbPattern.FindAllStringSubmatch(constant.StringVal(format), -1) {
		if verb[2] == "%" {
			continue
		}
		if arg++; verb[1] != "" {
			arg, _ = strconv.Atoi(verb[1])
		}
		if verb[2] != "q" && f.isText(call.Args[arg]) {
			return true
		}
	}
	return false
}
