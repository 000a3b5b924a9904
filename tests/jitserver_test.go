package tests

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/troupe-vm/troupe/jit/server/protocol"
)

const required, sharing = "-XX:+RequireJITServer", "-XX:+JITServerUseAOTCache"

func TestJITServer(t *testing.T) {
	t.Parallel()
	s := buildServed(t)
	for name, test := range map[string]func(*testing.T){
		"absent": s.absent, "killed": s.killed, "paused": s.paused, "changed classes": s.changedClasses, "limits": s.limits,
		"cache": s.cache, "cache folder": s.cacheFolder, "corrupted": s.corrupted, "certificates": s.certificates,
		"crowd": s.crowd, "usage": s.usage, "same code": s.sameCode, "open requests": s.openRequests,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func (s served) absent(t *testing.T) {
	nowhere := unusedAddress(t)
	c := s.client(t, nowhere, "2")
	c.ask("rated", "9000")
	c.await(`Served.rated.* is left to this VM`)
	c.finish(0)

	c = s.client(t, nowhere, "2", required)
	c.finish(1)
	c.await("unavailable: " + nowhere)

	c = s.client(t, nowhere+","+startJITServer(t).address, "2", required)
	c.ask("rated", "9000")
	c.await(`Served.rated.* by a server`)
}

// sameCode goes by size, since addresses differ. A client that waits for each compilation gathers the same profiles either way.
func (s served) sameCode(t *testing.T) {
	sizes := func(address, flag string) []string {
		t.Helper()
		c := s.client(t, address, "2", flag)
		c.ask("folded", "4500 0")
		c.ask("rated", "9000")
		c.ask("load "+s.path("3"), "13500")
		c.finish(0)
		return regexp.MustCompile(`\S+ optimized: \d+ bytes`).FindAllString(c.log(), -1)
	}
	if own, remote := sizes(unusedAddress(t), "-Xnoaot"), sizes(startJITServer(t).address, required); len(own) < 3 || !slices.Equal(own, remote) {
		t.Errorf("the VM makes %q, and a server %q", own, remote)
	}
}

func (s served) killed(t *testing.T) {
	first := startJITServer(t)
	r := startRelay(t, first.address, nil)
	c, strict := s.client(t, r.address, "2"), s.client(t, r.address, "2", required)
	c.await("connected")
	strict.ask("folded", "4500 0")
	c.ask("folded", "4500 0")
	r.during(func() { c.ask("begin joined", "begun") }, func() { first.signal(syscall.SIGKILL); first.finish(-1) })
	c.ask("join", "2000")
	c.ask("rated", "9000")
	c.await("is left to this VM")
	strict.ask("rated", "")
	strict.finish(1)
	strict.await("RequireJITServer: the JIT server is unavailable")

	second := startJITServer(t)
	r.target.Store(second.address)
	c.eventually("the new server to be used", func() bool {
		c.ask("load "+s.path("3"), "13500")
		return second.metric("compilations_total") > 0
	})
	c.finish(0)
}

func (s served) paused(t *testing.T) {
	server := startJITServer(t)
	r := startRelay(t, server.address, nil)
	c, patient := s.client(t, r.address, "2", "-XX:JITServerTimeout=3000"), s.client(t, server.address, "2", required, "-XX:JITServerTimeout=600000")
	c.await("connected")
	patient.await("connected")
	r.during(func() { c.ask("begin joined", "begun") }, server.pause)
	patient.ask("begin rated", "begun")
	c.ask("join", "2000")
	c.ask("rated", "9000")
	c.await("has not answered in time")
	patient.finish(0) // with its request open

	server.signal(syscall.SIGCONT)
	server.signal(syscall.SIGTERM)
	server.finish(0)
}

func (s served) openRequests(t *testing.T) {
	server := startJITServer(t)
	sent := make(chan *protocol.ClientMessage, 1000)
	c := s.client(t, startRelay(t, server.address, func(m *protocol.ClientMessage) { sent <- proto.CloneOf(m) }).address, "2", required, "-XX:JITServerTimeout=600000")
	c.await("connected")
	server.pause()
	c.ask("begin folded", "begun")
	c.ask("begin rated", "begun")
	c.eventually("a greeting, and two requests with no reply between them", func() bool { return len(sent) == 3 })
	server.signal(syscall.SIGCONT)
	c.ask("join", "9000")
	c.await(`Served.folded.* by a server`)
	c.await(`Served.rated.* by a server`)

	// A request that carries only its job stays open until the server's questions are answered.
	hello, request := <-sent, <-sent
	request.GetRequest().Facts, request.GetRequest().UnloadedOrRedefined = request.GetRequest().GetFacts()[:1], false
	stream, hangUp, err := connectTo(t.Context(), server.address)
	check(t, err)
	defer hangUp()
	exchange := func(m *protocol.ClientMessage) error {
		check(t, stream.Send(m))
		_, err := stream.Recv()
		return err
	}
	check(t, exchange(hello))
	for request.Sequence = 1; request.Sequence <= protocol.MaxOpen; request.Sequence++ {
		check(t, exchange(request))
	}
	if err := exchange(request); err == nil || !strings.Contains(err.Error(), "out of turn") {
		t.Errorf("one request too many gives %v", err)
	}
	c.ask("joined", "2000")
	c.finish(0)
}

func (s served) changedClasses(t *testing.T) {
	r := startRelay(t, startJITServer(t).address, nil)
	c := s.client(t, r.address, "2", required, sharing, "-javaagent:"+s.path("agent.jar"))
	c.ask("load "+s.path("2"), "9000")
	r.during(func() { c.ask("begin folded", "begun") }, func() {
		c.ask("unload", "unloaded")
		c.await("Served.folded.* is cancelled")
	})
	c.ask("join", "4500 0")
	c.ask("load "+s.path("3"), "13500")

	r.during(func() { c.ask("begin rated", "begun") }, func() {
		c.ask("redefine "+s.path("3"), "redefined")
		c.await("(?s)folded.* is cancelled.* is cancelled")
	})
	fmt.Fprintln(c.input, "join") // its sum is of both versions
	c.output.Scan()
	c.ask("rated", "13500")
	c.await(`Served.rated.* by a server`)
	c.finish(0)
}

func (s served) limits(t *testing.T) {
	server := startJITServer(t, "--max-clients=1", "--idle-timeout=2000")
	c := s.client(t, server.address, "2", required)
	c.ask("folded", "4500 0")
	server.await("silent for too long")
	c.ask("rated", "9000")
	c.await("(?s)connected.*connected.*Served.rated.* by a server")

	server = startJITServer(t, "--max-clients=1")
	s.client(t, server.address, "2", required).await("connected")
	c = s.client(t, server.address, "2")
	c.ask("rated", "9000")
	c.await("the server is full")

	r := startRelay(t, startJITServer(t).address, func(m *protocol.ClientMessage) { m.GetHello().Build = "another" })
	s.client(t, r.address, "2", required).await(`the client "another"`)
}

func (s served) cache(t *testing.T) {
	server := startJITServer(t)
	run := func(folder, folded, rated string, flags ...string) string {
		t.Helper()
		c := s.client(t, server.address, folder, append(flags, required, sharing)...)
		c.ask("folded", folded)
		c.ask("rated", rated)
		c.ask("joined", "2000")
		c.finish(0)
		return c.log()
	}
	run("2", "4500 0", "9000")
	compiled := server.metric("compilations_total")
	if log := run("2", "4500 0", "9000"); compiled == 0 || server.metric("compilations_total") != compiled || hitsIn(log) != compiled {
		t.Errorf("an identical client is not served from the cache alone:\n%s", log)
	}
	for _, log := range []string{
		run("3", "4500 0", "13500"), run("2", "31500 0", "9000", "-Dfactor=7"), run("2", "6500 0", "9000", "-Dunit=km"), run("2", "4500 1000", "9000", "-ea"),
	} {
		if !strings.Contains(log, "in cached code") {
			t.Errorf("no entry was rejected:\n%s", log)
		}
	}
	run("2", "4500 0", "9000")
}

func (s served) cacheFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "code é")
	restart := func(flags ...string) (compiled, hits float64) {
		t.Helper()
		server := startJITServer(t, append(flags, sharing, "-XX:JITServerAOTCacheDir="+dir)...)
		c := s.client(t, server.address, "2", required)
		c.ask("folded", "4500 0")
		c.ask("rated", "9000")
		c.ask("joined", "2000")
		c.finish(0)
		server.eventually("the client to go", func() bool { return server.metric("connected_clients") == 0 })
		compiled, hits = server.metric("compilations_total"), hitsIn(c.log())
		server.signal(syscall.SIGTERM)
		server.finish(0)
		return compiled, hits
	}
	all, _ := restart()
	files, err := filepath.Glob(filepath.Join(dir, "*"))
	check(t, err)
	if len(files) != int(all) || all < 3 {
		t.Fatalf("%d files for %v compilations", len(files), all)
	}
	damaged, err := os.ReadFile(files[0])
	check(t, err)
	damaged[len(damaged)/2] ^= 1
	check(t, os.WriteFile(files[0], damaged, 0o600))
	check(t, os.Truncate(files[1], 10))
	if compiled, hits := restart(); compiled != 2 || hits != all-2 {
		t.Errorf("with two damaged files of %v, %v compilations and %v hits", all, compiled, hits)
	}
	if _, hits := restart("-XX:JITServerAOTmx=1"); hits != 0 {
		t.Errorf("%v hits in a cache with no room", hits)
	}
	if files, _ = filepath.Glob(filepath.Join(dir, "*")); len(files) != 0 {
		t.Errorf("%d files are left", len(files))
	}
}

