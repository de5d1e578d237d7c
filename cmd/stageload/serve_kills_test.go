package main

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// serveUploads has clients send their files until each has its OK, while serve is killed again and again.
// The table has no key, so that a row which came twice would show.
func (j *killJob) serveUploads() {
	const uploads, lines = 4, 1000
	l := j.loop
	f := newFront(j.T, l.server, "(id INT, name VARCHAR(20))")
	unanswered, all := map[string]string{}, []string{}
	for n := range uploads {
		file, rows := numberedPeople(n*lines, lines)
		unanswered[fmt.Sprint(n)], all = file, append(all, rows...)
	}
	for rounds := 0; len(unanswered) > 0; rounds++ {
		if rounds == 500 {
			j.Fatal("the job gets nowhere")
		}
		f.start("--chunk-size", "4KiB", "--clean")
		var clients sync.WaitGroup
		answered := make(chan string, uploads)
		for name, file := range unanswered {
			c := f.connect()
			clients.Go(func() {
				if _, err := c.send(j.Context(), name, "INTO TABLE t", strings.NewReader(file)); err == nil {
					answered <- name
				}
			})
		}
		before, goal, left := markers(f.db)(), l.random.IntN(16), len(unanswered)
		f.serve.until(j.T, "progress of serve", func() bool { return markers(f.db)() >= before+goal || len(answered) == left })
		time.Sleep(time.Duration(l.random.Int64N(int64(80 * time.Millisecond))))
		f.serve.kill()
		if clients.Wait(); len(answered) < left {
			l.countKill("serve", goal > 0, false)
		}
		for close(answered); len(answered) > 0; {
			delete(unanswered, <-answered)
		}
	}
	f.wantRows("*", all...)
	f.command("verify").want(j.T, 0)
	l.rows += len(all)
}
