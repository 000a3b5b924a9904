package jit

import (
	"slices"
	"strings"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/replay"
)

// naming is what transcripts have needed to know of classes. It is used with
// VM access by the compiler actor, and forgotten with the world stopped.
type naming struct {
	identify func(*model.Class) replay.Identity
	twins    map[replay.Identity]*model.Class
	indexed  uint32 // the last class ID that twins has
	wirings  map[layout.Offset][]replay.Place
	digests  replay.Digests
}

func (n *naming) forget() { *n = naming{identify: n.identify} }

// witness is an oracle, with what only a transcript asks.
type witness struct {
	*oracle
	*naming
	job replay.Job
}

func (s *witness) Answering(ask func()) {
	s.t.AcquireAccess()
	defer s.t.ReleaseAccess()
	if !s.cancelled {
		s.answering = true
		defer func() { s.answering = false }()
		ask()
	}
}

func (s *witness) Job() replay.Job            { return s.job }
func (s *witness) Receivers() []layout.Offset { return s.receivers }

func (s *witness) Digests() *replay.Digests        { return &s.digests }
func (s *witness) Program(body uint32) *ir.Program { return s.space.Bodies.Get(body).Program }

func (s *witness) Initialized(class layout.Offset) bool {
	return s.space.ClassAt(class).State() == model.Initialized
}

func (s *witness) Sole(method layout.Offset) bool {
	return s.space.MethodAt(method).NotOverridden.Holds()
}

func (s *witness) Overrides() int64 { return s.space.Overridden.Load() }

func (s *witness) Identity(class layout.Offset) replay.Identity {
	return s.identify(s.space.ClassAt(class))
}

func (s *witness) Twin(identity replay.Identity) layout.Offset {
	if s.twins == nil {
		s.twins = map[replay.Identity]*model.Class{}
	}
	for c := range s.space.Classes.Since(&s.indexed) {
		s.twins[s.identify(c)] = c
	}
	if c := s.twins[identity]; c != nil && c.State() != model.Loaded && s.mayRelyOn(c) {
		s.hold(c)
		return c.Offset()
	}
	return 0
}

// adopt takes an earlier run's profiles where this one's are thinner, if the code that came with them can be used.
func (s *witness) adopt(assumptions []frontend.Assumption, profiles map[uint32][]layout.Counters) error {
	for _, a := range assumptions {
		if !s.holds(a) {
			return errOutdated
		}
	}
	for id, saved := range profiles {
		if body := s.space.Bodies.Get(id); len(saved) > 0 && s.profileOf(body) != 0 && body.Counters()[0].Count < saved[0].Count {
			copy(body.Counters(), saved)
		}
	}
	return nil
}

// wired gives, for the classes whose constants the optimizer nearly always looks into, the fields
// that it folds, or none for all that are final. Most are those that a call on a handle goes through.
var wired = map[string][]string{
	"Enum": {"ordinal"}, "invoke/MethodHandle": nil, "invoke/VarHandle": nil, "invoke/VarHandle$AccessDescriptor": nil, "invoke/CallSite": nil,
	"invoke/VarForm": {"memberName_table", "methodType_table"}, "invoke/LambdaForm": {"vmentry"},
}

func (s *witness) Wiring(object frontend.Object) []replay.Place {
	const prefix, mostAccessModes = "java/lang/", 40
	places, ok := s.wirings[object.Class]
	if ok {
		return places
	}
	class := s.space.ClassAt(object.Class)
	if class.Name == "[L"+prefix+"invoke/MemberName;" || class.Name == "[L"+prefix+"invoke/MethodType;" {
		for i := range min(object.Length, mostAccessModes) {
			places = append(places, replay.Place{Offset: layout.ArrayData + i<<layout.Ref.Shift(), Kind: layout.Ref})
		}
		return places
	}
	var fields []*model.Field
	for c := class; c != nil && !ok; c = c.Super {
		fields = append(fields, c.Fields...)
		only, isWired := wired[strings.TrimPrefix(c.Name, prefix)]
		if ok = isWired && c.Loader.IsBoot(); !ok {
			continue
		}
		for _, f := range fields {
			if !f.IsStatic() && (f.Class == c && slices.Contains(only, f.Name) || only == nil && (f.Is(classfile.AccFinal) || f.Name == "isFrozen")) {
				places = append(places, replay.Place{Offset: f.Offset, Kind: f.Kind()})
			}
		}
	}
	if s.wirings == nil {
		s.wirings = map[layout.Offset][]replay.Place{}
	}
	s.wirings[object.Class] = places
	return places
}
