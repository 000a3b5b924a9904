package options

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

const (
	classPathKey  = "java.class.path"
	pathSeparator = ":"
)

func (o *Options) setClassPath(path string) error {
	o.define(classPathKey, ExpandWildcards(path))
	return nil
}

// ExpandWildcards replaces each entry "*" or "dir/*" with the jars in that
// directory. An entry that finds none is left as it is.
func ExpandWildcards(path string) string {
	var entries []string
	for entry := range strings.SplitSeq(path, pathSeparator) {
		if jars := jarsFor(entry); jars != nil {
			entries = append(entries, jars...)
		} else {
			entries = append(entries, entry)
		}
	}
	return strings.Join(entries, pathSeparator)
}

func jarsFor(entry string) []string {
	if entry != "*" && !strings.HasSuffix(entry, "/*") {
		return nil
	}
	if _, err := os.Stat(entry); err == nil {
		return nil // a file is really named "*"
	}
	prefix := strings.TrimSuffix(entry, "*")
	dir, err := os.Open(prefix + ".")
	if err != nil {
		return nil
	}
	defer dir.Close()
	// Unsorted, as java has them: where two jars hold one class, the same jar wins.
	names, _ := dir.Readdirnames(0)
	var jars []string
	for _, name := range names {
		isJar := strings.HasSuffix(name, ".jar") || strings.HasSuffix(name, ".JAR")
		if isJar && !strings.Contains(name, pathSeparator) {
			jars = append(jars, prefix+name)
		}
	}
	return jars
}

// AppendBootClassPath is -Xbootclasspath/a.
func (o *Options) AppendBootClassPath(path string) {
	o.BootClassPath = append(o.BootClassPath, splitPath(path)...)
	o.define("jdk.boot.class.path.append", strings.Join(o.BootClassPath, pathSeparator))
}

func (o *Options) patchModule(patch string) error {
	module, path, ok := strings.Cut(patch, "=")
	if !ok {
		return errors.New("want <module>=<path>")
	}
	// The module system refuses an empty or repeated name, but java.base is in use before that starts.
	if _, again := o.PatchModules[module]; again && module == "java.base" {
		return noticeError{errors.New("java.base is patched more than once"), initFailed + "Cannot specify java.base more than once to --patch-module"}
	}
	if o.PatchModules == nil {
		o.PatchModules = map[string][]string{}
	}
	if module != "" {
		o.PatchModules[module] = splitPath(path)
	}
	return numbered("jdk.module.patch")(o, patch)
}

// BootLibraryPathKey is the property of the directories that hold the JDK's C libraries. A -D adds to it.
const BootLibraryPathKey = "sun.boot.library.path"

// checkBootLibraryPath refuses a directory in which no library could be named.
func checkBootLibraryPath(path string) error {
	const longestPath = 4095
	for _, dir := range splitPath(path) {
		if len(dir)+len("/libjava.so") > longestPath {
			return wordedError{"-D" + BootLibraryPathKey, noticeError{
				fmt.Errorf("a directory's name has %d bytes, and a library's whole path may have only %d", len(dir), longestPath),
				initFailed + "The VM tried to use a path that exceeds the maximum path length for this system.",
			}}
		}
	}
	return nil
}

func splitPath(path string) []string {
	return slices.DeleteFunc(strings.Split(path, pathSeparator), func(entry string) bool { return entry == "" })
}

// property makes the setter of a flag that the class library reads as a property.
func property(key string) setter {
	return func(o *Options, value string) error {
		o.define(key, value)
		return nil
	}
}

// numbered is like property for a flag that may repeat: its uses become key.0, key.1 and so on.
func numbered(key string) setter {
	return func(o *Options, value string) error {
		prefix, uses := key+".", 0
		for _, p := range o.Properties {
			if strings.HasPrefix(p.Key, prefix) {
				uses++
			}
		}
		o.define(prefix+strconv.Itoa(uses), value)
		return nil
	}
}

// isModuleFlagProperty reports whether only a module option may set key.
func isModuleFlagProperty(key string) bool {
	name, ok := strings.CutPrefix(key, "jdk.module.")
	return ok && slices.ContainsFunc([]string{
		"addexports", "addmods", "addopens", "addreads", "enable.native.access",
		"illegal.native.access", "limitmods", "patch", "path", "upgrade.path",
	}, func(reserved string) bool { return name == reserved || strings.HasPrefix(name, reserved+".") })
}
