package tests

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/troupe-vm/troupe/internal/jdk/jdktest"
)

const (
	fromSnapshot = "booting from a snapshot"
	inFull       = "booting in full"
)

// A cache is a shared class cache of one test's own.
type cache struct {
	*testing.T
	vm            vm
	home, classes string
}

func TestSharedCache(t *testing.T) {
	t.Parallel()
	sources, err := filepath.Glob("testdata/sharedcache/*.java")
	check(t, err)
	classes := jdktest.Compile(t, append(sources, `class Hello { public static void main(String[] args) { System.out.println("hello " + args.length); } }`)...)
	for name, test := range map[string]func(cache){
		"fills itself": cache.fillsItself, "runs stay apart": cache.keepsRunsApart, "boot options": cache.followsBootOptions,
		"rebuilt classes": cache.seesRebuiltClasses, "code": cache.keepsCode, "damage": cache.survivesDamage,
		"killed writers": cache.survivesKilledWriters, "crowd": cache.servesACrowd, "unusable": cache.doesWithout,
		"other builds": cache.keepsBuildsApart, "utilities": cache.hasUtilities, "populate": cache.populates,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(cache{t, troupe(t), cacheHome(t), classes})
		})
	}
}

// cacheHome returns a folder in which a snapshot may still be being made as the test ends.
func cacheHome(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	t.Cleanup(func() { poll(func() bool { return os.RemoveAll(home) == nil }) })
	return home
}

func (c cache) invocation(settings string, args ...string) invocation {
	return invocation{args: slices.Concat([]string{"-Xshareclasses:verbose," + settings, "-cp", c.classes}, args), env: []string{"XDG_CACHE_HOME=" + c.home}}
}

// hello fails unless the program runs, and the log has all the phrases.
func (c cache) hello(settings string, phrases ...string) {
	c.Helper()
	c.expectHello(c.vm.run(c.T, c.invocation(settings, "Hello")), phrases...)
}

func (c cache) expectHello(r result, phrases ...string) {
	c.Helper()
	if r.status != 0 || r.stdout != "hello 0\n" || slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(r.stderr, phrase) }) {
		c.Errorf("got %+v, want hello and a log with %q", r, phrases)
	}
}

func (c cache) folder() string { return filepath.Join(c.home, "troupe", "default") }

func (c cache) files(pattern string) []string {
	files, err := filepath.Glob(filepath.Join(c.folder(), pattern))
	check(c, err)
	return files
}

func (c cache) contents() (all []byte) {
	for _, file := range c.files("*") {
		data, err := os.ReadFile(file)
		check(c, err)
		all = append(all, data...)
	}
	return all
}

func (c cache) fillsItself() {
	const secret = "s3cr3t"
	first := c.invocation("", "-Dpassword="+secret, "-Duser.name="+secret, "-cp", c.classes+":"+secret, "Surroundings", secret)
	first.env, first.dir = append(first.env, "PLACE="+secret), filepath.Join(c.TempDir(), secret)
	check(c, os.Mkdir(first.dir, 0o700))
	if r := c.vm.run(c.T, first); r.status != 0 || !strings.Contains(r.stderr, inFull) {
		c.Fatalf("the first run gives %+v", r)
	}
	if !poll(func() bool { return len(c.files("*.snapshot")) > 0 }) {
		c.Fatalf("no snapshot has appeared among %q", c.files("*"))
	}
	c.hello("", fromSnapshot, "verified classes: 0 used, 1 new")
	c.hello("", fromSnapshot, "verified classes: 1 used, 0 new")
	if bytes.Contains(c.contents(), []byte(secret)) {
		c.Error("something of the first run is in the cache")
	}
	for _, path := range append(c.files("*"), c.folder()) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			c.Errorf("%s is not private: %v", path, err)
		}
	}
}

