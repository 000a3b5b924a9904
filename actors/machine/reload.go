package machine

import (
	"github.com/troupe-vm/troupe/classloader/hotreload"
	"github.com/troupe-vm/troupe/thread"
)

// watchClassPath starts -XX:+HotReload, which is a Java thread only while it has a build to load.
func (vm *machine) watchClassPath(*thread.Thread) (err error) {
	if !vm.Options.HotReload {
		return nil
	}
	classPath, _ := vm.Options.Property("java.class.path")
	run := func(work func(*thread.Thread)) {
		vm.runErrand(vm.Options.StackSize, func(t *thread.Thread) {
			if err := vm.Introduce(t, "Hot Reload", 0, true); err != nil {
				vm.Engine.Raise(t, err) // for the thread to report as it ends
				return
			}
			work(t)
		})
	}
	vm.reloader, err = hotreload.Start(hotreload.Config{ClassPath: classPath, Log: vm.Stderr, Replace: vm.Redefiner.Replace, Run: run})
	return err
}
