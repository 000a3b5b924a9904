package options

import (
	"cmp"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"
)

// JITServerPort is the usual one.
const JITServerPort = 38400

// JITServer says where the optimizer runs, if not in the VM.
type JITServer struct {
	Used     bool
	Required bool     // it is fatal if no server can compile
	Hosts    []string // each with or without a port
	Port     int
	Timeout  time.Duration
	Cache    Choice
	TLS      TLSFiles
	Insecure bool // a server without TLS may be another user's, or on another host
}

// TLSFiles names PEM files.
type TLSFiles struct{ Key, Cert, RootCerts string }

// Choice is a switch that is on, off or not given.
type Choice uint8

// The choices.
const (
	Unsaid Choice = iota
	Yes
	No
)

// ChoiceOf returns Yes or No.
func ChoiceOf(on bool) Choice {
	if on {
		return Yes
	}
	return No
}

// Addresses returns at least one host and port.
func (j *JITServer) Addresses() (addresses []string) {
	hosts := j.Hosts
	if len(hosts) == 0 {
		hosts = []string{"localhost"}
	}
	for _, host := range hosts {
		if _, _, err := net.SplitHostPort(host); err != nil {
			host = net.JoinHostPort(strings.Trim(host, "[]"), strconv.Itoa(cmp.Or(j.Port, JITServerPort)))
		}
		addresses = append(addresses, host)
	}
	return addresses
}

func jitServerFlags() []flag {
	file := func(field func(*TLSFiles) *string) setter {
		return func(o *Options, path string) error {
			if *field(&o.JITServer.TLS) = path; path == "" {
				return errors.New("want a file")
			}
			return nil
		}
	}
	return []flag{
		vmFlag("-XX:±UseJITServer", "have a troupe-jitserver optimize, and optimize here only when it cannot",
			switchOf(func(o *Options) *bool { return &o.JITServer.Used })),
		vmFlag("-XX:±RequireJITServer", "use a server, and end with an error when it cannot", switchOf(func(o *Options) *bool { return &o.JITServer.Required })),
		vmFlag("-XX:JITServerAddress=<hosts>", "the servers, as host or host:port, separated by commas (default localhost)", func(o *Options, hosts string) error {
			if o.JITServer.Hosts = strings.FieldsFunc(hosts, func(r rune) bool { return r == ',' || r == ' ' }); len(o.JITServer.Hosts) == 0 {
				return errors.New("want a host")
			}
			return nil
		}),
		vmFlag("-XX:JITServerPort=<port>", "the port of those that have none (default 38400)", func(o *Options, text string) error {
			port, err := strconv.ParseUint(text, 10, 16)
			o.JITServer.Port = int(port)
			if err != nil || port == 0 {
				return errors.New("want a port from 1 to 65535")
			}
			return nil
		}),
		vmFlag("-XX:JITServerTimeout=<ms>", "give up on a server that is silent for so long (default 10000)", func(o *Options, text string) error {
			milliseconds, err := parseInt(text, 1)
			o.JITServer.Timeout = time.Duration(milliseconds) * time.Millisecond
			return err
		}),
		vmFlag("-XX:±JITServerUseAOTCache", "ask for code that other clients have had compiled, or refuse it", func(o *Options, sign string) error {
			o.JITServer.Cache = ChoiceOf(sign != "-")
			return nil
		}),
		vmFlag("-XX:±JITServerInsecure", "without TLS, also take code from another user or another host",
			switchOf(func(o *Options) *bool { return &o.JITServer.Insecure })),
		vmFlag("-XX:JITServerSSLRootCerts=<file>", "use TLS, and trust the certificates in this PEM file", file(func(f *TLSFiles) *string { return &f.RootCerts })),
		vmFlag("-XX:JITServerSSLCert=<file>", "show the server this certificate", file(func(f *TLSFiles) *string { return &f.Cert })),
		vmFlag("-XX:JITServerSSLKey=<file>", "the private key of that certificate", file(func(f *TLSFiles) *string { return &f.Key })),
	}
}
