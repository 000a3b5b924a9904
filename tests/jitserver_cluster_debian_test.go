//go:build debian

package tests

import (
	"fmt"
	"os/exec"
	"syscall"
	"testing"
)

func (s *jitServer) awaitMembers(n float64) {
	s.t.Helper()
	s.eventually(fmt.Sprint(n, " members"), func() bool { return s.metric("cluster_members") == n })
}

func (s *jitServer) awaitHealth(want string) {
	s.t.Helper()
	probe := "http://" + s.await(`"address":"([^"]*)".*serving health`)
	s.eventually("its health to be "+want, func() bool { return s.get(probe) == want+"\n" })
}

func startEtcd(t *testing.T) (etcd *daemon, address string) {
	t.Helper()
	path, err := exec.LookPath("etcd")
	if err != nil {
		t.Fatal("this test needs etcd: install Debian's etcd-server, or conda-forge's etcd")
	}
	client, peer := unusedAddress(t), "http://"+unusedAddress(t)
	etcd = startDaemon(t, path, "--data-dir", t.TempDir(), "--listen-client-urls", "http://"+client, "--advertise-client-urls", "http://"+client,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	etcd.await("ready to serve client requests")
	return etcd, client
}

func (s served) work(t *testing.T, address string, flags ...string) {
	t.Helper()
	c := s.client(t, address, "2", append(flags, required)...)
	c.ask("folded", "4500 0")
	c.ask("rated", "9000")
	c.ask("joined", "2000")
	c.finish(0)
}

func TestDebianJITServerCluster(t *testing.T) {
	t.Parallel()
	s := buildServed(t)
	_, address := startEtcd(t)
	asMember, trust := s.certificate(t, "member")
	flags := append(asMember, sharing, "--cluster-etcd="+address, "--cluster-root-certs="+s.path("member.crt"))
	first, second := startJITServer(t, flags...), startJITServer(t, flags...)
	first.awaitMembers(2)
	second.awaitMembers(2)
	s.work(t, first.address, trust)
	s.work(t, second.address, trust)
	if second.metric("compilations_total") != 0 || second.metric("cache_hits_total") == 0 {
		t.Errorf("the second server has not used the first's work:\n%s", second.log())
	}
	first.signal(syscall.SIGKILL)
	s.work(t, first.address+","+second.address, trust)
	second.awaitMembers(1)
	s.work(t, second.address, trust)
	compiled := second.metric("compilations_total")
	s.work(t, second.address, trust)
	if second.metric("compilations_total") != compiled {
		t.Errorf("the survivor does not cache:\n%s", second.log())
	}
	second.signal(syscall.SIGTERM)
	second.finish(0)
}

func TestDebianJITServerRejoinsItsCluster(t *testing.T) {
	t.Parallel()
	s := buildServed(t)
	etcd, address := startEtcd(t)
	first, second := startJITServer(t, sharing, "--cluster-etcd="+address), startJITServer(t, sharing, "--cluster-etcd="+address)
	first.awaitMembers(2)

	second.pause()
	first.awaitMembers(1)
	second.signal(syscall.SIGCONT)
	first.awaitMembers(2)
	second.await("out of the cluster")
	second.awaitHealth("ok")

	etcd.pause()
	first.awaitHealth("out of the cluster")
	second.awaitHealth("out of the cluster")
	s.work(t, first.address, "-XX:-JITServerUseAOTCache")
	etcd.signal(syscall.SIGCONT)
	for _, member := range []*jitServer{first, second} {
		member.awaitHealth("ok")
		member.awaitMembers(2)
	}
	// A fresh constant each time, since an entry may be lost while the old leases run out.
	factor := 1
	second.eventually("code from the other member", func() bool {
		factor++
		compiled := second.metric("compilations_total")
		for _, member := range []*jitServer{first, second} {
			c := s.client(t, member.address, "2", required, fmt.Sprint("-Dfactor=", factor))
			c.ask("folded", fmt.Sprint(4500*factor, " 0"))
			c.finish(0)
		}
		return second.metric("compilations_total") == compiled
	})
}

func TestDebianJITServerChecksItsMembersUsers(t *testing.T) {
	t.Parallel()
	s := buildServed(t)
	_, address := startEtcd(t)
	flags := words(sharing, "--cluster-etcd="+address)
	strict := launchJITServer(t, s.asUser(t, oneUser, jitServerCommand(t)), flags...)
	launchJITServer(t, s.asUser(t, anotherUser, jitServerCommand(t)), append(flags, "--insecure")...)
	// Members gossip, so each connects to the other.
	strict.awaitMembers(2)
	strict.await(`uid 54322.*a connection from a member is refused`)
	strict.await(`uid 54322.*a connection to a member is refused`)
}
