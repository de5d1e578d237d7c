// Package filename tells what the names of files say about them: what rotation, compression and archiving have
// added, and whether one file can have become another. It does no I/O.
package filename

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// Stdin is the name and the URL of standard input.
const Stdin = "-"

const (
	date      = `\d{8}[-_\dT]*?|\d{4}-\d\d-\d\d[-_\dT]*?(?:\.\d{3})?`
	extension = `\.(?i:log|csv|tsv|json|jsonl|ndjson|parquet)`
)

var (
	compressedName = regexp.MustCompile(`\.(?:gz|zst|bz2|xz|lz4|zip|snappy|sz)$`)
	// rotatedNames match what rotating or archiving makes of a name. They capture what is left of the
	// name, a count, a label, and the rest of the name.
	rotatedNames = []*regexp.Regexp{
		regexp.MustCompile(`^(.+?)(?:\.(\d{1,3})|[-._](` + date + `))(\.[a-z]+)?$`), // a.log.1, a.1.log, a.log-20250304, a-2025-03-04.log
		regexp.MustCompile(`^()()(` + date + `)[-._]([^-._\d].*)$`),                 // 20250304-a.log
		regexp.MustCompile(`^(.+` + extension + `)()[-._~]([^.]*)()$`),              // a.log.old, a.csv~
	}
	hasExtension = regexp.MustCompile(extension + `$`)
	logName      = regexp.MustCompile(`(?i)[._-]log(\.|$)`)
	archiveName  = regexp.MustCompile(`(?i)(^|[-_./])(archived?|archives|backups?|bak|completed?|done|history|imported|loaded|old|processed)[-_./]`)
)

// Name is a URL taken apart into what rotation keeps and what it adds.
type Name struct {
	Folder string // with its last slash
	Live   string // the file's name before any rotation or compression
	// Count is 1 more than the number that rotation has added, and Label is the date or word. A name
	// has at most one of them.
	Count      int
	Label      string
	Compressed bool
}

// Parse takes a URL apart.
func Parse(url string) Name {
	var n Name
	n.Folder, n.Live = path.Split(url)
	n.Compressed = IsCompressed(n.Live)
	if n.Compressed {
		n.Live = strings.TrimSuffix(n.Live, path.Ext(n.Live))
	}
	for i, rotated := range rotatedNames {
		m := rotated.FindStringSubmatch(n.Live)
		if m == nil || i == len(rotatedNames)-1 && hasExtension.MatchString(n.Live) { // a.log.json is no a.log
			continue
		}
		n.Live = m[1] + m[4]
		if count, err := strconv.Atoi(m[2]); err == nil {
			n.Count = count + 1
		} else {
			n.Label = cmp.Or(m[3], "~")
		}
		break
	}
	return n
}

// IsCompressed reports whether a name ends as a compressor's output does.
func IsCompressed(url string) bool { return compressedName.MatchString(url) }

// Uncompressed returns a name without a compressor's suffix.
func Uncompressed(url string) string { return compressedName.ReplaceAllString(url, "") }

// HasArchiveWord reports whether some folders are named as those for old files are.
func HasArchiveWord(folders string) bool { return archiveName.MatchString(folders) }

// IsLikeLog reports whether the file is named as logs are, such as app.log or access_log.
func (n Name) IsLikeLog() bool { return logName.MatchString(n.Live) }

// LiveURL returns the URL that the file had before any rotation or compression.
func (n Name) LiveURL() string { return n.Folder + n.Live }

// IsLive reports whether the name has nothing that rotation or compression adds.
func (n Name) IsLive() bool { return n.Count == 0 && n.Label == "" && !n.Compressed }

// MayGrow reports whether a file of this name may still be written to, as some with a date are.
func (n Name) MayGrow() bool { return n.Count == 0 && !n.Compressed }

// IsArchivedFrom reports whether the file lies in a folder for old files, going by the part of its
// path that another's lacks.
func (n Name) IsArchivedFrom(other Name) bool {
	own := n.Folder
	for folder := other; own == n.Folder && folder.Folder != ""; folder = folder.InParent() {
		own = strings.TrimPrefix(n.Folder, folder.Folder)
	}
	return archiveName.MatchString(own)
}

// InParent returns the name one folder up, where a log is live if logrotate has an olddir.
func (n Name) InParent() Name {
	n.Folder, _ = path.Split(strings.TrimSuffix(n.Folder, "/"))
	return n
}

// series is the same for names that differ only in their numbers.
func (n Name) series() string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return -1
		}
		return r
	}, n.LiveURL())
}

// IsParquet reports whether a name ends as that of a Parquet file mostly does.
func IsParquet(url string) bool { return strings.HasSuffix(url, ".parquet") }
