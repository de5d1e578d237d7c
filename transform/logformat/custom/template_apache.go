package custom

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"stageload/shards"
	"stageload/transform/logformat/accesslog"
)

var (
	// Between the percent sign and the letter may come statuses to log on, < or >, and an argument.
	apacheSyntax = regexp.MustCompile(`^%([!\d,<>]*)(?:\{([^}]*)\})?([<>]?)(\^t[io]|[a-zA-Z%])`)
	notInName    = regexp.MustCompile(`[^a-z0-9]+`)
)

// apacheTokens splits a LogFormat string. The first token is only the text before any directive.
func apacheTokens(text string) ([]token, error) {
	tokens := []token{{}}
	strftime := "" // of the last token, if it is a time in the user's layout
	for {
		last := &tokens[len(tokens)-1]
		at := strings.IndexByte(text, '%')
		if at < 0 {
			last.after += text
			return tokens, nil
		}
		match := apacheSyntax.FindStringSubmatch(text[at:])
		if match == nil {
			return nil, fmt.Errorf("%s is no directive of Apache's; write a percent sign as %%%%", shards.Excerpt([]byte(text[at:])))
		}
		last.after, text = last.after+text[:at], text[at+len(match[0]):]
		argument, letter := match[2], match[4]
		switch part := timePart(argument); {
		case letter == "%":
			last.after += "%"
		case letter == "t" && part == "":
			last.after, strftime = last.after+"[", ""
			tokens = append(tokens, token{nginxVariable("time_local"), "]"})
		case letter == "t" && strftime != "" && len(last.after) <= 1 && continuesTime(strftime, part):
			strftime += last.after + part
			*last = token{variable: timeVariable(strftime)}
		case letter == "t":
			strftime = part
			tokens = append(tokens, token{variable: timeVariable(part)})
		default:
			v, ok := apacheVariable(letter, notInName.ReplaceAllString(strings.ToLower(argument), "_"))
			if !ok {
				return nil, fmt.Errorf("%s is no directive of Apache's that stageload knows; write %%{NAME}e in its place to keep it as text", match[0])
			}
			v.fallback = v.fallback || letter == "s" && match[1]+match[3] != ">" // the final status is the one sent
			tokens, strftime = append(tokens, token{variable: v}), ""
		}
	}
}

// apacheAsNginx names the directives that nginx has a variable for, or that are text.
var apacheAsNginx = map[string]string{
	"a": "remote_addr", "A": "server_addr", "b": "body_bytes_sent", "B": "body_bytes_sent", "f": "request_filename",
	"H": "server_protocol", "I": "request_length", "k": "connection_requests", "l": "ident", "L": "log_id",
	"m": "request_method", "O": "bytes_sent", "p": "server_port", "P": "pid", "q": "query_string", "r": "request",
	"R": "handler", "s": "status", "T": "request_time", "u": "remote_user", "U": "uri", "v": "server_name", "V": "host",
	"X": "connection_status",
}

// apachePrefixes start the names of the directives whose argument names a header or the like.
var apachePrefixes = map[string]string{
	"i": "http_", "o": "sent_http_", "C": "cookie_", "e": "env_", "n": "note_", "x": "", "c": "ssl_", "^ti": "trailer_", "^to": "sent_trailer_",
}

func apacheVariable(letter, argument string) (v variable, known bool) {
	prefix, named := apachePrefixes[letter]
	switch {
	case named && argument != "":
		return nginxVariable(prefix + argument), true
	case letter == "h":
		return variable{name: "remote_host", typ: accesslog.NameType, role: accesslog.ColClient}, true
	case letter == "a" && argument == "c":
		return variable{name: "peer_addr", typ: accesslog.NameType, role: accesslog.ColClient, fallback: true}, true
	case letter == "D", letter == "T" && (argument == "ms" || argument == "us"):
		return variable{name: "request_time_" + cmp.Or(argument, "us"), typ: accesslog.NumberType, role: roleNone}, true
	case letter == "S":
		return variable{name: "bytes_transferred", typ: accesslog.NumberType, role: roleNone}, true
	case letter == "p" && argument == "remote":
		return nginxVariable("remote_port"), true
	case letter == "P" && argument != "":
		return nginxVariable(argument), true
	}
	name, known := apacheAsNginx[letter]
	return nginxVariable(name), known
}

// timePart returns the argument of %t as for strftime, with %f for a second's fraction.
func timePart(argument string) string {
	argument = strings.TrimPrefix(strings.TrimPrefix(argument, "begin:"), "end:")
	switch argument {
	case "begin", "end":
		return ""
	case "sec":
		return "%s"
	case "msec_frac", "usec_frac":
		return "%f"
	default:
		return argument
	}
}

// continuesTime reports whether a part belongs to the time before it, as in Apache's example
// %{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t.
func continuesTime(strftime, part string) bool {
	return part == "%f" || part == "%z" || strings.Contains(part, "%") && timeVariable(strftime).role == roleNone
}

var (
	strftimeLayouts = strings.NewReplacer(
		".%f", "", ",%f", "", "%Y", "2006", "%y", "06", "%m", "01", "%b", "Jan", "%h", "Jan", "%B", "January", "%d", "02", "%e", "_2",
		"%a", "Mon", "%A", "Monday", "%H", "15", "%I", "03", "%p", "PM", "%M", "04", "%S", "05", "%z", "-0700",
		"%F", "2006-01-02", "%T", "15:04:05", "%R", "15:04", "%D", "01/02/06",
	)
	// A layout of package time cannot have digits or words that stand for themselves.
	plainStrftime = regexp.MustCompile(`^(?:[.,]%f|%[YymbhBdeaAHIpMSzFTRD]|[^%\w]|[TZ])+$`)
	wholeTime     = [...]*regexp.Regexp{
		regexp.MustCompile(`%[YyFD]`), regexp.MustCompile(`%[mbhBFD]`), regexp.MustCompile(`%[deFD]`),
		regexp.MustCompile(`%[HpTR]`), regexp.MustCompile(`%[MTR]`),
	}
)

// timeVariable returns the variable for a time. It is text unless it tells a moment.
func timeVariable(strftime string) variable {
	v := variable{name: "time", typ: accesslog.NameType, role: accesslog.ColTS, layout: strftimeLayouts.Replace(strftime)}
	if strings.Contains(strftime, "%f") {
		v.fraction = 6
	}
	switch strftime {
	case "%s", "%s.%f":
		v.layout = accesslog.UnixSeconds
	case "msec", "%s%f":
		v.layout, v.fraction = accesslog.UnixMillis, 3
	case "usec":
		v.layout, v.fraction = accesslog.UnixMicros, 6
	default:
		for _, part := range wholeTime {
			if !part.MatchString(strftime) || !plainStrftime.MatchString(strftime) {
				v.role = roleNone
			}
		}
	}
	return v
}
