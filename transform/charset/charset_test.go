package charset

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"stageload/loadinfile/mysqltest"
)

func TestMain(m *testing.M) { os.Exit(mysqltest.Main(m)) }

func TestEveryByteIsReadAsTheServerDoes(t *testing.T) {
	db := mysqltest.One(t).Database(t)
	for _, name := range append(Names(), "ascii") {
		set := Named(name)
		if name == "ascii" {
			set = ASCII
		}
		var selected []string
		for c := range 256 {
			selected = append(selected, fmt.Sprintf("CONVERT(CONVERT(x'%02x' USING %s) USING utf8mb4)", c, name))
		}
		for c, want := range db.Rows(t, "SELECT "+strings.Join(selected, ", "))[0] {
			isCharacter := want.Valid && (want.String != "?" || c == '?')
			got, ok := set.AppendDecoded(nil, []byte{byte(c)})
			if ok != isCharacter || ok && string(got) != want.String {
				t.Errorf("%s: the byte %#x is %+q, and on the server %+q", name, c, got, want.String)
			}
			if back, _ := set.AppendEncoded(nil, got); ok && string(back) != string([]byte{byte(c)}) {
				t.Errorf("%s: the byte %#x comes back as %q", name, c, back)
			}
		}
		for _, text := range []string{"東", "\xff", "\ufffd"} {
			if _, ok := set.AppendEncoded(nil, []byte(text)); ok {
				t.Errorf("%s has %q", name, text)
			}
		}
	}
}
