package serve

import (
	"crypto/tls"
	"fmt"
	"net"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/packet"
	"github.com/go-mysql-org/go-mysql/server"

	"stageload/transform/statement"
)

const (
	// version is what clients take the server for.
	version = statement.ServerVersion + "-stageload"
	// defaultCollationID is that of utf8mb4_general_ci, which every client knows.
	defaultCollationID = 45
	// loginTimeout is how long a client may take to log in, as by MySQL's connect_timeout.
	loginTimeout = 10 * time.Second
)

// gate lets in the one user. It is a server.AuthenticationHandler.
type gate struct {
	options  Options
	protocol *server.Server
}

// newGate uses mysql_native_password, the one method that clients have which needs neither TLS nor a key.
func newGate(options Options) *gate {
	var secure *tls.Config
	if options.Certificate != nil {
		secure = &tls.Config{Certificates: []tls.Certificate{*options.Certificate}, MinVersion: tls.VersionTLS12}
	}
	protocol := server.NewServer(version, defaultCollationID, mysql.AUTH_NATIVE_PASSWORD, nil, secure)
	protocol.MaxAllowedPacket = 1 + statement.MaxBytes // with the command's byte
	// Neither fails for these flags.
	_ = protocol.SetCapability(mysql.CLIENT_LOCAL_FILES)
	_ = protocol.SetInitialStatus(mysql.SERVER_STATUS_AUTOCOMMIT)
	return &gate{options: options, protocol: protocol}
}

// admit logs a client in.
func (g *gate) admit(client net.Conn, handler server.Handler) (*server.Conn, error) {
	late := time.AfterFunc(loginTimeout, func() { client.Close() })
	defer late.Stop()
	return g.protocol.NewCustomizedConn(client, g, handler)
}

// GetCredential knows the one user.
func (g *gate) GetCredential(user string) (_ server.Credential, found bool, _ error) {
	return server.Credential{Passwords: []string{g.options.Password}, AuthPluginName: mysql.AUTH_NATIVE_PASSWORD}, user == g.options.User, nil
}

// codeNeedsTLS is MySQL's ER_SECURE_TRANSPORT_REQUIRED.
const codeNeedsTLS = 3159

// OnAuthSuccess refuses a client without TLS, unless serve listens on loopback.
func (g *gate) OnAuthSuccess(c *server.Conn) error {
	if _, isSecure := c.Conn.Conn.(*tls.Conn); isSecure || g.options.Address.IP.IsLoopback() {
		return nil
	}
	return mysql.NewError(codeNeedsTLS, "stageload listens beyond loopback, and so needs TLS; connect with --ssl-mode=VERIFY_IDENTITY, or your driver's like")
}

// OnAuthFailure leaves the failure to the caller of admit.
func (*gate) OnAuthFailure(*server.Conn, error) {}

// turnAway sends the error that takes the place of a greeting.
func turnAway(client net.Conn, limit int) {
	defer client.Close()
	data := append(make([]byte, 4), mysql.ERR_HEADER)
	data = append(data, mysql.Uint16ToBytes(mysql.ER_CON_COUNT_ERROR)...)
	data = fmt.Appendf(data, "Too many connections: stageload takes %d; try again later, or raise --listen-max-connections", limit)
	_ = packet.NewTLSConn(client).WritePacket(data) // A new socket has room for it, and a client that is gone needs none.
}
