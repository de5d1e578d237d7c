package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tt "stageload/transform/transformtest"
)

func TestHelpAndTheManualCoverEveryFlag(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	var manual string
	for _, page := range pages {
		text, err := os.ReadFile(page)
		tt.Check(t, err)
		manual += string(text)
	}
	t.Setenv("STAGELOAD_DSN", "mysql://u:S3CRET@db1/logs")
	call(t, "--version").want(t, 0, "stageload version")
	for _, cmd := range commands {
		call(t, "--help").want(t, 0, cmd.summary)
		help := call(t, cmd.settings.Name, "x.log", "--help").want(t, 0, cmd.examples...)
		for _, flag := range cmd.settings.Flags() {
			name := flag.Names()[0]
			if !strings.Contains(help.stdout, "--"+name) || !strings.Contains(manual, "`--"+name) || strings.Contains(help.stdout, "S3CRET") {
				t.Errorf("%s --%s is not in its help, or not in docs/", cmd.settings.Name, name)
			}
		}
	}
}

func TestGeneratedFilesCoverEveryFlag(t *testing.T) {
	call(t, "help", "run").want(t, 0, "EVERYDAY FLAGS") // This leaves state behind in urfave/cli.
	fish := call(t, "generate", "fish").want(t, 0).stdout
	man := strings.ReplaceAll(call(t, "generate", "man").want(t, 0).stdout, `\-`, "-")
	for _, cmd := range commands {
		name := cmd.settings.Name
		bash := strings.Fields(completeInBash(t, name+" --"))
		for _, flag := range cmd.settings.Flags() {
			flag := flag.Names()[0]
			if !strings.Contains(fish, "-l "+flag) || !strings.Contains(man, "--"+flag) || !slices.Contains(bash, "--"+flag) {
				t.Errorf("fish, the man page or bash lacks %s --%s", name, flag)
			}
		}
	}
	call(t, "generate", "zsh").want(t, 0, "#compdef stageload", "$words[2] - "+completionFlag)
	call(t, "generate", "csh").want(t, 2, "bash, zsh, fish or man")
}

// completeInBash returns what Tab offers at the end of a line.
func completeInBash(t *testing.T, typed string) string {
	t.Helper()
	const press = `COMP_WORDS=("$0" "$@") COMP_CWORD=$#; _stageload; printf %s "${COMPREPLY[*]}"`
	script := call(t, "generate", "bash").want(t, 0).stdout + press
	offers, err := exec.CommandContext(t.Context(), "bash", slices.Concat([]string{"-c", script, program(t)}, strings.Fields(typed))...).Output()
	tt.Check(t, err)
	return string(offers)
}

func TestBashCompletes(t *testing.T) {
	inFolder(t, "a.log", tt.Lines("a", 1, 5))
	for typed, want := range map[string]string{
		"r":                        "run rejects recover",
		"load --skip-bi":           "--skip-binlog",
		"run a.log --shard-b":      "--shard-by",
		"transform --skip-bi":      "",
		"transform --config r":     "",
		"transform a.log -- --thr": "--threads",
	} {
		if got := completeInBash(t, typed); got != want {
			t.Errorf("%q completes to %q, want %q", typed, got, want)
		}
	}
	if _, err := os.Stat(stageFolder); err == nil {
		t.Error("completion has run a command")
	}
}
