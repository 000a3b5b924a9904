package backend

import "github.com/troupe-vm/troupe/internal/framemap"

// pcMapWriter builds the framemap.PCMap, which maps machine code back to instructions.
type pcMapWriter struct {
	framemap.PCMap
	numbers map[*Scope]int32
	start   int    // of the last span
	last    Origin // of the last span that has a frame
	framed  bool
}

func (c *pcMapWriter) number(body uint32, call *Scope) int32 {
	if c.numbers[call] == 0 {
		inlined := framemap.Inlined{Body: body}
		if call != nil {
			inlined.Caller, inlined.Call = c.number(call.Body, call.Outer), call.Index
		}
		c.Bodies = append(c.Bodies, inlined)
		c.numbers[call] = int32(len(c.Bodies))
	}
	return c.numbers[call]
}

// note attributes the code from offset on to o.
func (c *pcMapWriter) note(offset int, o Origin) {
	if o == (Origin{}) {
		o = c.last
	}
	if o != c.last || !c.framed {
		c.Add(offset-c.start, c.number(o.Body, o.Call), o.Index)
		c.start, c.last, c.framed = offset, o, true
	}
}

// noteFrameless says that from offset on, the stack pointer is at the return address.
func (c *pcMapWriter) noteFrameless(offset int) {
	c.Add(offset-c.start, framemap.Frameless, framemap.NoIndex)
	c.start, c.framed = offset, false
}
