package specs

import (
	"stageload/shards"
)

// InputFormat is how a stage's inputs are read.
type InputFormat struct {
	// Format is the name of a built-in format, or FormatTemplate or FormatPattern.
	Format    string `json:"format"`
	LogFormat string `json:"log_format,omitempty"`
	Pattern   string `json:"pattern,omitempty"`
	// FurtherLogFormats are read beside that format. A stage that has rows may gain some, and loses none.
	FurtherLogFormats []string `json:"further_log_formats,omitempty"`
	// Revision is that of the parsers. A stage that has rows keeps it, so that its lines go on
	// giving the same rows. Stages of format 1 have 0.
	Revision int `json:"revision,omitempty"`
	// Timezone is the zone of times that name none.
	Timezone       string         `json:"timezone"`
	TimezoneOrigin TimezoneOrigin `json:"timezone_origin,omitempty"`
	// Encoding is the inputs' character set; "" for UTF-8.
	Encoding  string    `json:"encoding,omitempty"`
	Dialect   Dialect   `json:"dialect,omitzero"`
	Wrapping  Wrapping  `json:"wrapping,omitzero"`
	Dump      Dump      `json:"dump,omitzero"`
	Statement Statement `json:"statement,omitzero"`
	// IsServed says that the inputs are uploads. Each batch then has the Encoding, Dialect, Statement and Fields of its own statement.
	IsServed bool `json:"served,omitempty"`
	// Path says which fields come from the inputs' paths. It may change from batch to batch.
	Path PathFields `json:"path,omitzero"`

	// Fields are those to read, in a format whose fields are named by the inputs or by the user.
	Fields []string `json:"fields,omitempty"`
	// Schema has the types of the first input's columns, in a format whose files declare them.
	Schema []shards.Column `json:"schema,omitempty"`
	// Chosen says that the user chose the fields, and so leaves any others out on purpose.
	Chosen bool `json:"chosen,omitempty"`
	// ChoseAll says that those were all that the first input had. A field that comes later is
	// then not left out on purpose.
	ChoseAll bool `json:"chose_all,omitempty"`
	// NeedsQuotes says that the first input had a row that can only be read if quotes enclose fields.
	NeedsQuotes bool `json:"needs_quotes,omitempty"`
	// TrailingSeparator says that rows may end in a separator where their header does not.
	TrailingSeparator bool      `json:"trailing_separator,omitempty"`
	TotalRows         TotalRows `json:"total_rows,omitempty"`
}

// IsPositional reports whether nothing names the inputs' fields, so that they go by their order.
func (f InputFormat) IsPositional() bool {
	return f.Format == "mysql" && f.Dump.Columns == nil || f.Dialect.LacksHeader()
}

// LatestRevision is the Revision of a new stage.
const LatestRevision = 1

// TimezoneOrigin says how a stage came by its Timezone.
type TimezoneOrigin string

// The origins. With the last two, Timezone is UTC.
const (
	TimezoneGiven     TimezoneOrigin = ""        // by the user, or by a stage of format 1
	TimezoneOfMachine TimezoneOrigin = "machine" // none was given, and the machine is on UTC
	TimezoneUnknown   TimezoneOrigin = "unknown" // none was given, so a log's times must name their own
)

// TotalRows says what becomes of a row of csv or tsv that looks like a total of others. Unless
// it is set, such a row sets its input aside.
type TotalRows string

// The values of --total-rows.
const (
	KeepTotalRows TotalRows = "keep"
	SkipTotalRows TotalRows = "skip"
)

// Differences names the settings in which another format would give other values. Further formats are not among them.
func (f InputFormat) Differences(other InputFormat) []string {
	var d differences
	d.compare("format", f.Format, other.Format)
	if f.IsServed != other.IsServed {
		d = append(d, "another kind of input")
	}
	if len(d) > 0 {
		return d
	}
	d.compare("unwrap", f.Wrapping.Name(), other.Wrapping.Name())
	d.compare("log-format", f.LogFormat, other.LogFormat)
	d.compare("pattern", f.Pattern, other.Pattern)
	isLog := len(f.Fields) == 0
	if f.TimezoneOrigin != TimezoneUnknown || !isLog { // otherwise no row has needed it
		d.compare("timezone", f.Timezone, other.Timezone)
	}
	if f.IsServed {
		return d
	}
	d.compare("character-set", f.Statement.Charset, other.Statement.Charset)
	d.compare("collation", f.Statement.Collation, other.Statement.Collation)
	d.compare("set", f.Statement.Set, other.Statement.Set)
	if f.Encoding != "" || other.Encoding != BinaryEncoding { // which only settles a doubt
		d.compare("encoding", f.Encoding, other.Encoding)
	}
	theirs := other.Dialect.withoutDefaults(f).Options()
	for i, ours := range f.Dialect.Options() {
		d.compare(ours.Flag, ours.Value, theirs[i].Value)
	}
	return d
}

// FormatParquet is the one format whose files are not text.
const FormatParquet = "parquet"

// The formats that the user defines.
const (
	FormatTemplate = "log-format"
	FormatPattern  = "pattern"
)

// PathFields are the fields that a stage takes from its inputs' paths.
type PathFields struct {
	// Pattern is the regular expression of --from-path.
	Pattern string `json:"pattern,omitempty"`
	// Used are the fields that columns and expressions read, by the names that those have for them.
	Used []string `json:"used,omitempty"`
	// Folders are the keys of Hive's folders that count among all of the inputs' fields.
	Folders []string `json:"folders,omitempty"`
}
