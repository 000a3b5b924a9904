#include "textflag.h"

GLOBL ·briefAddress(SB), NOPTR|RODATA, $8
DATA ·briefAddress(SB)/8, $brief<>(SB)

// void brief(void **call) calls call[0](call[1], call[2]).
TEXT brief<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ 0(DI), AX
	MOVQ 16(DI), SI
	MOVQ 8(DI), DI
	JMP  AX
