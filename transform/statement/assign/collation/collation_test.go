package collation

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"stageload/loadinfile/mysqltest"
	"stageload/transform/charset"
)

func TestMain(m *testing.M) { os.Exit(mysqltest.Main(m)) }

var isThorough = flag.Bool("thorough", false, "compare all the characters that have a class, in all of the server's collations")

func TestOrdinaryTextsAreDecided(t *testing.T) {
	for _, name := range []string{"", "utf8mb4_0900_ai_ci", "utf8mb4_general_ci", "utf8mb4_unicode_ci", "latin1_swedish_ci", "utf8mb4_turkish_ci", "utf8mb4_bin"} {
		for _, a := range []string{"José", "Émile", "Øystein", "東京", "Москва", "서울", "ไทย", "😀", "€5", "“quoted”", "N", "0"} {
			for _, b := range []string{"", "NULL", "Y", `\N`, "n/a"} {
				if order := Named(name).Compare([]byte(a), []byte(b)); order == Equal || order == Undecided {
					t.Errorf("%s: %q and %q give %d", name, a, b, order)
				}
			}
		}
	}
}

func TestCaseAndPadding(t *testing.T) {
	for _, c := range []struct {
		name, a, b string
		want       Order
	}{
		{"utf8mb4_0900_ai_ci", "null", "NULL", Equal}, {"utf8mb4_0900_ai_ci", " ", "", Greater}, {"utf8mb4_0900_ai_ci", "José", "JOSE", Equal},
		{"utf8mb4_0900_ai_ci", "ß", "ss", Undecided}, {"utf8mb4_0900_ai_ci", "\x01", "", Undecided}, {"utf8mb4_0900_as_cs", "y", "Y", Unequal},
		{"utf8mb4_general_ci", "y ", "Y", Equal}, {"utf8mb4_general_ci", "да", "ДА", Equal}, {"latin1_swedish_ci", "Ü", "Y", Undecided},
		{"utf8mb4_bin", "a ", "a", Equal}, {"utf8mb4_bin", "a\t", "a", Less}, {"binary", "a ", "a", Greater},
		{"", "y", "Y", Undecided}, {"", " ", "", Undecided}, {"", "2024-01", "2024-02", Less},
	} {
		if got := Named(c.name).Compare([]byte(c.a), []byte(c.b)); got != c.want {
			t.Errorf("%s: %q and %q give %d, want %d", c.name, c.a, c.b, got, c.want)
		}
	}
}

// sampleTexts has single characters, and short texts of those that collations treat in special ways.
func sampleTexts() []string {
	texts := []string{"", " ", "  "}
	random := rand.New(rand.NewPCG(1, 2))
	for r := range rune(0x1FA00) {
		isRare := r >= '一' && r <= '힣' || r >= '🌀'
		if r < 0x100 || characterOf(r).class != obscure && (random.IntN(1500) == 0 || !isRare && (*isThorough || random.IntN(60) == 0)) {
			texts = append(texts, string(r))
		}
	}
	pieces := strings.Split("a,A,e,E,s,c,h,l,i,I,y,u,v,1,2, , ,\t,\x01,-,_,é,ä,å,Ü,ß,æ,ø,ı,·,\u0301,\u00a0,\u200b,и,й,か,ガ,ー,東,가,\u11a8,각,ａ", ",")
	count := 120
	if *isThorough {
		count = 1500
	}
	for range count {
		var text string
		for range 2 + random.IntN(2) {
			text += pieces[random.IntN(len(pieces))]
		}
		texts = append(texts, text)
	}
	return texts
}

// ranked returns the texts that a collation's character set has, and the place of each in the server's order.
func ranked(t *testing.T, db *mysqltest.Database, name string) (texts [][]byte, ranks []string) {
	set, _, _ := strings.Cut(name, "_")
	query := fmt.Sprintf(`SELECT text, LPAD(DENSE_RANK() OVER (ORDER BY CONVERT(text USING %[1]s) COLLATE %[2]s), 6, '0')
		FROM texts WHERE CONVERT(CONVERT(text USING %[1]s) USING utf8mb4) COLLATE utf8mb4_0900_bin = text`, set, name)
	for _, row := range db.Rows(t, query) {
		texts, ranks = append(texts, []byte(row[0].String)), append(ranks, row[1].String)
	}
	return texts, ranks
}

func TestOrdersAreTheServers(t *testing.T) {
	server := mysqltest.One(t)
	if server.MariaDB {
		t.Skip("MySQL is the reference")
	}
	db := server.Database(t)
	list, err := json.Marshal(sampleTexts())
	if err != nil {
		t.Fatal(err)
	}
	db.Exec(t, "CREATE TABLE texts (text VARCHAR(10) COLLATE utf8mb4_0900_bin)")
	db.Exec(t, "INSERT INTO texts SELECT * FROM JSON_TABLE(?, '$[*]' COLUMNS (text VARCHAR(10) CHARSET utf8mb4 PATH '$')) j", string(list))
	names := append(slices.Sorted(maps.Keys(known)), "utf8mb4_bin", "utf8mb4_turkish_ci", "utf8mb4_roman_ci", "utf8mb4_de_pb_0900_ai_ci", "utf8mb4_danish_ci")
	if *isThorough {
		names = db.Strings(t, "SELECT collation_name FROM information_schema.collations WHERE character_set_name IN ('utf8mb4', 'utf8mb3', 'ascii', 'gbk', '"+
			strings.Join(charset.Names(), "', '")+"')")
	}
	for _, name := range names {
		if name == "" || name == "binary" || strings.HasPrefix(name, "utf8_") || Named(name).ComparesBytes() && !strings.HasPrefix(name, "utf8") {
			continue
		}
		texts, ranks := ranked(t, db, name)
		checkPairs(t, name, Named(name), texts, ranks)
		if *isThorough || Named(name).family == unknownFamily {
			checkPairs(t, name+", as if unknown", Collation{}, texts, ranks)
		}
	}
}

func checkPairs(t *testing.T, name string, c Collation, texts [][]byte, ranks []string) {
	t.Helper()
	var wrong []string
	for i, a := range texts {
		for j, b := range texts[:i] {
			want := Order(strings.Compare(ranks[i], ranks[j]))
			if want != Equal && (i+j)%7 != 0 && (!charset.IsASCII(a) || !charset.IsASCII(b)) { // most pairs plainly differ
				continue
			}
			if got := c.Compare(a, b); got != want && got != Undecided && (got != Unequal || want == Equal) {
				wrong = append(wrong, fmt.Sprintf("%q and %q give %d, want %d", a, b, got, want))
			}
		}
	}
	if len(wrong) > 0 {
		t.Errorf("%s: %d pairs are wrong: %s", name, len(wrong), strings.Join(wrong[:min(4, len(wrong))], "; "))
	}
}
