package tests

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/troupe-vm/troupe/jit/server/protocol"
)

func factsIn(m *protocol.ClientMessage) []*protocol.Fact {
	return slices.Concat(m.GetRequest().GetFacts(), m.GetAnswers().GetFacts())
}

// Code made from false answers stays in the cache, where a correct client is offered it.
func TestJITServerSharesNoLie(t *testing.T) {
	t.Parallel()
	const topics, randomLiars, sum = 15, 10, "6001900\n"
	w := workspace{t, t.TempDir()}
	w.compile("classes", absolute(t, "testdata/jitserver/Pets.java"))
	run := func(address string, flags ...string) result {
		t.Helper()
		return troupe(t).run(t, invocation{args: append(flags, "-XX:+UseJITServer", "-XX:JITServerAddress="+address,
			"-Xjit:count=4,optlevel=hot,verbose,limit={Pets.score}", "-cp", w.path("classes"), "Pets")})
	}
	rejections := 0
	for seed := range uint64(topics + randomLiars) {
		server := startMisledJITServer(t, sharing) // or the liar would be given the last honest client's code
		random, mu := rand.New(rand.NewPCG(seed, 0)), new(sync.Mutex)
		lying := run(startRelay(t, server.address, func(m *protocol.ClientMessage) {
			mu.Lock()
			defer mu.Unlock()
			for _, f := range factsIn(m) {
				if uint64(f.GetQuestion().GetTopic()) == seed {
					f.Data, f.Hints, f.Symbols = nil, nil, nil
				} else if seed >= topics && random.IntN(25) == 0 {
					falsify(f, random)
				}
			}
		}).address)
		honest := run(server.address, required)
		if lying.stdout != sum || honest.stdout != sum {
			t.Fatalf("seed %d: the liar prints %q and the next client %q, want %q\n%s", seed, lying.stdout, honest.stdout, sum, honest.stderr)
		}
		rejections += strings.Count(honest.stderr, "in cached code")
		if strings.Contains(server.log(), "internal error") {
			t.Errorf("seed %d: %s", seed, tail(server.log()))
		}
	}
	if rejections == 0 {
		t.Error("no lie has reached the cache")
	}
}

func falsify(f *protocol.Fact, random *rand.Rand) {
	switch kind := random.IntN(5); {
	case kind == 0:
		f.Question = nil // which leaves the question unanswered
	case kind == 1 && len(f.Data) > 0:
		f.Data[random.IntN(len(f.Data))] ^= 2
	case kind == 2 && len(f.Hints) > 0:
		f.Hints[random.IntN(len(f.Hints))] ^= 2
	case kind == 3 && len(f.Symbols) > 0:
		f.Symbols[random.IntN(len(f.Symbols))] = f.Symbols[random.IntN(len(f.Symbols))]
	default:
		f.Data = nil
	}
}

// asUser returns a command that runs a copy of a program, which may lie where only root can reach it.
func (s served) asUser(t *testing.T, uid uint32, program vm) *exec.Cmd {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can start a process as another user")
	}
	dir := t.TempDir()
	for _, folder := range []string{dir, filepath.Dir(dir), s.dir, filepath.Dir(s.dir)} {
		check(t, os.Chmod(folder, 0o755))
	}
	// Another process copies it, since a fork of this one would inherit the open file and make it busy.
	check(t, exec.CommandContext(t.Context(), "install", string(program), dir).Run())
	cmd := daemonCommand(t, filepath.Join(dir, filepath.Base(string(program))))
	cmd.Dir, cmd.SysProcAttr.Credential = dir, &syscall.Credential{Uid: uid, Gid: uid}
	return cmd
}

const oneUser, anotherUser = 54321, 54322

func TestJITServerChecksUsers(t *testing.T) {
	t.Parallel()
	s := buildServed(t)
	client := func(uid uint32, server *jitServer, flags ...string) *daemon {
		t.Helper()
		cmd := s.asUser(t, uid, troupe(t))
		cmd.Args = slices.Concat(cmd.Args, words("-Xshare:off"), s.clientArgs(server.address, "2", flags...))
		return startCommand(t, cmd)
	}
	serves := func(c *daemon) {
		t.Helper()
		c.ask("rated", "9000")
		c.await("by a server")
		c.finish(0)
	}
	refuses := func(c *daemon, reason string) {
		t.Helper()
		c.await("is not used: " + reason)
		c.ask("rated", "9000")
		c.await("is left to this VM")
		c.finish(0)
	}
	strict := launchJITServer(t, s.asUser(t, oneUser, jitServerCommand(t)))
	serves(client(oneUser, strict, required))
	refuses(client(0, strict), ".* belongs to another user, with uid 54321")
	serves(client(0, strict, required, protocol.InsecureFlag))
	refuses(client(anotherUser, strict, protocol.InsecureFlag), "the server refuses this client: .* uid 54322")
	strict.await("uid 54322.*a client is refused")

	serves(client(anotherUser, startJITServer(t, protocol.InsecureFlag), required))
}

func TestJITServerOnAnotherHostIsRefused(t *testing.T) {
	t.Parallel()
	server := startJITServer(t)
	s := buildServed(t)
	c := startDaemon(t, string(troupe(t)), "-XX:+UseJITServer", "-XX:JITServerAddress="+asAnotherHost(server.address), "-cp", s.path("2"), "Served")
	c.await(`is not used: .* is not a loopback address: use TLS, or allow it with -XX:\+JITServerInsecure`)
	c.ask("rated", "9000")
	c.finish(0)
	if strings.Contains(server.log(), "client") {
		t.Errorf("the client has connected:\n%s", server.log())
	}
	c = s.client(t, asAnotherHost(server.address), "2", required, protocol.InsecureFlag)
	c.ask("rated", "9000")
	c.await("by a server")
}

// Go records no version for a module that is replaced.
func TestJITServerServesAHostWithAReplaceLine(t *testing.T) {
	t.Parallel()
	const module = "github.com/troupe-vm/troupe"
	own, host := workspace{t, absolute(t, "..")}, workspace{t, t.TempDir()}
	host.write("main.go", own.read("tests/testdata/jitserver/host/main.go"))
	host.write("go.sum", own.read("go.sum"))
	host.write("go.mod", strings.Replace(own.read("go.mod"), module, "host", 1)+"require "+module+" v0.0.0\nreplace "+module+" => "+own.dir+"\n")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false")
	build.Dir, build.Env = host.dir, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	vm(host.path("host")).succeed(t, invocation{args: words(required, "-Xshare:off", "-XX:JITServerAddress="+startJITServer(t).address)})
}
