package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/specs"
	"stageload/stage/store"
	"stageload/transform/logformat/loaddata"
	"stageload/transform/logformat/loaddata/mysqldump"
	"stageload/transform/logformat/registry"
	"stageload/transform/logformat/tabular"
	"stageload/transform/source/find"
)

// dumpedFile is an input that mysqldump --tab wrote.
type dumpedFile struct {
	store.File
	mysqldump.Table
}

// withDump completes a reading from the .sql files beside the inputs. It reports false if there are none.
func (d Decider) withDump(ctx context.Context, r specs.InputFormat, files []store.File) (specs.InputFormat, bool, error) {
	r.Dump = specs.Dump{}
	isOther := r.Format != registry.Auto && r.Format != "mysql"
	if isOther && !r.Dialect.LacksHeader() {
		return r, false, nil
	}
	dumped, err := d.findDumped(ctx, files)
	if err != nil || len(dumped) == 0 {
		return r, false, err
	}
	first := dumped[0]
	if isOther {
		return r, false, fmt.Errorf("%w: %s: its .sql file shows that mysqldump wrote it; leave out --format, --dialect and --no-header", ErrSettings, first.URL)
	}
	if err := d.checkAlike(dumped, first.Dump, first.URL); err != nil {
		return r, false, fmt.Errorf("%w: %w", ErrSettings, err)
	}
	if !slices.Contains([]string{"", specs.BinaryEncoding, "utf-8", "utf8"}, r.Encoding) {
		return r, false, fmt.Errorf("%w: %s: its .sql file names the character sets; leave out --encoding", ErrSettings, first.URL)
	}
	names := namesOf(first.Dump)
	r.Format, r.Dump, r.ChoseAll = "mysql", first.Dump, r.Chosen
	switch unknown := slices.DeleteFunc(slices.Clone(r.Fields), func(field string) bool { return hasField(names, field) }); {
	case len(unknown) == 0:
		r.Fields = names
	case len(r.Fields) != len(names): // otherwise the job has names of its own, in the same order
		return r, false, fmt.Errorf("%w: %s: the dump lacks %s; it has %s; %w",
			ErrSettings, first.URL, tabular.QuoteNames(unknown), tabular.QuoteNames(names), tabular.ErrWrongSource)
	}
	if _, err := registry.New(r); err != nil {
		return r, false, fmt.Errorf("%w: %w", ErrSettings, err)
	}
	return r, true, d.checkOptions(ctx, r, dumped)
}

// checkDumps refuses inputs whose .sql files differ from the one that a stage was made from.
func (d Decider) checkDumps(ctx context.Context, r specs.InputFormat, files []store.File) error {
	if r.Dump.Columns == nil {
		return nil
	}
	dumped, err := d.findDumped(ctx, files)
	if err != nil {
		return err
	}
	if err := d.checkAlike(dumped, r.Dump, "the stage"); err != nil {
		return fmt.Errorf("%w: %w", stage.ErrRefused, err)
	}
	return d.checkOptions(ctx, r, dumped)
}

// checkOptions refuses a dump that may have been written with options which its .sql file does not show.
func (d Decider) checkOptions(ctx context.Context, r specs.InputFormat, dumped []dumpedFile) error {
	for _, f := range dumped {
		sample, err := d.Sample(ctx, f.File, r.Encoding, SampleBytes)
		if err != nil {
			return err
		}
		if doubt := loaddata.DoubtOptions(r, sample); doubt != "" {
			return fmt.Errorf("%w: %s: %w", ErrSettings, f.URL, doubt)
		}
	}
	return nil
}

// withZone settles the zone of a dump that does not show it.
func (s Settings) withZone(f dumpedFile) (dumpedFile, error) {
	if !f.HidesZone {
		return f, nil
	}
	if s.DumpInUTC == nil {
		return f, fmt.Errorf("%w: %s: with --compact, the .sql file does not show the zone of its TIMESTAMP values; "+
			"if mysqldump had --skip-tz-utc, add --tz-utc=false; otherwise add --tz-utc", ErrSettings, f.URL)
	}
	for i, c := range f.Columns {
		f.Columns[i].InUTC = c.InUTC && *s.DumpInUTC
	}
	return f, nil
}

// checkAlike refuses files whose rows would be misread as those of a dump, and other tables beside the job's own.
func (d Decider) checkAlike(dumped []dumpedFile, dump specs.Dump, owner string) error {
	own := slices.IndexFunc(dumped, func(f dumpedFile) bool { return strings.EqualFold(f.Table.Name, d.Settings.Table) })
	readsAlike := func(a, b specs.DumpColumn) bool {
		hasBits := a.Type.Kind == shards.Bit || b.Type.Kind == shards.Bit
		return strings.EqualFold(a.Name, b.Name) && a.InUTC == b.InUTC && a.Charset == b.Charset && (!hasBits || a.Type == b.Type && a.NotNull == b.NotNull && a.IsUnescaped == b.IsUnescaped && a.IsEscaped == b.IsEscaped)
	}
	for _, f := range dumped {
		switch {
		case own >= 0 && f.Table.Name != dumped[own].Table.Name:
			return fmt.Errorf("%s has the rows of the table %q, and the job loads %q; name only %s, and load each table with a --stage of its own",
				f.URL, f.Table.Name, d.Settings.Table, dumped[own].URL)
		case !slices.EqualFunc(f.Columns, dump.Columns, readsAlike):
			return fmt.Errorf("%s differs from %s in its columns (%s), their character sets, its time zone or its server's way of writing BIT; "+
				"leave it out with --exclude, and load it with a --stage of its own", f.URL, owner, tabular.QuoteNames(namesOf(f.Dump)))
		}
	}
	return nil
}

// findDumped returns the inputs that have the .sql file of mysqldump --tab beside them.
func (d Decider) findDumped(ctx context.Context, files []store.File) (dumped []dumpedFile, err error) {
	for _, file := range files {
		for _, url := range find.DefinitionsOf(file.URL) {
			definition, err := d.Files.Stat(ctx, url)
			// S3 denies access to a missing object, unless the bucket may be listed.
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || err == nil && definition.Folder {
				continue
			} else if err != nil {
				return nil, err
			}
			sql, err := d.Sample(ctx, definition, "", mysqldump.MaxSize)
			if err != nil {
				return nil, err
			}
			if table, ok := mysqldump.Parse(sql); ok {
				f, err := d.Settings.withZone(dumpedFile{File: file, Table: table})
				if err != nil {
					return nil, err
				}
				dumped = append(dumped, f)
				break
			}
		}
	}
	return dumped, nil
}

func namesOf(dump specs.Dump) (names []string) {
	for _, c := range dump.Columns {
		names = append(names, c.Name)
	}
	return names
}
