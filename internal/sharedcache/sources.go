package sharedcache

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/troupe-vm/troupe/internal/options"
)

// OpenFor opens what a VM's options ask for: the archives, and then the folder, which supplies and stores what they lack.
// It returns nil if there is nothing to use, and fails only for an archive that is required.
// boot is the key of the VM's snapshot.
func OpenFor(o *options.Options, boot Key, log io.Writer) (*Cache, error) {
	settings, plan := o.SharedCache, &o.SharedCache.Archives
	c := &Cache{options: settings, log: log, program: KeyOf(o.Program()), family: familyOf(o.Program())}
	if err := c.openArchives(o, boot); err != nil {
		return nil, errors.Join(err, c.closeFiles())
	}
	if c.training != nil {
		return c, nil
	}
	err := c.attachFolder(o.JavaHome, true)
	switch {
	case err == nil:
	case plan.Dump != "":
		return nil, fmt.Errorf("%s cannot fill the shared class cache: %w", plan.Dump, err)
	case len(c.archives) > 0:
		c.Explain("no folder is used: %v", err)
	default:
		if settings.Verbose || settings.Populate {
			fmt.Fprintln(log, "shared cache: not used:", err)
		}
		return nil, nil
	}
	c.checkAhead()
	return c, nil
}

// openArchives also decides whether this is a training run.
func (c *Cache) openArchives(o *options.Options, boot Key) error {
	plan := &c.options.Archives
	outputs, train := plan.Outputs, plan.Train
	for i, path := range plan.Inputs {
		a, err := openArchive(path, o)
		if err == nil {
			c.archives = append(c.archives, a)
			c.Explain("using %s", path)
		}
		// Like HotSpot, it replaces neither a file that is no archive nor a static one.
		replaceable := errors.Is(err, fs.ErrNotExist) || errors.Is(err, errUnusable) || errors.Is(err, errHotSpotDynamic)
		if plan.AutoCreate && i == 0 && (replaceable || err == nil && a.Launch != launchOf(o, boot)) {
			if unwritable := checkWritable(path); unwritable == nil {
				outputs, train = []string{path}, true
				c.Explain("%s is missing or out of date, and is written on exit", path)
				continue
			} else if err != nil {
				c.warn("cannot write the archive %s: %v", path, unwritable)
			}
		}
		if err != nil {
			if err = c.passOver(path, err); err != nil {
				return err
			}
		}
	}
	c.openBundled(o)
	if !train {
		return nil
	}
	return c.startTraining(o, launchOf(o, boot), outputs)
}

// openBundled adds the archive that the executable holds, if it fits.
func (c *Cache) openBundled(o *options.Options) {
	bundled := &o.SharedCache.Bundled
	if bundled.Archive.Size == 0 {
		return
	}
	a := &archive{name: "the bundle", file: bundled.Archive.File, bundled: true}
	switch err := a.readHeader(bundled.Archive, o); {
	case errors.Is(err, errOtherBuild):
		c.warn("the bundle's cache is not used, since it was made by another version of Troupe or of Go; run troupe bundle again")
	case err != nil:
		c.warn("the bundle's cache is not used: %v", err)
	default:
		// The images in the folder are to extend this bundle's, and not those of another that has its name.
		c.archives, c.family = append(c.archives, a), c.family.mix(KeyOf(fmt.Sprint(a.Checksum)))
		c.Explain("using %s", a.name)
	}
}

// passOver returns an error if the VM may not run without the archive.
func (c *Cache) passOver(path string, reason error) error {
	switch plan := &c.options.Archives; {
	case plan.CopyInput || plan.Required && !errors.Is(reason, errHotSpot):
		return fmt.Errorf("cannot use the archive %s: %w", path, reason)
	case errors.Is(reason, errUnusable) || errors.Is(reason, fs.ErrPermission) || plan.Insists:
		c.warn("the archive %s is not used: %v", path, reason)
	default:
		c.Explain("%s is not used: %v", path, reason)
	}
	return nil
}

// startTraining identifies the JDK now, since its file could be replaced before the archive is written.
func (c *Cache) startTraining(o *options.Options, launch Key, outputs []string) (err error) {
	build, inputs := archiveInputsOf(o)
	t := &training{header: archiveHeader{Build: build, Launch: launch}, optional: c.options.Archives.AutoCreate, seen: map[Key]bool{}}
	for i := 0; i < len(inputs) && err == nil; i++ {
		t.header.Inputs[i], err = identityOf(inputs[i])
	}
	for _, path := range outputs {
		if err == nil && !filepath.IsAbs(path) { // native code may change the directory
			var dir string
			dir, err = os.Getwd()
			path = dir + string(filepath.Separator) + path
		}
		t.outputs = append(t.outputs, path)
	}
	if err != nil {
		return fmt.Errorf("cannot make an archive: %w", err)
	}
	if c.training = t; c.options.Archives.CopyInput {
		c.keepAll(c.archives[0])
	}
	return nil
}

// launchOf tells when an archive is out of date. That never makes it wrong, but it may lack much.
func launchOf(o *options.Options, boot Key) Key {
	classPath, _ := o.Property("java.class.path")
	modulePath, _ := o.Property("jdk.module.path")
	parts := []string{string(boot[:]), classPath, modulePath}
	for _, entry := range append(filepath.SplitList(classPath), filepath.SplitList(modulePath)...) {
		// A folder's time says nothing of the classes in it, and changes if it holds the archive.
		if info, err := os.Stat(entry); err == nil && !info.IsDir() {
			parts = append(parts, fmt.Sprint(info.Size(), info.ModTime().Unix()))
		}
	}
	return KeyOf(parts...)
}
