package unwrap_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"stageload/shards"
	"stageload/stage"
	"stageload/stage/ledger"
	"stageload/stage/specs"
	"stageload/transform/logformat/formattest"
	"stageload/transform/logformat/unwrap"
	"stageload/transform/setup"
	tt "stageload/transform/transformtest"
)

func newSite(t *testing.T, settings setup.Settings) *tt.Site {
	settings.MachineZone = time.UTC
	return tt.NewSiteWith(t, settings)
}

const (
	caddyLine = `{"level":"info","ts":1741078801.5,"logger":"http.log.access","msg":"handled request","request":{"remote_ip":"192.0.2.1",` +
		`"remote_port":"4","proto":"HTTP/1.1","method":"GET","host":"a","uri":"/p","headers":{}},"duration":0.1,"size":5,"status":200}`
	haproxyLine = `192.0.2.1:4000 [04/Mar/2025:10:00:01.000] fe be/s1 0/0/1/2/3 200 5 - - ---- 1/1/0/0/0 0/0 "GET /p HTTP/1.1"`
	entrypoint  = "/docker-entrypoint.sh: Looking for shell scripts in /docker-entrypoint.d/\n" +
		"10-listen-on-ipv6-by-default.sh: info: Getting the checksum of /etc/nginx/conf.d/default.conf\n"
)

func TestEachWrapperIsFoundAroundEachFormat(t *testing.T) {
	combined := strings.Replace(request, "GET /", "GET /p", 1)
	for name, c := range map[string]struct {
		settings setup.Settings
		text     string
	}{
		"detected": {text: combined},
		"named":    {setup.Settings{Format: "combined"}, combined},
		"caddy":    {text: caddyLine},
		"w3c":      {text: "#Fields: date time c-ip cs-uri-stem\n2025-03-04 10:00:01 192.0.2.1 /p"},
		"json":     {text: `{"url":"/p","verb":"GET"}`},
		"columns": {
			setup.Settings{Columns: []specs.Column{tt.Column(t, "url", "", specs.Source{}), tt.Column(t, "wrapper_time", "", specs.Source{})}},
			`{"url":"/p","verb":"GET"}`,
		},
		"log-format": {setup.Settings{LogFormats: []string{`$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"`}}, combined},
		"tabs":       {setup.Settings{LogFormats: []string{"$remote_addr\t$time_iso8601\t$request"}}, "192.0.2.1\t2025-03-04T10:00:01+01:00\tGET /p HTTP/1.1"},
		"own time":   {setup.Settings{LogFormats: []string{`$time_iso8601 $remote_addr "$request"`}}, `2025-03-04T10:00:01+01:00 192.0.2.1 "GET /p HTTP/1.1"`},
		"pattern":    {setup.Settings{Pattern: `^hit (?P<url>\S+)$`}, "hit /p"},
	} {
		for _, wrapper := range unwrap.Names() {
			t.Run(name+"/"+wrapper, func(t *testing.T) {
				site := newSite(t, c.settings)
				site.Write(t, "a.log", wrapAll(wrapper, entrypoint+c.text+"\n"+notice))
				if result := tt.WantRun(t, site, 1, 0); result.Wrapper != wrapper {
					t.Errorf("the wrapper is %q", result.Wrapper)
				}
				if row := site.Rows(t)[0]; row["url"] != "/p" || row["client"] != "" && row["client"] != "192.0.2.1" {
					t.Errorf("the row is %q", row)
				}
			})
		}
	}
}

