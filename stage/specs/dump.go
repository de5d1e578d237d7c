package specs

import (
	"slices"
	"strings"

	"stageload/shards"
)

// Dump is what the .sql file of mysqldump --tab says about the .txt file beside it. It is zero for other inputs.
type Dump struct {
	// Columns has an entry for each field of a row, in their order.
	Columns []DumpColumn `json:"columns,omitempty"`
}

// BinaryEncoding is the --encoding of a dump in which each column has its own character set, as mysqldump writes by default.
const BinaryEncoding = "binary"

// DumpColumn is a column of a dumped table.
type DumpColumn struct {
	// Column has a zero type if stageload has none like it. NotNull is set only for a BIT.
	shards.Column
	Generated bool `json:"generated,omitempty"`
	// InUTC says that it is a TIMESTAMP, and that mysqldump wrote it in UTC.
	InUTC bool `json:"in_utc,omitempty"`
	// IsUnescaped says that it is a BIT, and that the server wrote its bytes with no escapes.
	IsUnescaped bool `json:"unescaped,omitempty"`
	// IsEscaped says the opposite of a BIT. Neither is set if the dump does not name its server.
	IsEscaped bool `json:"escaped,omitempty"`
	// Charset is MySQL's name for the character set of its text in the dump, unless that is UTF-8.
	Charset string `json:"charset,omitempty"`
}

// IsGenerated reports whether a field comes from a generated column, so that nothing is lost if it is left out.
func (d Dump) IsGenerated(field string) bool {
	return slices.ContainsFunc(d.Columns, func(c DumpColumn) bool { return c.Generated && strings.EqualFold(c.Name, field) })
}
