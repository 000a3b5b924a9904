#include "go_asm.h"
#include "textflag.h"

#define ADDRESS_OF(variable, routine) \
	GLOBL variable(SB), NOPTR, $8; \
	DATA  variable(SB)/8, $routine(SB)

ADDRESS_OF(·trampolineAddress, trampoline<>)
ADDRESS_OF(·runAddress, run<>)
ADDRESS_OF(·gateAddress, gate<>)
ADDRESS_OF(·threadStartAddress, threadStart<>)
ADDRESS_OF(·dropMAddress, dropM<>)
ADDRESS_OF(·preemptionTestAddress, preemptionTest<>)

GLOBL standardFloatMode<>(SB), RODATA|NOPTR, $4
DATA  standardFloatMode<>(SB)/4, $const_StandardFloatMode

// SAVE_FLOAT_MODE stores the saved form of the mode in slot, and sets the standard mode. It changes CX.
#define SAVE_FLOAT_MODE(slot) \
	STMXCSR slot;                         \
	MOVL    slot, CX;                     \
	ANDL    $const_FloatModeMask, CX;     \
	SUBL    $const_StandardFloatMode, CX; \
	JEQ     4(PC);                        \
	LDMXCSR standardFloatMode<>(SB);      \
	MOVL    slot, CX;                     \
	ORL     $const_FloatModeSaved, CX;    \
	MOVL    CX, slot

// RESTORE_FLOAT_MODE sets the mode that is saved in slot.
#define RESTORE_FLOAT_MODE(slot) \
	CMPL    slot, $0;                     \
	JEQ     3(PC);                        \
	ANDL    $~const_FloatModeSaved, slot; \
	LDMXCSR slot

// SIGNAL_PENDING leaves in R11 the address of that word in the thread's M, or jumps to none.
#define SIGNAL_PENDING(none) \
	MOVQ  (TLS), R11;                                       \
	TESTQ R11, R11;                                         \
	JZ    none;                                             \
	CMPQ  ·goLayout+runtimeLayout_m(SB), $0;                \
	JEQ   none;                                             \
	ADDQ  ·goLayout+runtimeLayout_m(SB), R11;               \
	MOVQ  (R11), R11;                                       \
	ADDQ  ·goLayout+runtimeLayout_signalPending(SB), R11

#define INT(i)   (outgoing_registers+registers_ints+8*i)
#define FLOAT(i) (outgoing_registers+registers_floats+8*i)

// void trampoline(outgoing *c) makes the call that c describes.
TEXT trampoline<>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BP
	MOVQ  SP, BP
	PUSHQ BX
	PUSHQ R12
	PUSHQ R13
	PUSHQ $0  // for the floating-point mode

	// The goroutine's stack may move, but c keeps its distance from the top.
	MOVQ DI, R12
	CALL _cgo_topofstack(SB)
	MOVQ R12, BX
	SUBQ AX, BX

	CALL  hold<>(SB)
	MOVQ  outgoing_mode(R12), R13
	TESTQ R13, R13
	JZ    arguments
	MOVL  (R13), CX
	MOVL  CX, -32(BP)
	RESTORE_FLOAT_MODE(-32(BP))

arguments:
	MOVQ  (outgoing_stack+8)(R12), CX
	TESTQ CX, CX
	JZ    registers
	MOVQ  outgoing_stack(R12), SI
	LEAQ  (CX*8), AX
	SUBQ  AX, SP
	ANDQ  $-16, SP

copy:
	MOVQ -8(SI)(CX*8), AX
	MOVQ AX, -8(SP)(CX*8)
	DECQ CX
	JNZ  copy

registers:
	MOVQ  (outgoing_registers+registers_floatCount)(R12), AX
	TESTQ AX, AX
	JZ    ints
	MOVQ  FLOAT(0)(R12), X0
	MOVQ  FLOAT(1)(R12), X1
	MOVQ  FLOAT(2)(R12), X2
	MOVQ  FLOAT(3)(R12), X3
	MOVQ  FLOAT(4)(R12), X4
	MOVQ  FLOAT(5)(R12), X5
	MOVQ  FLOAT(6)(R12), X6
	MOVQ  FLOAT(7)(R12), X7

