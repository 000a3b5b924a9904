package jcmd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/options"
)

// This file has the commands that are about compiled code.

func (s *session) printCodeCache(arguments) error {
	s.out.WriteString(s.CodeCacheSummary())
	return nil
}

// CodeCacheSummary says how full the code cache is.
func (srv *Server) CodeCacheSummary() string {
	if srv.Compiler == nil {
		return "Compilation: disabled (interpreter mode)\n"
	}
	used, size := srv.Compiler.CacheUsage()
	count, took := srv.Compiler.Effort()
	return fmt.Sprintf("CodeCache: size=%dKb, used=%dKb, free=%dKb\n nmethods=%d\nCompilation: enabled, %d in %.3f s\n",
		size>>10, used>>10, (size-used)>>10, len(srv.Space.Code.All()), count, took.Seconds())
}

func (s *session) printCodeList(arguments) error {
	for _, code := range s.Space.Code.All() {
		if m := code.Body.Method(); !code.Invalid.Load() {
			s.printf("%-9s %s [0x%016x - 0x%016x]\n", code.Tier(), mutf8.ToGo(m.Class().String()+"."+m.Name()+m.Descriptor()), code.Code.Start, code.Code.End())
		}
	}
	return nil
}

const defaultPerfMap = "/tmp/perf-%p.map"

// writePerfMap names discarded code too, since frames may still run it.
func (s *session) writePerfMap(a arguments) (err error) {
	if s.Options.JIT.PerfMap && cmp.Or(a["filename"], defaultPerfMap) == defaultPerfMap {
		return nil // the compiler keeps that file up to date, with the freed code that a recording still names
	}
	var lines strings.Builder
	for _, code := range s.Space.Code.All() {
		name := strings.ReplaceAll(mutf8.ToGo(code.Body.Method().External()), "\n", `\n`)
		fmt.Fprintf(&lines, "0x%016x 0x%016x %s [%s]\n", code.Code.Start, code.Code.Size, name, code.Tier())
	}
	s.t.Blocking(func() { err = replaceFile(options.ExpandPID(cmp.Or(a["filename"], defaultPerfMap)), lines.String()) })
	return err
}

func (s *session) printCompileQueue(arguments) error {
	s.printf("Optimizer compile queue:\n%s\n", cmp.Or(mutf8.ToGo(strings.Join(s.CompileQueue(), "\n")), "Empty"))
	return nil
}
