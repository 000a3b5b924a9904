#include "go_asm.h"
#include "textflag.h"

#define SYS_read           0
#define SYS_write          1
#define SYS_open           2
#define SYS_close          3
#define SYS_lseek          8
#define SYS_rt_sigaction   13
#define SYS_rt_sigprocmask 14
#define SYS_getpid         39
#define SYS_vfork          58
#define SYS_execve         59
#define SYS_wait4          61
#define SYS_getcwd         79
#define SYS_gettid         186
#define SYS_futex          202
#define SYS_exit_group     231
#define SYS_tgkill         234
#define SYS_close_range    436

#define FUTEX_WAIT  128
#define FUTEX_WAKE  129
#define SIG_UNBLOCK 1
#define SIG_SETMASK 2
#define SIGABRT     6
#define SEEK_SET    0
#define SEEK_CUR    1
#define EINTR       4

#define SYSTEM(call) MOVL $call, AX; SYSCALL
#define PROCESS(field) ·process+field(SB)

// WRITE writes the Go string at offset from base, which is not SI, to the descriptor in DI.
#define WRITE(offset, base) MOVQ (offset)(base), SI; MOVQ (offset+8)(base), DX; SYSTEM(SYS_write)

DATA  maps<>(SB)/16, $"/proc/self/maps\x00"
GLOBL maps<>(SB), RODATA|NOPTR, $16

DATA  frameTimeout<>(SB)/8, $const_frameTimeout
GLOBL frameTimeout<>(SB), RODATA|NOPTR, $16

DATA  abortSet<>(SB)/8, $(1<<(SIGABRT-1))
GLOBL abortSet<>(SB), RODATA|NOPTR, $8

GLOBL defaultAction<>(SB), RODATA|NOPTR, $32
GLOBL emptySet<>(SB), RODATA|NOPTR, $8

// handler is the C function void(int, siginfo_t *, ucontext_t *).
TEXT handler<>(SB), NOSPLIT|NOFRAME, $0
	CMPL const_siginfoCode(SI), $const_killed
	JNE  fault
	CMPL DI, $SIGABRT
	JEQ  other
	CMPL PROCESS(handlerState_owned), $0
	JEQ  other
	SYSTEM(SYS_getpid)
	CMPL AX, PROCESS(handlerState_pid)
	JEQ  ours                          // kill -SEGV asks for a report, whatever the thread was running
	JMP  other

fault:
	MOVQ const_ucontextRIP(DX), AX
	LEAQ runtime·text(SB), CX
	SUBQ CX, AX
	LEAQ runtime·etext(SB), R8
	SUBQ CX, R8
	CMPQ AX, R8
	JB   inGo
	SYSTEM(SYS_getpid)
	CMPL AX, PROCESS(handlerState_pid)
	JNE  other                         // a child that C has forked
	CMPL const_siginfoCode(SI), $0
	JG   ours
	CMPL const_siginfoCode(SI), $const_raised
	JNE  other
	CMPL AX, const_siginfoSender(SI)
	JNE  other

ours:
	PUSHQ BP                           // only to align the stack
	PUSHQ BX
	PUSHQ R12
	PUSHQ R13
	PUSHQ R14
	PUSHQ DI
	MOVQ  SI, R13
	MOVQ  DX, R14
	MOVL  DI, BX
	CALL  report<>(SB)
	MOVQ  R13, SI
	MOVQ  R14, DX
	POPQ  DI
	POPQ  R14
	POPQ  R13
	POPQ  R12
	POPQ  BX
	POPQ  BP

other:
	MOVL DI, AX
	SHLL $4, AX
	LEAQ PROCESS(handlerState_signals), CX
	MOVQ (CX)(AX*1), AX
	JMP  AX

