package config

import (
	"cmp"
	"slices"
	"strings"
)

// SourcesHelp says where else than in flags a setting may be given.
const SourcesHelp = `Each flag is also a variable (--shard-by is STAGELOAD_SHARD_BY) and a key of the job file (shard-by).
A flag overrides a variable, and a variable overrides the file.`

// everydayFlags lead the help, with the flags of one command that are in no group, such as --since.
// The stage records those of newStageFlags, so they are everyday only in a command that takes inputs.
var (
	everydayFlags = []string{"dsn", "config", "stage"}
	newStageFlags = []string{"table", "format", "index", "shards", "shard-by"}
)

// flagGroups follow them. A flag shows in the first group that has it.
var flagGroups = []struct {
	title    string
	settings []*setting
}{
	{"CLIENTS", listenSettings},
	{"CHOOSING INPUTS", inputSettings},
	{"READING INPUTS", slices.Concat(readingSettings, dialectSettings, statementSettings)},
	{"SHAPING ROWS", slices.Concat(resourceSettings, []*setting{replaceKeySetting}, maskingSettings, []*setting{stopMaskingSetting})},
	{"TABLES", slices.Concat(tableSettings, zoneSettings, fieldSettings)},
	{"SHARDING", routingSettings},
	{"STAGING", append([]*setting{maxStageSizeSetting, allowLateSetting}, stagingSettings...)},
	{"FULL REFRESH", []*setting{replaceTableSetting, contentsSetting, allowNoRowsSetting}},
	{"S3", s3Settings},
	{"CONNECTING", connectionSettings},
	{"LOADING", loadSettings},
	{"LIMITS ON THE SERVERS", limitSettings},
}

// FlagsHelp lists the command's flags by purpose, the everyday ones first. A tab parts each flag from its text.
func (cmd *Command) FlagsHelp() string {
	const everyday = "EVERYDAY FLAGS"
	lines := map[string]string{}
	leading := everydayFlags
	if slices.Contains(cmd.settings, inputSettings[0]) || slices.Contains(cmd.settings, listenSettings[0]) {
		leading = slices.Concat(everydayFlags, newStageFlags)
	}
	for _, name := range leading {
		if s := findSetting(name); slices.Contains(cmd.settings, s) {
			lines[everyday] += s.helpLine()
		}
	}
	for _, s := range cmd.settings {
		if !slices.Contains(leading, s.name) {
			lines[cmp.Or(s.group(), everyday)] += s.helpLine()
		}
	}
	help := everyday + ":\n" + lines[everyday]
	for _, group := range flagGroups {
		if lines[group.title] != "" {
			help += "\n" + group.title + ":\n" + lines[group.title]
		}
	}
	return help
}

// group returns the title of the setting's group, if it has one.
func (s *setting) group() string {
	for _, group := range flagGroups {
		if slices.Contains(group.settings, s) {
			return group.title
		}
	}
	return ""
}

func (s *setting) helpLine() string {
	flag := "--" + s.name
	if pieces := strings.Split(s.usage, "`"); len(pieces) == 3 {
		flag += " " + pieces[1]
	}
	return "   " + flag + "\t" + s.description() + "\n"
}

func (s *setting) description() string {
	text := strings.ReplaceAll(s.usage, "`", "")
	if s.arity == many {
		text += "; may be repeated"
	}
	if s.fallback != "" {
		text += " (default: " + s.fallback + ")"
	}
	return text
}
