package layout

// A frame is the same whether it is interpreted or baseline-compiled, so
// changing tier is a change of program counter. The stack grows down, and the
// frame pointer is the address of the return word:
//
//	fp+8n ... fp+8   n argument slots: the top of the caller's operand stack
//	fp               FrameReturn
//	fp-4, fp-8       FrameBody, FrameCaller
//	fp-16 ...        the locked object if synchronized, other locals, operand stack
//
// A slot is eight bytes and is always written whole. An int, float or reference
// is its low 32 bits, zero-extended. A long or double lies in the first (higher)
// of its two slots. No word of a frame holds an address in the stack.
const (
	SlotSize = 8

	// FrameReturn is the caller's machine code if the caller is compiled.
	// Otherwise it is zero, or the stub that returns to the interpreter.
	FrameReturn = 0
	// FrameBody is the 32-bit ID of the running body, while it is interpreted.
	FrameBody = -4
	// FrameCaller is the Offset of an interpreted caller's call instruction,
	// or zero under a call-in. Compiled code leaves it alone.
	FrameCaller = -8
	// FrameHeader is the bytes that those two take.
	FrameHeader = 8
)

// CallIn lies above the arguments of a call from the runtime or from C. It links
// the frames below it to those that were on top before.
type CallIn struct {
	Distance uint64 // from this struct up to the earlier top frame; 0 if none
	PC       uint64 // that frame's Context.PC
}

// CallInSize is the size of a CallIn.
const CallInSize = 16
