package preflight

import (
	"context"
	"errors"
	"fmt"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
)

// checkNoReplicas refuses to skip the binary log unless it is known that no server would miss the rows.
func (c *Checker) checkNoReplicas(ctx context.Context, s *conn.Session, settings catalog.Settings) error {
	refuse := func(because string) error {
		return s.DB.Refuse("--skip-binlog would keep the rows from replicas, and " + because + "; leave it out, or add --force")
	}
	switch {
	case settings.Galera.IsOn() || settings.GroupName != "":
		return refuse("the server is a member of a cluster")
	case len(c.Plan.Replicas) > 0:
		return refuse("--replica names one")
	case !settings.Binlog.IsOn():
		return nil
	}
	switch readers, err := binlogReaders(ctx, s); {
	case errors.As(err, new(conn.PrivilegeError)):
		return s.DB.Refuse(fmt.Sprintf("--skip-binlog needs --force, or to see that no replica is attached: %v", err))
	case err == nil && readers > 0:
		return refuse(fmt.Sprintf("the server has %d attached", readers))
	default:
		return err
	}
}

// binlogReaders counts the replicas, and other clients, that the server streams its binary log to.
func binlogReaders(ctx context.Context, s *conn.Session) (n int, err error) {
	// Without PROCESS the list of threads just lacks other users', while this table is denied.
	_, err = s.Row(ctx, "SELECT COUNT(*) FROM information_schema.INNODB_TRX", nil, new(int))
	if conn.IsCode(err, conn.CodeNeedsAdmin) {
		return 0, s.Lacks("PROCESS")
	} else if err != nil {
		return 0, err
	}
	_, err = s.Row(ctx, "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE COMMAND LIKE 'Binlog Dump%'", nil, &n)
	return n, err
}
