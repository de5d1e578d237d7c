package config

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"runtime"
	"slices"
	"strings"
	"time"

	"stageload/cmd/stageload/job"
	"stageload/cmd/stageload/serve"
	"stageload/loadinfile/login"
	"stageload/loadinfile/markers"
)

// listener is what serve was told of its clients, apart from the serve.Options that need no file.
type listener struct {
	serve.Options
	passwordFile, certFile, keyFile string
}

var listenSettings = []*setting{
	{name: "listen", usage: "the `ADDRESS` to listen on, like 0.0.0.0:3307; a port alone is on loopback", fallback: "127.0.0.1:" + serve.DefaultPort,
		set: into(func(c *Config) **net.TCPAddr { return &c.listener.Address }, parseListenAddress)},
	{name: "listen-user", usage: "the `NAME` that clients log in with; required",
		set: into(func(c *Config) *string { return &c.listener.User }, parseText)},
	{name: "listen-password-file", usage: "take the clients' password from the first line of `FILE`; required",
		set: into(func(c *Config) *string { return &c.listener.passwordFile }, parseText)},
	{name: "listen-tls-cert", usage: "show clients the certificate in this PEM `FILE`; required beyond loopback",
		set: into(func(c *Config) *string { return &c.listener.certFile }, parseText)},
	{name: "listen-tls-key", usage: "the PEM `FILE` with that certificate's key",
		set: into(func(c *Config) *string { return &c.listener.keyFile }, parseText)},
	{name: "listen-max-connections", usage: "take at most `N` clients at once", fallback: fmt.Sprint(serve.DefaultMaxConnections),
		set: into(func(c *Config) *int { return &c.listener.MaxConnections }, between(1, 10_000))},
	{name: "listen-idle-timeout", usage: "drop a client that is silent for this `TIME`, also within an upload", fallback: strings.TrimSuffix(serve.DefaultIdleTimeout.String(), "0s"),
		set: into(func(c *Config) *time.Duration { return &c.listener.IdleTimeout }, parseIdleTimeout)},
}

// serveSettings leave out how files are read, which each statement says, and what must be meant for one run.
var serveSettings = slices.Concat(listenSettings, commonSettings, connectionSettings, binlogSettings, fieldSettings, limitSettings,
	settingsNamed(readingSettings, "where", "timezone"), zoneSettings, tableSettings, routingSettings, maskingSettings, resourceSettings,
	settingsNamed(stagingSettings, "max-rejects", "row-order", "chunk-size", "memory", "compression", "threads", "tmp-dir"),
	settingsNamed(loadSettings, "view", "no-create", "no-index", "on-duplicate", "overwrite-absent", "keep", "skip-routing-check", "unique-per-shard", "retry-for"),
	[]*setting{cleanSetting, replaceKeySetting, stopMaskingSetting})

// These defaults of --memory and --threads keep serve within 256 MiB.
const (
	serveMemory      = 48 << 20
	mostServeThreads = 4
)

// parseListenAddress takes HOST:PORT, or only one of the two. Without a host it is on loopback.
func parseListenAddress(value string) (*net.TCPAddr, error) {
	host, port, err := net.SplitHostPort(value)
	if isPort := strings.Trim(value, "0123456789") == ""; isPort {
		host, port = "", value
	} else if err != nil {
		host, port = strings.Trim(value, "[]"), ""
	}
	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), cmp.Or(port, serve.DefaultPort)))
	if err != nil {
		return nil, fmt.Errorf("%w; give an address like 127.0.0.1:3307", err)
	}
	return address, nil
}

func parseIdleTimeout(value string) (time.Duration, error) {
	d, err := parseDuration(value)
	if err == nil && d < time.Second {
		return 0, errors.New("give at least 1s")
	}
	return d, err
}

// Listening completes the options of serve, and reads their files.
func (c *Config) Listening() (serve.Options, error) {
	c.Job.Transform.Memory = cmp.Or(c.Job.Transform.Memory, serveMemory)
	c.Job.Transform.Threads = cmp.Or(c.Job.Transform.Threads, min(runtime.GOMAXPROCS(0), mostServeThreads))
	if rule := findSetting("on-duplicate").lookup(c.flags, c.file); len(rule.values) > 0 && c.Job.Load.OnDuplicate == markers.FailOnDuplicate {
		return serve.Options{}, job.Usagef("%s: serve cannot fail an upload for a duplicate, since other shards may have committed it; "+
			"leave that out, and duplicates are skipped and counted, as by LOAD DATA LOCAL", rule.source)
	}
	options, err := c.listener.options()
	if err != nil {
		return options, job.Usagef("%w", err)
	}
	return options, nil
}

func (l listener) options() (o serve.Options, err error) {
	o = l.Options
	o.MaxConnections, o.IdleTimeout = cmp.Or(o.MaxConnections, serve.DefaultMaxConnections), cmp.Or(o.IdleTimeout, serve.DefaultIdleTimeout)
	if o.Address == nil {
		if o.Address, err = parseListenAddress(serve.DefaultPort); err != nil {
			return o, err
		}
	}
	switch {
	case o.User == "" || l.passwordFile == "":
		return o, errors.New("clients must log in; give --listen-user and --listen-password-file")
	case (l.certFile == "") != (l.keyFile == ""):
		return o, errors.New("give both --listen-tls-cert and --listen-tls-key")
	case l.certFile == "" && !o.Address.IP.IsLoopback():
		return o, fmt.Errorf("--listen %s is beyond loopback, and so needs TLS; give --listen-tls-cert and --listen-tls-key, or listen on 127.0.0.1", o.Address)
	}
	password, err := login.ReadPasswordFile("--listen-password-file", l.passwordFile)
	if o.Password = password.Secret; err != nil || l.certFile == "" {
		return o, err
	}
	certificate, err := tls.LoadX509KeyPair(l.certFile, l.keyFile)
	if err != nil {
		return o, fmt.Errorf("--listen-tls-cert and --listen-tls-key: %w; name a certificate and its key, both in PEM", err)
	}
	o.Certificate = &certificate
	return o, nil
}