func TestWhatReadsTheWholeLineGoesOnDoingSo(t *testing.T) {
	for name, c := range map[string]struct {
		settings           setup.Settings
		text, column, want string
	}{
		"haproxy":    {setup.Settings{}, "Mar  4 10:00:01 lb1 haproxy[7]: " + haproxyLine, "syslog_prefix", "Mar  4 10:00:01 lb1 haproxy[7]:"},
		"pattern":    {setup.Settings{Pattern: `^(?P<at>\S+) (?P<stream>\S+) (?P<rest>.*)`}, cri("stdout", request, true), "stream", "stdout"},
		"log-format": {setup.Settings{LogFormats: []string{`$time_iso8601 $remote_addr "$request"`}}, `2025-03-04T10:00:01+01:00 192.0.2.1 "GET /p HTTP/1.1"`, "url", "/p"},
		"json":       {setup.Settings{Format: "json"}, docker("stdout", request, true), "log", request + "\n"},
		"none":       {setup.Settings{Unwrap: "none"}, docker("stderr", "a", true), "stream", "stderr"},
		"table":      {setup.Settings{Dialect: specs.Dialect{FieldsTerminatedBy: new(" | ")}}, "name | age\nann | 4", "age", "4"},
	} {
		t.Run(name, func(t *testing.T) {
			site := newSite(t, c.settings)
			site.Write(t, "a.log", strings.TrimSuffix(c.text, "\n")+"\n")
			if result := tt.WantRun(t, site, 1, 0); result.Wrapper != "" {
				t.Errorf("the wrapper is %q", result.Wrapper)
			}
			tt.WantColumn(t, site, c.column, c.want)
		})
	}
}

func TestAFileWithAnotherWrapperIsSetAside(t *testing.T) {
	wrap := func(wrapper, text string) string {
		if wrapper == specs.NoWrapper {
			return text
		}
		return wrapAll(wrapper, text)
	}
	all := append(unwrap.Names(), specs.NoWrapper)
	for _, own := range all {
		site := newSite(t, setup.Settings{})
		site.Write(t, "first.log", wrap(own, tt.Lines("first", 1, 3)))
		tt.WantRun(t, site, 3, 0)
		for _, other := range all {
			if other != own {
				site.Write(t, other+".log", wrap(other, tt.Lines(other, 1, 3)))
			}
		}
		for _, o := range tt.WantRun(t, site, 0, 0, slices.Repeat([]ledger.Verdict{ledger.SetAside}, len(all)-1)...).Noted {
			want := fmt.Sprintf("made with --unwrap %s; load it into another stage with --unwrap %s", own, strings.TrimSuffix(filepath.Base(o.URL), ".log"))
			if !strings.Contains(o.Note, want) {
				t.Errorf("the note is %q, want %q", o.Note, want)
			}
		}
	}
}

func TestALogMayStartWithMessagesInSyslog(t *testing.T) {
	const prefix = "Mar  4 10:00:01 lb1 haproxy[7]: "
	notices := strings.Repeat(prefix+"Proxy web started.\n", 60)
	for _, line := range []string{prefix + haproxyLine, request} {
		site := newSite(t, setup.Settings{})
		site.Write(t, "a.log", strings.Replace(line, "192.", "193.", 1)+"\n")
		tt.WantRun(t, site, 1, 0)
		site.Write(t, "b.log", notices+strings.Repeat(line+"\n", 9000))
		tt.WantRun(t, site, 9000, 60)
	}
}

func TestAWrongUnwrapStops(t *testing.T) {
	site := newSite(t, setup.Settings{Unwrap: unwrap.Syslog})
	site.Write(t, "a.log", cri("stdout", request, true))
	tt.WantStop(t, site, "its lines do not have that wrapper")
}

func TestProgramsThatShareAFile(t *testing.T) {
	others := strings.Repeat("db-1   | LOG: checkpoint starting: time\n", 8000) + `api-1  | INFO: 172.18.0.3:4 - "GET / HTTP/1.1" 200 OK` + "\n"
	site := newSite(t, setup.Settings{})
	text := "Attaching to web-1, db-1\n" + others + wrapAll(unwrap.Compose, entrypoint+tt.Lines("w", 1, 3)+notice)
	site.Write(t, "a.log", text)
	if result := tt.WantRun(t, site, 3, 0); result.PassedOver != 8005 {
		t.Errorf("the counts are %+v", result.Counts)
	}
	site.Write(t, "a.log", text+others+"web-2  | "+request[:50]+"\n")
	tt.WantRun(t, site, 0, 1)

	site.Write(t, "b.log", others[:4000])
	tt.WantRun(t, site, 0, 0)
	site.Write(t, "b.log", others[:4000]+wrapAll(unwrap.Compose, tt.Lines("w", 4, 5)))
	tt.WantRun(t, site, 2, 0)
	tt.WantColumn(t, site, "url", "/w/1", "/w/2", "/w/3", "/w/4", "/w/5")

	site = newSite(t, setup.Settings{})
	site.Write(t, "a.log", wrapAll(unwrap.Compose, request)+"edge-1 | "+caddyLine+"\n")
	tt.WantStop(t, site, "choose one with --format")
	site.Job.Settings.Format = "caddy"
	tt.WantRun(t, site, 1, 0)
}

