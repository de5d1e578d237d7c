package specs

import (
	"cmp"

	"stageload/shards"
)

// Source says where a column's values come from. That of stageload's own id is zero.
type Source struct {
	// Field is the format's field, unless there is a Constant or a Value.
	Field    string  `json:"field,omitempty"`
	Constant *string `json:"constant,omitempty"`
	// Value is the expression that computes the column.
	Value string `json:"value,omitempty"`
	// Nulls are the texts that stand for NULL, and Default is the value to put instead of NULL.
	Nulls   []string `json:"nulls,omitempty"`
	Default *string  `json:"default,omitempty"`
	// Layout is how a time is written: as for strftime, or unix, unix-ms, unix-us or unix-ns.
	Layout string `json:"layout,omitempty"`
	// DecimalComma says that numbers are written like 1.234,5.
	DecimalComma bool `json:"decimal_comma,omitempty"`
	// DecimalPoint says outright that they are not, so that 1.234 raises no doubt.
	DecimalPoint bool `json:"decimal_point,omitempty"`
	// Thousands is what may stand between groups of three digits.
	Thousands string `json:"thousands,omitempty"`
	// Bits is how a BIT is written. Without it, each value must show that by itself.
	Bits BitSpelling `json:"bits,omitempty"`
	// Bytes is how the values for a binary column are written. Without it, they are as the dialect writes them.
	Bytes ByteSpelling `json:"bytes,omitempty"`
	// Booleans says that words like N and F are 0 or 1 in a TINYINT, whatever numbers they are among.
	Booleans bool `json:"booleans,omitempty"`
	// Guessed says that a sample has suggested how the values are written, and nobody has confirmed it.
	Guessed bool `json:"guessed,omitempty"`
	// SwapUUID says that a UUID's text is stored with its time first, as by UUID_TO_BIN(text, 1).
	SwapUUID bool `json:"swap_uuid,omitempty"`
	// Round and Cut allow a value that does not fit to be rounded, or to be cut short.
	Round bool `json:"round,omitempty"`
	Cut   bool `json:"cut,omitempty"`
}

// Column is a column as a job file gives it. With no type it has its field's, and with no
// source it takes the field of its own name.
type Column struct {
	shards.Column
	Source Source `json:"source"`
}

// AllFields is the name that stands for a column for each of the format's fields.
const AllFields = "*"

// IsAllFields reports whether the entry is AllFields.
func (c Column) IsAllFields() bool { return c.Name == AllFields }

// Field returns the name of the field that the column reads, or "" for a constant or a computed column.
func (c Column) Field() string {
	if c.Source.Constant != nil || c.Source.Value != "" || c.IsAllFields() {
		return ""
	}
	return cmp.Or(c.Source.Field, c.Name)
}
