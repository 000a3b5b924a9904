#include <setjmp.h>
#include <signal.h>

static sigjmp_buf recovery;

static void recover(int unused) { siglongjmp(recovery, 1); }

/* Reads an address as JNA's protected mode does, and reports whether that faulted. */
int faults(long address) {
    void (*earlier)(int) = signal(SIGSEGV, recover);
    int faulted = sigsetjmp(recovery, 1);
    if (!faulted) *(volatile char *) address;
    signal(SIGSEGV, earlier);
    return faulted;
}