inGo: // Go's runtime aborts once it has printed a fatal error
	CMPL  DI, $SIGABRT
	JNE   other
	MOVQ  PROCESS(handlerState_goFailure+goFailure_watch), R8
	TESTQ R8, R8
	JZ    other
	MOVQ  SI, R9
	MOVQ  DX, R10
	MOVL  PROCESS(handlerState_goFailure+goFailure_fd), DI
	XORL  SI, SI
	MOVL  $SEEK_CUR, DX
	SYSTEM(SYS_lseek)
	MOVL  $SIGABRT, DI
	MOVQ  R9, SI
	MOVQ  R10, DX
	TESTQ AX, AX
	JLE   other                        // it has printed none
	MOVQ  R8, R12
	JMP   reportGo<>(SB)

// reportGo ends the process for the watch in R12, with what Go's runtime has printed.
TEXT reportGo<>(SB), NOSPLIT|NOFRAME, $0
	LEAQ PROCESS(handlerState_goFailure+goFailure_text), R13
	CALL begin<>(SB)
	MOVL PROCESS(handlerState_goFailure+goFailure_fd), BX
	MOVL BX, DI
	XORL SI, SI
	MOVL $SEEK_SET, DX
	SYSTEM(SYS_lseek)
	CALL copyFile<>(SB)
	CALL conclude<>(SB)
	MOVL watch_ending(R12), BX
	JMP  end<>(SB)

// reportText is the C function void(watch *, text *). It does all of a report but its ending.
TEXT reportText<>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BX
	PUSHQ R12
	PUSHQ R13
	MOVQ  DI, R12
	MOVQ  SI, R13
	CALL  begin<>(SB)
	CALL  conclude<>(SB)
	POPQ  R13
	POPQ  R12
	POPQ  BX
	RET

// endReport is the C function void(watch *, int ending), which follows reportText.
TEXT endReport<>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ BX
	PUSHQ R12
	MOVQ  DI, R12
	MOVL  SI, BX
	CALL  end<>(SB)
	POPQ  R12
	POPQ  BX
	RET

// begin opens the report of the watch in R12, and writes the text in R13.
TEXT begin<>(SB), NOSPLIT|NOFRAME, $0
	CALL claim<>(SB)
	CALL open<>(SB)
	MOVL watch_fd(R12), DI
	WRITE(text_summary, R13)
	WRITE(text_details, R13)
	CMPQ watch_opened(R12), $0
	JEQ  done
	MOVL watch_console(R12), DI
	WRITE(text_summary, R13)

done:
	RET

// claim waits until no other thread is reporting.
TEXT claim<>(SB), NOSPLIT|NOFRAME, $0
again:
	MOVL  $1, DX
	XCHGL DX, PROCESS(handlerState_claimed)
	TESTL DX, DX
	JZ    done
	LEAQ  PROCESS(handlerState_claimed), DI
	MOVL  $FUTEX_WAIT, SI
	LEAQ  frameTimeout<>(SB), R10
	SYSTEM(SYS_futex)
	JMP   again

done:
	RET

// report takes the signal in BX and the handler's other arguments in R13 and R14. It
// keeps the watch in R12, and returns only if the signal is to be passed on.
TEXT report<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ ·watches(SB), R12

find:
	TESTQ R12, R12
	JZ    done
	CMPL  watch_state(R12), $const_unused
	JEQ   skip
	MOVL  watch_key(R12), DI
	MOVQ  PROCESS(handlerState_getSpecific), AX
	CALL  AX
	MOVQ  AX, R9
	TESTQ AX, AX
	JNZ   gather
	CMPL  watch_ending(R12), $const_passOn
	JNE   gather

skip:
	MOVQ watch_next(R12), R12
	JMP  find

