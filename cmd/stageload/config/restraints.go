package config

import (
	"fmt"
	"slices"
)

// restraint is a setting that asks for less to be changed, such as dry-run. A job file or the
// environment serves all commands, so a command ignores the settings that it does not take. Ignoring
// a restraint would do harm, so the command refuses to run.
type restraint struct {
	setting string
	// binds reports whether a command that does not take the setting would go against it.
	binds  func(cmd *Command, c *Config) bool
	advice string
}

var restraints = []restraint{
	{"dry-run", changesAnything, "has no dry run, and stageload plan --dry-run shows what would be staged"},
	{"repair", named("run", "plan", "serve"), "would take new inputs, and only stageload transform repairs"},
	{"worker", named("run", "serve"), "would do all shares, and stageload transform and load do one"},
	{"replace-table", named("serve"), "would add each upload to the tables, and only stageload run and transform replace them"},
	{"max-stage-size", named("serve"), "stages each upload whole, and --clean frees the stage after each"},
	{"only", changesTables, "cannot keep to some of the tables"},
}

func named(names ...string) func(*Command, *Config) bool {
	return func(cmd *Command, _ *Config) bool { return slices.Contains(names, cmd.Name) }
}

// changesAnything names the commands that change nothing, so that restraints bind a new command by default.
func changesAnything(cmd *Command, c *Config) bool {
	if cmd.Name == "init" {
		return c.output != ""
	}
	return !slices.Contains([]string{"status", "verify", "rejects", "trace"}, cmd.Name)
}

func changesTables(cmd *Command, c *Config) bool {
	return changesAnything(cmd, c) && cmd.Name != "init" && len(c.Job.Load.Databases) > 0
}

// checkRestraints refuses a command that would go against a variable or a key of the job file.
func (c *Config) checkRestraints(cmd *Command) error {
	if err := c.checkShapingFlags(cmd); err != nil {
		return err
	}
	for _, r := range restraints {
		source, err := c.ignoredRestraint(cmd, findSetting(r.setting), r.binds)
		if err != nil {
			return err
		}
		if source != "" {
			return fmt.Errorf("%s: %s %s; nothing was changed. Remove that setting to go ahead", source, cmd.Name, r.advice)
		}
	}
	// This one only warns, since a stage with a limit may need transform --repair too.
	source, err := c.ignoredRestraint(cmd, maxStageSizeSetting, named("transform"))
	if source != "" {
		c.console.Warn(source + ": only run keeps to this limit, since transform loads nothing and so can free nothing")
	}
	return err
}

// ignoredRestraint returns where a setting is switched on, if it binds a command that does not take it.
func (c *Config) ignoredRestraint(cmd *Command, s *setting, binds func(*Command, *Config) bool) (source string, err error) {
	g := s.lookup(c.flags, c.file)
	if slices.Contains(cmd.settings, s) || !binds(cmd, c) || len(g.values) == 0 {
		return "", nil
	}
	if s.arity != none {
		return g.source, nil
	}
	isOn, err := parseBool(g.values[0])
	if err != nil {
		return "", fmt.Errorf("%s: %w", g.source, err)
	}
	if !isOn {
		return "", nil
	}
	return g.source, nil
}

// shapingFlags decide what becomes of new lines. A stage accepts a change to them, so nothing else would
// stop a command that takes no new lines from ignoring one.
var shapingFlags = []string{"where", "from-path", "stderr", "keep-reject-text"}

func (c *Config) takesNewLines(cmd *Command) bool {
	return cmd.inputs == requiredInputs && c.Job.Worker == nil && !c.Repair || cmd.Name == "serve"
}

// checkShapingFlags lets a variable or a key of the job file pass, since those serve all commands.
func (c *Config) checkShapingFlags(cmd *Command) error {
	at := slices.IndexFunc(shapingFlags, c.flags.IsSet)
	if at < 0 || c.takesNewLines(cmd) || cmd.Name == "init" {
		return nil
	}
	return fmt.Errorf("--%s applies only to new lines, and this command takes none, so it would treat all that is staged alike; "+
		"nothing was changed. Leave the flag out, or give it to run, transform or plan", shapingFlags[at])
}
