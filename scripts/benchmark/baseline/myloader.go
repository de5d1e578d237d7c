package baseline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"stageload/scripts/benchmark/database"
	"stageload/scripts/benchmark/meter"
)

// dumpFiles gives each of myloader's 4 threads two files of a table.
const dumpFiles = 8

// Myloader is mydumper's loader, with the dump that it will load.
type Myloader struct {
	binary, dir string
}

// NewMyloader dumps a table into dir, with the mydumper beside binary.
func NewMyloader(ctx context.Context, binary string, db *database.DB, table database.Table, dir string) (*Myloader, error) {
	command := []string{
		filepath.Join(filepath.Dir(binary), "mydumper"), "--outputdir=" + dir, "--no-locks",
		"--database=" + database.Name, "--tables-list=" + table.Name, fmt.Sprint("--rows=", table.Rows/dumpFiles+1),
	}
	_, err := meter.Command(ctx, append(command, mydumperFlags(db)...)...)
	syscall.Sync() // so that no write-back disturbs a measurement
	return &Myloader{binary: binary, dir: dir}, err
}

// Load restores the dump. Unless it is told, myloader keeps its rows out of the binary log. Version 0.10 cannot add the
// indexes afterwards.
func (m *Myloader) Load(ctx context.Context, db *database.DB) (meter.Usage, error) {
	r, err := meter.Command(ctx, append([]string{m.binary, "--directory=" + m.dir, "--enable-binlog"}, mydumperFlags(db)...)...)
	return r.Usage, err
}

func mydumperFlags(db *database.DB) []string {
	flags := append(loginFlags(db), "--defaults-file="+os.DevNull)
	if db.TLS {
		return append(flags, "--ssl")
	}
	return flags
}
