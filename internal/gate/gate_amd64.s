#include "go_asm.h"
#include "textflag.h"

#define ADDRESS_OF(variable, routine) \
	GLOBL variable(SB), NOPTR, $8; \
	DATA  variable(SB)/8, $routine(SB)

ADDRESS_OF(·trampolineAddress, trampoline<>)
ADDRESS_OF(·gateAddress, gate<>)
ADDRESS_OF(·dropMAddress, dropM<>)

#define INT(i)   (outgoing_registers+registers_ints+8*i)
#define FLOAT(i) (outgoing_registers+registers_floats+8*i)

// void trampoline(outgoing *c) makes the call that c describes.
TEXT trampoline<>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BP
	MOVQ  SP, BP
	PUSHQ BX
	PUSHQ R12

	// The goroutine's stack may move, but c keeps its distance from the top.
	MOVQ DI, R12
	CALL _cgo_topofstack(SB)
	MOVQ R12, BX
	SUBQ AX, BX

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

	MOVQ AX, R12
	CALL _cgo_topofstack(SB) // changes only AX and CX
	MOVQ R12, outgoing_intResult(AX)(BX*1)
	MOVQ X0, outgoing_floatResult(AX)(BX*1)

	LEAQ -16(BP), SP
	POPQ R12
	POPQ BX
	POPQ BP
	RET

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

	MOVQ ·dispatchFunc(SB), DI
	MOVQ (DI), DI
	MOVQ SP, SI
	XORL CX, CX
	CALL crosscall2(SB)

	MOVQ  Frame_result(SP), AX
	MOVQ  AX, X0
	ADJSP $-Frame_link
	POPQ  BP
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
