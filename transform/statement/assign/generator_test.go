package assign_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// grammar has the spellings of each symbol. The first alternatives of a symbol, up to the empty one, end the recursion.
var grammar = map[string][]string{
	"number": {
		"@n", "@n", "@n", "@m", "@m", "i", "u", "d", "x", "(f * 1)", "<literal>", "<literal>", "",
		"<number> <operator> <number>", "(<number> <operator> <number>)", "(<number> <operator> <literal>)", "(<exact> <operator> <exact>)", "-(<number>)",
		"IF(<truth>, <number>, <number>)", "IF(<truth>, NULL, <number>)", "NULLIF(<number>, <number>)", "(<truth>)", "(TRIM(<number>) * 1)",
		"(FROM_UNIXTIME(<unix>, '%H%i') / 7)", "(CONCAT(<exact>) + <number>)",
	},
	"exact":    {"i", "u", "d", "d", "3", "7", "0.25", "1.10", "", "(<exact> <operator> <exact>)", "-(<exact>)", "IF(<truth>, <exact>, <exact>)", "NULLIF(<exact>, <exact>)"},
	"literal":  {"0", "1", "2", "3", "100", "1000", "-5", "1.1", "0.5", "2.50", ".125", "1e0", "2.5e-3", "0x10", "b'101'", "'12'", "9223372036854775807", "18446744073709551615"},
	"operator": {"+", "-", "*", "*", "/", "/", "DIV", "%"},
	"order":    {"=", "=", "<>", "<", "<=", ">", ">=", "<=>"},
	"word":     {"''", "''", "'NULL'", "'Y'", "'n/a'", "' '", "'abc'", "'-'", "'é'", "'0'"},
	"truth": {
		"@a = <word>", "@a <> <word>", "@n <order> <literal>", "@m", "f > 0.1", "@a IS NULL", "",
		"<number> <order> <number>", "<exact> <order> <exact>", "<text> = <word>", "<text> <order> <text>", "<text> IN (<word>, <word>, NULL)", "@a NOT IN (<word>, <word>)",
		"<number> IN (1, 2.5, <exact>)", "(<truth> AND <truth>)", "(<truth> OR <truth>)", "(NOT <truth>)", "<time> <order> '2024-03-05'", "<time> <order> <time>", "<number> IS NOT NULL",
	},
	"text": {
		"@a", "@a", "@a", "@b", "s", "e", "bin", "<word>", "x'41'", "",
		"CONCAT(<text>, <text>)", "CONCAT(<text>, '/', <number>)", "CONCAT(<exact>)", "CONCAT(dt, tm)", "CONCAT(<time>, <word>)", "TRIM(<text>)", "TRIM(LEADING <word> FROM <text>)",
		"TRIM(TRAILING 'c' FROM <text>)", "TRIM(BOTH <text> FROM <text>)", "NULLIF(<text>, <word>)", "NULLIF(<text>, <word>)", "NULLIF(<text>, <text>)", "NULLIF(<word>, <text>)",
		"IF(<truth>, <text>, <text>)", "IF(<truth>, <text>, <number>)", "IF(<truth>, <time>, <text>)", "UNHEX(@h)", "UNHEX(NULLIF(@h, ''))", "FROM_UNIXTIME(<unix>, <printing>)",
	},
	"clock":    {"STR_TO_DATE(@t, <format>)", "tm", "", "IF(@m, <clock>, <clock>)", "STR_TO_DATE(@t, <format>)"},
	"printing": {"'%Y-%m-%d'", "'%a %b %D %y %r'", "'%W %M %e %c %j %w %k %l %p %T.%f %% %q é%'", "'%h%I%S%s%H%i'"},
	"unix":     {"@u", "@u", "@u / 1000", "@u + 0.5", "i", "d", "i / 8", "1735689600.123", "NULLIF(@u, 0)", "x"},
	"time": {
		"STR_TO_DATE(@t, <format>)", "STR_TO_DATE(@t, <format>)", "FROM_UNIXTIME(<unix>)", "dt", "",
		"IF(<truth>, <time>, <time>)", "IF(<truth>, NULL, <time>)", "NULLIF(<time>, '2024-03-05')", "STR_TO_DATE(NULLIF(TRIM(@t), ''), <format>)",
	},
}

var columnTypes = map[string][]string{
	"number": {
		"INT", "BIGINT", "BIGINT UNSIGNED", "TINYINT", "DECIMAL(10,2)", "DECIMAL(40,20)", "DECIMAL(12,0) UNSIGNED", "FLOAT", "DOUBLE", "DOUBLE UNSIGNED", "FLOAT(10,2)",
		"DOUBLE(16,4)", "VARCHAR(60)", "VARCHAR(9)", "CHAR(6)", "TEXT", "VARBINARY(12)", "BLOB", "BIT(12)", "ENUM('a','b','1')", "SET('a','b','c')", "YEAR", "DATE",
	},
	"text":  {"VARCHAR(200)", "VARCHAR(200)", "TEXT", "CHAR(100)", "BLOB", "VARBINARY(200)", "BINARY(12)", "BIT(64)"},
	"time":  {"DATE", "DATETIME", "DATETIME(2)", "DATETIME(6)", "TIMESTAMP(3)", "TIME(3)", "VARCHAR(60)"},
	"clock": {"TIME", "TIME(3)", "VARCHAR(60)"},
}

