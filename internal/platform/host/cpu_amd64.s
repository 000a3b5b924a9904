#include "textflag.h"

TEXT ·IsAMD(SB), NOSPLIT, $0-1
	XORL  AX, AX
	CPUID
	CMPL  CX, $0x444d4163 // the end of "AuthenticAMD"
	SETEQ ret+0(FP)
	RET
