package hotreload

// inotify watches a folder, not a path: the watch follows the folder when that is renamed, while its
// events still carry the old path. So whenever something happens to a path that is or holds a watched folder,
// the watcher drops all the watches at and below that path, and watches whatever is there now. It trusts
// the file system and not the event, which may be long out of date.
//
// A folder has only one watch, however many paths lead to it. So watches are made by real paths,
// and a package folder that is a symbolic link is followed as a root of its own.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

// quietTime is how long no class file must have been touched for a build to count as over.
const quietTime = 300 * time.Millisecond

// watcher finds the class files that builds write under some folders. A build may also delete or
// rename such a folder, or a folder or link on the way to it, so those are watched too.
type watcher struct {
	roots   []*root
	events  *fsnotify.Watcher
	watched map[string]bool // the folders that events has been given
	touched map[classFile]bool
	warn    func(error)
}

// root is a folder of the class path, or a link under one.
type root struct {
	path  string   // absolute
	real  string   // with its links resolved
	route []string // the real path of each folder and link on the way, with its own

	// A link has the root that it is under, and its path relative to that.
	parent *root
	link   string
}

// loops reports whether r leads to a folder that holds one of the links on the way to it.
func (r *root) loops() bool {
	for on := r; on.parent != nil; on = on.parent {
		if _, below := relativeTo(r.real, filepath.Join(on.parent.real, on.link)); below {
			return true
		}
	}
	return false
}

// classFile is a file under a folder of the class path.
type classFile struct{ root, relative string }

func (f classFile) path() string { return filepath.Join(f.root, f.relative) }

func newWatcher(paths []string, warn func(error)) (*watcher, error) {
	events, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	w := &watcher{events: events, watched: map[string]bool{}, touched: map[classFile]bool{}, warn: warn}
	for _, path := range paths {
		w.roots = append(w.roots, &root{path: path})
	}
	w.addRoots()
	clear(w.touched)
	return w, nil
}

func (w *watcher) add(folder string) error {
	w.watched[folder] = true
	return w.events.Add(folder)
}

// drop removes the watches at and below a path.
func (w *watcher) drop(path string) {
	if !w.watched[path] {
		return
	}
	for folder := range w.watched {
		if _, below := relativeTo(path, folder); below || folder == path {
			delete(w.watched, folder)
			_ = w.events.Remove(folder) // it may have gone with its folder
		}
	}
}

func relativeTo(folder, path string) (relative string, below bool) {
	return strings.CutPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

func (w *watcher) addRoots() {
	for _, r := range w.roots {
		w.addRoot(r)
	}
}

// addRoot resolves a root's path a name at a time. It watches each folder before it looks there, so as to miss no change.
// It reports whether there is a class file.
func (w *watcher) addRoot(r *root) (found bool) {
	const mostLinks = 40
	r.real, r.route = "/", nil
	for names, links := strings.Split(r.path, "/"), 0; len(names) > 0; {
		_ = w.add(r.real) // it may not exist yet, or not be readable
		next := filepath.Join(r.real, names[0])
		r.route, names = append(r.route, next), names[1:]
		target, err := os.Readlink(next)
		if err != nil || links == mostLinks {
			r.real = next
			continue
		}
		if filepath.IsAbs(target) {
			r.real = "/"
		}
		names, links = append(strings.Split(target, "/"), names...), links+1
	}
	return w.addTree(r, ".")
}

// addLink is addTree for a link under a root.
func (w *watcher) addLink(parent *root, link string) (found bool) {
	i := slices.IndexFunc(w.roots, func(r *root) bool { return r.parent == parent && r.link == link })
	if i < 0 {
		i = len(w.roots)
		w.roots = append(w.roots, &root{path: filepath.Join(parent.path, link), parent: parent, link: link})
	}
	return w.addRoot(w.roots[i])
}

// addTree watches a folder under a root, and counts all that is in it as touched. It reports whether there is a class file.
func (w *watcher) addTree(r *root, folder string) (found bool) {
	if r.loops() {
		return false
	}
	err := filepath.WalkDir(filepath.Join(r.real, folder), func(path string, entry fs.DirEntry, err error) error {
		relative, below := relativeTo(r.real, path)
		mayBePackage := !below || !strings.Contains(relative, ".")
		switch {
		case err != nil:
		case entry.Type() == fs.ModeSymlink && below && mayBePackage:
			found = w.addLink(r, relative) || found
		case !entry.IsDir():
			found = below && w.touch(r, relative) || found
		case !mayBePackage:
			return fs.SkipDir
		default:
			if err := w.add(path); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
				return err
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, fsnotify.ErrClosed) {
		w.warn(fmt.Errorf("cannot watch all of %s: %w", r.path, err))
	}
	return found
}

func (w *watcher) touch(r *root, relative string) bool {
	isClass := strings.HasSuffix(relative, ".class")
	if isClass {
		for ; r.parent != nil; r = r.parent {
			relative = filepath.Join(r.link, relative)
		}
		w.touched[classFile{r.path, relative}] = true
	}
	return isClass
}

// note reports whether an event may be part of a build.
func (w *watcher) note(event fsnotify.Event) (building bool) {
	path := filepath.Clean(event.Name)
	replaced := event.Has(fsnotify.Create | fsnotify.Rename | fsnotify.Remove)
	if replaced {
		w.drop(path)
	}
	for _, r := range w.roots {
		switch relative, below := relativeTo(r.real, path); {
		case replaced && slices.Contains(r.route, path):
			w.addRoot(r)
			building = true
		case below && replaced:
			building = w.addTree(r, relative) || building
		case below && event.Has(fsnotify.Write):
			building = w.touch(r, relative) || building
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
			w.drop("/")
			w.addRoots()
			quiet = time.After(quietTime)
		case <-quiet:
			built(w.touched)
			w.touched = map[classFile]bool{}
		}
	}
}
