package options

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// SharedCache says which cache the VM uses, and how.
type SharedCache struct {
	Disabled bool
	Name     string
	Dir      string // empty for the user's own
	Limit    int64  // in bytes
	ReadOnly bool
	Reset    bool // empty it first
	Populate bool // make a missing snapshot before the program starts
	NoCode   bool
	Verbose  bool
	Utility  CacheUtility
	Archives Archives
	Bundled  Bundled `json:"-"`
}

// CacheUtility is something that the launcher does with a cache, in place of running a program.
type CacheUtility uint8

// The utilities.
const (
	NoUtility CacheUtility = iota
	PrintStats
	ListAllCaches
	Destroy
)

func defaultSharedCache() SharedCache { return SharedCache{Name: "default", Limit: 512 << 20} }

// isTask reports whether the settings ask for work even if the command line names no program.
func (c *SharedCache) isTask() bool {
	return !c.Disabled && (c.Populate || c.Reset || c.Archives.Dump != "")
}

const cacheSettings = "name=<name>, cacheDir=<folder>, readonly, reset, populate, noaot, none, verbose, printStats, listAllCaches and destroy"

func sharedCacheFlags() []flag {
	return append([]flag{
		vmFlag("-Xshareclasses[:<settings>]", "set up the shared class cache, with any of "+cacheSettings, func(o *Options, settings string) error {
			o.SharedCache.Disabled = false
			for setting := range strings.SplitSeq(settings, ",") {
				if err := o.SharedCache.set(setting); err != nil {
					return err
				}
			}
			return nil
		}),
		vmFlag("-Xscmx<size>, -XX:SharedCacheHardLimit=<size>", "the most that the cache takes on disk (512m)", sizeOf(func(o *Options) *int64 { return &o.SharedCache.Limit })),
		vmFlag("-Xshare:off", "use no cache", share("off")),
		vmFlag("-Xshare:auto", "use the cache if that is possible, which is the default", share("auto")),
		vmFlag("-Xshare:on", "the same, but the SharedArchiveFile must be usable, or HotSpot's", share("on")),
		vmFlag("-Xnoaot", "neither cache compiled code nor use any", do(func(o *Options) { o.SharedCache.NoCode = true })),
	}, archiveFlags()...)
}

func (c *SharedCache) set(setting string) (err error) {
	const longestName = 64
	name, value, hasValue := strings.Cut(setting, "=")
	name = strings.ToLower(name)
	if hasValue {
		name += "="
	}
	switch name {
	case "name=":
		c.Name = value
		if value == "" || value[0] == '.' || len(value) > longestName || strings.ContainsRune(value, '/') {
			return fmt.Errorf("want a name of 1 to %d bytes, with no slash, that does not start with a dot", longestName)
		}
	case "cachedir=":
		if value == "" {
			return errors.New("want a folder")
		}
		c.Dir, err = filepath.Abs(value)
	case "readonly":
		c.ReadOnly = true
	case "reset":
		c.Reset = true
	case "populate":
		c.Populate = true
	case "noaot":
		c.NoCode = true
	case "none":
		c.Disabled = true
	case "verbose":
		c.Verbose = true
	case "printstats":
		c.Utility = PrintStats
	case "listallcaches":
		c.Utility = ListAllCaches
	case "destroy":
		c.Utility = Destroy
	case "", "nonfatal", "silent", "persistent": // as every cache is
	default:
		return fmt.Errorf("%q is not a setting; there are %s", setting, cacheSettings)
	}
	return err
}

// Program identifies the program, whatever its arguments: by its main class or jar,
// or else by its class path.
func (o *Options) Program() string {
	command, _ := o.Property("sun.java.command")
	if main, _, _ := strings.Cut(command, " "); main != "" {
		return filepath.Base(main)
	}
	path, _ := o.Property("java.class.path")
	return path
}
