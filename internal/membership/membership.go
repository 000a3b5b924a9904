// Package membership joins a Proto.Actor cluster whose members find one another through etcd.
// The JIT server and package cluster both use it.
package membership

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/cluster"
	"github.com/asynkron/protoactor-go/remote"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

const joinTimeout = 10 * time.Second

// Etcd says how to reach etcd.
type Etcd struct {
	Endpoints []string
	// Folder is the first part of each key, and the cluster's name is the second.
	Folder string
	// TLS is for endpoints that have https://. If it is nil, the system's roots vouch for them.
	TLS *tls.Config
	// AllowPlain is asked about each of the other endpoints, and DialPlain, if not nil, connects to them.
	AllowPlain func(endpoint, host string) error
	DialPlain  func(ctx context.Context, address string) (net.Conn, error)
	Log        *slog.Logger
}

// EndpointError says that Etcd.Endpoints is malformed.
type EndpointError struct{ error }

// Membership is a process's place in a cluster.
type Membership struct {
	Cluster  *cluster.Cluster
	provider *etcdProvider
}

// Join starts remoting and sets config's provider. It returns once the cluster's members are known.
// A process without kinds joins as a client, which the members do not hear of.
func Join(ctx context.Context, system *actor.ActorSystem, etcd Etcd, config *cluster.Config) (*Membership, error) {
	client, err := etcd.client()
	if err != nil {
		return nil, err
	}
	silent := fmt.Errorf("etcd at %s has not answered in %v", strings.Join(etcd.Endpoints, ", "), joinTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, joinTimeout, silent)
	defer cancel()
	m := &Membership{provider: &etcdProvider{client: client, log: etcd.Log, folder: etcd.Folder, joining: ctx}}
	config.ClusterProvider = m.provider
	m.Cluster = cluster.New(system, config)
	start := m.Cluster.StartMember
	if len(config.Kinds) == 0 {
		start = m.Cluster.StartClient
	}
	if err := Catch(start); err != nil {
		if m.provider.cluster == nil { // remoting has not started
			_ = client.Close()
		} else {
			m.Leave()
		}
		return nil, fmt.Errorf("join the cluster: %w", err)
	}
	return m, nil
}

// Catch turns the panic with which Proto.Actor fails to start back into an error.
func Catch(start func()) (err error) {
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case error:
			err = reason
		default:
			err = fmt.Errorf("%v", reason)
		}
	}()
	start()
	return nil
}

// Joined reports whether the topology is up to date, and has this process unless it is a client.
func (m *Membership) Joined() bool { return m.provider.joined.Load() }

// Leave tells etcd and stops remoting. Cluster.Shutdown would panic in a client, which has no gossip.
func (m *Membership) Leave() {
	_ = m.provider.Shutdown(true) // at worst the lease runs out
	m.Cluster.Remote.Shutdown(false)
}

func (e Etcd) client() (*clientv3.Client, error) {
	// By default, gRPC waits up to two minutes between attempts to connect.
	retries := grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: joinTimeout}
	retries.Backoff.MaxDelay = leaseTime
	config := clientv3.Config{
		Endpoints: e.Endpoints, DialKeepAliveTime: joinTimeout, DialKeepAliveTimeout: joinTimeout,
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(retries)}, Logger: zap.NewNop(),
	}
	// The client reaches every endpoint as it does the first.
	secure := strings.HasPrefix(e.Endpoints[0], "https://")
	if secure {
		config.TLS = cmp.Or(e.TLS, new(tls.Config))
	} else if e.DialPlain != nil {
		config.DialOptions = append(config.DialOptions, grpc.WithContextDialer(e.DialPlain))
	}
	for _, endpoint := range e.Endpoints {
		if strings.HasPrefix(endpoint, "https://") != secure {
			return nil, EndpointError{errors.New("every endpoint must have https://, or none")}
		} else if secure {
			continue
		}
		host, _, err := net.SplitHostPort(strings.TrimPrefix(endpoint, "http://"))
		if err != nil {
			return nil, EndpointError{err}
		}
		if err := e.AllowPlain(endpoint, host); err != nil {
			return nil, err
		}
	}
	return clientv3.New(config)
}

// IsLoopback reports whether traffic to a host stays on this machine.
func IsLoopback(host string) (bool, error) {
	address, err := net.ResolveIPAddr("ip", host)
	return err == nil && address.IP.IsLoopback(), err
}

// ErrEveryInterface says that RemoteConfig cannot tell how the others reach this process.
var ErrEveryInterface = errors.New("no address is advertised")

// RemoteConfig configures remoting to listen on a port, or on any if that is 0. The others
// are told to use advertise, which is a host with or without a port, or else host.
func RemoteConfig(host string, port int, advertise string, settings ...remote.ConfigOption) (*remote.Config, error) {
	// The port must be known beforehand, to be advertised.
	probe, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	bound := probe.Addr().(*net.TCPAddr)
	if err := probe.Close(); err != nil {
		return nil, err
	}
	if bound.IP.IsUnspecified() && advertise == "" {
		return nil, ErrEveryInterface
	}
	if _, _, err := net.SplitHostPort(advertise); err != nil {
		advertise = net.JoinHostPort(cmp.Or(advertise, host), strconv.Itoa(bound.Port))
	}
	listening, _ := strings.CutSuffix(net.JoinHostPort(host, ""), ":")
	config := remote.Configure(listening, bound.Port, settings...)
	config.AdvertisedHost = advertise
	config.EndpointWriterBatchSize = 1 // a batch could pass the size of a message
	return config, nil
}
