// Package cluster runs VMs on many machines, as kinds in a Proto.Actor cluster over etcd.
//
//	member, err := cluster.Start(ctx, cluster.Config{Etcd: endpoints, VMs: []cluster.VM{{
//		Kind: "pdf", Classes: []string{"com.example.Pages"}, Options: []troupe.Option{troupe.WithClassPath("app.jar")},
//	}}})
//
//	caller, err := cluster.Start(ctx, cluster.Config{Etcd: endpoints})
//	pages, err := caller.Kind("pdf").Request(ctx, &actors.CallStatic{Class: "com.example.Pages", Method: "count", Args: []any{file}})
//
// The requests, results and events are those of package actors. Package wire has their protobuf forms.
// Each request gets one result or error, and one that may have started is never sent again.
// Callers reach only the classes that a member lists, and off loopback every node needs mutual TLS.
package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"
	protocluster "github.com/asynkron/protoactor-go/cluster"
	"github.com/asynkron/protoactor-go/remote"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/internal/membership"
)

// Config describes a node. With VMs it is a member, and without them only a caller.
type Config struct {
	// Etcd has the endpoints through which nodes find the members, as "host:port" on loopback or
	// "https://host:port". Without any, the node has remoting alone, and callers use [Kind.At].
	Etcd []string
	// Name keeps clusters that share an etcd apart. The default is "default".
	Name string
	// Listen is the node's "host:port". A caller needs one too, since replies come on a
	// connection of their own. The default is "127.0.0.1:0", which is any free port.
	Listen string
	// Advertise is the "host" or "host:port" by which other nodes reach this one, if that is not Listen.
	Advertise string
	// TLS is required unless all nodes are on loopback. Its certificate must name the advertised host, and
	// serves as both a client's and a server's. Every peer must have one that RootCAs vouches for.
	TLS *tls.Config
	// EtcdTLS is for endpoints that have https://. The default is TLS.
	EtcdTLS *tls.Config
	VMs     []VM
	// Logger gets warnings and errors, with those of Proto.Actor. The default is slog.Default().
	Logger *slog.Logger
}

// VM describes a VM that a member serves. If it ends, as by System.exit, a fresh one takes its place.
type VM struct {
	// Kind is the name by which callers ask for it. Members that have the same kind share its work.
	Kind string
	// Classes are all that callers may use, named as by Class.getName. They can call the constructors
	// and static methods that those declare. On a handle they can call the methods of each listed
	// class or interface that the object is an instance of, except getClass, wait, notify and notifyAll.
	Classes []string
	Options []troupe.Option
}

// Node is one process's place in a cluster. Its methods are safe from any goroutine.
type Node struct {
	system     *actor.ActorSystem
	transport  *transport
	cluster    *protocluster.Cluster // nil without etcd
	leave      func()                // stops remoting
	gateways   []*actor.PID
	dispatcher *actor.PID
	members    atomic.Pointer[memberLists]

	mu      sync.RWMutex // held to post a request, so that each comes before the dispatcher's end
	closed  bool
	closing sync.Once
}

// Start boots the node's VMs, listens, and joins the cluster. The context limits
// only that. The caller must Close the node.
func Start(ctx context.Context, c Config) (*Node, error) {
	n := &Node{leave: func() {}}
	remoting, err := n.configure(c)
	if err != nil {
		return nil, fmt.Errorf("troupe: %w", err)
	}
	log := slog.New(quietHandler{cmp.Or(c.Logger, slog.Default()).Handler(), n.transport.open})
	n.system = actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return log }))
	// Actors that start before remoting need their address too.
	n.system.ProcessRegistry.Address = remoting.AdvertisedHost
	// Futures are numbered from here. From 0, one could get a reply that was meant for an earlier process at this address.
	n.system.ProcessRegistry.SequenceID = rand.Uint64()
	n.members.Store(&memberLists{})
	n.dispatcher = spawnNamed(n.system.Root, "dispatcher", func() actor.Actor { return newDispatcher(n) })

	for _, vm := range c.VMs {
		if err = n.startGateway(ctx, vm); err != nil {
			break
		}
	}
	if err == nil {
		err = n.join(ctx, c, remoting)
	}
	if err != nil {
		return nil, errors.Join(err, n.stop())
	}
	return n, nil
}

func (n *Node) configure(c Config) (*remote.Config, error) {
	if strings.Contains(c.Name, "/") {
		return nil, fmt.Errorf("the cluster's name %q has a slash", c.Name)
	}
	for i, vm := range c.VMs {
		if err := vm.check(); err != nil {
			return nil, err
		} else if slices.ContainsFunc(c.VMs[:i], func(other VM) bool { return other.Kind == vm.Kind }) {
			return nil, fmt.Errorf("two VMs have the kind %q", vm.Kind)
		}
	}
	host, portText, err := net.SplitHostPort(cmp.Or(c.Listen, "127.0.0.1:0"))
	if err != nil {
		return nil, fmt.Errorf("Config.Listen: %w", err)
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, fmt.Errorf("Config.Listen: %q is not a port", portText)
	}
	if n.transport, err = newTransport(c.TLS, func(failure dialFailed) { n.post(failure) }); err != nil {
		return nil, err
	}
	advertised := cmp.Or(c.Advertise, host)
	if withoutPort, _, err := net.SplitHostPort(advertised); err == nil {
		advertised = withoutPort
	}
	if err := cmp.Or(n.transport.allow(host), n.transport.allow(advertised)); err != nil {
		return nil, err
	}
	config, err := membership.RemoteConfig(host, int(port), c.Advertise, n.transport.configure)
	if errors.Is(err, membership.ErrEveryInterface) {
		return nil, errors.New("a node that listens on every interface needs Config.Advertise")
	}
	return config, err
}

