package tests

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

// archives runs VMs that have no cache folder, so all that they find is from an archive.
type archives struct {
	*testing.T
	vm           vm
	dir, classes string
}

const noFolder = "-Xshareclasses:verbose,cacheDir=/proc/version/none"

func TestArchives(t *testing.T) {
	t.Parallel()
	classes := jdktest.Compile(t, "testdata/sharedcache/Rates.java", "testdata/sharedcache/Ending.java",
		`class Hello { public static void main(String[] args) { System.out.println("hello"); } }`,
		`class Trainer { public static void main(String[] args) { for (int i = 0; i < 6000; i++) Rates.charge(1); } }`)
	for name, test := range map[string]func(archives){
		"code": archives.carryCode, "endings": archives.followEachEnding, "class list": archives.followClassLists, "auto": archives.createThemselves,
		"unusable": archives.arePassedOver, "JDK": archives.knowTheirJDK, "unwritable": archives.reportWriteErrors,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(archives{t, troupe(t), t.TempDir(), classes})
		})
	}
}

func (a archives) path(name string) string { return filepath.Join(a.dir, name) }

func (a archives) run(args ...string) result {
	return a.vm.run(a.T, invocation{args: slices.Concat(words(noFolder, "-cp", a.classes), args), dir: a.dir})
}

func (a archives) command(args ...string) *exec.Cmd {
	cmd := daemonCommand(a.T, string(a.vm), slices.Concat(words(noFolder, "-cp", a.classes), args)...)
	cmd.Dir = a.dir
	return cmd
}

func (a archives) read(name string) []byte {
	data, err := os.ReadFile(a.path(name))
	check(a, err)
	return data
}

func (a archives) write(name string, data []byte) { check(a, os.WriteFile(a.path(name), data, 0o700)) }

// usesArchive is what the log says of a run that boots from a file, and verifies nothing.
func usesArchive(name string) []string {
	return words("the snapshot is from "+name, "from "+name+": 1 verified classes", "1 used, 0 new")
}

func (a archives) carryCode() {
	a.run("-Xjit:limit={Rates.charge}", "-XX:AOTMode=record", "-XX:AOTConfiguration=app.conf", "Trainer").expect(a.T, 0, "compiled methods: 1")
	created := a.run("-XX:AOTMode=create", "-XX:AOTConfiguration=app.conf", "-XX:AOTCache=crème brûlée.aot", "Hello")
	if created.status != 0 || created.stdout != "" {
		a.Fatalf("create gives %+v", created)
	}
	// Neither the main class nor the processor is the training run's.
	cmd := a.command("-Xjit:verbose,limit={Rates.charge}", "-XX:AOTMode=on", "-XX:AOTCache=crème brûlée.aot", "Rates")
	cmd.Env = append(cmd.Env, "GODEBUG=cpu.aes=off")
	p := startCommand(a.T, cmd)
	p.await(`Rates.charge\(I\)I@0 optimized.*\n`)
	p.ask("", "20000 0 1")
	p.finish(0)
	result{stderr: p.log()}.expect(a.T, 0, append(usesArchive("crème brûlée.aot"), "from the shared cache", "classes, 1 compiled methods")...)
}

func (a archives) followEachEnding() {
	a.run("-Xshare:dump", "-XX:SharedArchiveFile=base").expect(a.T, 0, "snapshots: 1, verified classes: 0")
	for ending, status := range map[string]int{"exit": 3, "halt": 4, "throw": 1} {
		a.run("-XX:SharedArchiveFile=base", "-XX:ArchiveClassesAtExit="+ending, "Ending", ending).expect(a.T, status)
		a.run("-Xshare:on", "-XX:SharedArchiveFile=base:"+ending, "Ending", "exit").expect(a.T, 3, usesArchive(ending)...)
	}
	p := startCommand(a.T, a.command("-XX:SharedArchiveFile=base", "-XX:ArchiveClassesAtExit=term", "Ending", "wait"))
	p.await("waiting")
	jcmd := vm(jdktest.Home(a).Tool("jcmd"))
	jcmd.run(a.T, invocation{args: words(fmt.Sprint(p.cmd.Process.Pid), "VM.cds", "dynamic_dump", "asked")}).expect(a.T, 0, "Dynamic dump: /")
	p.signal(syscall.SIGTERM)
	p.await("wrote .*/term")
	p.finish(128 + int(syscall.SIGTERM))
	for _, name := range words("term", "asked") {
		a.run("-XX:SharedArchiveFile="+name, "Ending", "exit").expect(a.T, 3, usesArchive(name)...)
	}
}

