package classfile

// Code is a method's Code attribute.
type Code struct {
	MaxStack, MaxLocals int
	Bytecode            []byte
	Handlers            []Handler

	attributes uint32 // offset of the attribute table
}

// Handler is an entry of an exception table. It covers [Start, End), and catches
// the Class constant CatchType, or everything if that is 0.
type Handler struct {
	Start, End, Target, CatchType uint16
}

// Code returns the body of method m. Abstract and native methods have none.
func (f *File) Code(m *Member) (Code, bool) { return f.code(m, true) }

func (f *File) code(m *Member, withHandlers bool) (Code, bool) {
	r, ok := f.find(m.attributes, "Code")
	if !ok {
		return Code{}, false
	}
	c := Code{MaxStack: int(r.u2()), MaxLocals: int(r.u2()), Bytecode: r.bytes(int(r.u4()))}
	if n := r.count(8); !withHandlers {
		r.skip(8 * n)
	} else if n > 0 {
		c.Handlers = make([]Handler, n)
		for i := range c.Handlers {
			c.Handlers[i] = Handler{r.u2(), r.u2(), r.u2(), r.u2()}
		}
	}
	c.attributes = uint32(r.at)
	return c, !r.truncated
}

// CodeAttribute is like Attribute, for an attribute of a method's body.
func (f *File) CodeAttribute(c *Code, name string) []byte { return f.body(c.attributes, name) }

// Line says that the code from Start onwards belongs to source line Number.
type Line struct {
	Start, Number uint16
}

// Lines returns the entries of every LineNumberTable of c, in file order.
func (f *File) Lines(c *Code) []Line {
	var lines []Line
	for r := range f.all(c.attributes, "LineNumberTable") {
		for range r.count(4) {
			lines = append(lines, Line{r.u2(), r.u2()})
		}
	}
	return lines
}

// LineNumber returns the source line of m's instruction at bci, or -1. Entries
// may be unordered and may repeat. As in HotSpot, the first that starts exactly
// at bci wins, and otherwise the last of those that start nearest before it.
func (f *File) LineNumber(m *Member, bci int) int {
	c, _ := f.code(m, false)
	if bci < 0 || bci >= len(c.Bytecode) {
		return -1
	}
	bestStart, bestLine := 0, -1
	for r := range f.all(c.attributes, "LineNumberTable") {
		for range r.count(4) {
			start, line := int(r.u2()), int(r.u2())
			if start == bci {
				return line
			}
			if start < bci && start >= bestStart {
				bestStart, bestLine = start, line
			}
		}
	}
	return bestLine
}

// LocalVariable names the value in Slot over the code in [Start, Start+Length).
type LocalVariable struct {
	Start, Length, Slot uint16
	Name, Descriptor    string
}

// LocalVariables returns the entries of every LocalVariableTable of c.
func (f *File) LocalVariables(c *Code) []LocalVariable {
	return f.variables(c, "LocalVariableTable")
}

// LocalVariableTypes returns the entries of every LocalVariableTypeTable of c,
// with the generic signature in Descriptor.
func (f *File) LocalVariableTypes(c *Code) []LocalVariable {
	return f.variables(c, "LocalVariableTypeTable")
}

func (f *File) variables(c *Code, table string) []LocalVariable {
	var variables []LocalVariable
	for r := range f.all(c.attributes, table) {
		for range r.count(10) {
			variables = append(variables, LocalVariable{
				Start: r.u2(), Length: r.u2(), Name: f.Utf8(r.u2()), Descriptor: f.Utf8(r.u2()), Slot: r.u2(),
			})
		}
	}
	return variables
}
