package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/jdk"
	"github.com/troupe-vm/troupe/internal/jdk/jimage"
	"github.com/troupe-vm/troupe/internal/platform/elf"
	"github.com/troupe-vm/troupe/internal/platform/proc"
)

// linkRuntime has the JDK's jlink, on this build of Troupe, make a runtime for the class path.
func (m *maker) linkRuntime(ctx context.Context) error {
	home := m.Home
	home.Dir = cmp.Or(jdk.Beneath(home.Dir), home.Dir)
	modules, err := m.chooseModules(home)
	if err != nil {
		return err
	}
	// jlink gets a relative path, which it can name in any locale.
	jlink := command(ctx, proc.Executable, "-m", "jdk.jlink/jdk.tools.jlink.internal.Main",
		"--add-modules", strings.Join(modules, ","), "--compress", "zip-6", "--no-header-files", "--no-man-pages", "--strip-native-commands",
		"--output", runtimeFolder)
	jlink.Dir, jlink.Env = m.scratch, append(jlink.Env, "TROUPE_JAVA_HOME="+home.Dir)
	if output, err := jlink.CombinedOutput(); err != nil {
		return fmt.Errorf("jlink has failed: %w\n%s", err, strings.TrimSpace(string(output)))
	}
	if err := m.runtime.add(os.DirFS(filepath.Join(m.scratch, runtimeFolder)), ".", ".", isForHotSpot); err != nil {
		return err
	}
	// jlink copies each module's licences, but not those of the JDK as a whole.
	for _, name := range []string{"NOTICE", "LICENSE"} {
		if err := m.runtime.add(os.DirFS(home.Dir), name, name, isForHotSpot); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if libraries := foreignLibraries(&m.runtime); len(libraries) > 0 {
		m.warn("this JDK's libraries need more than glibc, so the bundle needs these too: %s", strings.Join(libraries, ", "))
	}
	m.modules = modules
	return nil
}

func (m *maker) chooseModules(home jdk.Home) ([]string, error) {
	image, err := jimage.Open(home.Modules())
	if err != nil {
		return nil, err
	}
	defer image.Close()
	if _, found, _ := image.Find("jdk.jlink", "module-info.class"); !found {
		return nil, fmt.Errorf("%s has no jlink: set TROUPE_JAVA_HOME to a whole JDK", home.Dir)
	}
	return modulesFor(image, m.Launch.Options, &m.app.fileSet)
}

// isForHotSpot reports the files of a runtime that Troupe never uses.
func isForHotSpot(name string, _ fs.FileInfo) bool {
	return slices.Contains([]string{
		"lib/server", "lib/client", "lib/minimal", "lib/jvm.cfg", "lib/classlist", "lib/jexec",
		"lib/libjsig.so", "lib/libjsvml.so", "lib/libsimdsort.so",
	}, name)
}

// foreignLibraries returns what a runtime's libraries need beyond glibc and each other.
// It leaves out those for a display or for sound, which only a program that uses those loads.
func foreignLibraries(runtime *fileSet) (foreign []string) {
	optional := []string{"libawt_xawt.so", "libsplashscreen.so", "libjsound.so"}
	present := []string{jdk.VMLibrary, "libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "ld-linux-x86-64.so.2"}
	for _, f := range runtime.files {
		present = append(present, path.Base(f.name))
	}
	for _, f := range runtime.files {
		if path.Ext(f.name) != ".so" || slices.Contains(optional, path.Base(f.name)) || f.name == "lib/libjimage.so" { // which is never loaded
			continue
		}
		links, _ := elf.File(f.contents).Links()
		for _, needed := range links.Needed {
			if name := string(needed); !slices.Contains(present, name) {
				foreign, present = append(foreign, name), append(present, name)
			}
		}
	}
	return foreign
}
