package model

// HotField is the reference field of a class that optimized code reads most, as far as a
// running majority vote can tell. It is written with VM access and the compiler's lock, and
// read with the world stopped.
type HotField struct {
	Offset int32 // 0 if there is none
	Lead   int32 // the weight by which it is ahead
}

// maxLead caps the lead, so that another field can win when the program's behaviour changes.
const maxLead = 1 << 12

// VoteHot records a vote, weighted by a number of reads, for one of c's own fields.
func (s *Space) VoteHot(c *Class, offset, weight int32) {
	switch hot := &c.Hot; {
	case hot.Offset == offset:
		hot.Lead = min(hot.Lead+weight, maxLead)
	case hot.Lead >= weight:
		hot.Lead -= weight
	default:
		*hot = HotField{offset, min(weight-hot.Lead, maxLead)}
		s.HotFieldsChanged.Store(true)
	}
}

// Hottest returns the offset of the leading hot field of c and its superclasses, or 0.
func (c *Class) Hottest() int32 {
	var best HotField
	for ; c != nil; c = c.Super() {
		if c.Hot.Lead > best.Lead {
			best = c.Hot
		}
	}
	return best.Offset
}
