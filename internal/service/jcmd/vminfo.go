package jcmd

import (
	"cmp"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/proc"
)

// This file has the commands that describe the VM as a whole.

func (s *session) printVersion(arguments) error {
	s.printf("%s version %s\nJDK %s\n", s.InitialProperty("java.vm.name"), s.InitialProperty("java.vm.version"), s.JDKVersion())
	return nil
}

func (s *session) printUptime(a arguments) error {
	if a.on("-date") {
		s.printf("%s: ", time.Now().Format("2006-01-02T15:04:05.000-0700"))
	}
	s.printf("%.3f s\n", time.Since(s.Beans.Started()).Seconds())
	return nil
}

func (s *session) printCommandLine(arguments) error {
	s.printf("VM Arguments:\n")
	if len(s.Options.VMArguments) > 0 {
		s.printf("jvm_args: %s \n", strings.Join(s.Options.VMArguments, " "))
	}
	s.printf("java_command: %s\njava_class_path (initial): %s\nLauncher Type: %s\n",
		cmp.Or(s.InitialProperty("sun.java.command"), "<unknown>"), cmp.Or(s.InitialProperty("java.class.path"), "<not set>"), cmp.Or(s.InitialProperty("sun.java.launcher"), "generic"))
	return nil
}

func (s *session) printProperties(arguments) error {
	return s.printBytes(vmSupport, "serializePropertiesToByteArray")
}

func (s *session) printFlags(a arguments) error {
	if a.on("-all") {
		s.out.WriteString(options.FlagTable(s.Beans.Flags()))
	} else {
		s.out.WriteString(options.ChangedFlags(s.Beans.Flags()))
	}
	return nil
}

func (s *session) setFlag(a arguments) error {
	flag, _ := s.Beans.Flag(a["flag name"])
	if value, given := a["string value"]; flag.Writable && !given {
		s.printf("flag value is missing\n")
	} else if err := s.Beans.SetFlag(a["flag name"], value, options.ByManagement); err != nil {
		s.printf("%v\n", err)
	}
	return nil
}

func (s *session) printMappings(arguments) error {
	maps, err := proc.Mappings()
	s.out.Write(maps)
	return err
}

func (s *session) requestDataDump(arguments) error {
	err := s.becomeJava()
	if err == nil {
		s.Dumps.RequestAgentDump(s.t)
	}
	return err
}
