package config

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"stageload/cmd/stageload/config/draft"
	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/job/adopt"
	"stageload/cmd/stageload/job/suggest"
	"stageload/transform/source/find"
	"stageload/transform/statement"
	"stageload/transform/statement/assign"
)

var fromSQLSetting = &setting{name: "from-sql", usage: "make the job of the LOAD DATA statement in this `FILE`", flagOnly: true,
	set: into(func(c *Config) *string { return &c.fromSQL }, parseText)}

// statementSettings are what a LOAD DATA statement has beside its dialect and its column list, which is --fields.
var statementSettings = []*setting{
	{name: "set", usage: "in mysql, the `ASSIGNMENTS` of LOAD DATA's SET, which may read fields named like @x", arity: onlyOne,
		set: func(c *Config, value string) error {
			c.Job.Transform.Settings.Statement.Set = value
			_, err := statement.ParseSet(value)
			return err
		}},
	{name: "character-set", usage: "in mysql, MySQL's `NAME` for the character set of all fields but those of binary columns", fallback: "utf8mb4",
		set: func(c *Config, value string) error {
			c.Job.Transform.Settings.Statement.Charset = strings.ToLower(value)
			return assign.CheckCharset(strings.ToLower(value))
		}},
	{name: "collation", usage: "the `NAME` of the collation by which --set compares text, like utf8mb4_0900_ai_ci",
		set: func(c *Config, value string) error {
			c.Job.Transform.Settings.Statement.Collation = strings.ToLower(value)
			return assign.CheckCollation(strings.ToLower(value))
		}},
}

// suggestFromSQL gives a draft the file, the table and the reading of the statement that --from-sql names.
func (c *Config) suggestFromSQL(ctx context.Context, d *draft.Draft) (*suggest.Result, error) {
	load, err := readStatement(c.fromSQL)
	if err != nil {
		return nil, job.Usagef("--from-sql: %w", err)
	}
	suggested, err := job.SuggestFromStatement(ctx, c.Job, load)
	if errors.Is(err, statement.ErrUnsupported) || errors.Is(err, statement.ErrSyntax) || errors.Is(err, suggest.ErrUnknownColumn) || errors.Is(err, adopt.ErrOtherTable) {
		return nil, job.Usagef("--from-sql: %w", err)
	} else if err != nil {
		return nil, err
	}
	if len(c.Job.Transform.Inputs.Patterns) == 0 {
		d.Set(draft.Entry{Name: inputsSetting.name, Texts: []string{find.Literal(load.File)}, Many: true})
	}
	return suggested, nil
}

func readStatement(path string) (statement.LoadData, error) {
	file, err := os.Open(path)
	if err != nil {
		return statement.LoadData{}, fmt.Errorf("%w; name a file that holds one LOAD DATA statement", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, statement.MaxBytes+1))
	if err != nil {
		return statement.LoadData{}, err
	}
	load, err := statement.ParseLoadData(strings.TrimPrefix(string(text), "\uFEFF"))
	if errors.Is(err, statement.ErrSyntax) {
		err = fmt.Errorf("%w; the file must hold one LOAD DATA statement, and no other", err)
	}
	return load, err
}
