package convert

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/go-sql-driver/mysql"

	"stageload/loadinfile/mysqltest"
	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/specs"
	"stageload/transform/convert/converttest"
)

func TestMain(m *testing.M) { os.Exit(mysqltest.Main(m)) }

// accepted returns what Convert makes of the listed and some drawn values that it takes.
func accepted(t *testing.T, sqlType string) [][]byte {
	t.Helper()
	var outs [][]byte
	d := converttest.Drawer{Rand: rand.New(rand.NewPCG(1, 2))}
	for _, source := range []specs.Source{plain, {Round: sqlType != "JSON", Cut: true}} {
		c := mustConverter(t, sqlType, source, shards.PlainText)
		var values []string
		for _, g := range allGroups {
			for value := range g.answers {
				values = append(values, value)
			}
		}
		slices.Sort(values)
		for range 1000 {
			values = append(values, d.Value(c.column.Type))
		}
		for _, value := range values {
			if out, _, _ := c.Convert([]byte(value)); out != nil {
				outs = append(outs, bytes.Clone(out))
			}
		}
	}
	if len(outs) < 150 {
		t.Fatalf("only %d values suit %s", len(outs), sqlType)
	}
	return outs
}

// load fills a new table t (n, v) with numbered values, as the loader would.
func load(t *testing.T, db *mysqltest.Database, column shards.Type, key string, values [][]byte) {
	t.Helper()
	collation := "utf8mb4_0900_bin"
	if isMariaDB(t, db) {
		collation = "utf8mb4_nopad_bin"
	}
	db.Exec(t, "DROP TABLE IF EXISTS t")
	db.Exec(t, fmt.Sprintf("CREATE TABLE t (n INT, v %s, PRIMARY KEY (%s)) CHARACTER SET utf8mb4 COLLATE %s", column, key, collation))
	var text []byte
	columns := "(n, v)"
	for n, value := range values {
		if column.IsBinary() {
			value, columns = hex.AppendEncode(nil, value), "(n, @v) SET v = UNHEX(@v)"
		}
		if column.Kind == shards.Bit {
			columns = "(n, @v) SET v = CAST(@v AS UNSIGNED)"
		}
		text = append(chunk.AppendField(fmt.Appendf(text, "%d\t", n), value), '\n')
	}
	mysql.RegisterReaderHandler(db.Name, func() io.Reader { return bytes.NewReader(text) })
	defer mysql.DeregisterReaderHandler(db.Name)
	db.Exec(t, "LOAD DATA LOCAL INFILE 'Reader::"+db.Name+"' INTO TABLE t CHARACTER SET utf8mb4 "+columns)
	if warnings := db.Rows(t, "SHOW WARNINGS LIMIT 3"); len(warnings) > 0 {
		t.Fatalf("warnings: %v", warnings)
	}
}

func isMariaDB(t *testing.T, db *mysqltest.Database) bool {
	t.Helper()
	return strings.Contains(db.Strings(t, "SELECT VERSION()")[0], "MariaDB")
}

func eachType(t *testing.T, test func(*testing.T, *mysqltest.Database, shards.Type, [][]byte)) {
	mysqltest.Each(t, func(t *testing.T, server *mysqltest.Server) {
		db := server.Database(t)
		db.DB.SetMaxOpenConns(1) // settings and warnings belong to a connection
		db.Exec(t, "SET sql_mode = 'STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE', time_zone = '+00:00', sql_notes = 1")
		for _, sqlType := range converttest.TypesOf(db.Strings(t, "SELECT VERSION()")[0]) {
			t.Run(sqlType, func(t *testing.T) { test(t, db, mustType(t, sqlType), accepted(t, sqlType)) })
		}
	})
}

func TestServersStoreWhatConvertAccepts(t *testing.T) {
	if testing.Short() {
		t.Skip("it tries every type on a server")
	}
	eachType(t, func(t *testing.T, db *mysqltest.Database, column shards.Type, values [][]byte) {
		load(t, db, column, "n", values)
		selected := "v"
		if column.Kind == shards.Bit || column.Zerofill {
			selected = "v + 0"
		}
		stored := db.Strings(t, "SELECT CONCAT("+selected+") FROM t ORDER BY n") // CONCAT keeps the driver from parsing it
		if len(stored) != len(values) {
			t.Fatalf("%d of %d rows were stored", len(stored), len(values))
		}
		for n, value := range values {
			if meaning(t, column, string(value)) != meaning(t, column, stored[n]) {
				t.Errorf("%q is stored as %q", value, stored[n])
			}
		}
		described := db.Strings(t, "SELECT column_type FROM information_schema.columns WHERE table_schema = DATABASE() AND column_name = 'v'")
		if got := mustType(t, described[0]); !got.Holds(column) || got != column && column.Kind != shards.JSON {
			t.Errorf("the server calls it %s", described[0])
		}
	})
}

var numberSyntax = regexp.MustCompile(`-?\d[-+.\deE]*`)

// meaning spells JSON, or a float, which is JSON too, or an INET6 in one way. Other values stay as they are.
func meaning(t *testing.T, column shards.Type, text string) string {
	t.Helper()
	if column.Kind == shards.Inet6 {
		return netip.MustParseAddr(text).String()
	}
	if column.ComparesExactly() || column.IsScaledFloat() {
		return text
	}
	var document any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	decodeErr := decoder.Decode(&document)
	sorted, encodeErr := json.Marshal(document)
	if err := cmp.Or(decodeErr, encodeErr); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return numberSyntax.ReplaceAllStringFunc(string(sorted), func(number string) string {
		if n, whole := new(big.Int).SetString(number, 10); whole && column.Kind == shards.JSON && (n.IsInt64() || n.IsUint64()) {
			return n.String()
		}
		x, _ := strconv.ParseFloat(number, 64)
		return new(big.Rat).SetFloat64(x).RatString()
	})
}

func TestKeysSortAsServersDo(t *testing.T) {
	if testing.Short() {
		t.Skip("it tries every type on a server")
	}
	eachType(t, func(t *testing.T, db *mysqltest.Database, column shards.Type, values [][]byte) {
		if column.CheckKey() != nil {
			return
		}
		if column.Kind == shards.Char && isMariaDB(t, db) { // it pads with spaces, which sort after control characters
			values = slices.DeleteFunc(values, func(value []byte) bool { return bytes.ContainsFunc(value, unicode.IsControl) })
		}
		load(t, db, column, "v, n", values)
		var previous []byte
		for _, row := range db.Rows(t, "SELECT n FROM t ORDER BY v, n") {
			n, _ := strconv.Atoi(row[0].String)
			key := shards.BigInt.AppendKey(column.AppendKey(nil, values[n]), []byte(row[0].String))
			if bytes.Compare(previous, key) >= 0 {
				t.Fatalf("the key of %q is %q, which is not after %q", values[n], key, previous)
			}
			previous = key
		}
	})
}
