package conn

import (
	"testing"

	"stageload/loadinfile/mysqltest"
)

func TestSessionsTellWhetherTheyShareAServer(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		db, err := ParseDSN(server.Database(t).DSN)
		if err != nil {
			t.Fatal(err)
		}
		connect := func() *Session {
			s, err := db.Connect(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(s.Close)
			return s
		}
		s, other := connect(), connect()
		if same, err := s.SharesServerWith(t.Context(), other); !same || err != nil {
			t.Errorf("on one server: %t, %v", same, err)
		}
		other.Close() // Another server would know as little of it.
		if same, err := s.SharesServerWith(t.Context(), other); same || err != nil {
			t.Errorf("of a session that the server does not have: %t, %v", same, err)
		}
	})
}
