// Primes finds large primes with Java's BigInteger, on a cluster of VMs.
//
//	apt-get install etcd-server
//	go build ./examples/primes
//	etcd --data-dir "$(mktemp -d)" &
//	./primes -serve & ./primes -serve & ./primes -serve &
//	./primes -count 200
//
// Kill a member while that runs, and the others take over. Across machines, give each
// process -listen, -cert, -key and -ca, and an -etcd that begins with https://.
package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/troupe-vm/troupe"
	"github.com/troupe-vm/troupe/actors"
	"github.com/troupe-vm/troupe/cluster"
)

const (
	kind     = "primes"
	workers  = 6
	patience = time.Minute
)

var (
	etcd   = flag.String("etcd", "127.0.0.1:2379", "etcd's endpoints, with commas between them")
	listen = flag.String("listen", "127.0.0.1:0", "this process's address")
	cert   = flag.String("cert", "", "this process's certificate")
	key    = flag.String("key", "", "that certificate's key")
	ca     = flag.String("ca", "", "the certificate that vouches for all nodes, and for etcd")
	serve  = flag.Bool("serve", false, "be a member, until SIGINT or SIGTERM")
	count  = flag.Int("count", 100, "find the first prime after each power of ten, up to this one")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	config := cluster.Config{Etcd: strings.Split(*etcd, ","), Listen: *listen}
	if config.TLS, err = loadTLS(); err != nil {
		return err
	}
	if *serve {
		config.VMs = []cluster.VM{{Kind: kind, Classes: []string{"java.math.BigInteger"}, Options: []troupe.Option{troupe.WithMaxHeap(64 << 20)}}}
	}
	node, err := cluster.Start(ctx, config)
	if err != nil {
		return err
	}
	if *serve {
		fmt.Println("serving at", node.Address())
		<-ctx.Done()
	} else {
		err = search(ctx, node.Kind(kind))
	}
	closing, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return errors.Join(err, node.Close(closing))
}

func search(ctx context.Context, vms cluster.Kind) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for exponent := worker + 1; exponent <= *count && ctx.Err() == nil; exponent += workers {
				gap, err := gapToPrime(ctx, vms, exponent)
				// A node never repeats a request that may have started. This work has no effects, so its caller can.
				if errors.Is(err, cluster.ErrDisconnected) || errors.Is(err, cluster.ErrStale) || errors.Is(err, cluster.ErrUnreachable) {
					gap, err = gapToPrime(ctx, vms, exponent)
				}
				if err != nil {
					fail(err)
				} else {
					fmt.Printf("10^%d + %v is prime\n", exponent, gap)
				}
			}
		})
	}
	group.Wait()
	return context.Cause(ctx)
}

// gapToPrime makes an object on the member that the key chooses. The other calls follow its handle there.
func gapToPrime(ctx context.Context, vms cluster.Kind, exponent int) (any, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	call := func(target any, method string, args ...any) (any, error) {
		return vms.Request(ctx, &actors.Call{Target: target.(actors.Handle), Method: method, Args: args})
	}
	power, err := vms.Request(ctx, &actors.NewObject{
		Class: "java.math.BigInteger", Args: []any{"1" + strings.Repeat("0", exponent)}, Key: strconv.Itoa(exponent),
	})
	if err != nil {
		return nil, err
	}
	prime, err := call(power, "nextProbablePrime")
	if err != nil {
		return nil, err
	}
	gap, err := call(prime, "subtract", power)
	if err != nil {
		return nil, err
	}
	return call(gap, "intValueExact")
}

func loadTLS() (*tls.Config, error) {
	if *cert+*key+*ca == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(*cert, *key)
	if err != nil {
		return nil, fmt.Errorf("-cert and -key: %w", err)
	}
	text, err := os.ReadFile(*ca)
	if err != nil {
		return nil, fmt.Errorf("-ca: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("-ca: %s holds no PEM certificate", *ca)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: roots}, nil
}
