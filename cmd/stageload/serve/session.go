package serve

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"

	"stageload/transform/statement"
)

// session is one client's connection. It is a server.Handler, whose methods take no context.
type session struct {
	server    *Server
	ctx, work context.Context
	log       *slog.Logger
	client    *server.Conn

	settings
	// warnings and rowCount are those of the last LOAD DATA, or of a later error.
	warnings warnings
	rowCount int64
	// hasUncommitted says that the client may think that a ROLLBACK would undo its last load.
	hasUncommitted bool
	// isBroken says that an upload has ended between packets or within one, so that nothing more can be read.
	isBroken bool
}

// serveClient answers a client until it leaves, falls silent, or serve stops.
func (s *Server) serveClient(ctx, work context.Context, client net.Conn) {
	defer client.Close()
	c := &session{server: s, ctx: ctx, work: work, log: s.log.With("client", client.RemoteAddr().String())}
	defer c.survivePanic()
	stopWatching := context.AfterFunc(ctx, func() { _ = client.SetReadDeadline(time.Now()) })
	defer stopWatching()
	if !c.logIn(timedConn{client, ctx, s.options.IdleTimeout}) {
		return
	}
	lacks := mysql.CLIENT_SESSION_TRACK &^ c.client.Capability()
	for !c.client.Closed() && !c.isBroken && c.client.HandleCommand() == nil {
		c.client.UnsetCapability(lacks)
	}
}

// survivePanic keeps one session's panic, as on a packet that the protocol's library cannot read, from ending the others.
func (c *session) survivePanic() {
	if cause := recover(); cause != nil {
		c.log.Error("a client's session has failed", "error", fmt.Sprint(cause), "stack", string(debug.Stack()))
	}
}

func (c *session) logIn(client net.Conn) (isIn bool) {
	var err error
	if c.client, err = c.server.gate.admit(client, c); err != nil {
		if refusal := refusalIn(err); refusal != "" { // and not a probe of the port
			c.log.Warn("a client was refused", "error", refusal)
		}
		return false
	}
	c.settings = newSettings(c.database, c.client.CollationID())
	return true
}

// timedConn fails a read or a write that takes too long, and any read once serve is stopping.
type timedConn struct {
	net.Conn
	ctx     context.Context
	timeout time.Duration
}

func (c timedConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	if c.ctx.Err() != nil { // which comes second, or the new deadline might undo the one that stops the read
		return 0, errStopping
	}
	return c.Conn.Read(p)
}

func (c timedConn) Write(p []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(min(c.timeout, writeTimeout))); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

// writeTimeout is short, since every answer is, and a client that does not read must not keep serve from stopping.
const writeTimeout = 3 * time.Second

// HandleQuery answers a statement.
func (c *session) HandleQuery(text string) (*mysql.Result, error) {
	result, err := c.answer(text)
	if err != nil {
		return nil, c.fail(err)
	}
	return result, nil
}

func (c *session) answer(text string) (*mysql.Result, error) {
	r := statement.NewReader(text)
	switch {
	case r.IsAt("LOAD"):
		return c.loadData(r)
	case r.Accept("SELECT"):
		return c.selectValues(r)
	case r.Accept("SHOW"):
		return c.show(r)
	case r.Accept("SET"):
		return nil, c.set(r)
	case r.Accept("USE"):
		name := r.Name()
		if err := r.Finish(); err != nil {
			return nil, err
		}
		return nil, c.use(name)
	case r.IsAt("COMMIT", "ROLLBACK"):
		return nil, c.endTransaction(r)
	case r.IsAt("BEGIN", "START"):
		r.Refuse("each LOAD DATA commits by itself, on every shard; leave out the transaction")
	case r.Peek().Kind != statement.End:
		refuseQuery(r)
	}
	return nil, r.Finish()
}

func refuseQuery(r *statement.Reader) {
	r.Refuse("it is no query proxy, and takes only LOAD DATA LOCAL INFILE; send other statements to the databases themselves")
}

// endTransaction is for the drivers that turn autocommit off as they connect. It has nothing to do.
func (c *session) endTransaction(r *statement.Reader) error {
	if r.IsAt("ROLLBACK") && c.hasUncommitted {
		r.Refuse("a LOAD DATA commits by itself, so ROLLBACK cannot undo it; take its rows back with stageload withdraw")
	}
	r.Take()
	r.Accept("WORK")
	c.hasUncommitted = false
	return r.Finish()
}

// UseDB takes the database that a client names as it connects, or later.
func (c *session) UseDB(name string) error {
	if err := c.use(name); err != nil {
		return mysql.NewError(mysql.ER_BAD_DB_ERROR, err.Error())
	}
	return nil
}

func (c *session) use(name string) error {
	err := c.server.job.CheckDatabase(name)
	if err == nil {
		c.database = name
	}
	return err
}

var errCommand = mysql.NewError(mysql.ER_UNKNOWN_COM_ERROR, "stageload does not take this command, only LOAD DATA LOCAL INFILE as a plain statement")

// HandleOtherCommand takes the commands by which a pool resets a connection.
func (c *session) HandleOtherCommand(command byte, _ []byte) error {
	switch command {
	case mysql.COM_RESET_CONNECTION:
		c.settings, c.warnings, c.hasUncommitted = newSettings(c.database, c.client.CollationID()), warnings{}, false
		c.client.SetStatus(mysql.SERVER_STATUS_AUTOCOMMIT)
		return nil
	case mysql.COM_SET_OPTION:
		return nil
	default:
		return errCommand
	}
}

// HandleFieldList refuses.
func (*session) HandleFieldList(string, string) ([]*mysql.Field, error) { return nil, errCommand }

// HandleStmtPrepare refuses as MySQL does for LOAD DATA, upon which drivers send the statement plainly.
func (*session) HandleStmtPrepare(string) (params, columns int, _ any, _ error) {
	return 0, 0, nil, mysql.NewError(mysql.ER_UNSUPPORTED_PS, "stageload prepares no statements; send LOAD DATA with no parameters")
}

// HandleStmtExecute is never called, since nothing is prepared.
func (*session) HandleStmtExecute(any, string, []any) (*mysql.Result, error) { return nil, errCommand }

// HandleStmtClose is likewise never called.
func (*session) HandleStmtClose(any) error { return nil }
