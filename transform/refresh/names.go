package refresh

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"stageload/transform/filename"
)

var (
	uuid = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// dateAndTime captures a year, month and day, and any hour, minute and second. An hour of 00 is left
	// out, since the numbers of parts look like it.
	dateAndTime = regexp.MustCompile(`((?:19|20)\d\d)(?:/month=|[-_./])?(0[1-9]|1[0-2])(?:/day=|[-_./])?(0[1-9]|[12]\d|3[01])` +
		`(?:[-_./ T]?(0[1-9]|1\d|2[0-3])[-_.:]?([0-5]\d)(?:[-_.:]?([0-5]\d)(?:\.?\d{3}){0,3})?)?`)
	unixTime = regexp.MustCompile(`(1[6-9]\d{8})(?:\d{3})?`)
	// otherDate is a date whose order is unknown, or a month or week.
	otherDate = regexp.MustCompile(`\d\d?[-_.]\d\d?[-_.]20\d\d|20\d\d[-_.]W?\d\d`)
	digits    = regexp.MustCompile(`\d+`)
	// hiveFolders are those at the end of a folder's path that are named like dt=2025-03-04.
	hiveFolders = regexp.MustCompile(`([^/]+=[^/]*/)+$`)
)

// name is what a file's path says of the export that it belongs to.
type name struct {
	// date is as the path spells it, or "". at is zero if that cannot be put in order.
	date string
	at   time.Time
	// shape is the path without what differs from one export to the next.
	shape string
}

func parseName(url string) name {
	url = uuid.ReplaceAllString(uncompressed(url), "*")
	// The last date counts, but a partition's only if there is no other.
	var n name
	for _, m := range matchesOf(dateAndTime, url) {
		if isPartition := strings.HasSuffix(url[:m[0]], "="); !isPartition || n.date == "" {
			number := func(i int) int {
				value, _ := strconv.Atoi(url[max(m[2*i], 0):max(m[2*i+1], 0)]) // 0 for a group that is absent
				return value
			}
			n.date, n.at = url[m[0]:m[1]], time.Date(number(1), time.Month(number(2)), number(3), number(4), number(5), number(6), 0, time.UTC)
		}
	}
	if found := matchesOf(otherDate, url); n.date == "" && len(found) > 0 {
		m := found[len(found)-1]
		n.date = url[m[0]:m[1]]
	}
	if found := matchesOf(unixTime, url); n.date == "" && len(found) > 0 {
		m := found[len(found)-1]
		seconds, _ := strconv.ParseInt(url[m[2]:m[3]], 10, 64)
		n.date, n.at = url[m[0]:m[1]], time.Unix(seconds, 0).UTC()
	}
	n.shape = strings.ReplaceAll(url, cmp.Or(n.date, "*"), "*")
	return n
}

// matchesOf returns the positions of the matches that are not within a longer number.
func matchesOf(pattern *regexp.Regexp, text string) [][]int {
	isDigit := func(i int) bool { return 0 <= i && i < len(text) && '0' <= text[i] && text[i] <= '9' }
	var found [][]int
	for _, m := range pattern.FindAllStringSubmatchIndex(text, -1) {
		if pattern == dateAndTime && isDigit(m[1]) { // what follows the day is no time
			m = append(m[:8], -1, -1, -1, -1, -1, -1)
			m[1] = m[7]
		}
		if !isDigit(m[0]-1) && !isDigit(m[1]) {
			found = append(found, m)
		}
	}
	return found
}

func uncompressed(url string) string {
	if filename.IsCompressed(url) {
		return strings.TrimSuffix(url, path.Ext(url))
	}
	return url
}

// Folders returns those that an export's files were written to, above any folders of partitions. Each ends in a slash.
func (e Export) Folders() (folders []string) {
	for _, file := range e {
		folder, _ := path.Split(file.URL)
		folders = append(folders, hiveFolders.ReplaceAllString(folder, ""))
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
