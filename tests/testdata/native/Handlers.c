#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static atomic_int heard[NSIG];
static struct sigaction earlier[NSIG];

/* It needs more stack than a goroutine, or a signal stack of Go's, has. */
static void plain(int n) {
    volatile char frame[100000];
    for (size_t i = 0; i < sizeof frame; i++) frame[i] = -1;
    heard[n]++;
}

__attribute__((constructor)) static void install_early(void) { signal(SIGVTALRM, plain); }

/* As JNA finds the function. */
void install_plain(int n) { ((sighandler_t (*)(int, sighandler_t)) dlsym(RTLD_DEFAULT, "signal"))(n, plain); }

static void pass_on(int n, siginfo_t *info, void *context) {
    struct sigaction *e = &earlier[n];
    heard[n]++;
    if (e->sa_handler == SIG_DFL || e->sa_handler == SIG_IGN) return;
    if (e->sa_flags & SA_SIGINFO) e->sa_sigaction(n, info, context); else e->sa_handler(n);
}

void install_chaining(int n) {
    struct sigaction a = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(n, &a, &earlier[n]);
}

void install_with_info(int n, void (*f)(int, siginfo_t *, void *)) {
    struct sigaction a = {.sa_sigaction = f, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(n, &a, NULL);
}

static void (*listener)(int);
static void tell_listener(int n) {
    listener(n);
    heard[n]++;
}

void install_telling(int n, void (*f)(int)) {
    listener = f;
    signal(n, tell_listener);
}

int times_heard(int n) { return heard[n]; }

static void *write_to_nobody(void *unused) {
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    close(ends[1]);
    long failed = write(ends[0], "x", 1) < 0 && errno == EPIPE;
    close(ends[0]);
    return (void *) failed;
}

int write_fails_on_own_thread(void) {
    pthread_t thread;
    void *failed;
    pthread_create(&thread, NULL, write_to_nobody, NULL);
    pthread_join(thread, &failed);
    return failed != NULL;
}

/* Waits until the process is gone, and reports whether a signal cut the wait short. */
int is_interrupted_awaiting(int pid) {
    while (kill(pid, 0) == 0) {
        if (poll(NULL, 0, 20) < 0) return 1;
    }
    return 0;
}
