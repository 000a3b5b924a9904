#include "textflag.h"

// PCALIGN both pads this function to a cache line, and has the linker start it on one.
TEXT ·padBeforeLoop(SB), NOSPLIT|NOFRAME, $0-0
	RET
	PCALIGN $64
