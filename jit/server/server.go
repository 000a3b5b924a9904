// Package server is a JIT server: the optimizer, for many VMs.
//
// Each connection has a client actor, which keeps the facts that its VM has sent, and each
// request a compilation actor under that. One cache actor keeps code for all of them.
// In a cluster each server's cache actor owns a share of the keys.
package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/rs/zerolog"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	"github.com/troupe-vm/troupe/internal/membership"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/jit/server/protocol"
)

// Config says how to serve. The system picks any port that is 0.
type Config struct {
	Host string
	Port int
	TLS  options.TLSFiles
	// Insecure allows other users and other hosts without TLS.
	Insecure bool

	Metrics, Health Endpoint

	Cache     options.Choice
	CacheDir  string
	CacheSize int64

	Cluster ClusterConfig

	Workers, MaxClients int
	// Timeout is how long a client may take to answer, and IdleTimeout how long to make its next request.
	Timeout, IdleTimeout time.Duration
	// DumpFaults logs the graph after each pass of a compilation that fails.
	DumpFaults bool
	Log        zerolog.Logger
}

// Endpoint is a port for HTTP.
type Endpoint struct {
	Enabled bool
	Port    int
	// Optional says that the server goes on without it if the port is taken.
	Optional bool
}

// Server is a running JIT server.
type Server struct {
	Config
	identity string
	address  net.Addr
	system   *actor.ActorSystem
	grpc     *grpc.Server
	sites    []*http.Server
	metrics  *metrics
	cache    *actor.PID
	cluster  *member // nil for a server on its own

	workers         chan struct{} // holds a token for each compilation that is running
	queued, clients atomic.Int64
	draining        context.Context
	drain           context.CancelFunc
}

// Start listens, and serves in the background.
func Start(c Config) (_ *Server, err error) {
	s := &Server{Config: c, identity: rand.Text()[:12], workers: make(chan struct{}, c.Workers)}
	s.draining, s.drain = context.WithCancel(context.Background())
	s.metrics = newMetrics(s)
	if s.grpc, err = s.newTransport(); err != nil {
		return nil, err
	}
	listener, err := s.listen(c.Port)
	if err != nil {
		return nil, err
	}
	s.address, s.system = listener.Addr(), actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(zerolog.NewSlogHandler(c.Log.Level(zerolog.WarnLevel)))
	}))
	for _, start := range []func() error{s.joinCluster, s.startCache, s.startEndpoints} {
		if err := start(); err != nil {
			s.Stop()
			return nil, errors.Join(err, listener.Close())
		}
	}
	s.register()
	go func() { _ = s.grpc.Serve(listener) }()
	c.Log.Info().Stringer("address", s.address).Str("identity", s.identity).Str("build", protocol.Build()).Bool("tls", c.TLS.Cert != "").
		Msg("JITServer is ready to accept incoming requests")
	return s, nil
}

// Address is where clients connect.
func (s *Server) Address() net.Addr { return s.address }

func (s *Server) newTransport() (*grpc.Server, error) {
	const window = 1 << 20
	settings := []grpc.ServerOption{
		grpc.MaxRecvMsgSize(protocol.MaxMessageSize), grpc.MaxSendMsgSize(protocol.MaxMessageSize), grpc.MaxConcurrentStreams(1),
		grpc.InitialWindowSize(window), grpc.InitialConnWindowSize(window), grpc.ConnectionTimeout(s.Timeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionIdle: s.Timeout}), grpc.ForceServerCodecV2(newCodec()),
	}
	config, err := protocol.TLS(s.TLS)
	switch {
	case err != nil:
		return nil, err
	case config == nil:
		err = s.allowPlain(s.Host)
	case s.TLS.Cert == "":
		err = errors.New("-XX:JITServerSSLRootCerts needs -XX:JITServerSSLKey and -XX:JITServerSSLCert")
	default:
		settings = append(settings, grpc.Creds(credentials.NewTLS(config)))
	}
	return grpc.NewServer(settings...), err
}

// allowPlain refuses traffic without TLS that could leave this machine.
func (s *Server) allowPlain(host string) error {
	if s.Insecure {
		return nil
	}
	if local, err := membership.IsLoopback(host); err != nil {
		return err
	} else if !local {
		return fmt.Errorf("%q is not a loopback address, and clients run the code that they are sent: "+
			"give -XX:JITServerSSLKey and -XX:JITServerSSLCert for TLS, or --insecure to go without", host)
	}
	return nil
}

func (s *Server) listen(port int) (net.Listener, error) {
	return net.Listen("tcp", net.JoinHostPort(s.Host, strconv.Itoa(port)))
}

// usesCache reports whether a client shares code: one end must ask for that, and neither refuse it.
func (s *Server) usesCache(client protocol.Wish) bool {
	own := protocol.WishOf(s.Cache)
	return own != protocol.Wish_REFUSED && client != protocol.Wish_REFUSED && cmp.Or(own, client) == protocol.Wish_WANTED
}

// Stop drains: it takes no new work, and gives the compilations that have begun some time to finish.
func (s *Server) Stop() {
	const grace = 10 * time.Second
	s.drain()
	impatience := time.AfterFunc(grace, s.grpc.Stop)
	s.grpc.GracefulStop()
	impatience.Stop()
	if s.cache != nil {
		_ = s.system.Root.PoisonFuture(s.cache).Wait() // it may have files to write
	}
	if s.cluster != nil {
		s.cluster.Leave()
	}
	s.system.Shutdown()
	for _, site := range s.sites {
		_ = site.Close()
	}
}
