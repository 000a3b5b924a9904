package tests

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/troupe-vm/troupe/internal/jitfault"
	"github.com/troupe-vm/troupe/jit/server/protocol"
)

var buildJITServer = sync.OnceValue(func() error {
	build := exec.Command("go", "build", "-o", "bin/", "./cmd/troupe-jitserver")
	build.Dir, build.Env = "..", append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
})

func jitServerCommand(t *testing.T) vm {
	t.Helper()
	check(t, buildJITServer())
	return vm(absolute(t, "../bin/troupe-jitserver"))
}

// A daemon is a process that a test talks to while it runs.
type daemon struct {
	t      *testing.T
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Scanner
	mu     sync.Mutex
	stderr strings.Builder
	// watchdog kills the process, unless it is reset in time.
	watchdog *time.Timer
}

func startDaemon(t *testing.T, path string, args ...string) *daemon {
	t.Helper()
	return startCommand(t, daemonCommand(t, path, args...))
}

func daemonCommand(t *testing.T, path string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Env, cmd.SysProcAttr = cleanEnvironment(t), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func startCommand(t *testing.T, cmd *exec.Cmd) *daemon {
	t.Helper()
	d := &daemon{t: t, cmd: cmd}
	d.cmd.Stderr = d
	output, err := d.cmd.StdoutPipe()
	check(t, err)
	d.output = bufio.NewScanner(output)
	d.input, err = d.cmd.StdinPipe()
	check(t, err)
	check(t, d.cmd.Start())
	d.watchdog = time.AfterFunc(timeout, func() { _ = d.cmd.Process.Kill() })
	t.Cleanup(func() { d.watchdog.Stop(); _ = d.cmd.Wait() })
	return d
}

func (d *daemon) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stderr.Write(p)
}

func (d *daemon) log() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stderr.String()
}

// eventually fails the test, and shows the log, unless done comes to hold.
func (d *daemon) eventually(what string, done func() bool) {
	d.t.Helper()
	if !poll(done) {
		d.t.Fatalf("timed out waiting for %s:\n%s", what, tail(d.log()))
	}
}

// await returns the last group of a pattern, once the log has it.
func (d *daemon) await(pattern string) string {
	d.t.Helper()
	var match []string
	d.eventually(pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(d.log())
		return match != nil
	})
	return match[len(match)-1]
}

func (d *daemon) ask(line, want string) {
	d.t.Helper()
	fmt.Fprintln(d.input, line)
	d.output.Scan()
	if d.output.Text() != want {
		d.t.Errorf("%s: got %q, want %q\n%s", line, d.output.Text(), want, tail(d.log()))
	}
}

func (d *daemon) signal(s syscall.Signal) { check(d.t, d.cmd.Process.Signal(s)) }

// pause returns once every thread has stopped.
func (d *daemon) pause() {
	d.signal(syscall.SIGSTOP)
	check(d.t, unix.Waitid(unix.P_PID, d.cmd.Process.Pid, new(unix.Siginfo), unix.WSTOPPED, nil))
}

// finish closes the input, and waits for a status.
func (d *daemon) finish(status int) {
	d.t.Helper()
	_, _ = d.input.Close(), d.cmd.Wait()
	if got := d.cmd.ProcessState.ExitCode(); got != status {
		d.t.Errorf("exit status %d, want %d\n%s", got, status, tail(d.log()))
	}
}

type jitServer struct {
	*daemon
	address, metrics string
}

func startJITServer(t *testing.T, flags ...string) *jitServer {
	t.Helper()
	return launchJITServer(t, daemonCommand(t, string(jitServerCommand(t))), flags...)
}

// startMisledJITServer is for a test that sends it false answers, on which its optimizer may fail.
func startMisledJITServer(t *testing.T, flags ...string) *jitServer {
	t.Helper()
	cmd := daemonCommand(t, string(jitServerCommand(t)))
	cmd.Env = append(cmd.Env, jitfault.Variable+"=")
	return launchJITServer(t, cmd, flags...)
}

func launchJITServer(t *testing.T, cmd *exec.Cmd, flags ...string) *jitServer {
	t.Helper()
	ports := words("-XX:JITServerPort=0", "-XX:+JITServerMetrics", "-XX:JITServerMetricsPort=0", "-XX:JITServerHealthProbePort=0", "--verbose")
	cmd.Args = slices.Concat(cmd.Args, ports, flags)
	s := &jitServer{daemon: startCommand(t, cmd)}
	s.address, s.metrics = s.await(`"address":"([^"]*)".*is ready`), s.await(`"address":"([^"]*)".*serving metrics`)
	return s
}

