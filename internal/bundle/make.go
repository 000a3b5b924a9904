package bundle

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/options"
	"github.com/troupe-vm/troupe/internal/platform/elf"
	"github.com/troupe-vm/troupe/internal/platform/proc"
)

// Request is what troupe bundle is asked for.
type Request struct {
	Output    string // the executable, or the package's folder
	AsPackage bool
	// Train runs the program, with the Launch's arguments, to make the cache.
	Train  bool
	Launch *options.Launch
	Home   jdk.Home
}

// maker is one call of Make.
type maker struct {
	Request
	scratch string // a folder beside the output, so that a rename can put that in place
	app     *classPath
	runtime fileSet
	modules []string
}

// Make writes a bundle, and replaces any earlier one only once it has succeeded. It must be called
// by the troupe command, and reports on standard error. The end of ctx ends a training run, and else cancels.
func Make(ctx context.Context, r Request) (err error) {
	if err := r.check(); err != nil {
		return err
	}
	m, output := &maker{Request: r}, r.Output
	var source []byte
	if r.AsPackage {
		output = filepath.Join(r.Output, packageData)
		if source, err = preparePackage(r.Output); err != nil {
			return err
		}
	}
	if err := m.readApp(output); err != nil {
		return err
	}
	if m.scratch, err = makeScratch(filepath.Dir(output)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(m.scratch)) }()
	if err := m.linkRuntime(ctx); err != nil {
		return err
	}
	p, err := m.gather()
	if err != nil {
		return err
	}
	if p.cache, err = m.makeCache(ctx, *p); err != nil {
		return err
	}
	if err := m.publish(p, output, source); err != nil {
		return err
	}
	if info, err := os.Stat(output); err == nil {
		fmt.Fprintf(os.Stderr, "Wrote %s (%d MB), with %s\n", output, (info.Size()+5e5)/1e6, strings.Join(m.modules, ", "))
	}
	return nil
}

// check refuses what names files that a bundle would not hold.
func (r *Request) check() error {
	l, o := r.Launch, r.Launch.Options
	_, modulePath := o.Property("jdk.module.path")
	_, upgradePath := o.Property("jdk.module.upgrade.path")
	plan := &o.SharedCache.Archives
	switch {
	case l.Mode == options.ModeSource:
		return errors.New("a source file cannot be bundled: compile it, and give -cp and its main class")
	case l.Mode == options.ModeModule || modulePath || upgradePath:
		return errors.New("a module path cannot be bundled: give those jars with -cp, and a main class")
	case len(o.PatchModules) > 0 || len(o.BootClassPath) > 0:
		return errors.New("--patch-module and -Xbootclasspath/a cannot be bundled")
	case len(o.Agents) > 0 || o.HotReload:
		return errors.New("agents and -XX:+HotReload cannot be bundled: give them in JAVA_TOOL_OPTIONS when the bundle runs")
	case len(plan.Inputs) > 0 || plan.Train || plan.Dump != "" || o.SharedCache.Utility != options.NoUtility:
		return errors.New("a bundle makes its own cache, and takes no flag for an archive: use --train")
	case l.Mode == options.ModeNone && (r.Train || !r.AsPackage):
		return errors.New("name the program, with -jar, or with -cp and a main class")
	case l.Mode == options.ModeClass && l.ClassPath() == nil:
		return fmt.Errorf("give the class path of %s with -cp, or name a jar with -jar", l.What)
	case len(l.Args) > 0 && !r.Train:
		return fmt.Errorf("%q follows the program: options go before it, and arguments are only for --train", l.Args[0])
	case !utf8.ValidString(strings.Join(o.VMArguments, " ") + l.What):
		return errors.New("the options and the program's name must be UTF-8")
	}
	return nil
}

func (m *maker) warn(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "Warning: "+format+"\n", args...)
}

// readApp leaves out an earlier bundle that lies in a folder of the class path.
func (m *maker) readApp(output string) (err error) {
	earlier, _ := os.Stat(output)
	isOutput := func(info fs.FileInfo) bool { return earlier != nil && os.SameFile(info, earlier) }
	if earlier != nil && !earlier.Mode().IsRegular() {
		return fmt.Errorf("%s is no ordinary file", output)
	}
	if m.app, err = readClassPath(m.Launch.ClassPath(), isOutput, m.warn); err != nil {
		return err
	}
	for name := range m.app.seen {
		if info, err := fs.Stat(m.app.fsys, name); err == nil && isOutput(info) {
			return fmt.Errorf("%s is on the class path, and would be overwritten", output)
		}
	}
	return nil
}

func makeScratch(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(dir, ".troupe-bundle-")
}

// gather returns all the parts but the cache.
func (m *maker) gather() (*parts, error) {
	self, err := os.ReadFile(proc.Executable)
	if err != nil {
		return nil, err
	}
	p := &parts{runtime: &m.runtime, app: &m.app.fileSet}
	p.manifest = manifest{Format: format, Made: time.Now().UTC().Truncate(time.Second), Runtime: m.runtime.digest(), App: m.app.digest()}
	program := options.Program{Flags: m.Launch.Options.VMArguments, ClassPath: m.app.paths(p.manifest.App), Mode: m.Launch.Mode, What: m.Launch.What}
	if program.Mode == options.ModeJar {
		program.What = program.ClassPath[0]
	}
	p.manifest.Program = program
	p.program, err = elf.File(self).ForPayload()
	return p, err
}

// publish takes the source of a Go package, or nil.
func (m *maker) publish(p *parts, output string, source []byte) error {
	draft, mode := filepath.Join(m.scratch, "bundle"), os.FileMode(0o777)
	if m.AsPackage {
		p.program, mode = nil, 0o666
	}
	if err := p.writeFile(draft, mode); err != nil {
		return err
	}
	if err := os.Rename(draft, output); err != nil || source == nil {
		return err
	}
	return os.WriteFile(filepath.Join(m.Output, packageSource), source, mode)
}

// command returns one that runs Troupe without the user's Java options, and that is asked to end when ctx does.
func command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "CLASSPATH"}, name)
	})
	return cmd
}
