package tests

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
	"github.com/troupe-vm/troupe/internal/platform/gate/gatetest"
)

const hostingSources = "testdata/hosting/"

// troupeWithLibrary is troupe, with a libjvm.so beside it that is built from the same sources.
func troupeWithLibrary(t *testing.T) vm {
	t.Helper()
	launcher := troupe(t)
	check(t, buildLibrary())
	return launcher
}

var buildLibrary = sync.OnceValue(func() error {
	build := exec.Command("../scripts/build-libjvm", "../"+binDir())
	if invariant.Enabled {
		build.Env = append(os.Environ(), "TAGS=invariants")
	}
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", build.Path, err, out)
	}
	return nil
})

// A cHost is testdata/hosting/host.c, built.
type cHost struct {
	program vm
	classes string
}

func buildCHost(t *testing.T, flags ...string) cHost {
	t.Helper()
	include, program := filepath.Join(jdktest.Home(t).Dir, "include"), filepath.Join(t.TempDir(), "host")
	args := words("-o", program, "-I"+include, "-I"+filepath.Join(include, "linux"), hostingSources+"host.c", "-pthread", "-ldl")
	vm("gcc").succeed(t, invocation{args: append(args, flags...), dir: "."})
	return cHost{vm(program), jdktest.Compile(t, hostingSources+"Hosted.java")}
}

func (h cHost) invocation(library, scenario string, options ...string) invocation {
	return invocation{args: append(words(library, scenario, "-Djava.class.path="+h.classes), options...)}
}

func (h cHost) run(t *testing.T, library, scenario string, options ...string) result {
	t.Helper()
	return h.program.run(t, h.invocation(library, scenario, options...))
}