// sameAsUncached returns the part of the output that is to differ from run to run.
func (c cache) sameAsUncached(boot string, env []string, flags ...string) (varying string) {
	c.Helper()
	in := c.invocation("populate", append(flags, "Surroundings", "an argument")...)
	in.env, in.dir = append(in.env, env...), c.TempDir()
	cached := c.vm.run(c.T, in)
	in.args[0] = "-Xshareclasses:none"
	plain := c.vm.run(c.T, in)
	fixed := func(r result) string { return r.stdout[:strings.LastIndexByte(r.stdout, '\n')+1] }
	if fixed(cached) != fixed(plain) || cached.status != 0 || !strings.Contains(cached.stderr, boot) || !strings.Contains(cached.stderr, plain.stderr) {
		c.Errorf("with %q and %q, want %q in the log and\n%s%s\nbut got\n%s%s", flags, env, boot, plain.stdout, plain.stderr, cached.stdout, cached.stderr)
	}
	return cached.stdout[len(fixed(cached)):]
}

func (c cache) keepsRunsApart() {
	const opens = "--add-opens=java.base/java.util.concurrent=ALL-UNNAMED"
	runs := []string{
		c.sameAsUncached(fromSnapshot, nil, opens),
		c.sameAsUncached(fromSnapshot, []string{"LC_ALL=C", "TZ=Asia/Tokyo", "PLACE=here"}, opens, "-ea", "-Xmx64m", "-XX:ActiveProcessorCount=7", "-Xint"),
		c.sameAsUncached(fromSnapshot, nil, opens, "-Dfile.encoding=ISO-8859-1", "-Dstdout.encoding=US-ASCII", "-Duser.language=tr", "-Dline.separator=~"),
		c.sameAsUncached(fromSnapshot, nil, opens, "-Djava.io.tmpdir=/no/such", "-XX:MaxDirectMemorySize=1000000", "-Djdk.serialFilter=maxdepth=9", "-Xbootclasspath/a:"+c.classes, "-Xjit:count=0"),
	}
	if snapshots := c.files("*.snapshot"); len(snapshots) != 1 {
		c.Errorf("the runs do not share a snapshot: %q", snapshots)
	}
	if c.Failed() {
		return
	}
	for part, name := range []string{"Random", "SecureRandom", "Set.of"} {
		if !slices.ContainsFunc(runs, func(run string) bool { return strings.Split(run, "|")[part] != strings.Split(runs[0], "|")[part] }) {
			c.Errorf("%s is the same in every run: %q", name, runs)
		}
	}
}

func (c cache) followsBootOptions() {
	c.sameAsUncached(fromSnapshot, nil, "--limit-modules=java.base", "-XX:AutoBoxCacheMax=1000", "-esa", "-Djdk.module.addition=kept", "--enable-native-access=ALL-UNNAMED")
	c.sameAsUncached("something to say", nil, "--add-modules=jdk.incubator.vector")
	c.sameAsUncached(inFull, nil, "--module-path="+c.TempDir())
}

func (c cache) seesRebuiltClasses() {
	const main = `public class Main { static Base make() { return new Kind(); } public static void main(String[] args) { System.out.print("%s"); } }`
	c.classes = jdktest.Compile(c, fmt.Sprintf(main, "old"), "class Base {}", "class Bass {}", "class Kind extends Base {}")
	rebuilt := jdktest.Compile(c, strings.Replace(fmt.Sprintf(main, "new"), "Base make", "Bass make", 1), "class Base {}", "class Bass {}", "class Kind extends Bass {}")
	replace := func(name string) { // at the same size and time
		path := filepath.Join(c.classes, name)
		before, err := os.Stat(path)
		check(c, err)
		data, err := os.ReadFile(filepath.Join(rebuilt, name))
		check(c, err)
		check(c, os.WriteFile(path, data, 0o600))
		check(c, os.Chtimes(path, before.ModTime(), before.ModTime()))
	}
	run := func() result { return c.vm.run(c.T, c.invocation("populate", "Main")) }
	run().expect(c.T, 0, "old")
	replace("Kind.class")
	if r := run(); r.status != 1 || !strings.Contains(r.stderr, "VerifyError") {
		c.Errorf("a class whose neighbour has changed is not verified again: %+v", r)
	}
	replace("Main.class")
	run().expect(c.T, 0, "new")
}