func (vm VM) check() error {
	if vm.Kind == "" || strings.Contains(vm.Kind, "/") || validText(vm.Kind) != vm.Kind {
		return fmt.Errorf("%q cannot be a VM's kind, which is a name without a slash", vm.Kind)
	} else if len(vm.Classes) == 0 {
		return fmt.Errorf("the VM of kind %q lists no classes", vm.Kind)
	}
	for _, class := range vm.Classes {
		if class == "" || strings.ContainsAny(class, "*/( ") {
			return fmt.Errorf("the VM of kind %q lists %q, which is not the name of one class", vm.Kind, class)
		}
	}
	return nil
}

func (n *Node) join(ctx context.Context, c Config, remoting *remote.Config) error {
	if len(c.Etcd) == 0 {
		r := remote.NewRemote(n.system, remoting)
		if err := membership.Catch(r.Start); err != nil {
			return fmt.Errorf("troupe: %w", err)
		}
		n.leave = func() { r.Shutdown(false) }
		return nil
	}
	n.system.EventStream.Subscribe(func(event any) {
		if topology, ok := event.(*protocluster.ClusterTopology); ok {
			n.members.Store(listMembers(topology))
			n.post(placeWaiting{})
		}
	})
	config := protocluster.Configure(cmp.Or(c.Name, "default"), nil, placement{n}, remoting,
		protocluster.WithClusterContextProducer(func(*protocluster.Cluster) protocluster.Context { return clusterContext{n} }))
	for _, vm := range c.VMs {
		// The cluster activates nothing: placement finds the actor that is running already.
		config.Kinds[vm.Kind] = protocluster.NewKind(vm.Kind, actor.PropsFromFunc(func(actor.Context) {}))
	}
	m, err := membership.Join(ctx, n.system, membership.Etcd{
		Endpoints: c.Etcd, Folder: "troupe-cluster", TLS: cmp.Or(c.EtcdTLS, c.TLS), Log: n.system.Logger(),
		AllowPlain: func(endpoint, host string) error {
			return requireLoopback(host, "reach etcd at "+endpoint+" by https://")
		},
	}, config)
	if _, ok := errors.AsType[membership.EndpointError](err); ok {
		return fmt.Errorf("troupe: Config.Etcd: %w", err)
	} else if err != nil {
		return fmt.Errorf("troupe: %w", err)
	}
	n.cluster, n.leave = m.Cluster, m.Leave
	return nil
}

// Address returns the "host:port" by which other nodes reach this one.
func (n *Node) Address() string { return n.system.Address() }

// System returns the node's actor system, for the host's own actors. Any node that may connect can send to them.
func (n *Node) System() *actor.ActorSystem { return n.system }

// Cluster returns Proto.Actor's view of the cluster, or nil without etcd. Its Request and RequestFuture
// take the requests of package actors, with the identity as their key, and give an *actors.Result.
// They never retry, whatever their options say.
func (n *Node) Cluster() *protocluster.Cluster { return n.cluster }

// Close leaves the cluster. A member first has its callers turn to the others, and finishes the requests
// that they have sent. If ctx ends before that, Close cuts those short and returns the context's error.
// Then it closes the VMs, as stopping their actors does. This node's own unanswered requests get errors.
func (n *Node) Close(ctx context.Context) (err error) {
	n.closing.Do(func() { err = errors.Join(n.drain(ctx), n.stop()) })
	return err
}

func (n *Node) drain(ctx context.Context) error {
	drained := make(chan struct{}, len(n.gateways))
	for _, gateway := range n.gateways {
		n.system.Root.Send(gateway, drain{sync.OnceFunc(func() { drained <- struct{}{} })})
	}
	for range n.gateways {
		select {
		case <-drained:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (n *Node) stop() error {
	n.mu.Lock()
	n.closed = true
	n.mu.Unlock()
	stopping := []*actor.Future{n.system.Root.PoisonFuture(n.dispatcher)}
	for _, gateway := range n.gateways {
		stopping = append(stopping, n.system.Root.StopFuture(gateway))
	}
	var err error
	for _, future := range stopping {
		err = errors.Join(err, future.Wait())
	}
	n.transport.close()
	n.leave()
	n.system.Shutdown()
	return err
}

// post sends to the dispatcher, and reports false if the node is closed.
func (n *Node) post(message any) bool {
	n.mu.RLock()
	defer n.mu.RUnlock()
	if !n.closed {
		n.system.Root.Send(n.dispatcher, message)
	}
	return !n.closed
}

// ownActors begins the name of each actor of this package.
const ownActors = "troupe/"

func spawnNamed(root *actor.RootContext, name string, producer actor.Producer) *actor.PID {
	pid, err := root.SpawnNamed(actor.PropsFromProducer(producer), ownActors+name)
	if err != nil {
		panic("BUG: " + name + ": " + err.Error())
	}
	return pid
}

// quietHandler leaves out Proto.Actor's account of each connection and actor.
type quietHandler struct {
	slog.Handler
	open context.Context // until the node cuts its own connections
}

func (h quietHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.open.Err() == nil && h.Handler.Enabled(ctx, level)
}

// Handle drops what the library reports whenever a peer leaves, even in good order.
func (h quietHandler) Handle(ctx context.Context, r slog.Record) error {
	if r.Message == "EndpointWriter lost connection" || r.Message == "sendGossipForMember failed" {
		return nil
	}
	return h.Handler.Handle(ctx, r)
}
