package baseline

import (
	. "github.com/troupe-vm/troupe/jit/internal/baseline/masm" //nolint:staticcheck // so that it reads as assembly
)

// fact is what is known of a slot's value, which is also in the frame.
type fact struct {
	slot     int32
	value    int32 // if constant, the slot holds this, zero-extended
	constant bool
	nonNull  bool
	copy     Reg
}

// state is what is known at one position in the code. Forgetting is always safe.
type state struct {
	facts     [14]fact // oldest first
	count     int
	reachable bool
	effected  bool // the inlined call can no longer be started again
}

// about returns what is known of slot.
func (s *state) about(slot int32) fact {
	for _, f := range s.facts[:s.count] {
		if f.slot == slot {
			return f
		}
	}
	return fact{slot: slot}
}

// learn replaces what is known of f's slot.
func (s *state) learn(f fact) {
	at := 0
	for at < s.count && s.facts[at].slot != f.slot {
		at++
	}
	switch at {
	case len(s.facts):
		at = 0
	case s.count:
		s.count++
	}
	copy(s.facts[at:], s.facts[at+1:s.count])
	s.facts[s.count-1] = f
}

// revise replaces each fact by what change makes of it.
func (s *state) revise(change func(fact) fact) {
	kept := 0
	for _, f := range s.facts[:s.count] {
		if f = change(f); f.constant || f.nonNull || f.copy != NoReg {
			s.facts[kept] = f
			kept++
		}
	}
	s.count = kept
}

// forgetRegisters notes that no register holds a copy any more.
func (s *state) forgetRegisters() {
	s.revise(func(f fact) fact {
		f.copy = NoReg
		return f
	})
}

// unshare leaves each register as the copy of one slot only, its newest.
func (s *state) unshare() {
	var seen uint64
	for i := s.count - 1; i >= 0; i-- {
		f := &s.facts[i]
		if seen>>f.copy&1 != 0 {
			f.copy = NoReg
		}
		seen |= 1 << f.copy
	}
}

// forgetFrom forgets slot and all below it, except for the slot spared.
func (s *state) forgetFrom(slot, spared int32) {
	s.revise(func(f fact) fact {
		if f.slot <= slot && f.slot != spared {
			return fact{}
		}
		return f
	})
}

// meet keeps what is also true of other.
func (s *state) meet(other *state) {
	switch {
	case !other.reachable:
		return
	case !s.reachable:
		*s = *other
		return
	}
	s.effected = s.effected || other.effected
	s.revise(func(f fact) fact {
		o := other.about(f.slot)
		f.constant = f.constant && o.constant && f.value == o.value
		f.nonNull = f.nonNull && o.nonNull
		if f.copy != o.copy {
			f.copy = NoReg
		}
		return f
	})
}
