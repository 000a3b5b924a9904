#include "go_asm.h"
#include "textflag.h"

// R14 is Base.
TEXT callInterpreter<>(SB), NOSPLIT|NOFRAME, $0
	JMP	*const_interpreterStub(R14)

TEXT ·CallInterpreter(SB), NOSPLIT, $0-8
	LEAQ	callInterpreter<>(SB), AX
	MOVQ	AX, ret+0(FP)
	RET

// storeArguments is the adapter that Arguments describes. R11 is ArgumentCount, and AX the method.
TEXT storeArguments<>(SB), NOSPLIT|NOFRAME, $0
	CMPL	R11, $0
	JEQ	stored
	MOVQ	SI, 8(SP)
	CMPL	R11, $1
	JEQ	stored
	MOVQ	DI, 16(SP)
	CMPL	R11, $2
	JEQ	stored
	MOVQ	DX, 24(SP)
	CMPL	R11, $3
	JEQ	stored
	MOVQ	CX, 32(SP)
	CMPL	R11, $4
	JEQ	stored
	MOVQ	R8, 40(SP)
	CMPL	R11, $5
	JEQ	stored
	MOVQ	R9, 48(SP)
	CMPL	R11, $6
	JEQ	stored
	MOVQ	R10, 56(SP)
	CMPL	R11, $7
	JEQ	stored
	MOVQ	BX, 64(SP)
stored:
	MOVQ	const_methodEntry(R14)(AX*1), R11
	JMP	R11

TEXT ·StoreArguments(SB), NOSPLIT, $0-8
	LEAQ	storeArguments<>(SB), AX
	MOVQ	AX, ret+0(FP)
	RET
