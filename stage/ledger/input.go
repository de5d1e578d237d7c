package ledger

import (
	"cmp"
	"fmt"
	"strconv"

	"stageload/stage/fingerprint"
	"stageload/stage/store"
)

// Input is a file as it was when a batch took it on.
type Input struct {
	File int    `json:"file"` // its number in ids
	URL  string `json:"url"`
	store.Version
	// Identity is the rule under which it was planned.
	Identity Identity `json:"identity,omitempty"`
	// ByContent says that its start was read for the plan. Head is then the fingerprint of that,
	// and Unended says that it is of a line with no ending, which may yet change.
	ByContent bool             `json:"by_content,omitempty"`
	Head      fingerprint.Head `json:"head,omitempty"`
	Unended   bool             `json:"unended,omitempty"`
	// From is the start of it that earlier inputs have staged, and FirstURL is where that log was
	// first staged, if that was elsewhere.
	From     Extent `json:"from,omitzero"`
	FirstURL string `json:"first_url,omitempty"`
	// Replaces is the origin of the log that was at its path. It must repeat no line of that.
	Replaces int `json:"replaces,omitempty"`
	// OnChange, if set, lets it repeat those lines, as another version of that log.
	OnChange OnChange `json:"on_change,omitempty"`
	// Follows is the origin of the log that has moved from its path to FollowsURL, under --on-change replace.
	Follows    int    `json:"follows,omitempty"`
	FollowsURL string `json:"follows_url,omitempty"`
	// PathValues has a value for each of the path's fields that its batch uses.
	PathValues []PathValue `json:"path_values,omitempty"`
	// Orphans are the numbers of its lines that go on from a line which a container runtime split in the file before.
	Orphans []int64 `json:"orphans,omitempty"`
	// Piece is set if the file is staged in several parts, which follow each other in one batch.
	Piece  Piece  `json:"piece,omitzero"`
	Upload Upload `json:"upload,omitzero"`
}

// PathValuesKey is equal for equal values, and empty for none.
func PathValuesKey(values []PathValue) string {
	var key []byte
	for _, value := range values {
		key = strconv.AppendQuote(strconv.AppendBool(key, value.IsNull), value.Text)
	}
	return string(key)
}

// FileVersion is a file at one moment.
type FileVersion struct {
	URL string `json:"url"`
	store.Version
}

// FileVersion returns the input's path and version.
func (in Input) FileVersion() FileVersion { return FileVersion{URL: in.URL, Version: in.Version} }

// Identity is the rule by which a run tells which inputs it has seen before.
type Identity string

// The identities.
const (
	Auto      Identity = ""        // by proof alone; a doubt stops the input
	ByPath    Identity = "path"    // a file under a new name is new
	ByContent Identity = "content" // names do not count
)

// ParseIdentity reads the value of --identity.
func ParseIdentity(text string) (Identity, error) {
	switch id := Identity(text); id {
	case "auto":
		return Auto, nil
	case ByPath, ByContent:
		return id, nil
	default:
		return "", fmt.Errorf("use auto, %s or %s", ByPath, ByContent)
	}
}

// OnChange says what becomes of a known file that has changed.
type OnChange string

// The choices of --on-change.
const (
	FailOnChange    OnChange = ""        // it is set aside
	AddOnChange     OnChange = "add"     // it is loaded whole
	ReplaceOnChange OnChange = "replace" // it is loaded whole, and its earlier version is withdrawn
)

// ParseOnChange reads the value of --on-change.
func ParseOnChange(text string) (OnChange, error) {
	switch choice := OnChange(text); choice {
	case "error":
		return FailOnChange, nil
	case AddOnChange, ReplaceOnChange:
		return choice, nil
	default:
		return "", fmt.Errorf("use error, %s or %s", AddOnChange, ReplaceOnChange)
	}
}

// Piece is a stretch of a file. All pieces have the file's number.
type Piece struct {
	Number int `json:"number"` // from 1
	Of     int `json:"of"`
	// Bytes is about how much text it takes: it ends with a record.
	Bytes int64 `json:"bytes"`
}

// Extent is how much of a log is staged. It counts uncompressed, decoded bytes, from after any
// zeros at the start.
type Extent struct {
	// Origin is the file number of the log's first input.
	Origin int `json:"origin"`
	// Bytes, Lines and Hash cover the records that have their ending.
	Bytes int64  `json:"bytes"`
	Lines int64  `json:"lines"`
	Hash  string `json:"hash"`
	// State is what headers among those lines say of how to read the next. It is left out while
	// it is the same as at the first row.
	State string `json:"state,omitempty"`
	// Last is a line after those, which was taken without one.
	Last OpenLine `json:"last,omitzero"`

	Rows    int64 `json:"rows"`
	Rejects int64 `json:"rejects"`
	// Stderr counts the lines of a container that were left out. They identify a log as its rows do.
	Stderr int64 `json:"stderr,omitempty"`
}

// Records counts what the extent has that is hashed.
func (e Extent) Records() int64 { return e.Rows + e.Rejects + e.Stderr }

// Size returns all the bytes that the extent covers.
func (e Extent) Size() int64 { return e.Bytes + e.Last.Bytes }

// OpenLine is a last line that has no newline.
type OpenLine struct {
	Bytes int64  `json:"bytes"`
	Hash  string `json:"hash"`
	IsRow bool   `json:"is_row"`
	// WholeHash covers the extent's other bytes too. Format 1 has none.
	WholeHash string `json:"whole_hash,omitempty"`
}

// PathValue is what a field of the path is for all the rows of an input.
type PathValue struct {
	Text   string `json:"text,omitempty"`
	IsNull bool   `json:"is_null,omitempty"`
}

// Origin returns the file number of the first input of the log that this one starts or continues.
func (in Input) Origin() int { return cmp.Or(in.From.Origin, in.File) }

// Upload is what an input that came through serve keeps of its statement. How to read it is in its batch's spec.
type Upload struct {
	// OnDuplicate is the rule that its rows go by, whichever command loads them.
	OnDuplicate string `json:"on_duplicate"`
	// Statement is a hash of all that the statement says, other than the file's name.
	Statement string `json:"statement"`
}

// IsUpload reports whether the input came through serve. It then has a batch of its own.
func (in Input) IsUpload() bool { return in.Upload != Upload{} }

// UnknownState is the State of an extent that was recovered, and so has lost the text of its headers.
// They must be read from the input again.
const UnknownState = "?"
