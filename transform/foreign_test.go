package transform_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"stageload/stage/ledger"
	"stageload/transform"
	"stageload/transform/logformat/custom"
	tt "stageload/transform/transformtest"
)

// logEdit turns the combined format into another.
type logEdit struct{ from, to string }

func (e logEdit) template() string { return strings.Replace(custom.CombinedTemplate, e.from, e.to, 1) }

// line has its number as its URL and its size.
func (e logEdit) line(n int) string {
	return strings.NewReplacer("$remote_addr", "192.0.2.1", "$remote_user", "-", "$time_local", "05/Mar/2024:10:00:00 +0000",
		"$time_iso8601", "2024-03-05T10:00:00+00:00", "$request_time", "0.012", "$request_length", "321", "$request", fmt.Sprintf("GET /%d HTTP/1.1", n),
		"$status", "200", "$body_bytes_sent", fmt.Sprint(n), "$http_referer", "-", "$http_user_agent", "Mozilla/5.0", "$host", "example.com",
		"$server_addr", "10.9.9.9",
	).Replace(e.template()) + "\n"
}

func (e logEdit) lines(first, last int) (text string) {
	for n := first; n <= last; n++ {
		text += e.line(n)
	}
	return text
}

var (
	unedited   logEdit
	unreadEdit = logEdit{`[$time_local]`, `$time_iso8601 $host`}
	logEdits   = []logEdit{
		unreadEdit,
		{`$status`, `$status $request_time`},
		{`$status`, `$status $request_length`},
		{`"$http_referer"`, `"$host" "$http_referer"`},
		{` "$http_referer"`, ``},
		{`$remote_user`, `$remote_user $host`},
		{`$remote_user`, `$host $remote_user`},
		{`$remote_addr`, `$remote_addr $server_addr`},
		{`"$http_user_agent"`, `"$http_user_agent" $request_time`},
	}
)

// wantTrueLines checks that the stage has the lines 1 to last, each under its own number.
func wantTrueLines(t *testing.T, site *tt.Site, last int) {
	t.Helper()
	rows := site.Rows(t)
	for i, row := range rows {
		if n := fmt.Sprint(i + 1); row["url"] != "/"+n || row["client"] != "192.0.2.1" || strings.Contains(row["remote_user"], "example") || row["bytes"] != n || row["user_agent"] != "Mozilla/5.0" || !strings.HasSuffix(row["id"], fmt.Sprintf("%09s", n)) {
			t.Fatalf("row %s is %v", n, row)
		}
	}
	if len(rows) != last || len(site.Rejects(t)) > 0 {
		t.Fatalf("got %d rows, want %d; rejects: %+v", len(rows), last, site.Rejects(t))
	}
}

func TestEditedFormatLosesAndRepeatsNothing(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random, edit, site := rand.New(rand.NewPCG(seed, 0)), logEdits[int(seed)%len(logEdits)], tt.NewSite(t)
			if seed%3 == 0 {
				site.Job.Settings.Format, site.Job.Settings.LogFormats = "", []string{custom.CombinedTemplate}
			}
			wrap := func(line string) string { return line }
			switch seed % 7 {
			case 0:
				site.Job.MaxStageSize = 4 << 10 // so that the log is staged in pieces
			case 1:
				wrap = func(line string) string {
					return fmt.Sprintf(`{"log":%q,"stream":"stdout","time":"2024-03-05T10:00:00.1Z"}`+"\n", line)
				}
			case 2:
				wrap = func(line string) string { return "Mar  5 10:00:00 web1 nginx: " + line }
			}
			var text, path string
			last := 0
			write := func(e logEdit, lines int) {
				for range lines {
					last++
					text += wrap(e.line(last))
				}
				path = site.Write(t, "access.log", text)
			}
			write(unedited, 50+random.IntN(200))
			site.MustRun(t)
			cron := func() {
				if _, err := site.Run(t); err != nil && !errors.Is(err, transform.ErrSetAside) {
					t.Fatal(err)
				}
			}
			write(unedited, random.IntN(3))
			for range 1 + random.IntN(4) {
				write(edit, 1+random.IntN(2))
				write(unedited, random.IntN(3))
				if random.IntN(3) > 0 {
					cron()
				}
			}
			write(edit, 1+random.IntN(15))
			if seed%2 == 0 {
				tt.Check(t, os.Rename(path, path+".1"))
				site.Write(t, "access.log", "")
			}
			cron()
			site.Job.Settings.LogFormats = []string{edit.template()}
			site.MustRun(t)
			wantTrueLines(t, site, last)
			tt.WantRun(t, site, 0, 0)
		})
	}
}