// charge runs Rates until its hot method has been optimized, and returns how.
func (c cache) charge(want string, flags ...string) string {
	c.Helper()
	in := c.invocation("populate,cacheDir="+filepath.Dir(c.folder()), append(flags, "-Xjit:verbose,limit={Rates.charge}", "Rates")...)
	p := startDaemon(c.T, string(c.vm), in.args...)
	line := p.await(`(Rates.charge\(I\)I@0 optimized.*)\n`)
	p.ask("", want)
	p.finish(0)
	return line
}

func (c cache) keepsCode() {
	const recalled = "from the shared cache"
	for i, run := range []struct {
		flags, want string
		recalls     bool
	}{
		{"-Drate=2", "40000 0 2", false}, {"-Drate=2", "40000 0 2", true}, {"-Drate=3", "60000 0 3", false},
		{"-Drate=2 -ea", "40000 20001 2", false}, {"-Drate=3", "60000 0 3", true}, {"-Drate=3 -Xnoaot", "60000 0 3", false},
		// The cached code has check inlined.
		{"-Drate=2 -ea", "40000 20001 2", true}, {"-Drate=2 -ea -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Rates::check", "40000 20001 2", false},
	} {
		if line := c.charge(run.want, strings.Fields(run.flags)...); strings.Contains(line, recalled) != run.recalls {
			c.Errorf("run %d, with %s: %s", i, run.flags, line)
		}
	}
	// Even a program whose code differs each time stops adding to the cache.
	var sizes []int
	for rate := 4; rate < 18; rate++ {
		c.charge(fmt.Sprint(20000*rate, " 0 ", rate), fmt.Sprint("-Drate=", rate))
		sizes = append(sizes, len(c.contents()))
	}
	if sizes[1] != sizes[len(sizes)-1] {
		c.Errorf("the cache goes on growing: %d", sizes)
	}
}

func (c cache) survivesDamage() {
	c.hello("populate")
	random, whole := rand.New(rand.NewPCG(1, 2)), map[string][]byte{}
	for _, file := range c.files("*") {
		data, err := os.ReadFile(file)
		check(c, err)
		whole[file] = data
	}
	damage := func(round int) {
		for file, data := range whole {
			data = slices.Clone(data)
			if at := len(data) - 1 - random.IntN(max(len(data)>>(round%4*3), 1)); round%2 == 0 {
				data[at] ^= 1 << random.IntN(8)
			} else {
				data = data[:at]
			}
			check(c, os.WriteFile(file, data, 0o600))
		}
	}
	for round := range 8 {
		damage(round)
		c.hello("readonly", "damaged", inFull)
	}
	c.hello("populate", fromSnapshot)
}

// survivesKilledWriters kills a VM as each kind of file appears, in the order in which they are written.
func (c cache) survivesKilledWriters() {
	for _, pattern := range words("*.identity", "*.draft", "*.snapshot", "*.records") {
		in := c.invocation("populate", "Hello")
		writer := exec.Command(string(c.vm), in.args...)
		writer.Env = append(cleanEnvironment(c.T), in.env...)
		check(c, writer.Start())
		var ended atomic.Bool
		var waiting sync.WaitGroup
		waiting.Go(func() {
			_ = writer.Wait() // it fails if the kill comes in time
			ended.Store(true)
		})
		if !poll(func() bool { return ended.Load() || len(c.files(pattern)) > 0 }) {
			c.Errorf("no %s has appeared among %q", pattern, c.files("*"))
		}
		_ = writer.Process.Kill() // it may have ended
		waiting.Wait()
		c.hello("readonly")
	}
	for _, snapshot := range c.files("*.snapshot") { // as if it had been killed just before the rename
		check(c, os.Rename(snapshot, strings.TrimSuffix(snapshot, "snapshot")+"draft"))
	}
	c.hello("populate", fromSnapshot)
}

