package loadtest

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/loadtest/board"
	"github.com/troupe-vm/troupe/internal/loadtest/report"
)

func (s *session) collectionLog() string { return filepath.Join(s.scratch, "gc.log") }

// collectionLogOption asks HotSpot for stamps on the board's clock. Troupe's count from its start.
func (s *session) collectionLogOption() string {
	return `-Xlog:gc:file="` + s.collectionLog() + `":timenanos:filecount=0`
}

// collections returns the collector's pauses in the measured time, and forgets the log.
func (s *session) collections(b *board.Board, launched int64) []report.Pause {
	log, _ := os.ReadFile(s.collectionLog()) // a VM that dies early leaves none
	_ = os.Remove(s.collectionLog())
	return parseCollections(string(log), launched, b.Measured.Start.Load(), b.Measured.End.Load())
}

// parseCollections reads lines such as "[1.5s] GC(3) Pause Young (cause) 9M->1M(64M) 0.5ms".
func parseCollections(log string, launched, start, end int64) []report.Pause {
	pauses := []report.Pause{}
	for line := range strings.Lines(log) {
		stamp, rest, _ := strings.Cut(strings.TrimPrefix(line, "["), "]")
		if !strings.Contains(rest, " Pause ") {
			continue
		}
		words := strings.Fields(rest)
		when, badStamp := time.ParseDuration(stamp)
		length, badLength := time.ParseDuration(words[len(words)-1])
		at := int64(when)
		if !strings.HasSuffix(stamp, "ns") {
			at += launched
		}
		if badStamp == nil && badLength == nil && start <= at && at <= end {
			pauses = append(pauses, report.Pause{At: time.Duration(at - start).Seconds(), Length: int64(length)})
		}
	}
	return pauses
}
