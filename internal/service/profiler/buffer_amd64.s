#include "go_asm.h"
#include "textflag.h"

// handler is the C function void(int, siginfo_t *, ucontext_t *).
TEXT handler<>(SB), NOSPLIT|NOFRAME, $0
	CMPL const_siginfoCode(SI), $const_fromTimer
	JNE  other
	CMPW (const_siginfoValue+const_tokenShift/8)(SI), $const_tokenTag
	JNE  other
	PUSHQ BX
	PUSHQ R12
	PUSHQ R13
	PUSHQ R14
	MOVQ  const_siginfoValue(SI), BX
	SHLQ  $(64-const_tokenShift), BX
	SHRQ  $(64-const_tokenShift), BX
	MOVL  const_siginfoOverruns(SI), R12
	INCL  R12
	MOVQ  DX, R13
	LOCK; INCL sampleBuffer_handlers(BX)
	CMPL  sampleBuffer_open(BX), $0
	JEQ   shut
	CALL  sample<>(SB)

shut:
	LOCK; DECL sampleBuffer_handlers(BX)
	POPQ  R14
	POPQ  R13
	POPQ  R12
	POPQ  BX
	RET

other:
	CMPL ·hostKeys(SB), $0
	JEQ  2(PC)
	JMP  ·handleForHost(SB)
	MOVQ ·nextHandler(SB), AX
	JMP  AX

// sample takes the buffer in BX, the ticks in R12 and the ucontext_t in R13.
TEXT sample<>(SB), NOSPLIT|NOFRAME, $0
	MOVL  sampleBuffer_key(BX), DI
	MOVQ  sampleBuffer_getSpecific(BX), AX
	CALL  AX
	MOVQ  AX, R14
	CALL  ·claimSlot(SB)
	TESTQ R9, R9
	JZ    dropped
	MOVL  R12, slot_ticks(R9)
	JMP   ·fillSlot(SB)

dropped:
	LOCK; ADDL R12, sampleBuffer_dropped(BX)
	RET

// claimSlot takes the buffer in BX. It leaves a slot's number in R8, and in R9 its address, or 0 if none is vacant.
TEXT ·claimSlot(SB), NOSPLIT|NOFRAME, $0
	XORL R8, R8
	XORL R9, R9
	MOVL $const_filling, CX

claim:
	MOVL  $const_vacant, AX
	LOCK; CMPXCHGL CX, sampleBuffer_states(BX)(R8*4)
	JEQ   claimed
	INCL  R8
	CMPL  R8, $const_slotCount
	JB    claim
	RET

claimed:
	IMUL3Q $slot__size, R8, R9
	ADDQ   sampleBuffer_slots(BX), R9
	RET

// fillSlot takes what claimSlot has left, the ucontext_t in R13, and the thread's JNIEnv, or 0, in R14.
TEXT ·fillSlot(SB), NOSPLIT|NOFRAME, $0
	LEAQ   const_ucontextRegisters(R13), SI
	LEAQ   slot_registers(R9), DI
	MOVL   $const_registersSize, CX
	REP;   MOVSB
	MOVQ   $0, (slot_context+const_contextStackEnd)(R9)
	TESTQ  R14, R14
	JZ     done
	SUBQ   $const_contextNative, R14
	MOVQ   R14, SI
	LEAQ   slot_context(R9), DI
	MOVL   $const_contextSize, CX
	REP;   MOVSB

	// Find the newest frame, as a distance from the stack's start in SI. Anything outside the stack is further than its size.
	MOVQ const_contextStackStart(R14), R10
	MOVQ const_contextStackEnd(R14), DX
	SUBQ R10, DX
	MOVQ const_ucontextRSP(R13), SI
	SUBQ R10, SI
	CMPQ SI, DX
	JB   copy

	// The thread is on another stack, so that frame is in its context, or else in one of the interpreter's registers.
	MOVQ DX, SI
	MOVQ const_contextFP(R14), AX
	MOVL $16, CX

lowest:
	SUBQ    R10, AX
	CMPQ    AX, SI
	CMOVQCS AX, SI
	MOVQ    (const_ucontextRegisters-8)(R13)(CX*8), AX
	DECL    CX
	JNS     lowest

copy:
	ANDQ    $-8, SI
	SUBQ    $const_frameHeader, SI
	JCC     2(PC)
	XORL    SI, SI                 // a register holds the very start of the stack, below which nothing is mapped
	SUBQ    SI, DX
	MOVL    $const_stackBytes, CX
	CMPQ    DX, CX
	CMOVQCS DX, CX
	ADDQ    R10, SI
	MOVQ    SI, slot_copied(R9)
	MOVQ    CX, (slot_copied+8)(R9)
	LEAQ    slot_stack(R9), DI
	REP;    MOVSB

done:
	MOVL $const_full, sampleBuffer_states(BX)(R8*4)
	RET

// func handlerAddress() mem.Addr
TEXT ·handlerAddress(SB), NOSPLIT, $0-8
	LEAQ handler<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET
