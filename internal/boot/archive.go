package boot

// This file has a VM's part in making an archive, which stands where HotSpot has an AOT cache or a CDS archive.

import (
	"errors"
	"fmt"

	"github.com/troupe-vm/troupe/internal/mutf8"
	"github.com/troupe-vm/troupe/internal/sharedcache"
	"github.com/troupe-vm/troupe/internal/snapshot"
	"github.com/troupe-vm/troupe/thread"
)

// keepSnapshot makes a training run's snapshot before the program starts. The run then boots from it as later
// ones will, so that its code is compiled for the same state, and it has little left to do as it exits.
func (m *Machine) keepSnapshot() {
	o := m.Options
	recipe, err := snapshot.RecipeOf(o)
	if err == nil && !m.sharing.cache.Adopt(recipe.Image()) {
		err = m.keepSnapshotOf(recipe)
	}
	if err != nil && (!o.SharedCache.Archives.AutoCreate || o.SharedCache.Verbose) {
		fmt.Fprintln(m.Stderr, "shared cache: no snapshot is made:", err)
	}
	if recipe != nil {
		m.sharing.cache.Adopt(programSnapshotOf(recipe))
	}
	m.sharing.cache.Adopt(classStore)
}

func (m *Machine) keepSnapshotOf(recipe *snapshot.Recipe) error {
	s := &m.sharing
	if m.Options.SharedCache.Archives.AutoCreate && m.Options.UsableMemory() < leastMemory {
		return errLittleMemory
	}
	contents, err := s.capture(s.ctx, recipe)
	if err != nil {
		return err
	}
	return s.cache.WriteImage(recipe.Image(), sharedcache.Bytes(contents))
}

// completeBoot comes once Boot has succeeded. If the flags ask only for an archive, it ends the VM.
func (m *Machine) completeBoot(t *thread.Thread) error {
	m.watchLoading()
	plan := &m.Options.SharedCache.Archives
	for _, path := range plan.ClassLists {
		names, err := sharedcache.ReadClassList(path)
		if err != nil {
			return err
		}
		for _, name := range names {
			m.verifyListed(t, name)
		}
	}
	m.sharing.booted.Store(true)
	if plan.Dump != "" {
		m.Halt(t, 0)
	}
	return nil
}

// verifyListed leaves the class's verification result in the cache, and runs none of its code.
func (m *Machine) verifyListed(t *thread.Thread, name string) {
	defer t.CloseScope(t.OpenScope())
	class, err := m.Classes.Load(t, m.Classes.SystemLoader(), mutf8.FromGo(name))
	if err == nil {
		err = m.Classes.Link(t, class)
	}
	if err != nil { // as a list of a run's classes has some that the run generated, this is no warning
		m.sharing.cache.Explain("%s is left out: %v", name, m.GoError(t, err))
		t.Catch()
	}
}

// FinishTraining comes before a VM that may write an archive ends in good order.
func (m *Machine) FinishTraining(t *thread.Thread) {
	if m.Compiler != nil {
		m.Compiler.FinishTraining(t)
	}
}

// WriteArchives writes the archives and the class list that the flags ask for, unless
// the boot has failed. It is for a VM that has ended, and only its first call writes.
func (m *Machine) WriteArchives() error {
	if !m.sharing.booted.Swap(false) {
		return nil
	}
	if path := m.Options.SharedCache.Archives.ClassListOutput; path != "" {
		if err := sharedcache.WriteClassList(path, m.listClasses()); err != nil {
			fmt.Fprintln(m.Stderr, "Warning:", err) // as on HotSpot, the exit status stays the program's
		}
	}
	if m.sharing.cache == nil {
		return nil
	}
	return m.sharing.cache.WriteArchives()
}

// listClasses names the classes that verifyListed could find again.
func (m *Machine) listClasses() (names []string) {
	for c := range m.Space.Classes.All() {
		if c.File() != nil && !c.Hidden && (c.Loader().Privileged || c.Loader() == m.Classes.SystemLoader()) {
			names = append(names, mutf8.ToGo(c.Name()))
		}
	}
	return names
}

// The maker of a snapshot takes 100 MiB beside the program, and a container that runs out may kill both.
const leastMemory = 256 << 20

var errLittleMemory = errors.New("there is less than 256 MiB of memory, so only populate makes one")
