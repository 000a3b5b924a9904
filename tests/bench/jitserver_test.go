package main

import (
	"io"
	"net"
	"reflect"
	"testing"
	"time"
)

func TestCompilerLog(t *testing.T) {
	got := readCompilerLog(`jit: connected to the JIT server X at 127.0.0.1:1
jit: 1 A.f()V@0 optimized: 10 bytes at 0x10 in 5 us
jit: 2 A.g()V@0 optimized: 10 bytes at 0x20 in 5 us, by a server in 3 round trips; in cached code a class differs
jit: 3 A.h()V@7 optimized: 10 bytes at 0x30 in 5 us, from a server's cache in 1 round trips
jit: 4 A.i()V@0 is not optimized: it is too large
jit: A.f()V@0 is discarded: a wrong guess
`)
	if want := (compilerLog{4, 1, []float64{3, 1}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAttribution(t *testing.T) {
	const user = `
	  4010 github.com/troupe-vm/troupe/internal/boot.compilerActor.Receive

	  4020 runtime.gcBgMarkWorker

	  4030 github.com/troupe-vm/troupe/jit/internal/baseline.(*Compiler).Compile
`
	const kernel = `
	ffffffff81000010 tcp_sendmsg
	  4040 google.golang.org/grpc/internal/transport.(*loopyWriter).run
`
	if compiler, runtime, err := attribute(user + kernel); compiler != 2*samplePeriod || runtime != samplePeriod || err != nil {
		t.Errorf("the compiler has %v and the runtime %v: %v", compiler, runtime, err)
	}
	if _, _, err := attribute(user); err == nil {
		t.Error("a profile without the kernel is accepted")
	}
}

func TestProxyDelaysARoundTrip(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	echo, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	defer echo.Close()
	go func() {
		if c, err := echo.Accept(); err == nil {
			defer c.Close()
			_, _ = io.Copy(c, c)
		}
	}()
	address, err := startProxy(t.Context(), echo.Addr().String())
	check(err)
	c, err := net.Dial("tcp", address)
	check(err)
	defer c.Close()
	for range 5 {
		start, reply := time.Now(), make([]byte, 4)
		_, err = io.WriteString(c, "ping")
		check(err)
		_, err = io.ReadFull(c, reply)
		check(err)
		if took := time.Since(start); string(reply) != "ping" || took < latency {
			t.Errorf("%q came back after %v", reply, took)
		}
	}
}