// timeFormats has texts for each format of STR_TO_DATE.
var timeFormats = [][]string{
	{"%Y-%m-%d", "2024-03-05", "24-3-5", "2024-02-29", "2023-02-29", "0000-00-00", "999-12-31", "0001-01-01", "2024-00-10"},
	{"%d/%m/%y %H:%i:%s", "05/03/24 10:00:59", "5/3/70 1:2:3", "31/12/69 23:59:59", "31/04/24 00:00:00", "05/03/24", "05/03/24 24:00:00"},
	{"%Y%m%d%H%i%s.%f", "20240305235959.9999", "20241231235959.5", "20240305101010.000001", "99991231235959.999999", "20240305101010.1234567"},
	{"%M %D, %Y %r", "March 5th, 2024 12:00:01 AM", "mar 1st, 2024 12:30:00 pm", "Ju 2nd, 2024 01:00:00 PM", "Sept 3rd, 2024 11:00:00", "May 5th, 2024 13:00:00 PM"},
	{"%a, %e %b %Y %T", "Tue, 5 Mar 2024 10:00:00", "mon, 15 DEC 1999 1:1:1", "Tue, 5 March 2024 10:00:00", "Tu, 5 F 2024 10:00:00"},
	{"%Y %j %W", "2024 366 Tuesday", "2023 365 Monday", "2024 1 Sun", "2024 0", "2024 60 T"},
	{"%@%Y%.%c%.%e%#T%k", "ab2024--3/05123T7", "2024.12.31T23"},
}

// clockFormats are timeFormats with no date.
var clockFormats = [][]string{
	{"%l:%i %p", "1:05 PM", "12:00 am", "0:10 AM", "11:59PM"},
	{"%H:%i:%s.%f", "23:59:59.9996", "00:00:00.25", "7:8:9"},
}

var (
	numbers = []string{"0", "1", "2", "3", "-1", "2.5", "3.5", "-0.4", "1.005", "1999", "20240305", "12345", "0.1", " 7", "7 ", "+.5", "1e3", "1e15", "1e-7", "-1.2345678901234568e-15", "", "abc", "1,5", "9007199254740993", `\N`}
	texts   = []string{"", "", " ", "Y", "y", "Y ", "N", "null", "NULL", "abc", "ABC ", " abc", "abcc", "n/a", "-", "0", "007", "José", "Émile", "é", "E", "Über", "Øre", "東京", "да", "Łódź", "€5", "a\tb", `\N`}
	values  = map[string][]string{
		"@a": texts, "@b": texts, "@n": numbers, "@m": numbers,
		"@h": {"", "41", "4a6F73", "141", "C3A9", "00ff", "4G", `\N`},
		"@u": {"0", "1", "1735689600", "1709596800", "1735689600123", "1735669799.5", "1735669799.9999996", "1.0000005", "-1", "-0.0000001", "32536771199.5", "32536771200", "1e9", "", "x", `\N`},
		"i":  {"0", "1", "2", "-7", "12", "100", "2147483647", `\N`},
		"u":  {"0", "1", "3", "45", "18446744073709551615", "9007199254740993"},
		"d":  {"0", "1", "2.5", "-2.5", "0.005", "1234.567", "-0.001", "99999.999", `\N`},
		"x":  {"0", "0.1", "2.5", "-1e20", "1.2345678901234568e-5", "-1.2345678901234567e-6", "1709596800.25"},
		"f":  {"0", "0.1", "1.5", "-123456"},
		"s":  {"", " ", "Y", "abc", "12", "null", "José", `\N`},
		"e":  {"Y", "abc"}, "bin": {"", "Y", "abc ", "é"},
		"tm": {"00:00:00", "23:59:59.5", "9:05:00", "10:00:00.1"},
		"dt": {"2024-03-05 00:00:00", "2024-03-05 23:59:59.995", "1999-12-31 12:00:00.5", `\N`},
	}
	columnList = strings.Fields("@a @b @n @m @h @u @t i u d x f s e bin dt tm")
	listTypes  = map[string]string{
		"i": "INT", "u": "BIGINT UNSIGNED", "d": "DECIMAL(12,3)", "x": "DOUBLE", "f": "FLOAT", "s": "VARCHAR(20)", "e": "ENUM('Y','abc')", "bin": "VARBINARY(20)", "dt": "DATETIME(3)", "tm": "TIME(1)",
	}
)

// generator draws one statement, and lines for it.
type generator struct {
	*rand.Rand
	timeFormat []string
}

func pick[T string | []string](g generator, choices []T) T { return choices[g.IntN(len(choices))] }

var symbolSyntax = regexp.MustCompile(`<[a-z]+>`)

func (g generator) expand(symbol string, depth int) string {
	if symbol == "format" {
		return "'" + g.timeFormat[0] + "'"
	}
	choices := grammar[symbol]
	for i, choice := range choices {
		if choice == "" && (depth <= 0 || g.IntN(5) == 0) {
			choices = choices[:i]
			break
		} else if choice == "" {
			choices = choices[i+1:]
			break
		}
	}
	return symbolSyntax.ReplaceAllStringFunc(pick(g, choices), func(s string) string { return g.expand(strings.Trim(s, "<>"), depth-1) })
}

func (g generator) value(field string) string {
	switch {
	case field == "@t":
		return g.damaged(pick(g, g.timeFormat[1:]))
	case field == "@n" && g.IntN(2) == 0:
		return strconv.FormatFloat(float64(g.IntN(200000)-20000)/1000, 'f', -1, 64)
	case field == "@u" && g.IntN(2) == 0:
		return fmt.Sprint(g.Int32())
	default:
		return pick(g, values[field])
	}
}

// damaged now and then cuts a text short, or changes it by one character.
func (g generator) damaged(text string) string {
	switch at := g.IntN(len(text)); g.IntN(10) {
	case 0:
		return text[:at]
	case 1:
		return text[:at] + pick(g, []string{" ", "\t", "0", "1", "x", "-"}) + text[at:]
	case 2:
		return text[:at] + text[at+1:]
	default:
		return text
	}
}
