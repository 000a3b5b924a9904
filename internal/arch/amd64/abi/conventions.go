package abi

import (
	. "github.com/troupe-vm/troupe/internal/arch/amd64" //nolint:staticcheck // so that it reads as assembly
	"github.com/troupe-vm/troupe/internal/layout"
)

// Only Base and Context survive a Java call. The caller points RSP just above the
// callee's return word, puts the Method's Offset in Result, and calls its Entry.
// Results of all kinds come back in Result, as a slot holds them.
//
// The stubs take their operands as follows. Those that can fail set Equal on
// success, and otherwise have had no effect, except as noted.
//
//	ExitInterpret, ExitStale, ExitHot  jumped to: EAX the index, EDX the body's ID, Frame
//	Runtime       called at a framemap.Safepoint; keeps every register, if it returns
//	IsSubtype     EAX and ECX the Offsets of a class and its supposed supertype
//	Lock, Unlock  RDX the address of a lock word that is not simply free, or
//	              simply held once; EAX the word
//	CopyMemory    RCX bytes from RSI to RDI, which may overlap; fails, partway, on a bus error
//	CopyArray     System.arraycopy(ESI, R8D, EDI, R9D, R10D); fails, partway, at an
//	              element of the wrong type
//	CopyFields    R10 bytes from RSI to RDI, in the heap, with the write barrier
//	Clock         EDI a C clock's ID; RAX is its time, in nanoseconds
//	NoteReceiver  EAX a class that is not the first in the layout.Counters at Offset ECX; EDX
//	              has bit 0 set if the counters before those are spare, and bit 1 for those after
//
// IsSubtype, Lock, Unlock and NoteReceiver change only RAX, RCX and RDX, and CopyMemory also the vector registers.
// CopyFields changes those of CopyMemory, and its operands. The others keep only Base, Context and Frame. None is a safepoint.
const (
	Base    = R14 // of the space
	Context = R15
	Frame   = RBP // the frame pointer; a caller works it out again from RSP
	Result  = RAX
)

// The Downcall stub calls the JDK's downcall stub whose address is in RAX, for the
// frame in Frame. It is a safepoint, at which the arguments are still the frame's.
// Unless it sets Equal, the call has been made and has left an exception pending,
// which the interpreter throws when it comes to the instruction.
const (
	FirstArgument = RBX // the address of that slot
	// JavaSP is the value of layout.Native.JavaSP: for code that calls C the one to
	// set, and for code that C calls the one to restore.
	JavaSP = R13
)

// Arguments are the registers in which optimized code passes the last slots of the arguments to a method's RegisterEntry,
// the last one first. It leaves room for them in the stack all the same, and says in ArgumentCount how many it
// passes. So if the callee is not optimized, one adapter can store them and go on to its Entry.
var Arguments = [...]Reg{RSI, RDI, RDX, RCX, R8, R9, R10, RBX}

// ArgumentCount is described with Arguments.
const ArgumentCount = R11

// CatchSignature is the four-byte no-op that follows a call whose code is ready for an exception. A callee that
// finds it at its return address may throw by setting layout.Context.Exception and returning.
const CatchSignature = 0x5a401f0f

// InContext is a field of the thread's layout.Context.
func InContext(offset int32) Mem { return At(Context, offset) }

// InObject is a field of the object whose stored reference is in ref.
func InObject(ref Reg, offset int32) Mem { return Indexed(Base, ref, 1<<layout.RefShift, offset) }

// InMetadata is a field of the metadata whose Offset is in a register.
func InMetadata(record Reg, offset int32) Mem { return Indexed(Base, record, 1, offset) }

// MarkCard emits the write barrier for the slot whose offset in the space is in slot, which it
// overwrites. The space's address is in base: that is Base, except in code that C calls.
// Testing the card first, to spare a shared cache line, gained nothing on two cores.
func MarkCard(a *Assembler, base, slot Reg) {
	a.Shr(S64, slot, Imm(layout.CardShift))
	dirty(a, base, slot)
}

// MarkCards is MarkCard for the bytes from the offset in first to the offset in last, both
// included. It overwrites both registers.
func MarkCards(a *Assembler, first, last Reg) {
	a.Shr(S64, first, Imm(layout.CardShift))
	a.Shr(S64, last, Imm(layout.CardShift))
	next := a.Here()
	dirty(a, Base, first)
	a.Inc(S64, first)
	a.Cmp(S64, first, last)
	a.Jcc(BelowEqual, next)
}

func dirty(a *Assembler, base, card Reg) {
	a.Mov(S8, Indexed(base, card, 1, layout.CardTable), Imm(layout.CardDirty))
}

// Fence emits a full fence. It changes the flags.
func Fence(a *Assembler) { a.LockAdd(S32, At(RSP, -64), Imm(0)) }

