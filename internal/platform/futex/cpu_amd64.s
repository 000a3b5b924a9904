#include "textflag.h"

TEXT ·Pause(SB), NOSPLIT, $0-0
	PAUSE
	RET

// INVLPGB is bit 3 of EBX in the leaf that every x86-64 has for its address sizes.
TEXT ·broadcastsTLBFlushes(SB), NOSPLIT, $0-1
	MOVL  $0x80000008, AX
	XORL  CX, CX
	CPUID
	BTL   $3, BX
	SETCS ret+0(FP)
	RET
