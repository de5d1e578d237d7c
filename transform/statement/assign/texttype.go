package assign

import (
	"fmt"

	"stageload/shards"
	"stageload/transform/charset"
	"stageload/transform/statement/assign/collation"
)

// textType is the character set and the collation of an expression.
type textType struct {
	encoding  encoding
	collation collation.Collation
	strength  strength
}

// strength is the opposite of MySQL's coercibility: where two texts meet, the stronger gives its type to both.
type strength int

const (
	// coercible is that of literals. NULL has none, and neither have numbers and times, which print as ASCII.
	coercible strength = iota + 1
	// implicit is that of variables and columns.
	implicit
)

// The collations of the connection and of the columns are not known.
var (
	literalText  = textType{encoding: inUTF8, strength: coercible}
	columnText   = textType{encoding: inUnknownSet, strength: implicit}
	literalBytes = textType{inBytes, collation.Binary, coercible}
	fieldBytes   = textType{inBytes, collation.Binary, implicit}
)

// commonText returns the type that MySQL gives to texts that meet.
func commonText(nodes ...node) textType {
	common := literalText
	for _, n := range nodes {
		switch t := n.textType; {
		case t.strength < common.strength, t == common:
		case t.strength > common.strength, t.encoding == inBytes:
			common = t
		case common.encoding != inBytes: // a variable meets a column
			common = columnText
		}
	}
	return common
}

// recoded returns a node whose texts have a type. Its other values stay as they are.
func (c *compiler) recoded(n node, to textType) node {
	if n.kind != textKind || n.encoding == to.encoding {
		return n
	}
	t, from := n.valueType, n.encoding
	t.textType = to
	// MySQL 8.4 takes some functions of a variable for ASCII, and then does not convert them to a column's character set.
	isUnreliable := from == inSingleBytes && to.encoding == inUnknownSet && n.origin == fromCall
	return c.row.mapped(t, n, func(result, v *value) error {
		if v.kind != textKind {
			*result = *v
			return nil
		}
		if isUnreliable && !charset.IsASCII(v.text) {
			return fmt.Errorf("%s is computed in %s and meets a column, where MySQL may garble it; read the column's field into a variable, and use that",
				shards.Excerpt(v.text), c.file.name)
		}
		text, err := c.file.recode(c.row, v.text, from, to.encoding)
		result.setText(text)
		return err
	})
}

func checkText(n node) error {
	if n.notText != "" {
		return fmt.Errorf("%s cannot be used as text; read the field into a variable, and use that", n.notText)
	}
	return nil
}

// asText returns a node whose values are all texts of a type, or NULL.
func (c *compiler) asText(n node, to textType) (node, error) {
	if n.kind == textKind && n.origin != fromCall {
		return c.recoded(n, to), nil
	}
	return c.row.mapped(valueType{kind: textKind, textType: to}, c.recoded(n, to), func(result, v *value) error {
		text, err := c.row.print(v)
		result.setText(text)
		return err
	}), checkText(n)
}

func (c *compiler) asTexts(nodes []node, to textType) ([]node, error) {
	return each(nodes, func(n node) (node, error) { return c.asText(n, to) })
}
