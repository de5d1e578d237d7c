package baseline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stageload/scripts/benchmark/database"
	"stageload/scripts/benchmark/meter"
)

// Mysqlimport is MySQL's own program, with the files that it will load.
type Mysqlimport struct {
	binary  string
	sources []Source
	files   []string
}

// NewMysqlimport writes into dir the pieces that Shell would send. mysqlimport gives each file one thread, and takes the
// name before a file's extension for its table.
func NewMysqlimport(binary string, sources []Source, dir string) (*Mysqlimport, error) {
	pieces, err := cut(sources, shellPieceBytes)
	if err != nil {
		return nil, err
	}
	m := &Mysqlimport{binary: binary, sources: sources}
	for n, p := range pieces {
		file, err := os.Create(filepath.Join(dir, fmt.Sprint(p.Table.Name, ".", n)))
		if err != nil {
			return nil, err
		}
		err = p.read(func(rows io.Reader) error {
			_, err := io.Copy(file, rows)
			return err
		})
		if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
			return nil, err
		}
		m.files = append(m.files, file.Name())
	}
	return m, nil
}

// Load makes the tables with their indexes, and fills them.
func (m *Mysqlimport) Load(ctx context.Context, db *database.DB) (meter.Usage, error) {
	creation, err := meter.Self(func() error { return create(ctx, db, m.sources) })
	if err != nil {
		return meter.Usage{}, err
	}
	command := []string{m.binary, "--no-defaults", "--local", fmt.Sprint("--use-threads=", shellThreads)}
	r, err := meter.Command(ctx, slices.Concat(command, loginFlags(db), []string{database.Name}, m.files)...)
	return creation.Plus(r.Usage), err
}

func loginFlags(db *database.DB) []string {
	host, port, _ := strings.Cut(db.Server.Addr, ":")
	return []string{"--host=" + host, "--port=" + port, "--user=root"}
}
