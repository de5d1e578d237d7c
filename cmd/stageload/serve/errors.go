package serve

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-mysql-org/go-mysql/mysql"

	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/job/adopt"
	"stageload/cmd/stageload/job/suggest"
	"stageload/cmd/stageload/report"
	"stageload/transform"
	"stageload/transform/statement"
)

// codeLocalFilesDisabled is MySQL's ER_CLIENT_LOCAL_FILES_DISABLED.
const codeLocalFilesDisabled = 3948

// errorCodes maps errors to MySQL's codes; any other is 1105. The first that fits decides.
var errorCodes = []struct {
	cause error
	code  uint16
}{
	{job.ErrUnloaded, mysql.ER_ERROR_DURING_COMMIT},
	{errStopping, mysql.ER_SERVER_SHUTDOWN},
	{statement.ErrSyntax, mysql.ER_PARSE_ERROR},
	{statement.ErrUnsupported, mysql.ER_NOT_SUPPORTED_YET},
	{errUnknownVariable, mysql.ER_UNKNOWN_SYSTEM_VARIABLE},
	{adopt.ErrOtherTable, mysql.ER_NO_SUCH_TABLE},
	{suggest.ErrUnknownColumn, mysql.ER_BAD_FIELD_ERROR},
}

// fail returns an error as the client is to see it, and keeps it for SHOW WARNINGS.
func (c *session) fail(err error) error {
	failure, isReady := errors.AsType[*mysql.MyError](err)
	if !isReady {
		failure = mysql.NewError(codeOf(err), asClauses(report.ErrorText(err)))
	}
	c.warnings, c.rowCount = warnings{}, -1
	c.warnings.add(warning{levelError, failure.Code, failure.Message})
	if leftOut, ok := errors.AsType[transform.UploadError](err); ok {
		for _, cause := range leftOut.Causes {
			c.warnings.add(warning{levelWarning, codeReject, asClauses(report.ErrorText(errors.New(cause)))})
		}
	}
	return failure
}

func codeOf(err error) uint16 {
	for _, known := range errorCodes {
		if errors.Is(err, known.cause) {
			return known.code
		}
	}
	return mysql.ER_UNKNOWN_ERROR
}

// explainUpload starts with what the client must know, since it may show only 512 bytes.
func explainUpload(err error) error {
	if errors.Is(err, job.ErrUnloaded) {
		return fmt.Errorf("send the same file and statement again, which adds no row twice; %w", err)
	}
	return fmt.Errorf("this attempt has loaded nothing: %w", err)
}

// stopping returns errStopping once serve is told to stop.
func stopping(ctx context.Context) error {
	if ctx.Err() != nil {
		return errStopping
	}
	return nil
}

// refusalIn returns what a client was told as it failed to log in, or "".
func refusalIn(err error) string {
	if refusal, ok := errors.AsType[*mysql.MyError](err); ok {
		return refusal.Message
	}
	return ""
}
