package main

import (
	"bytes"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	tt "stageload/transform/transformtest"
)

// No driver that lacks session tracking shows the text of an OK, so the test reads the packet itself.
func TestServeGivesItsCountsToAClientWithoutSessionTracking(t *testing.T) {
	t.Parallel()
	f := startFront(t, "(id INT PRIMARY KEY)")
	c, err := client.Connect(f.addr, "etl", frontPassword, "", func(c *client.Conn) error {
		c.UnsetCapability(mysql.CLIENT_SESSION_TRACK)
		c.UnsetCapability(mysql.CLIENT_QUERY_ATTRIBUTES)
		return c.SetCapability(mysql.CLIENT_LOCAL_FILES)
	})
	tt.Check(t, err)
	defer c.Close()
	send := func(payload string) { tt.Check(t, c.WritePacket(append(make([]byte, 4), payload...))) }
	c.ResetSequence()
	send(string(rune(mysql.COM_QUERY)) + "LOAD DATA LOCAL INFILE 'a' INTO TABLE t")
	_, err = c.ReadPacket() // which asks for the file
	tt.Check(t, err)
	send("1\n2\n")
	send("")
	ok, err := c.ReadPacket()
	tt.Check(t, err)
	if want := "Records: 2  Deleted: 0  Skipped: 0  Warnings: 0"; ok[0] != mysql.OK_HEADER || !bytes.HasSuffix(ok, []byte(want)) {
		t.Errorf("the answer is %q, want an OK that ends in %q", ok, want)
	}
	tt.Check(t, c.Ping())
	f.wantRows("id", "1", "2")
}
