package statement

import (
	"regexp"
	"slices"
	"strings"
)

// Expression is a value after SET, or a part of one.
type Expression struct {
	Kind ExpressionKind
	// Text is a literal's value, or the name of a field, a function or an operator.
	Text string
	Args []Expression
	// height is the length of the longest path down from it.
	height int
}

// ExpressionKind is what an expression is.
type ExpressionKind int

// The kinds of expression.
const (
	NullLiteral ExpressionKind = iota
	NumberLiteral
	StringLiteral
	BytesLiteral
	// Field is a column, or a variable with its @.
	Field
	// DefaultValue is the word DEFAULT, which is always a whole value.
	DefaultValue
	// Call applies one of Functions, or an operator: + - * / DIV % = <=> <> < <= > >= AND OR NOT, IS NULL or IN.
	// With one argument, - negates. TRIM has the text and then what to take off, and so have LTRIM and RTRIM,
	// which stand for TRIM with LEADING and with TRAILING.
	Call
)

// function is one that SET may call, with the least and the most arguments that it takes.
type function struct {
	name        string
	least, most int
}

var functions = []function{
	{"NULLIF", 2, 2}, {"IF", 3, 3}, {"CONCAT", 1, MaxBytes}, {"TRIM", 1, 1}, {"UNHEX", 1, 1}, {"STR_TO_DATE", 2, 2}, {"FROM_UNIXTIME", 1, 2},
}

// refusedWords are the functions that need no parentheses, and the operators, that MySQL has beside ours.
var refusedWords = []string{
	"CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "CURRENT_USER", "LOCALTIME", "LOCALTIMESTAMP", "UTC_DATE", "UTC_TIME", "UTC_TIMESTAMP",
	"BETWEEN", "BINARY", "CASE", "COLLATE", "INTERVAL", "LIKE", "REGEXP", "RLIKE", "SELECT", "XOR", "&", "|", "^", "~", "<<", ">>", ":=",
}

// synonyms has the one spelling of each operator that has two.
var synonyms = map[string]string{"||": "OR", "&&": "AND", "!=": "<>", "MOD": "%"}

var comparisons = []string{"=", "<=>", "<>", "!=", "<", "<=", ">", ">="}

// maxHeight bounds the stack that an expression takes, here and wherever it is evaluated.
const maxHeight = 200

func (r *Reader) refuseName(name string) {
	var names []string
	for _, f := range functions {
		names = append(names, f.name)
	}
	r.Refuse("SET has no %.64s. It takes arithmetic, comparisons and %s; compute other values in the file, or in a generated column",
		name, strings.Join(names, ", "))
}

func (r *Reader) refuseKnownWord() {
	if r.IsAt(refusedWords...) {
		r.refuseName(strings.ToUpper(r.Peek().Value))
	}
}

func (r *Reader) checkHeight(height int) {
	if height > maxHeight {
		r.Refuse("a value after SET is nested more than %d deep", maxHeight)
	}
}

func (r *Reader) call(name string, args ...Expression) Expression {
	e := Expression{Kind: Call, Text: name, Args: args}
	for _, arg := range args {
		e.height = max(e.height, arg.height+1)
	}
	r.checkHeight(e.height)
	return e
}

// operator takes one.
func (r *Reader) operator() string {
	name := strings.ToUpper(r.Take().Value)
	if synonym := synonyms[name]; synonym != "" {
		return synonym
	}
	return name
}

// chain takes operands with some operators between them, which bind from the left.
func (r *Reader) chain(depth int, operand func(int) Expression, operators ...string) Expression {
	left := operand(depth)
	for r.IsAt(operators...) {
		left = r.call(r.operator(), left, operand(depth))
	}
	return left
}

// The functions below go from the operators that bind least to those that bind most.

func (r *Reader) expression(depth int) Expression {
	r.checkHeight(depth)
	e := r.chain(depth, r.conjunction, "OR", "||")
	r.refuseKnownWord()
	return e
}

func (r *Reader) conjunction(depth int) Expression { return r.chain(depth, r.negation, "AND", "&&") }

func (r *Reader) negation(depth int) Expression {
	if r.checkHeight(depth); r.Accept("NOT") {
		return r.call("NOT", r.negation(depth+1))
	}
	return r.comparison(depth)
}

func (r *Reader) comparison(depth int) Expression {
	left := r.membership(depth)
	for {
		switch {
		case r.IsAt(comparisons...):
			left = r.call(r.operator(), left, r.membership(depth))
		case r.Accept("IS"):
			isNegated := r.Accept("NOT")
			if r.IsAt("TRUE", "FALSE", "UNKNOWN") {
				r.refuseName("IS " + strings.ToUpper(r.Peek().Value))
			}
			r.Expect("NULL")
			left = r.negatedIf(isNegated, r.call("IS NULL", left))
		default:
			return left
		}
	}
}

