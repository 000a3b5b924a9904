package diagnose

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/service/hprof"
	"github.com/troupe-vm/troupe/thread"
)

// heapDump is a request for one.
type heapDump struct {
	path            string
	live, overwrite bool
	gzip            int64 // the level, or 0
}

// createFile makes one that only its owner can read, since dumps hold the program's secrets.
func createFile(path string, overwrite bool) (*os.File, error) {
	if overwrite {
		return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

func writeFile(path, text string, overwrite bool) error {
	file, err := createFile(path, overwrite)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// reason words a failure as strerror does.
func reason(err error) string {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return strings.ToUpper(err.Error()[:1]) + err.Error()[1:]
}

// dumpHeap reports whether it has made the file, and its size.
func (d *Tools) dumpHeap(t *thread.Thread, request heapDump) (created bool, size int64, err error) {
	var file *os.File
	if t.Blocking(func() { file, err = createFile(request.path, request.overwrite) }); err != nil {
		return false, 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var to io.Writer = file
	var compressor *gzip.Writer
	if request.gzip > 0 {
		if compressor, err = gzip.NewWriterLevel(file, int(request.gzip)); err != nil {
			return true, 0, err
		}
		to = compressor
	}
	t.StopTheWorld(func() {
		if request.live {
			d.Heap.Collect(t, "Heap Dump Initiated GC")
		}
		// Inside the stop, since another thread may be about to end the process.
		if err = hprof.Write(d.VM, t, to); err == nil && compressor != nil {
			err = compressor.Close()
		}
	})
	size, _ = file.Seek(0, io.SeekCurrent) // a pipe has none
	return true, size, err
}

// dumpHeapAloud says what HotSpot does.
func (d *Tools) dumpHeapAloud(t *thread.Thread, request heapDump, out io.Writer) {
	start := time.Now()
	fmt.Fprintf(out, "Dumping heap to %s ...\n", request.path)
	switch created, size, err := d.dumpHeap(t, request); {
	case !created:
		fmt.Fprintf(out, "Unable to create %s: %s\n", request.path, reason(err))
	case err != nil:
		fmt.Fprintf(out, "Dump file is incomplete: %s\n", reason(err))
	default:
		fmt.Fprintf(out, "Heap dump file created [%d bytes in %.3f secs]\n", size, time.Since(start).Seconds())
	}
}

func withProcessNumber(path string) string {
	return strings.NewReplacer("%p", strconv.Itoa(os.Getpid()), "%%", "%").Replace(path)
}

func (s *session) dumpHeapCommand(a arguments) error {
	request := heapDump{withProcessNumber(a["filename"]), !a.on("-all"), a.on("-overwrite"), a.number("-gz")}
	if a["-gz"] != "" && (request.gzip < 1 || request.gzip > options.MaxGzipLevel) {
		s.printf("Compression level out of range (1-9): %d\n", request.gzip)
	} else {
		s.dumpHeapAloud(s.t, request, &s.out)
	}
	return nil
}

// dumpHeapForBean is HotSpotDiagnostic.dumpHeap0.
func (d *Tools) dumpHeapForBean(t *thread.Thread, a thread.Args) (model.Value, error) {
	if a.Ref(1) == model.Null {
		return 0, model.NullPointerException.With("Output file name cannot be null.")
	}
	if _, _, err := d.dumpHeap(t, heapDump{path: mutf8.ToGo(d.Heap.Text(a.Ref(1))), live: a.Bool(2)}); err != nil {
		return 0, model.Throwable("java/io/IOException").With("%s", mutf8.FromGo(reason(err)))
	}
	return 0, nil
}

// outOfMemoryDump is the one that -XX:+HeapDumpOnOutOfMemoryError asks for.
func outOfMemoryDump(flags options.Manageable) heapDump {
	name := "java_pid%p.hprof"
	if flags.HeapDumpGzipLevel > 0 {
		name += ".gz"
	}
	path := withProcessNumber(flags.HeapDumpPath)
	if info, err := os.Stat(path); path == "" || err == nil && info.IsDir() {
		path = filepath.Join(path, withProcessNumber(name))
	}
	return heapDump{path: path, gzip: flags.HeapDumpGzipLevel}
}
