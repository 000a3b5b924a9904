package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/host"
	"github.com/troupe-vm/troupe/jit/server"
)

func defaults() server.Config {
	return server.Config{
		Host: "127.0.0.1", Port: options.JITServerPort,
		Metrics: server.Endpoint{Port: 38500}, Health: server.Endpoint{Enabled: true, Port: 38600, Optional: true},
		CacheSize: 300 << 20, Cluster: server.ClusterConfig{Name: "troupe"},
		Workers: host.Processors(), MaxClients: 1000, Timeout: 30 * time.Second, IdleTimeout: 10 * time.Minute,
		Log: zerolog.New(os.Stderr).Level(zerolog.InfoLevel).With().Timestamp().Logger(),
	}
}

func between(least, most int, store func(int)) func(string) error {
	return func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil || n < least || n > most {
			return fmt.Errorf("want a whole number from %d to %d", least, most)
		}
		store(n)
		return nil
	}
}

// flagsOf names OpenJ9's options as they are spelled, so -XX:+Name and -XX:-Name are two flags.
func flagsOf(c *server.Config) *flag.FlagSet {
	const mostPort, mostCount = 1<<16 - 1, 1<<31 - 1
	set := flag.NewFlagSet("troupe-jitserver", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	port := func(name, help string, to *int) {
		set.Func(name, fmt.Sprintf("%s; 0 picks a free `port` (default %d)", help, *to), between(0, mostPort, func(n int) { *to = n }))
	}
	count := func(name, help string, to *int) {
		set.Func(name, fmt.Sprintf("%s (default %d)", help, *to), between(1, mostCount, func(n int) { *to = n }))
	}
	milliseconds := func(name, help string, to *time.Duration) {
		set.Func(name, fmt.Sprintf("%s (default %d)", help, to.Milliseconds()), between(1, mostCount, func(n int) { *to = time.Duration(n) * time.Millisecond }))
	}
	toggle := func(name, on, off string, store func(bool)) {
		set.BoolFunc("XX:+"+name, on, func(string) error { store(true); return nil })
		set.BoolFunc("XX:-"+name, off, func(string) error { store(false); return nil })
	}

	set.StringVar(&c.Host, "XX:JITServerAddress", c.Host, "listen on this `host` (default 127.0.0.1)")
	port("XX:JITServerPort", "listen here for clients", &c.Port)
	milliseconds("XX:JITServerTimeout", "drop a client that takes so many `ms` to answer", &c.Timeout)
	set.StringVar(&c.TLS.Key, "XX:JITServerSSLKey", "", "use TLS, with the private key in this PEM `file`")
	set.StringVar(&c.TLS.Cert, "XX:JITServerSSLCert", "", "and the certificate in this `file`")
	set.StringVar(&c.TLS.RootCerts, "XX:JITServerSSLRootCerts", "", "take only clients with a certificate that this `file` vouches for")
	toggle("JITServerInsecure", "without TLS, also talk to other users and other hosts", "do not (the default)", func(on bool) { c.Insecure = on })
	set.BoolVar(&c.Insecure, "insecure", false, "the same as -XX:+JITServerInsecure")

	toggle("JITServerUseAOTCache", "share code between all clients but those that refuse", "share no code", func(on bool) { c.Cache = options.ChoiceOf(on) })
	set.StringVar(&c.CacheDir, "XX:JITServerAOTCacheDir", "", "keep the cache in this `folder` too, across restarts")
	set.Func("XX:JITServerAOTmx", "the largest `size` of the cache (default 300m)", func(text string) (err error) {
		c.CacheSize, err = options.ParseSize(text)
		return err
	})

	toggle("JITServerMetrics", "serve /metrics for Prometheus", "do not (the default)", func(on bool) { c.Metrics.Enabled = on })
	port("XX:JITServerMetricsPort", "serve /metrics here", &c.Metrics.Port)
	toggle("JITServerHealthProbes", "answer health probes (the default)", "do not", func(on bool) { c.Health.Enabled = on })
	port("XX:JITServerHealthProbePort", "answer health probes here", &c.Health.Port)

	set.Func("cluster-etcd", "share the cache with the servers that meet at these etcd `endpoints`, separated by commas", func(text string) error {
		c.Cluster.Etcd = strings.Split(text, ",")
		return nil
	})
	set.StringVar(&c.Cluster.Name, "cluster-name", c.Cluster.Name, "the cluster's `name` in etcd (default troupe)")
	port("cluster-port", "listen here for other servers", &c.Cluster.Port)
	set.StringVar(&c.Cluster.Advertise, "cluster-advertise", "", "the `host` by which other servers reach this one")
	set.StringVar(&c.Cluster.RootCerts, "cluster-root-certs", "", "the `file` that vouches for other servers, and for etcd")

	count("workers", "run so `many` compilations at once", &c.Workers)
	count("max-clients", "take so `many` clients", &c.MaxClients)
	milliseconds("idle-timeout", "drop a client that makes no request for so many `ms`", &c.IdleTimeout)
	set.BoolVar(&c.DumpFaults, "dump-faults", false, "log the graph after each pass when the optimizer fails")
	set.BoolFunc("verbose", "log each client and each compilation", func(string) error {
		c.Log = c.Log.Level(zerolog.DebugLevel)
		return nil
	})
	return set
}

func parse(args []string) (server.Config, error) {
	c := defaults()
	set := flagsOf(&c)
	if err := set.Parse(args); err != nil {
		return c, err
	}
	if set.NArg() > 0 {
		return c, fmt.Errorf("%q is no option", set.Arg(0))
	}
	if c.Host == "" {
		return c, errors.New("-XX:JITServerAddress needs a host; 0.0.0.0 is every interface")
	}
	set.Visit(func(f *flag.Flag) { c.Health.Optional = c.Health.Optional && !strings.Contains(f.Name, "HealthProbe") })
	return c, nil
}

func usage() string {
	var text strings.Builder
	text.WriteString("Usage: troupe-jitserver [options]\n\nCompiles for VMs that are started with -XX:+UseJITServer.\n\n")
	flagsOf(new(defaults())).VisitAll(func(f *flag.Flag) {
		value, help := flag.UnquoteUsage(f)
		spelling := "--" + f.Name
		if strings.HasPrefix(f.Name, "XX:") {
			spelling = spelling[1:]
		}
		if value != "" {
			spelling += "=<" + value + ">"
		}
		fmt.Fprintf(&text, "  %s\n        %s\n", spelling, help)
	})
	return text.String()
}
