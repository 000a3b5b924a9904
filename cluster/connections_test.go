package cluster

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log/slog"
	"math/big"
	"net"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/remote"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/cluster/wire"
)

// startRelay passes connections on to an address. cut closes those that it has.
func startRelay(t *testing.T, to string) (address string, cut func()) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	var mu sync.Mutex
	var open []net.Conn
	cut = func() {
		mu.Lock()
		defer mu.Unlock()
		for _, conn := range open {
			_ = conn.Close()
		}
	}
	t.Cleanup(func() { _ = listener.Close(); cut() })
	go func() {
		for {
			in, err := listener.Accept()
			if err != nil {
				return
			}
			out, err := net.Dial("tcp", to)
			if err != nil {
				_ = in.Close()
				continue
			}
			mu.Lock()
			open = append(open, in, out)
			mu.Unlock()
			go func() { _, _ = io.Copy(in, out); _ = in.Close() }()
			go func() { _, _ = io.Copy(out, in); _ = out.Close() }()
		}
	}()
	return listener.Addr().String(), cut
}

func TestALostRequestIsNotSentAgain(t *testing.T) {
	t.Parallel()
	memberAddress, callerAddress := unusedAddress(), unusedAddress()
	toMember, cutRequests := startRelay(t, memberAddress)
	toCaller, cutReplies := startRelay(t, callerAddress)
	start(t, Config{Listen: memberAddress, Advertise: toMember, VMs: service()})
	vm := start(t, Config{Listen: callerAddress, Advertise: toCaller}).Kind(kind).At(toMember)
	for i, cut := range []func(){cutRequests, cutReplies} {
		counter, blocked := ask(t, vm, newCounter(0)).handle(t), begin(t, vm, static("block"))
		awaitValue(t, vm, static("entries"), int32(i+1))
		cut()
		blocked().failsWith(t, ErrDisconnected)
		ask(t, vm, static("open")).is(t, nil)
		awaitValue(t, vm, static("liveCounters"), int64(0))
		ask(t, vm, on(counter, "next")).failsWith(t, ErrStale)
		ask(t, vm, static("entries")).is(t, int32(i+1))
	}
}

func TestCloseFinishesRequests(t *testing.T) {
	t.Parallel()
	entered, proceed := make(chan struct{}), make(chan struct{})
	member, vm := pair(t, troupe.WithNative("Service", "await", func() int32 { close(entered); <-proceed; return 7 }))
	counter, running := ask(t, vm, newCounter(0)).handle(t), begin(t, vm, static("await"))
	<-entered
	closed := make(chan error)
	go func() { closed <- member.Close(t.Context()) }()
	eventually(t, "requests are turned away", func() bool { return errors.Is(ask(t, vm, static("entries")).err, ErrUnreachable) })
	close(proceed)
	running().is(t, int32(7))
	got(0, <-closed).is(t, 0)

	// Another process at the same address knows nothing of the first one's handles.
	start(t, Config{Listen: member.Address(), VMs: service()})
	awaitValue(t, vm, static("entries"), int32(0))
	ask(t, vm, newCounter(5)).handle(t)
	ask(t, vm, on(counter, "next")).failsWith(t, ErrStale)

	blocked := begin(t, vm, static("block"))
	awaitValue(t, vm, static("entries"), int32(1))
	ask(t, start(t, Config{}).Kind("absent").At(member.Address()), static("enter")).fails(t, "the node has no such VM")
	got(0, vm.node.Close(t.Context())).is(t, 0)
	blocked().failsWith(t, ErrDisconnected)
	ask(t, vm, static("enter")).failsWith(t, troupe.ErrClosed)
}

func TestPlainRemotingReachesAVM(t *testing.T) {
	t.Parallel()
	member, vm := pair(t, troupe.WithInterrupt())
	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }))
	remoting := remote.NewRemote(system, remote.Configure("127.0.0.1", 0))
	remoting.Start()
	defer remoting.Shutdown(false)
	pid := actor.NewPID(member.Address(), "troupe/vm/"+kind)
	send := func(r *wire.Request) *wire.Reply {
		return must(system.Root.RequestFuture(pid, r, time.Minute).Result()).(*wire.Reply)
	}
	call := func(method string) *wire.Request {
		return &wire.Request{Body: &wire.Request_CallStatic{CallStatic: &wire.CallStatic{Class: "Service", Method: method}}}
	}
	failure := func(r *wire.Request) outcome { return got(0, decodeError(send(r).GetError())) }

	system.Root.Stop(pid)
	system.Root.Poison(pid)
	got(send(call("enter")).GetValue().GetInt(), nil).is(t, int32(1))
	failure(call("unlisted")).fails(t, "names no caller")
	failure(new(wire.Request)).fails(t, "the request is empty")

	numbered := call("enter")
	numbered.Id, numbered.Caller = 1, callerOf(system.Root.Spawn(actor.PropsFromFunc(func(actor.Context) {})))
	numbered.Session = send(numbered).GetSession()
	failure(numbered).fails(t, "refused as a repeat")
	// A handle of another session means nothing in this one.
	others := ask(t, vm, newCounter(0)).handle(t)
	failure(&wire.Request{Caller: numbered.GetCaller(), Body: &wire.Request_Call{Call: &wire.Call{Target: others.name.id, Method: "next"}}}).failsWith(t, ErrStale)
	numbered.Id = 3
	failure(numbered).failsWith(t, ErrUnreachable)
	ask(t, vm, static("entries")).is(t, int32(2))

	timed := call("sleep")
	timed.TimeoutNanos = int64(50 * time.Millisecond)
	failure(timed).failsWith(t, context.DeadlineExceeded)

	// Each of these makes the library panic.
	conn := must(grpc.NewClient(member.Address(), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy()))
	defer conn.Close()
	got(remote.NewRemotingClient(conn).ListProcesses(t.Context(), new(remote.ListProcessesRequest))).fails(t, "Unimplemented")
	for _, types := range [][]string{nil, {"no.Such"}} {
		stream := must(remote.NewRemotingClient(conn).Receive(t.Context()))
		batch := &remote.MessageBatch{TypeNames: types, Targets: []*actor.PID{pid}, Envelopes: []*remote.MessageEnvelope{{}}}
		must(0, stream.Send(&remote.RemoteMessage{MessageType: &remote.RemoteMessage_MessageBatch{MessageBatch: batch}}))
		got(stream.Recv()).fails(t, "malformed")
	}
	ask(t, vm, on(others, "next")).is(t, int32(1))
}