ints:
	MOVQ INT(0)(R12), DI
	MOVQ INT(1)(R12), SI
	MOVQ INT(2)(R12), DX
	MOVQ INT(3)(R12), CX
	MOVQ INT(4)(R12), R8
	MOVQ INT(5)(R12), R9
	MOVQ outgoing_fn(R12), R11
	CALL R11

	MOVQ  AX, R12
	SAVE_FLOAT_MODE(-32(BP))
	TESTQ R13, R13
	JZ    results
	MOVL  CX, (R13)

results:
	CALL allow<>(SB)
	CALL _cgo_topofstack(SB) // changes only AX and CX
	MOVQ R12, outgoing_intResult(AX)(BX*1)
	MOVQ X0, outgoing_floatResult(AX)(BX*1)

	LEAQ -32(BP), SP
	POPQ CX
	POPQ R13
	POPQ R12
	POPQ BX
	POPQ BP
	RET

// void run(void *call[2]) calls the first with the second, which is a Context.
TEXT run<>(SB), NOSPLIT|NOFRAME, $0
	ADJSP $24
	MOVQ  (DI), AX
	MOVQ  AX, 0(SP)
	MOVQ  8(DI), AX
	MOVQ  AX, 8(SP)
	CALL  hold<>(SB)
	MOVQ  0(SP), AX
	MOVQ  8(SP), DI
	CALL  AX
	SAVE_FLOAT_MODE(16(SP))
	TESTL CX, CX
	JZ    done
	MOVQ  8(SP), DI
	MOVL  CX, const_contextFloatMode(DI)

done:
	ADJSP $-24
	JMP   allow<>(SB)

// gate takes any C call, with a token in R11, and gives it to dispatch as a Frame.
TEXT gate<>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ  BP
	MOVQ   SP, BP
	ADJSP  $Frame_link
	MOVQ   DI, (Frame_ints+0)(SP)
	MOVQ   SI, (Frame_ints+8)(SP)
	MOVQ   DX, (Frame_ints+16)(SP)
	MOVQ   CX, (Frame_ints+24)(SP)
	MOVQ   R8, (Frame_ints+32)(SP)
	MOVQ   R9, (Frame_ints+40)(SP)
	MOVUPS X0, (Frame_floats+0)(SP)
	MOVUPS X1, (Frame_floats+16)(SP)
	MOVUPS X2, (Frame_floats+32)(SP)
	MOVUPS X3, (Frame_floats+48)(SP)
	MOVUPS X4, (Frame_floats+64)(SP)
	MOVUPS X5, (Frame_floats+80)(SP)
	MOVUPS X6, (Frame_floats+96)(SP)
	MOVUPS X7, (Frame_floats+112)(SP)
	MOVQ   R11, Frame_token(SP)
	MOVQ   $0, Frame_result(SP)
	SAVE_FLOAT_MODE(Frame_mode(SP))
	CALL refuseHandler<>(SB)

	MOVQ ·dispatchFunc(SB), DI
	MOVQ (DI), DI
	MOVQ SP, SI
	XORL CX, CX
	CALL crosscall2(SB)

	RESTORE_FLOAT_MODE(Frame_mode(SP))
	MOVQ  Frame_result(SP), AX
	MOVQ  AX, X0
	ADJSP $-Frame_link
	POPQ  BP
	RET

#define SYS_write       1
#define SYS_sigaltstack 131
#define SYS_exit_group  231

// void refuseHandler(void) ends the process if a signal handler has interrupted Go and now calls
// the gate. A thread that came through one of our calls to C holds preemption, and is not asked.
TEXT refuseHandler<>(SB), NOSPLIT|NOFRAME, $0
	SIGNAL_PENDING(done)
	CMPL  (R11), $const_signalsHeld
	JEQ   done
	XORL  DI, DI
	LEAQ  -24(SP), SI // a stack_t, in the red zone
	MOVL  $SYS_sigaltstack, AX
	SYSCALL
	TESTL $1, -16(SP) // SS_ONSTACK
	JZ    done
	MOVL  $2, DI
	MOVQ  ·handlerMessage(SB), SI
	MOVQ  ·handlerMessage+8(SB), DX
	MOVL  $SYS_write, AX
	SYSCALL
	MOVL  $134, DI
	MOVL  $SYS_exit_group, AX
	SYSCALL

done:
	RET

// void *threadStart(void *key) is the start routine of StartThread's threads.
TEXT threadStart<>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BP
	MOVQ  ·threadToken(SB), R11
	CALL  gate<>(SB)
	POPQ  BP
	JMP   allow<>(SB)  // for whoever has this M next