func TestForeignLinesAreKeptBackAndOddOnesAreNot(t *testing.T) {
	site := tt.NewSite(t)
	text := unedited.lines(1, 2000) + "garbage\n" + unedited.line(2002)[:55] + "\n"
	site.Write(t, "access.log", text)
	tt.WantRun(t, site, 2000, 2)

	text += unedited.line(2003) + unreadEdit.line(2004) + unedited.line(2005)
	site.Write(t, "access.log", text+strings.Repeat("\n", 40)) // only rows end the wait
	if note := tt.WantRun(t, site, 1, 0, ledger.Waiting).Noted[0].Note; !strings.Contains(note, "line 2004") || !strings.Contains(note, "--log-format") {
		t.Errorf("the note is %q", note)
	}
	text += unedited.lines(2006, 2030)
	site.Write(t, "access.log", text)
	tt.WantRun(t, site, 26, 1)

	// An edit that was undone is no accident either.
	site.Write(t, "access.log", text+unreadEdit.lines(2031, 2033)+unedited.lines(2034, 2133))
	tt.WantSetAside(t, site, "from line 2031 on it has requests in another format")
	site.Job.MaxRejects = ledger.RejectLimit{Percent: 100}
	tt.WantRun(t, site, 100, 3)

	site = tt.NewSite(t)
	cut, _, _ := strings.Cut(unedited.line(201), ` 201 `)
	site.Write(t, "old.log.gz", tt.Gzipped(unedited.lines(1, 200)+cut+"\n"))
	tt.WantRun(t, site, 200, 1)
}

func TestFirstNewLinesAreKeptBackHoweverManyOldOnesFollow(t *testing.T) {
	for i, edit := range logEdits {
		t.Run(edit.to, func(t *testing.T) {
			site, text := tt.NewSite(t), unedited.lines(1, 900)
			site.Write(t, "access.log", text)
			site.MustRun(t)
			if i%2 == 0 {
				site.Job.MaxStageSize = 4 << 10
			}
			last := 1031 + i%4
			site.Write(t, "access.log", text+unedited.lines(901, 910)+edit.lines(911, 912)+unedited.lines(913, 999)+edit.line(1000)+
				unedited.lines(1001, 1030)+edit.lines(1031, last))
			if _, err := site.Run(t); err != nil && !errors.Is(err, transform.ErrSetAside) {
				t.Fatal(err)
			}
			site.Job.Settings.LogFormats = []string{edit.template()}
			site.MustRun(t)
			wantTrueLines(t, site, last)
		})
	}
}

func TestCutLineBeforeAnEditKeepsNothingBack(t *testing.T) {
	site, text := tt.NewSite(t), unedited.lines(1, 900)
	site.Write(t, "access.log", text)
	site.MustRun(t)
	cut, _, _ := strings.Cut(unedited.line(901), ` 901 `)
	site.Write(t, "access.log", text+cut+"\n"+unedited.lines(902, 950)+unreadEdit.line(951)+unedited.lines(952, 990)+unreadEdit.line(991))
	if note := tt.WantRun(t, site, 49, 1, ledger.Waiting).Noted[0].Note; !strings.Contains(note, "line 991") || !strings.Contains(note, "line 951") {
		t.Errorf("the note is %q", note)
	}
}

func TestForeignLineNearTheEndOfAnArchiveCountsWithAnEarlierOne(t *testing.T) {
	site := tt.NewSite(t)
	site.Write(t, "old.log.gz", tt.Gzipped(unedited.lines(1, 900)+unreadEdit.line(901)+unedited.lines(902, 950)+unreadEdit.line(951)+unedited.line(952)))
	tt.WantRun(t, site, 900, 0, ledger.SetAside)
}

