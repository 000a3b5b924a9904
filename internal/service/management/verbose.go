package management

import (
	"github.com/troupe-vm/troupe/internal/logging"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/thread"
)

// The beans can turn two logs on and off. As on HotSpot, that concerns standard output.

func (b *Beans) prints(topics ...logging.Topic) thread.Native {
	return func(*thread.Thread, args) (value, error) { return model.Bool(b.Log.Prints(topics...)), nil }
}

func (b *Beans) setVerbose(on bool, topics ...logging.Topic) (value, error) {
	level := logging.Off
	if on {
		level = logging.Info
	}
	return 0, b.Log.Apply(logging.Print(level, topics...))
}

func (b *Beans) setVerboseGC(_ *thread.Thread, a args) (value, error) {
	return b.setVerbose(a.Bool(1), logging.GC)
}

func (b *Beans) setVerboseClass(_ *thread.Thread, a args) (value, error) {
	return b.setVerbose(a.Bool(0), logging.ClassLoad, logging.ClassLoadCause, logging.ClassUnload)
}
