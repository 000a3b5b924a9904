package server

import (
	"context"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/cluster"
	"github.com/asynkron/protoactor-go/cluster/identitylookup/disthash"
	"github.com/asynkron/protoactor-go/remote"
	"github.com/rs/zerolog"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/troupe-vm/troupe/internal/membership"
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

// member is a server's place in a cluster.
type member struct {
	*membership.Membership
	owners *cluster.Rendezvous
	size   atomic.Int64
}

func (s *Server) inCluster() bool { return s.cluster != nil && s.cluster.Joined() }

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
	m := &member{owners: cluster.NewRendezvous()}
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
	etcd := membership.Etcd{
		Endpoints: c.Etcd, Folder: "troupe-jitserver", TLS: security, AllowPlain: s.allowPlainEtcd, Log: slog.New(zerolog.NewSlogHandler(s.Log)),
	}
	if !s.Insecure {
		etcd.DialPlain = s.trustedDialer("etcd")
	}
	m.Membership, err = membership.Join(context.Background(), s.system, etcd, cluster.Configure(name, nil, disthash.New(), peers, cluster.WithKinds(kind)))
	if _, ok := errors.AsType[membership.EndpointError](err); ok {
		return fmt.Errorf("--cluster-etcd: %w", err)
	} else if err != nil {
		return err
	}
	s.cluster = m
	return nil
}

func (s *Server) allowPlainEtcd(endpoint, host string) error {
	if s.allowPlain(host) != nil {
		return fmt.Errorf("etcd at %s is not on loopback: reach it by https://, or give --insecure", endpoint)
	}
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
	var settings []remote.ConfigOption
	if s.checksUsers() {
		settings = append(settings,
			remote.WithServerOptions(grpc.Creds(s.memberCredentials())),
			remote.WithDialOptions(grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithContextDialer(s.trustedDialer("a member"))))
	} else if s.TLS.Cert != "" {
		settings = append(settings,
			remote.WithServerOptions(grpc.Creds(credentials.NewTLS(security))),
			remote.WithDialOptions(grpc.WithTransportCredentials(credentials.NewTLS(protocol.TrustingSelfSigned(security, "")))))
	}
	config, err := membership.RemoteConfig(s.Host, s.Cluster.Port, s.Cluster.Advertise, settings...)
	if errors.Is(err, membership.ErrEveryInterface) {
		return nil, errors.New("a member that listens on every interface needs --cluster-advertise")
	}
	return config, err
}
