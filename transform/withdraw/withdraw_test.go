package withdraw_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"stageload/stage"
	"stageload/stage/ledger"
	tt "stageload/transform/transformtest"
	"stageload/transform/withdraw"
)

func TestATrimmedLogGoesOnOnceItIsWithdrawn(t *testing.T) {
	site := tt.NewSite(t)
	path := site.Write(t, "access.log", tt.Lines("w", 1, 5000))
	tt.WantRun(t, site, 5000, 0)
	site.Write(t, "access.log", tt.Lines("w", 4991, 5003))
	tt.WantSetAside(t, site, "withdraw it, and copy any new lines")

	site.Write(t, "access.log", tt.Lines("w", 4991, 5100))
	if last := tt.Withdraw(t, site, withdraw.Request{Names: []string{path}})[0].To.Lines; last != 13 {
		t.Fatalf("it gave up %d lines, want the 13 that a run has seen", last)
	}
	site.Write(t, "new.log", tt.Lines("w", 5001, 5003))
	tt.WantRun(t, site, 100, 0)
	tt.WantEachLineOnce(t, site, 5100)
}

func TestAnUnsettledInputIsNeverForgotten(t *testing.T) {
	junk := strings.Repeat("junk\n", 11)
	for name, c := range map[string]struct {
		file, text string
		verdict    ledger.Verdict
	}{
		"rejects":     {"a/access.log", tt.Lines("b", 1, 5) + junk, ledger.SetAside},
		"cut archive": {"a/access.log", tt.Gzipped(tt.Lines("b", 1, 40))[:200], ledger.SetAside},
		"other host":  {"a/access.log", tt.Lines("a", 1, 5), ledger.Waiting},
	} {
		t.Run(name, func(t *testing.T) {
			site := tt.NewSite(t)
			site.Write(t, "b/access.log", tt.Lines("a", 1, 9))
			path := site.Write(t, c.file, c.text)
			tt.WantRun(t, site, 9, 0, c.verdict)

			site.Write(t, c.file, tt.Lines("next", 1, 3)) // rotation has deleted it
			tt.WantRun(t, site, 3, 0, ledger.SetAside)
			tt.WantSetAside(t, site, "withdraw --lost")
			if lost := tt.Withdraw(t, site, withdraw.Request{Lost: true, DryRun: true}); len(lost) != 1 || lost[0].URL != path {
				t.Fatalf("lost are %+v", lost)
			}
			tt.WantSetAside(t, site, "withdraw --lost")
			tt.Withdraw(t, site, withdraw.Request{Lost: true})
			tt.WantRun(t, site, 0, 0)
			site.Write(t, c.file, tt.Lines("next", 1, 4))
			tt.WantRun(t, site, 1, 0)
		})
	}
}

func TestAnUnknownInputCannotBeWithdrawn(t *testing.T) {
	site := tt.NewSite(t)
	path := site.Write(t, "a", tt.Lines("a", 1, 1))
	zip := site.Write(t, "b", "PK\x03\x04")
	tt.WantRun(t, site, 1, 0, ledger.SetAside)
	path += "2"
	job := site.Job
	job.Stage, _ = site.Open(t)
	_, err := withdraw.Job{Stage: job.Stage, Store: job.Store, Check: job.CheckWithdrawal}.Run(t.Context(), withdraw.Request{Names: []string{zip, path}})
	tt.WantError(t, err, stage.ErrRefused, path+" is not staged, set aside or waiting")

	tt.Withdraw(t, site, withdraw.Request{Names: []string{zip}})
	tt.Check(t, os.Rename(zip, zip+".1"))
	tt.WantRun(t, site, 0, 0)
}

func TestExcludeSettlesNothing(t *testing.T) {
	site := tt.NewSite(t)
	site.Write(t, "a", tt.Lines("a", 1, 1))
	bad := site.Write(t, "b", tt.Lines("b", 1, 5)+strings.Repeat("junk\n", 11))
	tt.WantRun(t, site, 1, 0, ledger.SetAside)
	site.Job.WaitForSpace = func(context.Context, int64) error { return context.Canceled } // killed in the retry
	_, err := site.Run(t)
	tt.WantError(t, err, context.Canceled, "")
	site.Job.WaitForSpace = nil
	tt.Check(t, site.Job.Inputs.Exclude.Add("b"))
	site.MustRun(t)
	site.Job.Inputs.Exclude = nil
	tt.Check(t, os.Remove(bad))
	tt.WantRun(t, site, 0, 0, ledger.SetAside)
}
