package number

// Operator is one of arithmetic.
type Operator int

// The operators.
const (
	Add Operator = iota + 1
	Subtract
	Multiply
	Divide
	WholeDivide
	Remainder
)

// Operators has the operators by their spelling in SQL.
var Operators = map[string]Operator{"+": Add, "-": Subtract, "*": Multiply, "/": Divide, "DIV": WholeDivide, "%": Remainder}

// The limits of DECIMAL, and the default of div_precision_increment.
const (
	maxDigits         = 65
	maxScale          = 30
	divisionIncrement = 4
)

// Scale returns how many digits after the point MySQL prints of a DECIMAL result, given those of the operands.
func (op Operator) Scale(a, b int) int {
	switch op {
	case Multiply:
		return min(a+b, maxScale)
	case Divide:
		return min(a+divisionIncrement, maxScale)
	default:
		return max(a, b)
	}
}