func (a archives) followClassLists() {
	a.run("-Xshare:off", "-XX:DumpLoadedClassList=list", "Hello").expect(a.T, 0, "hello")
	list := string(a.read("list"))
	if !strings.Contains(list, "\njava/lang/Object id: ") {
		a.Errorf("the list is:\n%s", head(list))
	}
	a.write("list", []byte(strings.ReplaceAll(list+"no/Such\n@cp Hello 1\nRates id: 9000 super: 0 source: a.jar\n", "\n", "\r\n")))
	dump := words("-Xshare:dump", "-XX:SharedArchiveFile=app.jsa")
	a.run(append(dump, "-XX:SharedClassListFile=list")...).expect(a.T, 0, "verified classes: 1,", "no/Such is left out")
	a.run(append(dump, "-XX:SharedClassListFile=missing")...).expect(a.T, 1, "cannot read the class list", "no such file")
	a.run("-XX:SharedArchiveFile=app.jsa", "Hello").expect(a.T, 0, usesArchive("app.jsa")...)
}

func (a archives) createThemselves() {
	// auto reports whether the file has been replaced.
	auto := func(args ...string) bool {
		before, _ := os.Stat(a.path("app.jsa")) // there is none at first
		a.run(append(words("-XX:+AutoCreateSharedArchive", "-XX:SharedArchiveFile=app.jsa"), args...)...).expect(a.T, 0, "hello")
		after, err := os.Stat(a.path("app.jsa"))
		check(a, err)
		return !os.SameFile(before, after)
	}
	if !auto("Hello") || auto("Hello") {
		a.Error("it is not made by the first run alone")
	}
	if longer := a.classes + ":other.jar"; !auto("-cp", longer, "Hello") || auto("-cp", longer, "Hello") {
		a.Error("it is not made once for a new class path")
	}
	a.write("app.jsa", a.read("app.jsa")[:1000])
	if !auto("Hello") {
		a.Error("a truncated one is kept")
	}
	a.run("-XX:SharedArchiveFile=app.jsa", "Hello").expect(a.T, 0, usesArchive("app.jsa")...)
	a.write("app.jsa", []byte("my notes"))
	if auto("Hello") {
		a.Error("a file that is no archive is replaced")
	}
}