func TestStderr(t *testing.T) {
	for wrapper, write := range runtimes {
		noise := strings.Repeat(write("stderr", notice, true), 5000)
		requests := func(stream string, n int) string { return write(stream, strings.TrimSpace(tt.Line(n, "/p")), true) }
		for _, format := range []string{"auto", "combined"} {
			t.Run(wrapper+"/at first there is nothing else/"+format, func(t *testing.T) {
				site := newSite(t, setup.Settings{Format: format})
				text := noise + wrapAll(wrapper, entrypoint)
				site.Write(t, "a.log", text)
				first := site.MustRun(t)
				site.Write(t, "a.log", text+requests("stdout", 1)+requests("stderr", 2))
				if second := tt.WantRun(t, site, 1, 0); first.Stderr+second.Stderr != 5001 || first.Lines+second.Lines != 5004 {
					t.Errorf("the counts are %+v and %+v", first.Counts, second.Counts)
				}
			})
		}
		t.Run(wrapper+"/the access log is there", func(t *testing.T) {
			for _, line := range []string{caddyLine, request} {
				site := newSite(t, setup.Settings{})
				site.Write(t, "a.log", write("stderr", `{"level":"info","ts":1741078800.5,"msg":"serving initial configuration"}`, true)+write("stderr", line, true))
				if result := tt.WantRun(t, site, 1, 0); result.Stderr != 1 {
					t.Errorf("the counts are %+v", result.Counts)
				}
			}
		})
		t.Run(wrapper+"/its format changes there", func(t *testing.T) {
			site := newSite(t, setup.Settings{})
			text := requests("stderr", 1) + write("stderr", notice, true)
			site.Write(t, "a.log", text)
			tt.WantRun(t, site, 1, 0)
			site.Write(t, "a.log", text+strings.Repeat(write("stderr", `example.com 2025-03-04T10:00:01+00:00 "GET /new HTTP/1.1" 200`, true), 6))
			tt.WantSetAside(t, site, "further --log-format")
			site.Job.Settings.LogFormats = []string{`$host $time_iso8601 "$request" $status`}
			tt.WantRun(t, site, 6, 0)
		})
		t.Run(wrapper+"/Caddy's other loggers name requests", func(t *testing.T) {
			site := newSite(t, setup.Settings{})
			text := write("stderr", `{"level":"info","ts":1741078800.5,"logger":"admin.api","msg":"received request","method":"POST"}`, true) +
				write("stderr", strings.Replace(caddyLine, "log.access", "log.error", 1), true) + write("stderr", caddyLine, true)
			site.Write(t, "a.log", text+write("stderr", caddyLine[:len(caddyLine)-9], true))
			if result := tt.WantRun(t, site, 1, 1); result.Stderr != 2 {
				t.Errorf("the counts are %+v", result.Counts)
			}
		})
		t.Run(wrapper+"/it allows no more rejects", func(t *testing.T) {
			site := newSite(t, setup.Settings{})
			text := requests("stdout", 1) + strings.Repeat(noise, 4)
			site.Write(t, "a.log", text)
			tt.WantRun(t, site, 1, 0)
			site.Write(t, "a.log", text+strings.Repeat(write("stdout", "junk", true), 150))
			tt.WantSetAside(t, site, "150 of its 151 lines are rejects")
		})
		for rule, rows := range map[specs.StderrRule]int64{specs.ReadStderr: 1, specs.SkipStderr: 0} {
			t.Run(wrapper+"/it moves there/"+string(rule), func(t *testing.T) {
				site := newSite(t, setup.Settings{})
				text := write("stderr", "a", false) + write("stderr", "b", true) + requests("stdout", 1)
				site.Write(t, "a.log", text)
				tt.WantRun(t, site, 1, 0)
				site.Write(t, "a.log", text+requests("stderr", 2))
				tt.WantSetAside(t, site, "add --stderr read to load them, or --stderr skip")
				site.Job.Settings.Stderr = rule
				tt.WantRun(t, site, rows, 0)
			})
		}
	}
}

