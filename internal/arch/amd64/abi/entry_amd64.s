#include "go_asm.h"
#include "textflag.h"

// R14 is Base.
TEXT callInterpreter<>(SB), NOSPLIT|NOFRAME, $0
	JMP	*const_interpreterStub(R14)

TEXT ·CallInterpreter(SB), NOSPLIT, $0-8
	LEAQ	callInterpreter<>(SB), AX
	MOVQ	AX, ret+0(FP)
	RET