gather:
	CALL claim<>(SB)
	MOVQ R9, watch_env(R12)
	LEAQ const_ucontextRegisters(R14), SI
	LEAQ watch_facts(R12), DI
	MOVL $const_registerWords, CX
	REP;  MOVSQ
	MOVQ BX, (watch_facts+facts_signal)(R12)
	MOVLQSX const_siginfoCode(R13), AX
	MOVQ AX, (watch_facts+facts_code)(R12)
	MOVQ const_siginfoAddress(R13), AX
	MOVQ AX, (watch_facts+facts_address)(R12)
	SYSTEM(SYS_gettid)
	MOVQ AX, (watch_facts+facts_thread)(R12)
	CALL fill<>(SB)
	CALL open<>(SB)

	MOVL watch_fd(R12), DI
	MOVQ PROCESS(handlerState_template), SI
	MOVQ PROCESS(handlerState_head), DX
	SYSTEM(SYS_write)

	// Have the frames written.
	MOVL     $const_watching, AX
	MOVL     $const_crashed, BX
	LOCK;    CMPXCHGL BX, watch_state(R12)
	JNE      rest
	LEAQ     watch_state(R12), DI
	MOVL     $FUTEX_WAKE, SI
	MOVL     $1, DX
	SYSTEM(SYS_futex)
	MOVL     $FUTEX_WAIT, SI
	MOVL     BX, DX
	LEAQ     frameTimeout<>(SB), R10
	SYSTEM(SYS_futex)

rest:
	MOVL watch_fd(R12), DI
	MOVQ PROCESS(handlerState_template), SI
	MOVQ PROCESS(handlerState_template+8), DX
	ADDQ PROCESS(handlerState_head), SI
	SUBQ PROCESS(handlerState_head), DX
	SYSTEM(SYS_write)
	CALL conclude<>(SB)
	MOVL watch_ending(R12), BX
	CALL end<>(SB)

done:
	RET

// conclude writes the memory map, says where the report of the watch in R12 is, and runs its commands.
TEXT conclude<>(SB), NOSPLIT|NOFRAME, $0
	LEAQ PROCESS(handlerState_phrases), R8
	MOVL watch_fd(R12), DI
	WRITE(phrases_maps, R8)
	LEAQ maps<>(SB), DI
	XORL SI, SI
	SYSTEM(SYS_open)
	MOVQ AX, BX
	CALL copyFile<>(SB)

	MOVQ  watch_opened(R12), BX
	TESTQ BX, BX
	JZ    commands
	MOVL  watch_console(R12), DI
	WRITE(phrases_saved, R8)
	MOVQ  file_path(BX), SI
	CMPB  (SI), $0x2f                  // a slash
	JEQ   path
	LEAQ  PROCESS(handlerState_scratch), DI
	MOVL  $const_scratchSize, SI
	SYSTEM(SYS_getcwd)
	TESTQ AX, AX
	JLE   path
	MOVB  $0x2f, -1(DI)(AX*1)          // in place of the NUL
	MOVQ  DI, SI
	MOVQ  AX, DX
	MOVL  watch_console(R12), DI
	SYSTEM(SYS_write)

path:
	MOVL watch_console(R12), DI
	MOVQ file_path(BX), SI
	MOVQ file_length(BX), DX
	SYSTEM(SYS_write)
	WRITE(phrases_closing, R8)

commands:
	MOVQ watch_commands(R12), BX

next:
	TESTQ BX, BX
	JZ    done
	MOVL  watch_console(R12), DI
	WRITE(command_notice, BX)
	SYSTEM(SYS_vfork)
	TESTQ AX, AX
	JZ    child
	JS    ended
	MOVQ  AX, DI

wait:
	XORL SI, SI
	XORL DX, DX
	XORL R10, R10
	SYSTEM(SYS_wait4)
	CMPQ AX, $-EINTR
	JEQ  wait

ended:
	MOVQ command_next(BX), BX
	JMP  next

child: // it shares this stack, and so must not touch it
	MOVL $3, DI                        // a command that restarts a server must not inherit its sockets
	MOVL $-1, SI
	XORL DX, DX
	SYSTEM(SYS_close_range)
	MOVL $SIG_SETMASK, DI
	LEAQ emptySet<>(SB), SI
	MOVL $8, R10
	SYSTEM(SYS_rt_sigprocmask)
	MOVQ command_argv(BX), DI
	LEAQ command_argv(BX), SI
	MOVQ command_environment(BX), DX
	SYSTEM(SYS_execve)
	MOVL $127, DI
	SYSTEM(SYS_exit_group)

done:
	RET

// end takes the ending in BX, for the watch in R12. It returns only for passOn.
TEXT end<>(SB), NOSPLIT|NOFRAME, $0
	CMPL BX, $const_passOn
	JEQ  release
	MOVQ PROCESS(handlerState_abortHook), AX
	CMPQ AX, $0
	JEQ  hooked
	ANDQ $-16, SP // nothing returns from here on
	CALL AX

