package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"stageload/cmd/stageload/job"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform"
	"stageload/transform/logformat/registry"
	"stageload/transform/logformat/unwrap"
	"stageload/transform/setup"
	"stageload/transform/source"
)

var (
	inputsSetting = &setting{name: "inputs", arity: many}
	configSetting = &setting{name: "config", usage: "read settings from the YAML job `FILE`",
		set: func(*Config, string) error { return nil }}
	maxRejectsSetting = &setting{name: "max-rejects", usage: "the `LIMIT` of an input's rejects and refused rows: a count or a percentage",
		fallback: "1% or 10, whichever is more; none in a refresh",
		set:      into(func(c *Config) *ledger.RejectLimit { return &c.Job.Transform.MaxRejects }, ledger.ParseRejectLimit)}
	onlySetting = &setting{name: "only", usage: "take only this `TABLE`", arity: many,
		set: appendTo(func(c *Config) *[]string { return &c.Job.Load.Only }, parseText)}
	dryRunSetting = &setting{name: "dry-run", usage: "only show what would happen", arity: none,
		set: into(func(c *Config) *bool { return &c.Job.DryRun }, parseBool)}
	jsonSetting = &setting{name: "json", usage: "print the result as one line of JSON", arity: none,
		set: into(func(c *Config) *bool { return &c.JSON }, parseBool)}
	whereSetting = &setting{name: "where", usage: "take only the lines for which this `EXPRESSION` is true, like 'status >= 400'; '' takes all again", arity: onlyOne,
		set: func(c *Config, v string) error { c.Job.Transform.Settings.Where = &v; return nil }}
	dsnSetting = &setting{name: "dsn", usage: "a database's `DSN`, as mysql://user:password@host:port/db", arity: many,
		set: appendTo(func(c *Config) *[]*conn.Database { return &c.Job.Load.Databases }, conn.ParseDSN)}
)

var commonSettings = slices.Concat([]*setting{
	jsonSetting,
	configSetting,
	{name: "stage", usage: "the `FOLDER` for chunks and their ledger: on disk, s3:// or hdfs://", fallback: job.DefaultStage,
		set: into(func(c *Config) *string { return &c.Job.StageURL }, parseText)},
}, s3Settings)

// specSettings are those that the stage records. Later commands need not repeat them.
var specSettings = slices.Concat(readingSettings, zoneSettings, dialectSettings, statementSettings, tableSettings, routingSettings, maskingSettings)

var readingSettings = []*setting{
	{name: "format", usage: "the logs' `FORMAT`: " + strings.Join(registry.Names(), ", "), fallback: registry.Auto,
		set: into(func(c *Config) *string { return &c.Job.Transform.Settings.Format }, parseText)},
	{name: "log-format", usage: "read lines of this nginx log_format or Apache LogFormat `STRING`; repeat it if the format changes", arity: many, hasSpaces: true,
		set: appendTo(func(c *Config) *[]string { return &c.Job.Transform.Settings.LogFormats }, parseText)},
	{name: "pattern", usage: "read lines that match this `REGEXP`, with a named group for each field", arity: onlyOne,
		set: into(func(c *Config) *string { return &c.Job.Transform.Settings.Pattern }, parseText)},
	{name: "unwrap", usage: "the `WRAPPER` around each line: auto, none, " + strings.Join(unwrap.Names(), ", "), fallback: registry.Auto,
		set: into(func(c *Config) *string { return &c.Job.Transform.Settings.Unwrap }, parseText)},
	{name: "stderr", usage: "the `ACTION` for a container's stderr: read its requests, or skip it", fallback: "skip, unless the requests are there",
		set: into(func(c *Config) *specs.StderrRule { return &c.Job.Transform.Settings.Stderr }, specs.ParseStderrRule)},
	{name: "from-path", usage: "take a field from each named group of this `REGEXP` in an input's whole path", arity: onlyOne,
		set: into(func(c *Config) *string { return &c.Job.Transform.Settings.FromPath }, parseText)},
	{name: "encoding", usage: "the inputs' character `SET`, like windows-1252", fallback: "UTF-8",
		set: into(func(c *Config) *string { return &c.Job.Transform.Settings.Encoding }, parseEncoding)},
	{name: "fields", usage: "the `NAMES` of the fields to read, like a,b,c; in mysql, all in their order", fallback: "the columns' sources", arity: onlyOne,
		set: into(func(c *Config) *[]string { return &c.Job.Transform.Settings.Fields }, parseNames)},
	whereSetting,
	{name: "timezone", usage: "the `ZONE` of times that name none, like Europe/Berlin", fallback: "for a log, UTC on a machine that is on UTC",
		set: into(func(c *Config) *string { return &c.Job.Transform.Settings.Timezone }, parseZone)},
}

