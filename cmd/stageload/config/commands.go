package config

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"stageload/cmd/stageload/job"
	"stageload/shards"
	"stageload/transform"
)

// Command is what one of stageload's commands can be told.
type Command struct {
	Name     string
	settings []*setting
	inputs   inputsRule
	// offline reports whether the command has no use for its DSNs, which may be set for other commands' sake.
	offline func(*Config) bool
}

// inputsRule says whether a command takes INPUT arguments.
type inputsRule int

const (
	noInputs inputsRule = iota
	requiredInputs
	optionalInputs
	argumentInputs // optional, and never from a variable or the job file
	idAndInputs    // a row's id, and then optional inputs
)

// The commands.
var (
	Run = &Command{Name: "run", inputs: requiredInputs,
		settings: slices.Concat(commonSettings, loadSettings, limitSettings, specSettings, transformSettings, []*setting{metricsFileSetting, maxStageSizeSetting, cleanSetting, allowLateSetting})}
	Transform = &Command{Name: "transform", inputs: requiredInputs,
		settings: slices.Concat(commonSettings, specSettings, transformSettings, repairSettings, []*setting{metricsFileSetting, workerSetting, onDuplicateSetting, allowLateSetting})}
	Load = &Command{Name: "load",
		settings: slices.Concat(commonSettings, loadSettings, limitSettings, []*setting{metricsFileSetting, maxRejectsSetting, rowOrderSetting, workerSetting, replaceTableSetting}, specSettings)}
	Status = &Command{Name: "status",
		settings: slices.Concat(commonSettings, checkSettings, connectionSettings, specSettings)}
	Verify = &Command{Name: "verify",
		settings: slices.Concat(commonSettings, connectionSettings, verifySettings, specSettings)}
	Rejects = &Command{Name: "rejects", inputs: optionalInputs,
		settings: slices.Concat(commonSettings, connectionSettings, rejectsSettings, rawSettings, []*setting{unmaskedSetting})}
	Trace = &Command{Name: "trace", inputs: idAndInputs,
		settings: slices.Concat(commonSettings, connectionSettings, resourceSettings, []*setting{unmaskedSetting})}
	Withdraw = &Command{Name: "withdraw", inputs: argumentInputs,
		settings: slices.Concat(commonSettings, []*setting{fileSetting, lostSetting, openRefreshSetting, acceptDuplicatesSetting, dryRunSetting}, connectionSettings, deletionSettings, specSettings, resourceSettings)}
	Recover = &Command{Name: "recover",
		settings: slices.Concat(commonSettings, connectionSettings, recoverSettings)}
	Clean = &Command{Name: "clean",
		settings: slices.Concat(commonSettings, connectionSettings, []*setting{onlySetting, dryRunSetting}, settingsNamed(stagingSettings, "tmp-dir"), specSettings)}
	Serve = &Command{Name: "serve", settings: serveSettings}
	Plan  = &Command{Name: "plan", inputs: requiredInputs,
		settings: slices.Concat(commonSettings, []*setting{dryRunSetting, noCreateSetting, onDuplicateSetting, allowLateSetting}, connectionSettings, fieldSettings, specSettings, transformSettings),
		offline:  func(c *Config) bool { return !c.flags.IsSet(dsnSetting.name) }}
	Init = &Command{Name: "init", inputs: optionalInputs,
		settings: slices.Concat(commonSettings, connectionSettings, []*setting{outputSetting, fromSQLSetting}, specSettings, inputSettings, fieldSettings, resourceSettings),
		offline: func(c *Config) bool {
			return len(c.Job.Transform.Inputs.Patterns) > 0 && c.Job.Transform.Settings.Table == "" && c.fromSQL == ""
		}}
)

var commands = []*Command{Run, Transform, Load, Serve, Status, Verify, Rejects, Trace, Withdraw, Recover, Clean, Plan, Init}

// Arguments returns what follows the flags in the command's usage line.
func (cmd *Command) Arguments() string {
	switch cmd.inputs {
	case noInputs:
		return ""
	case idAndInputs:
		return " ID [INPUT...]"
	case optionalInputs:
		return " [INPUT...]"
	default:
		return " INPUT..."
	}
}

// Flags returns the command's flags, for the parser.
func (cmd *Command) Flags() []cli.Flag {
	flags := make([]cli.Flag, len(cmd.settings))
	for i, s := range cmd.settings {
		flags[i] = s.flag()
	}
	return flags
}

