package jni

import (
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/internal/platform/mem"
)

// Many libraries look a member up at each use, with the same literals. So each thread remembers its last answers,
// in a table whose index comes from the address of the name.

const lookupSlots = 64

// lookupKind tells apart the four functions that give IDs.
type lookupKind struct{ field, static bool }

// lookup is a question, and the ID that answered it.
type lookup struct {
	class            *model.Class
	kind             lookupKind
	name, descriptor string
	unloadings       uint32 // how many there had been: a later class can have the same address
	id               model.Value
}

// remembering adds the table to a function that takes a class, a name and a descriptor.
func remembering(kind lookupKind, find body) body {
	return func(e *Env, args arguments) (model.Value, error) {
		if e.served < hotEnvCalls || e.b.ids.extended { // an extended redefinition can change the answer
			return find(e, args)
		}
		if e.lookups == nil {
			e.lookups = new([lookupSlots]lookup)
		}
		class, name, unloadings := e.class(args, 1), args.addr(2), e.b.ids.unloadings.Load()
		known := &e.lookups[(name^name>>6^mem.Addr(class.Metadata.ID))%lookupSlots]
		if known.class == class && known.kind == kind && known.unloadings == unloadings &&
			known.name == name.CText() && known.descriptor == args.addr(3).CText() && name != 0 {
			return known.id, nil
		}
		id, err := find(e, args)
		if err == nil && name != 0 && class.State() == model.Initialized {
			*known = lookup{class, kind, args.text(2), args.text(3), unloadings, id}
		}
		return id, err
	}
}
