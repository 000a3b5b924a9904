// Troupe-jitserver runs Troupe's optimizing compiler for other VMs, which reach it
// with -XX:+UseJITServer. It needs no JDK. Run troupe-jitserver --help for its options.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/troupe-vm/troupe/jit/server"
)

const statusFailed, statusUsage = 1, 2

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	config, err := parse(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Print(usage())
		return 0
	} else if err != nil {
		fmt.Fprintf(os.Stderr, "troupe-jitserver: %v\nRun troupe-jitserver --help for the options.\n", err)
		return statusUsage
	}
	// Little is live between compilations, so Go would collect several times in each, while a client waits.
	// This is never touched, and takes no memory.
	const ballastSize = 64 << 20
	defer runtime.KeepAlive(make([]byte, ballastSize))
	signalled, restore := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer restore()
	s, err := server.Start(config)
	if err != nil {
		fmt.Fprintf(os.Stderr, "troupe-jitserver: %v\n", err)
		return statusFailed
	}
	<-signalled.Done()
	restore() // so that a second signal ends it at once
	config.Log.Info().Msg("draining")
	s.Stop()
	config.Log.Info().Msg("stopped")
	return 0
}