// The settings below belong to one or two commands.

var outputSetting = &setting{name: "output", usage: "write to this new `FILE`", fallback: "standard output",
	set: into(func(c *Config) *string { return &c.output }, parseText)}

var workerSetting = &setting{name: "worker", usage: "do the share `I/N` of the work: 0/4 to 3/4 for four workers",
	set: into(func(c *Config) **transform.Worker { return &c.Job.Worker }, pointerTo(transform.ParseWorker))}

var lostSetting = &setting{name: "lost", usage: "give up all that is gone and was not loaded", arity: none, flagOnly: true,
	set: into(func(c *Config) *bool { return &c.Withdraw.Lost }, parseBool)}

var fileSetting = &setting{name: "file", usage: "take back the staged input with the file number `N`, whatever its name holds now", arity: many, flagOnly: true,
	set: appendTo(func(c *Config) *[]int { return &c.Withdraw.Files }, between(1, shards.MaxFile))}

var acceptDuplicatesSetting = &setting{name: "accept-duplicates", usage: "delete the rows even if others were skipped for them or replaced by them, or only their values show them", arity: none, flagOnly: true,
	set: into(func(c *Config) *bool { return &c.Job.Load.AcceptDuplicates }, parseBool)}

var deletionSettings = settingsNamed(slices.Concat(loadSettings, limitSettings), "retry-for", "connections", "max-rate", "replica", "max-lag", "max-threads-running")

var rejectsSettings = []*setting{
	{name: "raw", usage: "print a file to fix and load: the lines, under their header", arity: none,
		set: into(func(c *Config) *bool { return &c.Raw }, parseBool)},
	{name: "passed-over", usage: "print the first 1 KiB of each line that was skipped and is not blank", arity: none,
		set: into(func(c *Config) *bool { return &c.PassedOver }, parseBool)},
}

var recoverSettings = append(settingsNamed(slices.Concat(specSettings, loadSettings, stagingSettings), "table", "task", "reset", "tmp-dir"), dryRunSetting)

var repairSettings = []*setting{
	{name: "repair", usage: "stage nothing new, and make damaged or missing chunks again", arity: none,
		set: into(func(c *Config) *bool { return &c.Repair }, parseBool)},
	{name: "restore-cleaned", usage: "with --repair, also make the chunks again that clean has deleted", arity: none,
		set: into(func(c *Config) *bool { return &c.RestoreCleaned }, parseBool)},
}

var verifySettings = slices.Concat([]*setting{
	{name: "since", usage: "check only the batches from this `START` on: an age like 36h or 7d, a date or time, or a batch's number",
		set: func(c *Config, value string) (err error) {
			c.Verify.Since, err = job.ParseSince(value, c.Job.Now())
			return err
		}},
	{name: "shared", usage: "others write to the tables that stageload made, so rows with other keys are no strays", arity: none,
		set: into(func(c *Config) *bool { return &c.Verify.Shared }, parseBool)},
}, settingsNamed(slices.Concat(loadSettings, limitSettings, stagingSettings), "only", "connections", "retry-for", "tmp-dir"))

func settingsNamed(all []*setting, names ...string) []*setting {
	return slices.DeleteFunc(slices.Clone(all), func(s *setting) bool { return !slices.Contains(names, s.name) })
}

var maxStageSizeSetting = &setting{
	name: "max-stage-size", usage: "keep the stage's chunks within this `SIZE`, by cleaning and by pausing transform",
	set: into(func(c *Config) *int64 { return &c.Job.Transform.MaxStageSize }, parseStageSize),
}

var allowLateSetting = &setting{name: "allow-late", usage: "under --on-duplicate update or replace, load a file although one with a later date is staged", arity: none,
	set: into(func(c *Config) *bool { return &c.Job.Transform.DateOrder.AllowsLate }, parseBool)}

var cleanSetting = &setting{
	name: "clean", usage: "delete chunks once they are loaded, and fold the stage's history, as the command clean does", arity: none,
	set: into(func(c *Config) *bool { return &c.Job.CleanAsItGoes }, parseBool),
}

func parseStageSize(value string) (int64, error) {
	size, err := parseSize(value)
	if err == nil && size < 10_000 {
		return 0, fmt.Errorf("%s bytes is too little for a chunk; add a unit, as in 20GB", value)
	}
	return size, err
}
