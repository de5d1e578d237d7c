package preflight

import (
	"context"

	"stageload/loadinfile/catalog"
	"stageload/loadinfile/conn"
)

// checkServer refuses a server that cannot take chunks whole, or should take none.
func (c *Checker) checkServer(ctx context.Context, s *conn.Session, settings catalog.Settings) error {
	const toPrimary = " is ON, and must be OFF; point --dsn at the primary"
	switch {
	case c.reached && (settings.ReadOnly.IsOn() || settings.InnoDBReadOnly.IsOn()): // as during a failover, so worth waiting for
		return conn.ErrTurnedReadOnly
	case settings.InnoDBReadOnly.IsOn():
		return s.DB.Refuse("the server is read-only: innodb_read_only" + toPrimary)
	case settings.SuperReadOnly.IsOn():
		return s.DB.Refuse("the server is read-only: super_read_only" + toPrimary)
	case settings.ReadOnly.IsOn(): // An admin could write all the same, and so set a replica apart from its source.
		return s.DB.Refuse("the server is read-only: read_only" + toPrimary)
	case !s.LocalInfile:
		return s.DB.Refuse("local_infile is OFF; run SET GLOBAL local_infile=1, or set it in the parameter group")
	case settings.Galera.IsOn() && settings.SplitsLoads.IsOn():
		return s.DB.Refuse("wsrep_load_data_splitting is ON, so a chunk could commit in pieces, without its marker; " +
			"run SET GLOBAL wsrep_load_data_splitting=OFF")
	case s.DB.Binlog == conn.SkipBinlog:
		return c.checkNoReplicas(ctx, s, settings)
	default:
		return nil
	}
}
