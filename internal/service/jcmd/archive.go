package jcmd

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/troupe-vm/troupe/internal/options"
)

// dumpArchive is VM.cds. Every archive is complete by itself, so the two kinds differ only in the default name.
func (s *session) dumpArchive(a arguments) error {
	kind, cache := a["subcmd"], s.Classes.Cache
	if kind != "static_dump" && kind != "dynamic_dump" {
		return illegal("Invalid command for VM.cds, valid input is static_dump or dynamic_dump")
	}
	if cache == nil || !cache.Training() {
		return illegal("VM.cds needs a VM that was started with -XX:+RecordDynamicDumpInfo")
	}
	path, err := filepath.Abs(options.ExpandPID(cmp.Or(a["filename"], "java_pid%p_"+strings.TrimSuffix(kind, "_dump")+".jsa")))
	if err == nil {
		s.withoutAccess(func() { err = cache.WriteArchive(path) })
	}
	if err == nil {
		s.printf("%s dump: %s\n", map[string]string{"static_dump": "Static", "dynamic_dump": "Dynamic"}[kind], path)
	}
	return err
}
