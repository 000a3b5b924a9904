package options

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/internal/logging"
)

// Archives says which archives the VM reads and writes. An archive is one file with a shared class cache for
// one program, which stands where HotSpot has an AOT cache or a CDS archive. All is final after Finish.
type Archives struct {
	Inputs  []string // the newest first
	Outputs []string // written as the VM ends

	Required   bool // an input that cannot be used is an error, unless HotSpot made it
	Insists    bool // and then a warning
	Verify     bool // read each input whole before using it
	Train      bool // keep all that this run uses or makes, for an archive
	CopyInput  bool // and all that the input holds, which must be Troupe's
	AutoCreate bool // train, and replace the input, if that is missing or out of date

	// Dump is the flag that asks for the outputs in place of running a program, if any does.
	Dump string
	// ClassLists name the classes that Dump verifies.
	ClassLists []string
	// ClassListOutput is where to list each class as it is loaded.
	ClassListOutput string

	given    archiveFlagValues
	finished bool
}

// archiveFlagValues are as the command line has them.
type archiveFlagValues struct {
	share, mode                                  string
	cache, cacheOutput, configuration            string
	archive, atExit, classList, extraList, trace string
	autoCreate, record, verify                   bool
}

func archiveFlags() []flag {
	path := func(syntax, help string, field func(*archiveFlagValues) *string) flag {
		return vmFlag(syntax+"=<path>", help, func(o *Options, value string) error {
			if value == "" && strings.HasPrefix(syntax, "-XX:AOT") {
				return errors.New("want a file")
			}
			*field(&o.SharedCache.Archives.given) = value
			return nil
		})
	}
	return []flag{
		path("-XX:AOTCache", "start from this archive", func(v *archiveFlagValues) *string { return &v.cache }),
		path("-XX:AOTCacheOutput", "train, and write an archive on exit", func(v *archiveFlagValues) *string { return &v.cacheOutput }),
		vmFlag("-XX:AOTMode=<mode>", "auto, on (the archive must be usable), off (use no cache), record (train) or create (write the archive, and run nothing)",
			choice(func(o *Options, mode string) { o.SharedCache.Archives.given.mode = mode }, "auto", "on", "off", "record", "create")),
		path("-XX:AOTConfiguration", "the file that record writes and create reads", func(v *archiveFlagValues) *string { return &v.configuration }),
		path("-XX:SharedArchiveFile", "start from this archive, or from two as base:top", func(v *archiveFlagValues) *string { return &v.archive }),
		path("-XX:ArchiveClassesAtExit", "train, and write an archive on exit", func(v *archiveFlagValues) *string { return &v.atExit }),
		vmFlag("-XX:±AutoCreateSharedArchive", "write the SharedArchiveFile on exit, if it is missing or out of date",
			switchOf(func(o *Options) *bool { return &o.SharedCache.Archives.given.autoCreate })),
		vmFlag("-XX:±RecordDynamicDumpInfo", "train, so that jcmd's VM.cds can write an archive",
			switchOf(func(o *Options) *bool { return &o.SharedCache.Archives.given.record })),
		vmFlag("-XX:±VerifySharedSpaces", "check the whole archive at the start, and not each part as it is used",
			switchOf(func(o *Options) *bool { return &o.SharedCache.Archives.given.verify })),
		vmFlag("-Xshare:dump", "write the SharedArchiveFile, or else populate the cache, and run nothing", share("dump")),
		path("-XX:SharedClassListFile", "the classes that -Xshare:dump verifies", func(v *archiveFlagValues) *string { return &v.classList }),
		path("-XX:ExtraSharedClassListFile", "more of them", func(v *archiveFlagValues) *string { return &v.extraList }),
		path("-XX:DumpLoadedClassList", "write such a list of the classes that are loaded", func(v *archiveFlagValues) *string { return &v.trace }),
	}
}

// share makes the setter of an -Xshare flag.
func share(mode string) setter {
	return do(func(o *Options) { o.SharedCache.Archives.given.share, o.SharedCache.Disabled = mode, mode == "off" })
}