func TestLibJVM(t *testing.T) {
	t.Parallel()
	s := hostingSite{jdktest.Home(t), jdk.Home{Dir: makeHome(t, troupeWithLibrary(t), "my home é")}, buildCHost(t)}
	for name, test := range map[string]func(*testing.T){
		"as HotSpot": s.behavesAsHotSpot, "linked": s.servesALinkedHost, "failures": s.survivesFailures, "exports": s.exportsWhatTheJDKImports,
		"launcher": s.runsUnderTheJDKsLauncher, "cache": s.usesTheCache, "complete home": s.isComplete, "no library": s.saysThatItHasNoLibrary,
		"jlink": s.links, "jpackage": s.packages,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

// A hostingSite is the JDK, a home that troupe jdk has made from it, and a C program that can host the VM of either.
type hostingSite struct {
	jdk, home jdk.Home
	host      cHost
}

func (s hostingSite) behavesAsHotSpot(t *testing.T) {
	shared := "-Dshared=" + gatetest.Compile(t, hostingSources+"shared.c")
	for _, c := range []struct {
		scenario, scope string
		status          int
	}{
		{"lifecycle", "", 0}, {"thread", "global:", 0}, {"handover", "", 0}, {"errors", "", 0}, {"ignoring", "", 0}, {"daemonize", "global:", 0},
		{"exit", "", 5}, {"fatal", "", 11}, {"crash", "", 11}, {"signals", "", 0}, {"share", "", 0}, {"pipe", "", 143},
	} {
		t.Run(c.scenario, func(t *testing.T) {
			t.Parallel()
			run := func(home jdk.Home) result {
				r := s.host.run(t, c.scope+home.VM(), c.scenario, shared)
				if c.status == 11 { // each VM has a report of its own before the hook's line
					r.stdout = r.stdout[max(strings.LastIndex(r.stdout, "abort hook"), 0):]
				}
				return r
			}
			want := run(s.jdk)
			if want.status != c.status || want.stdout == "" {
				t.Fatalf("the test is broken: HotSpot gives %+v", want)
			}
			if report := run(s.home).mismatch(want); report != "" {
				t.Error(report)
			}
		})
	}
}

// The host is linked against HotSpot, and so asks for its symbol version. Its handlers come after the library is loaded.
func (s hostingSite) servesALinkedHost(t *testing.T) {
	host := buildCHost(t, "-DLINKED", "-L"+filepath.Dir(s.jdk.VM()), "-ljvm")
	for scenario, want := range map[string]string{"whereabouts": "Troupe in " + s.home.Dir + "\n", "signals": "recovered from its fault\nsignal 10: 1"} {
		in := host.invocation("linked", scenario)
		in.env = words("LD_LIBRARY_PATH="+filepath.Dir(s.home.VM()), "TROUPE_JAVA_HOME=/absent")
		r := host.program.run(t, in)
		if r.expect(t, 0, want); r.stderr != "" {
			t.Errorf("%s printed %s", scenario, r.stderr)
		}
	}
}

func (s hostingSite) survivesFailures(t *testing.T) {
	s.host.run(t, s.home.VM(), "retry", "-Djava.home=/absent", "-Xss1k", "-Xlog:gc:file=/absent/log", "-cp").expect(t, 0,
		"-cp: -1", "-Xlog:gc:file=/absent/log: -1", "-Xss1k: -", "-Djava.home=/absent: -1", "/absent does not exist", "at last: status 0, 1 VMs")
	for option, cause := range map[string]string{"--add-modules=absent": "Module absent not found", "-agentlib:absent": "absent", "-Djava.system.class.loader=Absent": "Absent"} {
		s.host.run(t, s.home.VM(), "retry", option).expect(t, 0, option+": -1", cause, "only one VM", "at last: status 0, 0 VMs")
	}
}

func symbolsOf(t *testing.T, path string, imported bool) (names []string) {
	t.Helper()
	file, err := elf.Open(path)
	check(t, err)
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	check(t, err)
	for _, symbol := range symbols {
		if symbol.Version == jdk.VMSymbolVersion && imported == (symbol.Section == elf.SHN_UNDEF) && (!imported || symbol.Library == jdk.VMLibrary) {
			names = append(names, symbol.Name)
		}
	}
	return names
}

func (s hostingSite) exportsWhatTheJDKImports(t *testing.T) {
	libraries, err := filepath.Glob(filepath.Join(s.jdk.LibDir(), "*.so"))
	check(t, err)
	var imports []string
	for _, library := range libraries {
		imports = append(imports, symbolsOf(t, library, true)...)
	}
	if !slices.Contains(imports, "JVM_NanoTime") {
		t.Fatalf("the test is broken: the JDK imports only %q", imports)
	}
	exports := symbolsOf(t, s.home.VM(), false)
	for _, name := range imports {
		if !slices.Contains(exports, name) {
			t.Errorf("add %s to cmd/libjvm/exports_amd64.S", name)
		}
	}
}

func (s hostingSite) runsUnderTheJDKsLauncher(t *testing.T) {
	w, inHome := workspace{t, t.TempDir()}, "Troupe in "+s.home.Dir+"\n"
	run := func(tool string, args ...string) result {
		return vm(s.jdk.Tool(tool)).run(t, invocation{args: args, dir: w.dir})
	}
	alternative := "-XXaltjvm=" + filepath.Dir(s.home.VM())
	run("javac", "-J"+alternative, "-J-showversion", "-d", ".", absolute(t, whereabouts)).expect(t, 0, "Troupe")
	run("java", alternative, "Whereabouts", "fork").expect(t, 0, inHome+inHome)
	run("java", alternative, "Absent").expect(t, 1, "Could not find or load main class Absent")
	run("java", alternative, "-Xabsent", "Whereabouts").expect(t, 1, "Unrecognized option: -Xabsent", "Could not create the Java Virtual Machine")
	run("java", alternative, "-Xinternalversion").expect(t, 0, "Troupe", "for linux-amd64 JRE")
	run("java", alternative, "-Xlog:help").expect(t, 0, "-Xlog Usage")
	// A library that lies in no home finds a JDK as the command does.
	run("java", "-XXaltjvm="+absolute(t, "../"+binDir()), "Whereabouts").expect(t, 0, "Troupe in "+s.jdk.Dir+"\n")
}

func (s hostingSite) usesTheCache(t *testing.T) {
	c, w := cache{T: t, home: cacheHome(t)}, workspace{t, cacheHome(t)}
	library, err := os.ReadFile(s.home.VM())
	check(t, err)
	expect := func(phrase string) {
		t.Helper()
		in := s.host.invocation(w.path(jdk.VMLibrary), "whereabouts", "-Xshareclasses:verbose")
		in.env = words("XDG_CACHE_HOME="+c.home, "HOST_WAS_RUN="+w.path("run again"))
		s.host.program.run(t, in).expect(t, 0, phrase, "Troupe in")
	}
	awaitSnapshots := func(count int) {
		t.Helper()
		if !poll(func() bool { return len(c.files("*.snapshot")) == count }) {
			t.Fatalf("want %d snapshots among %q", count, c.files("*"))
		}
	}
	w.write(jdk.VMLibrary, string(library))
	expect(inFull) // this host exits without DestroyJavaVM
	awaitSnapshots(1)
	expect(fromSnapshot)

	const buildIDNote = "\x04\x00\x00\x00Go\x00\x00"
	library[bytes.Index(library, []byte(buildIDNote))+len(buildIDNote)] ^= 1
	check(t, os.Remove(w.path(jdk.VMLibrary)))
	w.write(jdk.VMLibrary, string(library))
	expect(inFull)
	awaitSnapshots(2)
	if _, err := os.Stat(w.path("run again")); err == nil {
		t.Error("the VM has run its host")
	}
}

// expectNoHotSpot follows links. It also fails if there is one that leads out of dir, unless those are allowed.
func expectNoHotSpot(t *testing.T, dir string, linksOut bool) {
	t.Helper()
	var walk func(root string)
	walk = func(root string) {
		check(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			check(t, err)
			target, err := filepath.EvalSymlinks(path)
			check(t, err)
			if !linksOut && !strings.HasPrefix(target, dir) {
				t.Errorf("%s leads to %s", path, target)
			}
			if entry.Type() == fs.ModeSymlink && isDir(target) {
				walk(target)
			}
			if name := entry.Name(); strings.HasSuffix(name, ".jsa") || name == jdk.VMLibrary && strings.Contains(workspace{t: t}.read(path), "\x00gHotSpotVMStructs\x00") {
				t.Errorf("%s is HotSpot's", path)
			}
			return nil
		}))
	}
	walk(dir)
}

