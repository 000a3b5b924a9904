package vm

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/options"
)

// Version is Troupe's own version.
const Version = "0.1"

const (
	// name has "OpenJDK" in it, without which libraries such as JOL do not ask for the layout of objects. It does
	// not start with that, nor hold "HotSpot" or "J9": those tell libraries to use another VM's internals.
	name = "Troupe (OpenJDK class library) 64-Bit Server VM"
	// runtimeVersion is a Runtime.Version, whose first number cannot be 0: the Java release, and then Troupe's.
	runtimeVersion = "25+0-troupe-" + Version
)

// Properties returns the system properties that the VM gives the class library. The last value of a key wins.
func Properties(o *options.Options) []options.Property {
	mode := "mixed mode"
	if o.JIT.Disabled {
		mode = "interpreted mode"
	}
	pairs := []string{
		"java.home", o.JavaHome,
		options.BootLibraryPathKey, bootLibraryPath(o),
		"java.library.path", libraryPath(),
		"java.class.path", "",
		"java.vm.name", name,
		"java.vm.vendor", "The Troupe project",
		"java.vm.version", runtimeVersion,
		"java.vm.info", mode,
		"java.vm.compressedOopsMode", "Non-zero disjoint base", // without it, size estimators take a reference for 8 bytes
		"java.vm.specification.name", "Java Virtual Machine Specification",
		"java.vm.specification.vendor", "Oracle Corporation",
		"java.vm.specification.version", "25",
		"jdk.debug", "release",
	}
	if !o.JIT.Disabled {
		pairs = append(pairs, "sun.management.compiler", "Troupe JIT")
	}
	if len(o.BootClassPath) > 0 {
		pairs = append(pairs, "jdk.boot.class.path.append", strings.Join(o.BootClassPath, ":"))
	}
	var own []options.Property
	for pair := range slices.Chunk(pairs, 2) {
		own = append(own, options.Property{Key: pair[0], Value: pair[1]})
	}
	return append(own, slices.DeleteFunc(slices.Clone(o.Properties), isReadOnly)...)
}

// bootLibraryPath keeps the JDK's own directory first, since the class library cannot start without it.
func bootLibraryPath(o *options.Options) string {
	path := filepath.Join(o.JavaHome, "lib")
	for _, p := range o.Properties {
		if p.Key == options.BootLibraryPathKey && p.Value != "" {
			path += ":" + p.Value
		}
	}
	return path
}

// InternalVersion is the line that -Xinternalversion prints for a VM that runs home.
func InternalVersion(home jdk.Home) string {
	return name + " (" + runtimeVersion + ") for linux-amd64 JRE (" + home.RuntimeVersion + ")"
}

// isReadOnly reports whether -D cannot replace p. Most such properties identify the VM.
func isReadOnly(p options.Property) bool {
	switch p.Key {
	case "java.vm.name", "java.vm.vendor", "java.vm.version", "jdk.debug", options.BootLibraryPathKey,
		"java.vm.specification.name", "java.vm.specification.vendor", "java.vm.specification.version":
		return true
	}
	return false
}

func libraryPath() string {
	const system = "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib"
	if path, ok := os.LookupEnv("LD_LIBRARY_PATH"); ok {
		return path + ":" + system
	}
	return system
}

// InitialProperty returns the value that a system property started with, or "".
func (vm *VM) InitialProperty(key string) (value string) {
	for _, p := range Properties(vm.Options) {
		if p.Key == key {
			value = p.Value
		}
	}
	return value
}

// JDKVersion comes from the JDK's release file, so that it needs no Java code.
func (vm *VM) JDKVersion() string {
	home, err := jdk.At(vm.Options.JavaHome)
	if err != nil {
		return vm.InitialProperty("java.vm.specification.version")
	}
	return home.Version
}
