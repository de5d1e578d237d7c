package config

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"stageload/loadinfile/conn"
	"stageload/loadinfile/throttle"
)

var replicaSetting = &setting{name: "replica", usage: "pause while the replica at this `DSN` lags, or its lag is unknown", arity: many,
	set: appendTo(func(c *Config) *[]*conn.Database { return &c.Job.Load.Limits.Replicas }, conn.ParseServerDSN)}

// auto is the value of a count that stageload chooses. It is 0 in throttle.Limits.
const auto = "auto"

// limitSettings are those that a running load reads again when its job file changes.
var limitSettings = []*setting{
	{name: "connections", usage: "at most `N` writers on a server, over all processes; auto goes from 4 to 16 as long as that is faster", fallback: auto,
		set: into(func(c *Config) *int { return &c.Job.Load.Limits.Connections }, parseCount)},
	{name: "table-connections", usage: "at most `N` writers on a table; auto lets it have all that are spare", fallback: auto,
		set: into(func(c *Config) *int { return &c.Job.Load.Limits.TableConnections }, parseCount)},
	{name: "index-builds", usage: "at most `N` index builds on a server, over all processes; auto goes by the tables' sizes", fallback: auto,
		set: into(func(c *Config) *int { return &c.Job.Load.Limits.IndexBuilds }, parseCount)},
	{name: "max-rate", usage: "send at most this `SIZE` of rows a second, like 50MB",
		set: into(func(c *Config) *int64 { return &c.Job.Load.Limits.MaxRate }, parseRate)},
	replicaSetting,
	{name: "max-lag", usage: "the `TIME` that a --replica may be behind", fallback: throttle.DefaultMaxLag.String(),
		set: into(func(c *Config) *time.Duration { return &c.Job.Load.Limits.MaxLag }, parseLag)},
	{name: "max-threads-running", usage: "pause while a server runs more than `N` threads for others",
		set: into(func(c *Config) *int { return &c.Job.Load.Limits.MaxThreadsRunning }, between(1, 100_000))},
}

// describeLimits returns the value of each of limitSettings, in their order and without secrets.
func describeLimits(limits throttle.Limits) []string {
	limits = limits.WithDefaults()
	ifSet := func(isSet bool, text string) string {
		if !isSet {
			return "none"
		}
		return text
	}
	return []string{
		describeCount(limits.Connections),
		describeCount(limits.TableConnections),
		describeCount(limits.IndexBuilds),
		ifSet(limits.MaxRate > 0, humanize.SIWithDigits(float64(limits.MaxRate), 3, "B/s")),
		ifSet(len(limits.Replicas) > 0, fmt.Sprint(limits.Replicas)),
		limits.MaxLag.String(),
		ifSet(limits.MaxThreadsRunning > 0, fmt.Sprint(limits.MaxThreadsRunning)),
	}
}

func checkLimits(limits throttle.Limits) error {
	if limits.MaxLag > 0 && len(limits.Replicas) == 0 {
		return errors.New("--max-lag needs a replica to watch; add --replica mysql://user:password@host, or leave it out")
	}
	return nil
}

func parseCount(value string) (int, error) {
	if value == auto {
		return 0, nil
	}
	n, err := between(1, 256)(value)
	if err != nil {
		return 0, fmt.Errorf("%w, or %s", err, auto)
	}
	return n, nil
}

func describeCount(n int) string {
	if n == 0 {
		return auto
	}
	return fmt.Sprint(n)
}

func parseRate(value string) (int64, error) {
	rate, err := parseSize(strings.TrimSuffix(value, "/s"))
	if err != nil {
		return 0, fmt.Errorf("%q is not a rate like 50MB or 50MB/s; leave it out for no limit", value)
	}
	return rate, nil
}

func parseLag(value string) (time.Duration, error) {
	lag, err := time.ParseDuration(value)
	if err != nil || lag < time.Second {
		return 0, errors.New("give a time of 1s or more, like 30s; a replica tells its lag in whole seconds")
	}
	return lag, nil
}
