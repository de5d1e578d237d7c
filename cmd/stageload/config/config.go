// Package config turns what the user has said into a [job.Job]. Each setting is declared once, and is
// then a flag, a variable and a key of the job file. [Config.Read] reads them, [Config.WatchLimits]
// follows edits of the job file during a load, and [Config.WriteJobFile] writes one, for init.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/monitor"
	"stageload/cmd/stageload/report"
	"stageload/stage/store"
	"stageload/stage/store/s3"
	"stageload/transform/setup"
)

// ErrNoInputs says that a command needs inputs, and was given none.
var ErrNoInputs = errors.New("name the files, folders or globs to read")

// Config is all that a command was told.
type Config struct {
	Job  *job.Job
	JSON bool

	Repair, RestoreCleaned bool // of transform
	Raw, PassedOver        bool // of rejects
	Withdraw               job.WithdrawOptions
	RawOptions             job.RawOptions
	ID                     uint64 // of trace
	Verify                 job.VerifyOptions
	Check                  bool // of status
	MaxAge                 time.Duration

	output, fromSQL string // of init
	listener        listener
	metricsFile     string
	connection      connection
	binlog          binlogChoice
	s3              s3.Options

	console report.Console // for warnings
	flags   *cli.Context
	file    *jobFile
}

// New returns the defaults. It takes from args only what says where a failure is to be reported,
// so that even a command line which is refused gets its error as JSON, and its metrics.
func New(args []string, console report.Console) *Config {
	return &Config{
		Job: job.New(), JSON: asksForJSON(args), MaxAge: monitor.DefaultMaxAge, console: console,
		flags: parseOnly(args, configSetting, metricsFileSetting),
	}
}

// Read fills the config from a command's parsed flags, the variables and the job file. It then
// completes the logins, for which it may ask for passwords.
func (c *Config) Read(flags *cli.Context, cmd *Command) error {
	c.flags = flags
	if err := c.readSettings(cmd); err != nil {
		return job.Usagef("%w", err)
	}
	return c.completeLogins(flags.Context)
}

func (c *Config) readSettings(cmd *Command) (err error) {
	path := cmp.Or(c.flags.String(configSetting.name), os.Getenv(configSetting.variable()))
	if looksLikeDSN(path) {
		return fmt.Errorf("--config: %w", errMisplacedDSN)
	}
	c.file, err = readJobFile(path)
	if err != nil {
		return err
	}
	told := &c.Job.Transform.Settings
	told.Columns, told.ShardParams, told.Topology.Params = c.file.columns, c.file.shardParams, c.file.databaseParams
	if err := c.apply(cmd.settings); err != nil {
		return err
	}
	c.Job.Transform.Store = store.NewWith("s3", s3.New(c.s3))
	told.Origins = c.file.origins
	told.MustNameFilter = path != "" && c.takesNewLines(cmd)
	if told.Where != nil {
		told.Origins = append(told.Origins, setup.Origin{Expression: *told.Where, Place: whereSetting.lookup(c.flags, c.file).source})
	}
	if err := checkLimits(c.Job.Load.Limits); err != nil {
		return err
	}
	if err := c.binlog.applyTo(c.Job.Load.Databases); err != nil {
		return err
	}
	if err := c.readInputs(cmd); err != nil {
		return err
	}
	if cmd.offline != nil && cmd.offline(c) {
		c.Job.Load.Databases = nil
	}
	return c.checkRestraints(cmd)
}

func (c *Config) readInputs(cmd *Command) (err error) {
	inputs, isWorker := c.flags.Args().Slice(), c.Job.Worker != nil
	if cmd.inputs == idAndInputs {
		if inputs, err = c.readID(inputs); err != nil {
			return err
		}
	}
	switch {
	case cmd.inputs == noInputs && len(inputs) > 0:
		return fmt.Errorf("%s takes only flags; see stageload %[1]s --help", cmd.Name)
	case isWorker && len(inputs) > 0:
		return errors.New("a --worker takes no inputs; give them to stageload plan, once, before the workers")
	case cmd.inputs == noInputs || isWorker: // A job file's inputs are for plan.
		return nil
	case len(inputs) == 0 && cmd.inputs != argumentInputs:
		inputs = inputsSetting.lookup(c.flags, c.file).values
	}
	if slices.ContainsFunc(inputs, looksLikeDSN) {
		return fmt.Errorf("an input: %w", errMisplacedDSN)
	}
	if len(inputs) == 0 && cmd.inputs == requiredInputs && !c.Repair || slices.Contains(inputs, "") {
		return ErrNoInputs
	}
	c.Job.Transform.Inputs.Patterns = inputs
	return nil
}

// apply looks some settings up, and sets them.
func (c *Config) apply(settings []*setting) error {
	for _, s := range settings {
		g := s.lookup(c.flags, c.file)
		if s.arity == onlyOne && len(slices.Compact(slices.Clone(g.values))) > 1 {
			return fmt.Errorf("%s is given more than once, and takes one value; if all are meant, put them into one, and otherwise leave out the others", g.source)
		}
		for _, value := range g.values {
			if err := checkNotDSN(s, value); err != nil {
				return fmt.Errorf("%s: %w", g.source, err)
			}
			if err := s.set(c, value); err != nil {
				return fmt.Errorf("%s: %w", g.source, err)
			}
		}
	}
	return nil
}

// flagOrVariable returns a setting's one value as it was given, unchecked, or "".
func (c *Config) flagOrVariable(s *setting) string {
	return cmp.Or(s.lookup(c.flags, new(jobFile)).values...)
}

// given is the values of a setting, and where they came from.
type given struct {
	values []string
	source string
}

// lookup returns a setting's values from the first source that has any.
func (s *setting) lookup(c *cli.Context, file *jobFile) given {
	flag, variable := "--"+s.name, os.Getenv(s.variable())
	switch {
	case c.IsSet(s.name) && (s.arity == many || s.arity == onlyOne):
		return given{c.StringSlice(s.name), flag}
	case c.IsSet(s.name):
		return given{[]string{c.String(s.name)}, flag}
	case s.flagOnly:
		return given{}
	case variable != "" && s.arity == many && !s.hasSpaces:
		return given{strings.Fields(variable), s.variable()}
	case variable != "":
		return given{[]string{variable}, s.variable()}
	default:
		return file.settings[s]
	}
}
