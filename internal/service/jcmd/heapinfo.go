package jcmd

import (
	"github.com/troupe-vm/troupe/internal/mutf8"
)

// This file has the commands that are about the heap.

func (s *session) collect(arguments) error {
	s.Heap.Collect(s.t, "Diagnostic Command")
	return nil
}

func (s *session) runFinalization(arguments) (err error) {
	if err = s.becomeJava(); err == nil {
		_, err = s.Classes.CallStatic(s.t, "java/lang/System", "runFinalization", "()V")
	}
	return err
}

func (s *session) printHeapInfo(arguments) error {
	s.out.WriteString(s.Dumps.HeapSummary())
	return nil
}

func (s *session) printFinalizerQueue(arguments) error {
	const class = "java/lang/ref/FinalizerHistogram"
	if !s.Options.Finalization {
		s.printf("Finalization is disabled\n")
		return nil
	}
	if err := s.becomeJava(); err != nil {
		return err
	}
	result, err := s.Classes.CallStatic(s.t, class, "getFinalizerHistogram", "()[L"+class+"$Entry;")
	if err != nil {
		return err
	}
	entries := result.Ref()
	if entries.Len() == 0 {
		s.printf("No instances waiting for finalization found\n")
		return nil
	}
	s.printf("Unreachable instances waiting for finalization\n#instances  class name\n-----------------------\n")
	for i := range entries.Len() {
		entry := entries.Element(i)
		s.printf("%10d  %s\n", s.Get(entry, "instanceCount").Int(), mutf8.ToGo(s.Heap.Text(s.Get(entry, "className").Ref())))
	}
	return nil
}

func (s *session) histogramCommand(a arguments) error {
	s.out.WriteString(s.Dumps.Histogram(s.t, !a.on("-all")))
	return nil
}