// story is a container's log, and the URL of the row that starts on each line.
type story struct {
	text  strings.Builder
	lines int64
	urls  map[int64]string
}

// tell writes both streams in turns, and cuts their lines anywhere. Stderr has requests if hasBoth is set.
func tell(random *rand.Rand, write runtime, requests int, hasBoth bool) *story {
	s, rests := &story{urls: map[int64]string{}}, map[string]string{}
	for n := 0; n < requests || rests["stdout"]+rests["stderr"] != ""; {
		stream := []string{"stdout", "stderr"}[random.IntN(2)]
		rest := rests[stream]
		switch {
		case rest != "":
		case n >= requests:
			continue
		case stream == "stdout" || hasBoth && random.IntN(2) == 0:
			n++
			s.urls[s.lines+1] = fmt.Sprintf("/%d/%s", n, strings.Repeat("é方&", random.IntN(300)))
			rest = strings.TrimSpace(tt.Line(n, s.urls[s.lines+1]))
		default:
			rest = notice
		}
		size := min(1+random.IntN(2*len(rest)), len(rest))
		s.text.WriteString(write(stream, rest[:size], size == len(rest)))
		s.lines, rests[stream] = s.lines+1, rest[size:]
	}
	return s
}

func TestSplitLinesAreJoinedWhereverARunOrABlockEnds(t *testing.T) {
	for wrapper, write := range runtimes {
		for seed, rule := range []specs.StderrRule{"", specs.ReadStderr} {
			t.Run(fmt.Sprint(wrapper, "/", rule), func(t *testing.T) {
				random := rand.New(rand.NewPCG(uint64(seed), 1))
				s := tell(random, write, 3000, rule == specs.ReadStderr)
				site, text := newSite(t, setup.Settings{Stderr: rule}), s.text.String()
				var total ledger.Counts
				for i, size := range []int{9000, 9500, 20_000, 21_111, 40_000, len(text) / 2, len(text)} {
					site.Write(t, "a.log", text[:size])
					if i == 6 {
						site.Job.MaxStageSize = 1 << 20
					}
					total.Add(site.MustRun(t).Counts)
				}
				got := map[int64]string{}
				for _, row := range site.Rows(t) {
					var id uint64
					_, err := fmt.Sscan(row["id"], &id)
					tt.Check(t, err)
					_, line := shards.SplitID(id)
					got[line] += row["url"]
				}
				if diff := cmp.Diff(s.urls, got); diff != "" || total.Lines != s.lines || total.Rejects > 0 || total.Stderr == 0 {
					t.Errorf("the counts are %+v for %d lines\n%.2000s", total, s.lines, diff)
				}
			})
		}
	}
}