var tableSettings = []*setting{
	{name: "table", usage: "the tables' `NAME`, before the shard's number", fallback: setup.DefaultTable,
		set: into(func(c *Config) *string { return &c.Job.Transform.Settings.Table }, parseText)},
	{name: "primary-key", usage: "the key's `COLUMNS`, like client,ts,id", fallback: "id", arity: onlyOne,
		set: into(func(c *Config) *[]string { return &c.Job.Transform.Settings.PrimaryKey }, parseNames)},
	{name: "partition-by", usage: "give each `PERIOD` of ts a partition: day or month",
		set: into(func(c *Config) *shards.PartitionUnit { return &c.Job.Transform.Settings.PartitionBy }, shards.ParsePartitionUnit)},
	{name: "index", usage: "a secondary index on `COLUMNS`, like client,ts; or none", fallback: setup.DefaultIndex, arity: many,
		set: setIndex},
	{name: "task", usage: "this stage's `NUMBER` in ids, where several feed the same tables", fallback: "0",
		set: into(func(c *Config) **int { return &c.Job.Transform.Settings.Task }, pointerTo(between(0, shards.MaxTask)))},
}

var transformSettings = slices.Concat(inputSettings, stagingSettings, resourceSettings, []*setting{replaceTableSetting, contentsSetting, allowNoRowsSetting, replaceKeySetting, stopMaskingSetting})

var inputSettings = []*setting{
	{name: "exclude", usage: "leave out the inputs that match `GLOB`", arity: many,
		set: func(c *Config, glob string) error { return c.Job.Transform.Inputs.Exclude.Add(glob) }},
	{name: "allow-empty", usage: "succeed when no input matches", arity: none,
		set: into(func(c *Config) *bool { return &c.Job.Transform.Inputs.AllowEmpty }, parseBool)},
}

var stagingSettings = []*setting{
	{name: "identity", usage: "recognize inputs by `KEY`: auto; or, to settle a doubt, path or content", fallback: "auto",
		set: into(func(c *Config) *ledger.Identity { return &c.Job.Transform.Identity }, ledger.ParseIdentity)},
	{name: "on-change", usage: "the `RULE` for a known file that has changed: error, add it whole, or replace its earlier version", fallback: "error",
		set: into(func(c *Config) *ledger.OnChange { return &c.Job.Transform.OnChange }, ledger.ParseOnChange)},
	maxRejectsSetting,
	rowOrderSetting,
	{name: "chunk-size", usage: "the largest `SIZE` of a chunk, before compression", fallback: "about a 48th of the new text, from 3 to 64 MiB",
		set: into(func(c *Config) *int64 { return &c.Job.Transform.ChunkSize }, parseChunkSize)},
	{name: "part-size", usage: "group small inputs into parts of this `SIZE`", fallback: "256 MiB, 4 GiB if sorted, or 8 MiB a shard",
		set: into(func(c *Config) *int64 { return &c.Job.Transform.PartSize }, parseSize)},
	{name: "memory", usage: "sort, and decompress ahead, within this `SIZE`", fallback: humanize.IBytes(transform.DefaultMemory) + ", or 48 MiB for serve",
		set: into(func(c *Config) *int64 { return &c.Job.Transform.Memory }, parseMemory)},
	{name: "compression", usage: "the chunks' `COMPRESSION`: zstd, zstd-fast or none; auto is zstd-fast on disk", fallback: auto,
		set: into(func(c *Config) *chunk.Compression { return &c.Job.Transform.Compression }, chunk.ParseCompression)},
	{name: "threads", usage: "decompress, parse and compress on `N` threads", fallback: "one a core, up to 16, or 4 for serve",
		set: into(func(c *Config) *int { return &c.Job.Transform.Threads }, between(1, 256))},
	{name: "tmp-dir", usage: "spool unfinished chunks in `FOLDER`", fallback: "$TMPDIR",
		set: into(func(c *Config) *string { return &c.Job.Transform.TmpDir }, parseText)},
}

