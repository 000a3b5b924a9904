package snapshot

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/sharedcache"
)

// Recipe holds the options that a snapshot depends on. Each distinct recipe has its own snapshot.
type Recipe struct {
	JavaHome   string
	Properties []options.Property
	Assertions options.Assertions
	Contended  options.Contended

	Preview, Finalization, ExtendedHCR bool

	// Recording is nil unless the snapshot is one program's.
	Recording *Recording `json:"-"`
}

var (
	// The classes that stay initialized read no properties but these.
	bootPrefixes = []string{"java.home", "java.lang.", "jdk.module.", "jdk.system.module.", "jdk.internal.lambda.", "jdk.reflect.", "sun.java.launcher.mode"}
	// These rule out a snapshot: they make the boot depend on files, or make it write logs and dumps.
	fullBootPrefixes = []string{"jdk.module.path", "jdk.module.upgrade.path", "jdk.module.patch.", "java.lang.invoke.", "jdk.invoke."}
)

func hasAny(key string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// RecipeFor returns the recipe of the snapshot that suits o, or else why none does.
func RecipeFor(o *options.Options) (*Recipe, error) {
	const minMemory = 16 << 20
	switch {
	case len(o.Agents) > 0:
		return nil, errors.New("an agent is to see every class")
	case o.VerifyAll:
		return nil, errors.New("every class is to be verified")
	case slices.ContainsFunc([]logging.Topic{logging.ClassLoad, logging.ClassLoadCause, logging.ClassInit, logging.Bytecodes}, o.Log.Shows):
		return nil, errors.New("a log is to show every class")
	case o.MaxHeap < minMemory || o.MaxMetaspace != 0 && o.MaxMetaspace < minMemory:
		return nil, errors.New("the heap or the metaspace is below 16 MiB")
	}
	return RecipeOf(o)
}

// RecipeOf is RecipeFor for a snapshot that is meant for later runs, which may lack this one's agents, logs and limits.
func RecipeOf(o *options.Options) (*Recipe, error) {
	r := &Recipe{JavaHome: o.JavaHome, Assertions: o.Assertions, Preview: o.EnablePreview, Finalization: o.Finalization, ExtendedHCR: o.ExtendedHCR}
	r.Contended = o.Contended
	r.Assertions.User, r.Contended.Unrestricted = false, false
	for _, p := range o.Properties {
		readByBoot := hasAny(p.Key, bootPrefixes)
		if hasAny(p.Key, fullBootPrefixes) || readByBoot && !utf8.ValidString(p.Key+p.Value) { // a recipe travels as JSON
			return nil, fmt.Errorf("%s is set", p.Key)
		}
		if readByBoot {
			r.Properties = append(r.Properties, p)
		}
	}
	return r, nil
}

// Key is a digest of the options.
func (r *Recipe) Key() sharedcache.Key {
	plain := *r
	plain.Recording = nil
	return sharedcache.KeyOf(fmt.Sprintf("%#v", plain))
}

// Image is what the snapshot is stored as.
func (r *Recipe) Image() sharedcache.Image {
	if r.Recording != nil {
		return sharedcache.Image{Kind: sharedcache.ProgramSnapshot, Key: r.Key()}
	}
	return sharedcache.Image{Kind: sharedcache.Snapshot, Key: r.Key()}
}

// Options returns the options of the VM that is to be captured.
func (r *Recipe) Options() (*options.Options, error) {
	const nursery = 256 << 20 // so that it never collects
	o := options.Default()
	o.JavaHome, o.Properties, o.Assertions = r.JavaHome, slices.Clone(r.Properties), r.Assertions
	o.EnablePreview, o.Finalization, o.ExtendedHCR, o.Contended = r.Preview, r.Finalization, r.ExtendedHCR, r.Contended
	o.JIT.Disabled, o.SharedCache.Disabled, o.MaxHeap, o.NurserySize = true, true, 2*nursery, nursery
	o.KeepClasses = true
	return o, o.Finish()
}

// consumed returns the properties that ModuleBootstrap removes as it reads them.
func (r *Recipe) consumed() (keys []string) {
	removed := []string{
		"jdk.module.addmods", "jdk.module.addreads", "jdk.module.addexports", "jdk.module.addopens", "jdk.module.limitmods",
		"jdk.module.enable.native.access", "jdk.module.illegal.native.access",
		"jdk.module.validation", "jdk.module.showModuleResolution", "sun.java.launcher.mode",
	}
	for _, p := range r.Properties {
		if slices.Contains(removed, strings.TrimRight(p.Key, ".0123456789")) { // some are numbered
			keys = append(keys, p.Key)
		}
	}
	return keys
}
