// Package setup decides a stage's spec: its format, columns, key, indexes and routing. It lays a
// command's settings over what the stage records, and infers the rest from samples of the inputs.
package setup

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"stageload/shards"
	"stageload/shards/rule"
	"stageload/stage/specs"
	"stageload/transform/encode"
	"stageload/transform/logformat"
	"stageload/transform/logformat/registry"
)

// ErrSettings marks settings that no stage could be made from.
var ErrSettings = errors.New("wrong settings")

// The settings of a new stage, where a command gives none.
const (
	DefaultTimezone = "UTC"
	DefaultTable    = "access_log"
	DefaultIndex    = "ts"
)

// Settings are what a command says of the things that a stage records. A zero field says
// nothing, and leaves the stage's own value or the default.
type Settings struct {
	Format string
	// LogFormats are read beside Format or Pattern, if one of those is given.
	LogFormats []string
	Pattern    string
	Timezone   string
	Encoding   string
	Dialect    specs.Dialect
	Fields     []string
	Statement  specs.Statement
	// IsServed says that the settings up to here are those of an upload's statement.
	IsServed  bool
	TotalRows specs.TotalRows
	FromPath  string
	Unwrap    string
	Stderr    specs.StderrRule
	Zones     ZoneSettings
	// DumpInUTC says whether mysqldump wrote in UTC, for a dump that does not show it.
	DumpInUTC *bool
	// MachineZone is the zone of the machine's clock; nil for time.Local.
	MachineZone *time.Location

	Task           *int
	Table          string
	Columns        []specs.Column
	Where          *string // "" for none
	KeepRejectText *bool
	// MustNameFilter says that the settings come with a job file, whose silence on Where may mean that it was removed.
	MustNameFilter bool
	// StopMasking are the fields whose masks a live stage may lose.
	StopMasking []string
	// MaskIn and LookAlike add columns to those of specs.Masking.
	MaskIn, LookAlike []string
	// Origins has the places of the expressions in Columns and Where.
	Origins     []Origin
	PrimaryKey  []string
	Indexes     []shards.Index // empty but not nil for none
	PartitionBy shards.PartitionUnit
	// FromTable is set if Columns are those of a table, and StoresLineID if that has one for stageload's id too.
	FromTable    *specs.FromTable
	StoresLineID bool

	Shards       int
	ShardBy      string
	ShardRule    string
	ShardParams  rule.Params
	DefaultShard *int
	Topology     shards.Topology

	// isLive says that they are laid over a stage that has taken lines, whose columns stay as they are.
	isLive bool
	// onlyInPaths are the names that the inputs have shown to be fields of their paths, and not of their lines.
	onlyInPaths []string
}

// OnlyReading returns those of the settings that say how to read the inputs, and name no column.
func (s Settings) OnlyReading() Settings {
	s.Columns, s.Where, s.MaskIn, s.LookAlike, s.PrimaryKey, s.Indexes, s.PartitionBy = nil, nil, nil, nil, nil, nil, ""
	s.Shards, s.ShardBy, s.ShardRule, s.ShardParams, s.DefaultShard, s.Topology = 0, "", "", rule.Params{}, nil, shards.Topology{}
	return s
}

func (s Settings) namesFormat() bool {
	return s.Format != "" && !strings.EqualFold(s.Format, registry.Auto)
}

// reading lays the settings over the reading of a recorded spec, which may be zero.
func (s Settings) reading(recorded specs.Spec) (specs.InputFormat, error) {
	was := recorded.InputFormat
	name, named := strings.ToLower(s.Format), s.namesFormat()
	switch {
	case named && !slices.Contains(registry.Names(), name):
		return was, fmt.Errorf("%w: --format: there is no format %q; choose from %s", ErrSettings, name, strings.Join(registry.Names(), ", "))
	case named && s.Pattern != "":
		return was, fmt.Errorf("%w: give only one of --format and --pattern", ErrSettings)
	case s.Pattern != "":
		name = specs.FormatPattern
	case !named && s.LogFormats != nil && (!s.isLive || !registry.TakesFurtherFormats(was)):
		name = specs.FormatTemplate
	case !named:
		name = cmp.Or(was.Format, registry.Auto)
	}
	r := was
	if name != was.Format {
		r = withoutFormat(was)
		r.Format = name
	}
	r.Pattern = cmp.Or(s.Pattern, r.Pattern)
	if s.Timezone != "" {
		r.Timezone, r.TimezoneOrigin = s.Timezone, specs.TimezoneGiven
	} else if r.Timezone == "" {
		r.Timezone, r.TimezoneOrigin = DefaultTimezone, s.timezoneOrigin()
	}
	r.Encoding = cmp.Or(strings.ToLower(s.Encoding), r.Encoding)
	r.TotalRows = cmp.Or(s.TotalRows, r.TotalRows)
	var err error
	if r, err = s.withStatement(r); err != nil {
		return r, err
	}
	if r, err = s.withDialect(r); err != nil {
		return r, err
	}
	if r.Path, err = s.pathFields(recorded); err != nil {
		return r, err
	}
	if r, err = s.withFields(r, recorded); err != nil {
		return r, err
	}
	if r, err = s.withWrapping(r); err != nil {
		return r, err
	}
	return s.withLogFormats(r)
}

// withLogFormats adds the format strings to those of a live stage. They take the place of any other's.
func (s Settings) withLogFormats(r specs.InputFormat) (specs.InputFormat, error) {
	if s.LogFormats == nil {
		return r, nil
	}
	if !s.isLive {
		r.LogFormat, r.FurtherLogFormats = "", nil
	}
	further := s.LogFormats
	if r.Format == specs.FormatTemplate && r.LogFormat == "" {
		r.LogFormat, further = further[0], further[1:]
	}
	r, err := registry.AddLogFormats(r, further)
	if err != nil {
		return r, fmt.Errorf("%w: --log-format: %w", ErrSettings, err)
	}
	return r, nil
}