// GuardSignature is how a guard starts: an eight-byte no-op, in a form that no compiler uses.
const GuardSignature = 0x37841f0f

// Guard marks the next instruction as one that may touch a mapped file. If that
// raises a bus error, the code goes on at slow with its registers as they were.
func Guard(a *Assembler, slow Label) {
	access := a.NewLabel()
	a.Word32(GuardSignature)
	a.TableEntry(slow, access)
	a.Bind(access)
}

// TrapSize is how long an access that faults on null seems to be, as a call of Runtime.
const TrapSize = 1

// FindSecondary emits a search of the class whose Offset is in EAX for the
// supertype in ECX. It falls through with the Offset of the layout.Secondary in
// EAX and Equal set, or else jumps to absent.
func FindSecondary(a *Assembler, absent Label) {
	test := a.NewLabel()
	a.Mov(S32, RAX, InMetadata(RAX, layout.ClassSecondaries))
	a.JmpShort(test)
	next := a.Here()
	a.Cmp(S32, InMetadata(RAX, 0), Imm(0))
	a.Jcc(Equal, absent)
	a.Add(S32, RAX, Imm(layout.SecondarySize))
	a.Bind(test)
	a.Cmp(S32, RCX, InMetadata(RAX, 0))
	a.Jcc(NotEqual, next)
}

// TestSubtype emits the test that layout.Class describes, of the class whose Offset is in EAX and its supposed
// supertype in ECX. It sets Equal if the test holds, and changes those two registers and RDX.
func TestSubtype(a *Assembler) {
	done, display, secondary, no := a.NewLabel(), a.NewLabel(), a.NewLabel(), a.NewLabel()
	again := a.Here()
	a.Cmp(S32, RAX, RCX)
	a.JccShort(Equal, done)
	a.Mov(S32, RDX, InMetadata(RCX, layout.ClassDisplayAt))
	a.Test(S32, RDX, RDX)
	a.JccShort(NotZero, display)
	a.Cmp(S8, InMetadata(RCX, layout.ClassShape), Imm(layout.ShapeRefArray))
	a.JccShort(NotEqual, secondary)
	a.Cmp(S8, InMetadata(RAX, layout.ClassShape), Imm(layout.ShapeRefArray))
	a.JccShort(NotEqual, done)
	a.Mov(S32, RAX, InMetadata(RAX, layout.ClassElement))
	a.Mov(S32, RCX, InMetadata(RCX, layout.ClassElement))
	a.Jmp(again)

	a.Bind(secondary)
	FindSecondary(a, no)
	a.JmpShort(done)
	a.Bind(no)
	a.Test(S64, RSP, RSP)
	a.JmpShort(done)

	a.Bind(display)
	a.Add(S32, RDX, RAX)
	a.Cmp(S32, RCX, InMetadata(RDX, 0))
	a.Bind(done)
}

// Allocate emits the taking of size bytes from the thread's buffer. It leaves their address in object, and changes RAX.
// If the buffer lacks them it jumps to full.
func Allocate(a *Assembler, object Reg, size Operand, full Label) {
	a.Mov(S64, object, InContext(layout.ContextAllocTop))
	a.Mov(S64, RAX, object)
	a.Add(S64, RAX, size)
	a.Cmp(S64, RAX, InContext(layout.ContextAllocEnd))
	a.Jcc(Above, full)
	a.Mov(S64, InContext(layout.ContextAllocTop), RAX)
}

// DrawHash emits one step of the thread's xorshift generator, using RAX. It falls
// through with a hashed lock word in dst, or else jumps to again.
func DrawHash(a *Assembler, dst Reg, again Label) {
	a.Mov(S32, dst, InContext(layout.ContextHashSeed))
	for i, count := range [...]Imm{13, 17, 5} {
		a.Mov(S32, RAX, dst)
		a.Shift([...]ShiftOp{SHL, SHR}[i%2], S32, RAX, count)
		a.Xor(S32, dst, RAX)
	}
	a.Mov(S32, InContext(layout.ContextHashSeed), dst)
	a.And(S32, dst, Imm(^layout.LockTagMask))
	a.Jcc(Zero, again)
	a.Or(S32, dst, Imm(layout.LockHashed))
}

// CallDowncallStub calls the stub in RAX on the C stack, and sets the flags to not equal if it throws.
// The caller is to be found at pc.
func CallDowncallStub(a *Assembler, pc Reg) {
	a.Mov(S64, InContext(layout.ContextPC), pc)
	a.Mov(S64, InContext(layout.ContextFP), Frame)
	a.Mov(S64, JavaSP, RSP)
	a.Mov(S64, RSP, InContext(layout.ContextSystemSP))
	a.Call(RAX)
	a.Mov(S64, RSP, JavaSP)
	a.Cmp(S32, InContext(layout.ContextException), Imm(0))
}