// finishArchives derives the settings from the flags, and refuses the combinations that HotSpot does.
func (o *Options) finishArchives() error {
	c := &o.SharedCache
	a, v := &c.Archives, &c.Archives.given
	if *v == (archiveFlagValues{}) || a.finished {
		return nil
	}
	a.finished, a.Verify, a.ClassListOutput = true, v.verify, expandArchivePath(v.trace)
	if cmp.Or(v.mode, v.cache, v.cacheOutput, v.configuration) != "" {
		if cmp.Or(v.share, v.archive, v.classList, v.trace) != "" {
			return errors.New("-XX:AOTMode, AOTCache, AOTCacheOutput and AOTConfiguration cannot be used with -Xshare, SharedArchiveFile, SharedClassListFile or DumpLoadedClassList")
		}
		c.Disabled = c.Disabled || v.mode == "off"
		if err := a.followAOTFlags(); err != nil {
			return err
		}
	}
	if err := a.followCDSFlags(); err != nil {
		return err
	}
	a.Verify = a.Verify || a.Required || a.AutoCreate
	a.Train = len(a.Outputs) > 0 || v.record
	c.Populate = c.Populate || a.Dump != "" && !a.Train
	if c.Disabled {
		if a.Dump != "" {
			return fmt.Errorf("%s cannot be used with the shared class cache turned off", a.Dump)
		}
		if a.Train || a.AutoCreate {
			o.warn("no archive is written, since the shared class cache is turned off")
		}
		*a = Archives{ClassListOutput: a.ClassListOutput, given: *v, finished: true}
	}
	return nil
}

func (a *Archives) followAOTFlags() error {
	v := &a.given
	mode := cmp.Or(v.mode, "auto")
	if mode == "auto" && v.cacheOutput != "" {
		mode = "record"
	}
	switch {
	case mode == "off":
	case v.cache != "" && v.cacheOutput != "":
		return errors.New("only one of -XX:AOTCache and -XX:AOTCacheOutput can be given")
	case mode == "record":
		if a.Outputs = nonEmpty(expandArchivePath(v.configuration), expandArchivePath(v.cacheOutput)); v.cache != "" || a.Outputs == nil {
			return errors.New("-XX:AOTMode=record needs -XX:AOTConfiguration or -XX:AOTCacheOutput, and cannot have -XX:AOTCache")
		}
	case mode == "create":
		if a.Outputs = nonEmpty(expandArchivePath(cmp.Or(v.cache, v.cacheOutput))); v.configuration == "" || a.Outputs == nil {
			return errors.New("-XX:AOTMode=create needs -XX:AOTConfiguration, and -XX:AOTCache or -XX:AOTCacheOutput")
		}
		a.Inputs, a.Required, a.CopyInput, a.Dump = []string{v.configuration}, true, true, "-XX:AOTMode=create"
	case v.configuration != "":
		return errors.New("-XX:AOTConfiguration needs -XX:AOTMode=record or -XX:AOTMode=create")
	default:
		a.Inputs, a.Required, a.Insists = nonEmpty(v.cache), mode == "on", mode == "on"
	}
	return nil
}

func (a *Archives) followCDSFlags() error {
	v := &a.given
	base, top, layered := strings.Cut(v.archive, string(filepath.ListSeparator))
	switch {
	case layered && (base == "" || top == "" || strings.ContainsRune(top, filepath.ListSeparator)):
		return fmt.Errorf("-XX:SharedArchiveFile=%s: want one file, or two as base:top", v.archive)
	case v.atExit != "" && (v.autoCreate || v.record):
		return errors.New("-XX:ArchiveClassesAtExit cannot be used with -XX:+AutoCreateSharedArchive or -XX:+RecordDynamicDumpInfo")
	case v.autoCreate && v.archive == "":
		return errors.New("-XX:+AutoCreateSharedArchive needs -XX:SharedArchiveFile")
	case v.share == "dump" && layered:
		return errors.New("-Xshare:dump writes one file, so -XX:SharedArchiveFile cannot name two")
	case v.share == "dump":
		a.Outputs, a.Dump, a.ClassLists = nonEmpty(base), "-Xshare:dump", nonEmpty(v.classList, v.extraList)
		return nil
	case v.archive != "":
		a.Inputs, a.Required, a.AutoCreate = nonEmpty(top, base), v.share == "on", v.autoCreate
	}
	a.Outputs = append(a.Outputs, nonEmpty(v.atExit)...)
	return nil
}

// expandArchivePath follows HotSpot, where %p in these flags becomes "pid" and the number.
func expandArchivePath(path string) string {
	return logging.ExpandPath(strings.ReplaceAll(path, "%p", "pid%p"), time.Now())
}

func nonEmpty(words ...string) (kept []string) {
	for _, word := range words {
		if word != "" {
			kept = append(kept, word)
		}
	}
	return kept
}
