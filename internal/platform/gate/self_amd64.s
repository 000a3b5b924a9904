#include "textflag.h"

// The x86-64 ABI has the thread's control block begin with its own address, and
// glibc's pthread_t is that address.
TEXT ·Self(SB), NOSPLIT, $0-8
	MOVQ 0(FS), AX
	MOVQ AX, ret+0(FP)
	RET
