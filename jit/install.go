package jit

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/troupe-vm/troupe/internal/framemap"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
	"github.com/troupe-vm/troupe/internal/platform/osfile"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
)

var (
	errOutdated = errors.New("an assumption no longer holds")
	errFull     = errors.New("there is no room for code")
	errNoRoom   = errors.New("it needs more room than can be made")
)

// install makes code the way to run body. Earlier code stays, for the frames that are in it.
func (c *Compiler) install(body *model.Body, code *frontend.Code) (*model.Compiled, error) {
	region, err := c.copyToCache(code)
	if err != nil {
		return nil, err
	}
	compiled := &model.Compiled{Body: body, Code: region, Returns: pcEntries(code.Returns), Loops: pcEntries(code.Loops)}
	c.register(compiled, code.Assumptions)
	c.addToPerfMap(region, "baseline", body.Method())
	if earlier := body.Compiled.Swap(compiled); earlier != nil {
		c.discarded.add(earlier)
	}
	c.updateEntryPoint(body)
	c.noteBaseline(compiled)
	return compiled, nil
}

// installOptimized gives roots to the code's objects, and to the classes that it relies on.
func (c *Compiler) installOptimized(o *oracle, task Task, code *frontend.Code) (*model.Compiled, error) {
	var failed error
	roots := map[uint32]layout.Offset{}
	rootFor := func(id uint32) uint32 {
		offset, err := o.rootFor(id, roots)
		failed = cmp.Or(failed, err)
		return uint32(offset)
	}
	bindObjects(code, rootFor)
	loaderData, kept := task.body.Method().Class().LoaderData(), make([]model.Root, 0, len(roots))
	for _, offset := range roots {
		if offset != 0 {
			kept = append(kept, model.Root(c.vm.space.At(offset)))
		}
	}
	for class := range o.held {
		if class.LoaderData() != loaderData && failed == nil {
			var root model.Root
			if root, failed = loaderData.NewCodeRoot(class.Mirror()); failed == nil {
				kept = append(kept, root)
			}
		}
	}
	if failed != nil {
		loaderData.FreeCodeRoots(kept)
		return nil, errNoRoom
	}
	region, err := c.copyToCache(code)
	if err != nil {
		loaderData.FreeCodeRoots(kept)
		return nil, err
	}
	compiled := &model.Compiled{Body: task.body, Code: region, Frames: code.Frames.Pack(), Roots: kept}
	c.register(compiled, code.Assumptions)
	if c.options.HotFields {
		for _, f := range code.HotFields {
			c.vm.space.VoteHot(c.vm.space.ClassAt(f.Holder), f.Offset, f.Weight)
		}
	}
	c.addToPerfMap(region, "optimized", task)
	if task.entry == 0 {
		task.body.Optimized.Swap(compiled)
		c.updateEntryPoint(task.body)
	} else {
		task.body.OptimizedLoops.Store(true)
	}
	return compiled, nil
}

// bindObjects replaces the ID of each object in code by its root.
func bindObjects(code *frontend.Code, rootFor func(id uint32) uint32) {
	for i := range code.Relocations {
		if r := &code.Relocations[i]; r.Kind == frontend.ObjectRoot {
			r.Kind, r.Symbol = frontend.RootOffset, rootFor(r.Symbol)
		}
	}
	bound := map[*framemap.Source]bool{}
	for i := range code.Frames.Safepoints {
		for s := range code.Frames.Safepoints[i].Sources {
			if s.Where == framemap.InRoot && !bound[s] {
				s.N, bound[s] = int32(rootFor(uint32(s.N))), true
			}
		}
	}
}

// copyToCache checks code's assumptions, copies it into the cache and relocates it.
func (c *Compiler) copyToCache(code *frontend.Code) (mem.Region, error) {
	for _, a := range code.Assumptions {
		if !c.vm.holds(a) {
			return mem.Region{}, errOutdated
		}
	}
	start, bytes, err := c.cache.Reserve(len(code.Bytes))
	if err != nil && len(code.Bytes) > c.cache.Region().Size/2 {
		return mem.Region{}, errNoRoom
	} else if err != nil {
		c.eviction.full = true
		return mem.Region{}, errFull
	}
	copy(bytes, code.Bytes)
	for _, r := range code.Relocations {
		if r.Kind == frontend.StubDistance {
			patchBranch(bytes, r.At, start, c.stubs.shared[r.Symbol])
		} else { // a symbol from this VM is the offset or ID itself
			binary.LittleEndian.PutUint32(bytes[r.At:], binary.LittleEndian.Uint32(bytes[r.At:])+r.Symbol)
		}
	}
	return mem.Region{Start: start, Size: len(bytes)}, nil
}

func pcEntries(entries []frontend.PCEntry) []model.PCEntry {
	converted := make([]model.PCEntry, len(entries))
	for i, p := range entries {
		converted[i] = model.PCEntry(p)
	}
	return converted
}

// openPerfMap opens the file in which Linux perf looks for the names of generated code.
func openPerfMap() (*os.File, error) {
	return os.OpenFile(fmt.Sprintf("/tmp/perf-%d.map", os.Getpid()), os.O_WRONLY|os.O_CREATE|os.O_APPEND|osfile.NoFollow, 0o600)
}

func (c *Compiler) addToPerfMap(code mem.Region, tier string, what fmt.Stringer) {
	if c.perfMap != nil {
		fmt.Fprintf(c.perfMap, "%x %x %s [%s]\n", uintptr(code.Start), code.Size, what, tier)
	}
}