func (c cache) servesACrowd() {
	var crowd sync.WaitGroup
	for range 8 {
		crowd.Go(func() { c.hello("populate", fromSnapshot) })
	}
	crowd.Wait()
	c.hello("", fromSnapshot, "1 used")
	if len(c.files("*.snapshot")) != 1 || len(c.files("*.records")) != 1 || len(c.files("*.refusal")) != 0 {
		c.Errorf("want one snapshot and one log, got %q", c.files("*"))
	}
}

func (c cache) doesWithout() {
	c.hello("readonly", "not used", "no such file")
	c.hello("cacheDir=/proc/version/cache", "not used")
	c.hello("cacheDir=/sys/fs", "not used")

	// A limit on the size of files fails writes as a full disk does.
	in := c.invocation("populate", "Hello")
	in.args = append([]string{"-c", `ulimit -f 100 && exec "$0" "$@"`, string(c.vm)}, in.args...)
	c.expectHello(vm("sh").run(c.T, in), "no snapshot is made", "records are not stored")
	c.hello("", inFull, "the last attempt failed")
	c.expectHello(c.vm.run(c.T, c.invocation("reset,populate", "-Xscmx1m", "Hello")), "-Xscmx must be at least")
	c.expectHello(c.vm.run(c.T, c.invocation("", "-XX:MaxRAM=128m", "Hello")), "only populate makes one")

	c.hello("populate", fromSnapshot)
	for path, mode := range map[string]fs.FileMode{c.files("*.program")[0]: 0o602, c.folder(): 0o770, filepath.Dir(c.folder()): 0o707} {
		check(c, os.Chmod(path, mode))
		c.hello("readonly", "others can write to "+path)
		check(c, os.Chmod(path, mode&0o700))
	}
}

func (c cache) keepsBuildsApart() {
	c.hello("populate", fromSnapshot)
	program, err := os.ReadFile(string(c.vm))
	check(c, err)
	program[bytes.Index(program, []byte("Go\x00\x00"))+4] ^= 1 // its build ID
	c.vm = vm(filepath.Join(c.TempDir(), "troupe"))
	check(c, os.WriteFile(string(c.vm), program, 0o700))
	c.hello("readonly", inFull, "verified classes: 0 used")
}

func (c cache) hasUtilities() {
	utility := func(settings string) result { return c.vm.run(c.T, c.invocation(settings)) }
	utility("printStats").expect(c.T, 1, `no shared cache named "default"`)
	c.hello("name=crème brûlée,populate", fromSnapshot)
	utility("name=crème brûlée,printStats").expect(c.T, 0, "snapshots:        1", "verified classes: 1")
	utility("listAllCaches").expect(c.T, 0, "crème brûlée")
	utility("name=../up").expect(c.T, 1, "no slash")
	utility("printstatz").expect(c.T, 1, `"printstatz" is not a setting`)

	other := filepath.Join(c.home, "troupe", "crème brûlée", "notes.records")
	check(c, os.WriteFile(other, nil, 0o600))
	utility("name=crème brûlée,destroy").expect(c.T, 0, "destroyed")
	if left, _ := filepath.Glob(filepath.Join(c.home, "*/*/*")); !slices.Equal(left, []string{other}) {
		c.Errorf("destroy has left %q, want only a file that is not the cache's", left)
	}
	for _, off := range []string{"-Xshare:off", "-Xshareclasses:none"} {
		c.expectHello(c.vm.run(c.T, c.invocation("", off, "Hello")))
		if isDir(c.folder()) {
			c.Errorf("%s makes a cache", off)
		}
	}
}

func (c cache) populates() {
	alone := func(flag string) result {
		in := c.invocation("", flag)
		in.args[0] = "-Xshareclasses:populate"
		return c.vm.run(c.T, in)
	}
	if r := alone("-Xint"); r.status != 0 || r.stdout+r.stderr != "" || len(c.files("*.snapshot")) != 1 {
		c.Errorf("with no program, got %+v and %q", r, c.files("*"))
	}
	alone("--module-path=.").expect(c.T, 0, "no snapshot is made: jdk.module.path is set")
	alone("--add-modules=missing").expect(c.T, 1, "something to say: Error occurred during initialization of boot layer")
}