func (a archives) arePassedOver() {
	isWhole := func(log string) bool {
		return strings.Contains(log, fromSnapshot) && strings.Contains(log, "1 used") && !strings.Contains(log, "it is damaged")
	}
	a.run("-XX:AOTCacheOutput=whole", "Hello").expect(a.T, 0, "hello")
	whole := a.read("whole")
	flipped := func(at int) []byte { return slices.Concat(whole[:at], []byte{whole[at] ^ 1}, whole[at+1:]) }
	for i, data := range [][]byte{nil, whole[:100], whole[:len(whole)-1], flipped(100), flipped(len(whole) / 3), flipped(len(whole) - 1)} {
		a.write("bad", data)
		if r := a.run("-XX:AOTCache=bad", "Hello"); r.status != 0 || r.stdout != "hello\n" || isWhole(r.stderr) {
			a.Errorf("damage %d gives %+v", i, r)
		}
		a.run("-XX:AOTCache=bad", "-XX:AOTMode=on", "Hello").expect(a.T, 1, "cannot use the archive bad: it is truncated or damaged")
	}
	a.run("-XX:AOTCache=missing", "Hello").expect(a.T, 0, "hello")
	a.run("-XX:AOTCache=missing", "-XX:AOTMode=on", "Hello").expect(a.T, 1, "no such file")

	hotspot(a.T).run(a.T, invocation{args: words("-XX:ArchiveClassesAtExit=theirs", "-version"), dir: a.dir}).expect(a.T, 0)
	a.run("-Xshare:on", "-XX:SharedArchiveFile=theirs", "Hello").expect(a.T, 0, "hello", "HotSpot made it")
	a.run("-XX:AOTMode=create", "-XX:AOTConfiguration=theirs", "-XX:AOTCache=new").expect(a.T, 1, "HotSpot made it")

	program, err := os.ReadFile(string(a.vm))
	check(a, err)
	program[bytes.Index(program, []byte("Go\x00\x00"))+4] ^= 1 // its build ID
	a.vm = vm(a.path("troupe"))
	a.write("troupe", program)
	a.run("-XX:AOTCache=whole", "Hello").expect(a.T, 0, "hello", "Warning: the archive whole is not used: another build")
}

func (a archives) knowTheirJDK() {
	// The JDK is all links, but for a copy of lib/modules.
	home := jdktest.Home(a).Dir
	check(a, os.MkdirAll(a.path("jdk/lib"), 0o700))
	for _, folder := range words(".", "lib") {
		entries, err := os.ReadDir(filepath.Join(home, folder))
		check(a, err)
		for _, entry := range entries {
			if name := filepath.Join(folder, entry.Name()); name != "lib" && name != "lib/modules" {
				check(a, os.Symlink(filepath.Join(home, name), a.path("jdk/"+name)))
			}
		}
	}
	modules, err := os.ReadFile(filepath.Join(home, "lib/modules"))
	check(a, err)
	a.write("jdk/lib/modules", modules)
	run := func(args ...string) result {
		return a.vm.run(a.T, invocation{args: append(args, noFolder, "-cp", a.classes, "Hello"), dir: a.dir, env: words("TROUPE_JAVA_HOME=" + a.path("jdk"))})
	}
	run("-XX:AOTCacheOutput=app.aot").expect(a.T, 0, "hello")
	check(a, os.Chtimes(a.path("jdk/lib/modules"), time.Unix(1, 0), time.Unix(1, 0)))
	run("-XX:AOTMode=on", "-XX:AOTCache=app.aot").expect(a.T, 0, usesArchive("app.aot")...)
	modules[len(modules)/2] ^= 1
	a.write("jdk/lib/modules", modules)
	run("-XX:AOTMode=on", "-XX:AOTCache=app.aot").expect(a.T, 1, "made with another JDK")
}

func (a archives) reportWriteErrors() {
	a.run("-XX:AOTCacheOutput=missing/app.aot", "Hello").expect(a.T, 1, "hello", "cannot write the archive", "missing/app.aot: no such file")
	check(a, syscall.Mkfifo(a.path("pipe"), 0o600))
	a.run("-XX:SharedArchiveFile=pipe", "-XX:ArchiveClassesAtExit=pipe", "Hello").expect(a.T, 1, "no ordinary file")

	// A limit on the size of files fails writes as a full disk does.
	a.write("old", []byte("as it was"))
	full := words("-c", `ulimit -f 100 && exec "$0" "$@"`, string(a.vm), "-Xshare:dump", "-XX:SharedArchiveFile=old")
	vm("sh").run(a.T, invocation{args: full, dir: a.dir}).expect(a.T, 1, "file too large")
	if left, _ := os.ReadDir(a.dir); len(left) != 2 || string(a.read("old")) != "as it was" {
		a.Errorf("the failed write has left %v", left)
	}
}
