package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// latency is what the proxy adds to a round trip.
const latency = time.Millisecond

// startServer runs a JIT server until ctx ends, and returns its address.
func startServer(ctx context.Context, program string) (string, error) {
	log, logged, err := os.Pipe()
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, program, "-XX:JITServerPort=0", "-XX:-JITServerHealthProbes")
	// The signal is for the last server: this process can exit before the end of ctx has been acted on.
	cmd.Stderr, cmd.SysProcAttr = logged, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	err = cmd.Start()
	_ = logged.Close()
	if err != nil {
		_ = log.Close()
		return "", err
	}
	first, _ := bufio.NewReader(log).ReadString('\n')
	go func() {
		_, _ = io.Copy(io.Discard, log)
		_, _ = log.Close(), cmd.Wait()
	}()
	var ready struct{ Address string }
	if json.Unmarshal([]byte(first), &ready) != nil || ready.Address == "" {
		return "", fmt.Errorf("%s has not started: %s", program, first)
	}
	return ready.Address, nil
}

// startProxy relays connections to target until ctx ends, and returns its address.
func startProxy(ctx context.Context, target string) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, target)
		}
	}()
	return listener.Addr().String(), nil
}

// relay holds back what the client sends. Each chunk has its own time, so a long message is late only once.
func relay(client net.Conn, target string) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	type chunk struct {
		data []byte
		due  time.Time
	}
	held := make(chan chunk, 1024)
	go func() {
		defer close(held)
		buffer := make([]byte, 64<<10)
		for n, err := client.Read(buffer); err == nil; n, err = client.Read(buffer) {
			held <- chunk{append([]byte(nil), buffer[:n]...), time.Now().Add(latency)}
		}
	}()
	for c := range held {
		for left := time.Until(c.due); left > 0; left = time.Until(c.due) {
			pause := syscall.NsecToTimespec(int64(left))
			_ = syscall.Nanosleep(&pause, nil) // Go's timers can be a millisecond late
		}
		_, _ = server.Write(c.data) // the copy above finds out if the server has gone
	}
}
