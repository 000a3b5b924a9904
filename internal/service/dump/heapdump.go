package dump

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/service/hprof"
	"github.com/troupe-vm/troupe/thread"
)

// HeapRequest is a request for a heap dump.
type HeapRequest struct {
	Path            string
	Live, Overwrite bool
	Gzip            int64 // the level, or 0
}

// createFile makes a file that only its owner can read, since dumps hold the program's secrets.
func createFile(path string, overwrite bool) (*os.File, error) {
	if overwrite {
		return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// WriteFile writes a text dump.
func WriteFile(path, text string, overwrite bool) error {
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

// DumpHeap writes a heap dump. It reports whether it has created the file, and the file's size.
func (d *Dumper) DumpHeap(t *thread.Thread, request HeapRequest) (created bool, size int64, err error) {
	var file *os.File
	if create := func() { file, err = createFile(request.Path, request.Overwrite) }; t.StopsWorld() {
		create()
	} else {
		t.Blocking(create)
	}
	if err != nil {
		return false, 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var to io.Writer = file
	var compressor *gzip.Writer
	if request.Gzip > 0 {
		if compressor, err = gzip.NewWriterLevel(file, int(request.Gzip)); err != nil {
			return true, 0, err
		}
		to = compressor
	}
	t.StopTheWorld(func() {
		if request.Live {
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

// DumpHeapVerbosely is DumpHeap with HotSpot's progress messages.
func (d *Dumper) DumpHeapVerbosely(t *thread.Thread, request HeapRequest, out io.Writer) {
	start := time.Now()
	fmt.Fprintf(out, "Dumping heap to %s ...\n", request.Path)
	switch created, size, err := d.DumpHeap(t, request); {
	case !created:
		fmt.Fprintf(out, "Unable to create %s: %s\n", request.Path, reason(err))
	case err != nil:
		fmt.Fprintf(out, "Dump file is incomplete: %s\n", reason(err))
	default:
		fmt.Fprintf(out, "Heap dump file created [%d bytes in %.3f secs]\n", size, time.Since(start).Seconds())
	}
}

// dumpHeapForBean is HotSpotDiagnostic.dumpHeap0.
func (d *Dumper) dumpHeapForBean(t *thread.Thread, a thread.Args) (model.Value, error) {
	if a.Ref(1) == model.Null {
		return 0, model.NullPointerException.With("Output file name cannot be null.")
	}
	if _, _, err := d.DumpHeap(t, HeapRequest{Path: mutf8.ToGo(d.Heap.Text(a.Ref(1))), Live: a.Bool(2)}); err != nil {
		return 0, model.Throwable("java/io/IOException").With("%s", mutf8.FromGo(reason(err)))
	}
	return 0, nil
}

// nextFlagDump is a dump that a flag such as -XX:+HeapDumpOnOutOfMemoryError asks for. As on HotSpot, all but the first are numbered.
func (d *Dumper) nextFlagDump(flags options.Manageable) HeapRequest {
	name := "java_pid%p.hprof"
	if flags.HeapDumpGzipLevel > 0 {
		name += ".gz"
	}
	path := options.ExpandPID(flags.HeapDumpPath)
	if info, err := os.Stat(path); path == "" || err == nil && info.IsDir() {
		path = filepath.Join(path, options.ExpandPID(name))
	}
	if earlier := d.flagDumps.Add(1) - 1; earlier > 0 {
		path += fmt.Sprintf(".%d", earlier)
	}
	return HeapRequest{Path: path, Gzip: flags.HeapDumpGzipLevel}
}
