package assign

import (
	"bytes"
	"errors"
	"fmt"

	"stageload/shards"
	"stageload/transform/statement/assign/datetime"
)

// storer returns the text of a value that is not NULL, as a column stores it.
type storer func(v *value) ([]byte, error)

// store returns a node that gives the texts for a column's field. What is out of range or too long is left for convert to reject.
func (c *compiler) store(n node, column shards.Type) (node, error) {
	if column.Kind == 0 {
		column = shards.MediumText
	}
	n, store, err := c.storerFor(n, column)
	if err != nil {
		return node{}, err
	}
	r := c.row
	return r.mapped(valueType{kind: textKind}, n, func(result, v *value) error {
		text, err := store(v)
		if column.Kind == shards.Binary && len(text) < column.Size {
			text = r.keep(appendZeros(append(r.texts, text...), column.Size-len(text)))
		}
		result.setText(text)
		return err
	}), nil
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, 0)
	}
	return dst
}

func cannotStore(what string, column shards.Type) error {
	return fmt.Errorf("%s cannot be stored in %s as MySQL would; make a text of it with CONCAT, or choose another type", what, column)
}

func (c *compiler) storerFor(n node, column shards.Type) (_ node, _ storer, err error) {
	takesNumber := column.IsNumber() || column.Kind == shards.Year
	switch {
	case n.origin == fromHexLiteral && takesNumber:
		n, err = hexAsInteger(n)
	case n.origin == fromColumn && n.kind == textKind && (takesNumber || column.Kind == shards.Bit):
		n, err = asNumber(n)
	case n.kind == textKind && n.encoding == inBytes && column.Kind == shards.JSON:
		err = errors.New("MySQL makes no JSON of bytes; load the file with CHARACTER SET utf8mb4")
	}
	var store storer
	switch {
	case err != nil:
	case n.kind.isNumber():
		store, err = c.row.numberStorer(n, column)
	case n.kind == timeKind && !column.IsBinary() && !isPlainText(column) && !isTemporal(column):
		err = cannotStore("a date or a time", column)
	case n.kind == timeKind && n.timeKind == datetime.Time && isTemporal(column) && column.Kind != shards.Time:
		err = cannotStore("a time of day", column)
	case column.IsBinary() || column.Kind == shards.Bit:
		n, store = c.recoded(n, fieldBytes), c.row.textStorer(column)
	case n.encoding == inSingleBytes:
		n, store = c.recoded(n, literalText), c.row.textStorer(column)
	default:
		store = c.row.textStorer(column)
	}
	return n, store, err
}

func isPlainText(t shards.Type) bool { return t.IsText() && !t.HasMembers() }

func isTemporal(t shards.Type) bool {
	return t.Kind == shards.Date || t.Kind == shards.Time || t.Kind == shards.DateTime || t.Kind == shards.Timestamp
}

// textStorer is for texts and times. A number that IF has made a text is printed first, and then rounded.
func (r *row) textStorer(column shards.Type) storer {
	takesTime := isTemporal(column)
	return func(v *value) ([]byte, error) {
		if v.kind == timeKind && takesTime {
			return r.storeTime(v.time, column)
		}
		switch text, err := r.print(v); {
		case err != nil:
			return nil, err
		case v.kind.isNumber() && column.Kind == shards.Float:
			return r.storeFloat(&value{kind: textKind, text: text}, column)
		case v.kind.isNumber() && column.IsNumber():
			return r.storeExact(&value{kind: textKind, text: text}, decimalKind, column)
		case column.Kind == shards.Bit:
			text = bytes.TrimLeft(text, "\x00")
			return r.keep(append(appendZeros(r.texts, bitBytes(column)-len(text)), text...)), nil
		default:
			return text, nil
		}
	}
}

func bitBytes(column shards.Type) int { return (column.Size + 7) / 8 }

// storeTime rounds the second even for a DATE, as MySQL does.
func (r *row) storeTime(t datetime.Value, column shards.Type) ([]byte, error) {
	switch {
	case column.Kind == shards.Time && t.Kind == datetime.Date:
		return nil, cannotStore("a date", column)
	case column.Kind == shards.Time:
		t = t.TimeOfDay()
	case t.Kind == datetime.Time: // MySQL would add today's date
		return nil, cannotStore("a time of day", column)
	case column.Kind == shards.Date:
		t.Kind = datetime.Date
	default:
		t.Kind = datetime.DateTime
	}
	text := t.Rounded(column.Size).Append(r.texts)
	if column.Kind == shards.Timestamp {
		text = append(text, t.Offset...)
	}
	return r.keep(text), nil
}