// selfSigned returns a config that has a certificate for 127.0.0.1, and trusts only that.
func selfSigned() *tls.Config {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	encoded := must(x509.CreateCertificate(nil, template, template, public, private))
	roots := x509.NewCertPool()
	roots.AddCert(must(x509.ParseCertificate(encoded)))
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{encoded}, PrivateKey: private}}, RootCAs: roots}
}

func TestMutualTLS(t *testing.T) {
	t.Parallel()
	trusted, stranger := selfSigned(), selfSigned()
	member := start(t, Config{TLS: trusted, VMs: service()})
	enter := func(security *tls.Config) outcome {
		return ask(t, start(t, Config{TLS: security}).Kind(kind).At(member.Address()), static("enter"))
	}
	enter(nil).failsWith(t, ErrUnreachable)
	enter(stranger).fails(t, "certificate")
	// The member itself refuses a client that trusts it, but has a certificate of its own or none.
	for _, certificates := range [][]tls.Certificate{stranger.Certificates, nil} {
		conn := must(tls.Dial("tcp", member.Address(), &tls.Config{Certificates: certificates, RootCAs: trusted.RootCAs, NextProtos: []string{"h2"}}))
		got(conn.Read(make([]byte, 1))).fails(t, "remote error: tls:")
		_ = conn.Close()
	}
	enter(trusted).is(t, int32(1))
}

func TestStartRefuses(t *testing.T) {
	t.Parallel()
	// This names a port that the test holds, by an address that is not loopback. So nothing is exposed if a check fails.
	held := must(net.Listen("tcp", "127.0.0.1:0"))
	defer held.Close()
	elsewhere := strings.Replace(held.Addr().String(), "127.0.0.1", "0.0.0.0", 1)
	security := selfSigned()
	for reason, c := range map[string]Config{
		"set Config.TLS for mutual TLS":    {Listen: elsewhere},
		`"0.0.0.0" is not a loopback`:      {Advertise: elsewhere},
		"by https://":                      {Etcd: []string{elsewhere}},
		"Config.Etcd: ":                    {Etcd: []string{"no port"}},
		"Config.Listen: ":                  {Listen: "no port"},
		"address already in use":           {Listen: held.Addr().String()},
		"needs this node's certificate":    {TLS: &tls.Config{RootCAs: security.RootCAs}},
		"needs Config.TLS.RootCAs":         {TLS: &tls.Config{Certificates: security.Certificates}},
		"neither InsecureSkipVerify":       {TLS: &tls.Config{Certificates: security.Certificates, RootCAs: security.RootCAs, InsecureSkipVerify: true}},
		"lists no classes":                 {VMs: []VM{{Kind: "a"}}},
		"not the name of one class":        {VMs: []VM{{Kind: "a", Classes: []string{"java.util.*"}}}},
		"two VMs have the kind":            {VMs: append(service(), service()...)},
		`the VM of kind "service": troupe`: {VMs: service(troupe.WithOptions("-Xnonsense"))},
	} {
		c.Logger = slog.New(slog.DiscardHandler)
		got(Start(t.Context(), c)).fails(t, reason)
	}
	got(Start(limited(t, 100*time.Millisecond), Config{Etcd: []string{held.Addr().String()}})).failsWith(t, context.DeadlineExceeded)
	caller := start(t, Config{}).Kind(kind)
	ask(t, caller.At(elsewhere), static("enter")).fails(t, "not a loopback address")
	ask(t, caller, static("enter")).fails(t, "needs Kind.At")
}

func TestOtherHostsLinkNoCluster(t *testing.T) {
	t.Parallel()
	const module = "github.com/troupe-vm/troupe"
	linked := func(packages ...string) string {
		return string(must(exec.Command("go", append([]string{"list", "-deps"}, packages...)...).Output()))
	}
	plain, clustered := linked(module, module+"/actors"), linked(module+"/cluster")
	for _, tree := range []string{"google.golang.org/grpc", "go.etcd.io", "protoactor-go/remote", "protoactor-go/cluster", module + "/cluster", module + "/internal/membership"} {
		if strings.Contains(plain, tree) || !strings.Contains(clustered, tree) {
			t.Errorf("%s should be linked by a host of a cluster, and by no other", tree)
		}
	}
}
