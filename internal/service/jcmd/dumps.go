package jcmd

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/service/dump"
)

// This file has the commands that write dumps.

// withoutAccess runs work without VM access. A session that writes a javacore may have no thread at all.
func (s *session) withoutAccess(work func()) {
	if s.t == nil {
		work()
	} else {
		s.t.Blocking(work)
	}
}

const byCommand = "Dump requested by jcmd"

func (s *session) dumpJavaCommand(a arguments) (err error) {
	path := s.Dumps.NextPath(options.JavaDump, a["filename"])
	s.withoutAccess(func() { err = dump.WriteFile(path, s.Dumps.Javacore(byCommand, path), false) })
	if err == nil {
		s.printf("Dump written to %s\n", path)
	}
	return err
}

func (s *session) dumpHeapLikeXdump(a arguments) (err error) {
	path := s.Dumps.NextPath(options.HeapDump, a["filename"])
	if _, _, err = s.Dumps.DumpHeap(s.t, dump.HeapRequest{Path: path, Live: true}); err == nil {
		s.printf("Dump written to %s\n", path)
	}
	return err
}

func (s *session) printInfo(arguments) error {
	s.withoutAccess(func() { s.out.WriteString(s.Dumps.Javacore(byCommand, "")) })
	return nil
}

func (s *session) dumpHeapCommand(a arguments) error {
	request := dump.HeapRequest{Path: options.ExpandPID(a["filename"]), Live: !a.on("-all"), Overwrite: a.on("-overwrite"), Gzip: a.number("-gz")}
	if a["-gz"] != "" && (request.Gzip < 1 || request.Gzip > options.MaxGzipLevel) {
		s.printf("Compression level out of range (1-9): %d\n", request.Gzip)
	} else {
		s.Dumps.DumpHeapVerbosely(s.t, request, &s.out)
	}
	return nil
}

func (s *session) threadsCommand(a arguments) error {
	s.out.WriteString(s.Dumps.ThreadDump(s.t, dump.Detail{Synchronizers: a.on("-l"), Extended: a.on("-e")}))
	return nil
}

// dumpThreadsToFile leaves the work to the JDK, which knows the virtual threads.
func (s *session) dumpThreadsToFile(a arguments) error {
	method := "dumpThreads"
	if a["-format"] == "json" {
		method = "dumpThreadsToJson"
	}
	if err := s.becomeJava(); err != nil {
		return err
	}
	build := s.Build(s.t)
	path := build.String(mutf8.FromGo(options.ExpandPID(a["filepath"])))
	reply, err := build.Result(path)
	if err == nil {
		reply, err = s.Classes.CallStatic(s.t, "jdk/internal/vm/ThreadDumper", method, "(Ljava/lang/String;Z)[B", path, model.Bool(a.on("-overwrite")))
	}
	if err == nil {
		s.out.Write(model.Elements[byte](reply.Ref()))
	}
	return err
}