func TestVariablesOfAKnownFormShowAnEdit(t *testing.T) {
	const start = `$remote_addr [$time_local] "$request" $status `
	values := strings.NewReplacer("$remote_addr", "192.0.2.1", "$time_local", "05/Mar/2024:10:00:00 +0000", "$request_id", strings.Repeat("0a", 16),
		"$request", "GET / HTTP/1.1", "$status", "200", "$scheme", "https", "$host", "example.com", "$ssl_protocol", "TLSv1.3",
		"$ssl_cipher", "TLS_AES_128_GCM_SHA256", "$server_name", "www.example.com", "$http_x_id", "a")
	lines := func(end string, first, last int) (text string) {
		for n := first; n <= last; n++ {
			text += strings.Replace(values.Replace(start+end), "GET /", fmt.Sprint("GET /", n), 1) + "\n"
		}
		return text
	}
	for i, c := range []struct{ old, now, column string }{
		{`$scheme $host`, `$host $scheme`, "scheme"},
		{`"$ssl_protocol" "$ssl_cipher"`, `"$ssl_cipher" "$ssl_protocol"`, "ssl_protocol"},
		{`$request_id $http_x_id`, `$http_x_id $request_id`, "request_id"},
		{`$host "$http_x_id"`, `$host $scheme "$http_x_id"`, "host"},
		{`$server_name "$http_x_id"`, `$server_name $host "$http_x_id"`, "server_name"},
	} {
		t.Run(c.now, func(t *testing.T) {
			site := tt.NewSite(t)
			site.Job.Settings.Format, site.Job.Settings.LogFormats = "", []string{start + c.old}
			path := site.Write(t, "access.log", lines(c.old, 1, 60))
			tt.WantRun(t, site, 60, 0)
			text := lines(c.old, 1, 60)
			if i%2 == 0 {
				tt.Check(t, os.Rename(path, path+".1"))
				text = ""
			}
			site.Write(t, "access.log", text+lines(c.now, 61, 65))
			tt.WantSetAside(t, site, "requests in another format")
			site.Job.Settings.LogFormats = []string{start + c.now}
			tt.WantRun(t, site, 5, 0)
			if got := slices.Compact(site.Column(t, c.column)); !slices.Equal(got, []string{values.Replace("$" + c.column)}) {
				t.Errorf("%s has %q", c.column, got)
			}
		})
	}

	// A format that has always named a field after another variable is the user's choice.
	site := tt.NewSite(t)
	site.Job.Settings.Format, site.Job.Settings.LogFormats = "", []string{start + `$scheme`}
	path := site.Write(t, "access.log", lines(`$host`, 1, 30))
	tt.WantRun(t, site, 30, 0)
	tt.Check(t, os.Rename(path, path+".1"))
	site.Write(t, "access.log", lines(`$host`, 31, 60))
	tt.WantRun(t, site, 30, 0)
}

func TestLogThatStartsInAnotherFormatIsComparedWithTheOneBefore(t *testing.T) {
	for _, edit := range logEdits {
		site := tt.NewSite(t)
		path := site.Write(t, "access.log", unedited.lines(1, 50))
		site.MustRun(t)
		tt.Check(t, os.Rename(path, path+".1"))
		site.Write(t, "access.log", edit.lines(51, 60))
		if strings.HasPrefix(edit.template(), custom.CombinedTemplate) {
			tt.WantRun(t, site, 10, 0) // appended fields do no harm
			continue
		}
		tt.WantSetAside(t, site, "a further --log-format")
		site.Job.Settings.LogFormats = []string{edit.template()}
		tt.WantRun(t, site, 10, 0)
	}
}

func TestNamesThatAScannerTriesStopNothing(t *testing.T) {
	site, old := tt.NewSite(t), tt.Lines("a", 1, 30)
	site.Write(t, "access.log", old)
	tt.WantRun(t, site, 30, 0)
	var probes string
	for n, name := range []string{"admin'-- -", "admin -", "- admin", "' or 1=1 -- -"} {
		probes += fmt.Sprintf(`192.0.2.9 - %s [05/Mar/2024:10:00:00 +0000] "GET /%d HTTP/1.1" 401 5 "-" "x"`+"\n", name, n)
	}
	site.Write(t, "access.log", old+probes+tt.Lines("a", 31, 60))
	tt.WantRun(t, site, 34, 0)
}