// corrupted sends a server damaged messages. It must stay up, and give no client wrong code.
func (s served) corrupted(t *testing.T) {
	const topicOfDetails = 4
	server := startMisledJITServer(t, sharing, "--dump-faults")
	work := func(address string, flags ...string) {
		t.Helper()
		c := s.client(t, address, "2", flags...)
		c.await("connected")
		c.ask("joined", "2000")
		c.ask("folded", "4500 0")
		c.ask("rated", "9000")
		c.finish(0)
	}
	work(startRelay(t, server.address, func(m *protocol.ClientMessage) {
		for _, f := range factsIn(m) {
			if f.GetQuestion().GetTopic() == topicOfDetails {
				f.Data = []byte{1, 0, 0} // with no program
			}
		}
	}).address)
	server.await(`"method":"Served.*in pass.*"passes":.*the optimizer has failed`)

	work(startRelay(t, server.address, func(m *protocol.ClientMessage) { m.Sequence *= 2 }).address)
	server.await("out of turn")

	for reason, spoil := range map[string]func(*protocol.Request){
		"more than 131072 facts": func(r *protocol.Request) { r.Facts = slices.Repeat([]*protocol.Fact{{}}, 200_000) },
		"is malformed":           func(r *protocol.Request) { r.Spent = [][]byte{make([]byte, 1<<20)} },
	} {
		c := s.client(t, startRelay(t, server.address, func(m *protocol.ClientMessage) {
			if m.GetRequest() != nil {
				spoil(m.GetRequest())
			}
		}).address, "2", required)
		c.ask("rated", "")
		c.await(reason)
	}

	for seed := range uint64(6) {
		random, mu := rand.New(rand.NewPCG(seed, 0)), new(sync.Mutex)
		work(startRelay(t, server.address, func(m *protocol.ClientMessage) {
			mu.Lock()
			defer mu.Unlock()
			for _, f := range factsIn(m) {
				if part := [...][]byte{f.Data, f.Hints}[seed%2]; len(part) > 0 && random.IntN(20) == 0 {
					part[random.IntN(len(part))] ^= 1 << random.IntN(8)
				}
			}
		}).address)
	}
	work(server.address, required)
	if strings.Contains(server.log(), "internal error") {
		t.Error(tail(server.log()))
	}
}

