package assign

import (
	"errors"
	"fmt"

	"stageload/shards"
	"stageload/transform/statement/assign/collation"
)

// holdsFor has, for each comparison, whether it is true for Less, Equal and Greater.
var holdsFor = map[string][3]bool{
	"=": {false, true, false}, "<=>": {false, true, false}, "<>": {true, false, true},
	"<": {true, false, false}, "<=": {true, true, false}, ">": {false, false, true}, ">=": {false, true, true},
}

func undecided(a, b *value) error {
	return fmt.Errorf("how %s compares with %s depends on details of a collation that are not known here; compare a variable and not a column, "+
		"or load the file with CHARACTER SET binary", shards.Excerpt(a.text), shards.Excerpt(b.text))
}

func (c *compiler) comparison(name string, args []node) (node, error) {
	args, compare, err := c.forComparison(args)
	if err != nil {
		return node{}, err
	}
	holds, isNullSafe, left, right := holdsFor[name], name == "<=>", args[0].evaluate, args[1].evaluate
	return folded(truthType, args, func() (*value, error) {
		a, err := left()
		if err != nil || a.kind == nullKind && !isNullSafe {
			return null, err
		}
		b, err := right()
		if err != nil || b.kind == nullKind && !isNullSafe {
			return null, err
		}
		if a.kind == nullKind || b.kind == nullKind {
			return truthValue(a.kind == b.kind), nil
		}
		switch order, err := compare(a, b); {
		case err != nil:
			return nil, err
		case order == collation.Unequal && holds[0] == holds[2]:
			return truthValue(holds[0]), nil
		case order >= collation.Unequal:
			return nil, undecided(a, b)
		default:
			return truthValue(holds[order-collation.Less]), nil
		}
	}), nil
}

func (c *compiler) in(args []node) (node, error) {
	var hasNumber, hasOther bool
	for _, arg := range args[1:] {
		hasNumber, hasOther = hasNumber || arg.kind.isNumber(), hasOther || arg.kind >= timeKind
	}
	if hasNumber && hasOther {
		return node{}, errors.New("the list of IN mixes numbers with other values; write all of them in quotes, or none")
	}
	args, compare, err := c.forComparison(args)
	if err != nil {
		return node{}, err
	}
	return folded(truthType, args, func() (*value, error) {
		a, err := args[0].evaluate()
		if err != nil {
			return nil, err
		}
		return isAmong(a, args[1:], compare)
	}), nil
}

func isAmong(a *value, list []node, compare comparer) (*value, error) {
	result := falseValue
	var doubtful *value
	for i := range list {
		b, err := list[i].evaluate()
		if err != nil {
			return nil, err
		}
		if a.kind == nullKind || b.kind == nullKind {
			result = null
			continue
		}
		switch order, err := compare(a, b); {
		case err != nil || order == collation.Equal:
			return trueValue, err
		case order == collation.Undecided:
			doubtful = b
		}
	}
	if doubtful != nil {
		return nil, undecided(a, doubtful)
	}
	return result, nil
}