#define SYS_nanosleep     35
#define SYS_rt_sigpending 127
#define SIGURG            23

GLOBL holdInterval<>(SB), RODATA|NOPTR, $16
DATA  holdInterval<>+8(SB)/8, $50000

// void hold(void) keeps Go from sending the thread a preemption signal. See preempt.go.
// It also lets a CPU profile that starts later see the thread. See profile.go.
TEXT hold<>(SB), NOSPLIT|NOFRAME, $0
	SIGNAL_PENDING(done)
	MOVQ R11, R8
	SUBQ ·goLayout+runtimeLayout_signalPending(SB), R11
	ADDQ ·goLayout+runtimeLayout_profileRate(SB), R11
	CMPL (R11), $0
	JNE  2(PC)
	MOVL $const_unknownRate, (R11)
	MOVL $1000, R9 // the runtime can lose a signal, so the wait is limited

claim:
	XORL  AX, AX
	MOVL  $const_signalsHeld, DX
	LOCK; CMPXCHGL DX, (R8)
	CMPL  AX, $const_signalSent
	JNE   done

	PUSHQ $0
	MOVQ  SP, DI
	MOVL  $8, SI
	MOVL  $SYS_rt_sigpending, AX
	SYSCALL
	POPQ  AX
	BTL   $(SIGURG-1), AX
	JCS   blocked
	DECL  R9
	JZ    replace
	LEAQ  holdInterval<>(SB), DI
	XORL  SI, SI
	MOVL  $SYS_nanosleep, AX     // which the signal cuts short
	SYSCALL
	JMP   claim

blocked:
	MOVL $const_signalBlocked, DX

replace:
	MOVL  $const_signalSent, AX
	LOCK; CMPXCHGL DX, (R8)
	JNE   claim

done:
	RET

// void allow(void) undoes hold. It changes only R11.
TEXT allow<>(SB), NOSPLIT|NOFRAME, $0
	SIGNAL_PENDING(done)
	CMPL (R11), $const_signalsHeld
	JNE  done
	MOVL $0, (R11)

done:
	RET

TEXT preemptionTest<>(SB), NOSPLIT|NOFRAME, $0
	XORL AX, AX
	SIGNAL_PENDING(done)
	MOVL (R11), AX
	ANDL $(const_signalSent&const_signalBlocked), AX

done:
	RET

TEXT ·holdPreemption(SB), NOSPLIT|NOFRAME, $0-0
	JMP hold<>(SB)

TEXT ·allowPreemption(SB), NOSPLIT|NOFRAME, $0-0
	JMP allow<>(SB)

TEXT ·resetPreemption(SB), NOSPLIT, $0-0
	SIGNAL_PENDING(done)
	MOVL $0, (R11)

done:
	RET

TEXT ·currentM(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	ADDQ ·goLayout+runtimeLayout_m(SB), AX
	MOVQ (AX), AX
	MOVQ AX, ret+0(FP)
	RET

// void bindM(g *g0) is the runtime's hook: pthread_setspecific(boundMKey, g0).
TEXT bindM<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ DI, SI
	MOVL ·boundMKey(SB), DI
	MOVQ ·pthreadSetSpecific(SB), AX
	JMP  AX

// void dropM(g *g0) is boundMKey's destructor. A callback with no function returns the M.
TEXT dropM<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ DI, SI
	XORL DI, DI
	XORL CX, CX
	JMP  crosscall2(SB)

TEXT ·supplySymbolizerCall(SB), NOSPLIT, $0-8
	MOVQ fn+0(FP), AX
	CMPQ _cgo_call_symbolizer_function(SB), $0
	JNE  2(PC)
	MOVQ AX, _cgo_call_symbolizer_function(SB)
	RET

TEXT ·runtimeBindsMs(SB), NOSPLIT, $0-1
	MOVQ  _cgo_pthread_key_created(SB), AX
	CMPQ  (AX), $0
	SETNE ret+0(FP)
	RET

TEXT ·startBindingMs(SB), NOSPLIT, $0-0
	LEAQ bindM<>(SB), AX
	MOVQ AX, _cgo_bindm(SB)
	MOVQ _cgo_pthread_key_created(SB), AX
	MOVQ $1, (AX)
	RET
