package main

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"stageload/loadinfile/mysqltest"
	tt "stageload/transform/transformtest"
)

// identity is a certificate and its key, which are also in the files cert and key.
type identity struct {
	*x509.Certificate
	secret    *ecdsa.PrivateKey
	cert, key string
}

// issue makes a certificate for 127.0.0.1, or without an issuer that of an authority.
func issue(t *testing.T, name string, issuer *identity) *identity {
	t.Helper()
	secret, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	tt.Check(t, err)
	dir := t.TempDir()
	id := &identity{secret: secret, cert: filepath.Join(dir, "cert.pem"), key: filepath.Join(dir, "key.pem"), Certificate: &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: issuer == nil, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}}
	if issuer == nil {
		issuer = id
	}
	cert, err := x509.CreateCertificate(rand.Reader, id.Certificate, issuer.Certificate, secret.Public(), issuer.secret)
	tt.Check(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(secret)
	tt.Check(t, err)
	tt.Check(t, os.WriteFile(id.cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600))
	tt.Check(t, os.WriteFile(id.key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return id
}

func TestTLS(t *testing.T) {
	skipIfShort(t)
	ca, otherCA := issue(t, "ca", nil), issue(t, "other ca", nil)
	own, client, stranger := issue(t, "server", ca), issue(t, "client", ca), issue(t, "stranger", otherCA)
	mysqltest.EachOwn(t, []string{"--ssl-ca=" + ca.cert, "--ssl-cert=" + own.cert, "--ssl-key=" + own.key}, func(t *testing.T, server *mysqltest.Server) {
		db := server.Database(t)
		addUser(t, db, "tls", "REQUIRE SSL")
		addUser(t, db, "x509", "REQUIRE X509")
		_, port, _ := net.SplitHostPort(server.Addr)
		expand := strings.NewReplacer("DB", ":"+port+"/"+db.Name, "OTHER.CA", otherCA.cert, "OUR.CA", ca.cert, "FOLDER", filepath.Dir(ca.cert),
			"CERT", client.cert, "KEY", client.key, "STRANGER", "--ssl-cert "+stranger.cert+" --ssl-key "+stranger.key,
			"SOCKET", db.Strings(t, "SELECT @@socket")[0]).Replace
		inFolder(t, "a.log", tt.Lines("a", 1, 5), "pw", password,
			"my.cnf", expand("[client]\nssl_ca=OUR.CA\nssl-cert=CERT\nssl-key=KEY"), "off.cnf", "[client]\nssl-mode=DISABLED")
		try := func(t *testing.T, line string, exit int, want string) {
			t.Helper()
			args := strings.Fields("run a.log --json --password-file pw --dsn mysql://" + expand(line))
			call(t, args...).want(t, exit, want).wantNoPassword(t)
		}
		for line, want := range map[string]string{
			"tls@127.0.0.1DB":                                            "",
			"tls@127.0.0.1DB --ssl-mode required":                        "",
			"tls@127.0.0.1DB --ssl-mode Required --ssl-ca OTHER.CA":      "not checked against the CA",
			"tls@localhostDB --ssl-ca OUR.CA":                            "",
			"tls@127.0.0.1DB --ssl-ca OUR.CA --ssl-mode VERIFY_IDENTITY": "",
			"tls@127.0.0.1DB?ssl-ca=OUR.CA --ssl-ca OTHER.CA":            "",
			"tls@127.0.0.1DB?ssl-capath=FOLDER":                          "",
			"tls@DB?socket=SOCKET --ssl-ca OUR.CA":                       "",
			"x509@127.0.0.1DB --ssl-cert CERT --ssl-key KEY":             "",
			"x509@127.0.0.1DB?ssl-cert=CERT&ssl-key=KEY":                 "",
			"x509@127.0.0.1DB --defaults-file my.cnf":                    "",
		} {
			t.Run(line, func(t *testing.T) { try(t, line, 0, want) })
		}
		for line, want := range map[string]string{
			"tls@127.0.0.1DB --ssl-mode disabled":                        "leave TLS on",
			"tls@127.0.0.1DB --ssl-ca OTHER.CA":                          "give --ssl-ca the certificate of its issuer",
			"tls@127.0.0.1DB --ssl-ca OTHER.CA --defaults-file off.cnf":  "not trusted",
			"tls@127.0.0.1DB?ssl-ca=OTHER.CA --ssl-ca OUR.CA":            "so change them there",
			"tls@127.0.0.1DB?tls=true":                                   "not trusted",
			"tls@DB?socket=SOCKET --ssl-ca OTHER.CA":                     "not trusted",
			"tls@localhostDB --ssl-ca OUR.CA --ssl-mode verify_identity": "is for 127.0.0.1, not localhost",
			"tls@127.0.0.1DB --ssl-mode VERIFY_CA":                       "needs a CA",
			"tls@127.0.0.1DB --ssl-ca pw":                                "holds no certificate",
			"tls@127.0.0.1DB --ssl-ca nowhere":                           "check --ssl-ca",
			"x509@127.0.0.1DB":                                           "give --ssl-cert and --ssl-key",
			"x509@127.0.0.1DB --ssl-cert CERT":                           "give --ssl-cert and --ssl-key",
			"x509@127.0.0.1DB STRANGER":                                  "--ssl-cert",
		} {
			t.Run(line, func(t *testing.T) { try(t, line, 3, want) })
		}
		try(t, "tls@127.0.0.1DB?ssl-ca=OUR.CA --ssl-ca OTHER.CA --replica mysql://tls@127.0.0.1DB", 3, "not trusted")
		try(t, "tls@127.0.0.1DB --ssl-ca OUR.CA --replica mysql://tls@127.0.0.1DB", 3, "cannot read the lag") // so it has logged in
		t.Run("on the wire", func(t *testing.T) { testWire(t, server, ca.cert) })
		if !server.MariaDB {
			db.Exec(t, "SET GLOBAL require_secure_transport = ON")
			try(t, "root:@127.0.0.1DB --ssl-mode DISABLED", 3, "connect with --ssl-mode REQUIRED")
			try(t, "root:@127.0.0.1DB --ssl-mode REQUIRED", 0, "")
			db.Exec(t, "SET GLOBAL require_secure_transport = OFF, GLOBAL tls_version = ''")
			db.Exec(t, "ALTER INSTANCE RELOAD TLS NO ROLLBACK ON ERROR")
			call(t, "status", "--dsn", db.DSN).want(t, 0)
			try(t, "tls@127.0.0.1DB --ssl-mode REQUIRED", 3, "set ssl_cert and ssl_key on the server")
			try(t, "tls@127.0.0.1DB?allowFallbackToPlaintext=true --ssl-ca OUR.CA", 2, "--ssl-mode PREFERRED allows plain text")
			try(t, "tls@127.0.0.1DB --ssl-ca OUR.CA", 3, "does not support TLS")
			try(t, "root:@127.0.0.1DB --ssl-ca OUR.CA --ssl-mode PREFERRED", 0, "")
		}
	})
}

// testWire loads one chunk of 6 MB. That is over 256 packets, so their numbers wrap around; its
// rows are longer than a packet, and some do not compress.
func testWire(t *testing.T, server *mysqltest.Server, ca string) {
	const telltale = "/in-plain-sight"
	var log, urls strings.Builder
	for n := range 150 {
		url := strings.Repeat(telltale, 2700+n)
		if n%10 == 0 {
			url = "/"
			for range 1500 {
				url += rand.Text()
			}
		}
		log.WriteString(tt.Line(n, url))
		urls.WriteString(url)
	}
	inFolder(t, "a.log", log.String(), "my.cnf", "[client]\ncompress")
	call(t, "transform", "a.log", "--chunk-size", "64MiB").want(t, 0, "150 rows", "1 chunk")
	for _, c := range []struct {
		flags                 string
		encrypted, compressed bool
	}{
		{"--ssl-mode DISABLED --defaults-file my.cnf --compress=false", false, false},
		{"--ssl-mode DISABLED --defaults-file my.cnf", false, true},
		{"", true, false},
		{"--compress --ssl-mode VERIFY_IDENTITY --ssl-ca " + ca, true, true},
	} {
		db := server.Database(t)
		addr, sent := tap(t, server.Addr)
		call(t, strings.Fields(fmt.Sprintf("load --dsn mysql://root@%s/%s %s", addr, db.Name, c.flags))...).want(t, 0, "150 rows")
		wire := sent()
		if strings.Join(db.Strings(t, "SELECT url FROM access_log ORDER BY id"), "") != urls.String() {
			t.Errorf("with %q the rows have changed", c.flags)
		}
		// A packet too short to compress shows unless it is encrypted.
		encrypted := !bytes.Contains(wire, []byte("COMMIT")) && !bytes.Contains(wire, []byte(telltale))
		if encrypted != c.encrypted || (len(wire) < urls.Len()/4) != c.compressed {
			t.Errorf("with %q, %d bytes went as %d; encrypted: %t", c.flags, urls.Len(), len(wire), encrypted)
		}
	}

	// The server's error comes while compressed rows are still on their way.
	db := server.Database(t)
	inFolder(t, "a.log", tt.Lines("a", 1, 1), "b.log", log.String())
	call(t, "run", "a.log", "--dsn", db.DSN).want(t, 0)
	db.Exec(t, "CREATE TRIGGER picky BEFORE INSERT ON access_log FOR EACH ROW"+
		" IF NEW.id % 100 = 3 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'not this one'; END IF")
	call(t, "run", "b.log", "--dsn", db.DSN, "--compress", "--retry-for=0").want(t, 4, "not this one")
	if rows := db.Int(t, "SELECT COUNT(*) FROM access_log"); rows != 1 {
		t.Errorf("the refused chunk left %d rows", rows-1)
	}
}

// TestTLSAsServersComeInstalled meets MySQL's own certificates, and MariaDB 10 with none.
func TestTLSAsServersComeInstalled(t *testing.T) {
	skipIfShort(t)
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		db := server.Database(t)
		inFolder(t, "a.log", tt.Lines("a", 1, 5))
		call(t, "run", "a.log", "--dsn", db.DSN).want(t, 0)
		if !server.MariaDB {
			ca := db.Strings(t, "SELECT CONCAT(@@datadir, 'ca.pem')")[0]
			call(t, "load", "--dsn", db.DSN, "--ssl-ca", ca).want(t, 0)
			call(t, "load", "--dsn", db.DSN, "--ssl-ca", ca, "--ssl-mode=VERIFY_IDENTITY").want(t, 3, "Auto_Generated")
		} else if db.Strings(t, "SELECT @@have_ssl")[0] != "YES" {
			call(t, "load", "--dsn", db.DSN, "--ssl-mode=REQUIRED").want(t, 3, "does not support TLS")
		}
	})
}

// tap relays connections to a server. Its function ends it, and returns all that the clients sent.
func tap(t *testing.T, server string) (addr string, sent func() []byte) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	tt.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	var streams []*bytes.Buffer
	var relays sync.WaitGroup
	relay := func(to, from net.Conn, record io.Writer) {
		relays.Go(func() {
			defer to.Close()
			_, _ = io.Copy(to, io.TeeReader(from, record))
		})
	}
	relays.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", server)
			if err != nil {
				near.Close()
				continue
			}
			streams = append(streams, new(bytes.Buffer))
			relay(far, near, streams[len(streams)-1])
			relay(near, far, io.Discard)
		}
	})
	return listener.Addr().String(), func() (all []byte) {
		listener.Close()
		relays.Wait()
		for _, stream := range streams {
			all = append(all, stream.Bytes()...)
		}
		return all
	}
}
