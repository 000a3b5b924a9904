// Sanitizer is an HTTP service that strips unsafe markup from HTML, with the Java library jsoup.
//
//	apt-get install libjsoup-java
//	go run ./examples/sanitizer &
//	curl -d '<b onclick="steal()">Hi</b><script>steal()</script>' localhost:8080/clean
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/troupe-vm/troupe"
)

const (
	debianJar = "/usr/share/java/jsoup.jar"
	maxBody   = 1 << 20
	patience  = 10 * time.Second
)

func main() {
	address := flag.String("listen", "localhost:8080", "the address to serve")
	jar := flag.String("jar", debianJar, "jsoup's jar")
	flag.Parse()
	if err := serve(*address, *jar); err != nil {
		log.Fatal(err)
	}
}

func serve(address, jar string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	vm, err := troupe.New(ctx, troupe.WithClassPath(jar), troupe.WithMaxHeap(256<<20))
	if err != nil {
		return err
	}
	server := &http.Server{Addr: address, ReadTimeout: patience}
	if server.Handler, err = newHandler(ctx, vm); err == nil {
		failed := make(chan error, 1)
		go func() { failed <- server.ListenAndServe() }()
		select {
		case <-ctx.Done():
		case err = <-failed:
		case <-vm.Done():
			err = vm.Err()
		}
	}
	closing, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return errors.Join(err, server.Shutdown(closing), vm.Close(closing))
}

// newHandler finds the Java method once. Each request's goroutine then calls it, with no lock.
func newHandler(ctx context.Context, vm *troupe.VM) (http.Handler, error) {
	safelist, err := vm.CallStatic(ctx, "org.jsoup.safety.Safelist", "basic")
	if err != nil {
		return nil, err
	}
	clean, err := troupe.Func2[string, any, string](ctx, vm, "org.jsoup.Jsoup", "clean")
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /clean", func(w http.ResponseWriter, r *http.Request) {
		html, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		switch safe, err := clean(ctx, string(html), safelist); {
		case err == nil:
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = io.WriteString(w, safe+"\n") // the client may have gone
		case errors.Is(err, troupe.ErrBusy), errors.Is(err, ctx.Err()):
			http.Error(w, "try again later", http.StatusServiceUnavailable)
		default:
			log.Printf("%+v", err) // with the Java stack
			http.Error(w, "the document could not be cleaned", http.StatusInternalServerError)
		}
	})
	return mux, nil
}
