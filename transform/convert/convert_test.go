package convert

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"stageload/shards"
	"stageload/stage/chunk"
	"stageload/stage/specs"
)

// A group is some values for one column. An answer is what comes out, with ~ before it if
// that is altered, or NULL, or ! and a part of the error.
type group struct {
	sqlType string
	source  specs.Source
	answers map[string]string
}

var (
	plain = specs.Source{}
	round = specs.Source{Round: true}
	cut   = specs.Source{Cut: true}
	comma = specs.Source{DecimalComma: true}
)

func grouped(separator string) specs.Source { return specs.Source{Thousands: separator} }

func laidOut(layout string) specs.Source { return specs.Source{Layout: layout} }

var valueGroups = []group{
	{"SMALLINT UNSIGNED", plain, map[string]string{
		"65535": "65535", "65536": "!out of range", "000": "0", "-0": "0", "-1": "!out of range", " +7 ": "7", "7.0": "7", "1e3": "1000",
		"1.5": "!`round`", "1,234": "!`decimal-comma`", "x": `!is "x", not a whole number`, "true": "!whole", "": "NULL", " ": "NULL",
		"1e99999999": "!out of range", "-": "!`nulls`", ".": "!whole", "1e": "!whole", "0x10": "!whole", "1 2": "!whole",
	}},
	{"BOOL", plain, map[string]string{"TRUE": "1", "False": "0", "-0128": "-128", "-129": "!range", "128": "!range"}},
	{"tinyint(1)", plain, map[string]string{
		"t": "1", "F": "0", "YES": "1", " no": "0", "Y": "1", "n": "0", "On": "1", "off": "0", "2": "2", "tr": "!whole", "yeſ": "!whole", "ja": "!whole",
	}},
	{"INT(5) ZEROFILL", plain, map[string]string{"00042": "42", "123456": "123456", "-1": "!range", "t": "!whole"}},
	{"DECIMAL(9,2)", grouped(","), map[string]string{
		"1,234": "1234.00", "-1,234,567.8": "-1234567.80", "1234.5": "1234.50", "1,23": "!like 1234567.5 or 1,234,567.5", "1,2345": "!`thousands`",
		"1234,567": "!`thousands`", "12,34,567": "!`thousands`", "0,123": "!`thousands`", ",123": "!`thousands`", "1,234,": "!`thousands`",
		"1.234,5": "!`thousands`", "1.234,567": "!`thousands`", "1 234": "!`thousands`", "1,,234": "!`thousands`",
	}},
	{"INT", grouped(" "), map[string]string{"1 234": "1234", "1\u202f234\u202f567": "1234567", "12 34": "!`thousands`"}},
	{"DOUBLE", specs.Source{Thousands: "'", DecimalComma: true, Default: new("1'000,5")}, map[string]string{
		"1'234,5": "1234.5", "1’234": "1234", "1.234": "!1'234'567,5", "": "1000.5",
	}},
	{"DECIMAL(9,2)", specs.Source{Thousands: ".", DecimalComma: true}, map[string]string{"1.234,5": "1234.50", "1 234,5": "!`thousands`", "1.23": "!`thousands`"}},
	{"DOUBLE(8,2)", plain, map[string]string{
		"1.5": "1.50", "-6.44": "-6.44", "0.10000000000000001": "0.10", "-0": "0.00", "999999.99": "999999.99", "1e6": "!range", "1.005": "!`round`",
		"1,234.5": "!`thousands`", "1 234.5": "!`thousands`", "1e999": "!range",
	}},
	{"DOUBLE(8,2) UNSIGNED", round, map[string]string{"1.005": "~1.01", "999999.995": "!range", "-1": "!range"}},
	{"DOUBLE(20,17)", plain, map[string]string{"0.1": "0.10000000000000000", "-0.07": "!`round`"}},
	{"FLOAT(10,6)", plain, map[string]string{"37.774929": "37.774929", "122.419416": "!`round`"}},
	{"FLOAT(10,6)", round, map[string]string{"122.419416": "~122.419418", "9999.999999": "!range"}},
	{"BIT", plain, map[string]string{"1": "1", "0": "0", "t": "1", "False": "0", "b'1'": "1", "2": "!range", "\x01": "!`bits: bytes`", "": "NULL", " ": "NULL"}},
	{"BIT(3)", plain, map[string]string{"101": "5", "010": "2", " 5": "5", "B'101'": "5", "0x05": "5", "8": "!range", "10": "!`bits: binary`", "0x08": "!not a value"}},
	{"BIT(8)", plain, map[string]string{
		"5": "5", "255": "255", "1": "1", "00000101": "5", "0b101": "5", "x'fF'": "255", "true": "!not a value", "x": "!not a value", "-1": "!not a value",
		"101": "!`bits: decimal` if it is a decimal number, or `bits: binary`", "b'102'": "!not a value", "b'1": "!not a value", "b''": "!not a value",
	}},
	{"BIT(8)", specs.Source{Bits: specs.BitsDecimal}, map[string]string{"101": "101", "0x05": "5", "256": "!`bits: decimal`"}},
	{"BIT(8)", specs.Source{Bits: specs.BitsBinary, Default: new("11")}, map[string]string{"101": "5", "5": "!`bits: binary`", "": "3"}},
	{"BIT(12)", specs.Source{Bits: specs.BitsBytes}, map[string]string{"\x01\x00": "256", " ": "32", "5": "53", "\x10\x00": "!`bits: bytes`", "": "NULL"}},
	{"BIT(64)", plain, map[string]string{"18446744073709551615": "18446744073709551615", "18446744073709551616": "!range"}},
	{"SET('b','a','4',' x')", plain, map[string]string{
		"a": "a", "a,b": "b,a", "a , b": "b,a", "4": "4", " x,a": "a, x", "": "", " ": "", "a,a": "!`cut`", "3": "!a number", "A": `!spells "a"`,
		"a,": "!comma", "a,c": `!"c" is not a value`,
	}},
	{"SET('b','a')", cut, map[string]string{"a,b,a": "~b,a", "a,c": "!not a value"}},
	{"BINARY(16)", plain, map[string]string{
		"30313233-3435-3637-3839-4A4b4c4d4e4f": "0123456789JKLMNO", "303132333435363738394a4b4c4d4e4f": "0123456789JKLMNO",
		" {30313233-3435-3637-3839-4a4b4c4d4e4f}": "0123456789JKLMNO", "0123456789abcdef": "0123456789abcdef",
		"30313233-3435-3637-3839-4a4b4c4d4e4g": "!neither a UUID", "(30313233-3435-3637-3839-4a4b4c4d4e4f)": "!neither a UUID",
	}},
	{"BINARY(16)", cut, map[string]string{"30313233-3435-3637-3839-4a4b4c4d4e4f": "0123456789JKLMNO", "0123456789abcdefg": "~0123456789abcdef"}},
	{"VARBINARY(16)", specs.Source{SwapUUID: true}, map[string]string{
		"30313233-3435-3637-3839-4a4b4c4d4e4f": "6745012389JKLMNO", "0123456789JKLMNO": "0123456789JKLMNO",
	}},
	{"CHAR(32)", plain, map[string]string{"30313233-3435-3637-3839-4a4b4c4d4e4f": "!use BINARY(16), or CHAR(36)"}},
	{"UUID", plain, map[string]string{
		"123E4567E89B12D3A456426614174000": "123e4567-e89b-12d3-a456-426614174000", "0123456789abcdef": "!not a UUID", " ": "NULL",
		"00000000-0000-8000-0100-000000000000": "!use BINARY(16)",
	}},
	{"INET4", plain, map[string]string{"192.0.2.1": "192.0.2.1", "192.0.2.010": "!not an IP", "::1": "!use INET6", "3221225985": "!not an IP"}},
	{"INET6", plain, map[string]string{"2001:DB8:0:0::1": "2001:db8::1", "192.0.2.1": "::ffff:192.0.2.1", "fe80::1%eth0": "!zone"}},
	{"BIGINT UNSIGNED", plain, map[string]string{"18446744073709551615": "18446744073709551615", "18446744073709551616": "!range"}},
	{"TINYINT", round, map[string]string{"1.5": "~2", "-1.5": "~-2", "-0.4": "~0", "0.05": "~0", "99.5": "~100", "127.5": "!range", "3.0": "3"}},
	{"INT", cut, map[string]string{"1.9": "~1", "-1.9": "~-1"}},
	{"INT", specs.Source{Nulls: []string{"-1"}, Default: new("007")}, map[string]string{"  -1": "7", "": "7", "1": "1"}},
	{"INT", specs.Source{Constant: new("5")}, map[string]string{"x": "5", "": "5"}},
	{"DECIMAL(6,2)", plain, map[string]string{
		"1": "1.00", ".5": "0.50", "-0.050": "-0.05", "-0.00": "0.00", "9999.99": "9999.99", "10000": "!range", "1.005": "!`round`",
		"1,5": "!`decimal-comma`", "1,234.50": "!`decimal-comma`", "25e-2": "0.25", "NaN": "!not a number",
	}},
	{"DECIMAL(4,2) UNSIGNED", round, map[string]string{"1.005": "~1.01", "0.005": "~0.01", "0.0005": "~0.00", "99.995": "!range", "-1": "!range"}},
	{"DECIMAL(9,2)", comma, map[string]string{
		"1,5": "1.50", "1.234": "1234.00", "-1.234.567,8": "-1234567.80", "1\u00a0234,5": "1234.50",
		"1.5": "!`decimal-comma`", "0.123": "!`decimal-comma`", "1234.567": "!`decimal-comma`", "1,234.5": "!`decimal-comma`",
	}},
	{"DOUBLE", plain, map[string]string{
		"0.1": "0.1", "0.10000000000000001": "0.1", "-0": "0", "1E300": "1e+300", "9007199254740993": "!`round`",
		"1e309": "!range", "1e-400": "!`round`", "inf": "!not a number", "0x1p2": "!not a number", "5e-324": "5e-324",
	}},
	{"FLOAT", plain, map[string]string{"0.1": "0.1", "123456": "123456", "1234567": "!`round`", "1e39": "!range", "1e-45": "!`round`"}},
	{"FLOAT", round, map[string]string{"3.14159265": "~3.14159", "2.5": "2.5"}},
	{"YEAR", plain, map[string]string{"1901": "1901", "24": "!year", "0000": "!year", "2156": "!year"}},

	{"VARCHAR(2)", plain, map[string]string{"é🌱": "é🌱", "": "", " a": " a", "abc": "!`cut`", "ab ": "!3 characters"}},
	{"VARCHAR(2)", cut, map[string]string{"é🌱x": "~é🌱", "ab": "ab"}},
	{"VARCHAR(9)", specs.Source{Nulls: []string{"NA", ""}}, map[string]string{"NA": "NULL", "": "NULL", "na": "na", "a\xff": `a\xFF`}},
	{"CHAR(3)", plain, map[string]string{"a ": "!trailing spaces", "é  ": "é", "a   ": "!4 characters", " a": " a", "": ""}},
	{"CHAR(3)", cut, map[string]string{"a  b": "~a", " ": "~"}},
	{"TINYTEXT", plain, map[string]string{strings.Repeat("é", 128): "!256 bytes"}},
	{"TINYTEXT", cut, map[string]string{strings.Repeat("é", 128): "~" + strings.Repeat("é", 127)}},
	{"BINARY(2)", plain, map[string]string{"\xff\t": "\xff\t", "a": "!pad", "abc": "!`cut`", "": "NULL"}},
	{"VARBINARY(2)", cut, map[string]string{"abc": "~ab", "": ""}},
	{"ENUM('on','2','it''s')", plain, map[string]string{"on": "on", "on  ": "on", "2": "2", "it's": "it's", "ON": `!spells "on"`, "1": "!not a value", "": "NULL"}},
	{"JSON", plain, map[string]string{
		`{"a":{"a":1},"b":"a"}`: `{"a":{"a":1},"b":"a"}`, `{"a":1,"\u0061" :2}`: "!twice", `[{"k":1},{"k":2}]`: `[{"k":1},{"k":2}]`,
		"18446744073709551615": "18446744073709551615", "[18446744073709551617]": "!`round`", "-9223372036854775809": "!`round`",
		"1e400": "!range", "1e-26": "!`round`", "[0.1,-2.5e10]": "[0.1,-2.5e10]", "0.12345678901234567890": "!`round`", `"\ud83c\udf31\n"`: `"\ud83c\udf31\n"`, `"\ud83c"`: "!half",
		"{a:1}": "!not JSON", "null": "null", "": "NULL", "\"\xff\"": "!--encoding", nested(31): nested(31), nested(32): "!deep",
	}},
	{"JSON", round, map[string]string{"[0.12345678901234567890]": "~[0.12345678901234567890]", "[true,1.5]": "[true,1.5]"}},
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

// The zone of these is Europe/Berlin.
var timeGroups = []group{
	{"DATETIME", plain, sameTime("2024-03-05 09:00:00",
		"2024-03-05 10:00:00", "2024-03-05T10:00", "2024-03-05t09:00:00.000z", "2024-03-05T14:30:00+05:30", "2024-03-05 04:00-05",
		"20240305100000", "20240305090000.0Z", "20240305T090000Z", "20240305 100000", "2024/3/5 10:00", "5 Mar 2024 10:00", "March 5th, 2024 at 10:00\u202fAM", "05.03.2024, 10:00",
		"5-MAR-2024 10:00:00", "05/Mar/2024:02:00:00 -0700", "Tue, 05 Mar 2024 09:00:00 GMT", "Tue Mar  5 10:00:00 2024",
		"Tue Mar 5 10:00:00 CET 2024", "2024-03-05 10:00:00 +0100 CET", "Tue Mar 05 2024 10:00:00 GMT+0100 (Central European Time)",
		"2024-03-05 9:00 pm +12", "2024-03-05 09:53:28+00:53:28", "2024-03-05 04:03:58-04:56:02", "2024-03-05 12:00 AM -09:00",
	)},
	{"DATETIME", plain, map[string]string{
		"2024-03-05": "2024-03-04 23:00:00", "2024-10-27 02:30": "2024-10-27 00:30:00", "2024-10-27 02:30 CET": "2024-10-27 01:30:00",
		"2024-03-31 02:30": "!skipped", "2024-03-05 10:00 CST": "!--timezone", "2023-02-29": "!real", "2024-03-05 24:00": "!real",
		"2024-12-31 23:59:60": "!real", "0000-00-00 00:00:00": "!`nulls`", "01/02/2024": "!`layout`", "13-02-2024": "!`layout`",
		"05.03.24": "!`layout`", "5 Mar 24": "!`layout`", "1709629200": "!`layout`", "2024-03-05 10:00:00.5": "!`round`",
		"2024-03-05 10:00:00.0000000001": "!`round`", "2024-03-05 13:00 PM": "!spelling", "2024-03-05 10:00 +0100 PM": "!spelling",
		"9999-12-31 23:00-05": "!range", "2024-03-051": "!spelling",
		"99991231235959": "9999-12-31 22:59:59", "05032024100000": "!real", "20240305106000": "!real", "202403051000": "!spelling",
	}},
	{"DATETIME(2)", round, map[string]string{"2024-12-31 23:59:59,995Z": "~2025-01-01 00:00:00.00", "2024-12-31 23:59:59.5Z": "2024-12-31 23:59:59.50"}},
	{"DATETIME", cut, map[string]string{"2024-12-31 23:59:59.9Z": "~2024-12-31 23:59:59"}},
	{"TIMESTAMP", plain, map[string]string{
		"1970-01-01 00:00:00Z": "!use DATETIME", "1970-01-01 00:00:01Z": "1970-01-01 00:00:01",
		"2038-01-19 03:14:07Z": "2038-01-19 03:14:07", "2038-01-19 03:14:08Z": "!use DATETIME",
	}},
	{"DATE", plain, sameTime("2024-03-05", "2024-03-05", "20240305", "5.3.2024", "5. March 2024", "Mar. 5, 2024", "2024-03-05T00:00:00+09:00")},
	{"DATE", plain, map[string]string{"2024-03-05 10:00": "!`cut`", "0001-01-01": "0001-01-01", "0000-01-01": "!range", "2024-00-10": "!real"}},
	{"DATE", cut, map[string]string{"2024-03-05 23:30-08": "~2024-03-05"}},
	{"TIME(1)", plain, map[string]string{
		"9:05": "09:05:00.0", "-838:59:59": "-838:59:59.0", "838:59:59.1": "!range", "-0:00": "00:00:00.0", "1:02:03 PM": "13:02:03.0",
		"1:60": "!real", "1:00:00.25": "!`round`", "2024-03-05 10:00": "!`cut`", "1030": "!`layout`",
	}},
	{"TIME", laidOut("%Hh%M"), map[string]string{"9h05": "09:05:00", "25h00": "!real"}},
	{"DATE", laidOut("%m/%d/%y"), map[string]string{"1/2/24": "2024-01-02", "01/02/69": "1969-01-02", "2/30/24": "!real", "1/2/2024": "!`layout`"}},
	{"DATE", laidOut("%Y%m%d"), map[string]string{"20240111": "2024-01-11", "2024111": "!`layout`"}},
	{"DATE", laidOut("day %j of %Y"), map[string]string{"day 60 of 2024": "2024-02-29", "day 366 of 2023": "!`layout`"}},
	{"DATE", specs.Source{Layout: "%d/%m/%Y", Default: new("2000-01-31")}, map[string]string{"": "2000-01-31"}},
	{"DATETIME(3)", laidOut("%-d %B %Y %r"), map[string]string{"5 March 2024 12:00:00.25 PM": "2024-03-05 11:00:00.250"}},
	{"DATETIME(3)", laidOut("%FT%T.%f%z"), map[string]string{"2024-03-05T10:00:00.5-0100": "2024-03-05 11:00:00.500"}},
	{"DATETIME(3)", laidOut("unix"), map[string]string{"1709629200.5": "2024-03-05 09:00:00.500", "-0.5": "1969-12-31 23:59:59.500", "1709629200000": "!`layout`"}},
	{"DATETIME(3)", laidOut("unix-ms"), map[string]string{"1709629200001": "2024-03-05 09:00:00.001", "1": "1970-01-01 00:00:00.001"}},
	{"DATETIME(6)", laidOut("unix-ns"), map[string]string{"1709629200000001000": "2024-03-05 09:00:00.000001", "1709629200000000001": "!`round`"}},
}

var allGroups = append(valueGroups, timeGroups...)

func sameTime(answer string, spellings ...string) map[string]string {
	answers := map[string]string{}
	for _, spelling := range spellings {
		answers[spelling] = answer
	}
	return answers
}

func mustType(t testing.TB, text string) shards.Type {
	t.Helper()
	parsed, err := shards.ParseType(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func mustConverter(t testing.TB, sqlType string, source specs.Source, field shards.Type) *Converter {
	t.Helper()
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	c, err := New(shards.Column{Type: mustType(t, sqlType)}, source, field, Options{Zone: berlin})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func expect(t *testing.T, c *Converter, value []byte, want string) {
	t.Helper()
	out, altered, err := c.Convert(value)
	got := string(out)
	switch {
	case err != nil && strings.HasPrefix(want, "!") && strings.Contains(err.Error(), want[1:]):
		return
	case err != nil:
		got = "!" + err.Error()
	case out == nil:
		got = "NULL"
	case altered:
		got = "~" + got
	}
	if got != want {
		t.Errorf("%s of %.60q: got %s, want %s", c.column.Type, value, got, want)
	}
	// Under the race detector, the pools of encoding/json and regexp lose items at random.
	for range 30 {
		if testing.AllocsPerRun(1, func() { _, _, err = c.Convert(value) }) == 0 || err != nil {
			return
		}
	}
	t.Errorf("%s of %.60q allocates", c.column.Type, value)
}

func TestConvert(t *testing.T) {
	for _, g := range allGroups {
		c := mustConverter(t, g.sqlType, g.source, shards.PlainText)
		for value, want := range g.answers {
			expect(t, c, []byte(value), want)
		}
	}
}

func TestAFormatsOwnTimesAreInUTCAlready(t *testing.T) {
	for sqlType, want := range map[string]string{
		"DATETIME(1)": "2024-03-05 23:30:00.5", "TIMESTAMP(3)": "2024-03-05 23:30:00.500", "DATETIME": "!`round`", "CHAR(30)": "2024-03-05 23:30:00.5",
	} {
		expect(t, mustConverter(t, sqlType, plain, shards.DateTimeOf(3)), []byte("2024-03-05 23:30:00.5"), want)
	}
}

func TestNotNullAndTabular(t *testing.T) {
	c, err := New(shards.Column{Type: shards.PlainText, NotNull: true}, plain, shards.PlainText, Options{Tabular: true})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, c, nil, "!`default`")
	expect(t, c, []byte("caf\xe9"), "!--encoding")
}

func TestBitsInAFileThatMayHaveThemRaw(t *testing.T) {
	for sqlType, answers := range map[string]map[string]string{
		"BIT(1)":  {"\x00": "0", "\x01": "1", "1": "1", "t": "1"},
		"BIT(8)":  {"\xff": "255", " ": "32", "t": "116", "200": "200", "5": "!`bits: decimal` if it is a decimal number, or `bits: bytes`"},
		"BIT(32)": {"\x00\x00\x01\x00": "256", "0x05": "!`bits: bytes`", "0x005": "5"},
	} {
		c, err := New(shards.Column{Type: mustType(t, sqlType)}, plain, shards.PlainText, Options{RawBits: true})
		if err != nil {
			t.Fatal(err)
		}
		for value, want := range answers {
			expect(t, c, []byte(value), want)
		}
	}
}

func TestRawBitsThatLostABackslashAreRefused(t *testing.T) {
	column, options := shards.Column{Type: mustType(t, "BIT(16)")}, Options{RawBits: true}
	source := specs.Source{Bits: SuggestBits(column.Type, [][]byte{{1, 0}, []byte("5")}, options)}
	c, err := New(column, source, shards.PlainText, options)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, c, []byte{1, 0}, "256")
	expect(t, c, []byte("5"), "!too few bytes")
}

func TestAFieldsTypeSaysHowItIsWritten(t *testing.T) {
	binary := mustType(t, "BLOB")
	expect(t, mustConverter(t, "BIT(8)", plain, shards.BigInt), []byte("101"), "101")
	expect(t, mustConverter(t, "BIT(8)", plain, binary), []byte("5"), "53")
	expect(t, mustConverter(t, "UUID", plain, binary), []byte(" 123456789JKLMNO"), "20313233-3435-3637-3839-4a4b4c4d4e4f")
}

func TestNewRefuses(t *testing.T) {
	for want, g := range map[string]group{
		"the `constant` is \"x\"": {sqlType: "INT", source: specs.Source{Constant: new("x")}},
		"the `default` has 2":     {sqlType: "CHAR", source: specs.Source{Default: new("ab"), Cut: true}},
		"is for numbers":          {sqlType: "TEXT", source: grouped(",")},
		"`decimal-comma` too":     {sqlType: "INT", source: grouped(".")},
		"both take the comma":     {sqlType: "INT", source: specs.Source{Thousands: ",", DecimalComma: true}},
		"is for BINARY(16)":       {sqlType: "CHAR(36)", source: specs.Source{SwapUUID: true}},
		"is for BIT":              {sqlType: "INT", source: specs.Source{Bits: specs.BitsBinary}},
		"is for dates":            {sqlType: "TEXT", source: laidOut("%F")},
		"has %Q":                  {sqlType: "DATE", source: laidOut("%F %Q")},
		"has %m twice":            {sqlType: "DATETIME", source: laidOut("%F %H:%m")},
		"a year and a month":      {sqlType: "DATE", source: laidOut("%Y-%M-%d")},
		"neither":                 {sqlType: "DATE", source: laidOut("dd/MM/yyyy")},
		"%I and %p":               {sqlType: "DATETIME", source: laidOut("%F %I:%M")},
		"has no date":             {sqlType: "DATETIME", source: laidOut("%T")},
	} {
		_, err := New(shards.Column{Type: mustType(t, g.sqlType)}, g.source, shards.PlainText, Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// FuzzConvert checks that a result converts to itself, and that Passes agrees with Convert.
func FuzzConvert(f *testing.F) {
	var converters, again []*Converter
	for i, g := range allGroups {
		converters = append(converters, mustConverter(f, g.sqlType, g.source, shards.PlainText))
		field := shards.PlainText
		if converters[i].column.Type.Kind == shards.Bit {
			field = shards.BigIntUnsigned
		}
		c, err := New(converters[i].column, specs.Source{Round: g.sqlType == "JSON"}, field, Options{})
		if err != nil {
			f.Fatal(err)
		}
		again = append(again, c)
		for value := range g.answers {
			f.Add(uint(i), []byte(value))
		}
	}
	f.Fuzz(func(t *testing.T, i uint, value []byte) {
		i %= uint(len(converters))
		out, _, err := converters[i].Convert(value)
		passes := chunk.IsPlain(value) && converters[i].Passes(value) || converters[i].PassesAsInteger(value)
		if passes && (out == nil || !bytes.Equal(out, value)) {
			t.Errorf("%q passes, but gives %q (%v)", value, out, err)
		}
		if same, _, err := again[i].Convert(out); !bytes.Equal(same, out) || err != nil {
			t.Errorf("%s of %q is %q, and of that %q (%v)", allGroups[i].sqlType, value, out, same, err)
		}
		if allGroups[i].sqlType == "JSON" && out != nil && !json.Valid(out) {
			t.Errorf("%q is not JSON", out)
		}
	})
}

func FuzzLayout(f *testing.F) {
	for _, g := range timeGroups {
		for value := range g.answers {
			f.Add(g.source.Layout, []byte(value))
		}
	}
	f.Fuzz(func(t *testing.T, layout string, value []byte) {
		c, err := New(shards.Column{Type: shards.DateTimeOf(0)}, specs.Source{Layout: layout, Round: true}, shards.PlainText, Options{})
		if err != nil {
			return
		}
		out, _, _ := c.Convert(value)
		if _, err := time.Parse(time.DateTime, string(out)); out != nil && err != nil {
			t.Errorf("%q as %q: %v", value, layout, err)
		}
	})
}

// BenchmarkCombined converts the values of a combined log's line that are not text.
func BenchmarkCombined(b *testing.B) {
	ts := mustConverter(b, "DATETIME", plain, shards.DateTimeOf(0))
	status := mustConverter(b, "SMALLINT UNSIGNED", plain, shards.SmallIntUnsigned)
	size := mustConverter(b, "BIGINT UNSIGNED", plain, shards.BigIntUnsigned)
	values := bytes.Split([]byte("2024-03-05 10:00:00,200,51234"), []byte(","))
	for b.Loop() {
		for i, c := range [...]*Converter{ts, status, size} {
			if _, _, err := c.Convert(values[i]); err != nil {
				b.Fatal(err)
			}
		}
	}
}
