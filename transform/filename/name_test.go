package filename

import (
	"strings"
	"testing"
)

func TestObjectsAreStrangersUnlessOneCanBecomeTheOther(t *testing.T) {
	for _, c := range []struct {
		a, b      string
		strangers bool
	}{
		{"logs/access.log", "logs/access.log.1", false},
		{"logs/access.log.1", "logs/access.log.2.gz", false},
		{"logs/access.log", "logs/access.log-20250304.gz", false},
		{"logs/access.log", "logs/access-2025-03-04T10-00-00.000.log.gz", false},
		{"logs/access.log", "logs/access.1.log", false},
		{"in/orders.csv", "archive/2025/orders.csv.gz", false},
		{"in/orders.csv", "archive/orders_20250304.csv", false},
		{"in/orders-20250304.csv", "in/orders-20250305.csv", true},
		{"logs/access.log", "logs/access.log.old", false},
		{"logs/access.log", "logs/20250304-access.log.gz", false},
		{"logs/access.log", "logs/access.log-Mar-04.gz", false},
		{"in/orders.csv", "archive/20250304_orders.csv", false},
		{"logs/access.log.web1", "logs/access.log.web2", true},
		{"logs/app.log", "logs/app.log.json", true},
		{"dt=1/part-00000.gz", "dt=2/part-00000.gz", true},
		{"web1/access.log", "web2/access.log.1", true},
		{"in/mon.csv", "in/tue.csv", true},
	} {
		if got := AreDistinctObjects("s3://b/"+c.a, "s3://b/"+c.b); got != c.strangers {
			t.Errorf("%s and %s: got %v", c.a, c.b, got)
		}
		names := NewSet()
		names.Add(Parse(c.a))
		if !c.strangers && names.Relatives(Parse(c.b)) == 0 {
			t.Errorf("%s would not be opened beside %s", c.b, c.a)
		}
	}
}

func FuzzParseName(f *testing.F) {
	f.Add("/var/log/access-2025-03-04.log.gz")
	f.Add("s3://b/.1")
	f.Fuzz(func(t *testing.T, url string) {
		name := Parse(url)
		if !strings.HasPrefix(url, name.Folder) || name.IsLive() != (name.Folder+name.Live == url) {
			t.Errorf("%q gives %+v", url, name)
		}
	})
}
