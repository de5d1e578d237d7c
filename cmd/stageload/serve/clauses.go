package serve

import (
	"regexp"
	"strings"

	"stageload/transform/logformat/tabular"
)

var flagsToClauses = strings.NewReplacer(
	"--fields-terminated-by", "FIELDS TERMINATED BY", "--fields-enclosed-by", "FIELDS ENCLOSED BY", "--fields-escaped-by", "FIELDS ESCAPED BY",
	"--lines-terminated-by", "LINES TERMINATED BY", "--lines-starting-by", "LINES STARTING BY", "--ignore-lines", "IGNORE … LINES",
	"--encoding windows-1252", "CHARACTER SET latin1", "--encoding", "CHARACTER SET", tabular.UnlessStaged, "",
)

// quotedOrPlain matches a value in Go's quotes, a name in backquotes, or the words between such. A flag's value may be a lone quote.
var quotedOrPlain = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|` + "`[^`]*`|(?:'\"'|[^\"`])+")

// asClauses rewrites the advice that names a flag, where a client has a clause of its statement for it. The user's own
// text is in quotes, and stays as it is.
func asClauses(message string) string {
	return quotedOrPlain.ReplaceAllStringFunc(message, func(piece string) string {
		if piece[0] == '"' || piece[0] == '`' {
			return piece
		}
		return flagsToClauses.Replace(piece)
	})
}
