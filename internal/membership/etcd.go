package membership

// Each member has a key in etcd, under a lease that it keeps alive, and watches the others' keys.
// The key has its address, and the value its kinds. A client only watches.
//
// Proto.Actor has such a provider too, but with it a member that has once lost its lease is out for good:
// a cluster blocks the ID of every member that leaves, and that provider keeps one ID for the life of the
// process. Here the ID is the lease's, so a member that comes back is a new one at the old address.

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/cluster"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
)

const (
	leaseTime   = 3 * time.Second
	rejoinPause = time.Second
)

var errLeaseLost = errors.New("its lease has ended")

// etcdProvider is a cluster.ClusterProvider.
type etcdProvider struct {
	client  *clientv3.Client
	log     *slog.Logger
	folder  string
	cluster *cluster.Cluster
	// joined says that the cluster's topology is up to date, and has this member.
	joined atomic.Bool

	joining context.Context // limits the wait for the first join
	stop    context.CancelFunc
	stopped chan struct{}
}

// StartMember implements cluster.ClusterProvider.
func (p *etcdProvider) StartMember(c *cluster.Cluster) error { return p.start(c, p.holdLease) }

// StartClient implements cluster.ClusterProvider.
func (p *etcdProvider) StartClient(c *cluster.Cluster) error { return p.start(c, p.watchOnly) }

// start returns once the cluster has been joined for the first time.
func (p *etcdProvider) start(c *cluster.Cluster, stay func(ctx context.Context, onJoin func()) error) error {
	ctx, stop := context.WithCancel(context.Background())
	p.cluster, p.stop, p.stopped = c, stop, make(chan struct{})
	first := make(chan struct{}, 1)
	go p.run(ctx, stay, first)
	select {
	case <-first:
		return nil
	case <-p.joining.Done():
		return context.Cause(p.joining)
	}
}

// Shutdown tells etcd, so that the others need not wait for the lease to end.
func (p *etcdProvider) Shutdown(bool) error {
	p.stop()
	<-p.stopped
	return p.client.Close()
}

// run joins again and again, until ctx ends.
func (p *etcdProvider) run(ctx context.Context, stay func(context.Context, func()) error, joins chan<- struct{}) {
	defer close(p.stopped)
	for {
		err := stay(ctx, func() {
			p.log.Info("joined the cluster")
			select {
			case joins <- struct{}{}:
			default:
			}
		})
		if ctx.Err() != nil {
			return
		}
		p.log.Warn("out of the cluster", "error", err)
		select {
		case <-time.After(rejoinPause):
		case <-ctx.Done():
			return
		}
	}
}

// holdLease is a member for as long as one lease lasts, and returns what has ended that.
func (p *etcdProvider) holdLease(ctx context.Context, onJoin func()) error {
	granting, cancel := context.WithTimeout(ctx, leaseTime)
	lease, err := p.client.Grant(granting, int64(leaseTime/time.Second))
	cancel()
	if err != nil {
		return err
	}
	defer p.revoke(lease.ID)
	session, err := concurrency.NewSession(p.client, concurrency.WithLease(lease.ID), concurrency.WithContext(ctx))
	if err != nil {
		return err
	}
	defer session.Orphan()
	defer p.joined.Store(false)

	kinds, err := json.Marshal(p.cluster.GetClusterKinds())
	if err != nil {
		return err
	}
	_, err = p.client.Put(session.Ctx(), p.prefix()+p.cluster.ActorSystem.Address(), string(kinds), clientv3.WithLease(lease.ID))
	for err == nil {
		err = p.follow(session.Ctx(), lease.ID, onJoin)
	}
	if session.Ctx().Err() != nil {
		return errLeaseLost
	}
	return err
}

// watchOnly follows the members until that fails.
func (p *etcdProvider) watchOnly(ctx context.Context, onJoin func()) (err error) {
	defer p.joined.Store(false)
	for err == nil {
		err = p.follow(ctx, clientv3.NoLease, onJoin)
	}
	return err
}

func (p *etcdProvider) prefix() string { return "/" + p.folder + "/" + p.cluster.Config.Name + "/" }

// follow gives the cluster its members, and returns when they have changed.
func (p *etcdProvider) follow(ctx context.Context, own clientv3.LeaseID, onJoin func()) error {
	listing, err := p.client.Get(ctx, p.prefix(), clientv3.WithPrefix())
	if err != nil {
		return err
	}
	var members cluster.Members
	listed := own == clientv3.NoLease
	for _, entry := range listing.Kvs {
		if member, ok := memberAt(strings.TrimPrefix(string(entry.Key), p.prefix()), entry.Value, entry.Lease); ok {
			members, listed = append(members, member), listed || clientv3.LeaseID(entry.Lease) == own
		}
	}
	if !listed {
		return errLeaseLost
	}
	p.cluster.MemberList.UpdateClusterTopology(members)
	if !p.joined.Swap(true) {
		onJoin()
	}
	watching, cancel := context.WithCancel(clientv3.WithRequireLeader(ctx))
	defer cancel()
	change := <-p.client.Watch(watching, p.prefix(), clientv3.WithPrefix(), clientv3.WithRev(listing.Header.GetRevision()+1))
	return change.Err()
}

func memberAt(address string, kinds []byte, lease int64) (member *cluster.Member, ok bool) {
	host, portText, splitErr := net.SplitHostPort(address)
	port, parseErr := strconv.ParseUint(portText, 10, 16)
	if strings.Contains(host, ":") { // the cluster joins a host and a port with a bare colon
		host = "[" + host + "]"
	}
	member = &cluster.Member{Id: strconv.FormatInt(lease, 16), Host: host, Port: int32(port)}
	return member, errors.Join(splitErr, parseErr, json.Unmarshal(kinds, &member.Kinds)) == nil
}

func (p *etcdProvider) revoke(lease clientv3.LeaseID) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = p.client.Revoke(ctx, lease) // at worst it runs out
}
