package main

import (
	"os"
	"strings"
	"testing"

	tt "stageload/transform/transformtest"
)

func TestSkippedLinesAreListed(t *testing.T) {
	long := strings.Repeat("x", 5000)
	inFolder(t, "a.csv", long+"\nStaff\n\nk,v\n1,a\n,\nbad\n2,b\n3,c\n")
	call(t, "transform", "a.csv", "--ignore-lines", "1", "--compression", "none").want(t, 0, "rejects --passed-over")
	list := func() {
		t.Helper()
		if got := call(t, "rejects", "--passed-over", "--raw").want(t, 0).stdout; got != long[:1024]+"\nStaff\nk,v\n,\n" {
			t.Errorf("got %q", got)
		}
	}
	list()
	call(t, "rejects", "--passed-over").want(t, 0, "a.csv:2: passed over\n    Staff\n")
	if got := call(t, "rejects", "--raw").want(t, 0).stdout; got != long+"\nStaff\nk,v\nbad\n" {
		t.Errorf("the rejects are %q", got)
	}
	tt.Check(t, os.Remove(inStage("parts/*/rejects.*")[0]))
	call(t, "transform", "--repair").want(t, 0)
	list()
}