var loadSettings = slices.Concat(connectionSettings, binlogSettings, fieldSettings, []*setting{
	onlySetting,
	viewSetting,
	noCreateSetting,
	{name: "no-index", usage: "leave the secondary indexes to a later load", arity: none,
		set: into(func(c *Config) *bool { return &c.Job.Load.NoIndex }, parseBool)},
	{name: "reset", usage: "load the chunks again whose rows a table has lost, or let a refresh take over another stage's table", arity: none,
		set: into(func(c *Config) *bool { return &c.Job.Load.Reset }, parseBool)},
	{name: "accept-deleted", usage: "record that you have deleted the rows that a table lacks, or those of a withdrawn input", arity: none, flagOnly: true,
		set: into(func(c *Config) *bool { return &c.Job.Load.AcceptDeleted }, parseBool)},
	onDuplicateSetting,
	{name: "overwrite-absent", usage: "put NULL, or the job's default, into a column that a file lacks, in place of the table's values or default", arity: none,
		set: into(func(c *Config) *bool { return &c.Job.Load.OverwriteAbsent }, parseBool)},
	{name: "skip-bad-rows", usage: "record and leave out the rows that the server refuses, within --max-rejects", arity: none,
		set: into(func(c *Config) *bool { return &c.Job.Load.SkipBadRows }, parseBool)},
	{name: "keep-going", usage: "load the chunks after one that fails, giving up their order", arity: none,
		set: into(func(c *Config) *bool { return &c.Job.Load.KeepGoing }, parseBool)},
	{name: "rebuild-indexes", usage: "drop a table's plain secondary indexes for the load, and build them again", arity: none,
		set: into(func(c *Config) *bool { return &c.Job.Load.RebuildIndexes }, parseBool)},
	{name: "exchange-partitions", usage: "load and index the rows for an empty partition apart, and swap them in at once", arity: none,
		set: into(func(c *Config) *bool { return &c.Job.Load.ExchangePartitions }, parseBool)},
	{name: "keep", usage: "with --partition-by, drop the periods that are older than this `AGE`, like 30d, 12w or 6mo",
		set: into(func(c *Config) *shards.Age { return &c.Job.Load.Keep }, shards.ParseAge)},
	{name: "skip-routing-check", usage: "load into tables whose rows are not where the rule would put them", arity: none,
		set: into(func(c *Config) *bool { return &c.Job.Load.SkipRoutingCheck }, parseBool)},
	{name: "unique-per-shard", usage: "load although rows that a unique key takes for equal may go to different shards", arity: none,
		set: into(func(c *Config) *bool { return &c.Job.Load.UniquePerShard }, parseBool)},
	{name: "retry-for", usage: "give up on a table that has kept failing for this `TIME`", fallback: "1m",
		set: into(func(c *Config) *time.Duration { return &c.Job.Load.RetryFor }, parseDuration)},
})

var onDuplicateSetting = &setting{name: "on-duplicate", usage: "the `RULE` for a key that is there already: error, skip, replace or update", fallback: "error",
	set: into(func(c *Config) *markers.OnDuplicate { return &c.Job.Load.OnDuplicate }, markers.ParseOnDuplicate)}

var noCreateSetting = &setting{name: "no-create", usage: "refuse a database or a table that is missing", arity: none,
	set: into(func(c *Config) *bool { return &c.Job.Load.NoCreate }, parseBool)}

var rowOrderSetting = &setting{name: "row-order", usage: "the `ORDER` in which a part's rows arrive: input, or key even if another duplicate then stays",
	fallback: "auto: by key, and duplicates in input order",
	set: func(c *Config, value string) (err error) {
		c.Job.Transform.RowOrder, err = ledger.ParseRowOrder(value)
		c.Job.Load.RowOrder = c.Job.Transform.RowOrder
		return err
	}}

var zoneSettings = []*setting{
	{name: "table-timezone", usage: "the `ZONE` in which the tables keep times, like +08:00 or Europe/Berlin",
		fallback: "the server's for a table of yours, or else UTC",
		set:      into(func(c *Config) *string { return &c.Job.Transform.Settings.Zones.Table }, parseTableZone)},
}

var fieldSettings = []*setting{
	{name: "ignore-fields", usage: "leave out the `FIELDS`, like id,total, whether or not your table has columns for them", arity: many,
		set: func(c *Config, value string) error {
			c.Job.Load.IgnoreFields = append(c.Job.Load.IgnoreFields, shards.ParseIndex(value)...)
			return nil
		}},
}

func parseTableZone(value string) (string, error) {
	if value == specs.ServerZone {
		return value, nil
	}
	return parseZone(value)
}

func setIndex(c *Config, value string) error {
	indexes := &c.Job.Transform.Settings.Indexes
	if *indexes == nil {
		*indexes = []shards.Index{}
	}
	if value != "none" {
		*indexes = append(*indexes, shards.ParseIndex(value))
	}
	return nil
}

func parseNames(value string) ([]string, error) { return shards.ParseIndex(value), nil }

func parseEncoding(value string) (string, error) { return value, source.CheckEncoding(value) }

func parseZone(value string) (string, error) {
	_, err := specs.LoadZone(value)
	return value, err
}

func parseChunkSize(value string) (int64, error) {
	size, err := parseSize(value)
	if err == nil && size < 1000 {
		return 0, fmt.Errorf("%s bytes would make a file of each row; add a unit, as in 64MiB", value)
	}
	return size, err
}

func parseMemory(value string) (int64, error) {
	size, err := parseSize(value)
	if err == nil && (size < 1e6 || size > 256<<30) {
		return 0, fmt.Errorf("%s is not from 1MB to 256GiB", value)
	}
	return size, err
}

func parseDuration(value string) (time.Duration, error) {
	d, err := time.ParseDuration(value)
	if err != nil || d < 0 {
		return 0, errors.New("give a time like 30s or 5m")
	}
	return d, nil
}