hooked:
	CMPL BX, $const_exit
	JEQ  exit
	MOVL $SIGABRT, DI
	LEAQ defaultAction<>(SB), SI
	XORL DX, DX
	MOVL $8, R10
	SYSTEM(SYS_rt_sigaction)
	MOVL $SIG_UNBLOCK, DI
	LEAQ abortSet<>(SB), SI
	SYSTEM(SYS_rt_sigprocmask)
	SYSTEM(SYS_gettid)
	MOVL PROCESS(handlerState_pid), DI
	MOVQ AX, SI
	MOVL $SIGABRT, DX
	SYSTEM(SYS_tgkill)

exit: // also for a container's first process, which that signal does not end
	MOVL $1, DI
	SYSTEM(SYS_exit_group)

release:
	CMPQ watch_opened(R12), $0
	JEQ  unclaim
	MOVL watch_fd(R12), DI
	SYSTEM(SYS_close)

unclaim:
	MOVL $0, PROCESS(handlerState_claimed)
	RET

// fill writes the name of the signal in BX, and the facts of the watch in R12, into the template.
TEXT fill<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ PROCESS(handlerState_template), DI
	LEAQ PROCESS(handlerState_signals), SI
	SHLL $4, BX
	MOVQ 8(SI)(BX*1), AX
	MOVQ PROCESS(handlerState_nameHole), CX
	MOVQ AX, (DI)(CX*1)
	LEAQ PROCESS(handlerState_holes), SI
	XORL R8, R8

fact:
	MOVQ  (SI)(R8*8), R9
	TESTQ R9, R9
	JZ    next
	ADDQ  DI, R9
	MOVQ  watch_facts(R12)(R8*8), DX
	MOVL  $16, CX

digit:
	MOVL DX, AX
	ANDL $15, AX
	CMPL AX, $10
	JB   decimal
	ADDL $(0x61-0x30-10), AX

decimal:
	ADDL $0x30, AX
	MOVB AX, -1(R9)(CX*1)
	SHRQ $4, DX
	DECL CX
	JNZ  digit

next:
	INCL R8
	CMPL R8, $const_factWords
	JB   fact
	RET

// open takes the first of the watch's files that can be opened, or else its stream.
TEXT open<>(SB), NOSPLIT|NOFRAME, $0
	LEAQ watch_files(R12), BX

again:
	MOVQ  file_path(BX), DI
	MOVQ  file_flags(BX), SI
	MOVL  $0644, DX
	SYSTEM(SYS_open)
	TESTQ AX, AX
	JNS   opened
	ADDQ  $file__size, BX
	LEAQ  (watch_files+const_filesSize)(R12), AX
	CMPQ  BX, AX
	JB    again
	XORL  BX, BX
	MOVL  watch_stream(R12), AX

opened:
	MOVQ BX, watch_opened(R12)
	MOVL AX, watch_fd(R12)
	RET

// copyFile appends the file that is open in BX to the report, and closes it.
TEXT copyFile<>(SB), NOSPLIT|NOFRAME, $0
	LEAQ PROCESS(handlerState_scratch), SI

more:
	MOVQ  BX, DI
	MOVL  $const_scratchSize, DX
	SYSTEM(SYS_read)
	TESTQ AX, AX
	JLE   done
	MOVL  watch_fd(R12), DI
	MOVQ  AX, DX
	SYSTEM(SYS_write)
	JMP   more

done:
	MOVQ BX, DI
	SYSTEM(SYS_close)
	RET

// func handlerAddress() mem.Addr
TEXT ·handlerAddress(SB), NOSPLIT, $0-8
	LEAQ handler<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET

// func textReporter() (report, end mem.Addr)
TEXT ·textReporter(SB), NOSPLIT, $0-16
	LEAQ reportText<>(SB), AX
	MOVQ AX, report+0(FP)
	LEAQ endReport<>(SB), AX
	MOVQ AX, end+8(FP)
	RET
