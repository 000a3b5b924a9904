// Package hotreload is -XX:+HotReload. It watches the folders of the class path, and
// when a build has written class files it replaces the classes that were loaded from them.
//
// One build is one set, which is replaced whole or not at all. The files of a refused
// set stay pending, and are tried again with the next build. If that fails too,
// the new build is tried without them.
package hotreload

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/troupe-vm/troupe/classloader/redefine"
	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/thread"
)

// Config is what a Reloader is made from.
type Config struct {
	ClassPath string
	Log       io.Writer
	// Replace is redefine.Redefiner.Replace, or something that leads to it.
	Replace func(t *thread.Thread, changes []redefine.Change) error
	// Run runs work on a Java thread, unless the VM has ended.
	Run func(work func(t *thread.Thread))
}

// Reloader reloads the classes of one VM.
type Reloader struct {
	Config
	watcher *watcher
	pending map[classFile]bool
	// realPaths holds the paths that each root has resolved to, since a loader names its sources by their real paths.
	realPaths map[string][]string
}

// Start begins to watch. It must come before the class path's classes are loaded.
func Start(config Config) (r *Reloader, err error) {
	r = &Reloader{Config: config, pending: map[classFile]bool{}, realPaths: map[string][]string{}}
	for _, entry := range strings.Split(config.ClassPath, ":") {
		root, err := filepath.Abs(entry)
		if info, missing := os.Stat(root); err == nil && (missing != nil || info.IsDir()) {
			r.realPaths[root] = []string{root}
		}
	}
	if len(r.realPaths) == 0 {
		r.report("the class path has no folder to watch")
	}
	r.followRoots()
	if r.watcher, err = newWatcher(slices.Collect(maps.Keys(r.realPaths)), func(err error) { r.report("%v", err) }); err != nil {
		return nil, fmt.Errorf("-XX:+HotReload cannot watch the class path: %w", err)
	}
	go r.watcher.run(r.reload)
	return r, nil
}

// Close stops watching.
func (r *Reloader) Close() error { return r.watcher.events.Close() }

func (r *Reloader) report(format string, args ...any) {
	_, _ = fmt.Fprintf(r.Log, "[hot-reload] %s\n", fmt.Sprintf(format, args...))
}

func (r *Reloader) followRoots() {
	for root, realPaths := range r.realPaths {
		if realPath, err := filepath.EvalSymlinks(root); err == nil && !slices.Contains(realPaths, realPath) {
			r.realPaths[root] = append(realPaths, realPath)
		}
	}
}

// reload replaces the classes of one build.
func (r *Reloader) reload(build map[classFile]bool) {
	if len(build) == 0 {
		return
	}
	r.followRoots()
	maps.Copy(r.pending, build)
	r.Run(func(t *thread.Thread) {
		err := r.replace(t, r.pending)
		if err != nil && len(r.pending) > len(build) {
			err = r.replace(t, build)
		}
		if err != nil {
			reason, _, _ := strings.Cut(mutf8.ToGo(err.Error()), "\n")
			r.report("refused, and the old code runs on: %s", reason)
		}
	})
}

// replace takes the files off the pending list if it succeeds.
func (r *Reloader) replace(t *thread.Thread, files map[classFile]bool) error {
	defer t.CloseScope(t.OpenScope())
	start := time.Now()
	var changes []redefine.Change
	var names []string
	for _, file := range slices.SortedFunc(maps.Keys(files), func(a, b classFile) int { return cmp.Compare(a.path(), b.path()) }) {
		name := mutf8.FromGo(strings.TrimSuffix(file.relative, ".class"))
		var content []byte
		var err error
		t.Blocking(func() { content, err = os.ReadFile(file.path()) })
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err == nil { // even if its class is not loaded yet: the new code may be about to need it
			_, err = classfile.Parse(content, classfile.Options{Preview: true, Name: name})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", model.Dotted(name), plain(err))
		}
		for loader := range t.Space.Loaders.All() {
			if c := loader.Find(name); c != nil && c.Loader() == loader && r.isFrom(c, file.root) && !bytes.Equal(c.File().Bytes(), content) {
				t.Hold(c.Mirror())
				changes, names = append(changes, redefine.Change{Class: c, Bytes: content}), append(names, mutf8.ToGo(c.String()))
			}
		}
	}
	if len(changes) > 0 {
		if err := r.Replace(t, changes); err != nil {
			return err
		}
		r.report("replaced %s in %.1f ms", list(names), time.Since(start).Seconds()*1000)
	}
	for file := range files {
		delete(r.pending, file)
	}
	return nil
}

// plain leaves out the name of the Java error that a bad class file stands for.
func plain(err error) error {
	if bad, ok := errors.AsType[*classfile.Error](err); ok {
		return errors.New(bad.Message)
	}
	return err
}

func (r *Reloader) isFrom(c *model.Class, root string) bool {
	source, err := url.Parse(mutf8.ToGo(c.Source()))
	return err == nil && source.Scheme == "file" && slices.Contains(r.realPaths[root], filepath.Clean(source.Path))
}

func list(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more classes", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
