package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"stageload/cmd/stageload/job"
	"stageload/loadinfile/conn"
	"stageload/loadinfile/login"
)

// connection is what a command was told about logging in, apart from its DSNs.
type connection struct {
	login.Options
	defaultsFile, passwordFile string
	noDefaults, askPassword    bool
}

// connectionSettings belong in every command that talks to a server.
var connectionSettings = []*setting{
	dsnSetting,
	{name: "defaults-file", usage: "read [client] and [stageload] of this MySQL option `FILE`", fallback: "~/.my.cnf",
		set: into(func(c *Config) *string { return &c.connection.defaultsFile }, parseText)},
	{name: "no-defaults", usage: "do not read ~/.my.cnf", arity: none,
		set: into(func(c *Config) *bool { return &c.connection.noDefaults }, parseBool)},
	{name: "password-file", usage: "take the password from the first line of `FILE`",
		set: into(func(c *Config) *string { return &c.connection.passwordFile }, parseText)},
	{name: "ask-password", usage: "ask for the password on the terminal", arity: none,
		set: into(func(c *Config) *bool { return &c.connection.askPassword }, parseBool)},
	{name: "socket", usage: "reach localhost by the Unix socket at `PATH`",
		set: into(func(c *Config) *string { return &c.connection.Socket }, parseText)},
	{name: "ssl-mode", usage: "the TLS `MODE`: DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY", fallback: "PREFERRED",
		set: into(func(c *Config) *login.Mode { return &c.connection.TLS.Mode }, login.ParseMode)},
	{name: "ssl-ca", usage: "trust the authorities in this PEM `FILE`; implies VERIFY_CA",
		set: into(func(c *Config) *string { return &c.connection.TLS.CA }, parseText)},
	{name: "ssl-cert", usage: "show the server the certificate in this PEM `FILE`",
		set: into(func(c *Config) *string { return &c.connection.TLS.Cert }, parseText)},
	{name: "ssl-key", usage: "the PEM `FILE` with that certificate's key",
		set: into(func(c *Config) *string { return &c.connection.TLS.Key }, parseText)},
	{name: "compress", usage: "compress the traffic with the servers", arity: none,
		set: into(func(c *Config) **bool { return &c.connection.Compress }, pointerTo(parseBool))},
}

// completeLogins fills what each DSN leaves open from the flags, the option file, the environment and the terminal.
func (c *Config) completeLogins(ctx context.Context) error {
	databases := slices.Concat(c.Job.Load.Databases, c.Job.Load.Limits.Replicas)
	if len(databases) == 0 {
		return nil
	}
	flags, err := c.connection.options()
	if err != nil {
		return job.Usagef("%w", err)
	}
	file, err := c.connection.optionFile()
	if err != nil {
		return job.Usagef("%w", err)
	}
	for _, db := range databases {
		db.Login, err = db.Login.Over(flags.Over(file.Options)).OverEnvironment()
		if err != nil {
			return job.Usagef("%w", err)
		}
	}
	for _, warning := range slices.Concat(file.Warnings, ineffectiveOptions(flags, databases)) {
		c.console.Warn(warning)
	}
	return c.askPasswords(ctx, databases)
}

// options returns what the flags say.
func (c connection) options() (o login.Options, err error) {
	o = c.Options
	if o.Socket != "" {
		o.Host, o.Protocol = login.Localhost, login.ByHost // whatever the option file says
	}
	switch {
	case c.askPassword:
		o.Password.Ask = true
	case c.passwordFile != "":
		o.Password, err = login.ReadPasswordFile("--password-file", c.passwordFile)
	}
	return o, err
}

func (c connection) optionFile() (login.OptionFile, error) {
	if c.defaultsFile != "" {
		file, err := login.ReadOptionFile(c.defaultsFile)
		if err != nil {
			err = fmt.Errorf("--defaults-file: %w", err)
		}
		return file, err
	}
	home := os.Getenv("HOME")
	if c.noDefaults || home == "" {
		return login.OptionFile{}, nil
	}
	file, err := login.ReadOptionFile(filepath.Join(home, ".my.cnf"))
	if unopened, ok := errors.AsType[login.OpenError](err); ok {
		if !errors.Is(unopened, fs.ErrNotExist) {
			file.Warnings = []string{"~/.my.cnf is ignored: " + unopened.Error()}
		}
		return file, nil
	} else if err != nil {
		err = fmt.Errorf("%w (--no-defaults leaves the file unread)", err)
	}
	return file, err
}

// ineffectiveOptions returns a warning for each option that does less than it seems to.
func ineffectiveOptions(flags login.Options, databases []*conn.Database) (warnings []string) {
	if flags.Socket != "" && !slices.ContainsFunc(databases, func(db *conn.Database) bool { return db.Login.UsesSocket() }) {
		warnings = append(warnings, "--socket is ignored: it is for a DSN whose host is localhost, with no port")
	}
	if at := slices.IndexFunc(databases, func(db *conn.Database) bool { return db.Login.TLS.IgnoresCA() }); at >= 0 {
		warnings = append(warnings, databases[at].String()+": the server is not checked against the CA; that takes --ssl-mode VERIFY_CA or VERIFY_IDENTITY")
	}
	return warnings
}