func (s served) certificates(t *testing.T) {
	asServer, trustServer := s.certificate(t, "server")
	asClient, trustClient := s.certificate(t, "client")
	open, closed := startJITServer(t, asServer...), startJITServer(t, append(asServer, trustClient)...)
	for _, c := range []*daemon{s.client(t, open.address, "2", required, trustServer), s.client(t, closed.address, "2", append(asClient, required, trustServer)...)} {
		c.ask("rated", "9000")
		c.await("by a server")
	}
	wrong := s.client(t, open.address, "2", required, trustClient)
	wrong.finish(1)
	wrong.await("certificate signed by unknown authority")
	s.client(t, open.address, "2", required).finish(1)
	s.client(t, closed.address, "2", required, trustServer).finish(1)
	s.client(t, open.address, "2", trustClient).ask("rated", "9000")
}

func (s served) crowd(t *testing.T) {
	const clients = 50
	server := startJITServer(t)
	var all []*daemon
	for i := range clients {
		all = append(all, s.client(t, server.address, "2", required, "-XX:JITServerTimeout=60000", fmt.Sprint("-Dfactor=", i%5), "-XX:"+"+-"[i%2:][:1]+"JITServerUseAOTCache"))
	}
	server.eventually("all to connect", func() bool { return server.metric("connected_clients") == clients })
	var asking sync.WaitGroup
	for i, c := range all {
		asking.Go(func() { c.ask("folded", fmt.Sprint(4500*(i%5), " 0")) })
	}
	asking.Wait()
	server.eventually("every request to be counted, and some as hits", func() bool {
		hits := server.metric("cache_hits_total")
		return hits > 0 && hits+server.metric("compilations_total") >= clients
	})
	for _, c := range all {
		c.finish(0)
	}
	server.eventually("all to go", func() bool { return server.metric("connected_clients") == 0 })
}

func (s served) usage(t *testing.T) {
	command := jitServerCommand(t)
	refuses := func(status int, message string, flags ...string) {
		t.Helper()
		command.run(t, invocation{args: slices.Concat(words("-XX:JITServerPort=0", "-XX:-JITServerHealthProbes"), flags)}).expect(t, status, message)
	}
	refuses(1, "--insecure", "-XX:JITServerAddress=0.0.0.0")
	refuses(1, "not on loopback", "--cluster-etcd="+asAnotherHost(startRelay(t, "", nil).address))
	refuses(1, "no-such.pem", "-XX:JITServerSSLKey=no-such.pem", "-XX:JITServerSSLCert=no-such.pem")
	asMember, trust := s.certificate(t, "refused")
	refuses(1, "needs --cluster-root-certs", append(asMember, trust, "--cluster-etcd="+unusedAddress(t))...)
	refuses(2, "from 0 to 65535", "-XX:JITServerPort=70000")
	refuses(0, "-XX:JITServerAOTCacheDir=<folder>", "--help")

	server := startJITServer(t)
	if health := server.get("http://" + server.await(`"address":"([^"]*)".*serving health`)); health != "ok\n" {
		t.Errorf("the health probe says %q", health)
	}
	if server.metric("available_memory") <= 0 || server.metric("active_threads") != 0 || server.metric("cpu_utilization") < 0 {
		t.Error(server.get("http://" + server.metrics + "/metrics"))
	}
}
