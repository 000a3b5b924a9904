package sharedcache

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/troupe-vm/troupe/internal/options"
)

// staleAfter is how long a file stays unused before it is evicted, even if there is room.
const staleAfter = 30 * 24 * time.Hour

var ownSuffixes = []string{
	youngSuffix, oldSuffix, identitySuffix, draftSuffix, refusalSuffix, checkedSuffix,
	string(Snapshot), string(ProgramSnapshot), string(Recording), string(ClassStore),
}

// filesIn lists a cache's own files, least recently used first. Its folder may hold others.
func filesIn(folder *os.Root) (files []fs.FileInfo, size int64) {
	entries, _ := fs.ReadDir(folder.FS(), ".") // as many as can be read
	for _, entry := range entries {
		own := slices.Contains(ownSuffixes, filepath.Ext(entry.Name()))
		const stampDigits = 16
		if info, err := entry.Info(); err == nil && own && len(entry.Name())-len(strings.TrimLeft(entry.Name(), "0123456789abcdef")) == stampDigits {
			files, size = append(files, info), size+info.Size()
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return files, size
}

// trim evicts the least recently used files, other than spared, until more bytes fit. A VM that has a removed file open goes on reading it.
func (c *Cache) trim(more int64, spared string) {
	files, size := filesIn(c.folder)
	for _, file := range files {
		if file.Name() != spared && (size+more > c.options.Limit || time.Since(file.ModTime()) > staleAfter) && c.folder.Remove(file.Name()) == nil {
			size -= file.Size()
		}
	}
}

func destroy(o options.SharedCache) error {
	folder, err := openFolder(o, false)
	if err != nil {
		return err
	}
	defer folder.Close()
	files, _ := filesIn(folder)
	for _, file := range files {
		if failure := folder.Remove(file.Name()); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	_ = os.Remove(folder.Name()) // unless it holds something else
	return err
}

// RunUtility does printStats, listAllCaches or destroy.
func RunUtility(o options.SharedCache, javaHome string, out io.Writer) (err error) {
	switch o.Utility {
	case options.PrintStats:
		err = printStats(o, javaHome, out)
	case options.ListAllCaches:
		return listAll(o, out)
	case options.Destroy:
		if err = destroy(o); err == nil {
			fmt.Fprintf(out, "The shared cache %q is destroyed.\n", o.Name)
		}
	}
	if home, _ := Home(o); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no shared cache named %q in %s", o.Name, home)
	}
	return err
}

func printStats(o options.SharedCache, javaHome string, out io.Writer) error {
	o.ReadOnly, o.Verbose = true, false
	c, err := Open(o, javaHome, nil)
	if err != nil {
		return err
	}
	defer c.Close()
	files, size := filesIn(c.folder)
	var others int64
	images := map[ImageKind]int{}
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), c.stamp) && filepath.Ext(file.Name()) != identitySuffix {
			others += file.Size()
		} else {
			images[ImageKind(filepath.Ext(file.Name()))]++
		}
	}
	var counts [kindCount]int
	seen := map[Key]bool{}
	for _, log := range [...]*logFile{c.records.young, c.records.old} {
		for bucket := int64(0); bucket < tableSize; bucket += 4 {
			for _, h := range log.chain(bucket) {
				if kind := Kind(h[kindAt]); kind < kindCount && !seen[h.key()] {
					seen[h.key()] = true
					counts[kind]++
				}
			}
		}
	}
	_, err = fmt.Fprintf(out, `name:             %s
folder:           %s
size:             %d bytes
limit:            %d bytes
snapshots:        %d
programs:         %d with a snapshot, %d with a class store
verified classes: %d
compiled methods: %d
other builds:     %d bytes
`, o.Name, c.folder.Name(), size, o.Limit, images[Snapshot], images[ProgramSnapshot], images[ClassStore], counts[Class], counts[Code], others)
	return err
}

func listAll(o options.SharedCache, out io.Writer) error {
	home, err := Home(o)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(home)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Shared caches in %s\nname\tbytes\tlast used\n", home)
	for _, entry := range entries {
		o.Name = entry.Name()
		if folder, err := openFolder(o, false); err == nil {
			if files, size := filesIn(folder); len(files) > 0 {
				fmt.Fprintf(table, "%s\t%d\t%s\n", o.Name, size, files[len(files)-1].ModTime().Format(time.DateTime))
			}
			_ = folder.Close() // it was only read
		}
	}
	return table.Flush()
}