func (s hostingSite) isComplete(t *testing.T) {
	expectNoHotSpot(t, s.home.Dir, true)
	for _, pattern := range words("*", "bin/*", "lib/*") {
		names, err := fs.Glob(os.DirFS(s.jdk.Dir), pattern)
		check(t, err)
		for _, name := range names {
			_, dangling := os.Stat(filepath.Join(s.jdk.Dir, name))
			_, otherVM := os.Stat(filepath.Join(s.jdk.Dir, name, jdk.VMLibrary))
			if _, err := os.Stat(filepath.Join(s.home.Dir, name)); err != nil && dangling == nil && otherVM != nil {
				t.Error(err)
			}
		}
	}
	// A launcher that lies elsewhere, as an application's does, finds its home from libjli.so.
	w := workspace{t, t.TempDir()}
	copyProgram(t, w.path("java"), s.jdk.Tool("java"))
	in := invocation{args: words("-cp", jdktest.Compile(t, whereabouts), "Whereabouts"), env: words("LD_LIBRARY_PATH=" + s.home.LibDir())}
	vm(w.path("java")).run(t, in).expect(t, 0, "Troupe in "+s.home.Dir+"\n")
}

func (s hostingSite) saysThatItHasNoLibrary(t *testing.T) {
	const message = "was made without Troupe's libjvm.so"
	w := workspace{t, t.TempDir()}
	home := jdk.Home{Dir: w.path("home")}
	copyProgram(t, w.path("troupe"), string(troupe(t)))
	vm(w.path("troupe")).run(t, invocation{args: words("jdk", home.Dir)}).expect(t, 0, "Warning: ", message)
	expectNoHotSpot(t, home.Dir, true)
	s.host.run(t, home.VM(), "lifecycle").expect(t, 9, "before: status 0, 0 VMs", "no VM: -1", message)
	if err := jdk.ReplaceVM(s.home, home); err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("jlink would get %v", err)
	}
}

// alone runs the program of an image, with nothing that leads to a JDK.
func alone(t *testing.T, program string, args ...string) result {
	t.Helper()
	return vm(program).run(t, invocation{args: args, env: words("TROUPE_JAVA_HOME=/absent", "JAVA_HOME=/absent")})
}

func (s hostingSite) links(t *testing.T) {
	w := workspace{t, filepath.Dir(s.home.Dir)}
	vm(s.home.Tool("jlink")).succeed(t, invocation{dir: w.dir, args: append(linkSource(t),
		"--add-modules", "java.base", "--output", "an image #é", "--add-options=-Dlinked=yes -Xmx40m")})
	image := jdk.Home{Dir: w.path("moved")}
	check(t, os.Rename(w.path("an image #é"), image.Dir))
	expectNoHotSpot(t, image.Dir, false)
	alone(t, image.Tool("java"), "-XshowSettings", "-cp", jdktest.Compile(t, whereabouts), "Whereabouts", "fork").
		expect(t, 0, strings.Repeat("Troupe in "+image.Dir+"\n", 2), "linked = yes", "40.00M")
}

func (s hostingSite) packages(t *testing.T) {
	w := workspace{t, filepath.Dir(s.home.Dir)}
	w.compile("classes", whereabouts)
	w.write("input/app.jar", jar(t, "Main-Class: Whereabouts\r\n", "Whereabouts.class", w.read("classes/Whereabouts.class")))
	vm(s.home.Tool("jpackage")).succeed(t, invocation{dir: w.dir, args: append(linkSource(t),
		"--type", "app-image", "--name", "app", "--input", "input", "--main-jar", "app.jar", "--add-modules", "java.base", "--jlink-options", "--strip-native-commands")})
	expectNoHotSpot(t, w.path("app"), false)
	alone(t, w.path("app/bin/app")).expect(t, 0, "Troupe in "+w.path("app/lib/runtime")+"\n")
}
