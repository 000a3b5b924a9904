package cluster

import (
	"context"
	"slices"

	"github.com/asynkron/protoactor-go/actor"
	protocluster "github.com/asynkron/protoactor-go/cluster"
	"github.com/cespare/xxhash/v2"
)

// memberLists has the sorted addresses of each kind's members. It is replaced, and never changed.
type memberLists map[string][]string

func listMembers(topology *protocluster.ClusterTopology) *memberLists {
	lists := memberLists{}
	for _, member := range topology.GetMembers() {
		for _, kind := range member.GetKinds() {
			lists[kind] = append(lists[kind], member.Address())
		}
	}
	for _, addresses := range lists {
		slices.Sort(addresses)
	}
	return &lists
}

func (n *Node) membersOf(kind string) []string { return (*n.members.Load())[kind] }

// ownerOf chooses by rendezvous hashing, so that a key moves only if its member leaves or a new one takes it.
// Proto.Actor's Rendezvous hashes with FNV, which shares keys unevenly among addresses that differ only at the end.
func ownerOf(key string, addresses []string) (owner string) {
	var best uint64
	for _, address := range addresses {
		if score := xxhash.Sum64String(address + "/" + key); score >= best {
			owner, best = address, score
		}
	}
	return owner
}

// placement is the cluster's IdentityLookup. The library's would start a VM for each identity.
// Here a member has one for each kind, which serves all the identities that hash to that member.
type placement struct{ node *Node }

func (p placement) Get(identity *protocluster.ClusterIdentity) *actor.PID {
	owner := ownerOf(identity.GetIdentity(), p.node.membersOf(identity.GetKind()))
	if owner == "" {
		return nil
	}
	return route{owner, identity.GetKind()}.gateway()
}

func (placement) RemovePid(*protocluster.ClusterIdentity, *actor.PID) {}
func (placement) Setup(*protocluster.Cluster, []string, bool)         {}
func (placement) Shutdown()                                           {}

// clusterContext takes the place of the library's, which sends a request again after a timeout or a dead letter.
type clusterContext struct{ node *Node }

func (c clusterContext) Request(identity, kind string, message any, options ...protocluster.GrainCallOption) (any, error) {
	future, err := c.RequestFuture(identity, kind, message, options...)
	if err != nil {
		return nil, err
	}
	return future.Result()
}

func (c clusterContext) RequestFuture(identity, kind string, message any, options ...protocluster.GrainCallOption) (*actor.Future, error) {
	config := protocluster.NewGrainCallOptions(c.node.cluster)
	for _, option := range options {
		option(config)
	}
	ctx, cancel := context.WithTimeout(context.Background(), config.Timeout)
	future := actor.NewFuture(c.node.system, -1) // the deadline gives a result too
	reply := c.node.replyTo(future.PID())
	c.node.Kind(kind).submit(ctx, message, identity, func(value any, err error) {
		cancel()
		reply(value, err)
	})
	return future, nil
}