// withoutFormat returns the part of a reading that holds whatever the format is.
func withoutFormat(r specs.InputFormat) specs.InputFormat {
	return specs.InputFormat{Timezone: r.Timezone, TimezoneOrigin: r.TimezoneOrigin, Encoding: r.Encoding, TotalRows: r.TotalRows, Wrapping: r.Wrapping, Path: r.Path}
}

// specWithoutColumns returns as much of a spec as can be told without its columns.
func (s Settings) specWithoutColumns(was specs.Spec, reading specs.InputFormat) specs.Spec {
	return specs.Spec{
		ID:          was.ID,
		InputFormat: reading,
		Detected:    was.Detected && !s.namesFormat() && s.LogFormats == nil,
		Zones:       s.Zones.over(was.Zones, s.Timezone),
		Task:        *cmp.Or(s.Task, &was.Task),
		Where:       s.where(was),
		Masking:     specs.Masking{KeepsRejectText: s.keepsRejectText(was)},
		Layout: shards.Layout{
			Table:       cmp.Or(s.Table, was.Layout.Table, DefaultTable),
			PrimaryKey:  s.primaryKey(was.Layout),
			PartitionBy: cmp.Or(s.PartitionBy, was.Layout.PartitionBy),
		},
	}
}

// completeSpec returns the spec of a complete reading, with the settings laid over a recorded spec.
func (s Settings) completeSpec(was specs.Spec, reading specs.InputFormat) (spec specs.Spec, err error) {
	spec = s.specWithoutColumns(was, reading)
	format, err := registry.New(reading)
	if err == nil {
		format, err = encode.WithPathFields(format, reading.Path)
	}
	if err == nil {
		err = s.setColumns(&spec, was, format)
	}
	if err == nil {
		s.setIndexes(&spec.Layout, was.Layout)
		s.setRouting(&spec.Layout, was.Layout.Routing)
		err = cmp.Or(spec.Layout.CheckColumns(), spec.Layout.Validate())
	}
	if err == nil {
		err = encode.CheckColumns(spec, format)
	}
	if err == nil {
		err = s.setMasks(&spec, was.Masking, format)
	}
	if err != nil {
		return spec, s.wrong(err)
	}
	return spec, nil
}

// columns returns the columns that the settings or the stage name, or nil.
func (s Settings) columns(was specs.Spec) []specs.Column {
	if s.Columns != nil {
		return s.Columns
	}
	if was.IsUndecided() {
		return was.Asked
	}
	return OwnColumns(was)
}

// primaryKey returns the key that the settings or the stage name, or nil for the id.
func (s Settings) primaryKey(was shards.Layout) []string {
	if s.PrimaryKey == nil && (!was.InInputOrder() || len(was.PrimaryKey) > 1) {
		return was.PrimaryKey
	}
	return s.PrimaryKey
}

func (s Settings) setColumns(spec *specs.Spec, was specs.Spec, format logformat.Format) error {
	columns := s.columns(was)
	if slices.ContainsFunc(columns, specs.Column.IsAllFields) {
		spec.Asked = columns
	} else if s.Columns == nil && !was.IsUndecided() {
		spec.Asked = was.Asked
	}
	if columns == nil {
		columns = append([]specs.Column{{Column: shards.Column{Name: specs.AllFields}}}, groupColumns(spec.InputFormat.Path)...)
	}
	columns = expandAllFields(columns, fieldColumns(format, spec.InputFormat))
	if s.isLive {
		columns = afterStaged(was, slices.Concat(columns, s.addedColumns(was, spec.InputFormat), s.addedGroupColumns(was, spec.InputFormat.Path)))
	}
	spec.FromTable = s.FromTable
	if s.Columns == nil {
		spec.FromTable = was.FromTable
	}
	// A stage that has its id keeps it, when the user first writes its columns down.
	hadID := slices.ContainsFunc(was.Layout.Columns, func(c shards.Column) bool { return c.LineID })
	return setColumns(spec, format, columns, hadID || s.StoresLineID || !spec.InputFormat.Chosen)
}

func (s Settings) setIndexes(layout *shards.Layout, was shards.Layout) {
	at := layout.ColumnIndex(DefaultIndex)
	switch {
	case s.Indexes != nil:
		layout.Indexes, layout.IndexesAsked = s.Indexes, true
	case was.IndexesAsked:
		layout.Indexes, layout.IndexesAsked = was.Indexes, true
	case at >= 0 && !layout.Columns[at].Type.IsText() && !strings.EqualFold(layout.PrimaryKey[0], DefaultIndex):
		layout.Indexes = []shards.Index{{DefaultIndex}}
	}
}

// setRouting by default goes by the key, so that its duplicates meet in one table.
func (s Settings) setRouting(layout *shards.Layout, was shards.Routing) {
	by := layout.PrimaryKey[0]
	if id := layout.Columns[0]; id.LineID && layout.IsInKey(id.Name) {
		by = id.Name
	}
	layout.Routing = s.Routing().Over(was)
	layout.Routing.By = cmp.Or(layout.Routing.By, by)
}

// Routing returns what the settings say of the routing.
func (s Settings) Routing() shards.Routing {
	return shards.Routing{Shards: s.Shards, By: s.ShardBy, Rule: s.ShardRule, Params: s.ShardParams, Default: s.DefaultShard, Topology: s.Topology}
}
