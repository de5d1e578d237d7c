package baseline

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"

	"stageload/loadinfile/index"
	"stageload/scripts/benchmark/database"
	"stageload/scripts/benchmark/meter"
)

const shellSession = "SET unique_checks = 0, foreign_key_checks = 0, transaction_isolation = 'READ-UNCOMMITTED'"

// floorPieceBytes gives every thread a piece of a log of 100 MB. No other size or number of threads was faster.
const floorPieceBytes = 12.5e6

// Shell sends the statements of MySQL Shell's importTable, into tables that have their indexes. Its threads serve all
// the tables at once, although importTable takes one.
func Shell(ctx context.Context, db *database.DB, sources []Source) (meter.Usage, error) {
	return meter.Self(func() error {
		if err := create(ctx, db, sources); err != nil {
			return err
		}
		return loadPieces(ctx, db, sources, shellPieceBytes)
	})
}

// Floor asks the least of the server that a client can: it fills a table without indexes from several connections, in no
// order and with no checks, and then adds the indexes in one ALTER, with the sort buffer that stageload would give it.
func Floor(ctx context.Context, db *database.DB, source Source) (meter.Usage, error) {
	return meter.Self(func() error {
		if err := db.Run(ctx, source.Table.CreateBare()); err != nil {
			return err
		}
		if err := loadPieces(ctx, db, []Source{source}, floorPieceBytes); err != nil {
			return err
		}
		keys := source.Table.Keys()
		return db.Run(ctx,
			fmt.Sprint("SET innodb_ddl_buffer_size = ", index.BufferSize(int64(source.Table.Rows), len(keys))),
			"ALTER TABLE "+source.Table.Qualified()+" ADD "+strings.Join(keys, ", ADD "))
	})
}

func create(ctx context.Context, db *database.DB, sources []Source) error {
	var statements []string
	for _, source := range sources {
		statements = append(statements, source.Table.Create())
	}
	return db.Run(ctx, statements...)
}

func loadPieces(ctx context.Context, db *database.DB, sources []Source, pieceBytes int64) error {
	pieces, err := cut(sources, pieceBytes)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(shellThreads)
	for _, p := range pieces {
		group.Go(func() error {
			return p.read(func(rows io.Reader) error { return loadData(ctx, db, p.Table, rows) })
		})
	}
	return group.Wait()
}

func loadData(ctx context.Context, db *database.DB, into database.Table, rows io.Reader) error {
	name := rand.Text()
	mysql.RegisterReaderHandler(name, func() io.Reader { return rows })
	defer mysql.DeregisterReaderHandler(name)
	return db.Run(ctx, shellSession, fmt.Sprintf("LOAD DATA LOCAL INFILE 'Reader::%s' INTO TABLE %s CHARACTER SET utf8mb4", name, into.Qualified()))
}