func TestHalfALineIsNeverARow(t *testing.T) {
	for wrapper, write := range runtimes {
		whole := func(n int) string { return write("stdout", strings.TrimSpace(tt.Line(n, "/whole")), true) }
		start, end := write("stdout", "19", false), write("stdout", request[2:], true) // the client of the end is 2.0.2.1
		between := write("stderr", notice, true)
		t.Run(wrapper+"/the end comes late", func(t *testing.T) {
			site := newSite(t, setup.Settings{})
			path := site.Write(t, "a.log", whole(1)+start+between)
			tt.WantRun(t, site, 1, 0, ledger.Partial)
			tt.Age(t, path)
			tt.WantRun(t, site, 0, 1)
			site.Write(t, "a.log", whole(1)+start+between+end)
			tt.WantRun(t, site, 1, 0)
			tt.WantColumn(t, site, "client", "10.0.0.1", "192.0.2.1")
		})
		t.Run(wrapper+"/rows of the other stream wait with it", func(t *testing.T) {
			site := newSite(t, setup.Settings{Stderr: specs.ReadStderr})
			text := whole(1) + write("stderr", "19", false) + whole(2)
			tt.Age(t, site.Write(t, "a.log", text))
			tt.WantRun(t, site, 2, 1)
			site.Write(t, "a.log", text+whole(3)+write("stderr", request[2:], true))
			tt.WantRun(t, site, 2, 0)
			tt.WantColumn(t, site, "client", "10.0.0.1", "10.0.0.2", "192.0.2.1", "10.0.0.3")
		})
		for older, pack := range map[string]func(string) string{"a.log.1": strings.Clone, "a.log.20250304-100000.gz": tt.Gzipped} {
			t.Run(wrapper+"/the end is in the next file/"+older, func(t *testing.T) {
				site := newSite(t, setup.Settings{})
				tt.Age(t, site.Write(t, older, pack(whole(1)+start+between)))
				site.Write(t, "a.log", between+end)
				tt.WantRun(t, site, 1, 2)
				site.Write(t, "a.log", between+end+whole(2))
				tt.WantRun(t, site, 1, 0)
				tt.WantColumn(t, site, "url", "/whole", "/whole")
			})
		}
		for _, name := range []string{"a.log", "a.log.20250304-100000"} {
			t.Run(wrapper+"/the file with the start is gone/"+name, func(t *testing.T) {
				site := newSite(t, setup.Settings{})
				tt.Age(t, site.Write(t, "a.log.20250303-100000", whole(9)))
				tt.WantRun(t, site, 1, 0)
				path := site.Write(t, name, whole(1)+start+between)
				tt.Age(t, path)
				tt.WantRun(t, site, 1, 1)
				tt.Check(t, os.Remove(path))
				site.Write(t, "a.log", write("stderr", "other", true))
				tt.WantRun(t, site, 0, 0)
				site.Write(t, "a.log", write("stderr", "other", true)+end+whole(2))
				tt.WantRun(t, site, 1, 1)
				site.Write(t, "a.log", whole(3))
				tt.WantRun(t, site, 1, 0)
			})
		}
		t.Run(wrapper+"/the container dies and starts again", func(t *testing.T) {
			site := newSite(t, setup.Settings{})
			unfinished := strings.Replace(write("stdout", "192.0.2.9 ", false), "09:00:01", "08:00:00", 1)
			site.Write(t, "a.log", whole(1)+unfinished+whole(2)+whole(3))
			tt.WantRun(t, site, 2, 1)
		})
		t.Run(wrapper+"/the end never comes", func(t *testing.T) {
			site := newSite(t, setup.Settings{Stderr: specs.ReadStderr})
			site.Write(t, "a.log", write("stderr", "a", false)+strings.Repeat(whole(1), 2000)+strings.Repeat("\n", 50_000)+whole(2))
			tt.WantRun(t, site, 2001, 1)
		})
	}
}

func TestARepairGivesTheSameChunks(t *testing.T) {
	site := newSite(t, setup.Settings{})
	tt.Age(t, site.Write(t, "a.log.1", tell(rand.New(rand.NewPCG(1, 1)), cri, 50, false).text.String()+cri("stdout", "19", false)))
	site.Write(t, "a.log", cri("stdout", request[2:], true)+cri("stdout", "192.0.2.2 - - "+formattest.Time+formattest.Tail, true))
	tt.WantRun(t, site, 51, 2)
	want := site.Rows(t)
	tt.Check(t, os.Remove(site.ChunkPath(site.Chunks(t, 0)[0])))
	job := site.Job
	var sum *stage.Summary
	job.Stage, sum = site.Open(t)
	_, err := job.Repair(t.Context(), sum, false)
	tt.Check(t, err)
	if diff := cmp.Diff(want, site.Rows(t)); diff != "" {
		t.Error(diff)
	}
}
