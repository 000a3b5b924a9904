#include "go_asm.h"
#include "textflag.h"

// busHandler is the C function void(int, siginfo_t *, ucontext_t *).
TEXT busHandler<>(SB), NOSPLIT|NOFRAME, $0
	CMPL    const_siginfoCode(SI), $0
	JLE     other                       // sent by a process
	MOVQ    const_ucontextRIP(DX), AX
	CMPL    -8(AX), $const_guardSignature
	JNE     other
	MOVLQSX -4(AX), CX
	ADDQ    CX, const_ucontextRIP(DX)
	RET

other:
	MOVQ ·nextBusHandler(SB), AX
	JMP  AX

// func busHandlerAddress() mem.Addr
TEXT ·busHandlerAddress(SB), NOSPLIT, $0-8
	LEAQ busHandler<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET
