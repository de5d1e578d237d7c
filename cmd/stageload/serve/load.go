package serve

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-mysql-org/go-mysql/mysql"

	"stageload/cmd/stageload/job"
	"stageload/stage/chunk"
	"stageload/stage/store/received"
	"stageload/transform/statement"
)

// longestName is that of a path on Linux.
const longestName = 4096

// loadData checks a statement, asks for its file, and answers once every shard has committed.
func (c *session) loadData(r *statement.Reader) (*mysql.Result, error) {
	c.warnings, c.rowCount = warnings{}, 0
	started := time.Now()
	u := job.Upload{LoadData: r.LoadData(), TimeZone: c.timeZone}
	if err := cmp.Or(r.Finish(), c.checkStatement(u.LoadData)); err != nil {
		c.log.Warn("a statement was refused", "error", err)
		return nil, err
	}
	u.Charset = cmp.Or(u.Charset, c.databaseCharset)
	receipt, err := c.takeUpload(u)
	if err == nil || errors.Is(err, job.ErrUnloaded) {
		c.hasUncommitted = !c.client.IsAutoCommit()
	}
	if err != nil {
		c.log.Warn("an upload has failed", "input", received.URL(u.File), "error", err)
		return nil, explainUpload(err)
	}
	c.logReceipt(receipt, time.Since(started))
	return c.acknowledge(receipt), nil
}

func (c *session) checkStatement(load statement.LoadData) error {
	names := load.Database + load.Table + strings.Join(load.Fields, "") + statement.FormatSet(load.Set)
	switch {
	case !load.IsLocal:
		return mysql.NewError(mysql.ER_OPTION_PREVENTS_STATEMENT, "stageload reads no file of its own machine for a client; write LOAD DATA LOCAL INFILE, to send yours")
	case !c.client.HasCapability(mysql.CLIENT_LOCAL_FILES):
		return mysql.NewError(codeLocalFilesDisabled, "this client may not send files; start it with --local-infile, or give your driver that option")
	case len(load.File) > longestName:
		return fmt.Errorf("%w: the file's name is longer than %d bytes", statement.ErrUnsupported, longestName)
	case !c.speaksUTF8 && utf8.RuneCountInString(names) < len(names):
		return fmt.Errorf("%w: it is not all ASCII, and the connection is not in UTF-8; send SET NAMES utf8mb4 first", statement.ErrUnsupported)
	default:
		return c.server.job.CheckDatabase(load.Database)
	}
}

func (c *session) takeUpload(u job.Upload) (job.Receipt, error) {
	if err := c.server.queue.check(c.ctx, u); err != nil {
		return job.Receipt{}, err
	}
	spool, err := chunk.NewSpoolFile(c.server.job.Transform.TmpDir)
	if err != nil {
		return job.Receipt{}, err
	}
	defer spool.Close()
	u.Received = received.NewFile(u.File, spool)
	if err := c.receive(u.Received); err != nil {
		c.isBroken = true
		return job.Receipt{}, cmp.Or(stopping(c.ctx), errCut)
	}
	if err := u.Received.Finish(); err != nil || u.Received.Size == 0 { // A client that cannot open its file sends none of it.
		return job.Receipt{Input: u.Received.URL}, err
	}
	return c.server.queue.load(c.ctx, c.work, u)
}

var errCut = errors.New("the client has left, or was silent for all of --listen-idle-timeout, before the end of its file")

// receive asks for a file, and takes its packets up to the empty one that ends it.
func (c *session) receive(file *received.File) error {
	request := append(make([]byte, 4), mysql.LocalInFile_HEADER)
	if err := c.client.WritePacket(append(request, file.Name...)); err != nil {
		return err
	}
	limit := c.client.MaxAllowedPacket
	defer func() { c.client.MaxAllowedPacket = limit }()
	c.client.MaxAllowedPacket = 0 // since no packet is held in memory
	for {
		before := file.Size
		if err := c.client.ReadPacketTo(file); err != nil || file.Size == before {
			return err
		}
	}
}

// acknowledge returns the OK for a receipt, with MySQL's own counts: a row that replaces another affects two.
func (c *session) acknowledge(r job.Receipt) *mysql.Result {
	c.warnings = warningsOf(r)
	stored, deleted := r.Stored(), r.Loaded.Replaced
	if r.IsRetry {
		stored, deleted = 0, 0
	}
	c.rowCount = stored + deleted
	info := fmt.Sprintf("Records: %d  Deleted: %d  Skipped: %d  Warnings: %d", r.Records(), deleted, r.Records()-stored, c.warnings.count)
	if r.IsRetry {
		info += "  (a retry, which adds nothing)"
	}
	c.client.SetCapability(mysql.CLIENT_SESSION_TRACK) // or the library sends no message; serveClient takes it back
	return &mysql.Result{AffectedRows: uint64(c.rowCount), Warnings: uint16(min(c.warnings.count, math.MaxUint16)), StatusMessage: info}
}

func (c *session) logReceipt(r job.Receipt, took time.Duration) {
	if r.IsRetry {
		c.log.Info("an upload is a retry, and adds nothing", "input", r.Input, "file", r.File)
		return
	}
	c.log.Info("an upload is loaded", "input", r.Input, "file", r.File, "rows", r.Stored(), "rejects", r.Staged.Rejects+r.Loaded.Refused,
		"duplicates", r.Loaded.AllDuplicates(), "seconds", took.Round(time.Millisecond).Seconds())
}
