package assign

import (
	"bytes"
	"encoding/hex"
	"fmt"

	"stageload/shards"
)

func (c *compiler) concat(args []node) (node, error) {
	t, r := valueType{kind: textKind, textType: commonText(args...)}, c.row
	args, err := c.asTexts(args, t.textType)
	if err != nil {
		return node{}, err
	}
	return r.strict(t, args, func(result *value, parts []*value) error {
		extended := r.texts
		for _, part := range parts {
			if len(extended)+len(part.text) > maxTextBytes {
				return errLongText
			}
			extended = append(extended, part.text...)
		}
		result.setText(r.keep(extended))
		return nil
	}), nil
}

// trim takes a text and what to take off it. It compares bytes, whatever the collation.
func (c *compiler) trim(args []node, trimsStart, trimsEnd bool) (node, error) {
	t := valueType{kind: textKind, textType: commonText(args[0])}
	args, err := c.asTexts(args, t.textType)
	if err != nil {
		return node{}, err
	}
	return c.row.strict(t, args, func(result *value, args []*value) error {
		text, affix := args[0].text, args[1].text
		for trimsStart && len(affix) > 0 && bytes.HasPrefix(text, affix) {
			text = text[len(affix):]
		}
		for trimsEnd && len(affix) > 0 && bytes.HasSuffix(text, affix) {
			text = text[:len(text)-len(affix)]
		}
		result.setText(text)
		return nil
	}), nil
}

func (c *compiler) unhex(arg node) (node, error) {
	arg, err := c.asText(arg, commonText(arg))
	if err != nil {
		return node{}, err
	}
	t, r := valueType{kind: textKind, textType: literalBytes, notNumber: "the result of UNHEX"}, c.row
	return r.mapped(t, arg, func(result, v *value) error {
		digits := v.text
		if len(digits)%2 == 1 {
			digits = r.keep(append(append(r.texts, '0'), digits...))
		}
		extended, err := hex.AppendDecode(r.texts, digits)
		if err != nil {
			return fmt.Errorf("UNHEX gets %s, which is not hexadecimal; correct the line, or TRIM what stands around the digits", shards.Excerpt(v.text))
		}
		result.setText(r.keep(extended))
		return nil
	}), nil
}
