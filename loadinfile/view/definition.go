package view

import (
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"stageload/loadinfile/conn"
	"stageload/shards"
)

// definition is what a view selects.
type definition struct{ tables, columns []string }

// signature marks a view as stageload's, and has a hash of its tables and one of its columns. A view
// has no comment, and servers rewrite its text, so the signature is the alias of its first table.
type signature string

const signaturePattern = "stageload_[0-9a-f]{16}_[0-9a-f]{16}"

func (d definition) signature() signature {
	return signature(d.signatureStart() + hashNames(d.columns))
}

func (d definition) signatureStart() string { return "stageload_" + hashNames(d.tables) + "_" }

func (s signature) hasTablesOf(d definition) bool {
	return strings.HasPrefix(string(s), d.signatureStart())
}

func hashNames(names []string) string {
	return fmt.Sprintf("%016x", xxh3.HashString(shards.QuoteAll(names)))
}

func (d definition) query(db *conn.Database) string {
	selects, columns := make([]string, len(d.tables)), shards.QuoteAll(d.columns)
	for i, table := range d.tables {
		selects[i] = "SELECT " + columns + " FROM " + db.Qualify(table)
	}
	selects[0] += " AS " + shards.Quote(string(d.signature()))
	return strings.Join(selects, " UNION ALL ")
}
