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

// nullHandler is the same for SIGSEGV.
TEXT nullHandler<>(SB), NOSPLIT|NOFRAME, $0
	CMPL  const_siginfoCode(SI), $0
	JLE   other
	MOVQ  const_ucontextR14(DX), R8
	MOVQ  $const_spaceMask, AX
	TESTQ R8, R8
	JZ    other
	TESTQ AX, R8
	JNZ   other
	MOVQ  const_siginfoAddress(SI), AX
	SUBQ  R8, AX
	CMPQ  AX, $const_unmapped
	JAE   other
	SUBQ  $8, const_ucontextRSP(DX)     // into the red zone, which the signal's frame spares
	MOVQ  const_ucontextRSP(DX), CX
	MOVQ  const_ucontextRIP(DX), AX
	ADDQ  $const_trapSize, AX
	MOVQ  AX, (CX)
	MOVQ  const_nullTrap(R8), AX
	MOVQ  AX, const_ucontextRIP(DX)
	RET

other:
	MOVQ ·nextNullHandler(SB), AX
	JMP  AX

#define FPE_FLTDIV 3 // the first of the codes for floating-point exceptions

// floatHandler is the same for SIGFPE.
TEXT floatHandler<>(SB), NOSPLIT|NOFRAME, $0
	CMPL  const_siginfoCode(SI), $FPE_FLTDIV
	JL    other
	MOVQ  const_ucontextRIP(DX), AX
	CMPL  -8(AX), $const_guardSignature
	JNE   arithmetic
	JMP   busHandler<>(SB)                       // the test of the mode itself, which has a slow path

arithmetic:
	MOVQ  const_ucontextR14(DX), R8
	MOVQ  $const_spaceMask, AX
	TESTQ R8, R8
	JZ    other
	TESTQ AX, R8
	JNZ   other
	MOVQ  const_ucontextR15(DX), R9
	CMPQ  R8, const_contextBase(R9)
	JNE   other
	CMPQ  const_contextJavaSP(R9), $const_notInC
	JNE   other
	MOVQ  const_ucontextFloats(DX), CX
	MOVL  const_floatsMode(CX), AX
	CMPL  AX, $const_standardFloatMode
	JEQ   other                                  // so the trap is not this mode's
	ORL   $const_floatModeSaved, AX
	MOVL  AX, const_contextFloatMode(R9)
	MOVL  $const_standardFloatMode, const_floatsMode(CX)
	RET

other:
	MOVQ ·nextFloatHandler(SB), AX
	JMP  AX

// func handlerAddresses() (bus, null, float mem.Addr)
TEXT ·handlerAddresses(SB), NOSPLIT, $0-24
	LEAQ busHandler<>(SB), AX
	MOVQ AX, bus+0(FP)
	LEAQ nullHandler<>(SB), AX
	MOVQ AX, null+8(FP)
	LEAQ floatHandler<>(SB), AX
	MOVQ AX, float+16(FP)
	RET