func (r *Reader) membership(depth int) Expression {
	left := r.sum(depth)
	isNegated := r.Accept("NOT")
	if !isNegated && !r.IsAt("IN") {
		return left
	}
	r.refuseKnownWord()
	r.Expect("IN", "(")
	return r.negatedIf(isNegated, r.call("IN", append([]Expression{left}, r.arguments(depth)...)...))
}

func (r *Reader) negatedIf(isNegated bool, e Expression) Expression {
	if isNegated {
		return r.call("NOT", e)
	}
	return e
}

func (r *Reader) sum(depth int) Expression { return r.chain(depth, r.product, "+", "-") }

func (r *Reader) product(depth int) Expression {
	return r.chain(depth, r.signed, "*", "/", "DIV", "%", "MOD")
}

func (r *Reader) signed(depth int) Expression {
	switch r.checkHeight(depth); {
	case r.Accept("+"):
		return r.signed(depth + 1)
	case r.Accept("-"):
		return r.call("-", r.signed(depth+1))
	case r.Accept("!"):
		return r.call("NOT", r.signed(depth+1))
	default:
		return r.operand(depth)
	}
}

func (r *Reader) operand(depth int) Expression {
	r.refuseKnownWord()
	switch t := r.Peek(); {
	case r.Accept("("):
		e := r.expression(depth + 1)
		r.Expect(")")
		return e
	case r.Accept("NULL"):
		return Expression{Kind: NullLiteral}
	case r.Accept("TRUE"):
		return Expression{Kind: NumberLiteral, Text: "1"}
	case r.Accept("FALSE"):
		return Expression{Kind: NumberLiteral, Text: "0"}
	case t.Kind == Number:
		return Expression{Kind: NumberLiteral, Text: r.Take().Value}
	case t.Kind == Bytes:
		return Expression{Kind: BytesLiteral, Text: r.Take().Value}
	case t.Kind == String:
		var text strings.Builder
		for r.Peek().Kind == String { // literals that follow each other are one
			text.WriteString(r.Take().Value)
		}
		return Expression{Kind: StringLiteral, Text: text.String()}
	case t.Kind == UserVariable:
		return Expression{Kind: Field, Text: r.variable()}
	case t.Kind == SystemVariable:
		r.refuseName("system variables")
	case t.Kind == Word || t.Kind == QuotedName:
		return r.columnOrCall(depth)
	}
	r.Lack("a value")
	return Expression{}
}

// literalPrefixSyntax matches the words that give a literal its character set or its type.
var literalPrefixSyntax = regexp.MustCompile(`^(?i:_\w+|N|DATE|TIME|TIMESTAMP)$`)

func (r *Reader) columnOrCall(depth int) Expression {
	isWord, name := r.Peek().Kind == Word, r.column()
	if next := r.Peek().Kind; isWord && (next == String || next == Bytes) && literalPrefixSyntax.MatchString(name) {
		r.refuseName("literals that start with " + strings.ToUpper(name))
	}
	if !r.Accept("(") {
		return Expression{Kind: Field, Text: name}
	}
	name = strings.ToUpper(name)
	at := slices.IndexFunc(functions, func(f function) bool { return f.name == name })
	switch {
	case at < 0 || !isWord:
		r.refuseName("function " + strings.ToValidUTF8(name, "?"))
		return Expression{}
	case name == "TRIM":
		return r.trim(depth + 1)
	}
	args := r.arguments(depth)
	if len(args) < functions[at].least || len(args) > functions[at].most {
		r.Lack("another number of arguments for " + name)
	}
	return r.call(name, args...)
}

// arguments takes a list, and the parenthesis that closes it.
func (r *Reader) arguments(depth int) (args []Expression) {
	for more := true; more; more = r.Accept(",") {
		args = append(args, r.expression(depth+1))
	}
	r.Expect(")")
	return args
}

// trim takes what follows "TRIM(".
func (r *Reader) trim(depth int) Expression {
	name, hasSide := "TRIM", r.IsAt("BOTH", "LEADING", "TRAILING")
	switch {
	case r.Accept("LEADING"):
		name = "LTRIM"
	case r.Accept("TRAILING"):
		name = "RTRIM"
	default:
		r.Accept("BOTH")
	}
	var text Expression
	affix := Expression{Kind: StringLiteral, Text: " "}
	if hasSide && r.Accept("FROM") {
		text = r.expression(depth)
	} else if text = r.expression(depth); hasSide || r.IsAt("FROM") {
		r.Expect("FROM")
		affix, text = text, r.expression(depth)
	}
	r.Expect(")")
	return r.call(name, text, affix)
}
