package server

import (
	"cmp"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/cluster"
	"github.com/asynkron/protoactor-go/cluster/identitylookup/disthash"
	"github.com/asynkron/protoactor-go/remote"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/jit/internal/replay"
	"github.com/troupe-vm/troupe/jit/server/protocol"
)

// ClusterConfig says how to find other servers.
type ClusterConfig struct {
	Etcd []string // there is no cluster without some
	Name string
	Port int
	// Advertise is the host by which the others reach this one, if that is not the one that it listens on.
	Advertise string
	// RootCerts vouches for the members, and for an etcd that is reached by https.
	RootCerts string
}

const joinTimeout = 10 * time.Second

// membership is a server's membership of a cluster.
type membership struct {
	cluster  *cluster.Cluster
	provider *etcdProvider
	owners   *cluster.Rendezvous
	size     atomic.Int64
}

func (s *Server) inCluster() bool { return s.cluster != nil && s.cluster.provider.joined.Load() }

func (s *Server) clusterSize() int64 {
	if !s.inCluster() {
		return 0
	}
	return s.cluster.size.Load()
}

// ownerOf returns the cache that keeps a key.
func (s *Server) ownerOf(key replay.Key) *actor.PID {
	if s.inCluster() {
		if address := s.cluster.owners.GetByClusterIdentity(cluster.NewClusterIdentity(hex.EncodeToString(key[:]), cacheName)); address != "" {
			return actor.NewPID(address, cacheName)
		}
	}
	return s.cache
}

func (s *Server) joinCluster() error {
	c := s.Cluster
	if len(c.Etcd) == 0 {
		return nil
	}
	security, err := s.clusterTLS()
	if err != nil {
		return err
	}
	peers, err := s.peerConfig(security)
	if err != nil {
		return err
	}
	etcd, err := s.etcdClient(security)
	if err != nil {
		return err
	}
	m := &membership{owners: cluster.NewRendezvous(), provider: &etcdProvider{client: etcd, log: s.Log}}
	s.system.EventStream.Subscribe(func(event any) {
		if topology, ok := event.(*cluster.ClusterTopology); ok {
			m.owners.UpdateMembers(topology.GetMembers())
			m.size.Store(int64(len(topology.GetMembers())))
			s.Log.Info().Int("members", len(topology.GetMembers())).Msg("cluster has changed")
		}
	})
	// Code of one build is of no use to another. The kind only marks the members that have a cache.
	name := fmt.Sprintf("%s-%x", c.Name, protocol.IDOf([]byte(protocol.Build())))
	kind := cluster.NewKind(cacheName, actor.PropsFromFunc(func(actor.Context) {}))
	m.cluster = cluster.New(s.system, cluster.Configure(name, m.provider, disthash.New(), peers, cluster.WithKinds(kind)))
	if err := m.start(); err != nil {
		return errors.Join(err, etcd.Close())
	}
	s.cluster = m
	return nil
}

// start turns the library's panic back into an error.
func (m *membership) start() (err error) {
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("join the cluster: %v", reason)
		}
	}()
	m.cluster.StartMember()
	return nil
}

// clusterTLS has members check one another, since any of them can put code in the cache.
// So the roots that vouch for clients will not do.
func (s *Server) clusterTLS() (*tls.Config, error) {
	roots := s.Cluster.RootCerts
	if s.TLS.Cert != "" && roots == "" {
		return nil, errors.New("a cluster with TLS needs --cluster-root-certs, by which its members know one another")
	}
	return protocol.TLS(options.TLSFiles{Key: s.TLS.Key, Cert: s.TLS.Cert, RootCerts: roots})
}

func (s *Server) peerConfig(security *tls.Config) (*remote.Config, error) {
	// The port must be known beforehand, to be advertised.
	probe, err := s.listen(s.Cluster.Port)
	if err != nil {
		return nil, err
	}
	bound := probe.Addr().(*net.TCPAddr)
	if err := probe.Close(); err != nil {
		return nil, err
	}
	if bound.IP.IsUnspecified() && s.Cluster.Advertise == "" {
		return nil, errors.New("a member that listens on every interface needs --cluster-advertise")
	}
	host := cmp.Or(s.Cluster.Advertise, s.Host)
	settings := []remote.ConfigOption{remote.WithAdvertisedHost(net.JoinHostPort(host, strconv.Itoa(bound.Port)))}
	if s.checksUsers() {
		settings = append(settings,
			remote.WithServerOptions(grpc.Creds(s.memberCredentials())),
			remote.WithDialOptions(grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithContextDialer(s.trustedDialer("a member"))))
	} else if s.TLS.Cert != "" {
		settings = append(settings,
			remote.WithServerOptions(grpc.Creds(credentials.NewTLS(security))),
			remote.WithDialOptions(grpc.WithTransportCredentials(credentials.NewTLS(protocol.TrustingSelfSigned(security, "")))))
	}
	listening, _ := strings.CutSuffix(net.JoinHostPort(s.Host, ""), ":")
	config := remote.Configure(listening, bound.Port, settings...)
	config.EndpointWriterBatchSize = 1 // a batch could pass the size of a message
	return config, nil
}

func (s *Server) etcdClient(security *tls.Config) (*clientv3.Client, error) {
	// By default, gRPC waits up to two minutes between attempts to connect.
	retries := grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: joinTimeout}
	retries.Backoff.MaxDelay = leaseTime
	config := clientv3.Config{
		Endpoints: s.Cluster.Etcd, DialKeepAliveTime: joinTimeout, DialKeepAliveTimeout: joinTimeout,
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(retries)}, Logger: zap.NewNop(),
	}
	// The client reaches every endpoint as it does the first.
	secure := strings.HasPrefix(s.Cluster.Etcd[0], "https://")
	if secure {
		config.TLS = cmp.Or(security, new(tls.Config))
	} else if !s.Insecure {
		config.DialOptions = append(config.DialOptions, grpc.WithContextDialer(s.trustedDialer("etcd")))
	}
	for _, endpoint := range s.Cluster.Etcd {
		if strings.HasPrefix(endpoint, "https://") != secure {
			return nil, errors.New("--cluster-etcd: every endpoint must have https://, or none")
		} else if secure {
			continue
		}
		host, _, err := net.SplitHostPort(strings.TrimPrefix(endpoint, "http://"))
		if err != nil {
			return nil, fmt.Errorf("--cluster-etcd: %w", err)
		}
		if s.allowPlain(host) != nil {
			return nil, fmt.Errorf("etcd at %s is not on loopback: reach it by https://, or give --insecure", endpoint)
		}
	}
	return clientv3.New(config)
}

func (m *membership) leave() {
	_ = m.provider.Shutdown(true) // the process is about to end
	m.cluster.Shutdown(false)
}
