package job

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/markers"
	"stageload/loadinfile/mysqltest"
	"stageload/stage"
	"stageload/stage/ledger"
	tt "stageload/transform/transformtest"
)

// duplicates is a table, and a file whose rows collide there in every way but by their bytes.
type duplicates struct {
	db   *mysqltest.Database
	rows []string // as SQL's values
}

func newDuplicates(t *testing.T, server *mysqltest.Server, definition string) duplicates {
	t.Helper()
	t.Chdir(t.TempDir())
	d := duplicates{db: server.Database(t)}
	d.db.Exec(t, "CREATE TABLE t ("+definition+") COLLATE utf8mb4_unicode_ci")
	d.db.Exec(t, "CREATE TABLE want LIKE t")
	random, text := rand.New(rand.NewPCG(1, 2)), "k,n,line\n"
	keys := []string{"a", "A", "á", "a ", "a\u00a0", "ss", "ß", "SS", "b", "B", "bc", "Bd", "z", "Z"}
	for line := range 40 {
		k, n := keys[random.IntN(len(keys))], random.IntN(25)
		text += fmt.Sprintf("\"%s\",%d,%d\n", k, n, line)
		d.rows = append(d.rows, fmt.Sprintf("('%s', %d, %d)", k, n, line))
	}
	tt.Check(t, os.WriteFile("a.csv", []byte(text), 0o600))
	return d
}

func (d duplicates) job(t *testing.T, rule markers.OnDuplicate, chunkSize int64) *Job {
	t.Helper()
	database, err := conn.ParseDSN(d.db.DSN)
	tt.Check(t, err)
	j := New()
	j.Transform.Inputs.Patterns, j.Transform.Settings.Table, j.Transform.ChunkSize = []string{"a.csv"}, "t", chunkSize
	j.Load.Databases, j.Load.OnDuplicate = []*conn.Database{database}, rule
	return j
}

// stageSorted stages the file in the order of the table's key, whatever the rule is.
func stageSorted(t *testing.T, j *Job) {
	t.Helper()
	_, err := Register(t.Context(), j)
	tt.Check(t, err)
	_, err = Transform(t.Context(), j)
	tt.Check(t, err)
}

// check holds the table against what the server makes of the rows in input order.
func (d duplicates) check(t *testing.T, j *Job) {
	t.Helper()
	insert := "REPLACE" // which is what an update of all columns comes to, under one key
	if j.Load.OnDuplicate == markers.SkipOnDuplicate {
		insert = "INSERT IGNORE"
	}
	d.db.Exec(t, insert+" INTO want VALUES "+strings.Join(d.rows, ", "))
	got, want := d.db.Strings(t, "SELECT line FROM t ORDER BY line"), d.db.Strings(t, "SELECT line FROM want ORDER BY line")
	if !slices.Equal(got, want) {
		t.Errorf("the table has the lines %v, want %v", got, want)
	}
	_, err := Verify(t.Context(), j, VerifyOptions{})
	tt.Check(t, err)
}

func TestDuplicatesGoByInputOrder(t *testing.T) {
	const skip, replace, update = markers.SkipOnDuplicate, markers.ReplaceOnDuplicate, markers.UpdateOnDuplicate
	server := mysqltest.One(t)
	for _, c := range []struct {
		name, definition string
		rules            []markers.OnDuplicate
	}{
		{"collation", "k VARCHAR(5) PRIMARY KEY, n INT, line INT", []markers.OnDuplicate{skip, replace, update}},
		{"second key", "k VARCHAR(5) UNIQUE, n INT PRIMARY KEY, line INT", []markers.OnDuplicate{skip, replace}},
		{"prefix", "k VARCHAR(5) COLLATE utf8mb4_bin, n INT, line INT, PRIMARY KEY (k(1))", []markers.OnDuplicate{skip}},
	} {
		for _, rule := range c.rules {
			t.Run(fmt.Sprint(c.name, " ", rule, " in run"), func(t *testing.T) {
				d := newDuplicates(t, server, c.definition)
				j := d.job(t, rule, 100)
				_, err := Run(t.Context(), j)
				tt.Check(t, err)
				d.check(t, j)
			})
			t.Run(fmt.Sprint(c.name, " ", rule, " in a sorted chunk"), func(t *testing.T) {
				d := newDuplicates(t, server, c.definition)
				j := d.job(t, rule, 0)
				stageSorted(t, j)
				_, err := Load(t.Context(), j)
				tt.Check(t, err)
				d.check(t, j)
			})
		}
	}
}

// The sort puts the later line of each pair first. The first two pairs are equal by their collation.
func TestDuplicatesOutOfOrderInTwoChunksAreRefused(t *testing.T) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		for lines, isRefused := range map[string]bool{"ß\nSS": true, "a\u00a0\nA": true, "b\na": false} {
			d := newDuplicates(t, server, "k VARCHAR(5) PRIMARY KEY")
			tt.Check(t, os.WriteFile("a.csv", []byte("k\n"+lines+"\n"), 0o600))
			j := d.job(t, markers.SkipOnDuplicate, 1)
			j.Transform.Settings.Format = "csv"
			stageSorted(t, j)
			_, err := Load(t.Context(), j)
			if rows := d.db.Int(t, "SELECT COUNT(*) FROM t"); errors.Is(err, stage.ErrRefused) != isRefused || isRefused != (rows == 0) {
				t.Fatalf("%q gives %d rows and %v", lines, rows, err)
			}
			j.Load.RowOrder = ledger.KeyOrder
			_, err = Load(t.Context(), j)
			tt.Check(t, err)
		}
	})
}