func (s *jitServer) get(url string) string {
	s.t.Helper()
	response, err := http.Get(url)
	check(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(s.t, err)
	return string(text)
}

func (s *jitServer) metric(name string) float64 {
	s.t.Helper()
	_, rest, _ := strings.Cut(s.get("http://"+s.metrics+"/metrics"), "\njitserver_"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	check(s.t, err)
	return value
}

// hitsIn goes by a client's log, since one that exits at once may not have told the server of its last hit.
func hitsIn(log string) float64 { return float64(strings.Count(log, "from a server's cache")) }

// A relay stands between clients and a server, and lets a test see or change what they send.
type relay struct {
	address string
	target  atomic.Value // an address
	change  func(*protocol.ClientMessage)
	// A channel in held is sent to when a request has gone by, and must be closed for the reply to follow.
	held atomic.Pointer[chan struct{}]
}

func startRelay(t *testing.T, target string, change func(*protocol.ClientMessage)) *relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	r := &relay{address: listener.Addr().String(), change: change}
	r.target.Store(target)
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		return r.serve(&grpc.GenericServerStream[protocol.ClientMessage, protocol.ServerMessage]{ServerStream: stream})
	}))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return r
}

// jitStream is a client's end of a call of Connect.
type jitStream = grpc.GenericClientStream[protocol.ClientMessage, protocol.ServerMessage]

func connectTo(ctx context.Context, address string) (stream *jitStream, hangUp func(), err error) {
	channel, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, nil, err
	}
	hangUp = func() { _ = channel.Close() }
	call, err := channel.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, protocol.ConnectPath)
	if err != nil {
		hangUp()
		return nil, nil, err
	}
	return &jitStream{ClientStream: call}, hangUp, nil
}

func (r *relay) serve(client grpc.BidiStreamingServer[protocol.ClientMessage, protocol.ServerMessage]) error {
	server, hangUp, err := connectTo(client.Context(), r.target.Load().(string))
	if err != nil {
		return err
	}
	defer hangUp()
	var replying sync.Mutex
	go func() {
		for message, err := client.Recv(); err == nil; message, err = client.Recv() {
			if r.change != nil {
				r.change(message)
			}
			replying.Lock()
			_ = server.Send(message)
			if held := r.held.Load(); message.GetRequest() != nil && held != nil && r.held.CompareAndSwap(held, nil) {
				*held <- struct{}{}
				<-*held
			}
			replying.Unlock()
		}
	}()
	for {
		message, err := server.Recv()
		replying.Lock()
		if err == nil {
			err = client.Send(message)
		}
		replying.Unlock()
		if err != nil {
			return err
		}
	}
}

// during runs disturb while the next request that start causes is at the server.
func (r *relay) during(start, disturb func()) {
	held := make(chan struct{})
	r.held.Store(&held)
	start()
	<-held
	defer close(held)
	disturb()
}

// served is testdata/jitserver, with a class Rate that multiplies by 2 in one folder and by 3 in another.
type served struct{ workspace }

func buildServed(t *testing.T) served {
	t.Helper()
	s := served{workspace{t: t, dir: t.TempDir()}}
	for _, factor := range words("2", "3") {
		s.write("Rate.java", `import java.util.function.*;
			public class Rate implements IntUnaryOperator, LongSupplier {
				public int applyAsInt(int x) { return x * `+factor+`; }
				public long getAsLong() { long sum = 0; for (int i = 0; i < 1000; i++) sum += applyAsInt(i % 10); return sum; }
			}`)
		s.compile(factor, s.path("Rate.java"), absolute(t, "testdata/jitserver/Served.java"))
	}
	s.write("agent.jar", jar(t, "Premain-Class: Served\r\nCan-Redefine-Classes: true\r\n", "empty", ""))
	return s
}

// client has each caller wait for its compilation, so that one line of input leads to known requests.
func (s served) client(t *testing.T, address, folder string, flags ...string) *daemon {
	t.Helper()
	return startDaemon(t, string(troupe(t)), s.clientArgs(address, folder, flags...)...)
}

func (s served) clientArgs(address, folder string, flags ...string) []string {
	const jit = "-Xjit:count=2,optlevel=hot,verbose,limit={Served.folded|Served.rated|Served.joined|Rate.*}"
	args := words("-XX:+UseJITServer", "-XX:JITServerAddress="+address, "-Xmx32m", jit, "-cp", s.path(folder), "Served")
	return slices.Concat(flags, args)
}

// certificate writes a self-signed one with no names, and returns the flags that use it and the flag that trusts it.
func (s served) certificate(t *testing.T, name string) (use []string, trust string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	check(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour)}
	template.Subject.CommonName = name
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	check(t, err)
	s.write(name+".crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})))
	s.write(name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	return words("-XX:JITServerSSLKey="+s.path(name+".key"), "-XX:JITServerSSLCert="+s.path(name+".crt")), "-XX:JITServerSSLRootCerts=" + s.path(name+".crt")
}

// asAnotherHost spells a loopback address so that it is not one, though it still leads to the same listener.
func asAnotherHost(address string) string { return strings.Replace(address, "127.0.0.1", "0.0.0.0", 1) }

func unusedAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}
