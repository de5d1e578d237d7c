package config

import (
	"context"
	"errors"
	"os"
	"slices"

	"stageload/cmd/stageload/config/draft"
	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/job/suggest"
	"stageload/stage/specs"
)

// WriteJobFile drafts a job file from the settings, a sample of the inputs and the table. It writes
// that to the file that --output names, and without one returns it.
func (c *Config) WriteJobFile(ctx context.Context) (string, error) {
	d := c.newDraft()
	suggested, err := c.suggest(ctx, d)
	if err != nil {
		return "", err
	}
	d.Take(suggested)
	for _, s := range []*setting{dsnSetting, replicaSetting} {
		if warning := d.DropPasswords(s.name); warning != "" {
			c.console.Warn(warning)
		}
	}
	if c.output == "" {
		return d.String(), nil
	}
	// Only its owner may read it, as a password may go into it.
	file, err := os.OpenFile(c.output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", job.Usagef("--output: %w", err)
	}
	_, err = file.WriteString(d.String())
	return "", errors.Join(err, file.Close())
}

func (c *Config) suggest(ctx context.Context, d *draft.Draft) (*suggest.Result, error) {
	switch {
	case c.fromSQL != "":
		return c.suggestFromSQL(ctx, d)
	case len(c.Job.Transform.Inputs.Patterns) == 0 && len(c.Job.Load.Databases) == 0:
		return nil, job.Usagef("name a sample input, a --dsn or --from-sql, as in: stageload init orders.csv")
	default:
		return job.SuggestColumns(ctx, c.Job)
	}
}

// newDraft starts a job file with all the settings that init was given.
func (c *Config) newDraft() *draft.Draft {
	told := c.Job.Transform.Settings
	d := draft.New(jobFileOutline())
	d.ShardParams, d.DatabaseParams = told.ShardParams, told.Topology.Params
	set := func(s *setting, texts []string) {
		d.Set(draft.Entry{Name: s.name, Texts: texts, Many: s.arity == many})
	}
	for s, g := range c.file.settings {
		set(s, g.values)
	}
	// These flags say how to run init, and not the job.
	ownFlags := []*setting{configSetting, outputSetting, fromSQLSetting, jsonSetting, dsnSetting}
	for _, s := range Init.settings {
		if !slices.Contains(ownFlags, s) {
			set(s, s.lookup(c.flags, c.file).values)
		}
	}
	set(inputsSetting, c.Job.Transform.Inputs.Patterns)
	d.SetText("stage", c.Job.StageURL)
	d.SetDialect(told.Dialect)
	return d
}

func jobFileOutline() draft.Outline {
	return draft.Outline{
		General: namesOf([]*setting{inputsSetting}, inputSettings, commonSettings, connectionSettings),
		Reading: namesOf(readingSettings, dialectSettings, statementSettings, fieldSettings),
		Tables:  namesOf(tableSettings, []*setting{noCreateSetting}, zoneSettings, routingSettings),
		Column:  columnEntries,
	}
}

func namesOf(groups ...[]*setting) (names []string) {
	for _, s := range slices.Concat(groups...) {
		names = append(names, s.name)
	}
	return names
}

// columnEntries returns the keys in which a column differs from the default.
func columnEntries(c *specs.Column) (entries []draft.Entry) {
	for _, key := range columnKeys {
		if texts := key.get(c); len(texts) > 0 {
			entries = append(entries, draft.Entry{Name: key.name, Texts: texts, Many: key.many})
		}
	}
	return entries
}
