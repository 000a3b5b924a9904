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

// collectionLogOption asks for timestamps on the board's clock.
func (s *session) collectionLogOption() string {
	return `-Xlog:gc:file="` + s.collectionLog() + `":timenanos:filecount=0`
}

// collections returns the collector's pauses in the measured time, and deletes the log.
func (s *session) collections(b *board.Board) []report.Pause {
	defer os.Remove(s.collectionLog())
	log, _ := os.ReadFile(s.collectionLog()) // a VM that dies early leaves none
	written := board.Now()
	if info, err := os.Stat(s.collectionLog()); err == nil {
		written -= int64(time.Since(info.ModTime()))
	}
	return parseCollections(string(log), written, b.Measured.Start.Load(), b.Measured.End.Load())
}

// parseCollections reads lines such as "[1.5s] GC(3) Pause Young (cause) 9M->1M(64M) 0.5ms".
// Stamps in seconds are put on the board's clock by when the last line was written.
func parseCollections(log string, written, start, end int64) []report.Pause {
	pauses := []report.Pause{}
	lines := strings.Split(strings.TrimSpace(log), "\n")
	var epoch int64
	if last, onBoardClock := stampOf(lines[len(lines)-1]); !onBoardClock {
		epoch = written - last
	}
	for _, line := range lines {
		if !strings.Contains(line, " Pause ") {
			continue
		}
		stamp, _ := stampOf(line)
		length, err := time.ParseDuration(line[strings.LastIndexByte(line, ' ')+1:])
		if at := epoch + stamp; err == nil && start <= at && at <= end {
			pauses = append(pauses, report.Pause{At: time.Duration(at - start).Seconds(), Length: int64(length)})
		}
	}
	return pauses
}

func stampOf(line string) (nanos int64, onBoardClock bool) {
	text, _, _ := strings.Cut(strings.TrimPrefix(line, "["), "]")
	stamp, _ := time.ParseDuration(text) // without one, the line falls outside the run
	return int64(stamp), strings.HasSuffix(text, "ns")
}
