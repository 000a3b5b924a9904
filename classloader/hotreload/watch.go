package hotreload

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

// quietTime is how long no class file must have been touched for a build to count as over.
const quietTime = 300 * time.Millisecond

// watcher finds the class files that builds write under some folders. A build may
// also delete or rename such a folder, or one above it, so those are watched too.
type watcher struct {
	roots   []string // absolute
	events  *fsnotify.Watcher
	touched map[classFile]bool
	warn    func(error)
}

// classFile is a file under a root.
type classFile struct{ root, relative string }

func (f classFile) path() string { return filepath.Join(f.root, f.relative) }

func newWatcher(roots []string, warn func(error)) (*watcher, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	w := &watcher{roots: roots, events: events, touched: map[classFile]bool{}, warn: warn}
	for _, root := range roots {
		w.addRoot(root)
	}
	clear(w.touched)
	return w, nil
}

func (w *watcher) addRoot(root string) {
	for above := filepath.Dir(root); above != filepath.Dir(above); above = filepath.Dir(above) {
		_ = w.events.Add(above) // it may not exist yet, or not be readable
	}
	w.addTree(root, ".")
}

// addTree watches a folder under a root, and counts all that is in it as touched.
func (w *watcher) addTree(root, folder string) {
	err := fs.WalkDir(os.DirFS(root), folder, func(relative string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case !entry.IsDir():
			w.touch(root, relative)
		case relative != "." && strings.Contains(entry.Name(), "."): // it can be no package
			return fs.SkipDir
		default:
			if err := w.events.Add(filepath.Join(root, relative)); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
				return err
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, fsnotify.ErrClosed) {
		w.warn(fmt.Errorf("cannot watch all of %s: %w", root, err))
	}
}

func (w *watcher) touch(root, relative string) bool {
	isClass := strings.HasSuffix(relative, ".class")
	if isClass {
		w.touched[classFile{root, relative}] = true
	}
	return isClass
}

// note reports whether an event may be part of a build.
func (w *watcher) note(event fsnotify.Event) (building bool) {
	if !event.Has(fsnotify.Create | fsnotify.Write) {
		return false
	}
	for _, root := range w.roots {
		switch relative, under := strings.CutPrefix(event.Name, strings.TrimSuffix(root, "/")+"/"); {
		case under && w.touch(root, relative):
			building = true
		case !event.Has(fsnotify.Create):
		case under:
			before := len(w.touched)
			w.addTree(root, relative)
			building = building || len(w.touched) > before
		case strings.HasPrefix(root+"/", event.Name+"/"):
			w.addRoot(root)
			building = true
		}
	}
	return building
}

// run hands each build's files to built, until events is closed.
func (w *watcher) run(built func(map[classFile]bool)) {
	var quiet <-chan time.Time
	for {
		select {
		case event, open := <-w.events.Events:
			if !open {
				return
			}
			if w.note(event) {
				quiet = time.After(quietTime)
			}
		case _, open := <-w.events.Errors: // events have been lost
			if !open {
				return
			}
			for _, root := range w.roots {
				w.addRoot(root)
			}
			quiet = time.After(quietTime)
		case <-quiet:
			built(w.touched)
			w.touched = map[classFile]bool{}
		}
	}
}
