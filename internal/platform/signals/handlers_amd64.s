#include "go_asm.h"
#include "textflag.h"

#define SYS_rt_sigaction 13
#define SYS_rt_sigreturn 15
#define SYS_getpid       39
#define SYS_gettid       186
#define SYS_futex        202
#define SYS_tgkill       234

#define FUTEX_WAKE 129
#define SIGFPE     8
#define SIGURG     23
#define SI_TKILL   -6

#define SYSTEM(call) MOVL $call, AX; SYSCALL

#define ADDRESS_OF(variable, routine) \
	GLOBL variable(SB), NOPTR, $8; \
	DATA  variable(SB)/8, $routine(SB)

ADDRESS_OF(·restorerAddress, restorer<>)
ADDRESS_OF(·emptyAddress, empty<>)
ADDRESS_OF(·terminateAddress, terminate<>)
ADDRESS_OF(·countAddress, count<>)
ADDRESS_OF(·pipeAddress, pipe<>)
ADDRESS_OF(·urgentAddress, urgent<>)
ADDRESS_OF(·sigactionAddress, sigaction<>)

GLOBL defaultAction<>(SB), RODATA|NOPTR, $action__size

// restorer is where a handler returns to. Debuggers know it by these very instructions.
TEXT restorer<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ $SYS_rt_sigreturn, AX
	SYSCALL
	INT  $3

// The next five are C functions void(int, siginfo_t *, ucontext_t *).

TEXT empty<>(SB), NOSPLIT|NOFRAME, $0
	RET

// terminate takes the signal's default action, as soon as it returns.
TEXT terminate<>(SB), NOSPLIT|NOFRAME, $0
	MOVL DI, R8
	LEAQ defaultAction<>(SB), SI
	XORL DX, DX
	MOVL $8, R10
	SYSTEM(SYS_rt_sigaction)
	SYSTEM(SYS_getpid)
	MOVL AX, DI
	SYSTEM(SYS_gettid)
	MOVL AX, SI
	MOVL R8, DX
	SYSTEM(SYS_tgkill)
	RET

TEXT count<>(SB), NOSPLIT|NOFRAME, $0
	MOVL  DI, DI
	LEAQ  ·arrivals(SB), AX
	LOCK; INCL (AX)(DI*4)
	LEAQ  ·totalArrivals(SB), DI
	LOCK; INCL (DI)
	MOVL  $FUTEX_WAKE, SI
	MOVL  $1, DX
	SYSTEM(SYS_futex)
	RET

// pipe drops a signal that comes from a write outside Go's code. The kernel names this process as its sender.
TEXT pipe<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ const_UcontextRIP(DX), AX
	LEAQ runtime·text(SB), CX
	SUBQ CX, AX
	LEAQ runtime·etext(SB), R8
	SUBQ CX, R8
	CMPQ AX, R8
	JB   other
	SYSTEM(SYS_getpid)
	CMPL AX, const_SiginfoSender(SI)
	JNE  other
	RET

other:
	MOVQ ·nextPipeHandler(SB), AX
	JMP  AX

// urgent gives Go the signals that Go has sent, and all others too while the program has no handler.
TEXT urgent<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ  ·urgentAction+libcAction_handler(SB), R8
	CMPQ  R8, $const_Ignore
	JBE   other
	CMPL  const_SiginfoCode(SI), $SI_TKILL
	JNE   program
	MOVQ  ·preemptionTest(SB), AX
	CALL  AX
	TESTL AX, AX
	JNZ   other

program:
	JMP R8

other:
	MOVQ ·nextUrgentHandler(SB), AX
	JMP  AX

// COPY_ACTION copies a libcAction. It changes AX and CX.
#define COPY_ACTION(from, to) \
	MOVL $const_libcActionWords, CX; \
	MOVQ -8(from)(CX*8), AX;         \
	MOVQ AX, -8(to)(CX*8);           \
	DECL CX;                         \
	JNZ  -3(PC)

// int sigaction(int, const struct sigaction *, struct sigaction *) replaces the C library's.
TEXT sigaction<>(SB), NOSPLIT|NOFRAME, $0
	ADJSP $(libcAction__size+16) // which also aligns the stack
	TESTQ SI, SI
	JZ    copied
	COPY_ACTION(SI, SP)
	MOVQ  SP, SI
	CMPL  DI, $SIGFPE
	JNE   copied
	MOVL  $1, ·handlesFloatTraps(SB)

copied:
	CMPL  DI, $SIGURG
	JEQ   record
	LEAL  -32(DI), AX
	CMPL  AX, $1
	JA    valid
	XORL  DI, DI    // the C library keeps two signals, and refuses them as the kernel does 0

valid:
	TESTQ SI, SI
	JZ    call
	CMPQ  libcAction_handler(SI), $const_Ignore
	JBE   call
	ORL   $const_onStack, libcAction_flags(SI)
	CMPL  DI, $31
	JA    call
	MOVL  $const_needInfo, AX
	BTL   DI, AX
	JCC   call
	ORL   $const_withInfo, libcAction_flags(SI)

call:
	MOVQ  DX, libcAction__size(SP)
	MOVQ  ·libcSigaction(SB), AX
	CALL  AX
	MOVQ  libcAction__size(SP), DX
	TESTL AX, AX
	JNZ   done
	TESTQ DX, DX
	JZ    done
	MOVQ  ·forwarder(SB), CX
	CMPQ  CX, libcAction_handler(DX)
	JNE   done
	MOVQ  $const_Default, libcAction_handler(DX)
	MOVL  $0, libcAction_flags(DX)
	JMP   done

record:
	LEAQ  ·urgentAction(SB), DI
	TESTQ DX, DX
	JZ    replace
	COPY_ACTION(DI, DX)

replace:
	TESTQ SI, SI
	JZ    recorded
	COPY_ACTION(SI, DI)

recorded:
	XORL AX, AX

done:
	ADJSP $-(libcAction__size+16)
	RET
