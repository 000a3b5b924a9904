package jit

import (
	"slices"

	"github.com/troupe-vm/troupe/internal/classfile"
	"github.com/troupe-vm/troupe/internal/invariant"
	"github.com/troupe-vm/troupe/internal/ir"
	"github.com/troupe-vm/troupe/internal/layout"
	"github.com/troupe-vm/troupe/internal/model"
	"github.com/troupe-vm/troupe/jit/internal/frontend"
	"github.com/troupe-vm/troupe/jit/internal/replay"
)

// classIndex caches what recording and replay look up about classes. Workers use it with
// VM access and its lock, and it is cleared with the world stopped.
type classIndex struct {
	inUse      invariant.Mutex[invariant.Compiler] // never held together with Compiler.mu
	identify   func(*model.Class) replay.Identity
	byIdentity map[replay.Identity]*model.Class
	indexed    uint32 // the last class ID in byIdentity
	foldable   map[layout.Offset][]replay.FieldRef
	digests    replay.Digests
}

func (n *classIndex) forget() {
	n.byIdentity, n.indexed, n.foldable, n.digests = nil, 0, nil, replay.Digests{}
}

// recordingOracle is a replay.Source: an oracle that also answers what recording and replay need.
type recordingOracle struct {
	*oracle
	*classIndex
	job replay.Job
}

func (s *recordingOracle) Answering(ask func()) {
	s.t.AcquireAccess()
	defer s.t.ReleaseAccess()
	if !s.cancelled {
		s.answer(ask)
	}
}

// answer runs ask, which may use the class index. The caller holds VM access, and there is no safepoint.
func (s *recordingOracle) answer(ask func()) {
	s.inUse.Lock()
	defer s.inUse.Unlock()
	s.answering = true
	defer func() { s.answering = false }()
	ask()
}

func (s *recordingOracle) Job() replay.Job            { return s.job }
func (s *recordingOracle) Receivers() []layout.Offset { return s.receivers }

func (s *recordingOracle) Digests() *replay.Digests { return &s.digests }
func (s *recordingOracle) Program(body uint32) *ir.Program {
	return s.programs.of(s.space.BodyAt(body))
}

func (s *recordingOracle) Initialized(class layout.Offset) bool {
	return s.space.ClassAt(class).State() == model.Initialized
}

func (s *recordingOracle) NotOverridden(method layout.Offset) bool {
	return s.space.MethodAt(method).NotOverridden.Holds()
}

func (s *recordingOracle) Overrides() int64 { return s.space.Overridden.Load() }

func (s *recordingOracle) Identity(class layout.Offset) replay.Identity {
	return s.identify(s.space.ClassAt(class))
}

func (s *recordingOracle) ClassByIdentity(identity replay.Identity) layout.Offset {
	if s.byIdentity == nil {
		s.byIdentity = map[replay.Identity]*model.Class{}
	}
	for c := range s.space.Classes.Since(&s.indexed) {
		s.byIdentity[s.identify(c)] = c
	}
	if c := s.byIdentity[identity]; c != nil && c.State() != model.Loaded && s.mayRelyOn(c) {
		s.hold(c)
		return c.Offset()
	}
	return 0
}

// adoptProfiles checks the assumptions of cached code. If they hold, it copies the saved profiles over those that have lower counts.
func (s *recordingOracle) adoptProfiles(assumptions []frontend.Assumption, profiles map[uint32][]layout.Counters) error {
	for _, a := range assumptions {
		if !s.holds(a) {
			return errOutdated
		}
	}
	for id, saved := range profiles {
		if body := s.space.BodyAt(id); len(saved) > 0 && s.profiles.of(body) != 0 && body.Counters()[0].Count < saved[0].Count {
			copy(body.Counters(), saved)
		}
	}
	return nil
}

// foldedFields lists the classes whose constant instances the optimizer nearly always reads, with the fields that it
// folds. An empty list means all final fields. Most are on the path of a call through a method handle.
var foldedFields = map[string][]string{
	"java/lang/Enum":                              {"ordinal"},
	"java/lang/invoke/MethodHandle":               nil,
	"java/lang/invoke/VarHandle":                  nil,
	"java/lang/invoke/VarHandle$AccessDescriptor": nil,
	"java/lang/invoke/CallSite":                   nil,
	"java/lang/invoke/VarForm":                    {"memberName_table", "methodType_table"},
	"java/lang/invoke/LambdaForm":                 {"vmentry"},
}

func (s *recordingOracle) FoldableFields(object frontend.Object) []replay.FieldRef {
	const mostAccessModes = 40
	refs, ok := s.foldable[object.Class]
	if ok {
		return refs
	}
	class := s.space.ClassAt(object.Class)
	if class.Name() == "[Ljava/lang/invoke/MemberName;" || class.Name() == "[Ljava/lang/invoke/MethodType;" {
		for i := range min(object.Length, mostAccessModes) {
			refs = append(refs, replay.FieldRef{Offset: layout.ArrayData + i<<layout.Ref.Shift(), Kind: layout.Ref})
		}
		return refs
	}
	var fields []*model.Field
	for c := class; c != nil && !ok; c = c.Super() {
		fields = append(fields, c.Fields.Slice()...)
		only, isListed := foldedFields[c.Name()]
		if ok = isListed && c.Loader().IsBoot(); !ok {
			continue
		}
		for _, f := range fields {
			if !f.IsStatic() && (f.Class() == c && slices.Contains(only, f.Name()) || only == nil && (f.Is(classfile.AccFinal) || f.Name() == "isFrozen")) {
				refs = append(refs, replay.FieldRef{Offset: f.Offset, Kind: f.Kind()})
			}
		}
	}
	if s.foldable == nil {
		s.foldable = map[layout.Offset][]replay.FieldRef{}
	}
	s.foldable[object.Class] = refs
	return refs
}
