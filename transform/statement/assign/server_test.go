package assign_test

import (
	"bytes"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"stageload/loadinfile/mysqltest"
	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/specs"
	"stageload/transform/charset"
	"stageload/transform/statement/assign"
)

var (
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first statement that is compared with the server")
	seeds     = flag.Uint64("seeds", 150, "how many statements are compared with the server")
)

const linesPerStatement = 12

// families are the symbols from which statements start.
var families = strings.Fields("number number number number text text text text time time time clock")

// fileCollations has the default collation of each character set. With no CHARACTER SET, the database's counts.
var fileCollations = [][]string{
	{"utf8mb4", "utf8mb4_0900_ai_ci"}, {"utf8mb4", "utf8mb4_0900_ai_ci"}, {"latin1", "latin1_swedish_ci"}, {"cp1251", "cp1251_general_ci"}, {"binary", "binary"},
	{"", "utf8mb4_general_ci"}, {"", "utf8mb4_bin"}, {"", "utf8mb4_unicode_ci"}, {"", "utf8mb4_0900_as_cs"},
}

// reference is a server that runs LOAD DATA itself.
type reference struct {
	*mysqltest.Database
	file []byte
}

func newReference(t *testing.T) *reference {
	server := mysqltest.One(t)
	if server.MariaDB {
		t.Skip("MySQL is the reference")
	}
	r := &reference{Database: server.Database(t)}
	r.DB.SetMaxOpenConns(1) // settings and warnings belong to a connection
	r.DB.SetConnMaxLifetime(0)
	mysql.RegisterReaderHandler(r.Name, func() io.Reader { return bytes.NewReader(r.file) })
	t.Cleanup(func() { mysql.DeregisterReaderHandler(r.Name) })
	return r
}

func (r *reference) create(t *testing.T, s specs.Statement, types map[string]string) {
	columns := []string{"line SERIAL"}
	for _, name := range slices.Sorted(maps.Keys(types)) {
		columns = append(columns, name+" "+types[name])
	}
	collation := "utf8mb4_0900_ai_ci"
	if s.Charset == "" {
		collation = s.Collation
	}
	// A variable that a connection has used keeps its collation for the next statement, so each gets a new connection.
	r.DB.SetMaxIdleConns(0)
	r.DB.SetMaxIdleConns(1)
	r.Exec(t, "SET time_zone = '"+zoneName+"', sql_mode = DEFAULT, collation_database = "+collation)
	r.Exec(t, "CREATE TEMPORARY TABLE t ("+strings.Join(columns, ", ")+") ENGINE MyISAM COLLATE "+collation)
}

// errMixedCollations stands for the errors that depend on a column's collation, which an Evaluator does not know.
var errMixedCollations = errors.New("illegal mix of collations")

// load returns what the last field's column stores of a line, or the server's error or first warning.
func (r *reference) load(t *testing.T, o assign.Options, record [][]byte) (string, error) {
	r.file = r.file[:0]
	for _, field := range record[:o.Read] {
		if field == nil {
			r.file = append(r.file, `\N`...)
		}
		r.file = append(chunk.AppendField(r.file, field), '\t')
	}
	r.file[len(r.file)-1] = '\n'
	var clause string
	if o.Statement.Charset != "" {
		clause = "CHARACTER SET " + o.Statement.Charset
	}
	_, err := r.DB.Exec(fmt.Sprintf("LOAD DATA LOCAL INFILE 'Reader::%s' INTO TABLE t %s (%s) SET %s",
		r.Name, clause, strings.Join(o.Fields[:o.Read], ", "), o.Statement.Set))
	if err != nil && strings.Contains(err.Error(), "Illegal mix") {
		return "", errMixedCollations
	} else if err != nil {
		return "", err
	}
	for _, warning := range r.Rows(t, "SHOW WARNINGS") {
		if warning[0].String != "Note" {
			return "", errors.New(warning[2].String)
		}
	}
	column := o.Columns[len(o.Columns)-1]
	selected := "CONCAT(" + column.Name + ")"
	switch column.Type.Kind {
	case shards.Bit:
		selected = column.Name + " + 0"
	case shards.Float:
		if !column.Type.IsScaledFloat() {
			selected = column.Name + " * 1e0"
		}
	}
	var stored sql.NullString
	if err := r.DB.QueryRow("SELECT " + selected + " FROM t ORDER BY line DESC LIMIT 1").Scan(&stored); err != nil {
		t.Fatal(err)
	}
	if !stored.Valid {
		return `\N`, nil
	}
	return exactly(column.Type, stored.String), nil
}

// exactly spells a FLOAT or a DOUBLE in one way, with all its bits.
func exactly(column shards.Type, text string) string {
	x, err := strconv.ParseFloat(text, 64)
	switch {
	case column.Kind != shards.Float || err != nil:
		return text
	case x == 0:
		return "0"
	case column.Size == 4:
		return fmt.Sprint(float32(x))
	default:
		return fmt.Sprint(x)
	}
}

