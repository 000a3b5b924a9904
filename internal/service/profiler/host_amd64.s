#include "go_asm.h"
#include "textflag.h"

// host.go says how these two routines work together.

// FIELD loads a field of one of the runtime's structures, and FIELD_ADDRESS its address.
#define FIELD_ADDRESS(name, holder, to) MOVQ ·goLayout+name(SB), to; ADDQ holder, to
#define FIELD(name, holder, to)         FIELD_ADDRESS(name, holder, to); MOVQ (to), to

// The locals of handleForHost.
#define SIGNAL     0(SP)
#define INFO       8(SP)
#define SLOT_INDEX 16(SP)
#define CALLERS    24(SP) // the M's cgoCallers
#define SAVED_PC   32(SP) // the goroutine's syscallpc

#define CALL_GO_HANDLER \
	MOVQ SIGNAL, DI;           \
	MOVQ INFO, SI;             \
	MOVQ R13, DX;              \
	MOVQ ·nextHandler(SB), AX; \
	CALL AX

// handleForHost is the C function void(int, siginfo_t *, ucontext_t *), for the signals of Go's profiler. It keeps the
// buffer in BX, the M in BP, the slot in R12, the ucontext_t in R13, the JNIEnv in R14 and the goroutine in R15.
TEXT ·handleForHost(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BP
	PUSHQ BX
	PUSHQ R12
	PUSHQ R13
	PUSHQ R14
	PUSHQ R15
	ADJSP $40
	MOVQ  DI, SIGNAL
	MOVQ  SI, INFO
	MOVQ  DX, R13
	LOCK; INCL ·hostHandlers(SB)

	// Find the thread's VM. If one VM's callback has called another, the one that is running has VM access.
	XORL BX, BX
	MOVL ·hostKeys(SB), BP

search:
	DECL  BP
	JS    searched
	LEAQ  ·hostBuffers(SB), AX
	MOVQ  (AX)(BP*8), R12
	TESTQ R12, R12
	JZ    search
	MOVL  BP, DI
	MOVQ  sampleBuffer_getSpecific(R12), AX
	CALL  AX
	TESTQ AX, AX
	JZ    search
	MOVQ  R12, BX
	MOVQ  AX, R14
	CMPL  const_accessFromEnv(AX), $0
	JEQ   search

searched:
	TESTQ BX, BX
	JZ    pass
	MOVQ  (TLS), R11
	TESTQ R11, R11
	JZ    pass
	FIELD(goOffsets_M, R11, BP)
	TESTQ BP, BP
	JZ    pass
	FIELD(goOffsets_CurrentG, BP, R15)
	TESTQ R15, R15
	JZ    pass
	FIELD(goOffsets_CgoCallers, BP, AX)
	TESTQ AX, AX
	JZ    pass
	MOVQ  AX, CALLERS
	CALL  ·claimSlot(SB)
	TESTQ R9, R9
	JZ    pass
	MOVQ  R9, R12
	MOVQ  R8, SLOT_INDEX

	// Find the goroutine's newest frame: its stack pointer in SI, and its frame pointer in AX. R10 is 0 if it is running Go.
	FIELD(goOffsets_SyscallSP, R15, SI)
	FIELD(goOffsets_SyscallBP, R15, AX)
	MOVQ  SI, R10
	XORL  CX, CX
	TESTQ SI, SI
	JNZ   walk

	// In any other status, the collector may scan the stack from syscallsp.
	CMPQ R11, R15
	JNE  decline
	FIELD_ADDRESS(goOffsets_Status, R15, AX)
	MOVL (AX), AX
	ANDL $~const_statusScans, AX
	CMPL AX, $const_statusRunning
	JNE  decline
	MOVQ const_ucontextRSP(R13), SI
	MOVQ const_ucontextRBP(R13), AX
	CMPQ SI, const_stackLow(R15)
	JB   decline

	// Follow the frame pointers up to an activation, whose address is then in DI and its stack pointer in SI.
walk:
	CMPQ AX, SI
	JB   decline
	MOVQ const_stackHigh(R15), DX
	SUBQ $16, DX
	CMPQ AX, DX
	JA   decline
	MOVQ 8(AX), DI
	LEAQ 16(AX), SI
	MOVQ (AX), AX
	MOVQ DI, DX
	SUBQ ·activations(SB), DX
	CMPQ DX, ·activations+8(SB)
	JB   found
	CMPL CX, $const_mostGoCallers
	JAE  walk
	MOVQ DI, slot_goCallers(R12)(CX*8)
	INCL CX
	JMP  walk

found:
	MOVQ  CX, slot_goCallerCount(R12)
	TESTQ R10, R10
	JZ    disguise
	MOVQ  $0, slot_goCallerCount(R12) // Go records them
	XORL  R15, R15                    // there is nothing to restore
	JMP   offer

disguise:
	FIELD_ADDRESS(goOffsets_SyscallPC, R15, AX)
	MOVQ (AX), DX
	MOVQ DX, SAVED_PC
	MOVQ DI, (AX)
	FIELD_ADDRESS(goOffsets_SyscallSP, R15, AX)
	MOVQ SI, (AX)
	FIELD_ADDRESS(goOffsets_CgoCalls, BP, AX)
	INCL (AX)

offer:
	MOVL $1, AX
	LOCK; XADDQ AX, ·lastSerial(SB)
	INCQ AX
	MOVQ AX, slot_serial(R12)
	MOVQ $(const_tokenTag<<const_tokenShift), DX
	ORQ  AX, DX
	MOVQ CALLERS, AX
	MOVQ $0, 8(AX)
	MOVQ DX, (AX)
	CALL_GO_HANDLER

	TESTQ R15, R15
	JZ    restored
	FIELD_ADDRESS(goOffsets_CgoCalls, BP, AX)
	DECL  (AX)
	FIELD_ADDRESS(goOffsets_SyscallSP, R15, AX)
	MOVQ  $0, (AX)
	FIELD_ADDRESS(goOffsets_SyscallPC, R15, AX)
	MOVQ  SAVED_PC, DX
	MOVQ  DX, (AX)

restored:
	MOVQ SLOT_INDEX, R8
	MOVQ CALLERS, AX
	CMPQ (AX), $0
	JNE  unused
	MOVQ R12, R9
	CALL ·fillSlot(SB)
	JMP  done

	// Go has two kinds of timer, and ignores one for each thread. The number is given back, unless a later one has been taken.
unused:
	MOVQ $0, (AX)
	MOVQ slot_serial(R12), AX
	LEAQ -1(AX), DX
	LOCK; CMPXCHGQ DX, ·lastSerial(SB)
	MOVL $const_vacant, sampleBuffer_states(BX)(R8*4)
	JMP  done

decline:
	MOVL $const_vacant, sampleBuffer_states(BX)(R8*4)

pass:
	CALL_GO_HANDLER

done:
	LOCK; DECL ·hostHandlers(SB)
	ADJSP $-40
	POPQ  R15
	POPQ  R14
	POPQ  R13
	POPQ  R12
	POPQ  BX
	POPQ  BP
	RET

// symbolize is the C function void(symbolizerArg *). It keeps that in BX, and the serial number in R12.
TEXT symbolize<>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BX
	PUSHQ R12
	PUSHQ AX // to align the stack
	MOVQ  DI, BX
	CMPW  (symbolizerArg_pc+const_tokenShift/8)(BX), $const_tokenTag
	JNE   done
	MOVQ  symbolizerArg_pc(BX), R12
	SHLQ  $(64-const_tokenShift), R12
	SHRQ  $(64-const_tokenShift), R12

look:
	MOVQ  ·lastSerial(SB), AX
	SUBQ  R12, AX
	CMPQ  AX, $const_stacksKept
	JAE   unknown
	MOVL  R12, AX
	ANDL  $(const_ringSize-1), AX
	MOVQ  ·ring(SB), DX
	MOVQ  (DX)(AX*8), DX
	TESTQ DX, DX
	JZ    wait
	CMPQ  namedStack_serial(DX), R12
	JEQ   answer

	// A dump of the goroutines can find a token too. It stops the world and makes no real cgo call, so it must not wait.
wait:
	MOVQ  (TLS), AX
	FIELD(goOffsets_M, AX, DX)
	FIELD(goOffsets_CurrentG, DX, AX)
	TESTQ AX, AX
	JZ    unknown
	FIELD(goOffsets_SyscallSP, AX, DX)
	TESTQ DX, DX
	JZ    unknown
	CMPL  ·patience(SB), $0
	JLE   unknown
	LOCK; DECL ·patience(SB)
	MOVL  $1000, DI
	MOVQ  ·usleep(SB), AX
	CALL  AX
	JMP   look

unknown:
	MOVQ ·unknownStack(SB), DX
	MOVQ $0, symbolizerArg_data(BX)

answer:
	MOVQ symbolizerArg_data(BX), CX
	MOVQ namedStack_frames(DX), AX
	MOVQ (AX)(CX*8), AX
	INCL CX
	CMPQ CX, (namedStack_frames+8)(DX)
	JB   2(PC)
	XORL CX, CX
	MOVQ CX, symbolizerArg_data(BX)
	MOVQ CX, symbolizerArg_more(BX)
	MOVQ namedFrame_name(AX), CX
	MOVQ CX, symbolizerArg_name(BX)
	MOVQ namedFrame_file(AX), CX
	MOVQ CX, symbolizerArg_file(BX)
	MOVQ namedFrame_line(AX), CX
	MOVQ CX, symbolizerArg_line(BX)

done:
	POPQ AX
	POPQ R12
	POPQ BX
	RET

// func symbolizerAddress() mem.Addr
TEXT ·symbolizerAddress(SB), NOSPLIT, $0-8
	LEAQ symbolize<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET
