package server

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/troupe-vm/troupe/internal/platform/host"
	"github.com/troupe-vm/troupe/internal/platform/proc"
)

type metrics struct {
	registry                *prometheus.Registry
	compilations, cacheHits prometheus.Counter
	failures                *prometheus.CounterVec
	cacheBytes              prometheus.Gauge
	roundTrips              prometheus.Histogram
}

func newMetrics(s *Server) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(prometheus.WrapRegistererWithPrefix("jitserver_", registry))
	gauge := func(name, help string, value func() float64) {
		with.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
	}
	gauge("connected_clients", "Clients that are connected.", func() float64 { return float64(s.clients.Load()) })
	gauge("active_threads", "Compilations that are running.", func() float64 { return float64(len(s.workers)) })
	gauge("cpu_utilization", "Percent of one processor used since the last scrape.", (&cpuMeter{at: time.Now()}).read)
	gauge("available_memory", "Bytes of memory that the server could still use.", availableMemory)
	gauge("cluster_members", "Servers in the cluster, or 0 while this one is in none.", func() float64 { return float64(s.clusterSize()) })
	return &metrics{
		registry:     registry,
		compilations: with.NewCounter(prometheus.CounterOpts{Name: "compilations_total", Help: "Requests that the optimizer has made code for."}),
		cacheHits:    with.NewCounter(prometheus.CounterOpts{Name: "cache_hits_total", Help: "Requests whose client has accepted cached code."}),
		failures:     with.NewCounterVec(prometheus.CounterOpts{Name: "failures_total", Help: "Requests that have come to nothing."}, []string{"cause"}),
		cacheBytes:   with.NewGauge(prometheus.GaugeOpts{Name: "cache_bytes", Help: "The size of this server's part of the cache."}),
		roundTrips: with.NewHistogram(prometheus.HistogramOpts{
			Name: "round_trips", Help: "Round trips in a request.", Buckets: []float64{1, 2, 3, 4, 5, 7, 10, 20, 50},
		}),
	}
}

type cpuMeter struct {
	mu      sync.Mutex
	at      time.Time
	seconds float64
}

func (m *cpuMeter) read() float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	now, seconds := time.Now(), proc.CPUTime().Seconds()
	percent := 100 * (seconds - m.seconds) / now.Sub(m.at).Seconds()
	m.at, m.seconds = now, seconds
	return percent
}

func availableMemory() float64 {
	available := host.Memory() - proc.ResidentMemory()
	if onMachine, ok := host.AvailableMemory(); ok {
		available = min(available, onMachine)
	}
	return float64(max(available, 0))
}

// startEndpoints serves the metrics and the health probe.
func (s *Server) startEndpoints() error {
	scraped := http.NewServeMux()
	scraped.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	if err := s.startEndpoint("metrics", s.Metrics, scraped); err != nil {
		return err
	}
	return s.startEndpoint("health", s.Health, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		switch {
		case s.draining.Err() != nil:
			http.Error(w, "draining", http.StatusServiceUnavailable)
		case s.cluster != nil && !s.inCluster():
			http.Error(w, "out of the cluster", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	}))
}

func (s *Server) startEndpoint(name string, e Endpoint, handler http.Handler) error {
	if !e.Enabled {
		return nil
	}
	listener, err := s.listen(e.Port)
	if err != nil && e.Optional {
		s.Log.Warn().Err(err).Msg("there is no port for " + name)
		return nil
	} else if err != nil {
		return fmt.Errorf("the port for %s: %w", name, err)
	}
	site := &http.Server{Handler: handler, ReadTimeout: s.Timeout, WriteTimeout: s.Timeout}
	s.sites = append(s.sites, site)
	s.Log.Info().Stringer("address", listener.Addr()).Msg("serving " + name)
	go func() { _ = site.Serve(listener) }()
	return nil
}