func TestRowsWithShiftedValuesAreKeptBack(t *testing.T) {
	const start = `192.0.2.1 - - [05/Mar/2024:10:00:00 +0000] "GET /%d HTTP/1.1" 200 `
	for _, c := range []struct {
		old, now  string
		isShifted bool
	}{
		{`5 "-" "okhttp/4"`, `5 "example.com" "-" "okhttp/4"`, true},
		{`5 "-" "okhttp/4"`, `5 "-" "example.com" "okhttp/4"`, true},
		{`5 "-" "My App"`, `5 "My App"`, true},
		{`5 "-" "curl/8" "-"`, `5 "example.com" "http://a/" "My App" "-"`, true},
		{`5 "-" "curl/8" "-"`, `5 "curl/8" "10.0.0.1"`, true},
		{`5 "-" "-" "-"`, `321 5 "-" "-" "-"`, true},
		{`5 "-" "curl/8"`, `5 "spam.example" "-"`, false},
		{`5 "-" "curl/8"`, `5`, false},
		{`5 "-" "curl/8"`, `5 "-" "-" "HTTP/1.1" "text/html"`, false},
		{`5 "-" "curl/8" a "x"`, `5 "-" "-" a, b "x" 0.012`, false},
	} {
		lines := func(end string, first, last int) (text string) {
			for n := first; n <= last; n++ {
				text += fmt.Sprintf(start, n) + end + "\n"
			}
			return text
		}
		t.Run(c.now, func(t *testing.T) {
			site := tt.NewSite(t)
			site.Write(t, "access.log", lines(c.old, 1, 60))
			site.MustRun(t)
			site.Write(t, "access.log", lines(c.old, 1, 60)+lines(c.now, 61, 65))
			if c.isShifted {
				tt.WantSetAside(t, site, "from line 61 on")
			} else {
				tt.WantRun(t, site, 5, 0)
			}
		})
	}
}

func TestBatchThatWasPlannedWithoutTheFormatIsPlannedAgain(t *testing.T) {
	site := tt.NewSite(t)
	site.Write(t, "access.log", unedited.lines(1, 100))
	site.MustRun(t)
	site.Write(t, "access.log", unedited.lines(1, 100)+unreadEdit.lines(101, 105))
	site.Job.Stage, _ = site.Open(t)
	_, err := site.Job.Register(t.Context())
	tt.Check(t, err)

	site.Job.Settings.LogFormats = []string{unreadEdit.template()}
	tt.WantRun(t, site, 5, 0)
	wantTrueLines(t, site, 105)
}

func TestFurtherFormatIsRecordedOnceItReadsALine(t *testing.T) {
	site, timed := tt.NewSite(t), logEdit{`"$http_user_agent"`, `"$http_user_agent" $request_time`}
	site.Write(t, "access.log", unedited.lines(1, 50))
	site.MustRun(t)
	site.Job.Settings.LogFormats = []string{logEdit{"$status", "$stauts"}.template() + " $hots"}
	for _, rows := range []int{0, 5} {
		site.Write(t, "access.log", unedited.lines(1, 50+rows))
		if got := tt.WantRun(t, site, int64(rows), 0); len(got.UnusedFormats) != 1 || len(got.Amendments) > 0 {
			t.Errorf("got the unused formats %q, and the amendments %q", got.UnusedFormats, got.Amendments)
		}
	}
	site.Job.Settings.LogFormats = []string{timed.template()}
	site.Write(t, "access.log", unedited.lines(1, 60)+timed.line(61))
	want := []string{"a further --log-format " + timed.template(), "a new column request_time"}
	if got := tt.WantRun(t, site, 6, 0); len(got.UnusedFormats) > 0 || !slices.Equal(got.Amendments, want) {
		t.Errorf("got the unused formats %q, and the amendments %q", got.UnusedFormats, got.Amendments)
	}
	if row := site.Rows(t)[60]; row["request_time"] != "0.012000" {
		t.Errorf("the last row is %v", row)
	}
}

func TestLogIsKnownAgainWhenAFurtherFormatReadsItsFirstLine(t *testing.T) {
	site := tt.NewSite(t)
	text := unreadEdit.line(1) + unedited.lines(2, 100)
	path := site.Write(t, "access.log", text)
	tt.WantRun(t, site, 99, 1)

	site.Job.Settings.LogFormats = []string{unreadEdit.template()}
	site.Write(t, "access.log", text+unreadEdit.line(101))
	tt.WantRun(t, site, 1, 0)
	tt.Check(t, os.Remove(path))
	site.Write(t, "access.log.1.gz", tt.Gzipped(text+unreadEdit.lines(101, 102)))
	tt.WantRun(t, site, 1, 0)

	site = tt.NewSite(t)
	path = site.Write(t, "access.log", text)
	site.MustRun(t)
	tt.Check(t, os.Remove(path))
	site.Job.Settings.LogFormats = []string{unreadEdit.template()}
	site.Write(t, filepath.Base(path)+".1", text+unreadEdit.line(101))
	tt.WantRun(t, site, 1, 0)
}