// ours is the counterpart of load.
func ours(e *assign.Evaluator, o assign.Options, record [][]byte) (string, error) {
	if err := e.Apply(record); err != nil {
		return "", err
	}
	var out []byte
	for i := o.Read; i < len(record); i++ {
		var err error
		if out, err = staged(o.Columns[i], record[i]); err != nil {
			return "", err
		}
		if out == nil && record[i] != nil {
			return "", errors.New("an empty text has passed through, which convert takes for NULL")
		}
	}
	return exactly(o.Columns[len(record)-1].Type, shown(out)), nil
}

func drawStatement(g generator, family string) (specs.Statement, map[string]string) {
	file, types := pick(g, fileCollations), maps.Clone(listTypes)
	s := specs.Statement{Charset: file[0], Collation: file[1], Set: "v = " + g.expand(family, 1+g.IntN(3))}
	types["v"] = pick(g, columnTypes[family])
	if g.IntN(6) == 0 {
		s.Set += ", w = " + pick(g, []string{"v", "CONCAT(v, '.')", "IF(v IS NULL, 'none', v)"})
		types["w"] = "VARBINARY(250)"
	}
	return s, types
}

func drawRecord(g generator, o assign.Options) [][]byte {
	var line []string
	for _, field := range columnList {
		text := g.value(field)
		if set := charset.Named(o.Statement.Charset); set != nil {
			encoded, _ := set.AppendEncoded(nil, []byte(text)) // as far as it goes
			text = string(encoded)
		}
		if o.Statement.Charset == "binary" && (field == "@n" || field == "@m") { // convert allows spaces after a number, and MySQL only in text
			text = strings.TrimRight(text, " ")
		}
		line = append(line, text)
	}
	return recordOf(o, line)
}

// describe shows the fields that SET reads.
func describe(o assign.Options, record [][]byte) (text string) {
	words := strings.FieldsFunc(o.Statement.Set, func(r rune) bool { return strings.ContainsRune(" (),", r) })
	for i, name := range o.Fields[:o.Read] {
		if slices.Contains(words, name) {
			text += fmt.Sprintf(" %s=%q", name, shown(record[i]))
		}
	}
	return text
}

var quotedSyntax = regexp.MustCompile(`"(\\.|[^"])*"`)

func TestResultsAreTheServers(t *testing.T) {
	r := newReference(t)
	var taken, rejected int
	reasons := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		family := pick(g, families)
		if g.timeFormat = pick(g, timeFormats); family == "clock" {
			g.timeFormat = pick(g, clockFormats)
		}
		s, types := drawStatement(g, family)
		o := optionsFor(t, s, columnList, types)
		e, refusal := assign.New(o)
		r.create(t, s, types)
		for range linesPerStatement {
			record := drawRecord(g, o)
			line := describe(o, record)
			want, warning := r.load(t, o, record)
			if errors.As(warning, new(*mysql.MySQLError)) { // the driver may have closed the connection
				r.create(t, s, types)
			}
			got, err := "", refusal
			if refusal == nil {
				got, err = ours(e, o, record)
			}
			if warning == nil {
				taken++
			}
			if warning == nil && err != nil {
				rejected++
				reasons[quotedSyntax.ReplaceAllString(err.Error(), "_")]++
			}
			if err == nil && (warning != nil || got != want) && !errors.Is(warning, errMixedCollations) {
				t.Errorf("seed %d: %v into %s gives %q, and the server %q (%v), for%s", seed, s, types["v"], got, want, warning, line)
				break
			}
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		t.Logf("%5d %s", reasons[reason], reason)
	}
	t.Logf("the server takes %d of %d lines, of which %d are rejects or refused", taken, *seeds*linesPerStatement, rejected)
	if taken < int(*seeds)*linesPerStatement/2 || rejected > taken/10 {
		t.Error("too few lines are compared")
	}
}

func TestDoublesPrintAsOnTheServer(t *testing.T) {
	r, random := newReference(t), rand.New(rand.NewPCG(*firstSeed, 0))
	for width := 1; width <= 26; width++ {
		s, types := specs.Statement{Charset: "utf8mb4", Set: "v = @n * 1"}, map[string]string{"v": fmt.Sprintf("VARCHAR(%d)", width)}
		e, o := newEvaluator(t, s, []string{"@n"}, types)
		r.create(t, s, types)
		for range *seeds / 15 {
			digits := []string{"1.00000000", "9.99999999", "-2.5", "-1.", "7."}[random.IntN(5)] + strconv.FormatUint(random.Uint64()>>random.IntN(64), 10)
			line := []string{fmt.Sprintf("%se%d", digits, random.IntN(41)-20)}
			want, warning := r.load(t, o, recordOf(o, line))
			if got, err := ours(e, o, recordOf(o, line)); err == nil && (got != want || warning != nil) {
				t.Errorf("%s in %s gives %q, and the server %q (%v)", line, types["v"], got, want, warning)
			}
		}
	}
}
