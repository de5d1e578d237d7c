package target

import "stageload/shards"

// Placeholder stands for a column's staged text in a statement.
func Placeholder(c shards.Column) string { return Decode(c, "?") }

// Decode turns SQL that gives a column's staged text into SQL that gives its value. For most types the two are the same.
func Decode(c shards.Column, text string) string {
	switch {
	case c.Type.IsBinary():
		return "UNHEX(" + text + ")"
	case c.Type.Kind == shards.Bit: // which would store the bytes of the digits
		return "CAST(" + text + " AS UNSIGNED)"
	default:
		return text
	}
}
